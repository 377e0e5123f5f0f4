"""Seeded properties of the regridder, on rough fields with gaps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oceancarbon.readers.regrid import Grid, Regridder

GRID = Grid(10)


@given(st.sampled_from([2, 3, 4, 7.5, 10, 15, 30]), st.integers(0, 2**32), st.floats(0, 0.9))
def test_values_stay_within_the_sources_and_ignore_its_order(step, seed, gaps):
    source, random = Grid(step), np.random.default_rng(seed)
    field = np.where(random.random(source.shape) < gaps, np.nan, random.uniform(5, 6, source.shape))
    result = Regridder(source.lat, source.lon, GRID)(field)
    assert not ((result < 5) | (result > 6)).any()
    rows, columns = map(random.permutation, source.shape)
    shuffled = Regridder(source.lat[rows], source.lon[columns] % 360, GRID)(field[np.ix_(rows, columns)])
    np.testing.assert_allclose(shuffled, result, rtol=1e-6)


@given(st.sampled_from([1.5, 2, 3, 4, 7.5, 10]), st.integers(0, 2**32), st.integers(-360, 360))
def test_a_finer_grid_keeps_its_area_mean_wherever_it_starts(step, seed, shift):
    source = Grid(step)
    field = np.random.default_rng(seed).lognormal(size=source.shape)
    result = Regridder(source.lat, source.lon + shift / 4, GRID)(field)
    mean = np.average(field, weights=source.area)
    assert np.average(result, weights=GRID.area) == pytest.approx(mean, rel=1e-5)
