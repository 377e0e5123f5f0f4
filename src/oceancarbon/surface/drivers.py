"""Driver fields without gaps: sources spliced, and the rest filled and flagged.

Offsets and climatologies are computed once and frozen with the model, so a month's fields depend only on
that month's data.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.readers.units import PLAUSIBLE
from oceancarbon.store.formats import read_arrays, write_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.shards import read_year
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.inputs import NEEDED_EVERY_MONTH, Ingested, Inputs

FLAG_BITS = {
    name: 1 << bit
    for bit, name in enumerate(
        ("sst", "sss", "mld", "chl", "xco2", "wind_moment2", "wind", "slp", "ice", "other")
    )
}
LOGARITHMIC = ("mld", "chl")
"""Held as natural logarithms, so that their means are geometric and their offsets are ratios."""

ICE_FREE_SST = -1.0
"""°C. Ice products leave open water blank, but also coasts and the pole, where ice there may be."""

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class DriverYear:
    """Arrays of (12, ocean cells). The flags are sums of `FLAG_BITS`."""

    values: Arrays
    filled: np.ndarray
    from_climatology: np.ndarray


class _Mean:
    """A running mean of (12, cells) arrays that skips NaN."""

    def __init__(self, arrays: Iterable[np.ndarray], cells: int) -> None:
        self.total, self.count = np.zeros((12, cells)), np.zeros((12, cells), np.int32)
        for array in arrays:
            known = np.isfinite(array)
            self.total += np.where(known, array, 0)
            self.count += known

    def by_month(self) -> np.ndarray:
        return (self.total / np.where(self.count, self.count, np.nan)).astype(np.float32)

    def overall(self) -> np.ndarray:
        count = self.count.sum(axis=0)
        return (self.total.sum(axis=0) / np.where(count, count, np.nan)).astype(np.float32)


class DriverFields:
    def __init__(self, store: Store, inputs: Inputs, frozen: Arrays) -> None:
        self._store, self._inputs, self._frozen = store, inputs, frozen
        self.names = list(inputs.drivers)
        self.geography = Geography.load(store, inputs.geography)
        self._cells = len(self.geography.elevation)

    @classmethod
    def load(cls, store: Store, inputs: Inputs, model: str) -> "DriverFields":
        return cls(store, inputs, _read_frozen(store, f"{model}/drivers"))

    def climatology(self, name: str) -> np.ndarray:
        return self._frozen[f"{name}.climatology"]

    def varies_by_year(self, name: str) -> bool:
        return bool(self._inputs.series(name))

    def year(self, year: int) -> DriverYear:
        values: Arrays = {}
        filled, from_climatology = np.zeros((2, 12, self._cells), np.int16)
        for name in self._inputs.drivers:
            field = self._spliced(name, year)
            missing, bit = np.isnan(field), np.int16(FLAG_BITS.get(name, FLAG_BITS["other"]))
            if name in NEEDED_EVERY_MONTH:
                for month in np.flatnonzero(~missing.all(axis=1)):
                    field[month] = self.geography.fill_from_neighbours(field[month])
                filled |= missing * bit
            else:
                field = np.where(missing, self.climatology(name), field)
                from_climatology |= missing * bit
                filled |= (missing & self._frozen[f"{name}.filled"]) * bit
            values[name] = field
        return DriverYear(values, filled, from_climatology)

    def _read(self, name: str, source: Ingested, year: int = 0) -> np.ndarray:
        """One year of one source; NaN where it has nothing."""
        number = 0
        if source.months is not None:
            first, last = int(min(source.months)[:4]), int(max(source.months)[:4])
            if not first <= year <= last:
                return np.full((12, self._cells), np.nan, np.float32)
            number = year - first
        field = self.geography.to_cells(read_year(self._store, f"{source.folder}/field.zarr/{name}", number))
        if name in LOGARITHMIC:
            return np.log(np.where(field > 0, field, np.nan))
        if name == "ice":
            reported = np.isfinite(field).any(axis=1, keepdims=True)
            field[np.isnan(field) & reported & (self.climatology("sst") > ICE_FREE_SST)] = 0
        return field

    def _spliced(self, name: str, year: int, from_source: int = 0) -> np.ndarray:
        """The driver's series from number `from_source` on, each shifted to the level of the last."""
        field = np.full((12, self._cells), np.nan, np.float32)
        for number, source in list(enumerate(self._inputs.series(name)))[from_source:]:
            values = self._read(name, source, year) + self._frozen.get(f"{name}.offset.{number}", 0)
            np.copyto(field, values, where=np.isfinite(values))
        return field if name in LOGARITHMIC or name not in PLAUSIBLE else field.clip(*PLAUSIBLE[name])

    def freeze(self, name: str) -> None:
        """Add the offsets and the climatology of `name`. Ice needs that of SST."""
        for number in reversed(range(len(self._inputs.series(name)) - 1)):
            self._frozen[f"{name}.offset.{number}"] = self._offset(name, number)
        climatology = self._mean_over_training(name)
        for source in reversed(self._inputs.drivers[name]):
            if source.months is None:
                climatology = np.where(np.isnan(climatology), self._read(name, source), climatology)
        missing = np.isnan(climatology)
        if missing.all(axis=1).any():
            raise InputError(
                f"{name} has no value for month {missing.all(axis=1).argmax() + 1} of any observed year; "
                "add a source, or set `climatology: true` on one that holds a whole year."
            )
        if name == "chl":
            # Satellites see nothing in polar night, when there is least; the nearest lit water may be in bloom.
            climatology = np.where(missing, np.fmin.reduce(climatology), climatology)
        self._frozen[f"{name}.climatology"] = np.stack(
            [*map(self.geography.fill_from_neighbours, climatology)]
        )
        self._frozen[f"{name}.filled"] = missing

    def _offset(self, name: str, number: int) -> np.ndarray:
        """Later sources minus source `number`, by cell; by calendar month too where they share it twice."""
        source, *later = self._inputs.series(name)[number:]
        shared = {month for other in later for month in other.months or ()} & set(source.months or ())
        years = sorted({int(month[:4]) for month in shared})
        difference = _Mean(
            (self._spliced(name, year, number + 1) - self._read(name, source, year) for year in years),
            self._cells,
        )
        if not difference.count.any():
            raise InputError(
                f"{source.name} shares no cell and month with the later sources of {name}, so their offset cannot "
                "be removed; give sources that overlap."
            )
        all_year = self.geography.fill_from_neighbours(difference.overall())
        return np.where(difference.count >= 2, difference.by_month(), all_year)

    def _mean_over_training(self, name: str) -> np.ndarray:
        months = self._inputs.training_months()
        years = sorted({int(month[:4]) for month in self._inputs.months_of(name).intersection(months)})

        def trained_part(year: int) -> np.ndarray:
            field = self._spliced(name, year)
            field[len(months) - 12 * (year - self._inputs.first_year) :] = np.nan
            return field

        return _Mean(map(trained_part, years), self._cells).by_month()


def freeze_drivers(inputs: Inputs, store: Store, folder: str) -> Result:
    frozen: Arrays = {}
    fields = DriverFields(store, inputs, frozen)
    for name in inputs.drivers:
        fields.freeze(name)
    write_arrays(store, f"{folder}/frozen.npz", frozen)
    return {key: float(np.mean(array)) for key, array in frozen.items() if ".offset." in key}


@lru_cache(maxsize=1)
def _read_frozen(store: Store, folder: str) -> Arrays:
    return read_arrays(store, f"{folder}/frozen.npz")
