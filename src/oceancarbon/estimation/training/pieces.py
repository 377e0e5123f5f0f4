"""The pieces of a training run. Each reads its inputs from the store and writes its result there.

A fit belongs to a fold, whose cruises it never sees, or to `None`: the final fit, to all cruises.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.estimation.equations import DATED_VARIABLES, VARIABLES
from oceancarbon.estimation.fields import AnthropogenicCarbon
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.estimation.training.anthropogenic import fit_anthropogenic
from oceancarbon.estimation.training.bottles import Plan, plan_training, prepare_bottles, target
from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.estimation.training.networks import fit_networks
from oceancarbon.estimation.training.regressions import GRID, fit_regressions
from oceancarbon.estimation.training.validation import validate
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.store.formats import read_arrays, read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.sources import Staged

Fold = int | None

# For sets with neither DIC nor pH.
_NO_CARBON = AnthropogenicCarbon(GRID, np.zeros(GRID.shape, np.float32))


def bottles_piece(config: TrainingConfig, source: Staged) -> Piece:
    """Reads the table, deals its cruises into folds, and finds what it can train."""

    def work(store: Store, folder: str) -> Result:
        with source.files(store) as files:
            table = config.bottles.read(files)
        bottles = prepare_bottles(table, config.folds, config.seed)
        write_parquet(store, f"{folder}/bottles.parquet", bottles)
        last = bottles["year"][bottles["dic"].notna()].max()
        counts = {"read": len(table), "used": len(bottles), "cruises": bottles["cruise"].nunique()}
        return {
            "plan": plan_training(bottles, config),
            "counts": counts,
            "last_year": None if pd.isna(last) else int(last),
        }

    choice = config.variables, config.equations, config.regressions
    return Piece.keyed("bottles", [*_table_key(config, source), choice], work)


def _table_key(config: TrainingConfig, source: Staged) -> list[Any]:
    return [
        source.sha256,
        config.bottles.reading,
        config.folds,
        config.seed,
        code_version("estimation", "learning", "readers", "seawater"),
    ]


@dataclass(frozen=True)
class Training:
    """A run whose bottles are prepared."""

    config: TrainingConfig
    source: Staged
    plan: Plan
    counts: dict[str, int]
    last_year: int | None

    @property
    def variables(self) -> list[str]:
        return [name for name in VARIABLES if any(name in trained for trained in self.plan.values())]

    @property
    def fits_carbon(self) -> bool:
        return self.config.anthropogenic == "fit" and any(name in DATED_VARIABLES for name in self.variables)

    def anthropogenic_pieces(self) -> list[Piece]:
        return [self._anthropogenic_piece(fold) for fold in self._folds] if self.fits_carbon else []

    def fit_pieces(self, method: str) -> list[Piece]:
        return [
            self._fit_piece(method, variable, fold) for variable in self.plan[method] for fold in self._folds
        ]

    def validation_pieces(self) -> list[Piece]:
        return [self.validation_piece(variable) for variable in self.variables]

    def validation_piece(self, variable: str) -> Piece:
        fits = [self._fit_piece(*pair, 0).folder for pair in self._fits_for([variable])]
        return self._piece("validation", fits, partial(self._validate, variable))

    def final_parameters(self, store: Store) -> ParameterSet:
        """The fits to all cruises, with the uncertainties that the folds found."""
        tables = {
            (method, variable): UncertaintyTable(
                **read_arrays(store, f"{self.validation_piece(variable).folder}/{method}.npz")
            )
            for method, variable in self._fits_for(self.variables)
        }
        return replace(self._parameters(store, self.variables, None), uncertainties=tables)

    @property
    def _folds(self) -> list[Fold]:
        return [*range(self.config.folds), None]

    def _piece(self, kind: str, key: object, work: Callable[[Store, str], Result]) -> Piece:
        return Piece.keyed(kind, [*_table_key(self.config, self.source), key], work)

    def _anthropogenic_piece(self, fold: Fold) -> Piece:
        def work(store: Store, folder: str) -> Result:
            cant = fit_anthropogenic(self._bottles(store, fold), self.config.networks.steps, self._seed(fold))
            write_arrays(store, f"{folder}/cant.npz", {"cant": cant})
            return {}

        return self._piece("anthropogenic", [fold, self.config.networks.steps], work)

    def _fit_piece(self, method: str, variable: str, fold: Fold) -> Piece:
        equations = self.plan[method][variable]
        settings = {e: self.config.networks_of(variable, e) for e in equations}

        dated = variable in DATED_VARIABLES

        def work(store: Store, folder: str) -> Result:
            bottles = self._bottles(store, fold)
            carbon = self._carbon(store, fold) if dated else _NO_CARBON
            values = target(bottles, variable, carbon)
            networks, regressions = {}, {}
            if method == "lir":
                regressions[variable] = fit_regressions(bottles, variable, values, equations)
            else:
                fitted = fit_networks(bottles, variable, values, settings, self._seed(fold))
                networks = {(variable, equation): pair for equation, pair in fitted.items()}
            for name, content in (
                ParameterSet("", networks, {}, carbon, "calculated", regressions).to_files().items()
            ):
                store.write(f"{folder}/{name}", content)
            return {}

        key = [variable, fold, settings if method == "nn" else equations, dated and self._carbon_key(fold)]
        return self._piece(method, key, work)

    def _validate(self, variable: str, store: Store, folder: str) -> Result:
        equations = {
            method: trained[variable] for method, trained in self.plan.items() if variable in trained
        }
        fold_sets = [self._parameters(store, [variable], fold) for fold in range(self.config.folds)]
        validation = validate(self._bottles(store, None), variable, equations, fold_sets)
        for method, table in validation.tables.items():
            write_arrays(store, f"{folder}/{method}.npz", asdict(table))
        write_parquet(store, f"{folder}/validation.parquet", validation.predictions)
        return {"scores": validation.scores}

    def _fits_for(self, variables: list[str]) -> list[tuple[str, str]]:
        """Each method and variable that estimates of `variables` use. Dated pH uses alkalinity."""
        used = [*variables, "alkalinity"] if "ph" in variables else variables
        return [(method, name) for method, trained in self.plan.items() for name in trained if name in used]

    def _parameters(self, store: Store, variables: list[str], fold: Fold) -> ParameterSet:
        fits = [
            ParameterSet.load(store.url_of(self._fit_piece(method, variable, fold).folder))
            for method, variable in self._fits_for(variables)
        ]
        return ParameterSet(
            name=self.config.name,
            networks={key: pair for fit in fits for key, pair in fit.networks.items()},
            uncertainties={},
            anthropogenic=self._carbon(store, fold) if set(variables) & set(DATED_VARIABLES) else _NO_CARBON,
            ph="calculated",
            regressions={name: table for fit in fits for name, table in fit.regressions.items()},
            credit=f"Trained on {self.source.credit or self.source.name}",
        )

    def _carbon(self, store: Store, fold: Fold) -> AnthropogenicCarbon:
        if not self.fits_carbon or self.last_year is None:
            return load_parameters("bundled").anthropogenic
        cant = read_arrays(store, f"{self._anthropogenic_piece(fold).folder}/cant.npz")["cant"]
        return AnthropogenicCarbon(GRID, cant, last_valid_year=self.last_year + self.config.valid_years)

    def _carbon_key(self, fold: Fold) -> str:
        return (
            self._anthropogenic_piece(fold).folder
            if self.fits_carbon
            else load_parameters("bundled").checksum
        )

    def _bottles(self, store: Store, withheld: Fold) -> pd.DataFrame:
        bottles = read_parquet(store, f"{bottles_piece(self.config, self.source).folder}/bottles.parquet")
        return bottles if withheld is None else bottles[bottles["fold"] != withheld]

    def _seed(self, fold: Fold) -> int:
        return int(np.random.SeedSequence([self.config.seed, self._folds.index(fold)]).generate_state(1)[0])
