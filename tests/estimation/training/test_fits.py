import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.estimation.predictors import derive, network_inputs
from oceancarbon.estimation.training.anthropogenic import fit_anthropogenic
from oceancarbon.estimation.training.bottles import target
from oceancarbon.estimation.training.config import NetworkSettings
from oceancarbon.estimation.training.networks import fit_networks
from oceancarbon.estimation.training.regressions import GRID, fit_nodes, fit_regressions
from oceancarbon.estimation.training.uncertainty import ErrorSums, uncertainty_table


def test_planted_anthropogenic_carbon_is_recovered(bottles, planted_cant):
    cant = fit_anthropogenic(bottles, steps=600, seed=0)
    column = cant[np.searchsorted(GRID.lon, 210), np.searchsorted(GRID.lat, 20)]
    np.testing.assert_allclose(
        column[GRID.depth <= 3000], planted_cant(GRID.depth[GRID.depth <= 3000]), atol=4
    )


def test_a_short_record_cannot_give_anthropogenic_carbon(bottles):
    with pytest.raises(InputError, match="anthropogenic: bundled"):
        fit_anthropogenic(bottles[bottles["year"] > 2010], steps=100, seed=0)


def test_networks_of_a_table_from_one_region_serve_both(bottles):
    pacific = bottles[bottles["lon"] < -100]
    values = target(pacific, "alkalinity")
    atlantic, other = fit_networks(
        pacific, "alkalinity", values, {16: NetworkSettings(hidden=[5], steps=2000)}, 0
    )[16]
    x = network_inputs(derive(pacific), "alkalinity", 16)
    assert np.std(other.predict(x) - values) == pytest.approx(2, rel=0.1)
    np.testing.assert_array_equal(atlantic.predict(x), other.predict(x))


def test_regressions_find_each_regions_own_line(bottles):
    regressions = fit_regressions(bottles, "alkalinity", target(bottles, "alkalinity"), [16])
    intercept, slope = regressions.local_coefficients(16, *regressions.locate([-30, -150], 20, 300))
    np.testing.assert_allclose(slope, 50, atol=1.5)
    np.testing.assert_allclose(intercept + 35 * slope, [2350, 2330], atol=0.5)


def window_by_the_book(node, place, terms):
    east = ((place[:, 0] - node[0] + 180) % 360 - 180) * np.cos(np.radians(node[1]))
    north, down = place[:, 1] - node[1], place[:, 2] - node[2]
    weight = np.maximum(5, (10 * down / (100 + node[2])) ** 2 + east**2 + 4 * north**2) ** -2.0
    for scale in 2 ** np.arange(10):
        around = (np.abs(east) <= 30 * scale) & (np.abs(north) <= 15 * scale)
        level = around & (np.abs(down) <= scale * (100 + node[2] / 10))
        own = np.average(place[level, 3], weights=weight[level]) if level.any() else np.nan
        inside = level | (around & (np.abs(place[:, 3] - own) <= 0.1 * scale))
        if inside.sum() >= 100:
            break
    root = np.sqrt(weight[inside])
    design = np.column_stack([np.ones(len(terms)), terms[:, :-1]])[inside]
    return np.linalg.lstsq(design * root[:, None], terms[inside, -1] * root, rcond=None)[0], scale


def test_windows_widening_and_weights_match_a_plain_least_squares_fit():
    random = np.random.default_rng(0)
    place = random.uniform([-60, -20, 0, 1026], [60, 40, 1500, 1028], (4000, 4))
    terms = random.normal(size=(4000, 3))
    nodes = np.array(
        [[355.5, 10.5, 0], [355.5, 10.5, 1000], [355.5, 10.5, 5000], [5.5, 70.5, 200], [180.5, 0.5, 50]]
    )
    expected, scales = zip(*(window_by_the_book(node, place, terms) for node in nodes), strict=True)
    assert min(scales) == 1 and len(set(scales)) > 2
    np.testing.assert_allclose(fit_nodes(nodes, place, terms, np.zeros(2)), expected, atol=1e-9)


@pytest.fixture
def errors_by_fold():
    random = np.random.default_rng(0)
    depth, salinity = random.uniform(0, 3500, 90_000), random.uniform(34, 35, 90_000)
    fold = np.arange(90_000) % 3
    return ErrorSums(depth, salinity, fold, 3), random.normal(0, 10 - depth / 500), fold


def test_the_table_gives_the_sigma_of_normal_errors(errors_by_fold):
    sums, errors, _ = errors_by_fold
    table = uncertainty_table({7: sums.of(errors)})
    np.testing.assert_allclose(table.interpolate(7, [300, 1000, 2000], 34.5), [9.4, 8, 6], rtol=0.07)


def test_the_table_never_sees_the_fold_that_it_scores(errors_by_fold):
    sums, errors, fold = errors_by_fold
    spoilt = {7: sums.of(np.where(fold == 1, 1000, errors))}
    clean = {7: sums.of(errors)}
    np.testing.assert_array_equal(
        uncertainty_table(spoilt, spoilt, 1).rmse, uncertainty_table(clean, clean, 1).rmse
    )


def test_measurements_set_the_level_of_a_table_from_calculated_values(errors_by_fold):
    sums, errors, _ = errors_by_fold
    measured = np.where(np.arange(errors.size) < 9000, errors / 2, np.nan)
    table = uncertainty_table({7: sums.of(errors)}, {7: sums.of(measured)})
    assert table.interpolate(7, 1000, 34.5)[0] == pytest.approx(4, rel=0.07)
