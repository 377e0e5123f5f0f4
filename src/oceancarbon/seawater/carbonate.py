"""The carbonate system of seawater."""

import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.readers.units import FILL_VALUES
from oceancarbon.seawater import equilibria, speciation
from oceancarbon.seawater.block import Block, pieces
from oceancarbon.seawater.containers import apply_pointwise
from oceancarbon.seawater.declared_units import in_our_units

RESULTS = {
    "alkalinity": "umol kg-1",
    "dic": "umol kg-1",
    "ph": "1",
    "pco2": "uatm",
    "fco2": "uatm",
    "co2": "umol kg-1",
    "bicarbonate": "umol kg-1",
    "carbonate": "umol kg-1",
    "omega_aragonite": "1",
    "omega_calcite": "1",
    "revelle_factor": "1",
}

# Standard uncertainties of the pK values, and of total boron as a fraction (Orr et al. 2018, table 1).
CONSTANT_UNCERTAINTIES = {
    "pk0": 0.002,
    "pk1": 0.0075,
    "pk2": 0.015,
    "pkb": 0.01,
    "pkw": 0.01,
    "pk_aragonite": 0.02,
    "pk_calcite": 0.02,
    "boron": 0.02,
}

# What no seawater lies outside. Measured nutrients and pressures scatter a little below zero.
_LIMITS = {
    "alkalinity": (10, 50_000, "µmol/kg"),
    "dic": (10, 50_000, "µmol/kg"),
    "ph": (2, 12, "on the total scale"),
    "pco2": (0.01, 1e6, "µatm"),
    "fco2": (0.01, 1e6, "µatm"),
    "temperature": (-5, 50, "°C"),
    "salinity": (0, 60, "on the practical scale"),
    "pressure": (-5, 12_000, "dbar"),
    "phosphate": (-0.5, 500, "µmol/kg"),
    "silicate": (-5, 5000, "µmol/kg"),
}
_BELOW_FILL_VALUES = min(mark for mark in FILL_VALUES if mark > 0) - 1
_PAIR_NAMES = ("alkalinity", "dic", "ph", "pco2", "fco2")
_UNCERTAINTY = "_uncertainty"
_NUDGE = 1e-6  # for derivatives; results are smooth to about 1e-13

# CO2SYS 1.1 as ESPER calls it, with that program's gas constant.
_ESPER = equilibria.formulation("lueker2000", "lee2010", "dickson_riley1979")._replace(gas_constant=83.1451)


def carbonate(
    *,
    temperature: Any,
    salinity: Any,
    alkalinity: Any = None,
    dic: Any = None,
    ph: Any = None,
    pco2: Any = None,
    fco2: Any = None,
    pressure: Any = 0.0,
    phosphate: Any = 0.0,
    silicate: Any = 0.0,
    constants: str = "lueker2000",
    boron: str = "uppstrom1974",
    fluoride: str = "dickson_riley1979",
    outputs: str | Iterable[str] | None = None,
    uncertainties: Mapping[str, Any] | None = None,
    exact_constants: bool = False,
) -> Any:
    """Solve the carbonate system from two of `alkalinity`, `dic`, `ph` and `pco2` or `fco2`.

    Numbers and arrays give a dict, Series a DataFrame and DataArrays a Dataset, lazy if they are.
    A row with a missing or impossible input is NaN throughout.

    Parameters
    ----------
    temperature, salinity, pressure
        In-situ °C, practical salinity, and dbar below the surface.
    alkalinity, dic, phosphate, silicate
        µmol/kg.
    ph
        Total scale, in situ.
    pco2, fco2
        µatm, at in-situ temperature and a total gas pressure of one atmosphere.
    constants
        Carbonic acid: "lueker2000" or "mehrbach_dickson_millero1987".
    boron
        Boron to salinity: "uppstrom1974" or "lee2010".
    fluoride
        Hydrogen fluoride: "dickson_riley1979" or "perez_fraga1987".
    outputs
        The names in `RESULTS` to return; all by default.
    uncertainties
        Independent standard uncertainties of inputs, such as `{"dic": 2, "alkalinity": 3}`. Each output
        then gains a `<name>_uncertainty`. The constants count too, with `CONSTANT_UNCERTAINTIES` unless
        this gives other values for those names.
    exact_constants
        Leave out the default uncertainties of the constants.
    """
    pair = zip(_PAIR_NAMES, (alkalinity, dic, ph, pco2, fco2), strict=True)
    inputs = {name: value for name, value in pair if value is not None}
    if len(inputs) != 2 or set(inputs) == {"pco2", "fco2"}:
        given = " and ".join(inputs) or "none"
        raise InputError(f"give exactly two of alkalinity, dic, ph and either pco2 or fco2; got {given}")
    inputs |= {"temperature": temperature, "salinity": salinity, "pressure": pressure}
    inputs = in_our_units(inputs | {"phosphate": phosphate, "silicate": silicate})
    chosen = equilibria.formulation(constants, boron, fluoride)

    names = list(RESULTS) if outputs is None else [outputs] if isinstance(outputs, str) else list(outputs)
    if not names or set(names) - set(RESULTS):
        raise InputError(f"outputs is {names}; choose from {', '.join(RESULTS)}")
    units = {name: RESULTS[name] for name in names}
    if uncertainties is not None:
        sources = [*inputs, *CONSTANT_UNCERTAINTIES]
        if unknown := [name for name in uncertainties if name not in sources]:
            raise InputError(f"uncertainties names {unknown[0]!r}; choose from {', '.join(sources)}")
        sigmas = ({} if exact_constants else CONSTANT_UNCERTAINTIES) | dict(uncertainties)
        inputs |= {name + _UNCERTAINTY: sigma for name, sigma in sigmas.items()}
        units |= {name + _UNCERTAINTY: unit for name, unit in units.items()}
    return apply_pointwise(lambda arrays: _solve_arrays(arrays, chosen, list(units)), inputs, units)


def ph_after_adding_dic(
    ph: Any, alkalinity: Any, added_dic: Any, temperature: Any, salinity: Any, pressure: Any
) -> np.ndarray:
    """The pH of nutrient-free water after it gains `added_dic` µmol/kg at constant alkalinity.

    This is ESPER's anthropogenic adjustment, with its constants. Arrays broadcast. Where `ph` has leading
    axes that the conditions lack, such as one for equations, the constants are computed once for all.
    """
    conditions = {
        "alkalinity": alkalinity,
        "temperature": temperature,
        "salinity": salinity,
        "pressure": pressure,
    }
    condition_shape = np.broadcast_shapes(*map(np.shape, conditions.values()))
    shape = np.broadcast_shapes(np.shape(ph), np.shape(added_dic), condition_shape)
    points = shape[-len(condition_shape) :]
    flat = (math.prod(shape[: len(shape) - len(points)]), math.prod(points))
    before, added = (np.broadcast_to(values, shape).reshape(flat) for values in (ph, added_dic))
    after = np.empty(flat)
    block = Block()
    for place, piece in pieces(
        {name: np.broadcast_to(values, points) for name, values in conditions.items()}
    ):
        block.load(piece)
        equilibria.set_acid_constants(block.record, _ESPER)
        for row in range(flat[0]):
            block.load({"ph": before[row, place], "dic": added[row, place]})
            speciation.add_dic(block.record)
            after[row, place] = block["ph"][: place.stop - place.start]
    return after.reshape(shape)


def total_scale_ph(seawater_ph: Any, temperature: Any, salinity: Any) -> np.ndarray:
    """pH on the total scale from pH on the seawater scale, both at `temperature` and surface pressure."""
    ph, temperature, salinity = np.broadcast_arrays(seawater_ph, temperature, salinity)
    chosen = equilibria.formulation("lueker2000", "uppstrom1974", "dickson_riley1979")
    ratio, block = np.empty(ph.size), Block()
    for place, piece in pieces({"temperature": temperature, "salinity": salinity}):
        block.load(piece)
        equilibria.set_acid_constants(block.record, chosen)
        ratio[place] = block["total_per_seawater"][: place.stop - place.start]
    return ph - np.log10(ratio.reshape(ph.shape))


class _Solver:
    """Solves one piece after another in the same block."""

    def __init__(self, given: Iterable[str], chosen: equilibria.Formulation, nutrients: bool) -> None:
        self.block = Block()
        self._known = [name in given for name in _PAIR_NAMES]
        self._chosen = chosen
        self._nutrients = nutrients

    def solve(self, piece: Mapping[str, np.ndarray], nudged: str = "") -> float:
        """Leave the results in `block`. If an input or constant is `nudged`, return by how much."""
        block, water = self.block, self.block.record
        block.load(piece)
        nudge = _NUDGE if nudged in ("ph", *CONSTANT_UNCERTAINTIES) else 100 * _NUDGE
        if nudged in piece:
            block[nudged][:] += nudge
        equilibria.set_acid_constants(water, self._chosen)
        equilibria.set_solubilities(water, self._chosen)
        if self._nutrients:
            equilibria.set_nutrient_constants(water, self._chosen)
        if nudged == "boron":
            block["boron"][:] *= 1 + nudge
        elif nudged in CONSTANT_UNCERTAINTIES:
            block[nudged.removeprefix("p")][:] *= 10**-nudge
        speciation.solve(water, *self._known, self._nutrients)
        return nudge


def _solve_arrays(
    arrays: dict[str, np.ndarray], chosen: equilibria.Formulation, outputs: list[str]
) -> dict[str, np.ndarray]:
    arrays = {name: _possible(name, values) for name, values in arrays.items()}
    shape = np.broadcast_shapes(*(values.shape for values in arrays.values()))
    sources = [name.removesuffix(_UNCERTAINTY) for name in arrays if name.endswith(_UNCERTAINTY)]
    names = [name for name in outputs if name in RESULTS]
    nutrients = any(name in sources or arrays[name].any() for name in ("phosphate", "silicate"))
    solver = _Solver(arrays, chosen, nutrients)
    results = {name: np.empty(math.prod(shape)) for name in outputs}
    for place, piece in pieces(arrays):
        count = place.stop - place.start
        sigmas = {source: piece.pop(source + _UNCERTAINTY) for source in sources}
        solver.solve(piece)
        for name in names:
            results[name][place] = solver.block[name][:count]
        if len(names) == len(outputs):
            continue
        variances = {name: 0 * results[name][place] for name in names}
        for source, sigma in sigmas.items():
            weight = sigma / solver.solve(piece, nudged=source)
            for name, variance in variances.items():
                variance += ((solver.block[name][:count] - results[name][place]) * weight) ** 2
        for name, variance in variances.items():
            results[name + _UNCERTAINTY][place] = np.sqrt(variance)
    return {name: result.reshape(shape) for name, result in results.items()}


def _possible(name: str, values: np.ndarray) -> np.ndarray:
    """`values`, with NaN for those that cannot be real."""
    lowest, highest, unit = _LIMITS.get(name, (0, np.inf, "as a standard uncertainty"))
    if not ((values < lowest) | (values > min(highest, _BELOW_FILL_VALUES))).any():
        return values
    impossible = (values < lowest) | (values > highest) | np.isin(values, FILL_VALUES)
    if not impossible.any():
        return values
    possible = np.where(impossible, np.nan, values)
    if np.isnan(possible).all():
        warnings.warn(
            f"every result is NaN: {name} holds {values[impossible].flat[0]:g}, "
            f"expected {lowest:g} to {highest:g} {unit} and no fill value; check its unit",
            stacklevel=6,
        )
    return possible
