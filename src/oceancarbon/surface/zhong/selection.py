"""All that is chosen from a sample: its provinces, and for each its predictors and the shape of its networks."""

import hashlib
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from oceancarbon.errors import InputError
from oceancarbon.learning.som import fit_som, nearest_node
from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.surface.geography import SHELF_DEPTH_M
from oceancarbon.surface.method import Rows, Sample, take
from oceancarbon.surface.zhong import predictors
from oceancarbon.surface.zhong.judges import Exhaustive, Race
from oceancarbon.surface.zhong.networks import Shape, fit_network, search_shape
from oceancarbon.surface.zhong.provinces import Provinces, divide_by_land
from oceancarbon.surface.zhong.settings import ZhongSettings
from oceancarbon.surface.zhong.stepwise import select

SOM_VARIABLES = ("sst", "sss", "mld", "ssh", "nitrate", "phosphate", "silicate", "oxygen")
_CLIMATOLOGY_PREDICTORS = (*SOM_VARIABLES, "sin_lat", "sin_lon", "cos_lon", "month", "xco2")
_CLIMATOLOGY_SHAPE = Shape(width=50, decay=0.05)


class Design(BaseModel):
    """One network of a province, and how the search came to it. Errors are inner folds' MAE, in µatm."""

    province: int
    chlorophyll: bool
    """Whether it serves only where chlorophyll was measured."""
    predictors: list[str]
    shape: Shape
    steps: list[tuple[str, bool, float]] = []
    """The predictor, whether it was added or removed, and the error after that."""
    error_by_width: dict[int, float] = {}


class Layout(BaseModel):
    provinces: str
    """`Provinces.as_text`."""
    designs: list[Design]


def fingerprint(sample: Sample) -> str:
    """Tells samples apart, so that choices are only ever used with the observations that made them."""
    columns = [sample.fco2, *(sample.rows[name] for name in ("year", "month", "lat", "lon"))]
    return hashlib.sha256(np.array(columns, np.float32).tobytes()).hexdigest()[:24]


def fugacity_ratio(rows: Rows) -> np.ndarray:
    """fCO2 / pCO2 (the paper's equation 1), at one atmosphere where the pressure is unknown."""
    return np.asarray(fugacity_factor(rows["sst"], np.nan_to_num(rows.get("slp", np.nan), nan=1013.25)))


@dataclass(frozen=True)
class Search:
    settings: ZhongSettings
    sample: Sample

    def __post_init__(self) -> None:
        if len(np.unique(self.sample.rows["year"])) < 2:
            raise InputError(
                "Zhong's method chooses by withholding years, and has only one to train on; add years."
            )

    def layout(self) -> Layout:
        provinces = self.provinces()
        designs = [design for number in provinces.all for design in self.designs(provinces, number)]
        return Layout(provinces=provinces.as_text(), designs=designs)

    def provinces(self) -> Provinces:
        ocean, settings = self.sample.ocean, self.settings
        if ocean is None:
            raise InputError("Zhong's provinces are drawn on a global grid; give the sample its `ocean`.")
        cells = take(ocean, ocean["month"] == 1)
        grid = Grid(180 / round(180 / np.diff(np.unique(cells["lat"])).min()))

        def as_map(values: np.ndarray | int) -> np.ndarray:
            mapped = np.zeros(grid.shape, int)
            mapped[grid.index(cells["lat"], cells["lon"])] = values
            return mapped

        if settings.provinces == "regions":
            if not np.any(cells.get("region", 0)):
                raise InputError("`provinces: regions` needs a mask; add `regions` to the configuration.")
            labels = as_map(cells["region"])
        else:
            if "elevation" not in cells:
                raise InputError(
                    "Zhong's provinces tell shelves by their depth; add `elevation` to `features`."
                )
            # Shelves are left out, as in the paper, and later join the nearest province.
            deep = cells["elevation"] < -SHELF_DEPTH_M
            labels = divide_by_land(as_map(self._classes(ocean, deep) * deep), settings.island_cells)
        return Provinces.covering(labels, as_map(1) > 0, self.sample.rows, settings.min_observations)

    def designs(self, provinces: Provinces, number: int) -> list[Design]:
        """The province's network without chlorophyll, and a second one if chlorophyll earns a place."""
        pool, _ = predictors.resolve(self.sample.rows, self.settings.predictors)
        near = self.sample.without(~provinces.trains(number, self.sample.rows, self.settings.boundary_cells))
        plain = predictors.without_chlorophyll(pool)
        designs = [self._design(number, False, near, *self.select_from(near, plain))]

        lit = near.without(~predictors.has_chlorophyll(near.rows))
        if plain != pool and enough_to_train(lit, self.settings):
            names, steps = self.select_from(lit, pool)
            if predictors.without_chlorophyll(names) != names:
                designs.append(self._design(number, True, lit, names, steps))
        return designs

    def _classes(self, ocean: Rows, deep: np.ndarray) -> np.ndarray:
        """Each cell's node, from 1, by its twelve months of every variable.

        A published climatology of pCO2 would have seen the withheld years, so the sample makes its own.
        """
        names = predictors.offered(ocean, predictors.offered(self.sample.rows, _CLIMATOLOGY_PREDICTORS))
        network = fit_network(
            *training_arrays(self.sample, names), _CLIMATOLOGY_SHAPE, self.settings.search_seed
        )
        drivers = predictors.values(ocean, predictors.offered(ocean, SOM_VARIABLES))
        pco2 = network.predict(predictors.values(ocean, names))
        by_month = np.column_stack([drivers, pco2]).astype(np.float32).reshape(12, len(deep), -1)
        open_ocean = by_month[:, deep]
        scaled = (by_month - open_ocean.mean(axis=(0, 1), dtype=float)) / open_ocean.std(
            axis=(0, 1), dtype=float
        )
        profiles = scaled.astype(np.float32).transpose(1, 0, 2).reshape(len(deep), -1)
        return nearest_node(profiles, fit_som(profiles[deep], self.settings.som_shape)) + 1

    def select_from(self, sample: Sample, pool: list[str]) -> tuple[list[str], list[tuple[str, bool, float]]]:
        """The predictors that `sample` selects from `pool`, and the steps that led to them."""
        pool = predictors.offered(sample.rows, pool) or pool
        if self.settings.search == "none":
            return pool, []
        kind = Race if self.settings.search == "race" else Exhaustive
        judge = kind(*training_arrays(sample, pool), sample.rows["year"], self.settings.search_seed)
        found = select(judge, range(len(pool)))
        steps = [(pool[each], added, round(error, 3)) for each, added, error in found.steps]
        return [pool[each] for each in found.inputs], steps

    def _design(
        self,
        number: int,
        chlorophyll: bool,
        sample: Sample,
        names: list[str],
        steps: list[tuple[str, bool, float]],
    ) -> Design:
        settings = self.settings
        shape, errors = search_shape(
            *training_arrays(sample, names),
            sample.rows["year"],
            settings.widths,
            settings.search_seed,
            exhaustive=settings.search == "exhaustive",
        )
        rounded = {width: round(error, 3) for width, error in errors.items()}
        return Design(
            province=number,
            chlorophyll=chlorophyll,
            predictors=names,
            shape=shape,
            steps=steps,
            error_by_width=rounded,
        )


def enough_to_train(sample: Sample, settings: ZhongSettings) -> bool:
    return len(sample.fco2) >= settings.min_observations and len(np.unique(sample.rows["year"])) >= 2


def training_arrays(sample: Sample, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The predictors without gaps, and pCO2 in µatm."""
    x = predictors.gaps_at_mean(predictors.values(sample.rows, names))
    return x, (sample.fco2 / fugacity_ratio(sample.rows)).astype(np.float32)
