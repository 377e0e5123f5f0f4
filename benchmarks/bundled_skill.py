"""The accuracy figures of docs/training.md: the bundled parameters beside the published ones, and at HOT."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import oceancarbon as oc
from benchmarks.measure import REFERENCE_DATA
from oceancarbon.estimation.equations import EQUATIONS
from oceancarbon.estimation.loading import BUNDLED
from oceancarbon.estimation.training.bottles import prepare_bottles
from oceancarbon.estimation.training.validation import scored_rows
from oceancarbon.learning.scores import scores

SHOWN = [1, 7, 8, 16]
ALOHA = {"lat": 22.75, "lon": -158.0, "depth": 10.0}


def withheld_scores() -> pd.DataFrame:
    """What the run that trained the bundled parameters found."""
    return pd.DataFrame(json.loads((BUNDLED / "metrics.json").read_text("utf-8"))["scores"])


def beside_published(data: Path) -> pd.DataFrame:
    """Withheld open-ocean scores, and the published networks' MAE on the same bottles, which trained them."""
    bottles = prepare_bottles(oc.read_table(data / "bottles" / "bottles.parquet"), folds=5, seed=0)
    ours = withheld_scores().query("rows == 'open ocean'")
    published = {}
    for variable in ours["variable"].unique():
        measured = bottles[bottles[variable].notna()]
        estimates = oc.estimate(measured, variable, EQUATIONS, parameters=data / "esper", uncertainty=False)
        for equation in EQUATIONS:
            name = f"{variable}_eq{equation}"
            rows = scored_rows(measured, variable, equation, estimates[f"{name}_flag"])["open ocean"]
            published[variable, equation] = scores(measured[variable][rows], estimates[name][rows])["mae"]
    theirs = [published[key] for key in zip(ours["variable"], ours["equation"], strict=True)]
    shown = ours[["variable", "method", "equation", "n", "cruises", "mae", "bias", "coverage"]]
    return shown.assign(published=theirs, ratio=ours["mae"] / theirs)


def at_hot(data: Path, first: int, last: int, parameters: str | Path = "bundled") -> pd.DataFrame:
    """Equation 8 against the mixed layer of the Hawaii Ocean Time-series, dated and left at 2002."""
    names = {"temp": "temperature", "sal": "salinity", "DIC": "dic", "pHmeas_insitu": "ph"}
    hot = pd.read_csv(data / "stations" / "HOT_surface_CO2.txt", sep="\t", skiprows=8, na_values=-999)
    hot = (
        hot[list(names)]
        .rename(columns=names)
        .assign(time=pd.to_datetime(hot["date"], format="%d-%b-%y"), **ALOHA)
    )
    found = {}
    for variable in ("dic", "ph"):
        rows = hot[hot["time"].dt.year.between(first, last)].dropna(
            subset=[variable, "temperature", "salinity"]
        )
        for label, year in (("dated", None), ("2002", 2002)):
            result = oc.estimate(rows, variable, 8, parameters=parameters, year=year)
            predicted, sigma = result[f"{variable}_eq8"], result[f"{variable}_eq8_uncertainty"]
            decades = (rows["time"] - rows["time"].min()).dt.days / 3652.5
            drift = np.polyfit(decades, predicted - rows[variable], 1)[0]
            found[variable, label] = scores(rows[variable], predicted, sigma) | {"drift a decade": drift}
    return pd.DataFrame.from_dict(found, orient="index")


def main() -> None:
    compared = beside_published(REFERENCE_DATA)
    print(compared[compared["equation"].isin(SHOWN)].round(4).to_string(index=False))
    ratios = compared.groupby(["method", "variable"])["ratio"].agg(["min", "max"])
    print(f"\nMAE over that of the published networks, over all equations\n{ratios.round(3)}")
    coverage = withheld_scores().groupby(["rows", "method", "variable"])["coverage"].agg(["min", "max"])
    print(f"\nShare of withheld errors within 1σ, over all equations\n{coverage.round(3)}")
    for name, parameters in (("bundled", "bundled"), ("published", REFERENCE_DATA / "esper")):
        for years in ((1988, 2016), (2017, 2024)):
            print(
                f"\nHOT {years[0]} to {years[1]}, {name}\n{at_hot(REFERENCE_DATA, *years, parameters).round(4)}"
            )


if __name__ == "__main__":
    main()
