"""Where a source's files are, and how its provider lays them out."""

import os
import re
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import Field, ValidationError

from oceancarbon.errors import InputError
from oceancarbon.settings import Settings
from oceancarbon.store.location import redact
from oceancarbon.store.providers.periods import Since, Until, last_ended_month, month_range

UPSTREAM = "upstream"
"""The packaged catalog of the providers' own addresses."""
MIRROR_VARIABLE = "OCEANCARBON_MIRROR"
_SHORTEST_SECRET = 6


class WindMoments(Settings):
    """An hourly Zarr store becomes a file a month, with `wind_moment2`, `wind` and `slp`."""

    kind: Literal["wind_moments"]
    u: str = "10m_u_component_of_wind"
    v: str = "10m_v_component_of_wind"
    pressure: str = "mean_sea_level_pressure"
    every_hours: Literal[1, 2, 3, 4, 6] = 6
    """At least four samples a day, so that the atmosphere's tides cancel."""


class Subset(Settings):
    """A Zarr store becomes one NetCDF file of the months wanted."""

    kind: Literal["subset"]
    variables: tuple[str, ...] | None = None
    top_level: bool = False
    stride: int = Field(1, ge=1)
    """Takes every nth cell along the last two dimensions."""


class Layout(Settings):
    """In a URL, `%Y` stands for each year of a series and `%m` for each month."""

    since: Since | None = None
    until: Until | None = None
    members: str | None = None
    """The pattern of the names to take from a zip or tar archive."""
    otherwise: str | None = None
    """Where else a file of the series may be, from the folder of its URL."""
    preliminary: str | None = None
    """The files of months that have no final one yet, from the same folder."""
    annual: bool = False
    """Beside the twelve files of a climatology there is one for the month 00."""
    lacks: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] = ()
    """Years or months that the provider never published."""
    settled_after_months: int | None = Field(None, ge=0)
    """A file fetched this long after its period is not asked for again."""
    seldom_changes: bool = False
    """If its server fails, the stored copy is used."""
    at_once: int = Field(4, ge=1, le=16)
    reduce: Annotated[WindMoments | Subset, Field(discriminator="kind")] | None = None


@dataclass(frozen=True)
class Address:
    """One file of a provider: at the first of `urls` that has it."""

    urls: tuple[str, ...] = field(repr=False)
    name: str
    period: str = ""
    """In a series its year or month."""

    @property
    def last_month(self) -> str:
        return self.period if "-" in self.period else f"{self.period}-12"


@dataclass(frozen=True)
class Origin:
    """Where a source's files are. `url` may hold a secret, so it is never stored or shown."""

    name: str
    url: str = field(repr=False)
    credit: str = ""
    simulated: bool = False
    layout: Layout = field(default_factory=Layout)
    restriction: str = ""
    """What its licence forbids."""
    remedy: str = ""
    """What to do if nothing is at `url`."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """What the catalog took from the environment. Files' names are published, so it is left out of them."""

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def is_plain(self) -> bool:
        """Local files that are read as they are."""
        return self.is_local and not (self.is_series or self.layout.members or self.layout.reduce)

    @property
    def is_series(self) -> bool:
        return "%Y" in self.url

    @property
    def is_zarr_on_the_web(self) -> bool:
        """A web server does not list the store's files, so it has to be read through its metadata."""
        return is_web(self.url) and re.search(r"(\.zarr[^/]*|/)$", self.url.partition("?")[0]) is not None

    @property
    def place(self) -> str:
        """A catalog can put a token anywhere in a URL, also in its path."""
        return self.url if self.is_local else re.sub(r"(://[^/]*)/.*", r"\1/...", redact(self.url))

    def months(self) -> list[str]:
        """Those of a series that are over."""
        if self.layout.since is None:
            raise InputError(f"{self.name} is a series of years or months; give its first as `since`.")
        return month_range(self.layout.since, min(self.layout.until or "9999-12", last_ended_month()))

    def addresses(self) -> list[Address]:
        """Those of the final files. Patterns with `*` are left as they are."""
        if self.is_series:
            periods = self.months() if "%m" in self.url else sorted({month[:4] for month in self.months()})
            templates = [self.url, *map(self._beside, filter(None, [self.layout.otherwise]))]
            return [self._dated(templates, period) for period in periods if period not in self.layout.lacks]
        months = range(0 if self.layout.annual else 1, 13) if "%m" in self.url else [0]
        return [self.address_of(self.url.replace("%m", f"{month:02d}")) for month in months]

    def preliminary_address(self, month: str) -> Address:
        return self._dated([self._beside(str(self.layout.preliminary))], month)

    def address_of(self, url: str) -> Address:
        path = unquote(url.partition("?")[0]) if is_web(url) else url
        name = path.rstrip("/").rpartition("/")[2] or "index"
        for secret in () if self.is_local else self.secrets:
            name = name.replace(secret, "file")
        return Address((url,), name)

    def _dated(self, templates: list[str], period: str) -> Address:
        urls = tuple(template.replace("%Y", period[:4]).replace("%m", period[5:]) for template in templates)
        name = self.address_of(urls[0]).name
        names_its_period = period[:4] in name and period[5:] in name.replace(period[:4], "", 1)
        return Address(urls, name if names_its_period else f"{period}_{name}", period)

    def _beside(self, path: str) -> str:
        location, mark, query = self.url.partition("?")
        return f"{location.rpartition('/')[0]}/{path}{mark}{query}"

    def not_found(self) -> InputError:
        remedy = self.remedy or "correct its URL"
        if self.is_local and not self.remedy:
            remedy += " or, for the reference data, set OCEANCARBON_REFERENCE_DATA to their folder"
        return InputError(f"The source {self.name} has no file at {self.place}; {remedy}.")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _mirror() -> str:
    return os.environ.get(MIRROR_VARIABLE, "").removeprefix("file://").rstrip("/")


def identity(url: str) -> str:
    """What tells one file from another: neither the mirror, the scheme nor a password."""
    if _mirror() and url.startswith(f"{_mirror()}/"):
        return url.removeprefix(f"{_mirror()}/")
    return re.sub(r"^\w+://([^/]*@)?", "", url)


def packaged_catalog(name: str) -> Path | None:
    file = Path(str(files("oceancarbon.catalogs") / f"{name}.yaml"))
    return file if name.isidentifier() and file.is_file() else None


def read_catalog(name: str) -> dict[str, Origin]:
    import intake

    reference_data = Path(os.environ.get("OCEANCARBON_REFERENCE_DATA", "../shared/data")).resolve()
    origins = {}
    try:
        catalog = intake.from_yaml_file(str(packaged_catalog(name) or name))
        catalog.user_parameters["reference_data"] = str(reference_data)
        taken = (
            os.environ.get(variable, "") for variable in re.findall(r"env\((\w+)\)", str(catalog.to_dict()))
        )
        secrets = tuple(value for value in taken if len(value) >= _SHORTEST_SECRET)
        for key in [*catalog.aliases, *catalog.entries, *catalog.data]:
            entry = catalog[key]
            data = entry if isinstance(entry, intake.BaseData) else entry.data
            url = data.url.removeprefix("file://")
            if name == UPSTREAM and _mirror():
                url = f"{_mirror()}/{url.partition('://')[2]}"
            origins[key] = replace(_origin(key, url, data.metadata | entry.metadata), secrets=secrets)
    except FileNotFoundError:
        raise InputError(f"There is no catalog at {redact(name)}; correct `catalog`.") from None
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        where = ".".join(map(str, ["layout", *problem["loc"]]))
        raise InputError(f"{redact(name)}: {key}: {where}: {problem['msg']}.") from None
    except Exception as error:  # Intake reports a malformed catalog with whatever Python raised.
        # The parser's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}" if mark else redact(repr(error))
        raise InputError(
            f"{redact(name)} is not an Intake catalog of version 2 whose entries each have one URL ({cause}); "
            "write it with Catalog.to_yaml_file, or follow the example in the manual."
        ) from None
    if (base := str(catalog.metadata.get("extends", ""))) and not packaged_catalog(base):
        raise InputError(
            f"{redact(name)} extends {redact(base)!r}; it can extend `{UPSTREAM}` or `reference`."
        )
    return (read_catalog(base) if base else {}) | origins


def _origin(name: str, url: str, notes: dict[str, object]) -> Origin:
    text = {key: str(notes.get(key, "")) for key in ("credit", "licence", "restriction", "remedy")}
    terms = "; ".join(filter(None, [text["licence"], text["restriction"]]))
    credit = f"{text['credit'] or name}. Licence: {terms}" if terms else text["credit"]
    layout = Layout.model_validate(notes.get("layout") or {})
    return Origin(
        name, url, credit, bool(notes.get("simulated")), layout, text["restriction"], text["remedy"]
    )
