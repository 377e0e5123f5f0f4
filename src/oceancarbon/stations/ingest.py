"""One station's files and the gridded sources, as the monthly table that the assessment works on."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from oceancarbon.errors import InputError
from oceancarbon.readers.files import naming
from oceancarbon.stations.budget import AVERAGING_ERRORS
from oceancarbon.stations.config import Station, StationsConfig
from oceancarbon.stations.derive import MEASUREMENT_ERRORS, can_derive, has, with_dic
from oceancarbon.stations.gapped import COVARIATES
from oceancarbon.stations.gridded import series_at
from oceancarbon.stations.monthly import daily_means, monthly_means
from oceancarbon.stations.samples import read_samples

MIN_MONTHS, MAX_MONTHS = 24, 2400
_DAYS_FOR_A_SPREAD = 5
_ONE_SIGMA = special.ndtr(1)


def station_table(name: str, config: StationsConfig, files: Mapping[str, list[Path]]) -> pd.DataFrame:
    """A row a month: `time`, `value`, its errors of `measurement` and `averaging`, and the covariates.

    A covariate's stand-in is `NAME_gridded`. `files` holds each source's files by its key.
    """
    station, variable = config.stations[name], config.variable
    with naming(f"The station {name}"):
        daily = _daily(station, variable, files)
        months = monthly_means(daily[["time"]].assign(sampled=1))["time"]
        gridded = pd.DataFrame(index=months.index)
        for covariate, sources in config.gridded:
            if sources and covariate != variable:
                found = [(source, files[source.key]) for source in sources]
                gridded[covariate] = series_at(covariate, found, station.lat, station.lon, months)
        error = config.uncertainty.measurement
        daily["measurement"] = MEASUREMENT_ERRORS.get(variable, 0.0) if error is None else error
        if can_derive(variable, daily):
            by_day = gridded.iloc[months.searchsorted(daily["time"], "right") - 1].set_index(daily.index)
            daily = with_dic(daily, station.lat, station.lon, station.alkalinity, by_day)
            daily["measurement"] = daily["dic_uncertainty"] if error is None else error
        if not has(daily, variable):
            measured = [column for column in daily if has(daily, column) and column != "measurement"]
            raise InputError(f"its files have no {variable}, but {', '.join(measured)}; correct `variable`")
        daily["measurement"] = daily["measurement"].where(daily[variable].notna())
        monthly = monthly_means(daily)
        table = monthly[
            ["time", "measurement", *(own for own in COVARIATES if own != variable and has(daily, own))]
        ]
        table = table.assign(value=monthly[variable], averaging=_averaging_error(daily, config))
        return _within_record(table.join(gridded.add_suffix("_gridded")))


def _daily(station: Station, variable: str, files: Mapping[str, list[Path]]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for source in station.files:
        means = daily_means(read_samples(files[source.key], source.reading, [variable])).set_index("time")
        columns = {name: means[name] for name in means if has(means, name)} | columns
    daily = pd.DataFrame(columns).sort_index().loc[station.first : station.last]
    if daily.empty:
        raise InputError("it has no measurement from `first` to `last`; widen them")
    return daily.rename_axis("time").reset_index()


def _averaging_error(daily: pd.DataFrame, config: StationsConfig) -> np.ndarray:
    """Eq. 12 on daily means, at the level of 1σ, in months that have enough of them."""
    days = daily.resample("MS", on="time")[config.variable]
    count, otherwise = days.count().to_numpy(), config.uncertainty.averaging
    with np.errstate(invalid="ignore", divide="ignore"):
        error = days.std().to_numpy() * special.stdtrit(count - 1, _ONE_SIGMA) / np.sqrt(count)
    otherwise = AVERAGING_ERRORS.get(config.variable, 0.0) if otherwise is None else otherwise
    return np.where(count >= _DAYS_FOR_A_SPREAD, error, otherwise)


def _within_record(table: pd.DataFrame) -> pd.DataFrame:
    """From the first observation to the last."""
    values = table["value"]
    if values.count() < MIN_MONTHS:
        raise InputError(
            f"it has {values.count()} observed months, and an assessment needs {MIN_MONTHS}; add files, "
            "or use `oceancarbon fill`"
        )
    if values.nunique() == 1:
        raise InputError(
            f"all its values are {values.max():g}, which leaves nothing to assess; check the column"
        )
    table = table.loc[values.first_valid_index() : values.last_valid_index()].reset_index(drop=True)
    if len(table) > MAX_MONTHS:
        raise InputError(f"it spans {len(table)} months, and the limit is {MAX_MONTHS}; check its dates")
    return table
