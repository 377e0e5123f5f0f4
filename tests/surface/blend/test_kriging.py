import numpy as np
import pytest
from scipy import sparse

from oceancarbon.surface.blend.kriging import Kriging, _bases


def points(lat, lon, year=2010, month=6):
    columns = np.broadcast_arrays(np.atleast_1d(lat), lon, year, month)
    return dict(zip(("lat", "lon", "year", "month"), columns, strict=True))


def test_it_equals_simple_kriging_with_the_implied_covariance():
    random = np.random.default_rng(0)
    seen, wanted = (
        points(random.uniform(40, 46, n), random.uniform(175, 190, n), 2010, random.integers(1, 13, n))
        for n in (300, 50)
    )
    residuals = random.normal(5, 10, 300)
    kriging = Kriging.fit(seen, residuals)
    a, b = (
        sparse.hstack([*_bases(rows, kriging.first_month, kriging.last_month)]) for rows in (seen, wanted)
    )
    expected = (b @ a.T) @ np.linalg.solve((a @ a.T).toarray() + np.eye(300), residuals)
    np.testing.assert_allclose(kriging.predict(wanted), expected, atol=0.15)


def test_an_anomaly_fades_with_distance_and_time():
    lat, lon = np.meshgrid(np.arange(-3, 4), np.arange(177, 184))
    kriging = Kriging.fit(points(lat.ravel(), lon.ravel()), np.full(49, 20.0))
    here, east, west, far = kriging.predict(points([0, 0, 0, 50], [180, 179.999, -179.999, 0]))
    assert here == pytest.approx(20, abs=2)
    assert east == pytest.approx(west, abs=0.01)
    assert far == 0
    next_month, years_later = kriging.predict(points(0, 180, [2010, 2030], [7, 12]))
    assert 0.4 * here < next_month < here
    assert 0 < years_later < 0.15 * here


def test_a_pole_has_one_value():
    kriging = Kriging.fit(points([89.5, -89.5], [10, 10]), np.array([10.0, -10.0]))
    for pole in (90, -90):
        values = kriging.predict(points(pole, np.arange(-180, 181, 30)))
        assert np.ptp(values) < 1e-5 < 1 < abs(values[0])
