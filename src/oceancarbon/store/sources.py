"""A job's inputs: found in an Intake catalog or at a URL, then staged in the store for the workers."""

import difflib
import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ValidationInfo, model_validator

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.settings import Settings, beside_config
from oceancarbon.store.location import Store, filesystem, redact
from oceancarbon.store.pieces import digest


def _packaged_catalog(name: str) -> Path | None:
    file = Path(str(files("oceancarbon.catalogs") / f"{name}.yaml"))
    return file if name.isidentifier() and file.is_file() else None


def _locate_url(url: str, info: ValidationInfo) -> str:
    """The configuration is kept in manifests and by Prefect, so it may hold no secret."""
    if redact(url) != url:
        raise ValueError(
            "a URL with a password or query belongs in a catalog file, with {env(NAME)} for secrets"
        )
    return beside_config(url, info)


def _locate_catalog(name: str, info: ValidationInfo) -> str:
    return name if _packaged_catalog(name) else _locate_url(name, info)


CatalogName = Annotated[str, AfterValidator(_locate_catalog)]
"""The name of a catalog that ships with the package, or the path or URL of one's own."""


class Source(Settings):
    """An entry of the catalog (a bare name will do), or a file, pattern of files or Zarr store."""

    source: str | None = None
    url: Annotated[str, AfterValidator(_locate_url)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.source is None) == (self.url is None):
            raise ValueError("give either `source`, an entry of the catalog, or `url`")
        return self

    @property
    def key(self) -> str:
        """The same for all settings that read the same files."""
        return self.source or str(self.url)

    @property
    def name(self) -> str:
        return self.source or PurePosixPath(str(self.url)).name


@dataclass(frozen=True)
class Origin:
    """Where a source's files are. `url` may hold a secret, so it is never stored or shown."""

    name: str
    url: str
    credit: str = ""
    simulated: bool = False

    @property
    def is_local(self) -> bool:
        return "://" not in self.url


@dataclass(frozen=True)
class Staged:
    """A source's files, copied to a folder of the store that is named after their content."""

    name: str
    folder: str
    sha256: dict[str, str]
    """By file name. A Zarr store is one file, with a digest of its parts."""
    credit: str
    simulated: bool

    @contextmanager
    def files(self, store: Store) -> Iterator[list[Path]]:
        with store.local_copy(self.folder) as folder:
            yield [folder / name for name in self.sha256]


def _read_catalog(name: str) -> dict[str, Origin]:
    import intake

    reference_data = Path(os.environ.get("OCEANCARBON_REFERENCE_DATA", "../shared/data")).resolve()
    origins = {}
    try:
        catalog = intake.from_yaml_file(str(_packaged_catalog(name) or name))
        catalog.user_parameters["reference_data"] = str(reference_data)
        for key in [*catalog.aliases, *catalog.entries, *catalog.data]:
            entry = catalog[key]
            data = entry if isinstance(entry, intake.BaseData) else entry.data
            notes = data.metadata | entry.metadata
            url = data.url.removeprefix("file://")
            origins[key] = Origin(key, url, str(notes.get("credit", "")), bool(notes.get("simulated")))
    except FileNotFoundError:
        raise InputError(f"There is no catalog at {redact(name)}; correct `catalog`.") from None
    except Exception as error:  # Intake reports a malformed catalog with whatever Python raised.
        raise InputError(
            f"{redact(name)} is not an Intake catalog of version 2 whose entries each have one URL ({error!r}); "
            "write it with Catalog.to_yaml_file, or follow the example in the manual."
        ) from None
    return origins


def locate(sources: Iterable[Source], catalog: str | None) -> list[Origin]:
    """Where each of `sources` is."""
    known = _read_catalog(catalog) if catalog else {}
    origins = []
    for source in sources:
        if source.url:
            origins.append(Origin(source.name, source.url.removeprefix("file://")))
        elif source.name in known:
            origins.append(known[source.name])
        else:
            close = difflib.get_close_matches(source.name, known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"for a file, write {{url: {source.name}}}."
            raise InputError(f"No `catalog` of this job has a source {source.name!r}; {hint}")
    return origins


def _hosts_only(text: str) -> str:
    """A catalog can put a token anywhere in a URL, also in its path."""
    return re.sub(r"(://[^/\s]*)/\S*", r"\1/...", redact(text))


@contextmanager
def fetch(origin: Origin) -> Iterator[list[Path]]:
    """The source's files on this machine's disk, downloaded if they are elsewhere."""
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
        try:
            fs, path = filesystem(origin.url)
            matches = sorted(fs.glob(path)) if "*" in path else [path]
            if origin.is_local:
                found = [Path(match) for match in matches if fs.exists(match)]
            else:
                found = [Path(scratch, PurePosixPath(redact(match)).name) for match in matches]
                for match, target in zip(matches, found, strict=True):
                    if target.suffix == ".zarr":
                        fs.get(match, str(target), recursive=True)
                    else:
                        fs.get_file(match, str(target))
        except FileNotFoundError:
            found = []
        except Exception as error:  # Each back end has its own exception classes.
            raise ServiceError(
                f"Cannot fetch {origin.name} from {_hosts_only(origin.url)} ({_hosts_only(str(error))}); check the "
                "address, or try later."
            ) from None
        if not found:
            raise InputError(
                f"The source {origin.name} has no file at {_hosts_only(origin.url)}; correct its URL or, for the "
                "reference data, set OCEANCARBON_REFERENCE_DATA to their folder."
            )
        if len({file.name for file in found}) < len(found):
            raise InputError(f"The files of {origin.name} must have different names; narrow the pattern.")
        yield found


def check_present(origin: Origin) -> None:
    """Report a missing local file before any service starts. A remote one would have to be downloaded."""
    if origin.is_local:
        with fetch(origin):
            pass


def provenance(sources: Collection[Staged]) -> dict[str, Any]:
    """What a manifest says of a job's sources."""
    return {
        "inputs": [{"name": source.name, "sha256": source.sha256} for source in sources],
        "credits": list(dict.fromkeys(source.credit for source in sources if source.credit)),
        "simulated": any(source.simulated for source in sources),
    }


def stage(store: Store, origin: Origin) -> Staged:
    """Copy the source to the store, unless the same bytes are there already."""
    with fetch(origin) as found:
        parts, sha256 = dict[str, Path](), {}
        for item in found:
            inside = sorted(file for file in item.rglob("*") if file.is_file()) if item.is_dir() else [item]
            named = {file.relative_to(item.parent).as_posix(): file for file in inside}
            sums = {name: _sha256(file) for name, file in named.items()}
            sha256[item.name] = digest(sums) if item.is_dir() else sums[item.name]
            parts |= named
        folder = f"inputs/{digest(sha256)}"
        if not store.exists(f"{folder}.json"):
            for name, file in parts.items():
                store.upload(file, f"{folder}/{name}")
            store.write_json(f"{folder}.json", sha256)
    return Staged(origin.name, folder, sha256, origin.credit, origin.simulated)


def _sha256(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from None
