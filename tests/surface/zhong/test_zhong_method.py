"""The whole method on a coarse ocean whose drivers differ between its warm and its cold waters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from oceancarbon.errors import InputError
from oceancarbon.readers.regrid import Grid
from oceancarbon.reports.page import Report
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.store.formats import write_parquet
from oceancarbon.store.location import Store
from oceancarbon.surface.method import Sample, take
from oceancarbon.surface.zhong import predictors, selection
from oceancarbon.surface.zhong.method import Zhong
from oceancarbon.surface.zhong.mosaic import Mosaic
from oceancarbon.surface.zhong.stages import Choices

GRID = Grid(10)
LAT, LON = (each.ravel() for each in np.meshgrid(GRID.lat, GRID.lon, indexing="ij"))
METHOD = Zhong(
    predictors=["sst", "sss", "chl", "xco2", "oni", "decoy"],
    som_shape=(1, 2),
    boundary_cells=0,
    min_observations=100,
    widths=[5],
    compare=["landschutzer2014"],
)


def simulate(seed, count=2400, years=(2000, 2016)):
    random = np.random.default_rng(seed)
    cell, year = random.integers(len(LAT), size=count), random.integers(*years, count)
    warm = LAT[cell] > 0
    rows = {name: random.normal(size=count) for name in ("sst", "sss", "chl", "oni", "decoy")}
    rows |= {"lat": LAT[cell], "lon": LON[cell], "year": year, "month": random.integers(1, 13, count)}
    rows["xco2"] = 370 + 2.0 * (year - 2000)
    pco2 = rows["xco2"] + np.where(
        warm, 15 * rows["sst"] + 8 * rows["oni"], 12 * rows["sss"] - 10 * rows["chl"]
    )
    rows["sst"] += np.where(warm, 25, 5)
    rows["chl"][year < 2004] = np.nan
    lat = np.tile(LAT, 12)
    ocean = {"lat": lat, "lon": np.tile(LON, 12), "month": np.repeat(np.arange(1, 13), len(LAT))}
    ocean |= {
        "sst": np.where(lat > 0, 25.0, 5),
        "elevation": np.full(len(lat), -4000),
        "region": 1 + (lat > 40),
    }
    return Sample(rows, (pco2 + random.normal(0, 2, count)) * fugacity_factor(rows["sst"]), ocean)


SAMPLE = simulate(0)
FOLDS = SAMPLE.rows["year"] % 2


def choose(store, sample=SAMPLE, ran=None):
    def run(_, pieces):
        waiting = [piece for piece in pieces if piece.finished(store) is None]
        for piece in waiting:
            piece.run(store)
        (ran if ran is not None else []).extend(piece.folder for piece in waiting)
        return [piece.finished(store) for piece in pieces]

    samples = {str(fold): lambda _, fold=fold: sample.without(fold == FOLDS) for fold in (0, 1)}
    return METHOD.choose(run, samples | {"all": lambda _: sample}, "search")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store.at(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def choices(store):
    return choose(store)


@pytest.fixture(scope="module")
def fitted(choices):
    return METHOD.load(METHOD.fit(SAMPLE, 0, choices))


def test_each_province_gets_its_own_drivers_with_and_without_chlorophyll(choices):
    designs = Choices.model_validate(choices).layout().designs
    assert {(each.province, each.chlorophyll): set(each.predictors) for each in designs} == {
        (1, False): {"sst", "oni", "xco2"},
        (2, False): {"sss", "xco2"},
        (2, True): {"sss", "chl", "xco2"},
    }


def test_new_rows_are_predicted_as_fco2_to_the_noise(fitted):
    new = simulate(1)
    error = fitted.predict(new.rows) - new.fco2
    blind = (new.rows["lat"] < 0) & np.isnan(new.rows["chl"])
    assert error[~blind].std() < 2.4
    assert abs(error[~blind].mean()) < 0.3  # pCO2 would be 1.4 µatm higher.
    assert error[blind].std() == pytest.approx(np.hypot(10, 2), rel=0.15)
    np.testing.assert_array_equal(fitted.predict(take(new.rows, np.arange(7))), fitted.predict(new.rows)[:7])


def test_filled_chlorophyll_counts_as_missing(fitted):
    rows = dict(simulate(1).rows)
    unseen = fitted.predict(rows | {"chl_seen": np.zeros(2400, bool)})
    np.testing.assert_array_equal(unseen, fitted.predict(rows | {"chl": np.full(2400, np.nan)}))


def test_only_the_trend_is_extrapolated(fitted):
    later = simulate(2, years=(2016, 2018))
    assert abs(np.mean(fitted.predict(later.rows) - later.fco2)) < 1.5  # Held level, it would lag by 3 µatm.
    far, further = (fitted.predict({**later.rows, "oni": np.full(2400, value)}) for value in (6.0, 60.0))
    np.testing.assert_array_equal(far, further)


def test_withheld_years_inform_no_choice(choices, tmp_path):
    scrambled = SAMPLE.fco2.copy()
    scrambled[FOLDS == 0] = np.random.default_rng(0).permutation(scrambled[FOLDS == 0])
    before = Choices.model_validate(choices)
    after = Choices.model_validate(choose(Store.at(tmp_path), replace(SAMPLE, fco2=scrambled)))
    assert after.layout("0") == before.layout("0")
    assert after.layout("all") != before.layout("all")


def test_a_fit_repeats_no_search_unless_its_sample_is_new(choices, monkeypatch):
    training = SAMPLE.without(FOLDS == 0)
    searched = METHOD.fit(training, 0)
    monkeypatch.setattr(selection, "select", lambda *_: pytest.fail("searched"))
    assert METHOD.fit(training, 0, choices)["layout.json"] == searched["layout.json"]
    with pytest.raises(pytest.fail.Exception, match="searched"):
        METHOD.fit(SAMPLE.without(SAMPLE.rows["year"] == 2015), 0, choices)


def test_the_search_resumes(store, choices):
    lost = "search/1/2"
    store.remove(lost)
    ran = []
    assert choose(store, ran=ran) == choices
    assert ran == [lost]


def test_a_fixed_set_that_lacks_a_driver_scores_worse_there(choices):
    compared = Choices.model_validate(choices).comparisons
    fixed, selected = compared["landschutzer2014"], compared["paper_scoring"]
    assert fixed.overall["n"] == len(SAMPLE.fco2)
    assert fixed.by_province[1]["rmse"] == pytest.approx(np.hypot(8, 2), rel=0.1)
    assert selected.by_province[1]["rmse"] < 2.6
    assert "mld" in fixed.lacking


def test_the_report_shows_the_choices_and_labels_a_reduced_run(store, choices):
    place = {name: SAMPLE.rows[name] for name in ("lat", "lon")}
    table = pd.DataFrame(place | {"observed": SAMPLE.fco2, "predicted": SAMPLE.fco2 + 1.25})
    write_parquet(store, "model/validation/validation.parquet", table)
    reduced = choices | {"lacking": ["ssh", "sam"]}
    sections = METHOD.report(store, "model", reduced)
    page = Report(title="", checks=[], simulated=True, sections=sections).html()
    for expected in ("reduced run", "ssh, sam", "2 chl", "1.25", "Landschützer 2014", "optimistic"):
        assert expected in page
    assert page.count("<img") == 4
    assert "reduced for lack of ssh, sam" in METHOD.describe(reduced)
    assert "reduced" not in METHOD.describe(choices)


def test_a_mask_and_a_fixed_set_replace_both_searches():
    method = METHOD.model_copy(
        update={"provinces": "regions", "search": "none", "predictors": "landschutzer2014"}
    )
    mosaic = Mosaic.from_files(method.fit(SAMPLE, 0))
    np.testing.assert_array_equal(mosaic.provinces.numbers.ravel(), np.where(LAT > 40, 1, 2))
    assert [each.predictors for each in mosaic.layout.designs[:2]] == [
        ["sst", "sss", "xco2"],
        ["sst", "sss", "xco2", "chl"],
    ]


def test_the_published_sets_have_the_published_sizes():
    assert {name: len(set(names)) for name, names in predictors.SETS.items()} == {
        "zhong2022": 33,
        "landschutzer2014": 10,
        "denvil_sommer2019": 15,
    }


@pytest.mark.parametrize(
    ("settings", "sample", "message"),
    [
        ({"predictors": ["sst", "shh"]}, SAMPLE, "'shh' is absent.*drivers.other.*sin_lat"),
        (
            {"provinces": "regions"},
            replace(SAMPLE, ocean={**SAMPLE.ocean, "region": 0 * SAMPLE.ocean["lat"]}),
            "mask",
        ),
        ({}, SAMPLE.without(SAMPLE.rows["year"] > 2000), "add years"),
        ({}, replace(SAMPLE, ocean=None), "global grid"),
    ],
)
def test_unusable_input_is_refused(settings, sample, message):
    with pytest.raises(InputError, match=message):
        METHOD.model_copy(update=settings).fit(sample, 0)


@pytest.mark.parametrize(
    ("pool", "message"), [("sst", "is no set"), (["chl"], "other than"), ([], "other than")]
)
def test_an_unusable_pool_is_refused(pool, message):
    with pytest.raises(ValidationError, match=message):
        Zhong(predictors=pool)
