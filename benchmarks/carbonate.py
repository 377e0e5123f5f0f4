"""The carbonate system beside PyCO2SYS: python -m benchmarks.carbonate [--beta PYTHON]

PyCO2SYS 1.8 comes with the `dev` extra and needs 7 GB for a million points. The 2.0 beta cannot share an
environment with it: install it in one of its own, and give that interpreter's path.

Each solver runs in a process of its own on one core. We compute every result; the beta, which computes
only what is asked for, is asked for pH, pCO2 and aragonite saturation.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import best_seconds, report_limit, report_ratio

Water = dict[str, np.ndarray]
Results = list[np.ndarray]
COMPARED_POINTS = 2000


def ocean(points: int) -> Water:
    uniform = np.random.default_rng(0).uniform
    ranges = {
        "alkalinity": (2250, 2450),
        "dic": (1900, 2300),
        "temperature": (-1, 30),
        "salinity": (32, 37),
        "pressure": (0, 5000),
        "phosphate": (0, 3),
        "silicate": (0, 150),
    }
    return {name: uniform(low, high, points) for name, (low, high) in ranges.items()}


def ours(water: Water) -> Results:
    import oceancarbon as oc

    inputs: dict[str, Any] = dict(water)
    solved = oc.carbonate(**inputs)
    return [solved[name] for name in ("ph", "pco2", "omega_aragonite")]


def pyco2sys(water: Water) -> Results:
    import PyCO2SYS

    inputs: dict[str, Any] = dict(water, opt_k_carbonic=10)
    inputs |= {f"total_{name}": inputs.pop(name) for name in ("phosphate", "silicate")}
    if PyCO2SYS.__version__.startswith("1."):
        inputs |= {
            "par1": inputs.pop("alkalinity"),
            "par2": inputs.pop("dic"),
            "par1_type": 1,
            "par2_type": 2,
        }
    solved = PyCO2SYS.sys(**inputs)
    return [np.asarray(solved[name]) for name in ("pH", "pCO2", "saturation_aragonite")]


SOLVERS: dict[str, Callable[[Water], Results]] = {"ours": ours, "pyco2sys": pyco2sys}


def measure_here(solver: str, points: int, repeats: int) -> dict[str, Any]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sample = SOLVERS[solver](ocean(COMPARED_POINTS))
    water = ocean(points)
    seconds = best_seconds(lambda: SOLVERS[solver](water), repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"us": seconds / points * 1e6, "gb": peak / 1e9, "sample": np.array(sample).tolist()}


def measure(python: str, solver: str, points: int, repeats: int) -> dict[str, Any]:
    command = [python, "-m", "benchmarks.carbonate", "--points", str(points), "--here", solver, str(repeats)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def report_agreement(peer: str, our_run: dict[str, Any], peer_run: dict[str, Any], pco2: bool) -> None:
    mine, theirs = np.array(our_run["sample"]), np.array(peer_run["sample"])
    relative = np.abs(mine / theirs - 1).max(axis=1)
    report_limit(f"pH against {peer}", np.abs(mine[0] - theirs[0]).max(), 1e-6, "at most")
    report_limit(f"Aragonite saturation against {peer}", relative[2], 1e-5, "relative")
    if pco2:
        report_limit(f"pCO2 against {peer}", relative[1], 1e-5, "relative")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beta", metavar="PYTHON", help="an interpreter that has the PyCO2SYS 2.0 beta")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--here", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        print(json.dumps(measure_here(options.here[0], options.points, int(options.here[1]))))
        return

    case = f"Carbonate system, {options.points:,} points"
    our_run = measure(sys.executable, "ours", options.points, 5)
    release = measure(sys.executable, "pyco2sys", options.points, 1)
    report_agreement("PyCO2SYS 1.8", our_run, release, pco2=True)
    report_ratio(f"{case}, time against 1.8", our_run["us"], release["us"], 8, "µs a point")
    report_ratio(f"{case}, peak memory against 1.8", our_run["gb"], release["gb"], 10, "GB")
    if options.beta:
        beta = measure(str(Path(options.beta).absolute()), "pyco2sys", options.points, 3)
        # The beta defines pCO2 at depth differently: it includes the hydrostatic pressure.
        report_agreement("the 2.0 beta", our_run, beta, pco2=False)
        report_ratio(f"{case}, time against the 2.0 beta", our_run["us"], beta["us"], 8, "µs a point")
    else:
        print(f"{case}: the 2.0 beta was not timed; give its interpreter with --beta")


if __name__ == "__main__":
    main()
