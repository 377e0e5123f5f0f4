import numpy as np
import pytest
from scipy.spatial.distance import cdist

from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.surface.uncertainty.covariance import LENGTHS_KM, MEMORIES_MONTHS, ErrorCovariance


def scattered(count, random):
    grid = Grid(2)
    row, column = np.divmod(random.choice(grid.area.size, count, replace=False), grid.shape[1])
    lat, lon = grid.lat[row], grid.lon[column]
    return lat, lon, 6371 * cdist(*[unit_vectors(lat, lon)] * 2)


def test_sums_equal_the_sum_over_all_pairs():
    random = np.random.default_rng(0)
    lat, lon, km = scattered(400, random)
    weights, sizes, months = random.random((4, 3)), random.random((3, 400)), np.array([0, 1, 14])
    expected = np.diag(0.3 * (sizes**2).sum(axis=1))
    for (i, j), weight in np.ndenumerate(weights):
        in_time = np.exp(-np.abs(months[:, None] - months) / MEMORIES_MONTHS[j])
        expected += weight * in_time * (sizes @ np.exp(-km / LENGTHS_KM[i]) @ sizes.T)
    np.testing.assert_allclose(
        ErrorCovariance(weights.tolist(), 0.3).of_sums(sizes, months, lat, lon), expected
    )


def test_the_fit_finds_a_planted_covariance():
    """Half the variance reaches 750 km and never changes; the rest is noise."""
    random = np.random.default_rng(0)
    lat, lon, km = scattered(1500, random)
    root, months = np.linalg.cholesky(0.5 * np.exp(-km / 750)), np.repeat(np.arange(24), 1500)
    rows = {
        "lat": np.tile(lat, 24),
        "lon": np.tile(lon, 24),
        "year": 2000 + months // 12,
        "month": months % 12 + 1,
    }

    def trial():
        error = np.tile(root @ random.normal(size=1500), 24) + random.normal(0, 0.5**0.5, len(months))
        return {"row": np.arange(len(months)), "error": 3 * error, "uncertainty": np.full(len(months), 3)}

    fitted = ErrorCovariance.fit(rows, [trial() for _ in range(6)], seed=0)
    for distance in (300, 750, 1500):
        found = np.exp(-distance / LENGTHS_KM) @ fitted.weights @ np.exp(-12 / MEMORIES_MONTHS)
        assert found == pytest.approx(0.5 * np.exp(-distance / 750), abs=0.04)
    assert fitted.nugget + np.sum(fitted.weights) == pytest.approx(1, abs=0.06)
