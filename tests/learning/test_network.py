import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.learning import network_passes as passes
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_marquardt import MisfitProblem, fit_marquardt
from oceancarbon.learning.network_minibatch import fit_minibatch


def truth(x):
    return 2000 + 50 * np.sin(x[:, 0]) * np.tanh(x[:, 1] / 1000) + 10 * (x[:, 2] - 35)


def sample(rows, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform([-3, 0, 33], [3, 4000, 37], (rows, 3))
    return x, truth(x) + random.normal(0, noise, rows)


def error(trainee):
    x, _ = sample(2000, seed=99)
    return np.abs(trainee.predict(x) - truth(x)).mean()


def marquardt(trainee, x, y, **options):
    return fit_marquardt(trainee, x, y, iterations=60, **options)


def minibatch(trainee, x, y, **options):
    return fit_minibatch(trainee, x, y, steps=2000, **options)


trainers = pytest.mark.parametrize("fit", [marquardt, minibatch])


def test_training_and_committee_evaluate_the_same_function():
    x, y = sample(700)
    trainee = new_trainee(x, y, (9, 7))
    trainee = replace(trainee, weights=trainee.weights * 5)
    scaled = passes.outputs(trainee.weights, trainee.sizes, trainee.blocks(x, y).inputs).ravel()[:700]
    np.testing.assert_allclose(scaled * trainee.y_scale + trainee.y_centre, trainee.predict(x), atol=1e-3)


@pytest.mark.parametrize("hidden", [(6,), (5, 4), (3, 4, 2)])
def test_derivatives_match_finite_differences(hidden):
    x, y = sample(600)
    weight = np.random.default_rng(1).uniform(0.5, 2, 600)
    trainee = new_trainee(x, y, hidden)
    trainee = replace(trainee, weights=trainee.weights * 2)

    def output(shift):
        return replace(trainee, weights=trainee.weights + shift).predict(x) / trainee.y_scale

    shifts = np.eye(len(trainee.weights), dtype=np.float32) * np.float32(2e-3)
    jacobian = np.column_stack([(output(shift) - output(-shift)) / 4e-3 for shift in shifts])
    residual, share = (trainee.predict(x) - y) / trainee.y_scale, weight / weight.sum()
    robust = share * np.minimum(1, 0.5 / np.abs(residual))
    problem = MisfitProblem(trainee.sizes, trainee.blocks(x, y, weight), huber=0.5, decay=0.0)
    np.testing.assert_allclose(problem.gradient(trainee.weights), jacobian.T @ (robust * residual), atol=2e-4)
    curvature = problem.curvature(trainee.weights, np.arange(3))
    np.testing.assert_allclose(curvature, np.triu(jacobian.T @ (robust[:, None] * jacobian)), atol=5e-4)


@trainers
def test_a_fit_comes_closer_to_the_truth_than_the_noise(fit):
    x, y = sample(5000)
    assert error(fit(new_trainee(x, y, (12, 8)), x, y)) < 0.35


@trainers
def test_the_robust_loss_ignores_outliers(fit):
    x, y = sample(5000)
    y[::25] += 400
    start = new_trainee(x, y, (12, 8))
    assert error(fit(start, x, y, huber=2)) < 1
    assert error(fit(start, x, y)) > 10


@trainers
def test_rows_without_weight_have_no_influence(fit):
    x, y = sample(5000)
    start, weight = new_trainee(x, y, (12, 8)), np.arange(5000) % 2.0
    assert error(fit(start, x, y + 100 * (1 - weight), weight=weight)) < 0.5


@trainers
def test_a_fit_repeats_exactly_and_leaves_its_start_alone(fit):
    x, y = sample(600)
    start = new_trainee(x, y, (5,))
    np.testing.assert_array_equal(fit(start, x, y).weights, fit(start, x, y).weights)
    np.testing.assert_array_equal(start.weights, new_trainee(x, y, (5,)).weights)


@trainers
def test_missing_values_are_refused(fit):
    x, y = sample(300)
    start = new_trainee(x, y, (5,))
    x[7, 1] = np.nan
    with pytest.raises(InputError, match="missing values"):
        fit(start, x, y)


def test_sampled_curvature_still_converges():
    x, y = sample(20_000)
    assert error(marquardt(new_trainee(x, y, (12, 8)), x, y, curvature_rows=4000)) < 0.35


def test_watched_groups_stop_overfitting():
    x, y = sample(400, noise=15)
    start, watched = new_trainee(x, y, (20, 10)), np.arange(400) % 4 == 0
    stopped = fit_marquardt(start, x, y, watched=watched)
    assert error(stopped) < 0.5 * error(fit_marquardt(start, x[~watched], y[~watched]))


def test_a_warm_start_keeps_the_function_when_inputs_are_added_or_reordered():
    x, y = sample(2000)
    fitted = marquardt(new_trainee(x, y, (8,)), x, y)
    wider = np.column_stack([x[:, 2], np.arange(2000.0), x[:, 0], x[:, 1]])
    np.testing.assert_allclose(
        fitted.with_inputs(wider, [2, None, 0, 1]).predict(wider), fitted.predict(x), atol=1e-3
    )


def test_a_dropped_input_is_held_at_its_centre():
    x, y = sample(2000)
    fitted = marquardt(new_trainee(x, y, (8,)), x, y)
    centred = np.column_stack([x[:, :2], np.full(2000, x[:, 2].mean())])
    narrower = fitted.with_inputs(x[:, :2], [0, 1])
    np.testing.assert_allclose(narrower.predict(x[:, :2]), fitted.predict(centred), atol=1e-3)


def test_a_constant_input_does_no_harm():
    x, y = sample(2000)
    x = np.column_stack([x, np.full(2000, 0.1)])
    assert np.abs(marquardt(new_trainee(x, y, (12, 8)), x, y).predict(x) - y).mean() < 1


@pytest.mark.slow
def test_a_new_machine_fits_the_same_bits_as_one_that_has_the_kernels_cached(tmp_path):
    fit = """
import numpy as np
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

x = np.random.default_rng(0).normal(size=(3000, 9))
y = np.sin(x).sum(axis=1)
print(fit_minibatch(new_trainee(x, y, (24, 12), 0), x, y, steps=500, seed=0).weights.tobytes().hex())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", fit], env=environment) for _ in range(2))
    assert fresh == cached
