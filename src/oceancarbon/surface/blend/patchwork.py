"""Small networks, one for each province. Provinces fade into each other, so they leave no seams."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans
from scipy.spatial.distance import cdist

from oceancarbon.learning.committee import Committee
from oceancarbon.learning.network import BLOCK_ROWS, Trainee, committee_of, new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.surface.method import Rows, feature_names

_BY_WATER, _BY_PLACE = ("sst", "sss", "mld", "z"), ("sst", "x", "y", "z")
_FADE = 0.5
"""A province's share ends where its centre is this many standard deviations further off than the nearest."""
_ROWS_PER_PROVINCE = 2000
_CLUSTERED_ROWS = 5000

_WAVES = 16
_WAVENUMBERS = np.array([12, 12, 18])
"""The spread of random plane waves (Tancik et al. 2020), with which small networks resolve fronts and coasts."""
_HIDDEN = (40, 20)
_FEWEST_STEPS = 500
_HUBER = 30
_DECAY = 0.22
"""Times the root of the number of provinces, since smaller ones overfit sooner."""


@dataclass(frozen=True, eq=False)
class Layout:
    """How rows become the networks' inputs and the provinces' shares."""

    names: np.ndarray
    typical: np.ndarray
    """Stands in for a missing value."""
    limits: np.ndarray
    """Beyond the range of the training rows, an input is held level."""
    has_gaps: np.ndarray
    waves: np.ndarray
    axes: np.ndarray
    """The inputs in which provinces are clusters."""
    axis_scales: np.ndarray
    centres: np.ndarray

    @classmethod
    def fit(cls, rows: Rows, provinces: int, by_water: bool, random: np.random.Generator) -> "Layout":
        names = ["x", "y", "z", *(name for name in feature_names(rows) if np.isfinite(rows[name]).any())]
        table = _table(rows, names)
        axes = np.array(
            [names.index(name) for name in (_BY_WATER if by_water else _BY_PLACE) if name in names]
        )
        spread = np.nanstd(table[axes], axis=1)
        layout = cls(
            names=np.array(names),
            typical=np.nanmean(table, axis=1, dtype=float).astype(np.float32),
            limits=np.array([np.nanmin(table, axis=1), np.nanmax(table, axis=1)]),
            has_gaps=np.isnan(table).any(axis=1),
            waves=random.normal(0, _WAVENUMBERS, (_WAVES, 3)).astype(np.float32),
            axes=axes,
            axis_scales=np.where(spread > 0, spread, 1),
            centres=np.empty(0),
        )
        points = layout.points(layout.inputs(rows))
        count = np.clip(len(points) // _ROWS_PER_PROVINCE, 1, provinces).item()
        centres, _ = kmeans(random.choice(points, _CLUSTERED_ROWS), count, iter=1, rng=random)
        return replace(layout, centres=centres)

    def inputs(self, rows: Rows) -> np.ndarray:
        """(inputs, rows)."""
        table = _table(rows, self.names.tolist())
        # Not a matrix product, whose rounding may depend on the number of rows.
        phases = sum(self.waves[:, [axis]] * table[axis] for axis in range(3))
        missing = np.isnan(table)
        np.copyto(table, self.typical[:, None], where=missing)
        table.clip(*self.limits[:, :, None], out=table)
        return np.concatenate(
            [table, missing[self.has_gaps], np.sin(phases), np.cos(phases)], dtype=np.float64
        )

    def points(self, inputs: np.ndarray) -> np.ndarray:
        return inputs[self.axes].T / self.axis_scales

    def shares(self, inputs: np.ndarray) -> np.ndarray:
        """(provinces, rows). A row's shares sum to one, and most are zero."""
        distance = cdist(self.centres, self.points(inputs))
        shares = np.maximum(distance.min(axis=0) + _FADE - distance, 0) ** 2
        return shares / shares.sum(axis=0)


def _table(rows: Rows, names: list[str]) -> np.ndarray:
    columns = {**rows, **dict(zip("xyz", unit_vectors(rows["lat"], rows["lon"]).T, strict=True))}
    return np.array([columns[name] for name in names], np.float32)


@dataclass(frozen=True, eq=False)
class Patchwork:
    layout: Layout
    networks: list[Trainee]

    @classmethod
    def fit(
        cls,
        rows: Rows,
        target: np.ndarray,
        provinces: int,
        by_water: bool,
        epochs: int,
        random: np.random.Generator,
    ) -> "Patchwork":
        """Provinces are clusters of water masses if `by_water`, else of places."""
        layout = Layout.fit(rows, provinces, by_water, random)
        inputs = layout.inputs(rows)
        networks = []
        for share in layout.shares(inputs):
            x, y, seed = inputs[:, share > 0].T, target[share > 0], int(random.integers(2**31))
            network = fit_minibatch(
                new_trainee(x, y, _HIDDEN, seed),
                x,
                y,
                steps=_FEWEST_STEPS + epochs * len(y) // BLOCK_ROWS,
                weight=np.sqrt(share[share > 0]),
                huber=_HUBER,
                decay=_DECAY * np.sqrt(len(layout.centres)),
                seed=seed,
            )
            networks.append(network)
        return cls(layout, networks)

    @cached_property
    def _committees(self) -> list[Committee]:
        return [committee_of([network], network.x_centre[None]) for network in self.networks]

    def predict(self, rows: Rows) -> np.ndarray:
        inputs = self.layout.inputs(rows)
        total = np.zeros(inputs.shape[1])
        for committee, share in zip(self._committees, self.layout.shares(inputs), strict=True):
            committee.add_predictions(
                inputs, np.arange(len(inputs)), np.flatnonzero(share), share, total, "float32"
            )
        return total

    def to_arrays(self) -> dict[str, Any]:
        networks = {
            field.name: [getattr(each, field.name) for each in self.networks] for field in fields(Trainee)
        }
        return asdict(self.layout) | networks

    @classmethod
    def from_arrays(cls, arrays: Rows) -> "Patchwork":
        layout = Layout(*(arrays[field.name] for field in fields(Layout)))
        return cls(layout, [*map(Trainee, *(arrays[field.name] for field in fields(Trainee)))])
