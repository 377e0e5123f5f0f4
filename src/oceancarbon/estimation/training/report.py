"""The checks that a trained set must pass, and its report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.estimation.training.pieces import Training
from oceancarbon.estimation.training.uncertainty import DEPTHS
from oceancarbon.reports.figures import Line, series
from oceancarbon.reports.maps import global_map
from oceancarbon.reports.page import Figure, Report, Section, Table
from oceancarbon.store.checks import Check

COVERAGE_LIMITS = (0.5, 0.9)

_METHOD_NAMES = {"nn": "networks", "lir": "regressions", "mixed": "mixed"}
_DECIMALS = {"ph": 4, "phosphate": 3, "nitrate": 3}


def training_checks(scores: pd.DataFrame) -> list[Check]:
    """From the scores of all bottles. They catch a broken table or fit, and demand no particular skill."""
    scores = scores[scores["rows"] == "all"]
    checks = []
    for variable, own in scores.groupby("variable", sort=False):
        share = (own["mae"] / own["spread"]).min()
        detail = f"the best equation's mean error is {share:.0%} of the standard deviation; the limit is 75%"
        checks.append(Check(f"Skill of {variable}", bool(share < 0.75), detail))
        coverage, (low, high) = own["coverage"].mean(), COVERAGE_LIMITS
        detail = f"1σ covers {coverage:.0%} of withheld errors; the limits are {low:.0%} and {high:.0%}"
        checks.append(Check(f"Uncertainty of {variable}", bool(low <= coverage <= high), detail))
    return checks


def training_report(
    training: Training, parameters: ParameterSet, scores: pd.DataFrame, checks: list[Check]
) -> Report:
    counts, config = training.counts, training.config
    facts = {"Bottles": f"{counts['used']:,}", "Cruises": f"{counts['cruises']:,}"}
    sections = [
        _variable_section(name, scores[scores["variable"] == name], parameters) for name in training.variables
    ]
    if training.fits_carbon:
        facts["Last valid year"] = f"{parameters.anthropogenic.last_valid_year:.0f}"
        sections.append(
            Section("Anthropogenic carbon", [_carbon_map(parameters, depth) for depth in (0, 1000)])
        )
    summary = (
        f"Cruises were dealt into {config.folds} folds, and each fold was estimated by parameters that never saw "
        "it. The published parameters were then fitted in the same way to all cruises. "
        f"{counts['read'] - counts['used']:,} rows lacked a cruise, a position, a depth or salinity, and were left out."
    )
    return Report(
        title=f"Estimation parameters: {config.name}",
        checks=checks,
        simulated=training.source.simulated,
        sections=sections,
        summary=summary,
        facts=facts,
        credits=[parameters.credit],
    )


def _variable_section(variable: str, scores: pd.DataFrame, parameters: ParameterSet) -> Section:
    units = "pH units" if variable == "ph" else "µmol/kg"
    captions: Mapping[str, str] = {
        "open ocean": f"Withheld bottles with every predictor and a salinity of 30 to 37, in {units}.",
        "all": f"All withheld bottles that have the equation's predictors, in {units}.",
    }
    blocks: list[str | Table | Figure] = [
        Table(_score_table(scores[scores["rows"] == rows]), caption, _DECIMALS.get(variable, 2))
        for rows, caption in captions.items()
        if (scores["rows"] == rows).any()
    ]
    if scores.empty:
        blocks.append(
            "No bottle has a measurement to score against; the uncertainty rests on calculated values."
        )
    if trained := [equation for name, equation in parameters.networks if name == variable]:
        table = parameters.uncertainties["nn", variable]
        shown = [equation for equation in trained if equation in (1, 7, 8, 16)] or trained[:4]
        lines = [Line(f"Equation {e}", DEPTHS, table.interpolate(e, DEPTHS, 34.8)) for e in shown]
        caption = "The networks' 1σ at a salinity of 34.8."
        blocks.append(series(lines, caption, label="Uncertainty", units=units, x_label="Depth (m)"))
    return Section(variable, blocks)


def _score_table(scores: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": scores["method"].map(_METHOD_NAMES),
            "Equation": scores["equation"],
            "Bottles": scores["n"],
            "Cruises": scores["cruises"],
            "MAE": scores["mae"],
            "RMSE": scores["rmse"],
            "Bias": scores["bias"],
            "Within 1σ (%)": (100 * scores["coverage"]).round().astype(int),
        }
    )


def _carbon_map(parameters: ParameterSet, depth: float) -> Figure:
    carbon = parameters.anthropogenic
    lon, lat = np.arange(-179.0, 180, 2), np.arange(-89.0, 90, 2)
    gained = carbon.change(lon, lat[:, None], depth, 2012)
    field = xr.DataArray(gained, {"lat": lat, "lon": lon}, ("lat", "lon"))
    caption = (
        f"DIC gained from 2002 to 2012 at {depth} m. The field extends over land, where it means nothing."
    )
    return global_map(field, caption, label="DIC", units="µmol/kg")
