"""Series and bar charts for reports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from oceancarbon.reports.canvas import INK, axis_label, canvas, finish
from oceancarbon.reports.page import Figure


@dataclass(frozen=True, eq=False)
class Line:
    """Values against dates or numbers, shaded between the lower and upper limit of `band`."""

    name: str
    x: ArrayLike
    y: ArrayLike
    band: tuple[ArrayLike, ArrayLike] | None = None


def series(
    lines: Sequence[Line], caption: str, *, label: str, units: str, x_label: str = "Year", zero: bool = False
) -> Figure:
    """Lines on shared axes. `zero` draws the zero line, for quantities whose sign matters."""
    with canvas(height=3.6) as axes:
        drawn = []
        for line in lines:
            x, y = np.asarray(line.x), np.asarray(line.y)
            # Markers keep a short series, even of one value, visible.
            (curve,) = axes.plot(x, y, linewidth=1.4, marker="o" if len(x) <= 40 else "", markersize=3)
            if line.band is not None:
                lower, upper = np.asarray(line.band)
                axes.fill_between(x, lower, upper, color=curve.get_color(), alpha=0.18, linewidth=0)
            if x.dtype.kind in "iu":
                axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
            drawn.append(curve)
        if zero:
            axes.axhline(0, color=INK, linewidth=0.7)
        _annotate(axes, x_label, axis_label(label, units), drawn, [line.name for line in lines])
        return finish(axes, caption)


def bars(values: pd.Series | pd.DataFrame, caption: str, *, label: str, units: str) -> Figure:
    """A group of bars for each row, and a colour for each column. The index's name labels the x axis."""
    frame = pd.DataFrame(values)
    groups, width = np.arange(len(frame)), 0.8 / frame.shape[1]
    with canvas(height=3.2) as axes:
        drawn = [
            axes.bar(groups - 0.4 + (number + 0.5) * width, column, width)[0]
            for number, column in enumerate(frame.to_numpy(float).T)
            if len(column)
        ]
        names = [str(name) for name in frame.index]
        crowded = len(names) * max(map(len, names), default=0) > 80
        axes.set_xticks(groups, names, rotation=90 if crowded else 0)
        axes.axhline(0, color=INK, linewidth=0.7)
        _annotate(
            axes, str(frame.index.name or ""), axis_label(label, units), drawn, list(map(str, frame.columns))
        )
        return finish(axes, caption)


def _annotate(axes: Axes, x_label: str, y_label: str, drawn: Sequence[Artist], names: Sequence[str]) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(axis="y")
    if len(drawn) > 1:
        columns = max(1, 95 // (8 + max(map(len, names))))
        axes.legend(drawn, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0)
