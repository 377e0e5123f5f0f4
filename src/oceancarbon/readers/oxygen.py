"""Oxygen without a declared unit, which may be in ml/l or mg/l as well as in µmol/kg."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.readers.options import unit_option

# No water holds this much in ml/l or mg/l, and only that of oxygen minima holds less in µmol/kg.
_LIMIT = 16
# Spikes and fill values must not pass for proof.
_SHARE_OF_SPIKES = 0.02
_MOST_BLOCKS = 32


def require_evident_unit(oxygen: Any, heading: str) -> None:
    """Refuse values that do not show themselves to be in µmol/kg. A lazy array is read only until they do."""
    low = high = np.intp(0)
    for values in _blocks(oxygen):
        low += np.count_nonzero((values > 0) & (values < _LIMIT))
        high += np.count_nonzero((values >= _LIMIT) & (values < 900) & ((values < 99) | (values >= 100)))
        if high > _SHARE_OF_SPIKES * low:
            return
    if low:
        raise InputError(
            f"{heading!r} has no unit and stays below {_LIMIT}, so it may be in ml/l, mg/l or umol/kg; "
            f"say which with {unit_option('oxygen', 'ml/l')}"
        )


def _blocks(values: Any) -> Iterator[np.ndarray]:
    """All the values, or some chunks of a lazy array, from anywhere in it."""
    if not getattr(values, "chunks", None):
        yield np.asarray(values)
        return
    blocks = values.data.blocks
    for place in np.random.default_rng(0).permutation(blocks.size)[:_MOST_BLOCKS]:
        yield np.asarray(blocks[tuple(map(int, np.unravel_index(place, blocks.shape)))])
