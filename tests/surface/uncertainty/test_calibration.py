import numpy as np
import pytest

from oceancarbon.surface.uncertainty.calibration import ErrorModel, distance_km
from oceancarbon.surface.uncertainty.trials import calibrate, withheld_by_trial


@pytest.fixture(scope="module")
def planted():
    """Errors of 5 µatm in warm water and 15 in cold, twice that at 2000 km."""
    random, count = np.random.default_rng(0), 20_000
    rows = {"year": random.integers(2000, 2008, count), "sst": random.uniform(0, 30, count)}

    def trial(distance):
        size = np.where(rows["sst"] > 15, 5, 15) * (1 + distance / 2000)
        errors = {"error": random.normal(0, size), "distance": distance, "months_ahead": np.zeros(count)}
        return errors | {"row": np.arange(count)}

    return rows, {"0": trial(np.zeros(count)), "blocks-0": trial(random.uniform(0, 1500, count))}


def test_sizes_and_their_growth_are_recovered(planted):
    model = ErrorModel.from_files(calibrate(*planted, None, seed=0).to_files())
    sizes = model.predict({"sst": np.array([25, 5, 25, 5])}, np.array([0, 0, 2000, 2000]), 0)
    np.testing.assert_allclose(sizes, [5, 15, 10, 30], rtol=0.12)


def test_no_error_at_a_scored_row_reaches_its_calibration(planted):
    rows, trials = planted
    unseen = rows["year"] == 2003
    spoiled = {name: errors | {"error": errors["error"] + 500 * unseen} for name, errors in trials.items()}
    assert calibrate(rows, spoiled, unseen, seed=0) == calibrate(rows, trials, unseen, seed=0)


def test_distance_crosses_the_date_line():
    observed = {"lat": np.array([0.0, 60.0]), "lon": np.array([179.5, 0.0])}
    distances = distance_km(
        observed, {"lat": np.array([0.0, 0.0, 90.0]), "lon": np.array([179.5, -179.5, 0.0])}
    )
    np.testing.assert_allclose(distances, [0, 111.195, 30 * 111.195], rtol=1e-4)


def test_trials_withhold_whole_years_whole_blocks_and_the_last_months():
    random, count = np.random.default_rng(0), 5000
    months = random.integers(12 * 2000, 12 * 2009 + 8, count)
    rows = {"lat": random.uniform(-80, 80, count), "lon": random.uniform(-180, 180, count)}
    trials = withheld_by_trial(rows | {"year": months // 12, "month": months % 12 + 1}, 4, 3, 2)
    assert list(trials) == ["0", "1", "2", "3", "blocks-0", "blocks-1", "blocks-2", "final-years"]
    assert set(months[trials["1"]] // 12) == {2001, 2005, 2009}
    assert set(months[trials["final-years"]]) == set(range(12 * 2007 + 8, 12 * 2009 + 8))
    block = 100 * ((rows["lat"] + 90) // 20) + rows["lon"] // 20
    assert sum(len(set(block[trials[f"blocks-{fold}"]])) for fold in range(3)) == len(set(block))


def test_trials_that_leave_too_little_are_not_run():
    rows = {
        "lat": np.full(8, 1.0),
        "lon": np.full(8, 1.0),
        "year": np.tile([2000, 2001], 4),
        "month": np.ones(8),
    }
    assert list(withheld_by_trial(rows, 2, 4, 2)) == ["0", "1"]
