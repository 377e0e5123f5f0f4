"""Every input in every wet cell of the temperature's grid, for the year and for each month."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import ndimage

from oceancarbon.errors import InputError
from oceancarbon.estimation.predictors import (
    density,
    in_situ_temperature,
    potential_temperature,
    pressure_from_depth,
)
from oceancarbon.interior.atlas.files import ANNUAL, MONTHS, Layer
from oceancarbon.interior.atlas.grid import Cells
from oceancarbon.interior.config import INPUTS

Water = dict[str, np.ndarray]
"""Vectors by name, in our units. In an atlas, `filled` has a bit for each of `INPUTS` that a cell lacked."""
Layers = Mapping[str, Mapping[int, Layer]]

_IN_ORDER = ("salinity", "temperature", *INPUTS[2:])  # Each conversion needs those before it.
_LEAST_MONTHLY_SHARE = 0.5
_LEAST_DEPTH_SHARE = 0.75  # Grids that reach the floor differ by less in their last level.


def litre_mass(water: Mapping[str, np.ndarray]) -> np.ndarray:
    """Potential density in kg/l, by which amounts per litre and per kilogram differ."""
    pressure = pressure_from_depth(water["depth"], water["lat"])
    theta = potential_temperature(water["salinity"], water["temperature"], pressure)
    return density(water["salinity"], theta, 0) / 1000


def wet_cells(layers: Layers) -> Cells:
    """Where temperature or salinity has a value, and all the water above: a gap must not pass for land."""
    temperature, salinity = (layers[name][min(layers[name])] for name in ("temperature", "salinity"))
    reach = {name: own[min(own)].axes.depth[-1] for name, own in layers.items()}
    deepest = max(reach, key=reach.__getitem__)
    if reach["temperature"] < _LEAST_DEPTH_SHARE * reach[deepest]:
        raise InputError(
            f"The atlas's temperature ({temperature.path.name}) ends at {reach['temperature']:g} m, and its "
            f"{deepest} at {reach[deepest]:g} m; add an annual mean of temperature that reaches the floor."
        )
    wet = np.isfinite(temperature.read().values)
    if salinity.axes.begins(temperature.axes):
        wet[: salinity.axes.shape[0]] |= np.isfinite(salinity.read().values)
    return Cells(temperature.axes, np.logical_or.accumulate(wet[::-1])[::-1])


def annual_water(layers: Layers, cells: Cells, max_filled: float) -> Water:
    """A cell that an input lacks takes the nearest value on its level, unless there are too many."""
    water, filled = cells.positions(), np.zeros(len(cells), np.uint8)
    for name in (name for name in _IN_ORDER if name in layers):
        own = layers[name]
        values = _on_cells(own[ANNUAL], cells, water) if ANNUAL in own else _mean_of_months(own, cells, water)
        lacking = np.isnan(values)
        cells.fill_levels(values)
        file = own[min(own)].path.name
        if (empty := water["depth"][np.isnan(values)]).size:
            raise InputError(
                f"The atlas's {name} ({file}) has no value at the levels from {empty.min():g} to {empty.max():g} m, "
                "which its temperature has; add an annual mean that covers them."
            )
        if lacking.mean() > max_filled:
            raise InputError(
                f"The atlas's {name} ({file}) lacks {lacking.mean():.1%} of the wet cells, and `max_filled` is "
                f"{max_filled:g}; give a field that covers the ocean of its temperature."
            )
        water[name] = values
        filled[lacking] |= 1 << INPUTS.index(name)
    return {name: water[name] for name in layers} | {"filled": filled}


def monthly_levels(layers: Layers, cells: Cells, limit: float) -> dict[str, int]:
    """For each input, how many levels its months reach."""
    reach = {name: own[1].axes.depth_edges()[-1] if 1 in own else -1 for name, own in layers.items()}
    return {name: int((cells.axes.depth <= min(depth, limit)).sum()) for name, depth in reach.items()}


def monthly_water(
    layers: Layers, cells: Cells, annual: Water, levels: Mapping[str, int], month: int
) -> Water:
    """Months on the product's grid are taken as they are. Others add their anomaly to the annual mean."""
    water = {name: values.copy() for name, values in annual.items()}
    for name in (name for name, count in levels.items() if count):
        upper, layer = cells.upper(levels[name]), layers[name][month]
        state = upper.positions() | {key: values[: len(upper)] for key, values in annual.items()}
        values = _on_cells(layer, upper, state)
        if not layer.axes.begins(cells.axes):
            values += state[name] - _mean_of_months(layers[name], upper, state)
            values = values if name == "temperature" else values.clip(0)
        lacking = np.isnan(values)
        if lacking.mean() > 1 - _LEAST_MONTHLY_SHARE:
            raise InputError(
                f"The atlas's {name} of month {month} ({layer.path.name}) lacks {lacking.mean():.0%} of the wet "
                "cells; replace it, or leave the months out."
            )
        water[name][: len(upper)] = np.where(lacking, state[name], values)
        water["filled"][: len(upper)][lacking] |= 1 << INPUTS.index(name)
    return water


def median_filtered(vector: np.ndarray, cells: Cells, levels: int | None) -> np.ndarray:
    """A running median in depth. The ends of a profile are repeated, so that a steady gradient is kept.

    By default it spans the paper's 5 of 102 levels, and fewer of a coarser atlas, whose oxygen minimum it would erode.
    """
    levels = levels or min(2 * (5 * len(cells.wet) // 204) + 1, 5)
    values = cells.spread(vector)
    for level in range(1, len(values)):
        np.copyto(values[level], values[level - 1], where=~cells.wet[level])
    return ndimage.median_filter(np.nan_to_num(values), (levels, 1, 1), mode="nearest")[cells.wet]


def describe_input(own: Mapping[int, Layer], cells: Cells, levels: int) -> dict[str, Any]:
    """How an input was reconciled, for the report."""
    first = own[min(own)]
    return {
        "units": sorted({layer.unit for layer in own.values()}),
        "regridded": not first.axes.begins(cells.axes),
        "months": [own[month].path.name for month in MONTHS if levels],
        "monthly_to": float(cells.axes.depth[levels - 1]) if levels else None,
        "as_anomalies": bool(levels) and not all(own[month].axes.begins(cells.axes) for month in MONTHS),
    }


def _mean_of_months(own: Mapping[int, Layer], cells: Cells, water: Water) -> np.ndarray:
    total = np.zeros(len(cells))
    for month in MONTHS:
        total += _on_cells(own[month], cells, water)
    return (total / len(MONTHS)).astype(np.float32)


def _on_cells(layer: Layer, cells: Cells, water: Water) -> np.ndarray:
    values = cells.resample(layer.read())
    if layer.is_theta:
        pressure = pressure_from_depth(water["depth"], water["lat"])
        return in_situ_temperature(water["salinity"], values, pressure).astype(np.float32)
    if layer.per_litre:
        values = (values / litre_mass(water)).astype(np.float32)
    # Objective analysis leaves slightly negative concentrations.
    return values if layer.name == "temperature" else values.clip(0)
