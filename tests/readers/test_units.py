import pytest

from oceancarbon.errors import InputError
from oceancarbon.readers.units import UNITS, convert


@pytest.mark.parametrize(
    ("value", "unit", "name", "ours"),
    [
        (293.15, "K", "sst", 20),
        (68, "°F", "temperature", 20),
        (20, "degrees C", "sst", 20),
        (2500, "centimeters", "mld", 25),
        (-4000, "METERS", "elevation", -4000),
        (3e-7, "kg/m^3", "chl", 0.3),
        (4e-4, "mol/mol", "xco2", 400),
        (40.53, "Pa", "pco2", 400),
        (400, "µatm", "fco2", 400),
        (101325, "Pa", "slp", 1013.25),
        (1, "atm", "slp", 1013.25),
        (7, "m s**-1", "wind", 7),
        (49, "m2/s2", "wind_moment2", 49),
        (15, "%", "ice", 0.15),
        (158, "°W", "lon", -158),
        (2.1, "mmol kg⁻¹", "dic", 2100),
    ],
)
def test_declared_units_are_converted(value, unit, name, ours):
    assert convert(value, unit, name) == pytest.approx(ours)


def test_our_own_units_change_nothing():
    assert all(convert(1.5, unit, name) == 1.5 for name, unit in UNITS.items())


def test_oxygen_per_volume_uses_the_density():
    # Argo's processing manual gives 44.6596 µmol/l for 1 ml/l.
    assert convert(1, "ml/l", "oxygen", density=1.025) == pytest.approx(44.6596 / 1.025, rel=1e-5)
    with pytest.raises(InputError, match="density"):
        convert(1, "ml/l", "oxygen")


def test_a_foreign_unit_is_refused_with_the_accepted_ones():
    with pytest.raises(InputError, match=r"slp is given in 'psi'.*hPa, Pa, kPa, atm"):
        convert(14.7, "psi", "slp")
