"""Try a source's addresses by their first bytes, and keep nothing."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oceancarbon.errors import InputError, OceanCarbonError
from oceancarbon.store.providers.files import listed_addresses
from oceancarbon.store.providers.integrity import HEAD_BYTES, check_head
from oceancarbon.store.providers.origins import Address, Origin, Subset, WindMoments, is_web
from oceancarbon.store.providers.remote_zarr import open_zarr
from oceancarbon.store.providers.subset import open_subset
from oceancarbon.store.providers.transfer import Absent, get, other_file_system, patiently
from oceancarbon.store.providers.wind import coverage

_TIMEOUT_S = (10, 20)
_NEWEST_TRIED = 24


@dataclass(frozen=True)
class Probe:
    origin: Origin
    works: bool
    detail: str


def probe(origin: Origin) -> Probe:
    try:
        return Probe(origin, True, _describe(origin))
    except OceanCarbonError as error:
        return Probe(origin, False, str(error))


def _describe(origin: Origin) -> str:
    reduce = origin.layout.reduce
    if isinstance(reduce, WindMoments):
        final, released = coverage(open_zarr(origin, attempts=1), reduce, origin)
        return f"final through {final}, released through {released}"
    if reduce or origin.is_zarr_on_the_web:
        dataset = open_subset(origin, reduce or Subset(kind="subset"), attempts=1)
        return f"Zarr, {dataset.nbytes / 1e6:,.0f} MB to take"
    addresses = listed_addresses(origin, attempts=1)
    if not (addresses and _exists(origin, addresses[0])):
        raise origin.not_found()
    if not origin.is_series:
        if len(addresses) > 1 and not _exists(origin, addresses[-1]):
            raise origin.not_found()
        return addresses[0].name if len(addresses) == 1 else f"{len(addresses)} files"
    for address in addresses[: -_NEWEST_TRIED - 1 : -1]:
        if _exists(origin, address):
            return f"{addresses[0].period} to {address.period}"
    raise InputError(f"{origin.name} has none of its last {_NEWEST_TRIED} files; it has moved or ended.")


def _exists(origin: Origin, address: Address) -> bool:
    for url in address.urls:
        try:
            patiently(origin, partial(_peek, url, address.name), attempts=1)
        except Absent:
            continue
        return True
    return False


def _peek(url: str, name: str) -> None:
    if is_web(url):
        with get(url, timeout=_TIMEOUT_S) as response:
            head = b""
            for block in response.iter_content(HEAD_BYTES):
                if len(head := head + block) >= HEAD_BYTES:
                    break
        check_head(head, name)
    elif "://" in url:
        with other_file_system(url) as (fs, path):
            fs.info(path)
    elif not Path(url).exists():
        raise Absent
