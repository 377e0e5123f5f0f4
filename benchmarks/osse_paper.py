"""The paper's scenarios with 10 members: time, memory, our table beside the paper's, and its four findings."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import xarray as xr

import oceancarbon as oc
from benchmarks.measure import report_limit
from benchmarks.osse import time_command
from oceancarbon.osse.comparison import estimate, replicates
from oceancarbon.osse.platforms.presets import PAPER_SCENARIOS

# RMSE, bias and r, as far as the text of Djeutchouang et al. (2022) gives them.
PAPER = {
    "ship_summer": ("13.79", "10.52", "0.36"),
    "ship_summer_winter": ("6.8", "3.18", "0.73"),
    "float_saz": ("9.29", "-4.81", ""),
    "float_pfz": ("8.0", "5.32", "0.73"),
    "glider_saz": ("6.88", "0.82", "0.64"),
    "glider_pfz": ("", "", "0.57"),
    "saildrone": ("6.4", "", "0.74"),
}
# The paper infers the effect of the period from different platforms; these two change nothing else.
SLOWED = {"saildrone.period": [10], "glider_saz.period": [10]}
WINTER = [7, 8, 9]


def print_table(product: xr.Dataset) -> None:
    rmse, bias, r = (replicates(product, product[name]) for name in ("rmse", "bias", "r"))
    print("| Scenario | RMSE (95 % interval) | Paper | Bias | Paper | r | Paper |\n" + "|---" * 7 + "|")
    for name in rmse.mean().sort_values().index:
        (mean, low, high, _), theirs = estimate(rmse[name]), PAPER.get(name, ("", "", ""))
        own = f"{mean:.2f} ({low:.2f} to {high:.2f})", f"{bias[name].mean():z.2f}", f"{r[name].mean():.2f}"
        print(f"| `{name}` |", *(f"{cell} |" for pair in zip(own, theirs, strict=True) for cell in pair))


def contrasts(product: xr.Dataset) -> dict[str, dict[str, pd.Series]]:
    """For each finding, the differences in each member that it expects to be positive, in µatm."""
    rmse = replicates(product, product["rmse"])
    winter = replicates(product, product["monthly_bias"].sel(month=WINTER).mean("month"))

    def above(*pairs: tuple[str, str]) -> dict[str, pd.Series]:
        return {f"RMSE of `{worse}` less `{better}`": rmse[worse] - rmse[better] for worse, better in pairs}

    partial = ("ship_summer_winter", "glider_saz", "glider_pfz", "saildrone.period=10")
    return {
        "1. The gradient and its fast changes are needed together": above(
            *((name, "saildrone") for name in partial)
        ),
        "2. The Saildrone is the best platform": above(
            *((name, "saildrone") for name in PAPER_SCENARIOS if name != "saildrone")
        ),
        "3. Daily gliders beat 10-day floats, through their period": above(
            ("float_saz", "glider_saz"), ("float_pfz", "glider_pfz"), ("glider_saz.period=10", "glider_saz")
        ),
        "4. Summer sampling biases the winter": {
            "July to September bias of `ship_summer`": winter["ship_summer"],
            "Its size less that of `ship_summer_winter`": winter["ship_summer"].abs()
            - winter["ship_summer_winter"].abs(),
        },
    }


def print_findings(product: xr.Dataset) -> None:
    print("| Finding | Contrast | µatm (95 % interval) | p | Verdict |\n" + "|---" * 5 + "|")
    for finding, parts in contrasts(product).items():
        for number, (name, values) in enumerate(parts.items()):
            mean, low, high, p = estimate(values, among=len(parts))
            verdict = "holds" if low > 0 else "reversed" if high < 0 else "not shown"
            figures = f"{mean:z.2f} ({low:z.2f} to {high:z.2f}) | {min(1, p * len(parts)):.2g}"
            print(f"| {'' if number else finding} | {name} | {figures} | {verdict} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--store", type=Path, help="It is kept. If it holds the product, only the tables are printed."
    )
    parser.add_argument("--members", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--resolution", type=float, default=1 / 12, help="In degrees; coarser for a trial.")
    arguments = parser.parse_args()
    store = arguments.store or Path(tempfile.mkdtemp(prefix="osse-paper-"))
    if not (store.exists() and oc.versions(store, "osse")):
        truth = {"kind": "regional", "resolution": arguments.resolution}
        timing = time_command(
            {"truth": truth, "members": arguments.members, "sweep": SLOWED}, store, arguments.workers
        )
        print(timing.stages)
        case = f"The paper's scenarios and two more, {arguments.members} members, {arguments.workers} workers"
        report_limit(case, timing.seconds / 60, 30, "min")
        report_limit("Peak memory of a worker", timing.worker_gigabytes, 2, "GB")
    product = oc.open_product(store, "osse")
    print(
        f"{int(product['compared'].sum())} members compared; see {oc.versions(store, 'osse')[0]['url']}/report.html\n"
    )
    print_table(product)
    print()
    print_findings(product)
    missed = product["missed_variance_by_zone"].mean("member").to_series() ** 0.5
    print(
        "\nRMS about the 10-day mean:",
        ", ".join(f"{zone} {rms:.2f}" for zone, rms in missed.items()),
        end=" ",
    )
    print("µatm (paper: SAZ 2.53, PFZ 1.71)")


if __name__ == "__main__":
    main()
