import numpy as np
import pytest

from oceancarbon.readers.regrid import Grid
from oceancarbon.simulation.variability import Anomaly


def test_anomalies_have_the_stated_variance_scale_and_memory():
    anomaly = Anomaly(0, "test", Grid(2), scale=6, memory=4)
    fields = np.array([anomaly(month) for month in range(24_000, 24_200)])
    assert fields.var() == pytest.approx(1, abs=0.05)
    assert np.mean(fields[:, 3:] * fields[:, :-3]) == pytest.approx(1 / np.e, abs=0.04)
    assert np.mean(fields[..., :3] * fields[..., -6:-3]) == pytest.approx(1 / np.e, abs=0.08)
    assert np.mean(fields[1:] * fields[:-1]) == pytest.approx(np.cos(np.pi / 8), abs=0.05)
    assert np.mean(fields[8:] * fields[:-8]) == pytest.approx(0, abs=0.04)
