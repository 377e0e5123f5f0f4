"""The files of one version of the product `stations`."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.readers.units import UNITS
from oceancarbon.reports.version import Findings
from oceancarbon.stations.assessment import LEAVE_ONE_OUT
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.effects import EFFECTS
from oceancarbon.stations.gapped import COVARIATES
from oceancarbon.stations.methods import METHODS, Z_95
from oceancarbon.stations.pieces import Study
from oceancarbon.stations.record import SCHEMES
from oceancarbon.stations.results import StationResults, variance_table
from oceancarbon.store.cf import axis_attributes, global_attributes, month_bounds, position_attributes
from oceancarbon.store.checks import Check
from oceancarbon.store.formats import write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.shards import write_frame
from oceancarbon.store.sources import provenance

_VALIDATION = [
    "time",
    "lat",
    "lon",
    "observed",
    "predicted",
    "uncertainty",
    "fold",
    "station",
    "method",
    "covariates",
]
_LABELS = {
    "station": "station",
    "method": "method of filling",
    "scheme": "gap scheme",
    "covariates": "covariates in the gaps",
}


def fill_version(study: Study, years: dict[str, list[int]], store: Store, version: str) -> Findings:
    # Only this piece needs matplotlib, which loads slowly.
    from oceancarbon.stations.report import stations_report

    config, origin = study.config, provenance(study.staged.values())
    results = {name: StationResults.load(store, study, name, years[name]) for name in study.names}
    validation = pd.concat([station.validation for station in results.values()], ignore_index=True)[
        _VALIDATION
    ]
    write_parquet(store, f"{version}/validation.parquet", validation)
    write_frame(store, f"{version}/data.zarr", _dataset(config, results, origin), [])
    pooled = variance_table(list(results.values()), config.case)
    metrics = {
        "variable": config.variable,
        "covariates": config.case,
        "stations": {name: _metrics(station, config.case) for name, station in results.items()},
        "analysis_of_variance": _as_json(pooled, "index"),
    }
    return Findings(stations_report(config, results, pooled, _checks(config, validation), origin), metrics)


def _as_json(table: pd.DataFrame, orient: str) -> Any:
    return json.loads(table.to_json(orient=orient))


def _metrics(station: StationResults, case: str) -> dict[str, Any]:
    return station.summary | {
        "over_schemes": _as_json(station.over_schemes().reset_index(), "records"),
        "bootstrap": {
            "years": station.years,
            "median_rmse": _as_json(station.bootstrap_quantile(0.5), "columns"),
        },
        "analysis_of_variance": _as_json(variance_table([station], case), "index"),
    }


def _checks(config: StationsConfig, validation: pd.DataFrame) -> list[Check]:
    rows = validation[(validation["method"] == "auto") & (validation["covariates"] == config.case)]
    rows = rows[rows["fold"] != LEAVE_ONE_OUT]
    coverage = float(((rows["predicted"] - rows["observed"]).abs() <= Z_95 * rows["uncertainty"]).mean())
    unfilled, least = int((~np.isfinite(validation["predicted"])).sum()), config.checks.min_coverage
    return [
        Check("Every withheld month is filled", not unfilled, f"{unfilled} of {len(validation):,} are not"),
        Check(
            "The uncertainty is honest",
            coverage >= least,
            f"the 95 % intervals of auto hold {100 * coverage:.1f} % of the months that the gap schemes "
            f"withhold; at least {100 * least:.0f} % must",
        ),
    ]


def _dataset(
    config: StationsConfig, results: dict[str, StationResults], origin: dict[str, Any]
) -> xr.Dataset:
    """A CF collection of time series on one axis of months, with the scores of each station."""
    name = re.sub(r"\W+", "_", config.variable, flags=re.ASCII).strip("_")
    name = name if name[:1].isalpha() and name not in (*_LABELS, "rmse", "coverage") else f"measured_{name}"
    parts = [_station(config, station, name) for station in results.values()]
    dataset = xr.concat(parts, pd.Index(list(results), name="station"), join="outer", data_vars="all")
    months = np.arange(
        *(dataset["time"].to_numpy()[[0, -1]].astype("datetime64[M]") + np.arange(2).astype("timedelta64[M]"))
    )
    bounds = month_bounds(months)
    dataset = dataset.reindex(
        {"time": bounds[:, 0], "method": list(METHODS), "scheme": list(SCHEMES), "covariates": config.cases}
    )
    dataset[f"{name}_filled"] = dataset[f"{name}_filled"].fillna(0).astype(np.int64)
    dataset[f"{name}_filled"].attrs = {
        "long_name": "month was filled",
        "flag_values": [0, 1],
        "flag_meanings": "no yes",
    }
    dataset["time_bounds"] = ("time", "bounds"), bounds
    dataset["time"].attrs = axis_attributes("time")
    for axis, label in _LABELS.items():  # CF allows text as a label, but not as a dimension's own coordinate.
        names = axis, dataset[axis].to_numpy().astype(object), {"long_name": label}
        dataset = dataset.drop_vars(axis).assign_coords({f"{axis}_name": names})
    for axis in ("lat", "lon"):
        places = [station.validation[axis].iloc[0] for station in results.values()]
        dataset.coords[axis] = "station", places, position_attributes(axis)
    dataset.attrs = global_attributes(
        title=f"Gap-filled monthly {config.variable} at stations"
        + (", from SIMULATED data" if origin["simulated"] else ""),
        method="the mixed layer's monthly means, and the methods of Vance et al. (2022)",
        history="Made by oceancarbon assess; manifest.json lists the inputs",
        credits=origin["credits"],
        simulated=origin["simulated"],
    ) | {"covariates_in_bootstrap_and_effects": config.case}
    return dataset


def _station(config: StationsConfig, station: StationResults, name: str) -> xr.Dataset:
    table, unit = station.table.set_index("time"), config.unit
    dataset = xr.Dataset()

    def add(key: str, values: Any, long_name: str, units: str) -> None:
        array = values.to_xarray() if isinstance(values, pd.Series) else values
        scale = {"units_metadata": "temperature: unknown"} if "degC" in units else {}
        dataset[key] = array.assign_attrs(long_name=long_name, units=units, **scale)

    gaps, methods = table["value"].isna(), [method for method in METHODS if method in table]
    sampling = np.hypot(table["measurement"], table["averaging"]).where(~gaps)
    error = np.hypot(sampling.fillna(sampling.median()), table["uncertainty"].where(gaps, 0))
    add(name, table["auto"], f"{config.variable}, observed or filled by the method auto", unit)
    add(f"{name}_uncertainty", error, "standard uncertainty of measuring, averaging and filling", unit)
    add(f"{name}_filled", gaps.astype(float), "", "1")
    by_method = table[methods].rename_axis(columns="method").unstack()
    add(f"{name}_by_method", by_method, f"{config.variable}, observed or filled by each method", unit)
    for covariate in COVARIATES:
        if covariate != name:
            own = table.reindex(columns=[covariate])[covariate]
            add(covariate, own, f"{covariate} measured at the station", UNITS[covariate])

    scores = (
        station.part("scores")
        .rename(columns={"fold": "scheme"})
        .set_index(["covariates", "method", "scheme"])
    )
    single = scores.xs(LEAVE_ONE_OUT, level="scheme")["rmse"]
    add(
        "rmse",
        scores["rmse"].drop(LEAVE_ONE_OUT, level="scheme"),
        "RMSE over the months that a scheme withholds",
        unit,
    )
    add("leave_one_out_rmse", single, "RMSE of months withheld one at a time", unit)
    covered = scores["coverage"].xs("auto", level="method")
    add("coverage", covered, "withheld months within the 95 % interval of auto", "percent")
    effects = station.part("effects").set_index(["method", "scheme"])
    for effect, (label, units) in EFFECTS.items():
        add(effect, effects[effect], f"error that filling causes in: {label}", units.format(unit))
    if counts := list(config.bootstrap.withheld):
        shape = (len(methods), len(counts), config.bootstrap.replicates)
        rmse = [
            [
                station.bootstrap[count][method]
                if station.bootstrap.get(count, {}).keys() >= {method}
                else np.full(shape[2], np.nan)
                for count in counts
            ]
            for method in methods
        ]
        axes = {
            "method": methods,
            "withheld": ("withheld", counts, {"long_name": "months withheld a year", "units": "1"}),
        }
        array = xr.DataArray(np.array(rmse, np.float32), axes, ("method", "withheld", "replicate"))
        add("bootstrap_rmse", array, "RMSE over months withheld at random", unit)
    return dataset
