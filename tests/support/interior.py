"""The interior job, with its pieces run in this process."""

import numpy as np
import yaml

from oceancarbon.interior import stages
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.interior.demo import write_demo
from oceancarbon.simulation.atlas import LEVELS
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import run_here
from oceancarbon.store.sources import locate, stage
from support.surface import edit_config

RESOLUTION = 10
FEW = np.r_[LEVELS[:57:6], LEVELS[60::10]]  # One slab of monthly levels, and one of annual ones.
SMALL = {
    "members": 1,
    "hidden": [24, 12],
    "steps": 1500,
    "boosting": {"trees": 60, "leaves": 15, "learning_rate": 0.25},
}


def write_small_climatology(folder):
    path = write_demo(folder, RESOLUTION, cruises=80, levels=FEW)
    edit_config(path, method=SMALL)
    return path


class Job:
    """`computed` counts the pieces of each stage that the store did not hold."""

    def __init__(self, config, store, **changes):
        given = yaml.safe_load(config.read_text()) | changes
        self.config = ClimatologyConfig.model_validate(given, context={"folder": config.parent})
        self.store, self.computed = Store.at(store), {}
        sources = list({source.key: source for source in self.config.sources()}.values())
        origins = locate(sources, self.config.catalog)
        self.staged = {
            source.key: stage(self.store, origin) for source, origin in zip(sources, origins, strict=True)
        }

    def run(self, name, pieces):
        self.computed[name] = sum(piece.finished(self.store) is None for piece in pieces)
        run_here(self.store, name, pieces)
        return [piece.finished(self.store) for piece in pieces]

    def inputs(self):
        return stages.read_inputs(self.run, self.config, self.staged)

    def version(self):
        inputs = self.inputs()
        fitted = stages.fit_models(self.run, inputs.training)
        return stages.map_years(self.run, inputs, fitted, stages.validate(self.run, inputs, fitted))
