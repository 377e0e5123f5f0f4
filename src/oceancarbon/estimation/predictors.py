"""From measurements to the inputs of networks and regressions.

ESPER was trained on EOS-80 quantities (Fofonoff and Millard 1983), so TEOS-10 cannot stand in.
The functions broadcast like NumPy's.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from oceancarbon.estimation.arrays import Floats, flat_floats
from oceancarbon.estimation.equations import predictors_of
from oceancarbon.seawater.vector_math import exp, inlined, kernel, log

POSITION_INPUTS = ("cos_lon", "sin_lon", "lat", "depth")

# µmol of oxygen per ml. ESPER's two methods were trained with slightly different values.
_MICROMOLES_PER_ML = {"nn": 44.6596, "lir": 44.64}
_T68_PER_T90 = 1.00024
_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(11))


def pressure_from_depth(depth: ArrayLike, lat: ArrayLike) -> Floats:
    """Pressure in dbar at a depth in m (Saunders 1981)."""
    shape, flat = flat_floats(depth, lat)
    return _pressure(*flat).reshape(shape)


def depth_from_pressure(pressure: ArrayLike, lat: ArrayLike) -> Floats:
    """Depth in m at a pressure in dbar: the exact inverse of `pressure_from_depth`."""
    shape, flat = flat_floats(pressure, lat)
    return _depth(*flat).reshape(shape)


def potential_temperature(salinity: ArrayLike, temperature: ArrayLike, pressure: ArrayLike) -> Floats:
    """Potential temperature at 0 dbar in °C, from in situ °C and dbar."""
    shape, flat = flat_floats(salinity, temperature, pressure)
    return _theta(*flat).reshape(shape)


def in_situ_temperature(salinity: ArrayLike, theta: ArrayLike, pressure: ArrayLike) -> Floats:
    """The inverse of `potential_temperature`."""
    temperature = target = np.asarray(theta, np.float64)
    for _ in range(6):  # each pass gains more than a digit
        temperature = temperature + (target - potential_temperature(salinity, temperature, pressure))
    return temperature


def density(salinity: ArrayLike, temperature: ArrayLike, pressure: ArrayLike) -> Floats:
    """Density in kg/m³ at a temperature in °C and a pressure in dbar."""
    shape, flat = flat_floats(salinity, temperature, pressure)
    return _density(*flat).reshape(shape)


def oxygen_utilisation(
    salinity: ArrayLike, theta: ArrayLike, oxygen: ArrayLike, method: str = "nn"
) -> Floats:
    """ESPER's AOU: saturation in µmol/L (Weiss 1970) less the oxygen as given.

    The units do not match when oxygen is per kg, but the published parameters were trained so.
    """
    shape, flat = flat_floats(salinity, theta, oxygen)
    return _utilisation(*flat, _MICROMOLES_PER_ML[method]).reshape(shape)


def derive(data: Mapping[str, ArrayLike], method: str = "nn", *, molar: bool = False) -> dict[str, Floats]:
    """Every input of the `method` ("nn" or "lir") that the measurements in `data` allow.

    `data` holds `lon`, `lat`, `depth` and `salinity`, and any of `temperature`, `phosphate`, `nitrate`,
    `silicate` and `oxygen`; a DataFrame will do. The result has `POSITION_INPUTS`, `pressure` and the
    predictors, as flat arrays. With `molar`, concentrations are per litre and come back per kg.
    """
    optional = [
        name for name in ("temperature", "phosphate", "nitrate", "silicate", "oxygen") if name in data
    ]
    names = ["lon", "lat", "depth", "salinity", *optional]
    inputs = dict(zip(names, flat_floats(*(data[name] for name in names))[1], strict=True))
    salinity = inputs["salinity"]
    inputs["cos_lon"], inputs["sin_lon"] = _longitude_inputs(inputs.pop("lon"))
    inputs["pressure"] = pressure = _pressure(inputs["depth"], inputs["lat"])
    temperature, oxygen = inputs.pop("temperature", None), inputs.pop("oxygen", None)
    if temperature is not None:
        inputs["theta"] = _theta(salinity, temperature, pressure)
        if oxygen is not None:
            inputs["aou"] = oxygen_utilisation(salinity, inputs["theta"], oxygen, method)
    if molar:
        kg_per_litre = density(salinity, inputs.get("theta", np.nan), pressure) / 1000
        for name in inputs.keys() & {"phosphate", "nitrate", "silicate", "aou"}:
            inputs[name] = inputs[name] / kg_per_litre
    return inputs


def network_input_names(variable: str, equation: int) -> tuple[str, ...]:
    return POSITION_INPUTS + predictors_of(variable, equation)


def network_inputs(derived: Mapping[str, Floats], variable: str, equation: int) -> Floats:
    """The (rows, inputs) matrix of one equation's networks, from the result of `derive`."""
    return np.column_stack([derived[name] for name in network_input_names(variable, equation)])


@inlined
def _polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    total = coefficients[-1]
    for k in range(len(coefficients) - 2, -1, -1):
        total = total * x + coefficients[k]
    return total


@inlined
def _sine(degrees: float) -> float:
    # Exact to rounding and, unlike the C library's sine, evaluated for several rows at once.
    half_turns = np.rint(degrees * (1 / 180))
    x = (degrees - 180.0 * half_turns) * (math.pi / 180)
    sign = 1.0 - 2.0 * (half_turns - 2.0 * np.floor(0.5 * half_turns))
    return sign * x * _polynomial(x * x, _SINE_SERIES)


@kernel
def _longitude_inputs(lon: Floats) -> tuple[Floats, Floats]:
    cosine, sine = np.empty(lon.size), np.empty(lon.size)
    for i in range(lon.size):
        cosine[i], sine[i] = _sine(lon[i] + 70.0), _sine(lon[i] - 20.0)
    return cosine, sine


@inlined
def _metres_per_dbar(lat: float) -> float:
    return 1 - 5.92e-3 - 5.25e-3 * _sine(lat) ** 2


@kernel
def _pressure(depth: Floats, lat: Floats) -> Floats:
    pressure = np.empty(depth.size)
    for i in range(depth.size):
        c = _metres_per_dbar(lat[i])
        pressure[i] = 2.0 * depth[i] / (c + np.sqrt(c * c - 8.84e-6 * depth[i]))
    return pressure


@kernel
def _depth(pressure: Floats, lat: Floats) -> Floats:
    depth = np.empty(pressure.size)
    for i in range(pressure.size):
        depth[i] = (_metres_per_dbar(lat[i]) - 2.21e-6 * pressure[i]) * pressure[i]
    return depth


@inlined
def _lapse_rate(s: float, t: float, p: float) -> float:
    """°C/dbar, for salinity less 35 and temperature on the 1968 scale."""
    surface = _polynomial(t, (3.5803e-5, 8.5258e-6, -6.836e-8, 6.6228e-10)) + s * (1.8932e-6 - 4.2393e-8 * t)
    linear = _polynomial(t, (1.8741e-8, -6.7795e-10, 8.733e-12, -5.4481e-14))
    linear += s * (-1.1351e-10 + 2.7759e-12 * t)
    return surface + p * (linear + p * _polynomial(t, (-4.6206e-13, 1.8676e-14, -2.1687e-16)))


@kernel
def _theta(salinity: Floats, temperature: Floats, pressure: Floats) -> Floats:
    """One Runge-Kutta-Gill step to the surface."""
    root = math.sqrt(2.0)
    theta = np.empty(salinity.size)
    for i in range(salinity.size):
        s, t, p = salinity[i] - 35.0, temperature[i] * _T68_PER_T90, pressure[i]
        carry = -p * _lapse_rate(s, t, p)
        t += 0.5 * carry
        step = -p * _lapse_rate(s, t, 0.5 * p)
        t += (1 - 1 / root) * (step - carry)
        carry = (2 - root) * step + (3 / root - 2) * carry
        step = -p * _lapse_rate(s, t, 0.5 * p)
        t += (1 + 1 / root) * (step - carry)
        carry = (2 + root) * step - (2 + 3 / root) * carry
        step = -p * _lapse_rate(s, t, 0.0)
        theta[i] = (t + (step - 2 * carry) * (1 / 6)) * (1 / _T68_PER_T90)
    return theta


@kernel
def _utilisation(salinity: Floats, theta: Floats, oxygen: Floats, micromoles_per_ml: float) -> Floats:
    result = np.empty(salinity.size)
    for i in range(salinity.size):
        x = theta[i] * (_T68_PER_T90 / 100) + 2.7315
        fresh = -173.4292 + 249.6339 / x + 143.3483 * log(x) - 21.8492 * x
        saturation = exp(fresh + salinity[i] * _polynomial(x, (-0.033096, 0.014259, -0.0017)))
        result[i] = micromoles_per_ml * saturation - oxygen[i]
    return result


@kernel
def _density(salinity: Floats, temperature: Floats, pressure: Floats) -> Floats:
    result = np.empty(salinity.size)
    for i in range(salinity.size):
        s, t, bar = salinity[i], temperature[i] * _T68_PER_T90, pressure[i] / 10
        s15 = s * np.sqrt(s)
        surface = (
            _polynomial(t, (999.842594, 6.793952e-2, -9.09529e-3, 1.001685e-4, -1.120083e-6, 6.536332e-9))
            + s * _polynomial(t, (0.824493, -4.0899e-3, 7.6438e-5, -8.2467e-7, 5.3875e-9))
            + s15 * _polynomial(t, (-5.72466e-3, 1.0227e-4, -1.6546e-6))
            + 4.8314e-4 * s * s
        )
        k0 = (
            _polynomial(t, (19652.21, 148.4206, -2.327105, 1.360477e-2, -5.155288e-5))
            + s * _polynomial(t, (54.6746, -0.603459, 1.09987e-2, -6.167e-5))
            + s15 * _polynomial(t, (7.944e-2, 1.6483e-2, -5.3009e-4))
        )
        k1 = (
            _polynomial(t, (3.239908, 1.43713e-3, 1.16092e-4, -5.77905e-7))
            + s * _polynomial(t, (2.2838e-3, -1.0981e-5, -1.6078e-6))
            + 1.91075e-4 * s15
        )
        k2 = _polynomial(t, (8.50935e-5, -6.12293e-6, 5.2787e-8))
        k2 += s * _polynomial(t, (-9.9348e-7, 2.0816e-8, 9.1697e-10))
        result[i] = surface / (1 - bar / (k0 + bar * (k1 + bar * k2)))
    return result
