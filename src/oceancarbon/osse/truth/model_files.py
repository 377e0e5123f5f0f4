"""Where a model's output lies. Workers read it there, so that no member waits for a copy of all the others."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.settings import ModelTruth
from oceancarbon.readers.files import is_cut_short, naming, unpacked
from oceancarbon.store.holdings import Staged
from oceancarbon.store.location import Store, filesystem, redact
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.origins import Origin, is_web
from oceancarbon.store.sources import Source, fetch, locate, provenance, stage

MEMBER = "{member}"
_STAMPS = ("size", "ETag", "etag", "mtime")


@dataclass(frozen=True)
class File:
    """A NetCDF file or Zarr store. `member` is what {member} stood for in its address."""

    origin: Origin
    member: str | None
    stamp: str
    is_zarr: bool

    @property
    def name(self) -> str:
        return PurePosixPath(redact(self.origin.url)).name


@dataclass(frozen=True)
class Output:
    """`staged` are the sources that workers cannot read where they lie, as copies in `store`."""

    files: list[File]
    staged: list[Staged]
    store: Store | None

    @classmethod
    def find(cls, settings: ModelTruth, catalog: str | None, store: Store | None) -> "Output":
        files, staged = [], []
        for origin in locate(settings.files, catalog):
            if _is_read_in_place(origin, settings):
                files += _matches(origin)
            elif store is None:
                raise InputError(f"The truth's source {origin.name} must be copied to a store; give one.")
            else:
                staged.append(stage(store, origin))
        return cls(files, staged, store)

    @property
    def members(self) -> list[str]:
        """In natural order: r2 before r10."""
        labels = {file.member for file in self.files if file.member is not None}
        return sorted(labels, key=lambda label: re.sub(r"\d+", lambda digits: digits[0].zfill(12), label))

    def names(self, member: str) -> set[str]:
        """Those of a member's own files, with its label left out."""
        return {file.name.replace(member, "") for file in self.files if file.member == member}

    @contextmanager
    def open(self, member: str | None) -> Iterator[list[tuple[str, xr.Dataset]]]:
        """The member's own files and those that all share, by name. No data are read yet."""
        with ExitStack() as cleanup:
            places: list[Path | str] = []
            for file in self.files:
                if file.member not in (None, member):
                    continue
                if file.origin.is_local:
                    places.append(Path(file.origin.url))
                elif file.is_zarr:
                    places.append(file.origin.url)
                else:
                    places += cleanup.enter_context(fetch(file.origin))
            for source in self.staged:
                assert self.store
                places += cleanup.enter_context(source.files(self.store))
            yield [_opened(place, cleanup) for place in places]

    def provenance(self) -> dict[str, Any]:
        """A file that is read in place is known by its size and time: a checksum would read every member."""
        copies, stamps = provenance(self.staged), dict[str, dict[str, str]]()
        for file in self.files:
            label = file.name if file.member is None else f"{file.member}/{file.name}"
            own = stamps.setdefault(file.origin.name, {})
            # Files in different folders may share a name.
            own[label] = f"{own.get(label, 'size-and-time')}:{file.stamp}"
        credits = [file.origin.credit for file in self.files if file.origin.credit]
        return {
            "inputs": copies["inputs"] + [{"name": name, "sha256": own} for name, own in stamps.items()],
            "credits": list(dict.fromkeys(copies["credits"] + credits)),
            "simulated": copies["simulated"] or any(file.origin.simulated for file in self.files),
        }


def sources_in_place(settings: ModelTruth, catalog: str | None) -> list[Source]:
    """Those that no job should copy."""
    located = zip(settings.files, locate(settings.files, catalog), strict=True)
    return [source for source, origin in located if _is_read_in_place(origin, settings)]


def _is_read_in_place(origin: Origin, settings: ModelTruth) -> bool:
    prepared = origin.is_series or origin.layout.members or origin.layout.reduce or is_web(origin.url)
    return MEMBER in origin.url or not (prepared or settings.stage)


def _matches(origin: Origin) -> list[File]:
    with naming(origin.place):
        fs, path = filesystem(origin.url.rstrip("/"))
        pattern = re.escape(path).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
        pattern = pattern.replace(re.escape(MEMBER), "(?P<member>[^/]+)", 1).replace(
            re.escape(MEMBER), "(?P=member)"
        )
        glob = re.sub(r"\*?(\{member\}\*?)+", "*", path)
        files = []
        for found in sorted(fs.glob(glob)) if "*" in glob else [path] * fs.exists(path):
            if match := re.fullmatch(pattern, found):
                parts = fs.find(found, detail=True)
                stamp = digest(
                    {name: [str(about.get(key)) for key in _STAMPS] for name, about in parts.items()}
                )
                url = found if origin.is_local else fs.unstrip_protocol(found)
                member = match.groupdict().get("member")
                files.append(File(replace(origin, url=url), member, stamp, is_zarr=found not in parts))
    if not files:
        raise origin.not_found()
    return files


def _opened(place: Path | str, cleanup: ExitStack) -> tuple[str, xr.Dataset]:
    name = PurePosixPath(redact(str(place))).name
    options: dict[str, Any] = {"engine": "zarr", "consolidated": False}
    with naming(name):
        if isinstance(place, Path) and not place.is_dir():
            place, options = cleanup.enter_context(unpacked(place)), {"engine": "netcdf4"}
    try:
        dataset = xr.open_dataset(
            place, decode_times=False, decode_timedelta=False, decode_coords=False, cache=False, **options
        )
        cleanup.enter_context(dataset)
        if is_cut_short(Path(place), dataset):
            raise ValueError("it is cut short")
    except (OSError, ValueError) as error:
        raise InputError(f"{name} is not a whole NetCDF file or Zarr store ({error}); replace it.") from None
    return name, dataset
