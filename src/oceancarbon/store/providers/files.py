"""Sources that are copied as they are: one file, a pattern, or a series of years or months."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from oceancarbon.errors import OceanCarbonError
from oceancarbon.store.holdings import Holding, keep
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.delivery import Answer, Delivery
from oceancarbon.store.providers.integrity import unpack_members
from oceancarbon.store.providers.origins import Address, Origin, identity, is_web
from oceancarbon.store.providers.periods import add_months, last_ended_month, month_range, months_between
from oceancarbon.store.providers.transfer import ATTEMPTS, Absent, other_file_system, patiently, transfer


def listed_addresses(origin: Origin, attempts: int = ATTEMPTS) -> list[Address]:
    """With a pattern replaced by the files that match it."""
    if origin.is_series or "*" not in origin.url.partition("?" if is_web(origin.url) else "\0")[0]:
        return origin.addresses()

    def matches() -> list[str]:
        with other_file_system(origin.url) as (fs, path):
            return [
                match if origin.is_local else fs.unstrip_protocol(match) for match in sorted(fs.glob(path))
            ]

    try:
        return [origin.address_of(match) for match in patiently(origin, matches, attempts)]
    except Absent:
        return []


def fetch_files(origin: Origin, folder: Path) -> list[Path]:
    """A file or a pattern, downloaded to `folder` unless it is local."""
    found = []
    for number, address in enumerate(listed_addresses(origin)):
        target = folder / str(number) / address.name
        target.parent.mkdir()
        try:
            fetched = patiently(origin, partial(transfer, address.urls[0], target, {}))
        except Absent:
            raise origin.not_found() from None
        found.append(fetched.file if fetched else target)
    if not found:
        raise origin.not_found()
    return found


def deliver_files(store: Store, origin: Origin) -> Delivery:
    delivery, addresses = Delivery(origin), listed_addresses(origin)
    with ThreadPoolExecutor(origin.layout.at_once) as pool:
        ask = partial(_ask, store, origin)
        answers = list(pool.map(ask, addresses))
        if not origin.is_series:
            if not (answers and all(answer.now for answer in answers)):
                raise origin.not_found()
            delivery.add(answers)
            return delivery

        released = delivery.add_series(answers)
        final = _last_final_month(addresses[len(released) - 1], released[-1])
        awaited = month_range(add_months(final, 1), min(origin.layout.until or "9999-12", last_ended_month()))
        if origin.layout.preliminary:
            early = [
                answer for answer in pool.map(ask, map(origin.preliminary_address, awaited)) if answer.now
            ]
            delivery.add(early)
            delivery.note_months("preliminary", [answer.period for answer in early])
            awaited = sorted(set(awaited) - {answer.period for answer in early})
    delivery.note_months("not released yet", awaited)
    return delivery


def _last_final_month(address: Address, answer: Answer) -> str:
    """An archive of the current year grows, and the names of its members say how far."""
    names = " ".join(answer.now.sha256 if answer.now else ())
    months = month_range(f"{address.period[:4]}-01", address.last_month)
    return max((month for month in months if month.replace("-", "") in names), default=address.last_month)


def _ask(store: Store, origin: Origin, address: Address) -> Answer:
    layout = origin.layout
    key = digest(identity(address.urls[0]), address.name, layout.members)
    held = Holding.read(store, key)
    if held and held.settled:
        return Answer(held, held, address.period)
    # A local file costs nothing to look at, and one that is gone was removed on purpose.
    spare = None if origin.is_local else held
    settled = (
        bool(address.period)
        and not origin.is_local
        and layout.settled_after_months is not None
        and months_between(address.last_month, last_ended_month()) >= layout.settled_after_months
    )
    for variant, url in enumerate(address.urls):
        with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
            known, target = (
                held.stamp if held and held.variant == variant else {},
                Path(scratch, address.name),
            )
            try:
                fetched = patiently(origin, partial(transfer, url, target, known))
            except Absent:
                continue
            except OceanCarbonError:
                if not (spare and layout.seldom_changes):
                    raise
                return Answer(held, spare, address.period, "not to be had from the server now")
            if fetched:
                files = _files_in(fetched.file, target, layout.members)
                now = Holding(keep(store, files), fetched.stamp, not origin.is_local, variant, settled)
            else:
                assert held, "only a file with a stamp can be unchanged"
                now = replace(held, settled=settled)
        if now != held:
            now.write(store, key)
        return Answer(held, now, address.period)
    return Answer(held, spare, address.period, "no longer at the provider" if spare else "")


def _files_in(file: Path, target: Path, members: str | None) -> list[Path]:
    """`file` under the name of `target`, or its members beside that."""
    if file.name != target.name:
        target.symlink_to(file)
        file = target
    return unpack_members(file, members, target.with_name(".members")) if members else [file]
