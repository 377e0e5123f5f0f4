"""A provider's Zarr store, read in place. On the web each chunk is retried, and refused if it is not whole."""

import asyncio
from contextlib import suppress
from typing import Any

import xarray as xr
from zarr.abc.store import ByteRequest
from zarr.core.buffer import Buffer, BufferPrototype, default_buffer_prototype
from zarr.storage import MemoryStore

from oceancarbon.errors import InputError, OceanCarbonError, ServiceError
from oceancarbon.store.providers.integrity import Unsound, refuse_page
from oceancarbon.store.providers.origins import Origin, is_web
from oceancarbon.store.providers.transfer import ATTEMPTS, Absent, get, is_framed, patiently


class _WebStore(MemoryStore):
    def __init__(self, origin: Origin, attempts: int) -> None:
        super().__init__(read_only=True)
        self._origin, self._attempts = origin, attempts

    def __str__(self) -> str:
        return self._origin.name

    def _fetch(self, key: str) -> bytes:
        location, mark, query = self._origin.url.partition("?")
        with get(f"{location.rstrip('/')}/{key}{mark}{query}") as response:
            if not is_framed(response):
                raise Unsound("it gave no length, so a cut would not show")
            refuse_page(response.content)
            return bytes(response.content)

    async def get(
        self, key: str, prototype: BufferPrototype | None = None, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        prototype = prototype or default_buffer_prototype()
        # Zarr takes an absent chunk for one of fill values, so a chunk is given a second chance.
        for _ in range(1 + key[-1].isdecimal()):
            with suppress(Absent):
                content = await asyncio.to_thread(
                    patiently, self._origin, lambda: self._fetch(key), self._attempts
                )
                whole = MemoryStore({key: prototype.buffer.from_bytes(content)})
                return await whole.get(key, prototype, byte_range)
        return None


def open_zarr(origin: Origin, attempts: int = ATTEMPTS, **options: Any) -> xr.Dataset:
    """Lazy. A chunk that the provider lacks reads as NaN. `options` are those of `xarray.open_zarr`."""
    options = {"chunks": None, "decode_timedelta": False, "consolidated": is_web(origin.url)} | options
    try:
        place: Any = _WebStore(origin, attempts) if is_web(origin.url) else origin.url
        dataset: xr.Dataset = xr.open_zarr(place, **options)
    except OceanCarbonError:
        raise
    except FileNotFoundError:
        raise origin.not_found() from None
    except Exception as error:  # Each back end has its own exception classes.
        raise InputError(
            f"{origin.name} at {origin.place} does not open as a Zarr store ({type(error).__name__}); check the "
            "address. On a web server it needs consolidated metadata."
        ) from None
    if broken := [name for name, index in dataset.indexes.items() if index.hasnans or not index.is_unique]:
        raise ServiceError(
            f"{origin.name} at {origin.place} lacks a part of its axis {broken[0]}; try later."
        )
    return dataset


def require_variables(dataset: xr.Dataset, names: list[str], origin: Origin) -> None:
    if absent := [name for name in names if name not in dataset.variables]:
        raise InputError(
            f"{origin.name} has no variable {absent[0]!r}; correct `reduce` in its catalog entry."
        )
