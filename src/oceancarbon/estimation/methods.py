"""Networks and regressions on a block of samples, for the reference year."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from oceancarbon.estimation.arrays import Floats
from oceancarbon.estimation.equations import measurements_of, predictors_of
from oceancarbon.estimation.predictors import POSITION_INPUTS, derive, network_input_names
from oceancarbon.estimation.regions import atlantic_weight
from oceancarbon.estimation.request import Request
from oceancarbon.estimation.samples import Samples

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_INPUTS = (*POSITION_INPUTS, "salinity", "theta", "aou", "phosphate", "nitrate", "silicate")
_MEASUREMENT_BEHIND = {"theta": "temperature", "aou": "oxygen"}
# The trained range is checked from depth on: the regions, not the data, set the range of positions.
_FIRST_CHECKED = POSITION_INPUTS.index("depth")


class Rows:
    """Some rows of a block. `shares` holds each region's share in the estimate of every row."""

    def __init__(self, mask: Mask, shares: tuple[Floats, Floats]) -> None:
        self.mask, self.shares = mask, shares

    @cached_property
    def indices(self) -> Indices:
        return np.flatnonzero(self.mask)

    @cached_property
    def by_region(self) -> list[Indices]:
        return [np.flatnonzero(self.mask & (share > 0)) for share in self.shares]


# The rows that each equation is to estimate.
Assignment = Mapping[int, Rows]


def region_shares(samples: Samples) -> tuple[Floats, Floats]:
    atlantic = atlantic_weight(*samples.position[:2])
    return atlantic, 1 - atlantic


class Method:
    """What networks and regressions have in common. Rows that no equation is assigned get 0."""

    name: str

    def __init__(self, request: Request, samples: Samples) -> None:
        self._request, self._samples = request, samples
        self._table = self._derive(samples.values)
        self._triangles: dict[str, tuple[Indices, Floats, Floats]] = {}

    def estimate(self, variable: str, assignment: Assignment) -> Floats:
        raise NotImplementedError

    def uncertainty(self, variable: str, assignment: Assignment, equations: NDArray[np.int8]) -> Floats:
        """The method's error, with what the user's measurements add (Dias and Carter 2025, eq. 4)."""
        table = self._request.parameters.uncertainties[self.name, variable]
        if variable not in self._triangles:
            values = self._samples.values
            self._triangles[variable] = table.locate(values["depth"], values["salinity"])
        error = table.at(equations, self._triangles[variable])
        if not self._samples.uncertainties:
            return error
        return np.sqrt(np.maximum(error**2 + self._added_variance(variable, assignment), 0))

    def outside_trained_range(self, variable: str, assignment: Assignment) -> Mask:
        """Regressions are held to the range of the networks, which saw the same bottles."""
        outside = np.zeros(self._samples.size, bool)
        for equation, rows in assignment.items():
            committees = self._request.parameters.networks.get((variable, equation), ())
            inputs = _input_indices(variable, equation)[_FIRST_CHECKED:]
            for committee, share in zip(committees, rows.shares, strict=False):
                limits = np.array([committee.lowest, committee.highest], np.float64)[:, _FIRST_CHECKED:]
                outside |= _outside(self._table, inputs, limits) & rows.mask & (share > 0)
        return outside

    def _added_variance(self, variable: str, assignment: Assignment) -> Floats:
        raise NotImplementedError

    def _derive(self, values: Mapping[str, Floats]) -> Floats:
        derived = derive(values, self.name, molar=self._request.molar)
        table = np.empty((len(_INPUTS), self._samples.size))
        for row, name in zip(table, _INPUTS, strict=True):
            row[:] = derived.get(name, np.nan)
        return table


class NetworkMethod(Method):
    name = "nn"

    def estimate(self, variable: str, assignment: Assignment) -> Floats:
        return self._evaluate(self._table, variable, assignment)

    def _evaluate(self, table: Floats, variable: str, assignment: Assignment) -> Floats:
        total = np.zeros(self._samples.size)
        for equation, rows in assignment.items():
            committees = self._request.parameters.networks[variable, equation]
            inputs = _input_indices(variable, equation)
            for committee, indices, share in zip(committees, rows.by_region, rows.shares, strict=True):
                if indices.size:
                    committee.add_predictions(table, inputs, indices, share, total, self._request.precision)
        return total

    def _added_variance(self, variable: str, assignment: Assignment) -> Floats:
        """The squared change when a measurement rises by its uncertainty, less that for the default."""
        estimate, variance = self.estimate(variable, assignment), np.zeros(self._samples.size)
        for name, tables in self._raised_tables.items():
            using = {
                equation: rows
                for equation, rows in assignment.items()
                if name in measurements_of(variable, equation, molar=self._request.molar)
            }
            if using:
                own, default = (self._evaluate(table, variable, using) - estimate for table in tables)
                variance += own**2 - default**2
        return variance

    @cached_property
    def _raised_tables(self) -> dict[str, list[Floats]]:
        values = self._samples.values
        return {
            name: [self._derive(values | {name: values[name] + step}) for step in steps]
            for name, steps in self._samples.uncertainties.items()
        }


class RegressionMethod(Method):
    name = "lir"

    def __init__(self, request: Request, samples: Samples) -> None:
        super().__init__(request, samples)
        self._cells: dict[str, tuple[Indices, Floats]] = {}

    def estimate(self, variable: str, assignment: Assignment) -> Floats:
        total = np.zeros(self._samples.size)
        for equation, rows in assignment.items():
            inputs = _input_indices(variable, equation)[len(POSITION_INPUTS) :]
            _regress(self._local(variable, equation, rows), self._table, inputs, rows.indices, total)
        return total

    def coefficients(self, variable: str, assignment: Assignment, predictors: tuple[str, ...]) -> Floats:
        """The intercept and the coefficients of `predictors`, which are 0 where an equation lacks one."""
        table = np.zeros((1 + len(predictors), self._samples.size))
        for equation, rows in assignment.items():
            slots = [0, *(1 + predictors.index(name) for name in predictors_of(variable, equation))]
            table[np.array(slots)[:, None], rows.indices] = self._local(variable, equation, rows)
        return table

    def _added_variance(self, variable: str, assignment: Assignment) -> Floats:
        predictors = predictors_of(variable, 1)
        variance = np.zeros(self._samples.size)
        for name, slope in zip(
            predictors, self.coefficients(variable, assignment, predictors)[1:], strict=True
        ):
            if steps := self._samples.uncertainties.get(_MEASUREMENT_BEHIND.get(name, name)):
                variance += np.where(slope == 0, 0, slope**2 * (steps[0] ** 2 - steps[1] ** 2))
        return variance

    def _local(self, variable: str, equation: int, rows: Rows) -> Floats:
        regressions = self._request.parameters.regressions[variable]
        if variable not in self._cells:
            self._cells[variable] = regressions.locate(*self._samples.position)
        cells, fractions = self._cells[variable]
        if rows.indices.size < cells.size:
            cells, fractions = cells[rows.indices], fractions.take(rows.indices, axis=1)
        return regressions.local_coefficients(equation, cells, fractions)


def _input_indices(variable: str, equation: int) -> Indices:
    return np.array([_INPUTS.index(name) for name in network_input_names(variable, equation)], np.intp)


@njit(cache=True, nogil=True)
def _outside(table: Floats, inputs: Indices, limits: Floats) -> Mask:
    outside = np.zeros(table.shape[1], np.bool_)
    for j in range(inputs.size):
        values, low, high = table[inputs[j]], limits[0, j], limits[1, j]
        for i in range(values.size):
            outside[i] |= (values[i] < low) | (values[i] > high)
    return outside


@njit(cache=True, nogil=True)
def _regress(coefficients: Floats, table: Floats, inputs: Indices, rows: Indices, total: Floats) -> None:
    for i in range(rows.size):
        row, value = np.uintp(rows[i]), coefficients[0, i]
        for j in range(inputs.size):
            value += coefficients[j + 1, i] * table[np.uintp(inputs[j]), row]
        total[row] = value
