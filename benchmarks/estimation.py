"""`oc.estimate` on one thread, beside the fastest PyESPER.

    python -m benchmarks.estimation [--peer CHECKOUT]

CHECKOUT is github.com/CWorthy-ocean/PyESPER at commit 1dad64b, which also needs the package `seawater`.
Without it, our times are compared with those once recorded for the peers, on another run.
"""

import argparse
import contextlib
import io
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import oceancarbon as oc
from benchmarks.measure import REFERENCE_DATA, best_seconds, report_ratio
from oceancarbon.estimation.equations import EQUATIONS, FILE_NAMES, MEASUREMENTS, VARIABLES


class Case(NamedTuple):
    """`recorded` is the fastest peer's µs a point. Slow cases give PyESPER fewer points than us."""

    title: str
    variables: tuple[str, ...]
    equations: tuple[int, ...]
    uncertainty: bool
    points: int
    peer_points: int
    recorded: float
    target: float


CASES = [
    Case("DIC, equation 1, estimate only", ("dic",), (1,), False, 10**6, 10**6, 1.09, 4),
    Case("DIC, equation 1, with uncertainties", ("dic",), (1,), True, 10**6, 10**5, 39, 100),
    Case("7 properties by 16 equations", VARIABLES, EQUATIONS, False, 10**5, 10**5, 115, 5),
]
# PyESPER discards its pH adjustment, so the peer here is ESPER under Octave, as recorded.
DATED_PH = Case("Dated pH, equation 1", ("ph",), (1,), True, 10**6, 0, 28, 20)


def samples(count: int) -> pd.DataFrame:
    """Dated points in random order, so that no branch or cache can guess the next."""
    uniform = partial(np.random.default_rng(0).uniform, size=count)
    depth = 5000 * uniform(0, 1) ** 2
    deep = 1 - np.exp(-depth / 600)
    return pd.DataFrame(
        {
            "lon": uniform(0, 360),
            "lat": uniform(-75, 85),
            "depth": depth,
            "year": uniform(1990, 2025),
            "salinity": uniform(33.5, 36),
            "temperature": 2 + (1 - deep) * uniform(0, 26),
            "oxygen": uniform(150, 300),
            "nitrate": deep * uniform(15, 40),
            "phosphate": deep * uniform(1, 3),
            "silicate": deep * uniform(10, 140),
        }
    )


def our_time(case: Case, parameters: str | Path, method: str = "nn") -> float:
    """µs a point."""
    data = samples(case.points)
    call = partial(oc.estimate, data, case.variables, case.equations, method, parameters)
    return 1e6 * best_seconds(partial(call, uncertainty=case.uncertainty), repeats=5) / case.points


def peer_time(case: Case, checkout: Path) -> float:
    """µs a point, after a small call that compiles its kernels. Unlike us, it is spared the dates."""
    from PyESPER import nn

    def seconds(count: int, repeats: int) -> float:
        data = {name: column.to_numpy(copy=True) for name, column in samples(count).items()}
        call = partial(
            nn,
            [FILE_NAMES[variable] for variable in case.variables],
            str(checkout),
            {"longitude": data["lon"], "latitude": data["lat"], "depth": data["depth"]},
            {name: data[name] for name in MEASUREMENTS},
            Equations=list(case.equations),
            compute_uncertainties=case.uncertainty,
            verbose=False,
        )
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            return best_seconds(call, repeats)

    seconds(100, 1)
    return 1e6 * seconds(case.peer_points, 3 if case.recorded < 10 else 1) / case.peer_points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", type=Path, metavar="CHECKOUT")
    checkout = parser.parse_args().peer
    if checkout:
        sys.path.insert(0, str(checkout.resolve()))
    numba.set_num_threads(1)
    sets: dict[str, str | Path] = {"bundled": "bundled"}
    if (REFERENCE_DATA / "esper").is_dir():
        sets["published"] = REFERENCE_DATA / "esper"

    with threadpool_limits(1):
        for case in [*CASES, DATED_PH]:
            measured = checkout and case.peer_points
            peer = peer_time(case, checkout.resolve()) if measured else case.recorded
            for name, parameters in sets.items():
                title = f"{case.title} ({name} set, peer {'in this run' if measured else 'as recorded'})"
                report_ratio(title, our_time(case, parameters), peer, case.target, "µs a point")
        case = CASES[1]._replace(equations=(7,))
        regressions, networks = (our_time(case, "bundled", method) for method in ("lir", "nn"))
        report_ratio(
            "Regressions against our networks, DIC equation 7", regressions, networks, 1, "µs a point"
        )


if __name__ == "__main__":
    main()
