"""The picture of a filled series."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oceancarbon.reports.canvas import COLOURS, INK, axis_label, canvas, finish
from oceancarbon.reports.page import Figure
from oceancarbon.stations.methods import Z_95


def filled_series(series: pd.DataFrame, label: str, units: str, caption: str) -> Figure:
    """`series` has `time`, `value`, `filled` and the 1σ `uncertainty`."""
    with canvas(height=3.6) as axes:
        _draw(axes, series.sort_values("time"), label, units)
        return finish(axes, caption)


def save_filled_series(series: pd.DataFrame, label: str, units: str, path: Path, kind: str) -> None:
    with canvas(height=3.6) as axes:
        _draw(axes, series.sort_values("time"), label, units)
        axes.figure.savefig(path, format=kind)  # type: ignore[union-attr]


def _draw(axes: Axes, series: pd.DataFrame, label: str, units: str) -> None:
    time, value, filled = (series[name].to_numpy() for name in ("time", "value", "filled"))
    reach, size = Z_95 * series["uncertainty"].to_numpy()[filled], 3 if len(series) < 1000 else 1
    axes.plot(time, value, color=INK, linewidth=0.5, alpha=0.4)
    axes.plot(time[~filled], value[~filled], "o", color=COLOURS[0], markersize=size, label="Observed")
    bars = (time[filled], value[filled] - reach, value[filled] + reach)
    axes.vlines(*bars, color=COLOURS[1], linewidth=size / 3, alpha=0.4, zorder=1)
    named = "Filled, with its 95 % interval" if np.any(filled) else None
    axes.plot(time[filled], value[filled], "o", color=COLOURS[1], markersize=size, label=named)
    axes.set(ylabel=axis_label(label, units))
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
