"""CO2 as a gas at the sea surface.

Temperature is in °C, salinity is practical and air pressure is in hPa. These functions are plain
arithmetic: they take numbers, arrays, Series or lazy DataArrays, keep float32, and check nothing.
"""

from typing import Any

import numpy as np

KELVIN = 273.15
ATMOSPHERE_HPA = 1013.25
GAS_CONSTANT = 83.14462618  # cm3 bar mol-1 K-1


def solubility(temperature: Any, salinity: Any) -> Any:
    """CO2 solubility K0 in mol L-1 atm-1, to be multiplied by a fugacity (Weiss 1974, equation 12)."""
    t = (temperature + KELVIN) / 100
    salting_out = 0.027766 + t * (-0.025888 + 0.0050578 * t)
    return np.exp(-58.0931 + 90.5069 / t + 22.2940 * np.log(t) + salinity * salting_out)


def log_fugacity_factor_per_bar(kelvin: Any) -> Any:
    """The virial term (B + 2δ) / RT of CO2 as a trace in air (Weiss 1974, equations 6, 9 and 11)."""
    virial = -1636.75 + kelvin * (12.0408 + kelvin * (-3.27957e-2 + kelvin * 3.16528e-5))
    cross_virial = 57.7 - 0.118 * kelvin
    return (virial + 2 * cross_virial) / (GAS_CONSTANT * kelvin)


def fugacity_factor(temperature: Any, pressure_hpa: Any = ATMOSPHERE_HPA) -> Any:
    """fCO2 / pCO2, about 0.996."""
    return np.exp(log_fugacity_factor_per_bar(temperature + KELVIN) * (pressure_hpa / 1000))


def water_vapour_pressure(temperature: Any, salinity: Any) -> Any:
    """Saturation vapour pressure over seawater in atm (Weiss and Price 1980, equation 10)."""
    t = (temperature + KELVIN) / 100
    return np.exp(24.4543 - 67.4509 / t - 4.8489 * np.log(t) - 0.000544 * salinity)


def air_pco2(xco2: Any, pressure_hpa: Any, temperature: Any, salinity: Any) -> Any:
    """pCO2 in µatm of the saturated air at the surface, from its dry mole fraction in ppm."""
    return xco2 * (pressure_hpa / ATMOSPHERE_HPA - water_vapour_pressure(temperature, salinity))


def schmidt_number(temperature: Any) -> Any:
    """Schmidt number of CO2 at salinity 35, from -2 to 40 °C (Wanninkhof 2014, table 1)."""
    t = temperature
    return 2116.8 + t * (-136.25 + t * (4.7353 + t * (-0.092307 + t * 0.0007555)))
