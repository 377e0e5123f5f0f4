"""From observations to a validated model. Each public function is the work of one piece.

A model is a folder: `drivers` (frozen), `rows/YEAR`, `member/FOLD`, `error/FOLD`, `error/all`, `validation`.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.learning.folds import folds_by_year
from oceancarbon.learning.trees import Forest
from oceancarbon.seawater.flux import transfer_velocity
from oceancarbon.store.formats import read_arrays, read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import CONCURRENT_REQUESTS, Store
from oceancarbon.store.pieces import Result
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import DriverFields
from oceancarbon.surface.features import Features
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.ingest import read_year_of_observations
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.model import ErrorModel, read_forest
from oceancarbon.surface.skill import skill_tables

ONE_SIGMA = 0.6827
_ERROR_TREES = BoostingSettings(
    trees=60, leaves=31, learning_rate=0.15, min_leaf_rows=100, feature_fraction=0.4, max_bins=63
)
_ERROR_FLOOR = 2.0
"""µatm added to errors before their logarithm is taken, about the accuracy of SOCAT's best data."""


@dataclass(frozen=True)
class Training:
    config: SurfaceConfig
    inputs: Inputs
    model: str

    @property
    def years(self) -> range:
        return range(self.inputs.first_year, int(self.inputs.training_months()[-1][:4]) + 1)

    def match_year(self, year: int, store: Store, folder: str) -> Result:
        """Give the year's observations their features, and sum its transfer velocity for the scaling."""
        fields = DriverFields.load(store, self.inputs, self.model)
        drivers, features = fields.year(year), Features(fields)
        table = read_year_of_observations(store, self.inputs, year)
        months = min(12, len(self.inputs.training_months()) - 12 * (year - self.inputs.first_year))
        rows = []
        for month in range(months):
            seen = table[table["time"].dt.month == month + 1]
            cells = seen["cell"].to_numpy()
            columns = {
                name: values[cells].astype(np.float32) for name, values in features.of(drivers, month).items()
            }
            rows.append(pd.DataFrame(columns | {name: seen[name].to_numpy() for name in _ABOUT_ROW}))
        write_parquet(store, f"{folder}/rows.parquet", pd.concat(rows))

        now = {name: values[:months] for name, values in drivers.values.items()}
        velocity = transfer_velocity(
            now["sst"], now["wind_moment2"], now.get("wind"), law=self.config.flux.law
        )
        open_water = (1 - now["ice"]) * fields.geography.area
        return {"velocity_by_area": float((velocity * open_water).sum()), "area": float(open_water.sum())}

    def transfer_scale(self, years: list[Result]) -> float:
        """The factor that gives the law the wanted mean over ice-free ocean, from what `match_year` summed."""
        wanted = self.config.flux.mean_transfer_velocity
        mean = sum(year["velocity_by_area"] for year in years) / sum(year["area"] for year in years)
        return 1.0 if wanted is None else wanted / mean

    def fit_member(self, fold: int, store: Store, folder: str) -> Result:
        """Fit on the other folds' years, and predict this fold's.

        The target is fCO2 less xCO2: trees cannot extrapolate, so the rise in CO2 is kept outside them.
        """
        rows, features = self._read_rows(store)
        withheld = rows["fold"].to_numpy() == fold
        xco2 = rows["xco2"].to_numpy()
        settings = self.config.model
        target = (rows["fco2"].to_numpy() - xco2)[~withheld]
        trees = fit_boosted_trees(features[~withheld], target, settings.boosting, settings.seed + fold)
        store.write(f"{folder}/trees.txt", trees.encode())
        predicted = Forest.from_lightgbm(trees).predict(features[withheld]) + xco2[withheld]
        write_arrays(store, f"{folder}/withheld.npz", {"predicted": predicted})
        return {}

    def fit_error(self, fold: int | None, store: Store, folder: str) -> Result:
        """Learn the size of withheld errors: from all folds for the maps, or from all but `fold` to score it."""
        rows, features = self._read_rows(store)
        error = np.abs(self._gather(store, rows, "member", "predicted") - rows["fco2"].to_numpy())
        used = rows["fold"].to_numpy() != fold
        target = np.log(error[used] + _ERROR_FLOOR)
        trees = fit_boosted_trees(features[used], target, _ERROR_TREES, self.config.model.seed)
        store.write(f"{folder}/trees.txt", trees.encode())
        unscaled = ErrorModel(read_forest(store, folder), scale=1).predict(features)
        scale = float(np.quantile(error[used] / unscaled[used], ONE_SIGMA))
        write_arrays(store, f"{folder}/withheld.npz", {"uncertainty": scale * unscaled[~used]})
        return {"scale": scale}

    def validate(self, store: Store, folder: str) -> Result:
        rows, _ = self._read_rows(store)
        geography = Geography.load(store, self.inputs.geography)
        cells = rows["cell"].to_numpy()
        names = self.config.regions.names if self.config.regions else {}
        table = pd.DataFrame(
            {
                "time": rows["time"],
                "lat": geography.lat[cells],
                "lon": geography.lon[cells],
                "observed": rows["fco2"],
                "predicted": self._gather(store, rows, "member", "predicted"),
                "uncertainty": self._gather(store, rows, "error", "uncertainty"),
                "fold": rows["fold"],
                "elevation": geography.elevation[cells],
                "region": pd.Series(geography.region[cells]).map(names).astype("str"),
            }
        )
        write_parquet(store, f"{folder}/validation.parquet", table)
        return {"skill": skill_tables(table), "features": _feature_names(rows)}

    def _read_rows(self, store: Store) -> tuple[pd.DataFrame, np.ndarray]:
        paths = [f"{self.model}/rows/{year}/rows.parquet" for year in self.years]
        with ThreadPoolExecutor(CONCURRENT_REQUESTS if not store.is_local else 1) as pool:
            rows = pd.concat(pool.map(lambda path: read_parquet(store, path), paths), ignore_index=True)
        features = rows[_feature_names(rows)].to_numpy(np.float32)
        rows["fold"] = folds_by_year(rows["time"].dt.year, self.config.model.folds)
        return rows, features

    def _gather(self, store: Store, rows: pd.DataFrame, kind: str, name: str) -> np.ndarray:
        """For each row, the value from the fit that withheld it."""
        values = np.empty(len(rows))
        for fold in range(self.config.model.folds):
            values[rows["fold"] == fold] = read_arrays(store, f"{self.model}/{kind}/{fold}/withheld.npz")[
                name
            ]
        return values


_ABOUT_ROW = ("time", "cell", "fco2")


def _feature_names(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows.columns if name not in (*_ABOUT_ROW, "fold")]
