import numpy as np
import pytest

import oceancarbon as oc
from oceancarbon.osse.platforms.sampling import Samples
from oceancarbon.osse.scoring import Scorer
from oceancarbon.osse.truth.settings import GlobalTruth
from oceancarbon.osse.truth.source import open_truth


@pytest.fixture(scope="module")
def case():
    """A map whose error grows northward and in July, and is absurd where it was sampled."""
    truth = open_truth(GlobalTruth(resolution=10, years=(2001, 2002))).load(0, 0)
    layout, random = truth.layout, np.random.default_rng(0)
    error = 0.1 * layout.cells.lat + 5 * (layout.timeline.month == 7)[:, None]
    smooth = (truth.fields["pco2"] + error + random.normal(0, 3, error.shape)).astype("f4")
    unsampled = random.random(error.shape) > 0.05
    step, cell = np.nonzero(~unsampled)
    scorer = Scorer(truth)
    scores = scorer.of(np.where(unsampled, smooth, np.float32(5000)), Samples(step, cell, step, step, step))
    return truth, smooth, unsampled * layout.cells.area, scores, scorer


def test_errors_are_weighted_by_area_and_leave_out_sampled_cells(case):
    truth, mapped, weight, scores, _ = case
    true, zone = truth.fields["pco2"].astype(float), truth.layout.zone
    error = mapped - true
    for number, part in enumerate([weight, *(weight * (zone == each) for each in np.unique(zone))]):
        covariance = np.cov(true.ravel(), mapped.ravel(), aweights=part.ravel())
        expected = {
            "rmse": np.average(error**2, weights=part) ** 0.5,
            "mae": np.average(abs(error), weights=part),
            "bias": np.average(error, weights=part),
            "r": covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
        }
        assert {name: scores.by_zone[name][number] for name in expected} == pytest.approx(expected)
    july = truth.layout.timeline.month == 7
    assert scores.by_zone["monthly_bias"][6, 0] == pytest.approx(
        np.average(error[july], weights=weight[july])
    )
    np.testing.assert_allclose(scores.averaged["bias_map"], np.average(error, 0, weight), atol=1e-6)


def test_the_flux_error_is_that_of_the_bulk_formula(case):
    truth, mapped, weight, scores, _ = case
    fields = truth.fields
    drivers = {
        "temperature": fields["sst"],
        "salinity": fields["sss"],
        "wind_squared": fields["wind_moment2"],
    }
    own, true = (
        oc.air_sea_flux(pco2=each, xco2=400, ice=fields["ice"], **drivers)
        for each in (mapped, fields["pco2"])
    )
    expected = np.average(own - true, weights=weight)
    assert scores.by_zone["flux_bias"][0] == pytest.approx(expected, rel=1e-3)
    petagrams = expected * truth.layout.cells.area.sum() * 12.011e-15
    assert scores.by_zone["uptake_error"][0] == pytest.approx(petagrams, rel=1e-3)


def test_the_gradient_is_the_slope_against_latitude(case):
    _, mapped, _, _, scorer = case
    none = np.empty(0, int)
    gradient = scorer.of(mapped, Samples(none, none, none, none, none)).by_member["gradient"]
    assert gradient - scorer.of_truth().by_member["true_gradient"] == pytest.approx(0.1, abs=0.015)
