"""Filling one series, and the whole assessment of HOT against the same calls in R.

R is not run: its CPU time a call was measured on the same series, and comes with the reference data. It is charged
for one case of covariates, and nothing for the monthly mean, the regression or `auto`.
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import oceancarbon as oc
from benchmarks.measure import (
    COMMAND,
    REFERENCE_CONFIG,
    REFERENCE_DATA,
    best_seconds,
    report_limit,
    report_ratio,
)
from oceancarbon.stations.assessment import assess_record, bootstrap
from oceancarbon.stations.config import Bootstrap
from oceancarbon.stations.demo import anomaly
from oceancarbon.stations.methods import METHODS
from oceancarbon.stations.record import SCHEMES, Record

GOLDEN = REFERENCE_DATA / "golden" / "imputation"


def command(*arguments: object) -> None:
    subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True)


def daily(days: int) -> pd.DataFrame:
    random, time = np.random.default_rng(0), pd.date_range("1750", periods=days, unit="s")
    temperature = 15 + 5 * np.sin(np.arange(days) / 58.13) + anomaly(random, days, 0.9, 1)
    salinity = 35 + anomaly(random, days, 0.98, 0.2)
    dic = 57 * salinity - 4 * temperature + anomaly(random, days, 0.95, 5) + random.normal(0, 2, days)
    table = pd.DataFrame({"dic": dic, "temperature": temperature, "salinity": salinity})
    return table.mask(random.random(table.shape) < 0.2).assign(time=time)


def filling(hot: pd.DataFrame, folder: Path) -> None:
    for method in METHODS:
        report_limit(
            f"fill_gaps, 216 months, {method}",
            best_seconds(partial(oc.fill_gaps, hot, "dic", method)),
            0.2,
            "s",
        )
    usual, large = (best_seconds(partial(oc.fill_gaps, daily(days), "dic"), 1) for days in (10_000, 100_000))
    report_limit("fill_gaps, 10,000 days", usual, 5, "s")
    report_limit("fill_gaps, 100,000 days against 10,000", large / usual, 12, "times")
    for name, table in (("216 months", hot), ("10,000 days", daily(10_000))):
        table.to_csv(folder / "in.csv", index=False)
        seconds = best_seconds(
            partial(command, "fill", folder / "in.csv", folder / "out.csv", "--variable", "dic"), 2
        )
        print(f"oceancarbon fill, {name}, with start-up: {seconds:.2f} s")


def assessing(hot: pd.DataFrame, folder: Path) -> None:
    settings, timings = Bootstrap(), pd.read_csv(GOLDEN / "timings.csv", index_col="method")
    calls = len(settings.withheld) * settings.replicates + hot["dic"].count() + len(SCHEMES)
    in_r = calls * timings["cpu_ms_median"].drop("kalman_trend").sum() / 1000

    # The station's own covariates have gaps, so MICE must iterate as in R's call. This is our slowest case.
    record, start = (
        Record(hot.rename(columns={"dic": "value"}).assign(measurement=3, averaging=4)),
        time.process_time(),
    )
    assess_record(record, "dic", ["known", "none"], "known")
    for months in settings.withheld:
        bootstrap(record, "known", months, record.full_years(settings.min_months), settings.replicates)
    report_ratio("Assessment in Python, covariates known", time.process_time() - start, in_r, 50, "CPU s")

    config = yaml.safe_load(REFERENCE_CONFIG.with_name("stations.yaml").read_text())
    (folder / "hot.yaml").write_text(
        yaml.safe_dump(config | {"stations": {"HOT": config["stations"]["HOT"]}})
    )
    seconds = best_seconds(
        partial(command, "assess", folder / "hot.yaml", "--store", folder / "store", "--workers", 1), 1
    )
    report_ratio("oceancarbon assess, one worker, from files to report", seconds, in_r, 50)


def main() -> None:
    hot = pd.read_csv(GOLDEN / "monthly_inputs.csv").query("site == 'HOT'")
    hot = hot.assign(time=pd.to_datetime(hot[["year", "month"]].assign(day=1)))
    hot = hot.rename(columns={"temp": "temperature", "sal": "salinity"}).drop(
        columns=["site", "year", "month"]
    )
    with tempfile.TemporaryDirectory() as folder:
        filling(hot, Path(folder))
        assessing(hot, Path(folder))


if __name__ == "__main__":
    main()
