"""`oc.fill_gaps`: a table of one station's series, with its gaps filled."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.options import Reading, ReadOptions
from oceancarbon.readers.raw import from_frame
from oceancarbon.stations.columns import SeriesTable, Step
from oceancarbon.stations.gapped import Covariate, Gapped, Timeline
from oceancarbon.stations.methods import METHODS, NEED_COVARIATES, fill, not_negative

_WANTED_ERRORS = 60
_SHIFTS = (4, 12)


def fill_gaps(
    frame: pd.DataFrame,
    variable: str,
    method: str = "auto",
    *,
    covariates: str | Iterable[str] | None = None,
    step: Step | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Fill the gaps of one column of a time series. Observed values are never changed.

    Parameters
    ----------
    frame
        A DataFrame with a `time` column or index; monthly, daily or irregular, in any order.
    variable
        The column to fill, by its heading or by our name for it.
    method
        "auto", or one of Vance et al. (2022): "monthly_mean", "linear", "spline", "stineman",
        "moving_average", "kalman", "mice" and "regression".
    covariates
        The columns that help "auto", "mice" and "regression"; by default temperature and salinity,
        and for the last two also chl. They may have gaps. A column such as `temperature_gridded`
        stands in for its namesake.
    step
        "month" or "day": first add a row for each that has none. That is the default for a monthly or
        daily series that has no empty cell, since its gaps can only be absent rows.
    seed
        For "mice".
    reading
        `columns`, `units`, `date_order` and `decimal`, as for `read_table`.

    Returns
    -------
    The frame's rows, in their order unless rows were added, with `dic` filled, the 1σ `dic_uncertainty`
    of each filled value, and `dic_filled`; and so for any other variable.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"fill_gaps takes a DataFrame with a time column, not a {type(frame).__name__}")
    if not isinstance(variable, str):
        raise InputError(f"variable is {variable!r}; name one column, whose heading is text, such as 'dic'")
    options, dated = ReadOptions(**reading), isinstance(frame.index, pd.DatetimeIndex)
    label = str(frame.index.name)
    unnamed = dated and not canonical_name(label) and label not in options.columns.values()
    raw = from_frame(frame.rename_axis("time") if unnamed else frame, options)
    given = SeriesTable.read(raw, options, variable, covariates, in_place=True)
    table = given.with_absent_rows(step or (given.regular_step() if given.values.notna().all() else None))
    new = filled_columns(table, method, seed)
    if table is given:
        return frame.assign(**{name: column.to_numpy() for name, column in new.items()})
    longer = table.raw.data.assign(**new)
    if zone := getattr(raw.data[given.time_headings[0]].dtype, "tz", None):
        longer["time"] = longer["time"].dt.tz_localize("UTC").dt.tz_convert(zone)
    if dated:
        return longer.set_index("time", drop="time" not in frame).rename_axis(frame.index.name)
    return longer


def filled_columns(table: SeriesTable, method: str, seed: int = 0) -> pd.DataFrame:
    """The variable, its uncertainty and its flag on the table's rows. Rows of one time count as their mean."""
    if method not in METHODS:
        raise InputError(f"method is {method!r}; choose from {', '.join(METHODS)}")
    name, gaps = table.variable, table.values.isna().to_numpy()
    times, place = np.unique(table.time.to_numpy(), return_inverse=True)

    def by_time(column: pd.Series) -> np.ndarray:
        return column.groupby(place).mean().to_numpy()

    values = by_time(table.values)
    if (count := np.isfinite(values).sum()) < 2:
        raise InputError(
            f"{name} is observed at {count} distinct times, and filling needs at least two observations"
        )
    covariates = {
        key: Covariate(by_time(own)[None], None if gridded is None else by_time(gridded))
        for key, (own, gridded) in table.covariates.items()
    }
    if method in NEED_COVARIATES and not covariates:
        raise InputError(
            f"the method {method} needs covariates such as temperature, salinity or chl, and the table has none; "
            "add or name them, or use the method auto"
        )
    gapped = Gapped(Timeline.of(times), values[None], covariates, (abs(seed),), table.chosen)
    filled, error = fill(gapped, method)
    filled = not_negative(name, filled, values)
    error = np.full(filled.shape, _error_in_like_gaps(gapped, method)) if error is None else error
    # What the observations are unsure of, such as a derived DIC of its alkalinity, the filling inherits.
    inherited = table.uncertainty[~gaps].dropna()
    error = np.hypot(error[0, place], inherited.median() if len(inherited) else 0)
    return pd.DataFrame(
        {
            name: table.values.where(~gaps, filled[0, place]),
            f"{name}_uncertainty": table.uncertainty.where(~gaps, error),
            f"{name}_filled": gaps,
        }
    )


def _error_in_like_gaps(gapped: Gapped, method: str) -> float:
    """The RMSE when the series' own pattern of gaps is shifted onto its observations."""
    values = gapped.values[0]
    gaps = np.isnan(values)
    count = np.clip(_WANTED_ERRORS // max(gaps.sum(), 1), *_SHIFTS)
    # Multiples of the golden ratio spread evenly, and fall in step with no season.
    shifts = (len(values) * (np.arange(1, count + 1) * (5**0.5 - 1) / 2 % 1)).astype(int)
    withheld = np.array([np.roll(gaps, shift) & ~gaps for shift in shifts])
    usable = withheld.any(axis=1) & ((~gaps & ~withheld).sum(axis=1) >= 2)
    withheld, shifts = withheld[usable], shifts[usable]
    if not usable.any():
        return float(np.nanstd(values, ddof=1))
    # A gap that lacks a covariate must lack it where it is shifted to.
    covariates = {}
    for name, covariate in gapped.covariates.items():
        lacking = withheld & np.array([np.roll(np.isnan(covariate.own[0]), shift) for shift in shifts])
        covariates[name] = replace(covariate, own=np.where(lacking, np.nan, covariate.own))
    filled, _ = fill(
        replace(gapped, values=np.where(withheld, np.nan, values), covariates=covariates), method
    )
    return float(np.sqrt(np.mean((filled - values)[withheld] ** 2)))
