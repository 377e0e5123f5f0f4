"""What ocean models call the truth's variables, beyond the names and units that all our readers know."""

from collections.abc import Collection, Mapping

import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.names import meaning, plain
from oceancarbon.readers.units import PLAUSIBLE, UNITS, convert

# The earlier is preferred. A sum counts if its first two terms are there, and takes in the others that are.
_SPELLINGS = {
    "pco2": "pCO2SURF pCO2sea",
    "fco2": "sfco2",
    "sst": "sosstsst votemper toce",
    "sss": "sosaline vosaline soce",
    "mld": "HMXL_DR XMXL somxl010 mldr10_1 somxlavt mldkz5 omldamax",
    "chl": "chlos TCHL totChl NCHL+DCHL spChl+diatChl+diazChl+coccoChl"
    " spChl_SURF+diatChl_SURF+diazChl_SURF+coccoChl_SURF",
    "xco2": "ATM_CO2 co2s atcco2",
    "wind": "sfcWind sowindsp windsp",
    "wind_moment2": "U10_SQR",
    "slp": "ATM_PRESS ECOSYS_ATM_PRESS",
    "ice": "IFRAC ECOSYS_IFRAC soicecov",
    "u": "uos sozocrtx ssu uo UVEL vozocrtx uoce",
    "v": "vos somecrty ssv vo VVEL vomecrty voce",
    "area": "areacello TAREA cell_area e1t*e2t",
}
VARIABLES = tuple(name for name in _SPELLINGS if name != "area")
_TOP_LEVEL = {"temperature": "sst", "theta": "sst", "salinity": "sss"}

# (variable, a model's unit): the factor to ours. CESM labels its partial pressure in µatm as ppmv.
_FACTORS = {
    (name, plain(unit)): factor
    for names, units, factor in [
        ("pco2 fco2", "ppmv, ppm", 1),
        ("sss", "gram/kilogram, g/kg, g kg-1", 1),
        ("chl", "mg Chl/m3, mg Chl m-3", 1),
        ("chl", "g Chl/L", 1e6),
        ("slp", "atmospheres", 1013.25),
        ("wind u v", "centimeter/s, cm/s, cm s-1", 0.01),
        ("wind_moment2", "cm^2/s^2, cm2 s-2", 1e-4),
        ("area", "m2", 1),
        ("area", "cm2, centimeter^2", 1e-4),
        ("area", "km2", 1e6),
    ]
    for name in names.split()
    for unit in units.split(", ")
}
# Each value may be possible and the whole still be in another unit.
_MEDIANS = {"pco2": (100, 3000), "fco2": (100, 3000), "sss": (1, 50), "mld": (2, 1000), "chl": (1e-3, 50)}
_LIMITS = PLAUSIBLE | {"u": (-10, 10), "v": (-10, 10)}
# Reconstructions take their logarithms.
_FLOORS = {"mld": 0.1, "chl": 1e-4}
_MAX_IMPLAUSIBLE_SHARE = 0.01


def choose(name: str, present: Collection[str], given: Mapping[str, str]) -> list[str]:
    """The files' variables whose sum (for an area, product) is our `name`. Empty if there are none."""
    if name in given:
        terms = [term for term in map(str.strip, given[name].replace("*", "+").split("+")) if term]
        if absent := [term for term in terms if term not in present]:
            raise InputError(
                f"The truth's files have no variable {absent[0]!r}; they hold {', '.join(present)}."
            )
        return terms
    free = [key for key in present if key not in given.values()]
    by_spelling = {plain(key): key for key in free}
    known = sorted((found[1], found[0], key) for key in free if (found := meaning(key)))
    if same := [key for _, ours, key in known if ours == name]:
        return same[:1]
    for spelling in (name, *_SPELLINGS[name].split()):
        terms = [plain(term) for term in spelling.replace("*", "+").split("+")]
        if set(terms[:2]) <= set(by_spelling):
            return [by_spelling[term] for term in terms if term in by_spelling]
    return [key for _, ours, key in known if _TOP_LEVEL.get(ours) == name][:1]


def is_fugacity(data: xr.DataArray) -> bool:
    """Some models write a fugacity under the name of a partial pressure."""
    said = f"{data.attrs.get('standard_name', '')} {data.attrs.get('long_name', '')}".lower()
    return "fugacity" in said or (meaning(str(data.name)) or ("",))[0] == "fco2" or data.name == "sfco2"


def in_our_unit(values: np.ndarray, unit: str, name: str, label: str) -> np.ndarray:
    if factor := _FACTORS.get((name, plain(unit))):
        return values * factor
    try:
        if name == "area":
            raise InputError(f"the area is given in {unit!r}, not in m2, cm2 or km2")
        return np.asarray(convert(values, unit or "1", "wind" if name in ("u", "v") else name))
    except InputError as error:
        cause = error if unit else "it declares no unit"
        raise InputError(
            f"{label}: {cause}. Give the truth its real unit in `units: {{{name}: UNIT}}`, or another variable in "
            f"`variables: {{{name}: NAME}}` ('' for none)."
        ) from None


def bound(values: np.ndarray, name: str, label: str) -> None:
    """Clip a model's undershoots in place, and refuse values that can only be in another unit."""
    low, high = _LIMITS[name]
    least, most = _MEDIANS.get(name, (low, high))
    some = values.ravel()[:: values.size // 100_000 + 1]
    median, rounding = np.median(some), 1e-4 * (high - low)
    stray = ((some < low - rounding) | (some > high + rounding)).mean()
    if stray > _MAX_IMPLAUSIBLE_SHARE or not least - rounding * (least == low) <= median <= most:
        raise InputError(
            f"{label}: by its label, {name} runs from {some.min():.3g} to {some.max():.3g} {UNITS.get(name, 'm/s')}, "
            f"which no ocean does. Give the truth its real unit in `units: {{{name}: UNIT}}`."
        )
    np.clip(values, _FLOORS.get(name, low), high, out=values)
