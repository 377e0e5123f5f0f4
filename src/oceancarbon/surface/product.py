"""The files of a version, put together from the years' shards and the model's validation."""

import re
from typing import Any

import numpy as np
import xarray as xr

from oceancarbon.reports.version import Findings
from oceancarbon.store.cf import axis_attributes, global_attributes, month_bounds
from oceancarbon.store.location import Store
from oceancarbon.store.shards import shard_path, write_frame
from oceancarbon.surface.chemistry import alkalinity_parameters
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.plan import Plan
from oceancarbon.surface.stations import pair_with_product, station_scores
from oceancarbon.surface.variables import MONTHLY_VARIABLES
from oceancarbon.surface.verdict import run_checks


def fill_version(
    plan: Plan, metrics: dict[str, Any], credits: list[str], simulated: bool, store: Store, version: str
) -> Findings:
    # Only this piece needs matplotlib, which loads slowly.
    from oceancarbon.surface.report import surface_report

    _assemble(store, f"{version}/data.zarr", plan, credits, simulated)
    tables = ("validation.parquet", "trials.parquet")
    store.copy({f"{version}/{name}": f"{plan.model.folder}/validation/{name}" for name in tables})
    product = xr.open_zarr(store.url_of(f"{version}/data.zarr"), chunks=None, consolidated=True)
    stations = {
        name: pair_with_product(store, plan.inputs.stations[name], station, product)
        for name, station in plan.config.stations.items()
    }
    metrics = metrics | {"stations": {name: station_scores(paired) for name, paired in stations.items()}}
    report = surface_report(
        store, version, plan, product, stations, metrics, run_checks(plan, metrics), credits
    )
    return Findings(report, metrics, plan.change_notes)


def _assemble(store: Store, path: str, plan: Plan, credits: list[str], simulated: bool) -> None:
    store.copy(
        {
            shard_path(f"{path}/{name}", number): f"{piece.folder}/{name}"
            for number, piece in enumerate(plan.pieces())
            for name, _, _ in MONTHLY_VARIABLES
        }
    )
    frame = _frame(plan, Geography.load(store, plan.inputs.geography))
    method = plan.config.model.method.describe(plan.model.choices)
    frame.attrs = global_attributes(
        title="Monthly surface ocean CO2 and air-sea flux" + (" from SIMULATED data" if simulated else ""),
        method=f"{method} fitted to observations of fCO2",
        history=f"Mapped by the model {plan.model.folder}; manifest.json lists the inputs",
        credits=credits,
        simulated=simulated,
    ) | {
        "last_observed_month": plan.model.last_observed,
        "alkalinity_parameters": alkalinity_parameters(),
        "transfer_law": plan.config.flux.law,
        "transfer_scale": plan.model.transfer_scale,
        **plan.model.flux_errors(plan.config).attributes(),
    }
    write_frame(store, path, frame, MONTHLY_VARIABLES)


def _frame(plan: Plan, geography: Geography) -> xr.Dataset:
    """Coordinates, and the variables that are not monthly maps."""
    grid = geography.grid
    months = np.array(list(plan.month_keys), "datetime64[M]")
    axes = {"time": months.astype("datetime64[s]"), "lat": grid.lat, "lon": grid.lon}

    def static(cells: np.ndarray, **attributes: Any) -> tuple[Any, ...]:
        return ("lat", "lon"), geography.to_maps(cells), attributes

    def meanings(names: dict[int, str]) -> dict[str, Any]:
        words = ("_".join(re.findall(r"\w+", name, re.ASCII)) or str(code) for code, name in names.items())
        return {"flag_values": list(names), "flag_meanings": " ".join(words)}

    frame = xr.Dataset(
        {
            "time_bounds": (("time", "bounds"), month_bounds(months)),
            "lat_bounds": (("lat", "bounds"), grid.bounds(grid.lat)),
            "lon_bounds": (("lon", "bounds"), grid.bounds(grid.lon)),
            "cell_area": static(
                geography.area, standard_name="cell_area", long_name="area of ocean cell", units="m2"
            ),
            "elevation": static(geography.elevation, long_name="mean relief, negative at sea", units="m"),
            "beyond_observations": (
                "time",
                (months > np.datetime64(plan.model.last_observed)).astype(np.int64),
                {"long_name": "month lies after the last observation"} | meanings({0: "within", 1: "beyond"}),
            ),
        },
        coords={name: (name, values, axis_attributes(name)) for name, values in axes.items()},
    )
    if regions := plan.config.regions:
        frame["region"] = static(
            geography.region.astype(np.int64),
            long_name="ocean region",
            **meanings({0: "land"} | regions.names),
        )
    return frame
