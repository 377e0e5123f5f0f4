"""Monthly maps as Zarr v3 with one shard a year, so that each year has one writer and can be shared.

A shard's bytes do not say where in its array it lies. A worker therefore writes one as a plain file, and
any number of arrays take it over by a link or a server-side copy.
"""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
import zarr
from zarr.buffer import default_buffer_prototype
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from oceancarbon.store.location import Store

MONTHLY = ("time", "lat", "lon")
TILES = 4
"""Chunks along each side of a map. A map reads one shard, and a point's series 1/16 of each."""


class Sharded(NamedTuple):
    """An array whose last two dimensions are a map. A shard holds `leading` steps of each of the others."""

    name: str
    dtype: Any
    attributes: dict[str, Any]
    dimensions: tuple[str, ...] = MONTHLY
    leading: tuple[int, ...] = (12,)


def _layout(map_shape: tuple[int, ...], dtype: np.dtype[Any], leading: tuple[int, ...]) -> dict[str, Any]:
    tile = [-(-size // TILES) for size in map_shape]
    return {
        "chunks": (*leading, *tile),
        "shards": (*leading, *(TILES * size for size in tile)),
        "compressors": [BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")],
        "fill_value": np.nan if dtype.kind == "f" else 0,
    }


def shard_path(array: str, year_number: int) -> str:
    """Where the array at path `array` keeps its `year_number`th year, counted from 0."""
    return f"{array}/c/{year_number}/0/0"


def _one_shard(
    files: dict[str, Any], map_shape: tuple[int, ...], dtype: Any, leading: tuple[int, ...]
) -> tuple[Any, str]:
    """An array of one shard in `files`, and that shard's name."""
    layout = _layout(map_shape, np.dtype(dtype), leading)
    array = zarr.create_array(
        MemoryStore(files),
        shape=layout["shards"],
        dtype=dtype,
        config={"write_empty_chunks": True},
        **layout,
    )
    return array, "c" + "/0" * array.ndim


def encode_shard(maps: np.ndarray, leading: tuple[int, ...] = (12,)) -> bytes:
    """Up to `leading` maps: by default twelve, January first."""
    files: dict[str, Any] = {}
    array, name = _one_shard(files, maps.shape[-2:], maps.dtype, leading)
    # A whole shard is encoded in one pass, whereas a part of one is merged chunk by chunk.
    padding = [(0, whole - part) for whole, part in zip(array.shape, maps.shape, strict=True)]
    array[:] = np.pad(maps, padding, constant_values=array.fill_value)
    return bytes(files[name].to_bytes())


def decode_shard(
    shard: bytes, map_shape: tuple[int, ...], dtype: Any, leading: tuple[int, ...]
) -> np.ndarray:
    """The maps that `encode_shard` was given, padded to `leading`."""
    files: dict[str, Any] = {}
    array, name = _one_shard(files, map_shape, dtype, leading)
    files[name] = default_buffer_prototype().buffer.from_bytes(shard)
    return np.asarray(array[:])[..., : map_shape[0], : map_shape[1]]


def write_frame(store: Store, path: str, frame: xr.Dataset, sharded: Iterable[tuple[Any, ...]]) -> None:
    """Write `frame`, and declare the `sharded` arrays (the fields of `Sharded`), whose shards are in place.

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
    for name, dtype, attributes, dimensions, leading in (Sharded(*fields) for fields in sharded):
        shape = tuple(frame.sizes[dimension] for dimension in dimensions)
        layout = _layout(shape[-2:], np.dtype(dtype), leading)
        zarr.create_array(
            memory,
            name=name,
            shape=shape,
            dtype=dtype,
            dimension_names=dimensions,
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
