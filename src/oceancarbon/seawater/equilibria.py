"""Equilibrium constants of seawater at in-situ temperature, salinity and pressure.

Each formula returns ln K at the surface, on the pH scale of its source. In them `t` is in kelvin,
`log_t` is its logarithm and `s` is practical salinity. Dickson, Sabine and Christian (2007) collect most.
"""

from math import sqrt
from typing import Any, NamedTuple

from oceancarbon.errors import InputError
from oceancarbon.seawater import gas
from oceancarbon.seawater.block import SIZE
from oceancarbon.seawater.gas import ATMOSPHERE_HPA, GAS_CONSTANT, KELVIN
from oceancarbon.seawater.vector_math import LN10, exp, inlined, kernel, log

# pK1 and pK2 as coefficients of 1, 1/t, ln t, s and s², and whether they are on the total scale.
CARBONIC_ACID = {
    "lueker2000": (
        (-61.2172, 3633.86, 9.6777, -0.011555, 0.0001152),
        (25.929, 471.78, -3.16967, -0.01781, 0.0001122),
        True,
    ),
    # Mehrbach et al. (1973), refitted on the seawater scale by Dickson and Millero (1987).
    "mehrbach_dickson_millero1987": (
        (-62.008, 3670.7, 9.7944, -0.0118, 0.000116),
        (4.777, 1394.7, 0.0, -0.0184, 0.000118),
        False,
    ),
}
BORON = {"uppstrom1974": 415.7, "lee2010": 432.6}  # µmol/kg at salinity 35
FLUORIDE = {"dickson_riley1979": False, "perez_fraga1987": True}

# Changes on dissociation of the molal volume (cm3/mol; a quadratic in °C) and of the compressibility
# (1e-3 cm3/mol/bar; a line), from Millero (1995) as corrected by Lewis and Wallace (1998).
_K1_PRESSURE = (-25.5, 0.1271, 0.0, -3.08, 0.0877)
_K2_PRESSURE = (-15.82, -0.0219, 0.0, 1.13, -0.1475)
_KB_PRESSURE = (-29.48, 0.1622, -0.002608, -2.84, 0.0)  # also used for silicic acid
_KW_PRESSURE = (-20.02, 0.1119, -0.001409, -5.13, 0.0794)
_KS_PRESSURE = (-18.03, 0.0466, 0.000316, -4.53, 0.09)
_KF_PRESSURE = (-9.78, -0.009, -0.000942, -3.91, 0.054)
_KP1_PRESSURE = (-14.51, 0.1211, -0.000321, -2.67, 0.0427)
_KP2_PRESSURE = (-23.12, 0.1758, -0.002647, -5.15, 0.09)
_KP3_PRESSURE = (-26.57, 0.202, -0.003042, -4.08, 0.0714)
_CALCITE_PRESSURE = (-48.76, 0.5304, 0.0, -11.76, 0.3692)
_ARAGONITE_PRESSURE = (-45.96, 0.5304, 0.0, -11.76, 0.3692)

_SALINITY_PER_CHLORINITY = 1.80655

Coefficients = tuple[float, float, float, float, float]


class Formulation(NamedTuple):
    """One choice among the published constants, as numbers that a kernel can take."""

    pk1: Coefficients
    pk2: Coefficients
    on_total_scale: bool
    boron: float
    perez_fraga: bool
    gas_constant: float = GAS_CONSTANT


def formulation(constants: str, boron: str, fluoride: str) -> Formulation:
    def chosen(argument: str, name: str, choices: dict[str, Any]) -> Any:
        if name not in choices:
            raise InputError(f"{argument} is {name!r}; choose from {', '.join(choices)}")
        return choices[name]

    pk1, pk2, on_total_scale = chosen("constants", constants, CARBONIC_ACID)
    return Formulation(
        pk1, pk2, on_total_scale, chosen("boron", boron, BORON), chosen("fluoride", fluoride, FLUORIDE)
    )


@inlined
def _ionic_strength(s: float) -> float:
    return 19.924 * s / (1000 - 1.005 * s)


@inlined
def _water_share(s: float) -> float:
    """Turns a constant per kg of water into one per kg of seawater."""
    return 1 - 0.001005 * s


@inlined
def _bisulfate(t: float, log_t: float, s: float) -> float:
    """Dickson (1990a); free scale, per kg of water."""
    ionic = _ionic_strength(s)
    root = sqrt(ionic)
    return (
        (141.328 + 324.57 * root - 771.54 * ionic)
        + (-4276.1 - 13856 * root + ionic * (35474 - 2698 * root + 1776 * ionic)) * (1 / t)
        + (-23.093 - 47.986 * root + 114.723 * ionic) * log_t
    )


@inlined
def _hydrogen_fluoride(t: float, s: float, perez_fraga: bool) -> float:
    """Pérez and Fraga (1987), or Dickson and Riley (1979), which is per kg of water; free scale."""
    if perez_fraga:
        return 874 * (1 / t) - 9.68 + 0.111 * sqrt(s)
    return 1590.2 * (1 / t) - 12.641 + 1.525 * sqrt(_ionic_strength(s))


@inlined
def _carbonic_acid(pk: Coefficients, t: float, log_t: float, s: float) -> float:
    return -LN10 * (pk[0] + pk[1] * (1 / t) + pk[2] * log_t + s * (pk[3] + pk[4] * s))


@inlined
def _boric_acid(t: float, log_t: float, s: float) -> float:
    """Dickson (1990b); total scale."""
    root = sqrt(s)
    return (
        (148.0248 + 137.1942 * root + 1.62142 * s)
        + (-8966.9 - 2890.53 * root + s * (-77.942 + 1.728 * root - 0.0996 * s)) * (1 / t)
        - (24.4344 + 25.085 * root + 0.2474 * s) * log_t
        + 0.053105 * root * t
    )


@inlined
def _water(t: float, log_t: float, s: float) -> float:
    """Millero (1995); seawater scale."""
    root = sqrt(s)
    return (
        (148.9802 - 5.977 * root - 0.01615 * s)
        + (-13847.26 + 118.67 * root) * (1 / t)
        + (-23.6521 + 1.0495 * root) * log_t
    )


@inlined
def _phosphoric_acid(t: float, log_t: float, s: float) -> tuple[float, float, float]:
    """Yao and Millero (1995); seawater scale."""
    root, cold = sqrt(s), 1 / t
    first = 115.54 + 0.69171 * root - 0.01844 * s - (4576.752 + 106.736 * root + 0.65643 * s) * cold
    second = 172.1033 + 1.3566 * root - 0.05778 * s - (8814.715 + 160.34 * root - 0.37335 * s) * cold
    third = -18.126 + 2.81197 * root - 0.09984 * s - (3070.75 - 17.27039 * root + 44.99486 * s) * cold
    return first - 18.453 * log_t, second - 27.927 * log_t, third


@inlined
def _silicic_acid(t: float, log_t: float, s: float) -> float:
    """Yao and Millero (1995); seawater scale, per kg of water."""
    ionic = _ionic_strength(s)
    root = sqrt(ionic)
    return (
        (117.4 + 3.5913 * root + ionic * (-1.5998 + 0.07871 * ionic))
        + (-8904.2 - 458.79 * root + ionic * (188.74 - 12.1652 * ionic)) * (1 / t)
        - 19.334 * log_t
    )


@inlined
def _co2_solubility(t: float, log_t: float, s: float) -> float:
    """Weiss (1974), in mol kg-1 atm-1. `gas.solubility` is his separate fit per litre."""
    salting_out = 0.023517 + t * (-0.023656e-2 + 0.0047036e-4 * t)
    return -60.2409 + 9345.17 * (1 / t) + 23.3585 * (log_t - 2 * LN10) + s * salting_out


@inlined
def _aragonite_and_calcite(t: float, log_t: float, s: float) -> tuple[float, float]:
    """Solubility products (Mucci 1983)."""
    root, cold = sqrt(s), 1 / t
    aragonite = -171.945 + 2903.293 * cold + (-0.068393 + 0.0017276 * t + 88.135 * cold) * root
    aragonite += s * (-0.10018 + 0.0059415 * root)
    calcite = -171.9065 + 2839.319 * cold + (-0.77712 + 0.0028426 * t + 178.34 * cold) * root
    calcite += s * (-0.07711 + 0.0041249 * root)
    shared = 71.595 * log_t - LN10 * 0.077993 * t
    return LN10 * aragonite + shared, LN10 * calcite + shared


_log_fugacity_factor_per_bar = inlined(gas.log_fugacity_factor_per_bar)


@inlined
def _at_depth(log_k: float, change: Coefficients, state: tuple[float, float, float]) -> float:
    """K under pressure, from ln K at the surface."""
    celsius, bar, bar_per_rt = state
    volume = change[0] + celsius * (change[1] + celsius * change[2])
    compressibility = change[3] + celsius * change[4]
    return exp(log_k + (0.0005 * compressibility * bar - volume) * bar_per_rt)


@inlined
def _pressure_state(celsius: float, dbar: float, gas_constant: float) -> tuple[float, float, float]:
    bar = 0.1 * dbar
    return celsius, bar, bar * (1 / gas_constant) * (1 / (celsius + KELVIN))


@inlined
def _total_per_seawater(sulfate: float, ks: float, fluoride: float, kf: float) -> float:
    """[H+] on the total scale over [H+] on the seawater scale."""
    with_sulfate = (1e6 * ks + sulfate) * kf
    return with_sulfate / (with_sulfate + fluoride * ks)


@kernel
def set_acid_constants(water: Any, chosen: Formulation) -> None:
    """Fill in what links pH, DIC and alkalinity in water without nutrients."""
    for i in range(SIZE):
        water.log_kelvin[i] = log(water.temperature[i] + KELVIN)
        chlorinity = water.salinity[i] * (1 / _SALINITY_PER_CHLORINITY)
        water.sulfate[i] = 0.14e6 / 96.062 * chlorinity  # Morris and Riley (1966)
        water.fluoride[i] = 67 / 18.998 * chlorinity  # Riley (1965)
        water.calcium[i] = 0.02128e6 / 40.087 * chlorinity  # Riley and Tongudai (1967)
        water.boron[i] = chosen.boron / 35 * water.salinity[i]
    for i in range(SIZE):
        t, log_t, s = water.temperature[i] + KELVIN, water.log_kelvin[i], water.salinity[i]
        water.ks[i] = exp(_bisulfate(t, log_t, s)) * _water_share(s)
        kf = exp(_hydrogen_fluoride(t, s, chosen.perez_fraga))
        water.kf[i] = kf if chosen.perez_fraga else kf * _water_share(s)
    for i in range(SIZE):
        t, log_t, s = water.temperature[i] + KELVIN, water.log_kelvin[i], water.salinity[i]
        state = _pressure_state(water.temperature[i], water.pressure[i], chosen.gas_constant)
        sulfate, fluoride = water.sulfate[i], water.fluoride[i]
        ks = water.ks[i] * _at_depth(0.0, _KS_PRESSURE, state)
        kf = water.kf[i] * _at_depth(0.0, _KF_PRESSURE, state)
        # Pressure corrections hold on the seawater scale, so total-scale constants go there and back.
        to_total = _total_per_seawater(sulfate, ks, fluoride, kf)
        round_trip = to_total / _total_per_seawater(sulfate, water.ks[i], fluoride, water.kf[i])
        carbonic = round_trip if chosen.on_total_scale else to_total
        water.k1[i] = carbonic * _at_depth(_carbonic_acid(chosen.pk1, t, log_t, s), _K1_PRESSURE, state)
        water.k2[i] = carbonic * _at_depth(_carbonic_acid(chosen.pk2, t, log_t, s), _K2_PRESSURE, state)
        water.kb[i] = round_trip * _at_depth(_boric_acid(t, log_t, s), _KB_PRESSURE, state)
        water.kw[i] = to_total * _at_depth(_water(t, log_t, s), _KW_PRESSURE, state)
        water.ks[i], water.kf[i] = ks, kf
        water.total_per_seawater[i] = to_total
        water.free_share[i] = ks / (ks + 1e-6 * sulfate)


@kernel
def set_nutrient_constants(water: Any, chosen: Formulation) -> None:
    """Fill in phosphoric and silicic acid, after `set_acid_constants`."""
    for i in range(SIZE):
        t, log_t, s = water.temperature[i] + KELVIN, water.log_kelvin[i], water.salinity[i]
        state = _pressure_state(water.temperature[i], water.pressure[i], chosen.gas_constant)
        to_total = water.total_per_seawater[i]
        first, second, third = _phosphoric_acid(t, log_t, s)
        water.kp1[i] = to_total * _at_depth(first, _KP1_PRESSURE, state)
        water.kp2[i] = to_total * _at_depth(second, _KP2_PRESSURE, state)
        water.kp3[i] = to_total * _at_depth(third, _KP3_PRESSURE, state)
        water.ksi[i] = to_total * _water_share(s) * _at_depth(_silicic_acid(t, log_t, s), _KB_PRESSURE, state)


@kernel
def set_solubilities(water: Any, chosen: Formulation) -> None:
    """Fill in CO2 gas at one atmosphere, and the minerals at depth, after `set_acid_constants`."""
    for i in range(SIZE):
        t, log_t, s = water.temperature[i] + KELVIN, water.log_kelvin[i], water.salinity[i]
        state = _pressure_state(water.temperature[i], water.pressure[i], chosen.gas_constant)
        water.k0[i] = exp(_co2_solubility(t, log_t, s))
        water.fugacity_factor[i] = exp(_log_fugacity_factor_per_bar(t) * (ATMOSPHERE_HPA / 1000))
        aragonite, calcite = _aragonite_and_calcite(t, log_t, s)
        water.k_aragonite[i] = _at_depth(aragonite, _ARAGONITE_PRESSURE, state)
        water.k_calcite[i] = _at_depth(calcite, _CALCITE_PRESSURE, state)
