"""A station's files as one table of samples: bottles with their depth, or a sensor's readings."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers import dates
from oceancarbon.readers.files import naming
from oceancarbon.readers.headings import find_heading, stem
from oceancarbon.readers.names import plain
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.quality import Quality
from oceancarbon.readers.raw import Raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.stations.providers import open_station_file, provider_of

MEASURED = (
    "temperature", "salinity", "dic", "alkalinity", "ph", "pco2", "fco2",
    "oxygen", "nitrate", "phosphate", "silicate", "chl",
)  # fmt: skip
PLACING = ("time", "lat", "lon", "depth", "cast", "bottle")
"""The columns of a table of samples that are not measurements."""
AT_THE_SURFACE = {"temperature": "sst", "salinity": "sss"}
_TYPICAL_SALINITY = 35


def read_samples(
    paths: Iterable[str | Path], reading: ReadOptions | None = None, others: Collection[str] = ()
) -> pd.DataFrame:
    """One row a sample, sorted by `time`, with those of `MEASURED` that the files have, in our units.

    `depth` is in metres, and is 0 where a file gives none. Values flagged as bad are NaN. Files that hold
    different variables of the same bottles are joined. `others` names further columns by their headings.
    """
    reading, tables = reading or ReadOptions(), []
    for path in paths:
        with naming(path):
            tables.append(samples_of(open_station_file(path, reading), reading, others))
    samples = pd.concat(tables, ignore_index=True)
    if "bottle" in samples:
        joined = samples.groupby("bottle", as_index=False, sort=False).first()
        samples = pd.concat([joined, samples[samples["bottle"].isna()]])
    return samples.sort_values("time", kind="stable", ignore_index=True)


def samples_of(raw: Raw, reading: ReadOptions, others: Collection[str] = ()) -> pd.DataFrame:
    """The samples of one open file."""
    provider, quality = provider_of(raw), Quality(raw)
    if provider:
        chosen = {name: own and find_heading(own, raw.headings) for name, own in reading.columns.items()}
        table = Raw(provider.table(raw, chosen), dict(provider.units), decimal=raw.decimal)
        options = ReadOptions({}, reading.units, reading.date_order or provider.date_order, reading.decimal)
        samples = standard_columns(table, options, MEASURED)
    else:
        samples = standard_columns(raw, reading, MEASURED)
    for other in others:
        headings = [heading for heading in raw.headings if heading == other or stem(heading) == plain(other)]
        if headings and other not in samples:
            samples[other] = (
                provider.good(quality, headings[0]) if provider else quality.good(headings[0], "")
            )
    if provider:
        samples = provider.complete(samples, raw)
    return samples[samples["time"].notna()]


def standard_columns(raw: Raw, reading: ReadOptions, names: Collection[str]) -> pd.DataFrame:
    """`time`, `depth`, the position and those of `names` that the table has, with a row for each of its own."""
    reader = Standardiser(raw, reading)
    time = read_times(reader)
    values = reader.read(["lat", "lon", "depth", "pressure", "theta", *AT_THE_SURFACE.values(), *names])
    values["time"] = time
    check_one_station(reader, time)
    for name, surface_name in AT_THE_SURFACE.items():
        if name not in values and surface_name in values:
            values[name] = values[surface_name]
    if "pressure" in values:
        import gsw

        values.setdefault("depth", -gsw.z_from_p(values["pressure"], values.get("lat", 30)))
        if "theta" in values:  # Salinity changes the adiabatic warming by less than a thousandth of a degree.
            in_situ = gsw.pt_from_t(_TYPICAL_SALINITY, values["theta"], 0, values["pressure"])
            values.setdefault("temperature", in_situ)
    values.setdefault("depth", 0.0)
    return pd.DataFrame({name: values[name] for name in (*PLACING, *names) if name in values}, raw.data.index)


def read_times(reader: Standardiser) -> pd.Series:
    """From a table's dates, or from its decimal years."""
    values = reader.read(["time"])
    if "time" in values:
        return values["time"]
    if "year" in values:
        if (values["year"].dropna() % 1 == 0).all() and values["year"].dropna().duplicated().any():
            raise InputError("its only dates are years, which repeat; add a column of months or dates")
        return pd.Series(dates.from_decimal_years(values["year"].to_numpy(float)), values["year"].index)
    raise InputError(
        f"it has no time or date among {', '.join(reader.raw.headings[:40])}; name that column with "
        + column_option("time", "HEADING")
    )


def check_one_station(reader: Standardiser, time: pd.Series) -> None:
    """Labels that follow each other may be cruises' or deployments'. Those that overlap are different places."""
    site = None if "station" in reader.options.columns else reader.quality.by_stem.get("site")
    for heading in filter(None, [site, *reader.candidates.get("station", ())]):
        spans = (
            time.groupby(reader.raw.data[heading].replace("", None)).agg(["min", "max"]).sort_values("min")
        )
        if (spans["min"] < spans["max"].cummax().shift()).any():
            raise InputError(
                f"{heading!r} names several stations over the same time; take one station at a time, or "
                f"pool them with {column_option('station', '')}"
            )
