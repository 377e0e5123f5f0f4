"""Solves the carbonate system for a block whose equilibrium constants are set."""

from math import sqrt
from typing import Any

import numpy as np

from oceancarbon.seawater.block import SIZE
from oceancarbon.seawater.vector_math import LN10, exp, inlined, kernel, log

_MAX_STEPS = 60
_LAST_STEP = 1e-6  # in ln [H+]; Newton's error after such a step is near its square


@inlined
def _other_alkalinity(water: Any, i: int, h: float, nutrients: bool) -> tuple[float, float]:
    """Alkalinity (Dickson 1981) less that of carbon, and its derivative by ln [H+]."""
    hydroxide = 1e6 * water.kw[i] * (1 / h)
    free = h * water.free_share[i]
    borate = water.kb[i] / (water.kb[i] + h)
    bisulfate = free / (free + water.ks[i])
    fluoride = free / (free + water.kf[i])
    alkalinity = hydroxide - 1e6 * free + water.boron[i] * borate
    alkalinity -= water.sulfate[i] * bisulfate + water.fluoride[i] * fluoride
    buffering = hydroxide + 1e6 * free + water.boron[i] * borate * (1 - borate)
    buffering += water.sulfate[i] * bisulfate * (1 - bisulfate) + water.fluoride[i] * fluoride * (
        1 - fluoride
    )
    if nutrients:
        silicate = water.ksi[i] / (water.ksi[i] + h)
        # In proportion to H3PO4, H2PO4-, HPO4-- and PO4---.
        k12 = water.kp1[i] * water.kp2[i]
        p0, p1, p2, p3 = h * h * h, water.kp1[i] * h * h, k12 * h, k12 * water.kp3[i]
        share = 1 / (p0 + p1 + p2 + p3)
        charge = (p2 + 2 * p3 - p0) * share
        alkalinity += water.silicate[i] * silicate + water.phosphate[i] * charge
        buffering += water.silicate[i] * silicate * (1 - silicate)
        buffering += water.phosphate[i] * ((p2 + 4 * p3 + p0) * share - charge * charge)
    return alkalinity, -buffering


@inlined
def _carbon_charge(water: Any, i: int, h: float, per_dic: bool) -> tuple[float, float]:
    """Carbonate alkalinity per unit of DIC, or else of dissolved CO2, and its derivative by ln [H+]."""
    bicarbonate, carbonate = water.k1[i] * h, water.k1[i] * water.k2[i]
    share = 1 / (h * h + (bicarbonate + carbonate if per_dic else 0.0))
    charge = (bicarbonate + 2 * carbonate) * share
    return charge, (charge * charge if per_dic else 0.0) - (bicarbonate + 4 * carbonate) * share


@inlined
def _dic_from_alkalinity(water: Any, i: int, nutrients: bool) -> float:
    h = water.h[i]
    return (water.alkalinity[i] - _other_alkalinity(water, i, h, nutrients)[0]) / _carbon_charge(
        water, i, h, True
    )[0]


@kernel
def _match_alkalinity(water: Any, from_dic: bool, nutrients: bool) -> None:
    """Move `h` from its first guess to where it gives the alkalinity, or to NaN if no pH of 0 to 14 does.

    Alkalinity falls steadily with [H+], so Newton's method inside a shrinking bracket finds the one root.
    A point stops when it has converged, so its result does not depend on the others.
    """
    for i in range(SIZE):
        water.h_below[i], water.h_above[i], water.step[i] = 1e-14, 1.0, 1.0
    for _ in range(_MAX_STEPS):
        moving = 0
        for i in range(SIZE):
            h, dic, co2 = water.h[i], water.dic[i], water.co2[i]
            below, above, previous = water.h_below[i], water.h_above[i], water.step[i]
            carbon = dic if from_dic else co2
            other, other_slope = _other_alkalinity(water, i, h, nutrients)
            charge, charge_slope = _carbon_charge(water, i, h, from_dic)
            excess = carbon * charge + other - water.alkalinity[i]
            step = -excess / (carbon * charge_slope + other_slope)
            below, above = (h, above) if excess > 0 else (below, h)
            limited = 1.0 if step > 1 else -1.0 if step < -1 else step
            moved = h * ((2 + limited) / (2 - limited))  # close to h e^step
            moved = sqrt(below * above) if (moved < below) | (moved > above) else moved
            active = abs(previous) > _LAST_STEP
            step = step if active else previous
            water.h[i] = moved if active else h
            water.h_below[i], water.h_above[i], water.step[i] = below, above, step
            moving += abs(step) > _LAST_STEP
        if not moving:
            break
    for i in range(SIZE):
        water.h[i] = water.h[i] if abs(water.step[i]) <= _LAST_STEP else np.nan


@kernel
def solve(water: Any, alkalinity: bool, dic: bool, ph: bool, pco2: bool, fco2: bool, nutrients: bool) -> None:
    """Fill in every result from the two quantities marked as known."""
    gas = pco2 or fco2
    if gas:
        for i in range(SIZE):
            if pco2:
                water.fco2[i] = water.pco2[i] * water.fugacity_factor[i]
            water.co2[i] = water.fco2[i] * water.k0[i]

    if ph:
        for i in range(SIZE):
            water.h[i] = exp(-LN10 * water.ph[i])
    elif alkalinity:
        for i in range(SIZE):
            water.h[i] = 1e-8
        _match_alkalinity(water, dic, nutrients)
    else:
        for i in range(SIZE):
            k1, ions_per_co2 = water.k1[i], water.dic[i] / water.co2[i] - 1
            h = (k1 + sqrt(k1 * (k1 + 4 * ions_per_co2 * water.k2[i]))) / (2 * ions_per_co2)
            water.h[i] = h if ions_per_co2 > 0 else np.nan

    if gas and not dic:
        for i in range(SIZE):
            water.dic[i] = water.co2[i] * (1 + water.k1[i] / water.h[i] * (1 + water.k2[i] / water.h[i]))
    elif not dic:
        for i in range(SIZE):
            water.dic[i] = _dic_from_alkalinity(water, i, nutrients)

    for i in range(SIZE):
        h, total = water.h[i], water.dic[i]
        other, other_slope = _other_alkalinity(water, i, h, nutrients)
        charge, charge_slope = _carbon_charge(water, i, h, True)
        # Zero, or NaN to blank the whole row, given values included.
        blank = 0.0 * (other + total * charge) if total > 0 else np.nan
        total += blank
        share = total / (h * h + water.k1[i] * (h + water.k2[i]))
        co2, carbonate = share * h * h, share * water.k1[i] * water.k2[i]
        fugacity = (water.fco2[i] if gas else co2 / water.k0[i]) + blank
        water.dic[i], water.co2[i], water.carbonate[i] = total, co2, carbonate
        water.bicarbonate[i] = share * water.k1[i] * h
        water.alkalinity[i] = (water.alkalinity[i] if alkalinity else total * charge + other) + blank
        water.ph[i] = (water.ph[i] if ph else log(h) * (-1 / LN10)) + blank
        water.pco2[i] = (water.pco2[i] if pco2 else fugacity / water.fugacity_factor[i]) + blank
        water.fco2[i] = fugacity
        water.omega_aragonite[i] = 1e-12 * water.calcium[i] * carbonate / water.k_aragonite[i]
        water.omega_calcite[i] = 1e-12 * water.calcium[i] * carbonate / water.k_calcite[i]
        water.revelle_factor[i] = 1 - total * charge * charge / (total * charge_slope + other_slope)


@kernel
def add_dic(water: Any) -> None:
    """Replace `ph` by its value after adding `dic` at constant alkalinity, without nutrients."""
    for i in range(SIZE):
        water.h[i] = exp(-LN10 * water.ph[i])
        total = water.dic[i] + _dic_from_alkalinity(water, i, False)
        water.dic[i] = total if total > 0 else np.nan
    _match_alkalinity(water, True, False)
    for i in range(SIZE):
        water.ph[i] = log(water.h[i]) * (-1 / LN10)
