import numpy as np
import pandas as pd
import pytest

from oceancarbon.osse.timescales import Timescales, lowess, missed_variance

MONTHS = np.arange(480)
FORTY_YEARS = Timescales(MONTHS // 12, MONTHS % 12 + 1, 2 * np.pi * MONTHS / 12)


def wave(years, shift=0.0):
    return np.sin(2 * np.pi * MONTHS / 12 / years + shift)[:, None]


def test_lowess_is_a_weighted_line_through_each_window():
    y = np.random.default_rng(0).normal(size=50)
    for at in (0, 3, 25):
        distance = np.abs(np.arange(50) - at)
        weight = np.clip(1 - (distance / np.sort(distance)[11]) ** 3, 0, 1) ** 3
        assert (lowess(50, 12) @ y)[at] == pytest.approx(
            np.polyval(np.polyfit(range(50), y, 1, w=weight**0.5), at)
        )


def test_each_scale_shows_its_own_amplitude_and_phase():
    trend = 350 + 0.15 * MONTHS[:, None]
    truth = trend + 10 * wave(1) + 4 * wave(3) + 3 * wave(20)
    mapped = trend + 5 * wave(1, np.pi / 3) + 4 * wave(3) + 4.5 * wave(20)
    true, own, shared = FORTY_YEARS.covariances(truth.astype("f4"), mapped.astype("f4"))[..., 0].T
    assert FORTY_YEARS.names == ["seasonal", "interannual", "decadal"]
    assert true[0] == pytest.approx(50, rel=0.02)
    assert np.sqrt(own / true) == pytest.approx([0.5, 1, 1.5], abs=0.06)
    assert shared / np.sqrt(own * true) == pytest.approx([0.5, 1, 1], abs=0.03)


def test_reproducibility_is_the_correlation_with_the_mean_cycle():
    noise = np.random.default_rng(0).normal(size=(480, 1))
    field = 350 + 0.15 * MONTHS[:, None] + np.hstack([wave(1), 2**0.5 * wave(1) + noise])
    assert FORTY_YEARS.reproducibility(field.astype("f4")) == pytest.approx([1, 0.5**0.5], abs=0.03)

    angle = 2 * np.pi * np.arange(365) / 365
    year = Timescales(np.zeros(365, int), np.arange(365) * 12 // 365 + 1, angle)
    stormy = 350 + np.cos(angle) + np.cos(40 * angle)
    assert year.names == ["seasonal"]
    assert year.reproducibility(stormy[:, None].astype("f4")) == pytest.approx(0.5**0.5, abs=1e-3)


def test_missed_variance_is_about_the_ten_day_mean():
    series = pd.Series(np.random.default_rng(0).normal(350, 2, 2000))
    expected = ((series - series.rolling(10, center=True).mean()) ** 2).mean()
    assert missed_variance(series.to_numpy("f4")[:, None], 1) == pytest.approx(expected, rel=0.01)
