"""How a map's errors go together across space and time, which decides how far they cancel in a total."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft, sparse
from scipy.optimize import nnls

from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import EARTH_RADIUS_KM, unit_vectors
from oceancarbon.surface.method import Rows, month_numbers, take

LENGTHS_KM = np.array([250, 750, 2500, 10_000])
MEMORIES_MONTHS = np.array([1.5, 12, np.inf])

_LAGS = (0, 1, 2, 3, 5, 8, 12, 18, 27, 48, 90)
_PAIRS = 150_000
"""Of each trial and lag."""
_LARGEST_ERROR = 6
"""In uncertainties. Otherwise a handful of estuaries would decide the fit."""
_BOXES = Grid(2)


@dataclass(frozen=True)
class ErrorCovariance:
    """Of errors divided by their uncertainty: the sum of weights[i][j] exp(-chord / length i - lag / memory j).

    `nugget` is the variance that a cell and month shares with no other.
    """

    weights: list[list[float]]
    nugget: float

    @classmethod
    def fit(cls, rows: Rows, trials: Iterable[Rows], seed: int) -> "ErrorCovariance":
        """Least squares on random pairs. Each trial has `row` (of `rows`), `error` and `uncertainty`.

        Pairs stay within a trial, since a map's errors all come from one fit.
        """
        random, size = np.random.default_rng(seed), len(LENGTHS_KM) * len(MEMORIES_MONTHS)
        gram, moments, squares = np.eye(size), np.zeros(size), []
        dates, vectors = month_numbers(rows), unit_vectors(rows["lat"], rows["lon"]).astype(np.float32)
        for unsorted in trials:
            trial = take(unsorted, np.argsort(dates[unsorted["row"]], kind="stable"))
            error = (trial["error"] / trial["uncertainty"]).clip(-_LARGEST_ERROR, _LARGEST_ERROR)
            months, places = dates[trial["row"]], vectors[trial["row"]]
            squares.append(error**2)
            for lag in _LAGS:
                first, second = _pairs(months, lag, random)
                in_space = _by_length(places.take(first, axis=0) - places.take(second, axis=0)).astype(float)
                in_time = np.exp(-lag / MEMORIES_MONTHS)
                gram += np.kron(in_space @ in_space.T, np.outer(in_time, in_time))
                moments += np.kron(in_space @ (error[first] * error[second]), in_time)
        root = np.linalg.cholesky(gram)
        weights, _ = nnls(root.T, np.linalg.solve(root, moments))
        nugget = max(float(np.concatenate(squares).mean() - weights.sum()), 0.0)
        return cls(weights.reshape(len(LENGTHS_KM), -1).tolist(), nugget)

    def of_sums(self, sizes: np.ndarray, months: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """The covariance (months, months) of sums over cells, whose uncertainties are `sizes` (months, cells).

        Cells are gathered in 2° boxes. Along a parallel the sum over all pairs is then a convolution.
        """
        box = np.ravel_multi_index(_BOXES.index(lat, lon), _BOXES.shape)
        gather = sparse.csc_array(
            (np.ones(len(box)), box, np.arange(len(box) + 1)), (_BOXES.area.size, len(box))
        )
        waves = fft.rfft((gather @ sizes.T).reshape(*_BOXES.shape, -1), axis=1).transpose(1, 0, 2)
        lags = np.abs(months[:, None] - months)
        covariance = np.diag(self.nugget * np.square(sizes, dtype=float).sum(axis=1))
        for part in (np.ascontiguousarray(waves.real), np.ascontiguousarray(waves.imag)):
            for spectrum, weights in zip(_spectra(), self.weights, strict=True):
                in_space = np.tensordot(part, spectrum @ part, axes=((0, 1), (0, 1)))
                covariance += in_space * (np.exp(-lags[..., None] / MEMORIES_MONTHS) @ weights)
        return covariance


def _pairs(months: np.ndarray, lag: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Random pairs of different rows that lie `lag` apart in the sorted `months`."""
    start, stop = np.searchsorted(months, [months + lag, months + lag + 1])
    first = np.repeat(np.flatnonzero(stop > start), np.clip(_PAIRS // len(months), 1, 20))
    second = random.integers(start[first], stop[first])
    return first[first != second], second[first != second]


def _by_length(steps: np.ndarray) -> np.ndarray:
    """(lengths, ...) from differences (..., 3) of unit vectors."""
    chord = np.sqrt(np.einsum("...i,...i", steps, steps))
    return np.exp(np.multiply.outer((-EARTH_RADIUS_KM / LENGTHS_KM).astype(chord.dtype), chord))


@cache
def _spectra() -> np.ndarray:
    """(lengths, zonal wavenumbers, parallels, parallels), weighted so that Parseval's sum needs only half."""
    lat, lon = np.meshgrid(_BOXES.lat, _BOXES.lon, indexing="ij")
    places = unit_vectors(lat.ravel(), lon.ravel()).reshape(*_BOXES.shape, 3)
    spectra = fft.rfft(_by_length(places[:, None, :1] - places), norm="forward").real
    spectra[..., 1:-1] *= 2
    return np.ascontiguousarray(spectra.transpose(0, 3, 1, 2))
