"""Anthropogenic carbon in 2002, fitted to the way DIC grows between cruises.

The model is DIC = f(position, salinity, temperature, oxygen) + Cant(position) × growth(year), with ESPER's
exponential growth. Cruises sample different waters in different years, so the date cannot simply be
regressed on. Instead one network removes from DIC all that the water explains, another does the same
for the growth factor, and Cant is the local slope between what remains (Robinson 1988; Nie and Wager 2021).
"""

from itertools import count

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.estimation.equations import predictors_of
from oceancarbon.estimation.fields import REFERENCE_YEAR, AnthropogenicCarbon
from oceancarbon.estimation.predictors import derive
from oceancarbon.estimation.regions import atlantic_weight
from oceancarbon.estimation.training.bottles import has_inputs, target
from oceancarbon.estimation.training.regressions import GRID
from oceancarbon.learning.network import Trainee, committee_of, new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

FEWEST_CRUISES = 20
FEWEST_YEARS = 10

_EQUATION = 7
_ROUNDS = 4
_WATER_UNITS = (48, 24)
_FIELD_UNITS = (16, 8)
_FIELD_MEMBERS = 4
_LARGEST_EXCESS = 8.0  # µmol/kg; a bottle farther from the rest counts as this far
# Surface water in step with the atmosphere had gained 30 to 70 µmol/kg by 2002; this bounds extrapolation.
_HIGHEST = 80.0


def fit_anthropogenic(bottles: pd.DataFrame, steps: int, seed: int) -> np.ndarray:
    """Cant in µmol/kg on `GRID`."""
    bottles = bottles[np.isfinite(target(bottles, "dic")) & has_inputs(bottles, "dic", _EQUATION)]
    _require_history(bottles)
    seeds = count(seed)
    place = _place(*bottles[["lon", "lat", "depth"]].to_numpy(float).T)
    derived = derive(bottles)
    water = np.column_stack([place, *(derived[name] for name in predictors_of("dic", _EQUATION))])
    growth = np.expm1(AnthropogenicCarbon.growth_rate * (bottles["year"].to_numpy() - REFERENCE_YEAR))

    def unexplained(y: np.ndarray, huber: float) -> np.ndarray:
        start = new_trainee(water, y, _WATER_UNITS, next(seeds))
        fitted = fit_minibatch(start, water, y, steps=steps, huber=huber, decay=0.003, seed=next(seeds))
        return y - fitted.predict(water)

    def smoothed(slope: np.ndarray, weight: np.ndarray) -> Trainee:
        start = new_trainee(place, np.array([0.0, 30.0]), _FIELD_UNITS, next(seeds))  # scaled to Cant's range
        return fit_minibatch(
            start, place, slope, weight=weight, steps=steps // 2, decay=0.03, seed=next(seeds)
        )

    lever = unexplained(growth, np.inf)
    lever = np.copysign(np.maximum(np.abs(lever), 1e-3), lever)
    cant = np.zeros(len(bottles))
    # Limiting the excess also shortens the step towards the true slope, so each round goes on from the last.
    for _ in range(_ROUNDS):
        excess = unexplained(target(bottles, "dic") - cant * growth, huber=3.0)
        slope = cant + excess.clip(-_LARGEST_EXCESS, _LARGEST_EXCESS) / lever
        field = committee_of([smoothed(slope, lever**2) for _ in range(_FIELD_MEMBERS)], place)
        cant = field.predict(place).clip(0, _HIGHEST)
    nodes = _place(*GRID.points().T).clip(field.lowest, field.highest)
    return field.predict(nodes).clip(0, _HIGHEST).reshape(GRID.shape).astype(np.float32)


def _place(lon: np.ndarray, lat: np.ndarray, depth: np.ndarray) -> np.ndarray:
    east, north = np.radians(lon), np.radians(lat)
    around = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)
    return np.column_stack([*around, lat, np.log(depth + 200), atlantic_weight(lon, lat)])


def _require_history(bottles: pd.DataFrame) -> None:
    years = bottles.groupby("cruise", observed=True)["year"].mean()
    span = years.max() - years.min() if len(years) else 0
    if len(years) < FEWEST_CRUISES or span < FEWEST_YEARS:
        raise InputError(
            f"Fitting anthropogenic carbon needs {FEWEST_CRUISES} cruises with DIC, temperature and oxygen "
            f"over {FEWEST_YEARS} years; the table has {len(years)} over {span:.0f} outside a fold. "
            "Set `anthropogenic: bundled`."
        )
