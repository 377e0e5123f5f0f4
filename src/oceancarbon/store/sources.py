"""A job's inputs: found in an Intake catalog or at a URL, then staged in the store for the workers."""

import difflib
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ValidationInfo, model_validator

from oceancarbon.errors import InputError
from oceancarbon.settings import Settings, beside_config
from oceancarbon.store.holdings import Staged
from oceancarbon.store.location import Store, redact
from oceancarbon.store.pieces import Piece, Result, RunPieces
from oceancarbon.store.providers.delivery import Delivery
from oceancarbon.store.providers.origins import Origin, Subset, WindMoments, packaged_catalog, read_catalog
from oceancarbon.store.providers.periods import Since, Until


def _locate_url(url: str, info: ValidationInfo) -> str:
    """The configuration is kept in manifests and by Prefect, so it may hold no secret."""
    if redact(url) != url:
        raise ValueError(
            "a URL with a password or query belongs in a catalog file, with {env(NAME)} for secrets"
        )
    return beside_config(url, info)


def _locate_catalog(name: str, info: ValidationInfo) -> str:
    return name if packaged_catalog(name) else _locate_url(name, info)


CatalogName = Annotated[str, AfterValidator(_locate_catalog)]
"""The name of a catalog that ships with the package, or the path or URL of one's own."""


class Source(Settings):
    """An entry of the catalog (a bare name will do), or a file, pattern or series of files, or Zarr store.

    With both `source` and `url` it is that entry's data, with their credit and layout, at another address.
    """

    source: str | None = None
    url: Annotated[str, AfterValidator(_locate_url)] | None = None
    since: Since | None = None
    until: Until | None = None
    members: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_origin(self) -> Self:
        if self.source is None and self.url is None:
            raise ValueError("give `source`, an entry of the catalog, or `url`")
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since is {self.since}, after until; swap them")
        return self

    @property
    def layout_changes(self) -> dict[str, str]:
        given = {"since": self.since, "until": self.until, "members": self.members}
        return {name: value for name, value in given.items() if value}

    @property
    def key(self) -> str:
        """The same for all settings that read the same files."""
        changes = (f"{name}={value}" for name, value in self.layout_changes.items())
        return " ".join(filter(None, [self.source, self.url, *changes]))

    @property
    def name(self) -> str:
        return self.source or PurePosixPath(str(self.url)).name


def sources_in(settings: object) -> list[Source]:
    """Every source of a configuration, at any depth."""
    if isinstance(settings, Source):
        return [settings]
    if isinstance(settings, BaseModel | dict):
        settings = list(dict(settings).values())
    return (
        [source for part in settings for source in sources_in(part)]
        if isinstance(settings, list | tuple)
        else []
    )


def locate(sources: Iterable[Source], catalog: str | None, since: str | None = None) -> list[Origin]:
    """Where each of `sources` is. Of a series that still grows, no month before `since` is taken unasked."""
    known = read_catalog(catalog) if catalog else {}
    return [_locate(source, known, since) for source in sources]


def _locate(source: Source, known: dict[str, Origin], since: str | None) -> Origin:
    if source.source and source.source not in known:
        close = difflib.get_close_matches(source.name, known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"for a file, write {{url: {source.name}}}."
        raise InputError(f"No `catalog` of this job has a source {source.name!r}; {hint}")
    origin = known[source.source] if source.source else Origin(source.name, "")
    if source.url:
        origin = replace(origin, url=source.url.removeprefix("file://"), remedy="")
    layout = origin.layout
    if since and (layout.since or origin.is_series) and not (layout.until or source.until):
        layout = layout.model_copy(update={"since": max(layout.since or since, since)})
    origin = replace(origin, layout=layout.model_copy(update=source.layout_changes))
    if (source.since or source.until) and not (origin.is_series or _is_reduced(origin)):
        raise InputError(
            f"{source.name} is no series, so `since` and `until` do not apply; remove them, or put %Y in its URL."
        )
    return origin


def _is_reduced(origin: Origin) -> bool:
    return origin.layout.reduce is not None or origin.is_zarr_on_the_web


@contextmanager
def fetch(origin: Origin) -> Iterator[list[Path]]:
    """The source's files on this machine's disk, outside any store."""
    from oceancarbon.store.providers.files import fetch_files

    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
        if origin.is_series or origin.layout.members or _is_reduced(origin):
            with stage(store := Store.at(scratch), origin).files(store) as files:
                yield files
        else:
            yield fetch_files(origin, Path(scratch))


def check_present(origin: Origin) -> None:
    """Report a missing local file before any service starts."""
    if origin.is_local and not origin.layout.reduce:
        from oceancarbon.store.providers.files import listed_addresses

        found = [any(Path(url).exists() for url in address.urls) for address in listed_addresses(origin)]
        if not (found and (any if origin.is_series else all)(found)):
            raise origin.not_found()


def provenance(sources: Collection[Staged]) -> dict[str, Any]:
    """What a manifest says of a job's sources."""
    return {
        "inputs": [{"name": source.name, "sha256": source.sha256} for source in sources],
        "credits": list(dict.fromkeys(source.credit for source in sources if source.credit)),
        "simulated": any(source.simulated for source in sources),
    }


def deliver(store: Store, origin: Origin, run: RunPieces | None = None) -> Delivery:
    """Bring what is new or revised to the store. Without `run`, months are reduced in this process."""
    # Imported here, so that reading a configuration loads neither requests nor xarray.
    if not _is_reduced(origin):
        from oceancarbon.store.providers.files import deliver_files

        return deliver_files(store, origin)
    if isinstance(origin.layout.reduce, WindMoments):
        from oceancarbon.store.providers.wind import deliver_moments

        def here(_: str, pieces: Sequence[Piece]) -> list[Result]:
            return [piece.work(store, piece.folder) for piece in pieces]

        return deliver_moments(store, origin, origin.layout.reduce, run or here)
    from oceancarbon.store.providers.subset import deliver_subset

    return deliver_subset(store, origin, origin.layout.reduce or Subset(kind="subset"))


def stage(store: Store, origin: Origin) -> Staged:
    """Copy the source to the store, but for what is there already."""
    return deliver(store, origin).staged


def stage_all(
    store: Store,
    sources: Iterable[Source],
    catalog: str | None,
    say: Callable[[str], object],
    run: RunPieces | None = None,
    since: str | None = None,
) -> dict[str, Staged]:
    """By `Source.key`. `say` gets a line on each."""
    distinct = {source.key: source for source in sources}
    origins = dict(zip(distinct, locate(distinct.values(), catalog, since), strict=True))
    staged = {}
    # Reductions can take hours, so a wrong address elsewhere should show first.
    for key in sorted(origins, key=lambda key: _is_reduced(origins[key])):
        delivery = deliver(store, origins[key], run)
        say(str(delivery))
        staged[key] = delivery.staged
    return {key: staged[key] for key in origins}
