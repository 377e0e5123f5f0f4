import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from oceancarbon.estimation.fields import AnthropogenicCarbon, Grid, Regressions

GRID = Grid(np.array([-10.0, 100, 101, 370]), np.array([-80.0, 0, 80]), np.array([0.0, 0.1, 30, 5000]))


def test_carbon_is_trilinear_within_the_grid_and_constant_beyond():
    random = np.random.default_rng(0)
    cant = random.uniform(0, 60, GRID.shape)
    points = np.vstack([random.uniform([0, -90, -5], [360, 90, 7000], (500, 3)), GRID.points()[12:36]])
    within = np.clip(points, GRID.points().min(axis=0), GRID.points().max(axis=0))
    expected = RegularGridInterpolator((GRID.lon, GRID.lat, GRID.depth), cant)(within) * np.expm1(
        0.018989 * 23
    )
    np.testing.assert_allclose(AnthropogenicCarbon(GRID, cant).change(*points.T, 2025), expected, 1e-12)


def test_a_missing_coordinate_or_date_gives_no_carbon():
    arguments = np.where(np.eye(4), np.nan, [10, 10, 10, 2020])
    assert np.isnan(AnthropogenicCarbon(GRID, np.ones(GRID.shape)).change(*arguments)).all()


def test_regressions_never_borrow_across_central_america():
    nodes = [(lon, lat, depth) for lon in (265, 275, 285) for lat in (5, 15) for depth in (0, 100)]
    atlantic = np.array([lon >= 275 and lat == 15 for lon, lat, _ in nodes])
    table = np.column_stack([np.where(atlantic, 1.0, 2.0), np.zeros(len(nodes))])
    table[0] = np.nan
    regressions = Regressions.from_nodes(nodes, atlantic, {16: table})
    caribbean_then_pacific = regressions.locate([279, 277, 265], [11, 11, 5], 0)
    assert regressions.local_coefficients(16, *caribbean_then_pacific)[0] == pytest.approx([1, 2, 2])
