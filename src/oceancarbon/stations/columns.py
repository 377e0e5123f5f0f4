"""The columns that filling needs, found in a user's table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.dates import PARTS
from oceancarbon.readers.headings import find_heading, stem
from oceancarbon.readers.names import canonical_name, split_unit
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.raw import Raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.readers.units import HUGE, UNITS, is_our_unit
from oceancarbon.stations.gapped import COVARIATES, Timeline
from oceancarbon.stations.monthly import SURFACE_LAYER_M
from oceancarbon.stations.samples import AT_THE_SURFACE, check_one_station, read_times

Step = Literal["month", "day"]
MAX_ROWS, MAX_COVARIATES = 500_000, 10
_DAY, _HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")


@dataclass(frozen=True, eq=False)
class SeriesTable:
    """Each Series has the rows of `raw`."""

    raw: Raw
    variable: str
    unit: str
    time: pd.Series
    time_headings: list[str]
    values: pd.Series
    uncertainty: pd.Series
    """The table's own, of its observations."""
    covariates: dict[str, tuple[pd.Series, pd.Series | None]]
    """The station's own values, and gridded ones."""
    chosen: bool
    """Whether the user named the covariates."""

    @classmethod
    def read(
        cls,
        raw: Raw,
        options: ReadOptions,
        variable: str,
        covariates: str | Iterable[str] | None = None,
        in_place: bool = False,
    ) -> "SeriesTable":
        """A column that keeps its heading keeps its unit, if the heading names it or it is filled `in_place`."""
        _check_size(len(raw.data))
        columns = _Columns(raw, options)
        heading, time = columns.heading(variable), read_times(columns.reader)
        if time.isna().any():
            raise InputError(
                f"data row {time.isna().argmax() + 1} has no date; give it one, or remove the row"
            )
        check_one_station(columns.reader, time)
        columns.check_one_depth(time, heading)
        convert = heading != variable or not (in_place or split_unit(heading)[1])
        values, unit = columns.numbers(heading, convert), columns.unit(heading, convert)
        uncertainty = pd.Series(np.nan, values.index)
        if (own := f"{variable}_uncertainty") in raw.headings:
            uncertainty = columns.numbers(own)
        values = values.mask(filled_earlier(raw, variable))
        dating = [
            headings[0]
            for name, headings in columns.reader.candidates.items()
            if name in ("time", "date", "clock", *PARTS)
        ]
        found = columns.covariates(covariates, heading)
        return cls(raw, variable, unit, time, dating, values, uncertainty, found, covariates is not None)

    def regular_step(self) -> Step | None:
        """That of a monthly or daily series, which may lack rows."""
        times = np.unique(self.time.to_numpy())
        if len(times) < 2:
            return None
        times = times - _clock_changes(times)
        if (timeline := Timeline.of(times)).monthly:
            return "month" if np.diff(timeline.steps).min() <= 3 else None
        days = np.diff(times) / _DAY
        return "day" if (days % 1 == 0).all() and np.median(days) == 1 else None

    def with_absent_rows(self, step: Step | None) -> "SeriesTable":
        """Sorted, and with a row for every month or day. `time` then replaces the columns that held the dates."""
        if step not in (None, *get_args(Step)):
            raise InputError(f"step is {step!r}; use month or day")
        if step is None or self.time.empty or not len(absent := _absent_times(self.time.to_numpy(), step)):
            return self
        _check_size(len(self.time) + len(absent))
        time = pd.concat([self.time, pd.Series(absent)], ignore_index=True).sort_values(kind="stable")

        def spread(rows: pd.Series) -> pd.Series:
            return rows.reindex(time.index).reset_index(drop=True)

        data = spread(self.raw.data.drop(columns=self.time_headings))
        data.insert(0, "time", spread(time))
        return replace(
            self,
            raw=replace(self.raw, data=data),
            time=data["time"],
            time_headings=["time"],
            values=spread(self.values),
            uncertainty=spread(self.uncertainty),
            covariates={
                name: (spread(own), None if gridded is None else spread(gridded))
                for name, (own, gridded) in self.covariates.items()
            },
        )


def filled_earlier(raw: Raw, variable: str) -> pd.Series:
    """The rows that an earlier run filled, which are no observations."""
    flags = raw.data.get(f"{variable}_filled", pd.Series("", raw.data.index))
    return flags.astype(str).str.lower().isin(["true", "1", "1.0"])


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"the series has {rows:,} rows, and the limit is {MAX_ROWS:,}; average it to hours or days"
        )


def _clock_changes(times: np.ndarray) -> np.ndarray:
    """The hour by which summer time moves stamps that keep one local time of day; otherwise zeros."""
    moved = (times - times[0] + _HOUR) % _DAY - _HOUR
    return moved * np.isin(moved, [-_HOUR, 0 * _HOUR, _HOUR]).all()


def _absent_times(times: np.ndarray, step: Step) -> np.ndarray:
    """Each as far into its month or day as the table's rows usually are, on the clock of the row before it."""
    moved = _clock_changes(times := np.sort(times))
    times = times - moved
    periods = times.astype("datetime64[M]" if step == "month" else "datetime64[D]")
    absent = np.setdiff1d(np.arange(periods.min(), periods.max()), periods)
    into = np.sort(times - periods)[len(times) // 2]
    following = absent + np.ones(1, np.diff(absent).dtype)
    stamps = np.minimum(absent + into, following - _DAY + into % _DAY).astype(times.dtype)
    return stamps + moved[np.searchsorted(times, stamps) - 1]


class _Columns:
    def __init__(self, raw: Raw, options: ReadOptions) -> None:
        self.raw, self.options, self.reader = raw, options, Standardiser(raw, options)
        self.names = {found[0]: name for name, found in self.reader.candidates.items()}

    def known(self, name: str | None) -> str | None:
        found = self.reader.candidates
        return next((found[key][0] for key in (name, AT_THE_SURFACE.get(name or "")) if key in found), None)

    def heading(self, wanted: str) -> str:
        name = canonical_name(wanted)
        if wanted in self.raw.headings and name not in self.options.columns:
            return wanted
        if len(self.reader.candidates.get(name or "", ())) > 1:
            self.reader.read([name or ""])  # Refuses two columns of equal standing.
        return self.known(name) or find_heading(wanted, self.raw.headings)

    def unit(self, heading: str, convert: bool) -> str:
        """That of `numbers`, as far as it is known."""
        name = self.names.get(heading, "")
        return UNITS[name] if convert and name in UNITS else self.raw.unit(heading) or UNITS.get(name, "")

    def numbers(self, heading: str, convert: bool = True) -> pd.Series:
        """NaN where flagged as bad. Only a declared unit that is not ours changes a value."""
        name, cells = self.names.get(heading, ""), self.raw.data[heading]
        declared = self.options.units.get(name) or self.raw.unit(heading)
        if convert and declared and name in UNITS and name != "ph" and not is_our_unit(declared, name):
            return self.reader.read(["temperature", "salinity", "sst", "sss", name])[name].astype(float)
        if cells.dtype.kind in "Mm":
            raise InputError(f"{heading!r} holds times; name a column of measurements")
        as_given = (
            cells.astype(float) if cells.dtype.kind in "fiub" else parse_numbers(cells, self.raw.decimal)
        )
        values = self.reader.quality.good(heading, name).astype(float)
        huge = np.isfinite(as_given) & (np.abs(as_given) > HUGE)
        # Marks of missing values are few, whereas counts of cells are all different.
        if len(np.unique(as_given[huge])) > 2:
            values = values.mask(huge, as_given)
        # A mark like −9 or 999 is a value of a series that lies around it.
        marked, low, high = self.reader.quality.numbers(heading, name).isna(), values.min(), values.max()
        outside = np.maximum(low - as_given, as_given - high)
        return values.mask(marked & (outside <= np.minimum(high - low, np.abs(as_given)) / 2), as_given)

    def covariates(
        self, wanted: str | Iterable[str] | None, filled: str
    ) -> dict[str, tuple[pd.Series, pd.Series | None]]:
        names = list(COVARIATES if wanted is None else [wanted] if isinstance(wanted, str) else wanted)
        if len(names) > MAX_COVARIATES:
            raise InputError(
                f"there are {len(names)} covariates, and the limit is {MAX_COVARIATES}; name fewer"
            )
        found = {}
        for name in names:
            gridded = self.reader.quality.by_stem.get(stem(f"{name}_gridded"))
            heading = self.known(canonical_name(name)) if wanted is None else self.heading(name)
            if heading == filled and gridded is None:
                continue
            own = heading if heading != filled else None
            if own or gridded:
                stand_in = self.numbers(gridded) if gridded else None
                values = self.numbers(own) if own else pd.Series(np.nan, self.raw.data.index)
                if values.notna().any() or gridded:
                    found[canonical_name(name) or name] = (values, stand_in)
        return found

    def check_one_depth(self, time: pd.Series, filled: str) -> None:
        if (heading := self.known("depth") or self.known("pressure")) and heading != filled:
            depths = self.numbers(heading).groupby(time.dt.floor("D"))
            if (depths.max() - depths.min()).max() > SURFACE_LAYER_M:
                raise InputError(
                    "it holds profiles, with several depths a day; keep one depth, or average the mixed layer "
                    "with --monthly (in Python, oceancarbon.stations.monthly.monthly_series). If "
                    f"{heading!r} is no depth of sampling, say so with {column_option(self.names[heading], '')}"
                )
