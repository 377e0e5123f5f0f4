"""Run a product's flow from a terminal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel

    from oceancarbon.tasks.job import Outcome


def run_job(flow: str, config: "BaseModel", store: str, ray: str | None, workers: int | None) -> "Outcome":
    """`flow` names both a module of `oceancarbon.flows` and the flow in it."""
    from oceancarbon.flows.runtime import orchestration

    with orchestration(store, ray):
        outcome: Outcome = getattr(import_module(f"oceancarbon.flows.{flow}"), flow)(
            config, store, ray, workers
        )
    verdict = f"Published {outcome.product}" if outcome.published else "Nothing new to publish"
    print(f"{verdict}: {outcome.summary}\nReport:  {outcome.url}/report.html")
    return outcome
