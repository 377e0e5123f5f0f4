from dataclasses import replace

import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms.checks import check_platforms
from oceancarbon.osse.platforms.presets import PAPER_PLATFORMS as PAPER
from oceancarbon.osse.platforms.presets import PAPER_SCENARIOS
from oceancarbon.osse.platforms.sampling import Samples, observe, paths
from oceancarbon.osse.platforms.settings import Float, Mooring, Saildrone, Ship
from oceancarbon.osse.truth.settings import RegionalTruth
from oceancarbon.osse.truth.source import open_truth
from oceancarbon.readers.sphere import unit_vectors

BUOY = Mooring(lat=-45, lon=0, spacing=0)


def km(*positions):
    return 6371 * np.linalg.norm(unit_vectors(*positions[:2]) - unit_vectors(*positions[2:]), axis=-1)


def ship(*points, **settings):
    return Ship(route=[{"lat": lat, "lon": lon} for lat, lon in points], **settings)


def test_the_papers_ship_crosses_twice_in_opposite_directions(region):
    samples, cells = observe("ship", PAPER["ship_summer"], region), region.layout.cells
    assert list(np.bincount(samples.track)) == [43, 43]
    assert list(np.unique(cells.lon[samples.cell])) == pytest.approx([2.5], abs=1 / 23)
    assert cells.lat[samples.cell[[0, 42, 43, 85]]] == pytest.approx(
        [-40.09, -49.95, -49.95, -40.09], abs=0.05
    )
    assert list(region.layout.timeline.month[samples.step]) == [1] * 43 + [2] * 43


def test_the_papers_saildrone_and_glider(region):
    [drone] = paths("drone", PAPER["saildrone"].changed(period=0.01), region)
    assert np.median(km(drone.lat[1:], drone.lon[1:], drone.lat[:-1], drone.lon[:-1])) == pytest.approx(
        0.889, rel=0.01
    )
    assert abs(drone.day[drone.lon[:9000].argmax()] - drone.day[drone.lon[:9000].argmin()]) == pytest.approx(
        45, abs=2
    )
    assert (drone.lat.min(), drone.lat.max()) == pytest.approx((-46, -42), abs=0.01)
    [glider] = paths("glider", PAPER["glider_saz"], region)
    distance = km(glider.lat, glider.lon, -42.5, 2.5)
    assert (len(distance), distance.min(), distance.max()) == pytest.approx((365, 17.3, 20), abs=0.3)


@pytest.mark.parametrize(("name", "zone"), [("float_saz", 0), ("float_pfz", 1)])
def test_a_walking_float_goes_east_on_its_side_of_the_front(region, name, zone):
    tracks = paths(name, PAPER[name].changed(number=60, wander=40, period=3), region)
    lat, lon = np.hstack([(track.lat, track.lon) for track in tracks])
    assert ((lat < region.layout.front(lon)) == zone).all()
    assert abs(lat - region.layout.front(lon)).min() < 0.05
    east = [(track.lon[60] - track.lon[0]) * 111.2e3 * np.cos(np.radians(track.lat[30])) for track in tracks]
    assert np.median(east) / (180 * 86_400) == pytest.approx(0.045, rel=0.2)


def test_a_drifter_follows_the_currents_and_is_launched_again(region):
    shape = region.fields["pco2"].shape
    flowing = replace(region, fields={"u": np.broadcast_to(0.1, shape), "v": np.broadcast_to(0.0, shape)})
    [track] = paths("drifter", Float(start={"lat": -45, "lon": -5}, drift="currents", period=1), flowing)
    steps = np.diff(track.lon)
    assert np.median(steps) == pytest.approx(8.64 / 78.63, rel=1e-3)
    assert (steps < 0).sum() == 2
    assert (track.lon.min(), track.lon.max()) == pytest.approx((-5, 10), abs=0.15)


def test_samples_are_the_truth_at_their_step_and_cell():
    truth = open_truth(RegionalTruth(resolution=1, step=5)).load(0, 0)
    for names in PAPER_SCENARIOS.values():
        parts = [observe(name, PAPER[name], truth) for name in names]
        samples = Samples.join(parts)
        assert (samples.value == truth.fields["pco2"][samples.step, samples.cell]).all()
        assert len(set(zip(samples.track, samples.step, samples.cell, strict=True))) == len(samples)
        assert len(set(samples.track)) == sum(len(set(part.track)) for part in parts)


@pytest.mark.parametrize("name", ["ship_summer", "float_saz", "glider_pfz", "saildrone"])
def test_members_differ_and_settings_are_paired(region, name):
    platform = PAPER[name].changed(noise=2)
    alone = observe(name, platform, region)
    fleet = observe(name, platform.changed(number=3, noise=4), region)
    assert (fleet.cell[: len(alone)] == alone.cell).all()
    np.testing.assert_allclose(fleet.value[: len(alone)] - 400, 2 * (alone.value - 400), atol=1e-3)
    assert len(fleet) == pytest.approx(3 * len(alone), abs=2)
    assert observe(name, platform, replace(region, member=1)).day[0] != alone.day[0]


def test_a_floats_course_does_not_depend_on_its_period(region):
    [often], [seldom] = (
        paths("float", PAPER["float_pfz"].changed(period=days), region) for days in (0.1, 10)
    )
    assert np.median(abs(np.interp(seldom.day, often.day, often.lon) - seldom.lon)) < 1e-3


def test_noise_bias_and_loss_have_their_sizes(region):
    fleet = BUOY.changed(number=200, period=5)
    samples = observe("buoy", fleet.changed(noise=11, bias=4), region)
    assert (samples.value.mean(), samples.value.std()) == pytest.approx((404, 11), abs=0.3)
    biases = observe("buoy", fleet.changed(bias_spread=3), region).value.reshape(200, 73)
    assert not np.ptp(biases, axis=1).any()
    assert biases.std() == pytest.approx(3, rel=0.15)
    assert len(observe("buoy", fleet.changed(dropout=0.3), region)) == pytest.approx(0.7 * 200 * 73, rel=0.02)
    failing = observe("buoy", fleet.changed(failure=0.4), region)
    assert (np.bincount(failing.track) < 73).mean() == pytest.approx(0.4, abs=0.08)
    assert np.diff(failing.step).max() == 5


def test_platforms_cross_the_date_line_on_a_global_grid(globe):
    cells, timeline = globe.layout.cells, globe.layout.timeline
    line = observe("line", ship((-55, 170), (-55, -170), months=[7], years=[2001, 2002]), globe)
    assert set(abs(cells.lon[line.cell])) <= set(range(169, 180, 2))
    assert set(zip(timeline.year[line.step], timeline.month[line.step], strict=True)) == {
        (2001, 7),
        (2002, 7),
    }
    drone = observe("drone", Saildrone(box={"south": -61, "north": -57}, legs=40, months=[6, 7, 8]), globe)
    assert set(timeline.month[drone.step]) == {6, 7, 8}
    [around] = paths("drone", Saildrone(box={"south": -61, "north": -57}, legs=40), globe)
    assert (np.diff(np.unwrap(around.lon, period=360)) > 0).all()
    box = {"south": -60, "north": -50, "west": 170, "east": -178}
    floats = observe("floats", Float(launch=box, number=20), globe)
    assert (abs(cells.lon[floats.cell]) > 80).all()
    assert (cells.lon[floats.cell] < 0).mean() > 0.7


def test_floats_keep_off_the_land(globe):
    samples = observe("floats", Float(number=100, wander=200, period=15), globe)
    assert len(set(zip(samples.track, samples.step, strict=True))) == 100 * 36


@pytest.mark.parametrize(
    ("truth", "platforms", "message"),
    [
        ("globe", [ship((-25, 0), (-25, 50))], r"'it': its track runs over land at 25\.00°S 1\d"),
        ("globe", [Saildrone(box={"south": -50, "north": -45}, period=400)], "runs over land"),
        ("region", [ship((-35, 0), (-45, 0))], r"'it': its track leaves the truth .* at 35\.00°S"),
        ("region", [BUOY.changed(number=8, spacing=2)], r"leaves the truth .* 12\.00°E"),
        ("globe", [Float(start={"lat": 10, "lon": 20})], "runs over land at 10.00°N 20.00°E"),
        ("region", [Float(launch={"south": 0})], "`launch` box holds no cell"),
        ("region", [Float(start={"lat": -48, "lon": 0}, side="north")], "north of the front"),
        ("globe", [Float(side="north")], "give the truth a `front`"),
        ("globe", [Float(drift="currents")], "lacks u and v, which the platform 'it' needs"),
        ("region", [BUOY.changed(years=1990)], "'it' takes no sample"),
        (
            "globe",
            [BUOY, BUOY.changed(period=10)],
            "periods of 1, 10 days, but the truth has one value in 31",
        ),
        ("region", [BUOY, BUOY.changed(period=0.5)], "periods of 0.5, 1 days"),
        ("region", [BUOY.changed(number=5000, period=0.001)], "limit is 20,000,000"),
    ],
)
def test_what_is_refused_before_the_ensemble(request, truth, platforms, message):
    with pytest.raises(InputError, match=message):
        check_platforms(
            [("it", platform) for platform in platforms], request.getfixturevalue(truth).layout, seed=0
        )


def test_what_is_allowed(globe, region):
    across_africa = ship((-25, 0), (-25, 50), off_ocean="skip", months=1, years=2000)
    platforms = [across_africa, BUOY.changed(period=30), BUOY.changed(period=60)]
    assert check_platforms([("it", each) for each in platforms], globe.layout, 0) == pytest.approx(
        [15, 36.5, 18.25], abs=1
    )
    assert check_platforms(list(PAPER.items()), region.layout, 0) == pytest.approx(
        [86] * 4 + [36.5] * 2 + [365] * 3, abs=0.5
    )
