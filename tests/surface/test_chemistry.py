import numpy as np
import PyCO2SYS
import pytest

from oceancarbon.readers.regrid import Grid
from oceancarbon.surface.chemistry import surface_chemistry
from oceancarbon.surface.config import CarbonateSettings, Station
from oceancarbon.surface.stations import at_stations


def chemistry(sst, sss, **settings):
    given = {"sst": sst, "sss": sss, "fco2": 380.0, "fco2_uncertainty": 10.0}
    fields = dict(zip(given, np.atleast_1d(*np.broadcast_arrays(*given.values())), strict=True))
    lat, lon = np.full_like(fields["sst"], 22.5), np.full_like(fields["sst"], -157.5)
    return surface_chemistry(CarbonateSettings(**settings), lat, lon, fields)


def test_subtropical_water_matches_lee_2006_and_pyco2sys():
    ours = chemistry(25.0, 35.0)
    assert ours["alkalinity"] == pytest.approx(2305 - 1.41 * 5 + 0.04 * 5**2, abs=10)
    errors = {"par1": ours["alkalinity_uncertainty"], "par2": 10} | PyCO2SYS.uncertainty_OEDG18
    names = {"dic": "dic", "ph": "pH", "omega_aragonite": "saturation_aragonite"}
    theirs = PyCO2SYS.sys(
        ours["alkalinity"],
        380,
        1,
        5,
        opt_k_carbonic=10,
        uncertainty_into=[*names.values()],
        uncertainty_from=errors,
    )
    for name, their_name in names.items():
        assert ours[name] == pytest.approx(theirs[their_name], rel=1e-5)
        assert ours[f"{name}_uncertainty"] == pytest.approx(theirs[f"u_{their_name}"], rel=0.01)


def test_an_error_in_salinity_carries_over_in_proportion():
    exact, rough = (chemistry(25.0, 35.0, salinity_uncertainty=error) for error in (0, 0.35))
    added = np.sqrt(rough["alkalinity_uncertainty"] ** 2 - exact["alkalinity_uncertainty"] ** 2)
    assert added == pytest.approx(exact["alkalinity"] / 100, rel=1e-4)


def test_river_mouths_and_brines_leave_no_hole_and_are_flagged():
    ours = chemistry([-1.8, 30.0, 25.0], [0.0, 45.0, 35.0])
    assert all(np.isfinite(values).all() for values in ours.values())
    assert list(ours["alkalinity_extrapolated"]) == [True, True, False]


def test_a_station_on_an_edge_holds_the_cells_on_both_sides():
    stations = {"HOT": Station(source="hot", lat=22.75, lon=202)}
    lat, lon = np.array([22.5, 22.5, 22.5, 23.5]), np.array([-158.5, -157.5, -156.5, -157.5])
    assert list(at_stations(stations, Grid(1), lat, lon)) == [True, True, False, False]
