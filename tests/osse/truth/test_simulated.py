import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.settings import GlobalTruth, RegionalTruth
from oceancarbon.osse.truth.source import open_truth


def test_the_default_is_the_papers_domain():
    layout = open_truth(RegionalTruth()).layout()
    assert layout.size == 10_512_000
    sector = 6371e3**2 * np.radians(20) * (np.sin(np.radians(50)) - np.sin(np.radians(40)))
    assert layout.cells.area.sum() == pytest.approx(sector)
    front = layout.front(layout.cells.lon)
    assert (front.min(), front.max()) == pytest.approx((-44.96, -43.93), abs=0.005)
    assert layout.zone_names[layout.zone[layout.cells.lat.argmax()]] == "SAZ"


@pytest.mark.parametrize(
    "settings", [RegionalTruth(resolution=2, step=7), GlobalTruth(resolution=10, years=2000)]
)
def test_fields_are_complete_and_depend_on_seed_and_member(settings):
    source = open_truth(settings)
    truth = source.load(3, seed=1)
    layout = truth.layout
    assert tuple(truth.fields) == layout.variables
    for values in truth.fields.values():
        assert (values.shape, values.dtype) == ((len(layout.timeline), len(layout.cells)), np.float32)
        assert np.isfinite(values).all()
    assert source.load(3, 1, ["pco2"]).fields.keys() == {"pco2"}
    assert (source.load(3, 1, ["pco2"]).fields["pco2"] == truth.fields["pco2"]).all()
    for other in (source.load(4, 1), source.load(3, 2)):
        assert np.std(other.fields["pco2"] - truth.fields["pco2"]) > 3


def test_a_part_of_the_global_ocean_equals_that_part_of_the_whole():
    whole = open_truth(GlobalTruth(resolution=10, years=(1999, 2000))).load(0, 0)
    region = {"north": -30, "west": 150, "east": -120}
    part = open_truth(GlobalTruth(resolution=10, years=2000, region=region, front=-50)).load(0, 0)
    cells = part.layout.cells
    assert list(cells.map_lon[0]) == list(range(155, 240, 10))
    same = whole.layout.cells.locate(cells.lat, cells.lon)
    np.testing.assert_allclose(part.fields["pco2"], whole.fields["pco2"][12:, same], rtol=1e-6)
    assert part.layout.zone_names == ("North of the front", "South of the front")
    assert (part.layout.zone == (cells.lat < -50)).all()


def test_the_global_ocean_follows_the_air_over_decades():
    source = open_truth(GlobalTruth(resolution=15, years=(1985, 2014), region={"south": 10, "north": 40}))
    yearly = source.load(0, 0, ["pco2"]).fields["pco2"].reshape(30, -1).mean(axis=1)
    assert np.polyfit(np.arange(30), yearly, 1)[0] == pytest.approx(1.7, abs=0.25)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"years": (1950, 2000)}, "1980 to 2040"),
        ({"resolution": 7}, "divisor"),
        ({"resolution": 0.25}, "limit"),
    ],
)
def test_what_the_global_ocean_refuses(settings, message):
    with pytest.raises(InputError, match=message):
        open_truth(GlobalTruth(**settings)).layout()
