"""A small parameter set of random networks and of regressions with a known formula."""

from itertools import product

import numpy as np

from oceancarbon.estimation.equations import EQUATIONS, predictors_of
from oceancarbon.estimation.fields import AnthropogenicCarbon, Grid, Regressions
from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.estimation.predictors import network_input_names
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.learning.committee import Committee, Network

TYPICAL = {"alkalinity": 2350.0, "dic": 2100.0, "ph": 7.9}
RANGES = {"lat": (-80, 90), "depth": (0, 6000), "salinity": (30, 38), "theta": (-2, 32), "aou": (-50, 350)}
RANGES |= {"cos_lon": (-1, 1), "sin_lon": (-1, 1), "nitrate": (0, 48), "silicate": (0, 200)}
SLOPES = {"salinity": 2.0, "theta": -1.5, "nitrate": 0.7, "aou": 0.25, "silicate": 0.1}
GRID = Grid(np.arange(-20.0, 381, 40), np.arange(-90.0, 91, 30), np.array([0.0, 100, 1000, 6000]))


def network(random, hidden, lowest, highest, typical=2000.0):
    sizes = [len(lowest), *hidden, 1]
    return Network(
        weights=tuple(random.normal(0, 0.5, shape) for shape in zip(sizes[1:], sizes, strict=False)),
        biases=tuple(random.normal(0, 0.5, size) for size in sizes[1:]),
        x_offset=lowest,
        x_gain=2 / (highest - lowest),
        y_offset=typical,
        y_gain=200 / typical,
    )


def intercept(variable, lon, lat, depth, atlantic):
    return TYPICAL[variable] + 0.02 * lon + 0.1 * lat + 0.01 * depth + 30 * atlantic


def regressions(variable, equations):
    nodes = np.tile(GRID.points(), (2, 1))
    atlantic = np.arange(len(nodes)) < len(nodes) // 2
    tables = {}
    for equation in equations:
        slopes = np.tile([SLOPES[name] for name in predictors_of(variable, equation)], (len(nodes), 1))
        tables[equation] = np.column_stack([intercept(variable, *nodes.T, atlantic), slopes])
    return Regressions.from_nodes(nodes, atlantic, tables)


def parameter_set(ph="measured"):
    """The networks' error is the equation's number, the regressions' is 7.5, and there are 40 µmol/kg of Cant."""
    random = np.random.default_rng(1)

    def committee(variable, equation):
        lowest, highest = np.array(
            [RANGES[name] for name in network_input_names(variable, equation)], float
        ).T
        shapes = [(4,), (7, 3)] if equation % 2 else [(6, 2, 3)]
        members = tuple(network(random, hidden, lowest, highest, TYPICAL[variable]) for hidden in shapes)
        return Committee(members, lowest, highest)

    corners = list(product([0, 7000], [0, 50]))
    errors = {"nn": np.tile(EQUATIONS, (4, 1)), "lir": np.full((4, 16), 7.5)}
    return ParameterSet(
        name="made up",
        networks={pair: (committee(*pair), committee(*pair)) for pair in product(TYPICAL, EQUATIONS)},
        uncertainties={
            (m, v): UncertaintyTable.from_nodes(corners, errors[m]) for m, v in product(errors, TYPICAL)
        },
        anthropogenic=AnthropogenicCarbon(
            GRID, np.full(GRID.shape, 40.0), growth_rate=0.02, last_valid_year=2024
        ),
        ph=ph,
        regressions={variable: regressions(variable, (7, 8, 16)) for variable in ("alkalinity", "dic")},
    )
