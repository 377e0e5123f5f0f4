"""Monthly maps as Zarr v3 with one shard a year, so that each year has one writer and can be shared.

A shard's bytes do not say where in its array it lies. A worker therefore writes one as a plain file, and
any number of arrays take it over by a link or a server-side copy.
"""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from oceancarbon.store.location import Store

MONTHLY = ("time", "lat", "lon")
TILES = 4
"""Chunks along each side of a map. A map reads one shard, and a point's series 1/16 of each."""


def _layout(map_shape: tuple[int, ...], dtype: np.dtype[Any]) -> dict[str, Any]:
    tile = [-(-size // TILES) for size in map_shape]
    return {
        "chunks": (12, *tile),
        "shards": (12, *(TILES * size for size in tile)),
        "compressors": [BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")],
        "fill_value": np.nan if dtype.kind == "f" else 0,
    }


def shard_path(array: str, year_number: int) -> str:
    """Where the array at path `array` keeps its `year_number`th year, counted from 0."""
    return f"{array}/c/{year_number}/0/0"


def encode_shard(maps: np.ndarray) -> bytes:
    """Up to twelve maps, January first."""
    files: dict[str, Any] = {}
    layout = _layout(maps.shape[1:], maps.dtype)
    array = zarr.create_array(
        MemoryStore(files),
        shape=layout["shards"],
        dtype=maps.dtype,
        config={"write_empty_chunks": True},
        **layout,
    )
    # A whole shard is encoded in one pass, whereas a part of one is merged chunk by chunk.
    padding = [(0, whole - part) for whole, part in zip(array.shape, maps.shape, strict=True)]
    array[:] = np.pad(maps, padding, constant_values=layout["fill_value"])
    return bytes(files["c/0/0/0"].to_bytes())


def write_frame(
    store: Store, path: str, frame: xr.Dataset, monthly: Iterable[tuple[str, Any, dict[str, Any]]]
) -> None:
    """Write `frame`, and declare the `monthly` arrays (name, dtype, attributes), whose shards are in place.

    The consolidated metadata come last: until then the group does not open.
    """
    files: dict[str, Any] = {}
    memory = MemoryStore(files)
    encoding: dict[Any, dict[str, Any]] = {name: {"_FillValue": None} for name in frame.variables}
    for name, variable in frame.variables.items():
        encoding[name]["chunks"] = variable.shape
        if variable.dtype.kind == "M":
            encoding[name] |= {
                "units": "days since 1970-01-01",
                "calendar": "proleptic_gregorian",
                "dtype": "int32",
            }
    frame.to_zarr(memory, zarr_format=3, consolidated=False, encoding=encoding)
    shape = tuple(frame.sizes[name] for name in MONTHLY)
    for name, dtype, attributes in monthly:
        layout = _layout(shape[1:], np.dtype(dtype))
        zarr.create_array(
            memory,
            name=name,
            shape=shape,
            dtype=dtype,
            dimension_names=MONTHLY,
            attributes=attributes,
            **layout,
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
        zarr.consolidate_metadata(memory)
    root = files.pop("zarr.json")
    store.write_all({f"{path}/{name}": file.to_bytes() for name, file in files.items()})
    store.write(f"{path}/zarr.json", root.to_bytes())


def read_year(store: Store, array: str, year_number: int) -> np.ndarray:
    """The maps of one year of the array at path `array`."""
    with store.access(array):
        stored = zarr.open_array(store.url_of(array), mode="r", zarr_format=3)
        return np.asarray(stored[12 * year_number : 12 * year_number + 12])
