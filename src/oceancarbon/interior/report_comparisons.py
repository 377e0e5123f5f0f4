"""The report's sections on stations and on other climatologies."""

from typing import Any

import pandas as pd
import xarray as xr

from oceancarbon.interior.comparisons import Comparison, seasonal_cycle
from oceancarbon.interior.config import Comparisons
from oceancarbon.reports.figures import Line, series
from oceancarbon.reports.maps import global_map
from oceancarbon.reports.page import Figure, Section, Table

_PER_KG = "umol kg-1"
_COLUMNS = {"n": "Rows", "median_absolute": "Median absolute", "rmse": "RMSE", "bias": "Bias"}
_TRENDS = {"measured_trend": "Measured trend a year", "estimated_trend": "Estimated trend a year"}
_SETS = {"within_60": "60°S to 60°N", "all": "Everywhere", "annual": "Annual means", "monthly": "Months"}


def stations_section(stations: dict[str, Comparison], year: int) -> Section:
    blocks: list[str | Table | Figure] = [
        "Monthly means of the upper 30 m. Estimates use the station's own inputs, and the atlas's for those that it "
        "lacks. Surface cells within a degree of a station were kept out of every fit. Trends are fitted together "
        "with a level for each calendar month."
    ]
    rows = [
        {"Station": name, "Variable": label} | own.metrics[variable]
        for name, own in stations.items()
        for variable, label in (("dic", "DIC (µmol/kg)"), ("pco2", "pCO2 (µatm)"))
        if variable in own.metrics
    ]
    if rows:
        blocks.append(
            Table(pd.DataFrame(rows).drop(columns="mae").rename(columns=_COLUMNS | _TRENDS | {"n": "Months"}))
        )
    for name, own in stations.items():
        if "cycle" not in own.metrics:
            blocks.append(f"{name} has no sample near the surface with DIC, temperature and salinity.")
            continue
        cycle = seasonal_cycle(own.table)
        months = pd.DatetimeIndex(own.table.index).month
        steady = own.table - cycle.loc[months].to_numpy() + cycle.mean()
        caption = (
            f"{name}: the seasonal cycle, with measurements moved to {year} by equation 2. The RMSE of the months is "
            f"{own.metrics['cycle']['rmse']:.1f} µmol/kg."
        )
        lines = [
            Line("Measured", cycle.index, cycle["dic_adjusted"]),
            Line("Product", cycle.index, cycle["dic_product"]),
        ]
        blocks.append(series(lines, caption, label="DIC", units=_PER_KG, x_label="Month"))
        lines = [
            Line("Measured", steady.index, steady["dic"]),
            Line("Estimated", steady.index, steady["dic_estimate"]),
        ]
        caption = f"{name}: without the seasonal cycle. Its own inputs are {', '.join(own.metrics['measured_inputs'])}."
        blocks.append(series(lines, caption, label="DIC", units=_PER_KG))
    return Section("Stations", blocks)


def climatologies_section(
    compared: dict[str, dict[str, Comparison]], metrics: dict[str, Any], settings: Comparisons, year: int
) -> Section:
    (first, last), growth = settings.growth, metrics["growth"]
    field = settings.anthropogenic.name if settings.anthropogenic else "the bundled estimation parameters"
    blocks: list[str | Table | Figure] = [
        f"From {first} to {last} the product's inventory grows by {growth['product']:.1f} PgC. Equation 2 of the paper "
        f"gives {growth['equation_2']:.1f} PgC in the same cells, with the anthropogenic carbon of {field}."
    ]
    if len(metrics["inventory"]) > 1:
        line = Line("Inventory", list(map(int, metrics["inventory"])), list(metrics["inventory"].values()))
        blocks.append(series([line], "Carbon in the DIC of all cells.", label="Inventory", units="PgC"))
    for name, own in compared["dic"].items():
        caption = f"The product less {name}, in µmol/kg, after moving that from {settings.dic[name].year} to {year}."
        blocks.append(Table(_differences(own.metrics), caption))
        if levels := own.metrics["by_depth"]:
            depths = list(map(float, levels))
            lines = [
                Line(_COLUMNS[key], depths, [at[key] for at in levels.values()]) for key in list(_COLUMNS)[1:]
            ]
            caption = f"The product less {name} by depth, from 60°S to 60°N."
            blocks.append(series(lines, caption, label="DIC", units=_PER_KG, x_label="Depth (m)", zero=True))
        top = own.table[own.table["depth"] == own.table["depth"].min()]
        difference = _as_map(top, top["ours"] - top["theirs"])
        caption = f"The product less {name} at its top level."
        blocks.append(
            global_map(difference, caption, label="DIC", units=_PER_KG, colours="balance", limits=(-50, 50))
        )
    for name, own in compared["pco2"].items():
        caption = f"Surface pCO2 of the product less {name}, in µatm, after moving ours to {settings.pco2[name].year}."
        blocks.append(Table(_differences(own.metrics), caption, 1))
        if seasons := own.metrics["seasons"]:
            names = {"n": "Places with seasons", "median": "Median correlation", "positive": "Share positive"}
            blocks.append(
                Table(
                    pd.DataFrame.from_dict(seasons, orient="index").rename(columns=names).rename_axis("Zone")
                )
            )
        difference = _as_map(own.table, own.table["ours"] - own.table["theirs"])
        caption = (
            f"Correlation of the twelve months of pCO2 with {name}. White: no seasons. Grey: not compared."
        )
        blocks += [
            global_map(
                difference, f"Annual mean pCO2 less {name}.", label="pCO2", units="uatm", colours="balance"
            ),
            global_map(
                _as_map(own.table, own.table["correlation"]),
                caption,
                label="Correlation",
                units="1",
                colours="curl_r",
                limits=(-1, 1),
                land=difference.isnull(),
            ),
        ]
    return Section("Other climatologies", blocks)


def _differences(metrics: dict[str, Any]) -> pd.DataFrame:
    found = {label: metrics[key] for key, label in _SETS.items() if key in metrics}
    return (
        pd.DataFrame.from_dict(found, orient="index")[list(_COLUMNS)]
        .rename(columns=_COLUMNS)
        .rename_axis("Cells")
    )


def _as_map(places: pd.DataFrame, values: pd.Series) -> xr.DataArray:
    return values.set_axis(pd.MultiIndex.from_frame(places[["lat", "lon"]])).sort_index().to_xarray()
