"""The two simulated oceans as truths."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.cells import Cells
from oceancarbon.osse.truth.layout import Front, Layout, zoning
from oceancarbon.osse.truth.settings import GlobalTruth, RegionalTruth
from oceancarbon.osse.truth.timeline import Timeline
from oceancarbon.osse.truth.window import Window
from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.simulation import ocean, regional
from oceancarbon.simulation.continents import LAND, Places
from oceancarbon.simulation.mesoscale import YEAR, mean_front
from oceancarbon.simulation.processes import Processes
from oceancarbon.simulation.variability import generator

_SHARED = ("pco2", "sst", "sss", "mld", "chl", "xco2", "wind", "wind_moment2")


class _Simulated:
    def provenance(self) -> dict[str, Any]:
        return {"inputs": [], "credits": ["The simulated ocean of oceancarbon"], "simulated": True}


@dataclass(frozen=True)
class Regional(_Simulated):
    settings: RegionalTruth

    def layout(self) -> Layout:
        lat, lon = regional.centres(self.settings.resolution)
        window = Window.regular(lat, lon)
        cells = window.cells(np.ones(window.lat.shape, bool))
        along = np.linspace(-10, 10, 241)
        front = Front(mean_front(along), along)
        edges = np.append(np.arange(0.0, YEAR - self.settings.step / 2, self.settings.step), YEAR)
        timeline = Timeline(regional.NOMINAL_YEAR, edges)
        zone = (cells.lat < front(cells.lon)).astype(np.int8)
        variables = (*_SHARED, "u", "v")
        return Layout("the simulated regional ocean", cells, timeline, variables, zone, ("SAZ", "PFZ"), front)

    def fields(self, layout: Layout, member: int, seed: int, names: Collection[str]) -> dict[str, np.ndarray]:
        shape = len(layout.timeline), len(layout.cells)
        wanted = {"wind" if name == "wind_moment2" else name for name in names} - {"xco2"}
        sea = regional.RegionalOcean(seed, member, self.settings.resolution)
        fields = {
            name: maps.reshape(shape) for name, maps in sea.fields(layout.timeline.middle, wanted).items()
        }
        fields["xco2"] = np.broadcast_to(np.float32(regional.XCO2), shape)
        if "wind_moment2" in names:
            fields["wind_moment2"] = fields["wind"] ** 2
        return {name: fields[name] for name in names}


@dataclass(frozen=True)
class Global(_Simulated):
    settings: GlobalTruth

    def layout(self) -> Layout:
        first, last = self.settings.years
        if first < ocean.FIRST_YEAR or last > ocean.LAST_YEAR:
            raise InputError(
                f"The truth's years are {first} to {last}; the simulated global ocean has "
                f"{ocean.FIRST_YEAR} to {ocean.LAST_YEAR}."
            )
        grid = ocean.checked_grid(self.settings.resolution)
        window = Window.regular(grid.lat, grid.lon, self.settings.region)
        cells = window.cells(Places.at(window.lat, wrap_longitude(window.lon)).region != LAND)
        timeline, variables = Timeline.monthly(first, last), (*_SHARED, "slp", "ice")
        return Layout("the simulated global ocean", cells, timeline, variables, *zoning(self.settings, cells))

    def fields(self, layout: Layout, member: int, seed: int, names: Collection[str]) -> dict[str, np.ndarray]:
        grid, timeline = Grid(self.settings.resolution), layout.timeline
        wet, order = _on_the_globe(layout.cells, grid)
        processes = Processes(int(generator(seed, "ocean", member).integers(2**62)), grid, wet)
        fields = {name: np.empty((len(timeline), len(layout.cells)), np.float32) for name in names}
        for step, month in enumerate(12 * timeline.year + timeline.month - 1):
            state = processes.true_state(int(month), order)
            state["pco2"] = state["fco2"] / fugacity_factor(state["sst"], state["slp"])
            for name in names:
                fields[name][step] = state[name]
        return fields


def _on_the_globe(cells: Cells, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """A mask of `cells` on `grid`, and the place of each among the masked."""
    index, wet = grid.index(cells.lat, cells.lon), np.zeros(grid.shape, bool)
    wet[index] = True
    return wet, (np.cumsum(wet).reshape(grid.shape) - 1)[index]
