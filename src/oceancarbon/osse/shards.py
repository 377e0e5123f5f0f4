"""The product's large arrays. Each run writes its own shards, and a version takes them over unread."""

from collections.abc import Iterator

import numpy as np

from oceancarbon.osse.truth.layout import Layout
from oceancarbon.store.shards import decode_shard, encode_shard

_VALUES_PER_SHARD = 2_000_000


def encode_map(layout: Layout, values: np.ndarray) -> bytes:
    """From (cells,). Further dimensions of length one would give the same bytes."""
    return encode_shard(layout.cells.to_map(values).astype(np.float32), ())


def decode_map(layout: Layout, shard: bytes) -> np.ndarray:
    ocean = layout.cells.ocean
    return np.asarray(decode_shard(shard, ocean.shape, np.float32, ())[ocean])


def field_shards(layout: Layout) -> range:
    """The first step of each shard of a whole field."""
    steps = len(layout.timeline)
    return range(0, steps, int(np.clip(_VALUES_PER_SHARD // layout.cells.ocean.size, 1, steps)))


def encode_field(layout: Layout, field: np.ndarray) -> Iterator[bytes]:
    starts = field_shards(layout)
    for start in starts:
        yield encode_shard(layout.cells.to_map(field[start : start + starts.step]), (starts.step,))
