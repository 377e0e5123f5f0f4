"""How every job that makes a product begins and ends."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from oceancarbon.reports.version import Fill, write_version
from oceancarbon.store.checks import Check
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, code_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Source, Staged, locate, provenance
from oceancarbon.store.sources import stage as stage_files
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.stage import stage


@dataclass(frozen=True)
class Outcome:
    """What a flow returns."""

    published: bool
    product: str
    url: str
    """Of the version that is now current."""
    summary: str


@contextmanager
def job(product: str, store: str, ray: str | None, workers: int | None) -> Iterator[tuple[Workers, Draft]]:
    """The workers of one run, and the version that it is to publish."""
    location = Store.at(store)
    draft = Draft.begin(location, product)
    with Workers(location, ray, workers) as pool:
        yield pool, draft


@stage
def stage_sources(store: Store, sources: Iterable[Source], catalog: str | None) -> dict[str, Staged]:
    """Copy each source to the store, since workers may not reach what the driver can. By `Source.key`."""
    distinct = {source.key: source for source in sources}
    origins = locate(distinct.values(), catalog)
    return {key: stage_files(store, origin) for key, origin in zip(distinct, origins, strict=True)}


def publish_version(
    workers: Workers,
    draft: Draft,
    fill: Fill,
    config: BaseModel,
    sources: Collection[Staged],
    summary: str,
    **record: object,
) -> Outcome:
    """Have a worker write the version, and make it current if its checks pass.

    `record` joins the manifest, and should hold the `seeds`.
    """
    manifest = {
        "code_version": code_version(),
        "configuration": config.model_dump(mode="json"),
        **provenance(sources),
        **record,
    }
    work = partial(write_version, fill, draft)
    [verdict] = workers.run("Write data and report", [Piece.keyed("version", draft.folder, work)])
    url = draft.publish(manifest, [Check(**check) for check in verdict["checks"]], summary)
    return Outcome(True, draft.product, url, summary)
