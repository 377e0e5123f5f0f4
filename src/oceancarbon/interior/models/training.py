"""The pieces of training. Everything is fitted once without each fold, and once to all rows."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.training.anthropogenic import fit_anthropogenic
from oceancarbon.interior.atlas.stored import StoredAtlas
from oceancarbon.interior.config import INPUTS, Broullon, ClimatologyConfig, Ensemble
from oceancarbon.interior.models import broullon
from oceancarbon.interior.models.bottles import FEWEST_ROWS, read_bottles
from oceancarbon.interior.models.ensemble import SURFACE_CELL, fit_ensemble
from oceancarbon.interior.models.features import Features, describe
from oceancarbon.interior.models.model import Model, solve
from oceancarbon.interior.models.nutrients import fit_nutrients
from oceancarbon.interior.models.surface_cells import read_surface, surface_folds
from oceancarbon.store.formats import read_parquet, write_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.sources import Staged

Fold = int | None
"""The withheld fold; None for the fit to all rows."""
Fits = dict[str, str]
"""The arguments of `Model.load`."""

_MOST_GROUNDWORK_STEPS = 6000
_BOTTLES_PER_STEP = 10
_UNUSUAL_SHARE = 5e-4


def rows_piece(config: ClimatologyConfig, staged: Mapping[str, Staged], atlas: StoredAtlas) -> Piece:
    def work(store: Store, folder: str) -> Result:
        with staged[config.bottles.key].files(store) as files:
            bottles, counts = read_bottles(config.bottles, files, config.folds, config.seed)
        tables, found = {"bottles": bottles}, {"bottles": counts}
        if config.surface:
            with staged[config.surface.key].files(store) as files:
                from_atlas, stations = partial(atlas.sample, store), config.stations.values()
                cells, found["surface"] = read_surface(
                    config.surface, files, from_atlas, stations, config.seed
                )
            tables["surface"] = surface_folds(cells, bottles, config.folds)
        content = {}
        for name, table in tables.items():
            store.write(f"{folder}/{name}.parquet", file := table.to_parquet(index=False))
            content[name] = hashlib.sha256(file).hexdigest()
        return {"content": content, "counts": found}

    sources = [source for source in (config.bottles, config.surface) if source]
    key = [
        [(staged[source.key].sha256, source.model_dump(exclude={"source", "url"})) for source in sources],
        sorted((station.lat, station.lon) for station in config.stations.values()),
        [atlas.folder, config.folds, config.seed, code_version("interior/models", "readers")],
    ]
    return Piece.keyed("interior-rows", key, work)


@dataclass(frozen=True)
class Training:
    """What `rows_piece` found. Fits are keyed by the rows' content, so a new reader alone refits nothing."""

    config: ClimatologyConfig
    folder: str
    content: dict[str, str]
    counts: dict[str, dict[str, Any]]

    @property
    def folds(self) -> list[Fold]:
        return [None, *range(self.config.folds)]

    def table(self, store: Store, name: str) -> pd.DataFrame:
        return read_parquet(store, f"{self.folder}/{name}.parquet")

    def groundwork_piece(self, fold: Fold) -> Piece:
        fits_carbon = self.config.anthropogenic == "fit" and isinstance(self.config.method, Ensemble)

        def work(store: Store, folder: str) -> Result:
            bottles = self._bottles(store, fold)
            steps = int(np.clip(len(bottles) // _BOTTLES_PER_STEP, 500, _MOST_GROUNDWORK_STEPS))
            arrays = dict(fit_nutrients(describe(bottles), steps, self._seed(fold)))
            usual = bottles[list(INPUTS)].quantile([_UNUSUAL_SHARE, 1 - _UNUSUAL_SHARE]).to_numpy(copy=True)
            usual[0, INPUTS.index("nitrate") :] = -np.inf  # Exhausted nutrients are common.
            if fits_carbon:
                arrays["cant"] = fit_anthropogenic(bottles, steps, self._seed(fold))
            write_arrays(store, f"{folder}/fit.npz", arrays | {"usual": usual})
            return {}

        code = code_version("interior/models", "learning", "estimation", "seawater")
        carbon = "fit" if fits_carbon else load_parameters("bundled").checksum
        key = [self.content["bottles"], fold, carbon, self.config.seed, code]
        return Piece.keyed("interior-groundwork", key, work)

    def candidate_pieces(self, target: str, fold: Fold, fits: Fits) -> list[Piece]:
        """The fits to choose among. DIC's `fits` hold the fold's own alkalinity, which makes its surface rows."""
        method = self.config.method
        key = [target, fits, (self.content, self.config.constants) if target == "dic" else None]
        if isinstance(method, Ensemble):
            if target == "alkalinity":
                method = method.model_copy(update={"members": -(-method.members // 2)})
            return [
                Piece.keyed(
                    "interior-fit", [key, method], partial(self._fit_ensemble, method, target, fold, fits)
                )
            ]
        widths = (target == "alkalinity" and method.alkalinity_units) or method.units
        return [
            Piece.keyed(
                "interior-fit",
                [key, units, start, method.iterations],
                partial(self._fit_network, method, units, start, target, fold, fits),
            )
            for units in sorted(set(widths), reverse=True)
            for start in range(method.starts)
        ]

    def choose(self, results: list[Result]) -> int:
        return broullon.choose_network(results) if isinstance(self.config.method, Broullon) else 0

    def _fit_ensemble(
        self, method: Ensemble, target: str, fold: Fold, fits: Fits, store: Store, folder: str
    ) -> Result:
        model = Model.load(store, **fits)
        rows = self._rows(store, model, target, fold)
        values = rows[target] - (model.groundwork.gained(rows) if target == "dic" else 0)
        write_arrays(
            store, f"{folder}/fit.npz", fit_ensemble(rows, values, rows["cruise"], method, self._seed(fold))
        )
        return {"rows": len(values)}

    def _fit_network(
        self,
        method: Broullon,
        units: int,
        start: int,
        target: str,
        fold: Fold,
        fits: Fits,
        store: Store,
        folder: str,
    ) -> Result:
        rows = self._rows(store, Model.load(store, **fits), target, fold)
        x = broullon.paper_inputs(rows, len(broullon.READS) - (target != "dic"))
        is_bottle = rows["cruise"] != SURFACE_CELL
        arrays, found = broullon.fit_network(
            x, rows[target], is_bottle, units, start, method.iterations, self._seed(fold)
        )
        write_arrays(store, f"{folder}/fit.npz", arrays)
        return found

    def _rows(self, store: Store, model: Model, target: str, fold: Fold) -> Features:
        """The features, `target` and `cruise` of the bottles, and for DIC those of the surface cells too."""
        bottles = self._bottles(store, fold).dropna(subset=target)
        if isinstance(self.config.method, Broullon):
            bottles = bottles[bottles["complete"]]
        rows = model.groundwork.describe(bottles)
        rows |= {target: bottles[target].to_numpy(float), "cruise": bottles["cruise"].cat.codes.to_numpy(int)}
        if target != "dic" or "surface" not in self.content:
            return rows
        cells = self.table(store, "surface")
        if fold is not None and (cells := cells[(cells["barred"] & 1 << fold) == 0]).empty:
            return rows
        surface = model.groundwork.describe(cells)
        surface |= {
            "dic": self.surface_dic(model, surface, cells),
            "cruise": np.full(len(cells), SURFACE_CELL),
        }
        return {name: np.r_[values, surface[name]] for name, values in rows.items()}

    def surface_dic(self, model: Model, features: Features, cells: pd.DataFrame) -> np.ndarray:
        """From the cells' measured pCO2 and the model's alkalinity."""
        pair = {"pco2": cells["pco2"].to_numpy(float), "alkalinity": model.estimate(features, "alkalinity")}
        return solve(features, self.config.constants, ["dic"], **pair)["dic"]

    def _bottles(self, store: Store, fold: Fold) -> pd.DataFrame:
        bottles = self.table(store, "bottles")
        bottles = bottles[bottles["trains"] & (bottles["fold"] != fold)]
        counts = bottles.loc[bottles["complete"], ["alkalinity", "dic"]].count()
        if counts.min() < FEWEST_ROWS:
            raise InputError(
                f"Without fold {fold}, {counts.min()} complete bottles have {counts.idxmin()}, and a fit needs "
                f"{FEWEST_ROWS}; add cruises."
            )
        return bottles

    def _seed(self, fold: Fold) -> int:
        return int(np.random.default_rng([self.config.seed, self.folds.index(fold)]).integers(2**30))
