"""What a run has to make, given the version before it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, digest
from oceancarbon.store.providers.periods import months_between, spans
from oceancarbon.store.sources import Staged
from oceancarbon.surface.chemistry import chemistry_key
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.mapping import YearOfMaps
from oceancarbon.surface.model import ModelRecord

MAX_MONTHS_LISTED = 36
USUAL_AGE_OF_OBSERVATIONS = 18
"""Months. Each June's SOCAT ends with the December before."""


def _listed(months: list[str]) -> str:
    """Each month by name, or if they are many, each unbroken run of them."""
    if len(months) <= MAX_MONTHS_LISTED:
        return ", ".join(months) or "none"
    return spans(months)


@dataclass(frozen=True)
class Previous:
    """The version that was current when the run began."""

    folder: str
    model: ModelRecord
    month_keys: dict[str, str]
    checksums: list[dict[str, str]]
    """Of the files of each source."""

    @classmethod
    def read(cls, store: Store, folder: str | None) -> "Previous | None":
        if folder is None:
            return None
        manifest = store.read_json(f"{folder}/manifest.json")
        checksums = [source["sha256"] for source in manifest["inputs"]]
        return cls(folder, ModelRecord(**manifest["model"]), manifest["months"], checksums)


@dataclass(frozen=True)
class Plan:
    config: SurfaceConfig
    inputs: Inputs
    model: ModelRecord
    previous: Previous | None

    @cached_property
    def month_keys(self) -> dict[str, str]:
        """For each month of the product, a digest of all that decides its values."""
        months = self.inputs.months(self.config.through)
        shared = self.model.folder, chemistry_key(self.config.carbonate)
        return {month: digest(shared, month, self.inputs.fingerprint(month)) for month in months}

    @cached_property
    def changes(self) -> dict[str, list[str]]:
        """The months that are `new`, `revised` or `dropped` since the previous version."""
        before = self.previous.month_keys if self.previous else {}
        return {
            "new": [month for month in self.month_keys if month not in before],
            "revised": [month for month, key in self.month_keys.items() if before.get(month, key) != key],
            "dropped": [month for month in before if month not in self.month_keys],
        }

    @property
    def change_notes(self) -> list[str]:
        return [f"Months {kind}: {_listed(months)}." for kind, months in self.changes.items()]

    def brings_news(self, staged: dict[str, Staged]) -> bool:
        """New bottles at a station change no map, but they do change the report."""
        bottles = [staged[station.key].sha256 for station in self.config.stations.values()]
        return (
            self.previous is None
            or any(self.changes.values())
            or any(files not in self.previous.checksums for files in bottles)
        )

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{len(months)} {kind}" for kind, months in self.changes.items() if months)
        reused = self.previous is not None and self.previous.model.folder == self.model.folder
        span = f"{min(self.month_keys)} to {max(self.month_keys)}"
        if late := self.inputs.carried(list(self.month_keys)):
            span += f" (late and carried: {', '.join(sorted(late))})"
        last = self.model.last_observed
        if self.inputs.due and months_between(last, max(self.month_keys)) > USUAL_AGE_OF_OBSERVATIONS:
            span += f"; observations end in {last}, so look for a newer release of them"
        return f"{span}; months: {counts or 'unchanged'}; model {'reused' if reused else 'trained'}"

    def pieces(self) -> list[Piece]:
        """One for each year."""
        changed = {*self.changes["new"], *self.changes["revised"]}
        previous = self.previous.folder if self.previous else None
        pieces = []
        for year, group in groupby(self.month_keys, key=lambda month: int(month[:4])):
            months = list(group)
            unchanged = [number for number, month in enumerate(months) if month not in changed]
            work = YearOfMaps(self.config, self.inputs, self.model, year, len(months), previous, unchanged)
            pieces.append(Piece.keyed("surface-year", [self.month_keys[month] for month in months], work))
        return pieces
