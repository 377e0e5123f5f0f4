"""What a call to `estimate` asks for, checked against the parameters before any work."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oceancarbon.errors import InputError
from oceancarbon.estimation.equations import (
    DATED_VARIABLES,
    EQUATIONS,
    MEASUREMENTS,
    VARIABLES,
    measurements_of,
    predictors_of,
)
from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.learning.committee import PRECISIONS
from oceancarbon.readers.names import canonical_name

# Each method, and those whose estimates it averages.
METHODS = {"nn": ("nn",), "lir": ("lir",), "mixed": ("nn", "lir")}

# The pH adjustment takes alkalinity from salinity alone.
SALINITY_EQUATION = 16

INPUT_BITS = {name: 1 << bit for bit, name in enumerate([*MEASUREMENTS, "position", "year"])}


def input_bits(names: Iterable[str]) -> int:
    return sum(INPUT_BITS[name] for name in set(names))


@dataclass(frozen=True)
class Request:
    """`equations` is None for the best of each row. `dated` is false for the reference year."""

    parameters: ParameterSet
    variables: tuple[str, ...]
    equations: tuple[int, ...] | None
    method: str
    dated: bool
    ph: str
    molar: bool
    uncertainty: bool
    coefficients: bool
    precision: str

    def __post_init__(self) -> None:
        _check_choice("method", self.method, METHODS)
        _check_choice("ph", self.ph, ("measured", "calculated"))
        _check_choice("precision", self.precision, PRECISIONS)
        if self.coefficients and self.method != "lir":
            raise InputError(f"method {self.method!r} has no coefficients; use method 'lir'")
        for variable in self.variables:
            self._check_covered(variable, self.equations)
        if self.is_dated("ph"):
            self._check_covered("alkalinity", [SALINITY_EQUATION], ", which dated pH needs")

    def is_dated(self, variable: str) -> bool:
        return self.dated and variable in DATED_VARIABLES and variable in self.variables

    def needs(self, variable: str, equation: int) -> int:
        """The bits of the measurements that an equation needs."""
        return input_bits(measurements_of(variable, equation, molar=self.molar))

    @cached_property
    def measurements(self) -> tuple[str, ...]:
        """All that the request can make use of."""
        used = {
            name
            for variable in self.variables
            for equation in self.equations or self.covered(variable)
            for name in measurements_of(variable, equation, molar=self.molar)
        }
        if self.is_dated("ph"):
            used.add("temperature")
        return tuple(name for name in MEASUREMENTS if name in used)

    @cached_property
    def best_equations(self) -> dict[str, NDArray[np.int8]]:
        """For each set of measurements, as bits, the equation with the most predictors; 0 for none."""
        present = np.arange(1 << len(MEASUREMENTS))
        tables = {}
        for variable in self.variables:
            table = tables[variable] = np.zeros(present.size, np.int8)
            for equation in sorted(
                self.covered(variable), key=lambda e: (len(predictors_of(variable, e)), -e)
            ):
                table[self.needs(variable, equation) & ~present == 0] = equation
        return tables

    def covered(self, variable: str) -> list[int]:
        """The equations that the parameters hold for the method."""
        held = set(EQUATIONS)
        if self.method != "lir":
            held &= {equation for equation in EQUATIONS if (variable, equation) in self.parameters.networks}
        if self.method != "nn":
            regressions = self.parameters.regressions
            held &= set(regressions[variable].coefficients if variable in regressions else ())
        return sorted(held)

    def _check_covered(self, variable: str, equations: Collection[int] | None, purpose: str = "") -> None:
        covered = self.covered(variable)
        if not covered or set(equations or ()) - set(covered):
            held = f"only equations {_listed(covered)}" if covered else "no equations"
            raise InputError(
                f"for method {self.method!r} the parameters {self.parameters.name!r} have {held} of "
                f"{variable}{purpose}. All are in the published set, which parameters 'esper' downloads; "
                "or fit your own with `oceancarbon train`"
            )
        for method in METHODS[self.method] if self.uncertainty and not purpose else ():
            if (method, variable) not in self.parameters.uncertainties:
                raise InputError(
                    f"the parameters {self.parameters.name!r} have no {method} uncertainties for {variable}; "
                    "pass uncertainty=False"
                )


def variable_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """Our names for the properties asked for, without repeats."""
    names = []
    for text in given.split(",") if isinstance(given, str) else _items(given):
        name = canonical_name(str(text))
        if name is None or name not in VARIABLES:
            raise InputError(f"{text!r} cannot be estimated; choose from {_listed(VARIABLES)}")
        names.append(name)
    if not names:
        raise InputError(f"no variable was asked for; choose from {_listed(VARIABLES)}")
    return tuple(dict.fromkeys(names))


def equation_numbers(given: int | Iterable[int] | None) -> tuple[int, ...] | None:
    if given is None:
        return None
    numbers = _items(given)
    if not numbers or any(not isinstance(n, Integral) or n is True or n not in EQUATIONS for n in numbers):
        raise InputError(f"equations is {given!r}; give numbers from 1 to 16, or None for each row's best")
    return tuple(dict.fromkeys(map(int, numbers)))


def _items(given: Any) -> list[Any]:
    return list(given) if np.iterable(given) else [given]


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise InputError(f"{name} is {value!r}; choose one of {_listed(choices)}")


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
