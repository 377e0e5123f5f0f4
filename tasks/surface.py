"""The stages of `oceancarbon update`."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from oceancarbon.readers.regrid import Grid
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Staged, provenance
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import freeze_drivers
from oceancarbon.surface.ingest import (
    ingest_driver,
    ingest_geography,
    ingest_observations,
    join_files,
    regrid_file,
)
from oceancarbon.surface.inputs import Ingested, Inputs
from oceancarbon.surface.model import ModelRecord, check_folds, model_basis, model_folder
from oceancarbon.surface.plan import Plan, Previous
from oceancarbon.surface.product import fill_version
from oceancarbon.surface.stations import ingest_station
from oceancarbon.surface.training import ALL, Training
from oceancarbon.surface.verdict import collect_metrics
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import Outcome, publish_version
from oceancarbon.tasks.stage import stage


@stage
def ingest(workers: Workers, config: SurfaceConfig, staged: dict[str, Staged]) -> Inputs:
    code = code_version("readers", "seawater", "store", "surface")
    grid = Grid(config.resolution)
    elevation = (config.elevation, staged[config.elevation.key])
    regions = (config.regions, staged[config.regions.key]) if config.regions else None
    geography = Piece.keyed(
        "geography", (code, grid, elevation, regions), partial(ingest_geography, grid, elevation, regions)
    )
    [mapped] = workers.run("Find the ocean", [geography])

    def piece(kind: str, work: Callable[..., Result], *arguments: object) -> Piece:
        return Piece.keyed(kind, (code, mapped, arguments), partial(work, geography.folder, *arguments))

    observations = piece(
        "observations", ingest_observations, config.observations, staged[config.observations.key]
    )
    sources = config.drivers.named()
    fields, files = [], []
    for name, source in sources:
        whole = staged[source.key]
        if len(whole.sha256) == 1:
            fields.append(piece("driver", ingest_driver, name, source, whole))
        else:
            parts = [piece("regrid", regrid_file, name, source, file) for file in whole.each()]
            fields.append(piece("driver", join_files, name, source, whole, [part.folder for part in parts]))
            files += parts
    if files:
        workers.run("Regrid files", files)
    stations = {
        name: piece("station", ingest_station, station, staged[station.key])
        for name, station in config.stations.items()
    }
    observed, *results = workers.run("Ingest", [observations, *fields, *stations.values()])

    drivers: dict[str, list[Ingested]] = {}
    for (name, source), field, result in zip(sources, fields, results, strict=False):
        drivers.setdefault(name, []).append(Ingested(source.name, field.folder, **result))
    inputs = Inputs(
        config.first_year,
        geography.folder,
        mapped["content"],
        observations.folder,
        observed["content"],
        observed["months"],
        observed["on_land"],
        drivers,
        {name: station.folder for name, station in stations.items()},
        config.due_month(),
        config.late_limits(),
    )
    inputs.months(config.through)  # Refuse a stale driver before any training.
    return inputs


@stage
def train(workers: Workers, config: SurfaceConfig, inputs: Inputs, previous: Previous | None) -> ModelRecord:
    """The previous version's model if it still serves, else a new one."""
    if previous and previous.model.serves(workers.store, config, inputs):
        return previous.model
    check_folds(config, inputs)
    folder = model_folder(config, inputs)
    training, method = Training(config, inputs, folder), config.model.method

    [offsets] = workers.run(
        "Splice and fill drivers", [Piece(f"{folder}/drivers", partial(freeze_drivers, inputs))]
    )
    years = workers.run(
        "Match observations",
        [Piece(f"{folder}/rows/{year}", partial(training.match_year, year)) for year in training.years],
    )
    [listed] = workers.run("Plan trials", [Piece(f"{folder}/trials", training.list_trials)])
    trials = listed["trials"]
    fits = [ALL, *trials] if method.refit else trials
    choices = method.choose(
        workers.run, {fit: partial(training.sample, fit) for fit in fits}, f"{folder}/choices"
    )
    workers.run(
        "Train",
        [
            Piece(f"{folder}/member/{fit}", partial(training.fit_member, fit, seed, choices))
            for seed, fit in enumerate(fits, config.model.seed)
        ],
    )
    workers.run(
        "Calibrate uncertainty",
        [Piece(f"{folder}/error/{trial}", partial(training.fit_error, trial)) for trial in (ALL, *trials)],
    )
    [validated] = workers.run("Validate", [Piece(f"{folder}/validation", training.validate)])
    return ModelRecord(
        folder=folder,
        basis=model_basis(config, inputs),
        trained_on={month: inputs.fingerprint(month) for month in inputs.training_months()},
        members=[ALL] if method.refit else trials[: config.model.folds],
        choices=choices,
        transfer_scale=training.transfer_scale(years),
        splice_offsets=offsets,
        **validated,
    )


@stage
def predict(workers: Workers, plan: Plan) -> list[Result]:
    return workers.run("Predict", plan.pieces())


@stage
def publish(
    workers: Workers, draft: Draft, plan: Plan, staged: dict[str, Staged], years: list[Result]
) -> Outcome:
    sources = provenance(staged.values())
    return publish_version(
        workers,
        draft,
        partial(fill_version, plan, collect_metrics(plan, years), sources["credits"], sources["simulated"]),
        plan.config,
        staged.values(),
        plan.summary,
        seeds={"model": plan.config.model.seed},
        model=asdict(plan.model),
        months=plan.month_keys,
    )
