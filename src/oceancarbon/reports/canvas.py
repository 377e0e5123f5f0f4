"""The look that all figures share. No figure is registered with pyplot, so none needs a display."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

from oceancarbon.errors import InputError
from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.reports.page import Figure

INK = "#1d2733"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "grid.color": "#e3e7eb",
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SYMBOLS = {"uatm": "µatm", "umol": "µmol", "degC": "°C", "degree_Celsius": "°C"}


@contextmanager
def canvas(height: float) -> Iterator[Axes]:
    """Axes as wide as the page and `height` inches tall, whatever the user's matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]):
        yield matplotlib.figure.Figure(figsize=(9, height), dpi=150, layout="constrained").add_subplot()


def finish(axes: Axes, caption: str) -> Figure:
    """The drawing as a block of a report. Call it inside `canvas`."""
    png = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(png, format="png", metadata={"Software": None})
    return Figure(png.getvalue(), caption)


def axis_label(label: str, units: str | None) -> str:
    """The label with its CF units typeset: "mol m-2" becomes "mol m⁻²", and "1" is left out."""
    if not units:
        raise InputError(f"The figure of {label!r} has no units. Give them, or '1' for a pure number.")
    if units == "1":
        return label
    units = re.sub(r"[A-Za-z_]+", lambda word: _SYMBOLS.get(word[0], word[0]), units)
    units = re.sub(r"(?<=[a-z])(?<!\de)-?\d\b", lambda power: power[0].translate(_SUPERSCRIPTS), units)
    return f"{label} ({units})"


def degree_label(angle: float, sides: str) -> str:
    """Such as 30°S, where `sides` is "SN" or "WE". 0° and 180° belong to neither side."""
    angle = wrap_longitude(angle)
    return f"{abs(angle):g}°{sides[int(angle > 0)] if angle % 180 else ''}"
