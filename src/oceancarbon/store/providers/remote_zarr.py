"""A provider's Zarr store, read in place. On the web each chunk is retried, and refused if it is not whole."""

import asyncio
from typing import Any

import xarray as xr
from zarr.abc.store import ByteRequest
from zarr.core.buffer import Buffer, BufferPrototype, default_buffer_prototype
from zarr.storage import MemoryStore

from oceancarbon.errors import InputError, OceanCarbonError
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
        try:
            content = await asyncio.to_thread(
                patiently, self._origin, lambda: self._fetch(key), self._attempts
            )
        except Absent:
            return None
        return await MemoryStore({key: prototype.buffer.from_bytes(content)}).get(key, prototype, byte_range)


def open_zarr(origin: Origin, attempts: int = ATTEMPTS, **options: Any) -> xr.Dataset:
    """Lazy. A chunk that the provider lacks reads as NaN. `options` are those of `xarray.open_zarr`."""
    options = {"chunks": None, "decode_timedelta": False} | options
    try:
        if is_web(origin.url):
            return xr.open_zarr(_WebStore(origin, attempts), **options | {"consolidated": True})
        return xr.open_zarr(origin.url, **{"consolidated": False} | options)
    except OceanCarbonError:
        raise
    except FileNotFoundError:
        raise origin.not_found() from None
    except Exception as error:  # Each back end has its own exception classes.
        raise InputError(
            f"{origin.name} at {origin.place} does not open as a Zarr store ({type(error).__name__}); check the "
            "address. On a web server it needs consolidated metadata."
        ) from None


def require_variables(dataset: xr.Dataset, names: list[str], origin: Origin) -> None:
    if absent := [name for name in names if name not in dataset.variables]:
        raise InputError(
            f"{origin.name} has no variable {absent[0]!r}; correct `reduce` in its catalog entry."
        )
