import numpy as np

from oceancarbon.seawater import vector_math


def test_exp_matches_numpy():
    x = np.append(np.random.default_rng(0).uniform(-60, 60, 2000), [0, np.nan])
    np.testing.assert_allclose([vector_math.exp(value) for value in x], np.exp(x), rtol=1e-14)


def test_log_matches_numpy():
    x = np.append(10 ** np.random.default_rng(0).uniform(-20, 20, 2000), [1, np.nan])
    np.testing.assert_allclose([vector_math.log(value) for value in x], np.log(x), rtol=2e-15)
