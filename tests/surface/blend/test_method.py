import numpy as np
import pytest

from oceancarbon.surface.blend.method import Blend
from oceancarbon.surface.blend.patchwork import Patchwork
from oceancarbon.surface.boosted import Trees
from oceancarbon.surface.method import Sample, take
from support.simulated_rows import SMALL_BLEND, simulated_rows


@pytest.fixture(scope="module")
def fitted():
    _, ships = simulated_rows()
    return SMALL_BLEND.load(SMALL_BLEND.fit(ships.without(ships.rows["year"] == 2019), seed=0))


def test_it_maps_the_truth_better_than_its_trees_alone(fitted):
    truth, ships = simulated_rows()
    trees = Trees(boosting=SMALL_BLEND.boosting)
    alone = trees.load(trees.fit(ships.without(ships.rows["year"] == 2019), seed=0))
    blend_error, trees_error = (np.std(model.predict(truth.rows) - truth.fco2) for model in (fitted, alone))
    assert blend_error < 0.93 * trees_error
    assert blend_error < 0.55 * truth.fco2.std()


def test_the_rise_continues_beyond_the_observations(fitted):
    truth, _ = simulated_rows()
    last, beyond = (
        fitted.predict(take(truth.rows, truth.rows["year"] == year)).mean() for year in (2018, 2019)
    )
    assert beyond - last == pytest.approx(2.4, abs=1.2)


def test_a_row_does_not_depend_on_its_company(fitted):
    rows = take(simulated_rows()[0].rows, np.arange(0, 50_000, 37))
    np.testing.assert_array_equal(fitted.predict(take(rows, np.arange(5, 12))), fitted.predict(rows)[5:12])


@pytest.mark.parametrize("by_water", [True, False])
def test_no_seam_shows_at_province_borders_or_the_date_line(by_water):
    """Along a line round the Earth, steps shrink with the spacing, as they would not at a jump."""
    _, ships = simulated_rows()
    known = {name: ships.rows[name] for name in ("lat", "lon", "sst")}
    patchwork = Patchwork.fit(known, ships.fco2, 6, by_water, 2, np.random.default_rng(0))
    turn = np.linspace(0, 2 * np.pi, 100_000)
    line = {
        "lat": 60 * np.sin(turn),
        "lon": np.degrees(turn + np.pi) % 360 - 180,
        "sst": 15 + 12 * np.cos(2 * turn),
    }
    province = patchwork.layout.shares(patchwork.layout.inputs(line)).argmax(axis=0)
    assert np.count_nonzero(np.diff(province)) >= 4
    mapped = patchwork.predict(line)
    assert np.ptp(mapped) > 30
    assert np.abs(np.diff(mapped)).max() < 0.1


def test_a_few_bare_rows_are_enough():
    sst = np.linspace(5, 15, 60)
    rows = {
        "year": np.full(60, 2010),
        "month": np.arange(60) % 12 + 1,
        "sst": sst,
        "chl": np.full(60, np.nan),
    }
    rows |= {"lat": np.full(60, -45.0), "lon": np.full(60, 2.5), "xco2": np.full(60, 390.0)}
    method = Blend(provinces=(6,), boosting={"min_leaf_rows": 2, "feature_fraction": 1, "trees": 100})
    predicted = method.load(method.fit(Sample(rows, 250 + 10 * sst), seed=0)).predict(rows)
    np.testing.assert_allclose(predicted, 250 + 10 * sst, atol=4)
