"""The providers' files in the store, and the records of what each address last gave.

A file lies in `inputs/DIGEST/`, named after its name and content, and counts once `inputs/DIGEST.json` exists.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from oceancarbon.errors import InputError
from oceancarbon.store.location import Store, concurrently
from oceancarbon.store.pieces import digest

RECORDS = "sources"


def _folder(sha256: dict[str, str]) -> str:
    return f"inputs/{digest(sha256)}"


def folders_of(sha256: dict[str, str]) -> list[str]:
    """Where each of a source's files lies."""
    return [_folder({name: checksum}) for name, checksum in sha256.items()]


@dataclass(frozen=True)
class Staged:
    """A source's files, copied to the store."""

    name: str
    folder: str
    """Named after the content. It holds the file if there is but one."""
    sha256: dict[str, str]
    """By file name. A Zarr store is one file, with a digest of its parts."""
    credit: str
    simulated: bool
    folders: list[str] = field(init=False)
    """Of each file, so that a series that grows does not copy the files that it had."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "folders", folders_of(self.sha256))

    @classmethod
    def of(cls, name: str, sha256: dict[str, str], credit: str, simulated: bool) -> "Staged":
        return cls(name, _folder(sha256), sha256, credit, simulated)

    def each(self) -> list["Staged"]:
        """Every file as a source of its own."""
        singles = ({name: checksum} for name, checksum in self.sha256.items())
        return [replace(self, folder=_folder(single), sha256=single) for single in singles]

    @contextmanager
    def files(self, store: Store) -> Iterator[list[Path]]:
        with ExitStack() as cleanup:
            folders = (cleanup.enter_context(store.local_copy(folder)) for folder in self.folders)
            yield [folder / name for folder, name in zip(folders, self.sha256, strict=True)]


def keep(store: Store, items: list[Path]) -> dict[str, str]:
    """Copy files and Zarr stores to the store, unless it has the same bytes. Returns their checksums by name."""
    sha256: dict[str, str] = {}
    for item in items:
        inside = sorted(file for file in item.rglob("*") if file.is_file()) if item.is_dir() else [item]
        parts = {file.relative_to(item.parent).as_posix(): file for file in inside}
        sums = {name: _sha256(file) for name, file in parts.items()}
        single = {item.name: digest(sums) if item.is_dir() else sums[item.name]}
        if not store.exists(f"{_folder(single)}.json"):
            for name, file in parts.items():
                store.upload(file, f"{_folder(single)}/{name}")
            store.write_json(f"{_folder(single)}.json", single)
        sha256 |= single
    return sha256


def _sha256(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from None


@dataclass(frozen=True)
class Holding:
    """What one address last gave. The address may hold a secret, so only its digest names the record."""

    sha256: dict[str, str]
    stamp: dict[str, str]
    """The provider's mark of that version."""
    remote: bool = True
    variant: int = 0
    """Which of the address's URLs had it."""
    settled: bool = False
    missing_hours: list[str] = field(default_factory=list)
    """Of a monthly mean."""

    @classmethod
    def read(cls, store: Store, key: str) -> "Holding | None":
        """None also if one of its files has been removed."""
        try:
            held = cls(**store.read_json(f"{RECORDS}/{key}.json"))
        except FileNotFoundError:
            return None
        return held if all(store.exists(f"{folder}.json") for folder in folders_of(held.sha256)) else None

    def write(self, store: Store, key: str) -> None:
        store.write_json(f"{RECORDS}/{key}.json", asdict(self))


def held_folders(store: Store) -> set[str]:
    """The newest copy of each download and of each monthly mean, which would have to be fetched again."""
    paths = [f"{RECORDS}/{name}" for name in store.names(RECORDS) if name.endswith(".json")]
    records = concurrently(store.read_json, paths)
    return {folder for record in records if record["remote"] for folder in folders_of(record["sha256"])}
