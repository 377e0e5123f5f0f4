"""From arrays of inputs to arrays of outputs, one block of rows at a time."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oceancarbon.estimation.arrays import Floats
from oceancarbon.estimation.equations import predictors_of
from oceancarbon.estimation.methods import (
    Assignment,
    Method,
    NetworkMethod,
    RegressionMethod,
    Rows,
    region_shares,
)
from oceancarbon.estimation.outputs import Flag, coefficient_parts, output_name, output_types
from oceancarbon.estimation.request import METHODS, SALINITY_EQUATION, Request, input_bits
from oceancarbon.estimation.samples import Samples
from oceancarbon.seawater.block import pieces

# Few enough for a block's arrays to stay in the processor's cache, and enough to hide Python's share.
BLOCK_ROWS = 30_000

# measured pH = slope × calculated pH + offset (Carter et al. 2018)
_PH_SLOPE, _PH_OFFSET = 1.0404, -0.3168

# °C for the pH adjustment of data without a temperature column, as in ESPER.
_ASSUMED_TEMPERATURE = 10.0

_METHODS = {"nn": NetworkMethod, "lir": RegressionMethod}


def evaluate(
    request: Request, inputs: Mapping[str, np.ndarray], per_litre: Collection[str]
) -> dict[str, np.ndarray]:
    """Every output of the request, in the shape that the inputs broadcast to."""
    shape = np.broadcast_shapes(*(array.shape for array in inputs.values()))
    outputs: dict[str, np.ndarray] = {
        name: np.empty(shape, kind) for name, kind in output_types(request).items()
    }
    for place, piece in pieces(inputs, BLOCK_ROWS):
        for name, values in _Block(request, Samples(piece, per_litre)).outputs():
            outputs[name].reshape(-1)[place] = values
    return outputs


class _Block:
    def __init__(self, request: Request, samples: Samples) -> None:
        self._request, self._samples = request, samples
        self._methods = [_METHODS[name](request, samples) for name in METHODS[request.method]]
        self._shares = region_shares(samples)
        self._rows_having: dict[int, Rows] = {}

    def outputs(self) -> Iterator[tuple[str, np.ndarray]]:
        for variable in self._request.variables:
            wanted = self._request.equations or [None]
            choices = [self._choose(variable, equation) for equation in wanted]
            assignments = [assignment for _, assignment in choices]
            estimates = self._estimates(variable, assignments)
            for equation, (chosen, assignment), estimate in zip(wanted, choices, estimates, strict=True):
                for part, values in self._parts(variable, equation, chosen, assignment, estimate):
                    yield output_name(variable, equation, part), values

    def _choose(self, variable: str, equation: int | None) -> tuple[NDArray[np.int8], Assignment]:
        """Each row's equation, which is 0 if its data allow none, and the rows of each equation."""
        present = self._samples.present
        if equation is None:
            table = self._request.best_equations[variable]
            chosen = table.take(present)
            masks = {number: chosen == number for number in np.unique(table[table > 0]).tolist()}
            return chosen, {number: Rows(mask, self._shares) for number, mask in masks.items() if mask.any()}
        needs = self._request.needs(variable, equation)
        if needs not in self._rows_having:
            self._rows_having[needs] = Rows(present & needs == needs, self._shares)
        return self._rows_having[needs].mask * np.int8(equation), {equation: self._rows_having[needs]}

    def _estimates(self, variable: str, assignments: list[Assignment]) -> Floats:
        """One row of finished estimates for each assignment."""
        request = self._request
        first, *others = (self._dated(method, variable, assignments) for method in self._methods)
        estimates = (first + others[0]) / 2 if others else first
        if variable != "ph" or request.ph == request.parameters.ph:
            return estimates
        if request.ph == "calculated":
            return (estimates - _PH_OFFSET) / _PH_SLOPE
        return estimates * _PH_SLOPE + _PH_OFFSET

    def _dated(self, method: Method, variable: str, assignments: list[Assignment]) -> Floats:
        estimates = np.array([method.estimate(variable, assignment) for assignment in assignments])
        for estimate, assignment in zip(estimates, assignments, strict=True):
            estimate[~np.any([rows.mask for rows in assignment.values()], axis=0)] = np.nan
        if not self._request.is_dated(variable):
            return estimates
        return self._with_dic(method, variable, estimates, self._added_dic)

    def _with_dic(self, method: Method, variable: str, estimates: Floats, added: Floats) -> Floats:
        if variable == "dic":
            return estimates + added
        from oceancarbon.seawater.carbonate import ph_after_adding_dic

        values = self._samples.values
        alkalinity = method.estimate("alkalinity", self._choose("alkalinity", SALINITY_EQUATION)[1])
        water = values.get("temperature", _ASSUMED_TEMPERATURE), values["salinity"], self._samples.pressure
        return ph_after_adding_dic(estimates, alkalinity, added, *water)

    @cached_property
    def _added_dic(self) -> Floats:
        carbon = self._request.parameters.anthropogenic
        return carbon.change(*self._samples.position, self._samples.values["year"])

    @cached_property
    def _late(self) -> NDArray[np.bool_]:
        return self._samples.values["year"] >= self._request.parameters.anthropogenic.end_of_validity

    def _unvouched(self, variable: str, estimate: Floats) -> Floats:
        """The part of an estimate that has grown since the parameters' last valid year."""
        carbon = self._request.parameters.anthropogenic
        excess = self._added_dic - carbon.change(*self._samples.position, carbon.end_of_validity)
        earlier = self._with_dic(self._methods[0], variable, estimate, -np.where(self._late, excess, 0))
        return np.where(self._late, estimate - earlier, 0)

    def _parts(
        self,
        variable: str,
        equation: int | None,
        chosen: NDArray[np.int8],
        assignment: Assignment,
        estimate: Floats,
    ) -> Iterator[tuple[str, np.ndarray]]:
        request, first = self._request, self._methods[0]
        chosen = chosen * np.isfinite(estimate)
        yield "estimate", estimate
        if request.uncertainty:
            errors = [method.uncertainty(variable, assignment, chosen) for method in self._methods]
            error = np.fmin(*errors) if len(errors) > 1 else errors[0]
            if request.is_dated(variable) and self._late.any():
                error = np.hypot(error, self._unvouched(variable, estimate))
            yield "uncertainty", error
        if equation is None:
            yield "equation", chosen
        yield "flag", self._flags(variable, equation, assignment)
        if request.coefficients and isinstance(first, RegressionMethod):
            table = first.coefficients(variable, assignment, predictors_of(variable, equation or 1))
            table[:, chosen == 0] = np.nan
            yield from zip(coefficient_parts(variable, equation), table, strict=True)

    def _flags(self, variable: str, equation: int | None, assignment: Assignment) -> NDArray[np.int8]:
        request, samples = self._request, self._samples
        flags = self._methods[0].outside_trained_range(variable, assignment) * np.int8(
            Flag.OUTSIDE_TRAINED_RANGE
        )
        relevant = request.needs(variable, equation or 1) | input_bits(["position"])
        if request.is_dated(variable):
            flags |= self._late * np.int8(Flag.DATE_PAST_VALIDITY)
            relevant |= input_bits(["year", "temperature"] if variable == "ph" else ["year"])
        return flags | (samples.rejected & relevant > 0) * np.int8(Flag.INPUT_REJECTED)
