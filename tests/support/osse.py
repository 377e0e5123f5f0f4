"""Sampling experiments run in the test's own process."""

import json
from dataclasses import dataclass, field

import xarray as xr

from oceancarbon.osse.choice import choose
from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.experiment import Experiment, stage_here
from oceancarbon.osse.product import fill_version
from oceancarbon.reports.version import Findings
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import run_here
from oceancarbon.store.products import Draft, open_product

TINY = {
    "truth": {"kind": "regional", "resolution": 0.5, "step": 10},
    "scenarios": ["ship_summer", "saildrone"],
    "method": {"trials": 1, "folds": 2, "trees": 20},
    "members": 3,
}


def tiny(**settings):
    return OsseConfig.model_validate(TINY | settings)


@dataclass
class Job:
    """The flow's stages, without Prefect or Ray."""

    store: Store
    computed: dict = field(default_factory=dict)

    def run(self, stage, pieces):
        pieces = list(pieces)
        self.computed[stage] = sum(piece.finished(self.store) is None for piece in pieces)
        return run_here(self.store, stage, pieces)

    def ensemble(self, config):
        experiment = Experiment.prepare(config, stage_here(self.store, config), self.store, self.run)
        ensemble = Ensemble(experiment, config.choose and choose(experiment, config.choose, self.run))
        ensemble = ensemble.after(self.run("members", ensemble.member_pieces()))
        self.run("gather", ensemble.gathering_pieces())
        return ensemble

    def version(self, config) -> tuple[xr.Dataset, Findings]:
        draft = Draft.begin(self.store, "osse")
        findings = fill_version(self.ensemble(config), self.store, draft.folder)
        json.dumps(findings.metrics, allow_nan=False)
        draft.publish({}, [], "")
        return open_product(self.store.url, "osse").load(), findings
