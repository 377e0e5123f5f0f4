"""Networks and trees as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from oceancarbon.learning.committee import Committee
from oceancarbon.learning.network import Trainee, committee_of
from oceancarbon.learning.trees import Forest

Arrays = Mapping[str, np.ndarray]
_PARTS = [part.name for part in fields(Trainee)]


def network_arrays(name: str, members: Sequence[Trainee]) -> dict[str, np.ndarray]:
    """For networks of one shape."""
    return {f"{name}_{part}": np.array([getattr(member, part) for member in members]) for part in _PARTS}


def load_networks(arrays: Arrays, name: str) -> Committee:
    members = [Trainee(*parts) for parts in zip(*(arrays[f"{name}_{part}"] for part in _PARTS), strict=True)]
    return committee_of(members, members[0].x_centre[None])


def tree_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def load_trees(array: np.ndarray) -> Forest:
    return Forest.from_lightgbm(array.tobytes().decode())
