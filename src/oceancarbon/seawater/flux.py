"""Bulk air-sea CO2 flux, positive into the ocean."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.seawater import gas
from oceancarbon.seawater.containers import apply_pointwise, common_float_type, is_data_array
from oceancarbon.seawater.declared_units import in_our_units

HOURS_PER_YEAR = 365.25 * 24
GRAMS_PER_MOLE = 12.011
PETAGRAMS_PER_MOLE = GRAMS_PER_MOLE * 1e-15


@dataclass(frozen=True)
class TransferLaw:
    """k = (quadratic <U²> + linear <U>) (Sc / schmidt)^-1/2 in cm/h, for the wind U at 10 m in m/s."""

    quadratic: float
    linear: float = 0.0
    schmidt: float = 660.0


TRANSFER_LAWS = {
    "wanninkhof2014": TransferLaw(0.251),
    "wanninkhof1992": TransferLaw(0.31),
    "nightingale2000": TransferLaw(0.222, linear=0.333, schmidt=600.0),
    "ho2006": TransferLaw(0.266, schmidt=600.0),
    "sweeney2007": TransferLaw(0.27),
    "takahashi2009": TransferLaw(0.26),
}
DEFAULT_LAW = "wanninkhof2014"

# Lowest and highest credible value, unit, and the likeliest reason for a value above them.
_LIMITS = {
    "fco2": (1, 1e5, "µatm", ""),
    "pco2": (1, 1e5, "µatm", ""),
    "xco2": (100, 5000, "ppm", ""),
    "temperature": (-5, 45, "°C", "if it is in K, subtract 273.15"),
    "salinity": (0, 50, "on the practical scale", ""),
    "pressure_hpa": (800, 1100, "hPa", "if it is in Pa, divide by 100"),
    "wind_speed": (0, 100, "m/s", ""),
    "wind_squared": (0, 1e4, "m2/s2", ""),
    "ice": (0, 1, "as a fraction", "if it is in per cent, divide by 100"),
}


def transfer_velocity(
    temperature: Any, wind_squared: Any, wind_speed: Any = None, *, law: str = DEFAULT_LAW, scale: float = 1.0
) -> Any:
    """Gas transfer velocity of open water in cm/h, at the in-situ Schmidt number.

    `wind_squared` is the mean of the squared 10 m wind (m2/s2), not the square of its mean.
    `wind_speed` (m/s) is needed only by laws with a linear term.
    """
    chosen = _transfer_law(law, has_wind_speed=wind_speed is not None)
    velocity = chosen.quadratic * wind_squared
    if chosen.linear:
        velocity = velocity + chosen.linear * wind_speed
    return float(scale) * velocity * np.sqrt(chosen.schmidt / gas.schmidt_number(temperature))


def flux_from_terms(transfer_velocity: Any, solubility: Any, fco2: Any, air_fco2: Any, ice: Any = 0.0) -> Any:
    """k K0 (air - sea) (1 - ice) in mol m-2 yr-1, from cm/h, mol L-1 atm-1, µatm and a fraction."""
    to_mol_per_m2_year = 1e-2 * HOURS_PER_YEAR * 1e3 * 1e-6
    return to_mol_per_m2_year * transfer_velocity * solubility * (air_fco2 - fco2) * (1 - ice)


def flux_total(flux: Any, area: Any, over: Any = None) -> Any:
    """Uptake in PgC/yr, from a flux in mol m-2 yr-1 and cell areas in m2. Missing cells add nothing.

    `over` names the dimensions (of an array, the axes) to sum. By default they are those of `area`,
    so a series of maps gives a series of totals.
    """
    uptake = flux * (area * PETAGRAMS_PER_MOLE)
    if is_data_array(uptake):
        dims = over or getattr(area, "dims", uptake.dims[-np.ndim(area) :])
        return uptake.sum(dims, dtype=np.float64, min_count=1)
    axes = over if over is not None else tuple(range(-np.ndim(area), 0)) or None
    return np.nansum(np.asarray(uptake), axis=axes, dtype=np.float64)


def air_sea_flux(
    *,
    temperature: Any,
    salinity: Any,
    xco2: Any,
    fco2: Any = None,
    pco2: Any = None,
    wind_squared: Any = None,
    wind_speed: Any = None,
    pressure_hpa: Any = gas.ATMOSPHERE_HPA,
    ice: Any = 0.0,
    law: str = DEFAULT_LAW,
    scale: float = 1.0,
) -> Any:
    """Air-sea CO2 flux in mol m-2 yr-1, positive into the ocean.

    Inputs are numbers, arrays, Series or DataArrays, and the result is of the same kind. Lazy input stays
    lazy, and its values are checked when it is computed.

    Parameters
    ----------
    temperature, salinity
        At the sea surface, in °C and on the practical scale.
    xco2
        CO2 in dry air, ppm.
    fco2, pco2
        CO2 in the water, µatm. Give one of them.
    wind_squared, wind_speed
        Mean of the squared 10 m wind (m2/s2), and the wind itself (m/s). `wind_speed` alone is right for
        winds averaged over a few hours at most; the square of a monthly mean is about a fifth too small.
    pressure_hpa
        Air pressure at sea level.
    ice
        Ice-covered fraction, 0 to 1.
    law, scale
        A name in `TRANSFER_LAWS`, and a factor on its transfer velocity.
    """
    if (fco2 is None) == (pco2 is None):
        raise InputError("give the water's CO2 as either fco2 or pco2, in µatm")
    if wind_squared is None and wind_speed is None:
        raise InputError("give wind_squared (the mean of U², m2/s2) or, for instantaneous winds, wind_speed")
    if not scale > 0:
        raise InputError(f"scale is {scale}, expected a positive factor")
    _transfer_law(law, has_wind_speed=wind_speed is not None)
    optional = {"fco2": fco2, "pco2": pco2, "wind_squared": wind_squared, "wind_speed": wind_speed}
    inputs = {name: value for name, value in optional.items() if value is not None}
    inputs |= {"temperature": temperature, "salinity": salinity, "xco2": xco2}
    inputs = in_our_units(inputs | {"pressure_hpa": pressure_hpa, "ice": ice})
    return apply_pointwise(
        lambda arrays: {"co2_flux": _flux(arrays, law, scale)},
        inputs,
        {"co2_flux": "mol m-2 yr-1"},
        common_float_type(list(inputs.values())),
    )["co2_flux"]


def _flux(given: dict[str, np.ndarray], law: str, scale: float) -> np.ndarray:
    for name, values in given.items():
        _check_range(name, values)
    temperature, salinity, pressure = given["temperature"], given["salinity"], given["pressure_hpa"]
    fugacity = gas.fugacity_factor(temperature, pressure)
    wind_squared = given["wind_squared"] if "wind_squared" in given else given["wind_speed"] ** 2
    return flux_from_terms(
        transfer_velocity(temperature, wind_squared, given.get("wind_speed"), law=law, scale=scale),
        gas.solubility(temperature, salinity),
        given["fco2"] if "fco2" in given else given["pco2"] * fugacity,
        gas.air_pco2(given["xco2"], pressure, temperature, salinity) * fugacity,
        np.minimum(given["ice"], 1),
    )


def _transfer_law(name: str, has_wind_speed: bool) -> TransferLaw:
    if name not in TRANSFER_LAWS:
        raise InputError(f"unknown transfer law {name!r}; choose from {', '.join(TRANSFER_LAWS)}")
    if TRANSFER_LAWS[name].linear and not has_wind_speed:
        raise InputError(f"the transfer law {name!r} has a linear term; give wind_speed as well")
    return TRANSFER_LAWS[name]


def _check_range(name: str, values: np.ndarray) -> None:
    lowest, highest, unit, hint = _LIMITS[name]
    outside = (values < lowest) | (values > highest * (1 + 1e-6))  # regridding rounds full ice past 1
    if outside.any():
        value = values[outside].flat[0]
        remedy = hint if hint and value > highest else "check its unit, and replace fill values by NaN"
        raise InputError(f"{name} holds {value:g}, expected {lowest:g} to {highest:g} {unit}; {remedy}")
