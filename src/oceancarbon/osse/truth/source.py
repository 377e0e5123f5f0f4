"""A truth as a small object that travels to workers, and from which each member loads its own part."""

from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from oceancarbon.osse.truth.layout import Layout, Truth
from oceancarbon.osse.truth.settings import GlobalTruth, ModelTruth, RegionalTruth, TruthSettings
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import digest

_LAYOUTS_KEPT = 4
_layouts: OrderedDict[str, Layout] = OrderedDict()


class Ocean(Protocol):
    """One kind of truth."""

    def layout(self) -> Layout: ...

    def fields(
        self, layout: Layout, member: int, seed: int, names: Collection[str]
    ) -> dict[str, np.ndarray]: ...

    def provenance(self) -> dict[str, Any]:
        """`inputs`, `credits` and `simulated`, as in a manifest."""


@dataclass(frozen=True)
class TruthSource:
    key: str
    """Changes with the settings, and whenever one of a model's files does."""
    ocean: Ocean

    def layout(self) -> Layout:
        if self.key not in _layouts:
            _layouts[self.key] = self.ocean.layout()
            if len(_layouts) > _LAYOUTS_KEPT:
                _layouts.popitem(last=False)
        return _layouts[self.key]

    def load(self, member: int, seed: int, variables: Collection[str] | None = None) -> Truth:
        """By default every variable that the truth has."""
        layout = self.layout()
        names = layout.variables if variables is None else tuple(dict.fromkeys(variables))
        layout.require(names, "the experiment")
        return Truth(layout, self.ocean.fields(layout, member, seed, names), member, seed)

    def provenance(self) -> dict[str, Any]:
        return self.ocean.provenance()


def open_truth(
    settings: TruthSettings, catalog: str | None = None, store: Store | None = None
) -> TruthSource:
    """Finds a model's files. Only downloads, and all files under `stage: true`, are copied to `store`."""
    ocean: Ocean
    match settings:
        case RegionalTruth():
            from oceancarbon.osse.truth.simulated import Regional

            ocean = Regional(settings)
        case GlobalTruth():
            from oceancarbon.osse.truth.simulated import Global

            ocean = Global(settings)
        case ModelTruth():
            from oceancarbon.osse.truth.model import Model

            ocean = Model.find(settings, catalog, store)
    return TruthSource(digest(settings, ocean.provenance()["inputs"]), ocean)
