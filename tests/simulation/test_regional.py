import numpy as np
import PyCO2SYS as pyco2
import pytest

from oceancarbon.simulation.mesoscale import KM_EAST, Eddies, mean_front
from oceancarbon.simulation.regional import RegionalOcean

DAYS = np.arange(365) + 0.5


@pytest.fixture(scope="module")
def years():
    """(member, day, lat, lon), and which cells lie north of the front."""
    oceans = [RegionalOcean(0, member, resolution=1) for member in range(6)]
    members = [ocean.fields(DAYS) for ocean in oceans]
    north = oceans[0].lat[:, None] > mean_front(oceans[0].lon)
    return {name: np.stack([fields[name] for fields in members]) for name in members[0]}, north


@pytest.mark.parametrize(
    ("name", "north", "south", "tolerance"),
    [
        ("pco2", 362.85, 371.78, 1.5),  # Djeutchouang et al. (2022), figure 4
        ("sst", 11.2, 4.9, 0.5),  # ERSST v5
        ("sss", 34.39, 33.87, 0.08),  # World Ocean Atlas 2018
        ("mld", 77, 84, 6),
        ("chl", 0.28, 0.30, 0.03),  # OC-CCI
        ("wind", 9.7, 10.5, 0.6),  # GlobWave
    ],
)
def test_zones_have_the_published_means(years, name, north, south, tolerance):
    fields, is_north = years
    assert fields[name][..., is_north].mean() == pytest.approx(north, abs=tolerance)
    assert fields[name][..., ~is_north].mean() == pytest.approx(south, abs=tolerance)


def test_temperature_leads_the_seasons_of_pco2(years):
    fields, north = years
    for zone in (north, ~north):
        wave = 2 * np.mean(fields["pco2"][..., zone].mean(axis=(0, 2)) * np.exp(2j * np.pi * DAYS / 365))
        assert 5 < abs(wave) < 14
        assert 31 < np.angle(wave) * 365 / (2 * np.pi) < 120  # February to April


def test_gales_come_every_four_to_seven_days(years):
    wind = years[0]["wind"][:, :, 4, 10]
    peaks = (wind[:, 1:-1] > wind[:, :-2]) & (wind[:, 1:-1] > wind[:, 2:]) & (wind[:, 1:-1] > 11)
    assert 4 < 1 / peaks.mean() < 7


def test_pco2_follows_from_dic_and_alkalinity(years):
    some = {name: values.ravel()[::9973].astype(float) for name, values in years[0].items()}
    water = {"salinity": some["sss"], "temperature": some["sst"], "opt_k_carbonic": 10}
    expected = pyco2.sys(some["alkalinity"], some["dic"], 1, 2, **water)["pCO2"]
    np.testing.assert_allclose(some["pco2"], expected, atol=0.01)


def test_the_drivers_leave_a_part_unexplained(years):
    fields = {name: values[0] for name, values in years[0].items()}
    angle = 2 * np.pi * DAYS[:, None, None] / 365 + 0 * fields["sst"]
    drivers = [
        fields["sst"],
        fields["sss"],
        np.log(fields["mld"]),
        np.log(fields["chl"]),
        np.cos(angle),
        np.sin(angle),
    ]
    x = np.array([np.ones(angle.shape), *(driver - driver.mean() for driver in drivers)]).reshape(7, -1)[
        :, ::7
    ]
    terms, pco2 = (x[:, None] * x)[np.triu_indices(7)].T, fields["pco2"].ravel()[::7]
    residual = pco2 - terms @ np.linalg.lstsq(terms, pco2)[0]
    assert 0.1 < residual.var() / pco2.var() < 0.4


def test_a_member_is_one_ocean_at_any_resolution_and_in_any_batch(years):
    fine = RegionalOcean(0, 1, resolution=1 / 3).fields(DAYS[[40, 41, 300]])
    for name, values in fine.items():
        np.testing.assert_allclose(
            values[:, 1::3, 1::3], years[0][name][1, [40, 41, 300]], rtol=1e-4, atol=1e-4
        )
    assert np.std(years[0]["pco2"][0] - years[0]["pco2"][1]) > 4


def test_eddies_drift_east_and_their_flow_has_no_divergence():
    x, y = np.arange(-10 * KM_EAST, 10 * KM_EAST, 10), np.arange(-500.0, 500, 10)
    eddies = Eddies(np.random.default_rng(0), x, y)(np.array([100.0, 120]))
    stretching = np.gradient(eddies.u, axis=2)
    assert np.std(stretching + np.gradient(eddies.v, axis=1)) < 0.1 * stretching.std()
    overlap = [np.sum(np.roll(eddies.v[0], shift, axis=1) * eddies.v[1]) for shift in range(-20, 21)]
    assert 0.02 < (np.argmax(overlap) - 20) * 10_000 / (20 * 86_400) < 0.07
