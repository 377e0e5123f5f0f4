"""The layouts in which the time-series programmes publish, and the columns and flags that each uses."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from oceancarbon.readers.files import open_bytes
from oceancarbon.readers.names import plain
from oceancarbon.readers.options import DateOrder, ReadOptions
from oceancarbon.readers.quality import Quality
from oceancarbon.readers.raw import Raw, as_rows, open_raw

_MAX_MENDED_BYTES = 2**28
_BIOS_HEADER = re.compile(rb"(?m)^[ \t]*Id\s*,\s*yyyymmd+,[^\r\n]*(?=[\r\n]+[ \t]*\d+[ \t])")
_NEAR_STATION_DEGREES = 1.0
_SURFACE_DENSITY = 1.025


@dataclass(frozen=True)
class Provider:
    """Headings are given as patterns, and matched without letter case, spaces and punctuation."""

    name: str
    signature: str
    """Headings that together mark the layout."""
    columns: Mapping[str, str]
    """For each of our names its headings. A later one serves where the earlier have no value."""
    units: Mapping[str, str] = field(default_factory=dict)
    bad_flags: tuple[str, ...] = ()
    date_order: DateOrder | None = None

    def flags_of(self, heading: str, headings: list[str]) -> str | None:
        """The heading of the column that judges this one."""
        return None

    def complete(self, samples: pd.DataFrame, raw: Raw) -> pd.DataFrame:
        """What the layout needs beyond names, units and flags."""
        return samples

    def dates(self, cells: pd.Series) -> pd.Series:
        return cells

    def table(self, raw: Raw, chosen: Mapping[str, str]) -> pd.DataFrame:
        """The good values under our names, still in `units`. `chosen` holds the user's own headings."""
        quality, columns = Quality(raw), {}
        for name, patterns in self.columns.items():
            found = [] if name in chosen else _matching(patterns, raw.headings)
            if found and name in ("date", "clock"):
                columns[name] = self.dates(raw.data[found[0]]) if name == "date" else raw.data[found[0]]
            elif found:
                values = [self.good(quality, heading, name) for heading in found]
                columns[name] = pd.concat(values, axis=1).bfill(axis=1).iloc[:, 0]
        return pd.DataFrame(
            columns | {name: raw.data[heading] for name, heading in chosen.items() if heading}
        )

    def good(self, quality: Quality, heading: str, name: str = "") -> pd.Series:
        values, flags = quality.numbers(heading, name), self.flags_of(heading, quality.raw.headings)
        return values.mask(quality.raw.data[flags].astype(str).isin(self.bad_flags)) if flags else values


def _matching(patterns: str, headings: list[str]) -> list[str]:
    return [
        heading
        for pattern in patterns.split()
        for heading in headings
        if re.fullmatch(pattern, plain(heading))
    ]


class _HotDogs(Provider):
    def dates(self, cells: pd.Series) -> pd.Series:
        return pd.to_datetime(cells.astype(str).str.zfill(6), format="%m%d%y", errors="coerce")

    def complete(self, samples: pd.DataFrame, raw: Raw) -> pd.DataFrame:
        """A bottle's id is its cruise, station, cast and number, in 3, 2, 3 and 2 digits."""
        bottle = raw.data[_matching("botid", raw.headings)[0]].astype(str).str.zfill(10)
        of_cruise = samples["time"].groupby(bottle.str[:3]).transform("median")
        return samples.assign(time=samples["time"].fillna(of_cruise), bottle=bottle, cast=bottle.str[:8])


class _Bios(Provider):
    def flags_of(self, heading: str, headings: list[str]) -> str | None:
        placing = re.fullmatch("latn|lonw|depth", plain(heading))
        return None if placing else next(iter(_matching("(lonw)?qf", headings)), None)

    def complete(self, samples: pd.DataFrame, raw: Raw) -> pd.DataFrame:
        """The files also hold surveys far from the station, and give chlorophyll per kilogram."""
        bottle = raw.data[_matching("id", raw.headings)[0]].astype(str)
        samples = samples.assign(bottle=bottle, cast=bottle.str[:8])
        if "chl" in samples:
            samples["chl"] *= _SURFACE_DENSITY
        offset = samples[["lat", "lon"]] - samples[["lat", "lon"]].median()
        return samples[~(np.hypot(offset["lat"], offset["lon"]) > _NEAR_STATION_DEGREES)]


class _Cariaco(Provider):
    def flags_of(self, heading: str, headings: list[str]) -> str | None:
        following = headings[headings.index(heading) + 1 :][:1]
        return next((flags for flags in following if flags.lower().startswith("q_")), None)


class _Mooring(Provider):
    def flags_of(self, heading: str, headings: list[str]) -> str | None:
        """fCO2 and pCO2 are judged by the flag of the mole fraction that they were computed from."""
        if plain(heading).startswith(("fco2sw", "pco2sw")):
            heading = _matching("xco2swwet.*", headings)[0]
        following = headings[headings.index(heading) + 1 :][:1]
        return next((flags for flags in following if "qf" in plain(flags)), None)


PROVIDERS = (
    Provider(
        "HOT surface CO2",
        "cruise days ndic phmeasinsitu",
        {"date": "date", "temperature": "temp", "salinity": "sal", "dic": "dic", "alkalinity": "ta"}
        | {"ph": "phmeasinsitu", "pco2": "pco2calcinsitu", "phosphate": "phos", "silicate": "sil"},
    ),
    _HotDogs(
        "HOT-DOGS",
        "botid date press",
        {
            "date": "date",
            "pressure": "press",
            "theta": "theta",
            "temperature": "temp",
            "salinity": "bsal csal",
        }
        | {"dic": "dic", "alkalinity": "alk", "oxygen": "boxy coxy", "chl": "chl"}
        | {"nitrate": "nit", "phosphate": "phos", "silicate": "sil"},
    ),
    Provider(
        "Scripps seawater carbon",
        "sampledate exceldate d13cdic",
        {"date": "sampledate", "depth": "depth", "temperature": "temp", "salinity": "salinity"}
        | {"dic": "dic", "alkalinity": "alk"},
    ),
    _Bios(
        "BIOS",
        "id decy latn lonw",
        {"date": "yyyymmdd?", "lat": "latn", "lon": "lonw", "depth": "depth", "temperature": "temp"}
        | {"salinity": "sal1 ctds", "dic": "co2", "alkalinity": "alk", "oxygen": "o21", "chl": "chl"}
        | {"nitrate": "no31", "phosphate": "po41", "silicate": "si1"},
        {"lon": "degrees_west"},
        ("-3",),
    ),
    _Cariaco(
        "CARIACO",
        "cruisenumber depthtarget depthreal",
        {"year": "year", "month": "month", "day": "day", "lat": "latitude", "lon": "longitude"}
        | {"depth": "depthreal depthtarget", "temperature": "temperature"}
        | {
            "salinity": "salinitybottles salinityctd",
            "dic": "tco2corrected",
            "alkalinity": "alkalinityumolkg",
        }
        | {"oxygen": "o2umolkg", "chl": "chlorophyll", "nitrate": "no3no2usf no3udo"}
        | {"phosphate": "po4usf po4udo", "silicate": "sio4usf sio4udo"},
        dict.fromkeys(("nitrate", "phosphate", "silicate"), "uM"),
        ("1", "1v"),
    ),
    _Mooring(
        "PMEL mooring",
        "mooring(name)? xco2swwet.*",
        {"date": "date", "clock": "time", "lat": "latitude", "lon": "longitude", "temperature": "sstc?"}
        | {
            "salinity": "salinity sss",
            "fco2": "fco2swsat.*",
            "pco2": "pco2swsat.*",
            "ph": "ph(sw|totalscale)",
        }
        | {"chl": "chl(ugl)?", "oxygen": "doxy(umolkg)?"},
        bad_flags=("3", "4", "5"),
        date_order="mdy",
    ),
)


def provider_of(raw: Raw) -> Provider | None:
    for provider in PROVIDERS:
        if all(_matching(pattern, raw.headings) for pattern in provider.signature.split()):
            return provider
    return None


def open_station_file(path: str | Path, options: ReadOptions) -> Raw:
    """A file as rows. Two providers' files are not quite tables, and are mended on the way."""
    local = Path(path).expanduser()
    if not local.is_file() or (mended := _mended(local)) is None:
        return as_rows(open_raw(path, options), options)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "mended.csv")
        copy.write_bytes(mended)
        return open_raw(copy, options)


def _mended(path: Path) -> bytes | None:
    with open_bytes(path) as stream:
        head = stream.read(2**15)
        header = _BIOS_HEADER.search(head)
        if not header and not head.startswith(b"botid,"):
            return None
        content = head + stream.read(_MAX_MENDED_BYTES)
        if stream.read(1):
            return None
    if not header:  # HOT-DOGS may end an extract with a stray 0.
        return re.sub(rb"\n0\s*\Z", b"\n", content)
    # BIOS separates its headings by commas and its values by blanks.
    lines = content[header.start() :].replace(b",", b" ").splitlines()
    return b"\n".join(b",".join(line.split()) for line in lines)
