"""The frame of every report: one HTML page that needs no other file and no network."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

import jinja2
import pandas as pd

from oceancarbon.store.checks import Check


@dataclass(frozen=True)
class Figure:
    """A PNG image, as the functions of `reports.figures` and `reports.maps` return it."""

    png: bytes = field(repr=False)
    caption: str


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of `frame`, whose names should carry the units. Its index is shown if it has a name."""

    frame: pd.DataFrame
    caption: str = ""
    decimals: int = 2


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A string is a paragraph of plain text."""

    heading: str
    blocks: Sequence[str | Table | Figure]


@dataclass(frozen=True, kw_only=True)
class Report:
    title: str
    checks: Sequence[Check]
    simulated: bool
    """Whether any input was simulated. It has no default, so that no report omits the banner by oversight."""
    sections: Sequence[Section]
    summary: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    """A few headline figures with their units, by name."""
    credits: Sequence[str] = ()

    def html(self) -> str:
        """The page, to be stored as UTF-8. All text is escaped."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("oceancarbon.reports", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.tests.update(
            figure=lambda block: isinstance(block, Figure),
            table=lambda block: isinstance(block, Table),
            numeric=pd.api.types.is_any_real_numeric_dtype,
        )
        environment.filters.update(
            base64=lambda png: base64.b64encode(png).decode(), shown=_shown, cell=_cell
        )
        return environment.get_template("page.html").render(report=self)


def _shown(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _cell(value: object, decimals: int) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, Integral):
        # Years take no separator.
        return f"{value:,}" if abs(int(value)) >= 10_000 else str(value)
    if isinstance(value, Real):
        return f"{value:z,.{decimals}f}".replace("-", "−")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
