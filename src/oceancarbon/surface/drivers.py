"""Driver fields without gaps: sources spliced, and the rest filled and flagged.

Offsets and climatologies are computed once and frozen with the model, so a month's fields depend only on
that month's data, or on the last data of a driver that is late.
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
from oceancarbon.store.providers.periods import month_range, months_between
from oceancarbon.store.shards import read_year
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.inputs import NEEDED_EVERY_MONTH, RECENT_YEARS, Ingested, Inputs, recent_months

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
    carried: tuple[int, ...] = (0,) * 12
    """For each month, since it is the same in every cell."""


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


def _within_range(name: str, values: np.ndarray) -> np.ndarray:
    return values if name in LOGARITHMIC or name not in PLAUSIBLE else values.clip(*PLAUSIBLE[name])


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
        carried = np.zeros(12, np.int16)
        late = self._inputs.carried(month_range(f"{year}-01", f"{year}-12"))
        for name in self._inputs.drivers:
            field = self._spliced(name, year)
            missing, bit = np.isnan(field), np.int16(FLAG_BITS.get(name, FLAG_BITS["other"]))
            steps = [int(month[5:]) - 1 for month in late.get(name, ())]
            if name in NEEDED_EVERY_MONTH:
                for month in np.flatnonzero(~missing.all(axis=1)):
                    field[month] = self.geography.fill_from_neighbours(field[month])
                missing[steps] = False
                filled |= missing * bit
            else:
                field = np.where(missing, self.climatology(name), field)
                from_climatology |= missing * bit
                filled |= (missing & self._frozen[f"{name}.filled"]) * bit
            if steps:
                field[steps] = self._extend_xco2(late[name]) if name == "xco2" else self._carry(name)[steps]
                carried[steps] |= bit
            values[name] = field
        return DriverYear(values, filled, from_climatology, tuple(carried.tolist()))

    def _carry(self, name: str) -> np.ndarray:
        """Each calendar month's climatology plus the driver's last anomaly, which is 0 where that month had a gap."""
        last, usual = self._inputs.last_months[name], self.climatology(name)
        step = int(last[5:]) - 1
        anomaly = self._spliced(name, int(last[:4]))[step] - usual[step]
        return _within_range(name, usual + np.nan_to_num(anomaly))

    def _extend_xco2(self, months: list[str]) -> np.ndarray:
        """The same month of its last twelve, plus its recent global growth for each year since.

        An anomaly from the climatology would leave out the growth.
        """
        last = self._inputs.last_months["xco2"]
        span = recent_months(last)
        years = np.concatenate(
            [self._spliced("xco2", year) for year in range(int(span[0][:4]), int(last[:4]) + 1)]
        )
        recent = years[int(span[0][5:]) - 1 :][: len(span)]
        rises = np.ma.masked_invalid(recent[12:] - recent[:-12])
        growth = (
            float(np.ma.average(rises.mean(axis=0), weights=self.geography.area)) if rises.count() else 0.0
        )
        ahead = (divmod(months_between(last, month) - 1, 12) for month in months)
        extended = [recent[step - 12] + (years_ahead + 1) * growth for years_ahead, step in ahead]
        return np.stack(
            [
                self.geography.fill_from_neighbours(cells) if np.isfinite(cells).any() else cells
                for cells in extended
            ]
        )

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
        return _within_range(name, field)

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
        if name == "xco2" and shared and max(source.months or ()) > max(shared):
            # It extends the later sources, and the gap between the hemispheres has been widening.
            years = years[-RECENT_YEARS:]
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
