"""Kohonen's self-organising map, trained in batch."""

import numpy as np


def fit_som(samples: np.ndarray, shape: tuple[int, int], epochs: int = 40) -> np.ndarray:
    """The nodes (rows x columns, features) of a rectangular map of `samples` (samples, features).

    The nodes start on the plane of the two leading principal components, so nothing is random. The Gaussian
    neighbourhood shrinks until the last epochs are nearly those of k-means.
    """
    centre = samples.mean(axis=0)
    centred = samples - centre
    places = np.indices(shape).reshape(2, -1).T
    variances, axes = np.linalg.eigh(np.atleast_2d(centred.T @ centred) / len(samples))
    plane = (axes * np.sqrt(variances.clip(0))).T[::-1][:2]
    longer_side_first = (2 * (places + 0.5) / shape - 1)[:, np.argsort(shape)[::-1]]
    nodes = (longer_side_first[:, : len(plane)] @ plane).astype(samples.dtype)

    squared_steps = ((places[:, None] - places) ** 2).sum(axis=2)
    for radius in np.geomspace(max(shape) / 2, 0.25, epochs):
        won = (nearest_node(centred, nodes) == np.arange(len(nodes))[:, None]).astype(samples.dtype)
        pull = (
            np.exp(-squared_steps / (2 * radius**2)) + 1e-12
        )  # A node far from every winner still has a mean.
        nodes = (pull @ (won @ centred) / (pull @ won.sum(axis=1))[:, None]).astype(samples.dtype)
    return nodes + centre


def nearest_node(samples: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """For each sample, the number of the node at the least Euclidean distance."""
    return np.argmin((nodes**2).sum(axis=1) - 2 * (samples @ nodes.T), axis=1)
