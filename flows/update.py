"""The monthly surface product."""

from dataclasses import dataclass

from prefect import flow

from oceancarbon.store.location import Store
from oceancarbon.store.products import Draft
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.plan import Plan, Previous
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.surface import ingest, predict, publish, stage_sources, train


@dataclass(frozen=True)
class Outcome:
    published: bool
    url: str
    """Of the version that is now current."""
    summary: str


@flow(name="surface-update", persist_result=False)
def update(config: SurfaceConfig, store: str, ray: str | None = None, workers: int | None = None) -> Outcome:
    """Bring the product `surface` in `store` up to date."""
    location = Store.at(store)
    draft = Draft.begin(location, "surface")
    previous = Previous.read(location, draft.previous_folder)
    with Workers(location, ray, workers) as pool:
        staged = stage_sources(location, config)
        inputs = ingest(pool, config, staged)
        plan = Plan(config, inputs, train(pool, config, inputs, previous), previous)
        if previous and not plan.brings_news(staged):
            return Outcome(
                False, location.url_of(previous.folder), f"up to date through {max(plan.month_keys)}"
            )
        years = predict(pool, plan)
        return Outcome(True, publish(pool, draft, plan, staged, years), plan.summary)
