"""A table that a job reads, with what its files leave open."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from oceancarbon.readers.options import DateOrder, DecimalMark, ReadOptions
from oceancarbon.store.sources import Source

if TYPE_CHECKING:
    import pandas as pd


class TableSource(Source):
    """A source with the options of `read_table`. They belong in the key of a piece that reads it."""

    columns: dict[str, str] = Field(default_factory=dict, description="The heading of each of our names.")
    units: dict[str, str] = Field(default_factory=dict, description="The unit of each of our names.")
    date_order: DateOrder | None = Field(default=None, description="Of dates like 03/04/2015.")
    decimal: DecimalMark | None = Field(default=None, description="The mark in numbers like 1,250.")

    @model_validator(mode="after")
    def _names_are_ours(self) -> Self:
        _ = self.reading
        return self

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(self.columns, self.units, self.date_order, self.decimal)

    def read(self, files: Iterable[Path]) -> "pd.DataFrame":
        """The rows of all the files, in our names and units."""
        import pandas as pd

        from oceancarbon.readers.tables import read_table

        return pd.concat([read_table(file, **asdict(self.reading)) for file in files], ignore_index=True)
