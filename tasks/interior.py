"""The stages of `oceancarbon climatology`."""

from oceancarbon.interior import stages
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.interior.product import Version
from oceancarbon.interior.stages import Fitted, Inputs, Validated
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Staged
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import Outcome, publish_version
from oceancarbon.tasks.stage import stage


@stage
def read_inputs(workers: Workers, config: ClimatologyConfig, staged: dict[str, Staged]) -> Inputs:
    return stages.read_inputs(workers.run, config, staged)


@stage
def fit_models(workers: Workers, inputs: Inputs) -> Fitted:
    return stages.fit_models(workers.run, inputs.training)


@stage
def validate(workers: Workers, inputs: Inputs, fitted: Fitted) -> Validated:
    return stages.validate(workers.run, inputs, fitted)


@stage
def map_years(workers: Workers, inputs: Inputs, fitted: Fitted, validated: Validated) -> Version:
    return stages.map_years(workers.run, inputs, fitted, validated)


@stage
def publish(workers: Workers, draft: Draft, inputs: Inputs, version: Version) -> Outcome:
    config, dic = inputs.config, version.metrics["withheld"]["dic"]["all"]
    years = " to ".join(map(str, sorted({config.years[0], config.years[-1]})))
    return publish_version(
        workers,
        draft,
        version.fill,
        config,
        list(inputs.staged.values()),
        f"{years}, with a withheld MAE of {dic['mae']:.1f} µmol/kg for DIC",
        seeds={"training": config.seed},
        model=version.maps.fits,
    )
