"""Delete old versions, and the work that no remaining version needs."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from oceancarbon.errors import InputError, PublicationError, ServiceError
from oceancarbon.store.catalog import refresh_catalog
from oceancarbon.store.holdings import folders_of, held_folders
from oceancarbon.store.index import Entry, Index, product_names
from oceancarbon.store.leases import Holder, Lease, holders
from oceancarbon.store.ledger import LEDGER, ROOTS, UNIT, note_name, unit_of
from oceancarbon.store.location import DRAFT_FILE, Store, concurrently

_UNNOTED_VERSION_FILE = re.compile(
    r"manifest\.json|metrics\.json|report\.html|(validation|trials)\.parquet|data\.zarr/zarr\.json"
    r"|data\.zarr/(?P<array>[^/]+)/(zarr\.json|c(/\d+)*)"
)
_MARKER = re.compile(r".*/(done|manifest|zarr)\.json|inputs/[^/]+\.json")
"""The files which say that others are complete."""


@dataclass(frozen=True)
class Unit:
    """A version, model, piece or source that is to go."""

    folder: str
    published: bool
    files: dict[str, int]
    """The bytes of each of our files."""
    foreign: list[str]
    """The files in it that we have no record of writing. They stay."""
    notes: list[str]


@dataclass(frozen=True)
class Pruning:
    units: list[Unit]
    running: list[Holder]
    lapsed: list[Holder]
    indexes: list[Index]
    """Those that lose a version, or whose job has lost its lease."""


def prune(store: Store, product: str | None, keep: int, delete: bool = False) -> Pruning:
    """What goes if `product`, by default each one, keeps its `keep` newest versions. Only `delete` writes."""
    if keep < 1:
        raise InputError(f"--keep is {keep}; give 1 or more, since the current version always stays.")
    if product is not None:
        Index.read(store, product).find(None)
    elif not any(store.names(f"{LEDGER}/{root}") for root in ROOTS) and not product_names(store):
        raise InputError(f"{store.url} holds nothing of oceancarbon's; check the store's address.")
    if not delete:
        return _plan(store, product, keep, holders(store, time.time()))
    with Lease(store, "prune") as lease:
        pruning = _plan(store, product, keep, lease.others())
        _carry_out(store, pruning, lease)
    return pruning


def _plan(store: Store, product: str | None, keep: int, others: list[Holder]) -> Pruning:
    """The leases were read before the indexes are, so a job that ends meanwhile shows in one of them."""
    running = [holder for holder in others if holder.alive and holder.kind == "job"]
    busy = {holder.product for holder in running}
    lapsed = [holder for holder in others if not holder.alive and holder.product not in busy]
    silent = {holder.product for holder in lapsed if holder.product}
    indexes = {name: Index.read(store, name) for name in sorted({*product_names(store), *silent})}
    chosen = [name for name in indexes if product in (None, name) and name not in busy]

    kept, dropped, changing = set[str](), set[str](), []
    for name, index in indexes.items():
        staying = _staying(index, keep) if name in chosen else index.entries
        kept |= {index.folder(entry) for entry in staying}
        if not index.entries:  # If the index has been lost, whole versions must not pass for a killed run's.
            folders = (f"products/{name}/{folder}" for folder in store.names(f"products/{name}"))
            kept |= {
                folder for folder in folders if unit_of(folder) and store.exists(f"{folder}/manifest.json")
            }
        dropped |= {index.folder(entry) for entry in index.entries if entry not in staying}
        if len(staying) < len(index.entries) or name in silent:
            changing.append(index)

    # A running job may take up any finished work, so all of that stays.
    roots = [f"products/{name}" for name in chosen] + ([] if running else ["inputs", "models", "pieces"])
    current = {index.folder(index.versions[0]) for index in indexes.values() if index.versions}
    needs = concurrently(lambda folder: _needs(store, folder, folder in current), kept)
    needed = kept.union(() if running else held_folders(store), *needs)
    files, notes = _by_unit(store, roots, ""), _by_unit(store, roots, f"{LEDGER}/")
    units = concurrently(
        lambda folder: _examine(
            store, folder, folder in dropped, files.get(folder, {}), notes.get(folder, {})
        ),
        sorted({*files, *notes, *dropped} - needed),
    )
    return Pruning(units, running, lapsed, changing)


def _staying(index: Index, keep: int) -> list[Entry]:
    """The way forward after a rollback stays open, too."""
    return [*index.ahead, *index.versions[:keep]]


def _needs(store: Store, version: str, current: bool) -> set[str]:
    """What a manifest names: sources, a model, pieces under `uses`, and versions of other products."""
    try:
        manifest = store.read(f"{version}/manifest.json").decode()
    except FileNotFoundError:
        if not current:
            return set()
        raise InputError(
            f"{store.url_of(version)} has lost its manifest, so what it needs is unknown; restore it, or roll back."
        ) from None
    sources = (folders_of(source["sha256"]) for source in json.loads(manifest).get("inputs", []))
    return set(UNIT.findall(manifest)).union(*sources)


def _by_unit(store: Store, roots: list[str], prefix: str) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for root in roots:
        for path, size in store.sizes(prefix + root).items():
            if unit := unit_of(path.removeprefix(prefix)):
                found.setdefault(unit, {})[path] = size
    return found


def _examine(
    store: Store, folder: str, published: bool, files: dict[str, int], notes: dict[str, int]
) -> Unit:
    notes = {note: size for note, size in notes.items() if re.fullmatch(r".*/[0-9a-f]{24}", note)}
    noted = {note.rpartition("/")[2] for note in notes}
    noted.update(*(store.read(note).decode().split() for note, size in notes.items() if size))
    ours = {
        path for path in files if note_name(path) in noted or DRAFT_FILE.fullmatch(PurePosixPath(path).name)
    }
    if published and not notes:
        ours |= _written_before_the_ledger(store, folder, files)
    return Unit(
        folder, published, {path: files[path] for path in ours}, sorted(files.keys() - ours), [*notes]
    )


def _written_before_the_ledger(store: Store, version: str, files: Iterable[str]) -> set[str]:
    arrays: set[str | None] = {None}
    with suppress(FileNotFoundError):
        arrays.update(store.read_json(f"{version}/data.zarr/zarr.json")["consolidated_metadata"]["metadata"])
    matches = {path: _UNNOTED_VERSION_FILE.fullmatch(path.removeprefix(f"{version}/")) for path in files}
    return {path for path, match in matches.items() if match and match["array"] in arrays}


def _carry_out(store: Store, pruning: Pruning, lease: Lease) -> None:
    """In an order that may be cut short anywhere: first what names a file, then the file, last its note."""
    going = {unit.folder for unit in pruning.units}
    notes = [note for unit in pruning.units for note in unit.notes]
    for unit in pruning.units:
        if unit.published and not unit.notes:
            notes += store.claim(unit.files)
    # A new index also stops a job that has lost its lease, but still lives, from publishing what is deleted here.
    for index in pruning.indexes:
        versions, withdrawn = (
            [entry for entry in entries if index.folder(entry) not in going]
            for entries in (index.versions, index.withdrawn)
        )
        try:
            index.advance(versions, withdrawn)
        except FileExistsError:
            raise PublicationError(
                f"The versions of {index.product} changed meanwhile, so no file was deleted; run prune again."
            ) from None
    refresh_catalog(store)

    def delete(path: str) -> None:
        if not lease.unbroken:
            raise ServiceError("Prune lost its lease, so a job may have started; run it again to finish.")
        store.delete(path)

    files = [path for unit in pruning.units for path in unit.files]
    markers = {path for path in files if _MARKER.fullmatch(path)}
    for paths in (markers, set(files) - markers, notes, [holder.path for holder in pruning.lapsed]):
        concurrently(delete, paths)
    if store.is_local:
        _remove_emptied(store, [*files, *notes])


def _remove_emptied(store: Store, deleted: list[str]) -> None:
    parents = {parent.as_posix() for path in deleted for parent in PurePosixPath(path).parents}
    for folder in sorted(parents, reverse=True):
        if unit_of(folder.removeprefix(f"{LEDGER}/")):
            with suppress(OSError):  # It still holds something.
                Path(store.url_of(folder)).rmdir()
