import numpy as np
import pytest

from oceancarbon.estimation import predictors

T90_PER_T68 = 1 / 1.00024


def test_check_values_of_fofonoff_and_millard_1983():
    theta = predictors.potential_temperature(40, 40 * T90_PER_T68, 10_000)
    assert theta / T90_PER_T68 == pytest.approx(36.89073, abs=1e-5)
    assert predictors.density(35, 25 * T90_PER_T68, 10_000) == pytest.approx(1062.53817, abs=1e-5)
    assert predictors.density(35, 5 * T90_PER_T68, 0) == pytest.approx(1027.67547, abs=1e-5)


def test_check_value_of_saunders_1981():
    assert predictors.pressure_from_depth(7321.45, 30) == pytest.approx(7500, abs=0.01)


def test_oxygen_saturation_is_that_of_weiss_1970():
    assert predictors.oxygen_utilisation(35, 10, 0, "lir") / 44.64 == pytest.approx(6.319, abs=1e-3)


def test_inverses_undo_their_functions():
    depth, lat, temperature = np.random.default_rng(0).uniform([0, -90, -2], [11_000, 90, 35], (200, 3)).T
    pressure = predictors.pressure_from_depth(depth, lat)
    np.testing.assert_allclose(predictors.depth_from_pressure(pressure, lat), depth, 1e-13)
    theta = predictors.potential_temperature(35, temperature, pressure)
    np.testing.assert_allclose(predictors.in_situ_temperature(35, theta, pressure), temperature, 0, 1e-7)


def test_longitude_inputs_are_exact_on_any_turn():
    lon = np.linspace(-800, 800, 3201)
    derived = predictors.derive({"lon": lon, "lat": 0, "depth": 0, "salinity": 35})
    np.testing.assert_allclose(derived["cos_lon"], np.cos(np.radians(lon - 20)), 0, 3e-15)
    np.testing.assert_allclose(derived["sin_lon"], np.sin(np.radians(lon - 20)), 0, 3e-15)
