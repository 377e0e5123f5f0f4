import numpy as np
import pytest

from oceancarbon.osse.truth.layout import Truth
from oceancarbon.osse.truth.settings import GlobalTruth, RegionalTruth
from oceancarbon.osse.truth.source import open_truth


def _level(settings):
    layout = open_truth(settings).layout()
    pco2 = np.broadcast_to(np.float32(400), (len(layout.timeline), len(layout.cells)))
    return Truth(layout, {"pco2": pco2}, member=0, seed=0)


@pytest.fixture(scope="session")
def region():
    """The paper's grid, with 400 µatm everywhere."""
    return _level(RegionalTruth())


@pytest.fixture(scope="session")
def globe():
    """Three years by month, with 400 µatm everywhere."""
    return _level(GlobalTruth(resolution=2, years=(2000, 2002)))
