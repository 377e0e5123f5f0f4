"""The stages of `oceancarbon climatology`. Each hands its pieces to `run`, which need not involve Ray."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from oceancarbon.interior.atlas.stored import StoredAtlas, annual_piece, month_pieces
from oceancarbon.interior.config import TARGETS, Broullon, ClimatologyConfig
from oceancarbon.interior.mapping import Maps
from oceancarbon.interior.models.training import Fits, Fold, Training, rows_piece
from oceancarbon.interior.product import Version
from oceancarbon.interior.references import References, references_piece
from oceancarbon.interior.validation import calibrate, withhold
from oceancarbon.store.pieces import Piece, RunPieces, code_version
from oceancarbon.store.sources import Staged, provenance


@dataclass(frozen=True)
class Inputs:
    config: ClimatologyConfig
    staged: Mapping[str, Staged]
    atlas: StoredAtlas
    references: References
    training: Training


@dataclass(frozen=True)
class Fitted:
    fits: dict[Fold, Fits]
    search: dict[str, Any]
    """By target, the paper's candidates for the final model; empty for the ensemble."""


@dataclass(frozen=True)
class Validated:
    folder: str
    scores: dict[str, Any]


def read_inputs(run: RunPieces, config: ClimatologyConfig, staged: Mapping[str, Staged]) -> Inputs:
    annual = annual_piece(config, staged)
    atlas = StoredAtlas(annual.folder, **run("Reconcile the atlas", [annual])[0])
    run("Reconcile its months", month_pieces(config, staged, atlas))
    rows, references = rows_piece(config, staged, atlas), references_piece(config, staged, atlas)
    found, _ = run("Read bottles and references", [rows, references])
    return Inputs(
        config, staged, atlas, References(config, references.folder), Training(config, rows.folder, **found)
    )


def fit_models(run: RunPieces, training: Training, folds: Sequence[Fold] | None = None) -> Fitted:
    """Alkalinity comes first, since each fold derives its surface DIC from its own."""
    groundwork = {fold: training.groundwork_piece(fold) for fold in folds or training.folds}
    run("Fit nutrients and anthropogenic carbon", list(groundwork.values()))
    fits, search = {fold: {"groundwork": piece.folder} for fold, piece in groundwork.items()}, {}
    for target in TARGETS:
        candidates = {fold: training.candidate_pieces(target, fold, own) for fold, own in fits.items()}
        results = iter(run(f"Fit {target}", [piece for pieces in candidates.values() for piece in pieces]))
        for fold, pieces in candidates.items():
            found = [next(results) for _ in pieces]
            chosen = training.choose(found)
            fits[fold] = fits[fold] | {target: pieces[chosen].folder}
            if fold is None and isinstance(training.config.method, Broullon):
                search[target] = {"candidates": found, "chosen": chosen}
    return Fitted(fits, search)


def validate(run: RunPieces, inputs: Inputs, fitted: Fitted) -> Validated:
    config, atlas, code = inputs.config, inputs.atlas, code_version("interior")
    withheld = [
        Piece.keyed(
            "interior-withheld",
            [fits, atlas.folder, atlas.seasons_up_to(config), code],
            partial(withhold, inputs.training, atlas, fold, fits),
        )
        for fold, fits in fitted.fits.items()
        if fold is not None
    ]
    run("Estimate withheld cruises", withheld)
    folders = [piece.folder for piece in withheld]
    regions = config.regions and [
        config.regions.variable,
        config.regions.names,
        inputs.staged[config.regions.key].sha256,
    ]
    work = partial(calibrate, inputs.training, inputs.references, folders)
    calibration = Piece.keyed("interior-calibration", [folders, regions], work)
    return Validated(calibration.folder, run("Calibrate uncertainty", [calibration])[0])


def map_years(run: RunPieces, inputs: Inputs, fitted: Fitted, validated: Validated) -> Version:
    config = inputs.config
    maps = Maps(config, inputs.atlas, fitted.fits[None], validated.folder)
    counts = run("Map", maps.map_pieces())
    growth, *summaries = run("Summarise years", [maps.growth_piece(), *map(maps.summary_piece, config.years)])
    metrics = {
        "withheld": validated.scores,
        "search": fitted.search,
        "rows": inputs.training.counts,
        "atlas": inputs.atlas.inputs,
        "cells": {name: sum(own[name] for own in counts) for name in counts[0]},
        "inventory": {str(year): own["inventory"] for year, own in zip(config.years, summaries, strict=True)},
        "growth": growth | {"years": list(config.comparisons.growth)},
    }
    about = provenance(list(inputs.staged.values()))
    return Version(maps, inputs.references, metrics, about["credits"], about["simulated"])
