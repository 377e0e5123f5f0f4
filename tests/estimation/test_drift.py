import numpy as np
import pytest

from oceancarbon.estimation import drift

YEARS = np.arange(120) / 36


def test_a_jump_and_a_bend_are_found():
    errors = np.where(YEARS < 1, -0.1 * YEARS, -0.1) + 0.05 * (YEARS >= 2.5)
    errors += np.random.default_rng(0).normal(0, 0.002, 120)
    assert not drift.spikes(errors, 0.005).any()
    assert drift.find_breaks(YEARS, errors, 0.005) == pytest.approx([36, 90], abs=2)


def test_wander_within_the_references_error_makes_no_break():
    errors = 0.01 * YEARS + 0.003 * np.sin(5 * YEARS)
    assert drift.find_breaks(YEARS, errors, drift.tolerance(errors, 0.005)) == []


@pytest.mark.parametrize("memory", [0, 0.7])
def test_the_stated_uncertainty_of_a_drift_matches_its_scatter(memory):
    noise = np.random.default_rng(0).normal(size=(120, 300))
    for step in range(1, 120):
        noise[step] += memory * noise[step - 1]
    lines = [drift.Line.fit(YEARS, 2 * YEARS + errors) for errors in noise.T]
    misses = [(line.drift - 2) / line.covariance[1, 1] ** 0.5 for line in lines]
    assert np.std(misses) == pytest.approx(1, abs=0.2)
