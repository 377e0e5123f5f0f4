"""Estimation parameters from a table of bottle samples."""

from prefect import flow

from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.store.location import Store
from oceancarbon.store.products import Draft
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.training import (
    fit_anthropogenic,
    fit_networks,
    fit_regressions,
    publish,
    read_bottles,
    validate,
)


@flow(name="estimation-train", persist_result=False)
def train(config: TrainingConfig, store: str, ray: str | None = None, workers: int | None = None) -> str:
    """Publish a version of the product `parameters`. Returns its URL, which `estimate` takes as `parameters`."""
    location = Store.at(store)
    draft = Draft.begin(location, "parameters")
    with Workers(location, ray, workers) as pool:
        training = read_bottles(pool, config)
        fit_anthropogenic(pool, training)
        fit_networks(pool, training)
        fit_regressions(pool, training)
        return publish(pool, draft, training, validate(pool, training))
