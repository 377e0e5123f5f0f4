"""Locally interpolated regressions (Dias and Carter 2025, section 2.1.1).

Each node of a grid gets a weighted least-squares fit to the bottles of its region that lie in a window:
within 15° of latitude, 30°/cos(latitude) of longitude, and either 100 + z/10 m of depth or 0.1 kg/m³ of
density. A window with fewer than 100 bottles is doubled until it has them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numba import njit
from scipy.spatial import KDTree

from oceancarbon.estimation.equations import predictors_of
from oceancarbon.estimation.fields import Grid, Regressions
from oceancarbon.estimation.predictors import density, derive
from oceancarbon.estimation.regions import in_atlantic
from oceancarbon.estimation.training.bottles import FEWEST_ROWS
from oceancarbon.readers.sphere import unit_vectors

_DEPTHS = [
    0,
    10,
    20,
    30,
    50,
    75,
    100,
    125,
    150,
    200,
    250,
    *range(300, 1501, 100),
    1750,
    *range(2000, 5501, 500),
]
GRID = Grid(np.arange(-4.5, 361, 5), np.arange(-84.5, 86, 5), np.array(_DEPTHS, float))

# Nodes farther than this from any bottle of their region, mostly on land, take the nearest fit.
_REACH_DEGREES = 8.0

# A predictor that hardly varies in a window is treated as this noisy, which keeps its slope finite.
_NOISE = {"salinity": 0.01, "theta": 0.05, "aou": 1.0, "nitrate": 0.2, "phosphate": 0.02, "silicate": 0.5}

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp"})


def fit_regressions(
    bottles: pd.DataFrame, variable: str, values: np.ndarray, equations: Sequence[int]
) -> Regressions:
    """The equations' coefficients at every node near a bottle that has `values`."""
    bottles, values = bottles[np.isfinite(values)], values[np.isfinite(values)]
    derived = derive(bottles, "lir")
    sigma = density(derived["salinity"], derived["theta"], 0.0)
    place = np.column_stack([bottles["lon"], bottles["lat"], bottles["depth"], sigma])
    atlantic = in_atlantic(bottles["lon"], bottles["lat"])
    nodes = {flag: _nodes_near(place[atlantic == flag]) for flag in np.unique(atlantic).tolist()}
    coefficients = {}
    for equation in equations:
        names = predictors_of(variable, equation)
        terms = np.column_stack([*(derived[name] for name in names), values])
        complete, noise = np.isfinite(terms).all(axis=1), np.array([_NOISE[name] for name in names])
        fits = []
        for flag, positions in nodes.items():
            rows = complete & (atlantic == flag)
            rows = rows if rows.sum() >= FEWEST_ROWS else complete
            fits.append(fit_nodes(positions, place[rows], terms[rows], noise))
        coefficients[equation] = np.concatenate(fits).astype(np.float32)
    flags = np.repeat(list(nodes), [len(positions) for positions in nodes.values()])
    return Regressions.from_nodes(np.concatenate(list(nodes.values())), flags, coefficients)


def _nodes_near(place: np.ndarray) -> np.ndarray:
    """(lon, lat, depth) of the columns near bottles, each down to the first level below the deepest."""
    stations = pd.DataFrame(place[:, :3].round(), columns=["lon", "lat", "depth"])
    deepest = stations.groupby(["lon", "lat"], as_index=False)["depth"].max().to_numpy()
    columns = GRID.points().reshape(-1, len(GRID.depth), 3)
    near = KDTree(_on_sphere(deepest)).query_ball_point(_on_sphere(columns[:, 0]), np.radians(_REACH_DEGREES))
    return np.concatenate(
        [
            column[: np.searchsorted(GRID.depth, deepest[found, 2].max()) + 2]
            for column, found in zip(columns, near, strict=True)
            if found
        ]
    )


def _on_sphere(place: np.ndarray) -> np.ndarray:
    return unit_vectors(lat=place[:, 1], lon=place[:, 0])


def fit_nodes(nodes: np.ndarray, place: np.ndarray, terms: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The intercept and slopes at each of `nodes` (lon, lat, depth); a column's nodes should be adjacent.

    For each bottle, `place` is (lon, lat, depth, density) and `terms` the predictors and then the target.
    """
    order = np.argsort(place[:, 1], kind="stable")
    centre = terms.mean(axis=0)
    design = np.column_stack([np.ones(len(terms)), terms - centre])[order]
    moments = _window_moments(nodes, np.ascontiguousarray(place[order].T), design)
    ridge = np.diag(np.r_[0, noise**2])
    solved = np.linalg.solve(moments[:, :-1, :-1] + ridge, moments[:, :-1, -1:])[..., 0]
    solved[:, 0] += centre[-1] - solved[:, 1:] @ centre[:-1]
    return solved


@_kernel
def _window_moments(nodes: np.ndarray, place: np.ndarray, design: np.ndarray) -> np.ndarray:
    """At each node, the weighted mean of the products of the design's columns."""
    moments = np.empty((len(nodes), design.shape[1], design.shape[1]))
    for i in range(len(nodes)):
        lon, lat, depth = nodes[i]
        if i == 0 or lon != nodes[i - 1, 0] or lat != nodes[i - 1, 1]:
            column = _gather(lon, lat, 1.0, place, design)
        scale, (near, lines) = 1.0, column
        weight = _weights(depth, scale, near)
        while np.count_nonzero(weight) < min(FEWEST_ROWS, len(design)):
            scale *= 2
            near, lines = _gather(lon, lat, scale, place, design)
            weight = _weights(depth, scale, near)
        total = weight.sum()
        for j in range(len(lines)):
            for k in range(j + 1):
                product = 0.0
                for row in range(len(weight)):
                    product += weight[row] * lines[j, row] * lines[k, row]
                moments[i, j, k] = moments[i, k, j] = product / total
    return moments


@_kernel
def _gather(
    lon: float, lat: float, scale: float, place: np.ndarray, design: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For the bottles in a horizontal window: (squared distance, depth, density), and their design."""
    first = np.searchsorted(place[1], lat - 15 * scale)
    last = np.searchsorted(place[1], lat + 15 * scale, "right")
    east = place[0, first:last] - lon
    east = (east - 360 * np.rint(east / 360)) * np.cos(np.radians(lat))
    inside = np.flatnonzero(np.abs(east) <= 30 * scale)
    near, lines = np.empty((3, len(inside))), np.empty((design.shape[1], len(inside)))
    for n, found in enumerate(inside):
        row = first + found
        near[0, n] = east[found] ** 2 + 4 * (place[1, row] - lat) ** 2
        near[1, n], near[2, n] = place[2, row], place[3, row]
        for j in range(len(lines)):
            lines[j, n] = design[row, j]
    return near, lines


@_kernel
def _weights(depth: float, scale: float, near: np.ndarray) -> np.ndarray:
    """Each bottle's weight, which is zero outside the window, and capped near the node.

    The node's density is the weighted mean of the bottles in its depth window.
    """
    distance, depths, densities = near[0], near[1], near[2]
    reach = scale * (100 + depth / 10)
    weight = np.empty(len(distance))
    total = weighted = 0.0
    for row in range(len(weight)):
        gap = depths[row] - depth
        weight[row] = 1 / max(5.0, (10 * gap / (100 + depth)) ** 2 + distance[row]) ** 2
        counts = (abs(gap) <= reach) & (densities[row] > 0)
        total += weight[row] if counts else 0.0
        weighted += weight[row] * densities[row] if counts else 0.0
    own = weighted / total
    for row in range(len(weight)):
        inside = (abs(depths[row] - depth) <= reach) | (abs(densities[row] - own) <= 0.1 * scale)
        weight[row] = weight[row] if inside else 0.0
    return weight
