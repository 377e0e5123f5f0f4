"""The figures that only sampling experiments have."""

from collections.abc import Mapping
from typing import Any

import cmocean
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from oceancarbon.osse.truth.cells import LAND, Cells
from oceancarbon.reports.canvas import COLOURS, INK, axis_label, canvas, degree_label, finish
from oceancarbon.reports.page import Figure

_RASTER_COLUMNS = 360
_LAND_COLOUR = "#c9c6bf"
_MOST_DOTS = 200


def ranking(scores: pd.DataFrame, summary: pd.DataFrame, caption: str) -> Figure:
    """A row for each scenario of `summary` (mean, low, high), over dots for the members in `scores`."""
    with canvas(height=1.1 + 0.3 * len(summary)) as axes:
        rows, dots = np.arange(len(summary)), scores[summary.index][:_MOST_DOTS]
        axes.plot(dots.to_numpy().ravel(), np.tile(rows, len(dots)), "|", color=INK, alpha=0.3, markersize=9)
        axes.hlines(rows, summary["low"], summary["high"], color=COLOURS[0], linewidth=2.5)
        axes.plot(summary["mean"], rows, "o", color=COLOURS[0])
        axes.set_yticks(rows, summary.index)
        axes.set(xlabel=axis_label("RMSE", "uatm"), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x")
        return finish(axes, caption)


def panels(
    cells: Cells,
    fields: Mapping[str, np.ndarray],
    caption: str,
    *,
    label: str,
    units: str,
    colours: str,
    marked: Mapping[str, np.ndarray] | None = None,
) -> Figure:
    """A map of each field of (cells,), on one colour scale. Cells that are `marked` get a dot."""
    lat, lon = _raster(cells)
    number = cells.locate(*(grid.ravel() for grid in np.meshgrid(lat, lon, indexing="ij"))).reshape(
        len(lat), -1
    )
    low, high = np.nanpercentile(list(fields.values()), [2.5, 97.5])
    if colours == "balance":
        low, high = -max(-low, high), max(-low, high)
    stretch = 1 / np.cos(np.radians(lat.mean()))
    columns = min(len(fields), 2 if np.ptp(lon) > 90 or len(fields) < 5 else 3)
    rows = -(-len(fields) // columns)
    height = min(8.2 / columns * stretch * np.ptp(lat) / np.ptp(lon), 4)
    with canvas(height=rows * (height + 0.4) + 0.9) as first:
        figure = first.figure
        first.remove()
        grid = np.ravel(figure.subplots(rows, columns, sharex=True, sharey=True))
        for axes, (name, field) in zip(grid, fields.items(), strict=False):
            values = np.where(number >= 0, field[number.clip(0)], np.nan)
            mesh = axes.pcolormesh(lon, lat, values, cmap=cmocean.cm.cmap_d[colours], vmin=low, vmax=high)
            if (land := number == LAND).any():
                axes.pcolormesh(lon, lat, np.where(land, 1, np.nan), cmap=ListedColormap([_LAND_COLOUR]))
                axes.contour(lon, lat, land, [0.5], colors=INK, linewidths=0.3)
            if marked:
                east = (cells.lon[marked[name]] - lon[0]) % 360 + lon[0]
                size = 3.5 if len(east) < 1000 else 0.8
                axes.plot(east, cells.lat[marked[name]], ".", color=INK, markersize=size, markeredgewidth=0)
            axes.set_title(name, fontsize=9)
            axes.set(aspect=stretch, xlim=lon[[0, -1]], ylim=lat[[0, -1]])
            axes.tick_params(labelsize=8)
            for axis, sides in ((axes.xaxis, "WE"), (axes.yaxis, "SN")):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]))
                axis.set_major_formatter(
                    FuncFormatter(lambda angle, _, sides=sides: degree_label(angle, sides))
                )
        for unused in grid[len(fields) :]:
            unused.set_axis_off()
        bar: dict[str, Any] = {
            "location": "bottom",
            "shrink": 0.5,
            "aspect": 35,
            "pad": 0.02,
            "extend": "both",
        }
        figure.colorbar(mesh, ax=list(grid), ticks=MaxNLocator(6), label=axis_label(label, units), **bar)
        return finish(grid[0], caption)


def _raster(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Regular latitudes and longitudes that span the ocean, across the date line if that is shorter."""
    west_to_east = cells.lon if np.ptp(cells.lon) <= np.ptp(cells.lon % 360) + 10 else cells.lon % 360
    lon = np.linspace(west_to_east.min() - 0.01, west_to_east.max() + 0.01, _RASTER_COLUMNS)
    return np.linspace(cells.lat.min() - 0.01, cells.lat.max() + 0.01, _RASTER_COLUMNS // 2), lon
