"""The reconciled atlas in the store: one piece for the year, and one for each month."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.interior.atlas import reconcile
from oceancarbon.interior.atlas.brackish import without_brackish_seas
from oceancarbon.interior.atlas.files import MONTHS, Files, find_layers, survey
from oceancarbon.interior.atlas.grid import Axes, Cells
from oceancarbon.interior.atlas.reconcile import Water
from oceancarbon.interior.config import INPUTS, ClimatologyConfig
from oceancarbon.store.formats import read_arrays, write_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.sources import Staged

SUBPOLAR_LATITUDE = 45.0


@dataclass(frozen=True)
class StoredAtlas:
    """What `annual_piece` found. Vectors of a month are stored only for the levels that vary."""

    folder: str
    shape: list[int]
    cells: int
    levels: dict[str, int]
    """For each input that was read, the levels that vary by month."""
    inputs: dict[str, dict[str, Any]]
    left_out: list[str]
    """The brackish seas that count as land."""

    @property
    def monthly_levels(self) -> int:
        return max(self.levels.values())

    def seasons_up_to(self, config: ClimatologyConfig) -> float:
        """The latitude beyond which every month gets the annual mean.

        There biology rules the seasons, and without monthly oxygen and nutrients that of pCO2 comes out reversed.
        """
        trusted = all(self.levels.values()) or not self.monthly_levels or config.seasons == "everywhere"
        return 90.0 if trusted else SUBPOLAR_LATITUDE

    def month_folder(self, month: int) -> str:
        return Piece.keyed("interior-atlas", [self.folder, month], lambda *_: {}).folder

    def grid(self, store: Store) -> Cells:
        stored = read_arrays(store, f"{self.folder}/grid.npz")
        return Cells(Axes(stored["depth"], stored["lat"], stored["lon"]), stored["wet"])

    def annual(self, store: Store) -> Water:
        return read_arrays(store, f"{self.folder}/water.npz")

    def month(self, store: Store, cells: Cells, annual: Water, month: int, up_to: float = 90) -> Water:
        """A month's water in all cells. Poleward of the latitude `up_to` it is the annual mean."""
        if not (month and self.monthly_levels):
            return annual
        upper = read_arrays(store, f"{self.month_folder(month)}/water.npz")
        if up_to < 90:
            poleward = np.flatnonzero(np.abs(cells.positions(slice(self.monthly_levels))["lat"]) > up_to)
            for name, values in upper.items():
                values[poleward] = annual[name][poleward]
        return {name: np.r_[upper[name], values[len(upper[name]) :]] for name, values in annual.items()}

    def sample(self, store: Store, table: pd.DataFrame, up_to: float = 90) -> pd.DataFrame:
        """The inputs at each row's `depth`, `lat`, `lon` and month of `time`; NaN outside the atlas's ocean."""
        cells, annual = self.grid(store), self.annual(store)
        found = np.full((len(table), len(INPUTS)), np.nan, np.float32)
        for month, rows in table.groupby(table["time"].dt.month.to_numpy()).indices.items():
            water = self.month(store, cells, annual, int(str(month)), up_to)
            place = table[["depth", "lat", "lon"]].to_numpy(float)[rows].T
            for name in self.levels:
                found[rows, INPUTS.index(name)] = cells.cube(water[name]).at(*place)
        return pd.DataFrame(found, table.index, list(INPUTS))


def annual_piece(config: ClimatologyConfig, staged: Mapping[str, Staged]) -> Piece:
    def work(store: Store, folder: str) -> Result:
        with _files(config, staged, store) as files:
            layers = {name: survey(name, own) for name, own in files.items()}
            cells = reconcile.wet_cells(layers)
            water = reconcile.annual_water(layers, cells, config.max_filled)
        left_out: list[str] = []
        if not config.brackish_seas:
            cells, water, left_out = without_brackish_seas(cells, water)
        levels = reconcile.monthly_levels(layers, cells, config.monthly_depth)
        write_arrays(store, f"{folder}/grid.npz", vars(cells.axes) | {"wet": cells.wet})
        write_arrays(store, f"{folder}/unfiltered.npz", {"oxygen": water["oxygen"]})
        water["oxygen"] = reconcile.median_filtered(water["oxygen"], cells, config.oxygen_filter)
        write_arrays(store, f"{folder}/water.npz", water)
        inputs = {
            name: reconcile.describe_input(own, cells, levels[name])
            | {"filled": int(np.count_nonzero(water["filled"] & 1 << INPUTS.index(name)))}
            for name, own in layers.items()
        }
        return {
            "shape": list(cells.axes.shape),
            "cells": len(cells),
            "levels": levels,
            "inputs": inputs,
            "left_out": left_out,
        }

    read = {
        name: [(staged[source.key].sha256, source.variable, source.units) for source in sources]
        for name, sources in config.atlas_sources().items()
    }
    settings = config.max_filled, config.monthly_depth, config.oxygen_filter, config.brackish_seas
    return Piece.keyed("interior-atlas", [read, settings, code_version("interior/atlas", "readers")], work)


def month_pieces(config: ClimatologyConfig, staged: Mapping[str, Staged], atlas: StoredAtlas) -> list[Piece]:
    def work(month: int, store: Store, folder: str) -> Result:
        cells = atlas.grid(store)
        annual = atlas.annual(store) | read_arrays(store, f"{atlas.folder}/unfiltered.npz")
        needed = {
            file
            for about in atlas.inputs.values()
            for file in (about["months"] if about["as_anomalies"] else about["months"][month - 1 : month])
        }
        with _files(config, staged, store, needed) as files:
            layers = {name: find_layers(name, own) for name, own in files.items() if atlas.levels[name]}
            water = reconcile.monthly_water(layers, cells, annual, atlas.levels, month)
        water["oxygen"] = reconcile.median_filtered(water["oxygen"], cells, config.oxygen_filter)
        upper = cells.span(slice(atlas.monthly_levels))
        write_arrays(store, f"{folder}/water.npz", {name: values[upper] for name, values in water.items()})
        return {}

    months = MONTHS if atlas.monthly_levels else ()
    return [Piece(atlas.month_folder(month), partial(work, month)) for month in months]


@contextmanager
def _files(
    config: ClimatologyConfig, staged: Mapping[str, Staged], store: Store, only: Collection[str] | None = None
) -> Iterator[dict[str, Files]]:
    """Each input's files on this machine. A month's piece fetches `only` its own."""
    wanted = config.atlas_sources()
    with ExitStack() as copies:
        paths = {
            key: [
                path
                for single in staged[key].each()
                if only is None or not single.sha256.keys().isdisjoint(only)
                for path in copies.enter_context(single.files(store))
            ]
            for key in {source.key for sources in wanted.values() for source in sources}
        }
        yield {name: [(source, paths[source.key]) for source in sources] for name, sources in wanted.items()}
