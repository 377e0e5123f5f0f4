from itertools import product

import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator

from oceancarbon.estimation.uncertainty import UncertaintyTable

CORNERS = list(product([0, 6000], [0, 50]))


@pytest.mark.parametrize(
    "nodes",
    [
        CORNERS,
        list(product([0, 50, 300, 6000], [0, 33, 35, 50])),
        np.vstack([CORNERS, np.random.default_rng(0).uniform([0, 0], [6000, 50], (30, 2))]),
    ],
    ids=["corners", "rectangular", "scattered"],
)
def test_interpolation_is_scipys_and_the_sides_hold(nodes):
    random = np.random.default_rng(1)
    rmse = random.uniform(1, 20, (len(nodes), 16))
    points = np.vstack([random.uniform([-100, -1], [6500, 55], (1000, 2)), nodes])
    equations = random.integers(1, 17, len(points))
    expected = LinearNDInterpolator(nodes, rmse)(np.clip(points, 0, [6000, 50]))[
        np.arange(len(points)), equations - 1
    ]
    np.testing.assert_allclose(
        UncertaintyTable.from_nodes(nodes, rmse).interpolate(equations, *points.T), expected, 1e-9
    )


def test_no_equation_or_no_salinity_gives_no_uncertainty():
    table = UncertaintyTable.from_nodes(CORNERS, np.ones((4, 16)))
    np.testing.assert_array_equal(table.interpolate([0, 1, 1], 10, [35, np.nan, 35]), [np.nan, np.nan, 1])
