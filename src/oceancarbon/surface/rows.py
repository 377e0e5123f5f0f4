"""The rows that a method sees: those of the grid, and those of the observations."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.surface.config import ObservationSource, SurfaceConfig
from oceancarbon.surface.drivers import Arrays, DriverFields, DriverYear
from oceancarbon.surface.features import Features
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.method import ON_REQUEST, Rows

OWN = "own_"
"""Starts the columns of ingested observations that hold their own drivers."""
_ALWAYS = ("lat", "sst", "xco2", *ON_REQUEST)


class GridRows:
    def __init__(self, config: SurfaceConfig, fields: DriverFields) -> None:
        self._fields, self._features = fields, Features(fields)
        self._wanted, self._own = config.model.features, config.observations.own_drivers

    def of(self, drivers: DriverYear, year: int, month: int) -> Arrays:
        """Every ocean cell in one month, which counts from 0."""
        lon = self._fields.geography.lon
        # A table may have the anomalies of a driver that is only a climatology on the grid.
        anomalies = {f"{name}_anomaly" for name in self._fields.names}
        columns = self._features.of(drivers, month)
        columns |= {
            name: np.zeros_like(lon) for name in self._own if name in anomalies and name not in columns
        }
        if unknown := [name for name in (*self._own, *(self._wanted or ())) if name not in columns]:
            raise InputError(f"There is no feature {unknown[0]!r}; choose from {', '.join(columns)}.")
        if self._wanted:
            columns = {name: values for name, values in columns.items() if name in (*self._wanted, *_ALWAYS)}
        columns |= {
            "year": np.full(len(lon), year, np.int16),
            "month": np.full(len(lon), month + 1, np.int16),
        }
        return {name: _single(values) for name, values in (columns | {"lon": lon}).items()}

    def climatology(self, year: int) -> Rows:
        """Twelve months of the drivers' climatologies, with the date and the flags of `year`."""
        usual = {name: self._fields.climatology(name) for name in self._fields.names}
        drivers = replace(self._fields.year(year), values=usual)
        months = [self.of(drivers, year, month) for month in range(12)]
        return {name: np.concatenate([month[name] for month in months]) for name in months[0]}

    def observed(
        self, drivers: DriverYear, year: int, month: int, observations: pd.DataFrame
    ) -> pd.DataFrame:
        """The month's observations, with their own drivers in place of the grid's where they have them."""
        seen = observations[observations["time"].dt.month == month + 1]
        rows = {
            name: values[seen["cell"].to_numpy()] for name, values in self.of(drivers, year, month).items()
        }
        rows |= {name: _single(seen[OWN + name].to_numpy()) for name in self._own if name in rows}
        if "chl" in self._own:
            rows["chl_seen"] = seen[f"{OWN}chl"].notna().to_numpy()
        return pd.DataFrame(rows | {"fco2": seen["fco2"].to_numpy()})


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32, copy=False) if values.dtype.kind == "f" else values


def select_observations(
    table: pd.DataFrame, source: ObservationSource, files: list[Path], geography: Geography
) -> pd.DataFrame:
    """The rows of `table` (`time`, `cell`, ...) that `source` asks for, with the columns of their own drivers."""
    if source.own_drivers:
        own = pd.concat([_own_drivers(file, source, geography) for file in files])
        if own.duplicated(["time", "cell"]).any():
            raise InputError(f"{source.name} repeats a cell and month; `own_drivers` needs one row for each.")
        needed = [OWN + name for name in source.own_drivers if name in (*source.required, "sst", "xco2")]
        table = table.merge(own.dropna(subset=needed), on=["time", "cell"])
    chosen = table["time"].between(source.first or pd.Timestamp.min, source.last or pd.Timestamp.max)
    if source.deeper_than is not None:
        chosen &= geography.elevation[table["cell"]] < -source.deeper_than
    if not chosen.any():
        raise InputError(
            f"No observation of {source.name} is left; widen `first`, `last`, `deeper_than` or `required`."
        )
    return table[chosen]


def _own_drivers(file: Path, source: ObservationSource, geography: Geography) -> pd.DataFrame:
    table = source.read([file])
    numeric = table.select_dtypes("number").columns
    if absent := [column for column in source.own_drivers.values() if column not in numeric]:
        raise InputError(
            f"{source.name} has no numbers named {absent[0]!r}; its columns are {', '.join(numeric)}."
        )
    table = table.dropna(subset=["time", "lat", "lon"])
    own = pd.DataFrame(
        {OWN + name: table[column].astype(float) for name, column in source.own_drivers.items()}
    )
    own["time"] = table["time"].to_numpy().astype("datetime64[M]").astype("datetime64[ns]")
    own["cell"] = geography.cell_of(table["lat"].to_numpy(), table["lon"].to_numpy())
    return own[own["cell"] >= 0]


def check_own_drivers(observations: pd.DataFrame, drivers: DriverYear) -> None:
    """The maps use the grid's drivers, so a table's own must be the same quantities."""
    for name, gridded in drivers.values.items():
        if OWN + name in observations and observations[OWN + name].count() >= 100:
            difference = (
                observations[OWN + name] - gridded[observations["time"].dt.month - 1, observations["cell"]]
            )
            if abs(difference.median()) > max(np.nanstd(gridded), 0.01 * abs(np.nanmean(gridded))):
                raise InputError(
                    f"The table's own {name} is typically {difference.median():+.3g} from the gridded one; give it in "
                    "the same unit, and mld and chl as natural logarithms."
                )
