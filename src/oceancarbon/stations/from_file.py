"""`oceancarbon fill`: from a file to the series that is filled, and back to a file."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.files import naming
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.raw import Raw
from oceancarbon.readers.units import UNITS
from oceancarbon.readers.writers import check_output, replacing, write_beside
from oceancarbon.stations.columns import SeriesTable, Step, filled_earlier
from oceancarbon.stations.derive import can_derive, with_dic
from oceancarbon.stations.fill import filled_columns
from oceancarbon.stations.monthly import daily_means, monthly_means
from oceancarbon.stations.providers import open_station_file, provider_of
from oceancarbon.stations.samples import MEASURED, samples_of

_PICTURES = (".png", ".pdf", ".svg")


def read_series(
    source: str,
    reading: ReadOptions,
    variable: str,
    covariates: Sequence[str] | None,
    monthly: bool | None,
    step: Step | None,
) -> SeriesTable:
    """The file's own rows, or the mixed layer's means by `step` or month, which is the default for a provider's."""
    with naming(source):
        raw = open_station_file(source, reading)
        if not (provider_of(raw) is not None if monthly is None else monthly):
            return SeriesTable.read(raw, reading, variable, covariates)
        name = canonical_name(variable)
        others = [other for other in (variable, *(covariates or ())) if canonical_name(other) not in MEASURED]
        if variable in raw.headings:
            observed = raw.data[variable].mask(filled_earlier(raw, variable))
            raw = replace(raw, data=raw.data.assign(**{variable: observed}))
        samples = samples_of(raw, reading, others)
        daily = daily_means(samples)
        if can_derive(name or "", daily):
            if not {"lat", "lon"} <= set(samples):
                raise InputError(
                    f"deriving DIC needs the position; add it, or name it with {column_option('lat', 'HEADING')}"
                )
            daily = with_dic(daily, samples["lat"].median(), samples["lon"].median())
        table = (daily if step == "day" else monthly_means(daily)).dropna(axis=1, how="all")
        units = {column: UNITS[column] for column in table if column in MEASURED}
        return SeriesTable.read(
            Raw(table, units), ReadOptions(), name if name in MEASURED else variable, covariates
        )


def check_outputs(source: str, target: Path, plot: Path | None) -> None:
    check_output(target, source)
    if plot is None:
        return
    if plot.suffix.lower() not in _PICTURES:
        raise InputError(f"{plot}: the plot's name must end in {', '.join(_PICTURES)}")
    if not plot.parent.is_dir() or plot.is_dir():
        raise InputError(f"{plot} cannot be written; name a file in a folder that exists")
    given = Path(source.removeprefix("file://")).expanduser().resolve()
    if given in (plot.resolve(), *plot.resolve().parents) or (
        plot.exists() and given.exists() and plot.samefile(given)
    ):
        raise InputError(f"writing {plot} would overwrite the input {source}; choose another name")


def write_filled(
    table: SeriesTable, method: str, step: Step | None, seed: int, target: Path, plot: Path | None
) -> pd.Series:
    """Write both files or neither. Returns which rows were filled."""
    table = table.with_absent_rows(step or table.regular_step())
    new = filled_columns(table, method, seed)
    value, uncertainty, filled = new
    unit = {"units": table.unit} if table.unit else {}
    described = {
        value: {"long_name": f"{value}, with gaps filled by the method {method}", **unit},
        uncertainty: {"long_name": f"standard uncertainty of {value}", **unit},
        filled: {"long_name": f"{value} was filled"},
    }
    rest = replace(table.raw, data=table.raw.data.drop(columns=list(new), errors="ignore"))
    with ExitStack() as drafts:
        if plot:
            from oceancarbon.stations.figures import save_filled_series

            drawn = new.set_axis(["value", "uncertainty", "filled"], axis=1).assign(time=table.time)
            draft = drafts.enter_context(replacing(plot))
            save_filled_series(drawn, value, table.unit or "1", draft, plot.suffix.lower()[1:])
        write_beside(rest, new, target, described, {})
    return new[filled]
