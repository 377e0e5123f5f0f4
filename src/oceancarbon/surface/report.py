"""The report of a version of `surface`."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.reports.canvas import axis_label
from oceancarbon.reports.figures import Line, series
from oceancarbon.reports.maps import global_map
from oceancarbon.reports.page import Report, Section, Table
from oceancarbon.store.checks import Check
from oceancarbon.store.formats import read_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.providers.periods import spans
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.inputs import Ingested
from oceancarbon.surface.plan import Plan
from oceancarbon.surface.skill import BANDS
from oceancarbon.surface.stations import COMPARED

_SCORE_HEADINGS = {
    "n": "Cell-months",
    "rmse": "RMSE (µatm)",
    "mae": "MAE (µatm)",
    "bias": "Bias (µatm)",
    "coverage": "In 68 % interval",
    "coverage_95": "In 95 % interval",
}
_TRIALS = {"years": "Withheld years", "blocks": "Withheld 20° blocks", "final-years": "Withheld final years"}


def surface_report(
    store: Store,
    folder: str,
    plan: Plan,
    product: xr.Dataset,
    stations: dict[str, pd.DataFrame],
    metrics: dict[str, Any],
    checks: list[Check],
    credits: list[str],
) -> Report:
    """Drawn from the data and the validation table in `folder`."""
    skill, yearly = metrics["skill"]["all"], metrics["yearly_flux"]["Global"]
    error = metrics["yearly_flux_uncertainty"]["Global"]
    facts = {
        "Period": f"{min(plan.month_keys)} to {max(plan.month_keys)}",
        "Last observation": plan.model.last_observed,
        "Withheld RMSE, all cells": f"{skill['rmse']:.1f} µatm",
        **(
            {f"Uptake in {max(yearly)}": f"{yearly[max(yearly)]:.2f} ± {error[max(yearly)]:.2f} PgC/yr"}
            if yearly
            else {}
        ),
    }
    return Report(
        title="Surface ocean CO2",
        summary=f"This version: {plan.summary}.",
        checks=checks,
        simulated=product.attrs["simulated"] == "true",
        facts=facts,
        sections=[
            _maps(product),
            _flux(metrics, plan),
            _drivers(plan, metrics["carried"]),
            _skill(store, folder, plan, product),
            _trials(plan),
            *(_station(name, paired, metrics["stations"][name]) for name, paired in stations.items()),
            *plan.config.model.method.report(store, plan.model.folder, plan.model.choices),
        ],
        credits=credits,
    )


def _maps(product: xr.Dataset) -> Section:
    recent = product[["fco2", "fco2_uncertainty", "co2_flux", "dic"]].isel(time=slice(-12, None))
    first, last = recent.indexes["time"][[0, -1]].strftime("%Y-%m")
    mean = recent.mean("time", skipna=False, keep_attrs=True)
    period = f"Mean of {first} to {last}."
    return Section(
        "Maps",
        [
            global_map(mean["fco2"], f"Surface fCO2. {period}", label="fCO2"),
            global_map(
                mean["co2_flux"], f"Air-sea flux. {period}", label="Flux into the ocean", colours="balance_r"
            ),
            global_map(
                mean["fco2_uncertainty"],
                f"Uncertainty (68 %). {period}",
                label="fCO2 uncertainty",
                colours="amp",
            ),
            global_map(
                mean["dic"], f"Surface DIC. {period}", label="DIC", colours="dense", limits=(1800, 2250)
            ),
        ],
    )


def _flux(metrics: dict[str, Any], plan: Plan) -> Section:
    monthly = metrics["monthly"]
    time = np.array(monthly["time"], "datetime64[M]")
    flux = pd.DataFrame(monthly["flux"])
    running = flux.rolling(min(12, len(flux)), center=True).mean()
    error = np.array(monthly["flux_uncertainty"]["Global"])
    yearly, yearly_error = (
        pd.DataFrame(metrics[key]).rename_axis("Year").map("{:.2f}".format)
        for key in ("yearly_flux", "yearly_flux_uncertainty")
    )
    basins = [name for name in flux if name not in ("Global", *BANDS)]
    axis: dict[str, Any] = {"label": "Uptake", "units": "PgC yr-1", "zero": True}
    return Section(
        "Flux",
        [
            f"Positive is into the ocean. The transfer law is {plan.config.flux.law}, times "
            f"{plan.model.transfer_scale:.3f}. No river term is added. Uncertainties (68 %) allow for correlated "
            f"errors of the map, and for {plan.config.flux.transfer_uncertainty:.0%} in the transfer velocity.",
            series(
                [
                    Line(
                        "Monthly", time, flux["Global"], band=(flux["Global"] - error, flux["Global"] + error)
                    ),
                    Line("12-month mean", time, running["Global"]),
                ],
                "Global flux.",
                **axis,
            ),
            *(
                series(
                    [Line(name, time, running[name]) for name in names], f"12-month mean by {kind}.", **axis
                )
                for kind, names in (("latitude", BANDS), ("region", basins))
                if names
            ),
            series(
                [Line("Sea", time, monthly["mean_fco2"]), Line("Air", time, monthly["mean_air_fco2"])],
                "Global mean fCO2, weighted by area.",
                label="fCO2",
                units="uatm",
            ),
            Table(
                (yearly + " ± " + yearly_error).tail(10),
                "Uptake in PgC/yr in the last ten whole years; metrics.json has them all.",
            ),
        ],
    )


def _drivers(plan: Plan, carried: dict[str, list[str]]) -> Section:
    def extent(source: Ingested) -> str:
        return f"{min(source.months)} to {max(source.months)}" if source.months else "climatology"

    rows = {
        name: {
            "Sources": "; ".join(f"{source.name} ({extent(source)})" for source in sources),
            "Carried": spans(carried.get(name, ())) or "no month",
        }
        for name, sources in plan.inputs.drivers.items()
    }
    return Section(
        "Drivers",
        [
            "A late driver is carried by its climatology plus its last anomaly, and xCO2 by its last year plus its "
            "growth. Such months are flagged in driver_carried, and revised when the data come; their uncertainty "
            "does not allow for it."
            if carried
            else "No driver is carried.",
            Table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("Driver")),
        ],
    )


def _scores(by_group: dict[str, Any], heading: str) -> pd.DataFrame:
    return (
        pd.DataFrame.from_dict(by_group, orient="index").rename(columns=_SCORE_HEADINGS).rename_axis(heading)
    )


def _trials(plan: Plan) -> Section:
    trials = {_TRIALS[kind]: tables for kind, tables in plan.model.skill["trials"].items()}
    return Section(
        "Error away from the observations",
        [
            "Ships repeat their routes, so withheld years flatter the unsampled ocean. Withheld blocks stand in for "
            "it, and the final years for the months that an update maps ahead of their observations. No interval is "
            "calibrated on the rows that score it.",
            Table(_scores({name: tables["all"] for name, tables in trials.items()}, "Trial")),
            *(
                Table(
                    _scores(tables["by_distance"], "km"),
                    f"{name}, by distance from the nearest training cell.",
                )
                for name, tables in trials.items()
            ),
        ],
    )


def _station(name: str, paired: pd.DataFrame, scores: dict[str, Any]) -> Section:
    if not scores:
        return Section(f"Station {name}", ["It has no complete sample in the product's period."])
    headings = {"n": "Months", "rmse": "RMSE", "mae": "MAE", "bias": "Bias"}
    headings |= {"observed_trend": "Observed trend a year", "product_trend": "Mapped trend a year"}
    table = pd.DataFrame.from_dict(scores, orient="index").rename(columns=headings)
    return Section(
        f"Station {name}",
        [
            "No fit saw the station's cell. Its fCO2 and pH are computed from its DIC and alkalinity.",
            Table(
                table.rename(index=lambda key: axis_label(*COMPARED[key])).rename_axis("Variable"), decimals=4
            ),
            *(
                series(
                    [
                        Line("Observed", paired["time"], paired[key]),
                        Line("Mapped", paired["time"], paired[f"{key}_product"]),
                    ],
                    f"Monthly means at {name}.",
                    label=COMPARED[key][0],
                    units=COMPARED[key][1],
                )
                for key in ("fco2", "normalised_dic")
            ),
        ],
    )


def _skill(store: Store, folder: str, plan: Plan, product: xr.Dataset) -> Section:
    def table(group: str) -> pd.DataFrame:
        return _scores(plan.model.skill[f"by_{group}"], group.capitalize())

    geography = Geography.load(store, plan.inputs.geography)
    rows = read_parquet(
        store, f"{folder}/validation.parquet", columns=["lat", "lon", "observed", "predicted"]
    )
    cells = geography.cell_of(rows["lat"].to_numpy(), rows["lon"].to_numpy())
    bias = (rows["predicted"] - rows["observed"]).groupby(cells).mean().reindex(range(len(geography.area)))
    by_year = table("year")
    return Section(
        "Error on withheld years",
        [
            f"Each observed cell and month is predicted by the one fit, of {plan.config.model.folds}, that never saw "
            "its year. No outlier is dropped. Bias is predicted minus observed. "
            f"{plan.inputs.observations_on_land:,} observed cell-months lie in cells that are mostly land, and are "
            "not used.",
            *(Table(table(group)) for group in ("depth", "region", "band", "season") if len(table(group))),
            series(
                [
                    Line(name, by_year.index.astype(int), by_year[f"{name} (µatm)"])
                    for name in ("RMSE", "MAE", "Bias")
                ],
                "Withheld error by year.",
                label="Error",
                units="uatm",
                zero=True,
            ),
            global_map(
                product["cell_area"].copy(data=geography.to_maps(bias.to_numpy())),
                "Mean withheld error of each observed cell.",
                label="Predicted minus observed",
                units="uatm",
                colours="balance",
                limits=(-30, 30),
                land=product["cell_area"].isnull(),
            ),
        ],
    )
