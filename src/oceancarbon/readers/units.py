"""Declared units, converted to ours or refused."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from oceancarbon.errors import InputError

# These mark a missing value in any variable, even one that could take them.
FILL_VALUES = (
    -999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -99999, -32767, -32768,
    9999, 9999.9, 9999.99, 32767, 99999,
)  # fmt: skip
# These do only in a variable that cannot take them.
SMALL_FILL_VALUES = (
    -9, -9.9, -9.99, -99, -99.9, -99.99, -99.999, 99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 999.999,
)  # fmt: skip
# So does anything larger, such as -1e34.
HUGE = 1e9


class _Rule(NamedTuple):
    """ours = theirs * factor + offset; an amount per litre is then divided by the density in kg/l."""

    factor: float = 1.0
    offset: float = 0.0
    per_litre: bool = False


# Each key lists the spellings of one unit. The first spelling of the first key is ours.
_Units = dict[str, _Rule]
_SAME = _Rule()
_DEGREES = "degrees, degree, deg, °, decimal degrees, dec.deg."
_NORTH: _Units = {
    f"degrees_north, degree_north, degrees_N, deg N, °N, N, north, dec.deg.N, degrees latitude, {_DEGREES}": _SAME,
    "degrees_south, deg S, °S, S, south, positive south": _Rule(-1),
}
_EAST: _Units = {
    f"degrees_east, degree_east, degrees_E, deg E, °E, E, east, dec.deg.E, degrees longitude, {_DEGREES}": _SAME,
    "degrees_west, deg W, °W, W, west, positive west, west positive": _Rule(-1),
}
_TEMPERATURE: _Units = {
    "degC, °C, C, celsius, degree_Celsius, degrees_Celsius, deg Celsius, degree_C, degrees_C, ITS-90": _SAME,
    "K, kelvin, degK, degrees_K, degrees_Kelvin": _Rule(offset=-273.15),
    "IPTS-68, ITS-68": _Rule(1 / 1.00024),
    "degF, °F": _Rule(5 / 9, -160 / 9),
}
_SALINITY: _Units = {"1, psu, pss, PSS-78, 1e-3, 0.001, ppt, dimensionless, unitless": _SAME}
_LENGTH: _Units = {
    "m, meter, meters, metre, metres": _SAME,
    "cm, centimeter, centimeters": _Rule(0.01),
    "km": _Rule(1000),
}
_HEIGHT: _Units = {
    ", ".join(f"{unit} up" for unit in spellings.split(", ")): rule for spellings, rule in _LENGTH.items()
}
_DEPTH: _Units = _LENGTH | {spellings: _Rule(-rule.factor) for spellings, rule in _HEIGHT.items()}
_CONCENTRATION: _Units = {
    "umol kg-1, micromole/kg, micromol/kg, micromoles_per_kilogram, ueq/kg": _SAME,
    "mmol kg-1, meq/kg": _Rule(1e3),
    "mol kg-1": _Rule(1e6),
    "umol l-1, uM, micromole/l, micromoles_per_liter, mmol m-3": _Rule(per_litre=True),
    "mol m-3, mmol/l": _Rule(1e3, per_litre=True),
}
# One mole of oxygen is 22.3916 l at standard temperature and pressure, and weighs 31.9988 g.
_OXYGEN: _Units = _CONCENTRATION | {
    "ml l-1, milliliters_per_liter": _Rule(1e3 / 22.3916, per_litre=True),
    "mg l-1": _Rule(1e3 / 31.9988, per_litre=True),
}
_PARTIAL_PRESSURE: _Units = {
    "uatm, microatm, microatmospheres": _SAME,
    "Pa": _Rule(1e6 / 101325),
    "atm": _Rule(1e6),
}

# Each variable's units, and the range in our unit outside which a value cannot be real.
_VARIABLES: dict[str, tuple[_Units, float, float]] = {
    "lat": (_NORTH, -90, 90),
    "lon": (_EAST, -360, 720),
    "depth": (_DEPTH, -5, 11_100),
    "pressure": ({"dbar, decibar, decibars, db": _SAME, "bar": _Rule(10), "Pa": _Rule(1e-4)}, -5, 11_500),
    "temperature": (_TEMPERATURE, -5, 45),
    "theta": (_TEMPERATURE, -5, 45),
    "salinity": (_SALINITY, 0, 50),
    "oxygen": (_OXYGEN, -8, 1100),
    "aou": (_OXYGEN, -600, 500),
    "nitrate": (_CONCENTRATION, -8, 500),
    "phosphate": (_CONCENTRATION, -1, 50),
    "silicate": (_CONCENTRATION, -8, 1000),
    "dic": (_CONCENTRATION, 50, 10_000),
    "alkalinity": (_CONCENTRATION, 50, 10_000),
    "ph": ({"1, total, total scale, dimensionless, unitless": _SAME}, 5, 10),
    "sst": (_TEMPERATURE, -5, 45),
    "sss": (_SALINITY | {"kg kg-1": _Rule(1e3)}, 0, 70),
    "mld": (_LENGTH, 0, 7000),
    "chl": ({"mg m-3, milligram m-3, ug/l": _SAME, "kg m-3": _Rule(1e6)}, -0.5, 1000),
    "xco2": ({"ppm, ppmv, umol/mol, micromol/mol, 1e-6, 1e-06": _SAME, "mol mol-1": _Rule(1e6)}, 150, 2500),
    "fco2": (_PARTIAL_PRESSURE, 0, 100_000),
    "pco2": (_PARTIAL_PRESSURE, 0, 100_000),
    "slp": (
        {
            "hPa, mbar, mb, millibar, millibars": _SAME,
            "Pa, pascal, pascals": _Rule(0.01),
            "kPa": _Rule(10),
            "atm": _Rule(1013.25),
        },
        850,
        1100,
    ),
    "wind": ({"m s-1": _SAME, "knots, kt": _Rule(1852 / 3600)}, 0, 100),
    "wind_moment2": ({"m2 s-2, (m/s)^2": _SAME}, 0, 10_000),
    "ice": ({"1, fraction, (0 - 1), dimensionless": _SAME, "%, percent": _Rule(0.01)}, 0, 1),
    "elevation": (_LENGTH | _HEIGHT, -11_100, 9000),
}

UNITS = {name: next(iter(units)).split(", ")[0] for name, (units, _, _) in _VARIABLES.items()}
PLAUSIBLE = {name: (float(low), float(high)) for name, (_, low, high) in _VARIABLES.items()}


def _normal_form(unit: str) -> str:
    """One spelling for `µmol/kg`, `UMOL KG-1` and `umol kg⁻¹`."""
    text = unicodedata.normalize("NFKC", unit.replace("º", "°")).lower().replace("μ", "u").replace("−", "-")
    text = re.sub(r"[\s_^*.·()]", "", text)
    return re.sub(r"/([a-z]+)(\d?)", lambda match: f"{match[1]}-{match[2] or 1}", text)


@cache
def _rules(name: str) -> dict[str, _Rule]:
    units = _VARIABLES[name][0]
    return {_normal_form(unit): rule for spellings, rule in units.items() for unit in spellings.split(", ")}


def is_unit_of(unit: str, name: str) -> bool:
    return name in _VARIABLES and _normal_form(unit) in _rules(name)


def has_direction(unit: str) -> bool:
    """Whether the unit of a longitude says east or west."""
    return _normal_form(unit) not in ("", *map(_normal_form, _DEGREES.split(", ")))


def unit_in(attributes: Mapping[Any, Any]) -> str:
    """The unit that CF attributes declare, if any. That of a height ends in `up`."""
    unit = str(attributes.get("units", "")).strip()
    is_height = str(attributes.get("positive")).lower() == "up" and is_unit_of(f"{unit} up", "depth")
    return f"{unit} up" if is_height else unit


def _rule(unit: str, name: str) -> _Rule:
    if is_unit_of(unit, name):
        return _rules(name)[_normal_form(unit)]
    accepted = ", ".join(spellings.split(", ")[0] for spellings in _VARIABLES[name][0])
    raise InputError(f"{name} is given in {unit!r}, which cannot be converted; accepted units are {accepted}")


def is_our_unit(unit: str, name: str) -> bool:
    return is_unit_of(unit, name) and _rule(unit, name) == _SAME


def is_per_volume(unit: str, name: str) -> bool:
    """Whether converting from `unit` takes the water's density."""
    return _rule(unit, name).per_litre


def convert(values: Any, unit: str, name: str, density: Any = None) -> Any:
    """`values` of the variable `name`, declared in `unit`, in `UNITS[name]`. Lazy arrays stay lazy.

    An amount per volume needs the water's `density` in kg/l. Mask fill values first.
    """
    factor, offset, per_litre = _rule(unit, name)
    if per_litre:
        if density is None:
            raise InputError(
                f"{name} is given in {unit!r}, and converting it to {UNITS[name]} takes the water's density; "
                "add temperature and salinity"
            )
        return values * factor / density
    return values if (factor, offset) == (1, 0) else values * factor + offset


def scale_of(unit: str, name: str, density: float) -> float:
    """What an uncertainty in `unit` is multiplied by to give it in ours. `density` is in kg/l."""
    return float(abs(convert(1.0, unit, name, density) - convert(0.0, unit, name, density)))
