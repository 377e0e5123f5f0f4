"""How every job that makes a product begins and ends."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from oceancarbon.reports.changes import differences
from oceancarbon.reports.version import Fill, read_verdict, with_changes, write_version
from oceancarbon.store.catalog import refresh_catalog
from oceancarbon.store.checks import Check
from oceancarbon.store.leases import job_lease
from oceancarbon.store.ledger import unit_of
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Source, Staged, provenance, stage_all
from oceancarbon.tasks.artifact import Account, accounted
from oceancarbon.tasks.fanout import Workers, console
from oceancarbon.tasks.stage import stage


@dataclass(frozen=True)
class Outcome:
    """What a flow returns."""

    published: bool
    product: str
    url: str
    """Of the version that is now current."""
    summary: str


class _Run(Workers):
    """Workers that remember which pieces the run needed, and how it ended."""

    def __init__(self, store: Store, address: str | None, limit: int | None, account: Account) -> None:
        super().__init__(store, address, limit)
        self.account, self.used = account, set[str]()

    def stream(self, stage: str, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Result]]:
        for piece, result in super().stream(stage, pieces):
            self.used.add(piece.folder)
            yield piece, result


@contextmanager
def job(product: str, store: str, ray: str | None, workers: int | None) -> Iterator[tuple[Workers, Draft]]:
    """The workers of one run, and the version that it is to publish."""
    with accounted(product) as account, job_lease(location := Store.at(store), product):
        refresh_catalog(location)  # An earlier run may have been killed just after it published.
        draft = Draft.begin(location, product)
        with _Run(location, ray, workers, account) as pool:
            yield pool, draft
        if not account.report and draft.previous_folder:
            account.headline, account.summary = "Nothing new to publish", account.summary or "up to date"
            account.describe(
                location.url_of(draft.previous_folder), read_verdict(location, draft.previous_folder)
            )


@stage
def stage_sources(
    store: Store,
    sources: Iterable[Source],
    catalog: str | None,
    workers: Workers | None = None,
    since: str | None = None,
) -> dict[str, Staged]:
    """Bring what is new in each source to the store, where all workers reach it. By `Source.key`.

    `workers` reduce hourly data to months, and growing series are taken from the month `since`.
    """
    return stage_all(store, sources, catalog, console.print, workers.run if workers else None, since)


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

    `record` joins the manifest, and should hold the `seeds`. A version that was rolled back is not made again.
    """
    account, used = (workers.account, workers.used) if isinstance(workers, _Run) else (Account(), set())
    manifest = {
        "code_version": code_version(),
        "configuration": config.model_dump(mode="json"),
        **provenance(sources),
        **record,
        "uses": sorted({unit_of(folder) or folder for folder in used}),
    }
    if draft.previous_folder and (repeated := _withdrawn_twin(draft, manifest)):
        account.summary = (
            f"this would repeat {repeated}, which was rolled back; to have it again, run "
            f"`oceancarbon rollback {draft.product} --to {repeated}`"
        )
        return Outcome(False, draft.product, draft.store.url_of(draft.previous_folder), account.summary)

    work = partial(write_version, partial(with_changes, fill, draft, manifest), draft)
    [verdict] = workers.run("Write data and report", [Piece.keyed("version", draft.folder, work)])
    checks = [Check(**check) for check in verdict["checks"]]
    if not all(check.passed for check in checks):
        account.describe(draft.store.url_of(draft.folder), verdict)
    url = draft.publish(manifest, checks, summary)
    account.headline, account.summary = "Published", summary
    account.describe(url, verdict)
    return Outcome(True, draft.product, url, summary)


def _withdrawn_twin(draft: Draft, manifest: dict[str, Any]) -> str | None:
    """Or else the next scheduled run would undo a rollback."""
    for entry in draft.index.ahead:
        current = draft.store.read_json(f"{draft.previous_folder}/manifest.json")
        with suppress(FileNotFoundError):
            withdrawn = draft.store.read_json(f"{draft.index.folder(entry)}/manifest.json")
            # Some providers stamp each download anew, but the keys of `months` depend only on the values.
            same_maps = current.get("months") != manifest.get("months") == withdrawn.get("months")
            if same_maps or not any(differences(withdrawn, manifest).values()):
                return str(entry["version"])
    return None
