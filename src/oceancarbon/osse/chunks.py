"""The product's large arrays. Each run writes its own Zarr chunks, and a version takes them over unread."""

from typing import Any

import numpy as np
from numcodecs import Blosc
from zarr.codecs import BloscCodec

from oceancarbon.osse.truth.layout import Layout

_VALUES_PER_CHUNK = 1_000_000
_BLOSC = Blosc("zstd", 1, Blosc.SHUFFLE)
ENCODING: dict[str, Any] = {
    "dtype": "float32",
    "fill_value": np.nan,
    "compressors": [BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")],
}


def encode_maps(layout: Layout, values: np.ndarray) -> bytes:
    """One chunk, from (..., cells)."""
    return bytes(_BLOSC.encode(layout.cells.to_map(values).astype("<f4")))


def decode_map(layout: Layout, chunk: bytes) -> np.ndarray:
    return np.frombuffer(_BLOSC.decode(chunk), "<f4")[layout.cells.ocean.ravel()]


def field_chunks(layout: Layout) -> range:
    """The first step of each chunk of a whole field."""
    steps = len(layout.timeline)
    return range(0, steps, int(np.clip(_VALUES_PER_CHUNK // layout.cells.ocean.size, 1, steps)))


def encode_field(layout: Layout, field: np.ndarray) -> list[bytes]:
    starts = field_chunks(layout)
    parts = (field[start : start + starts.step] for start in starts)
    return [encode_maps(layout, np.pad(part, [(0, starts.step - len(part)), (0, 0)])) for part in parts]
