"""The fitted model: networks that each map their own province."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from oceancarbon.learning.network import Trainee
from oceancarbon.store.formats import pack, unpack
from oceancarbon.surface.method import Files, Rows, Sample
from oceancarbon.surface.zhong import predictors
from oceancarbon.surface.zhong.networks import fit_network
from oceancarbon.surface.zhong.provinces import Provinces
from oceancarbon.surface.zhong.selection import Layout, enough_to_train, fugacity_ratio, training_arrays
from oceancarbon.surface.zhong.settings import ZhongSettings


@dataclass(frozen=True, eq=False)
class Mosaic:
    layout: Layout
    provinces: Provinces
    networks: list[Trainee]
    ranges: list[np.ndarray]
    """For each network, the lowest and the highest of each input, beyond which its output is held level."""

    @classmethod
    def fit(cls, layout: Layout, sample: Sample, settings: ZhongSettings, seed: int) -> "Mosaic":
        """A network with chlorophyll is left out where too few observations have it."""
        provinces, lit = Provinces.from_text(layout.provinces), predictors.has_chlorophyll(sample.rows)
        designs, networks, ranges = [], [], []
        for design in layout.designs:
            near = provinces.trains(design.province, sample.rows, settings.boundary_cells)
            used = sample.without(~(near & lit) if design.chlorophyll else ~near)
            if design.chlorophyll and not enough_to_train(used, settings):
                continue
            x, pco2 = training_arrays(used, design.predictors)
            designs.append(design)
            networks.append(fit_network(x, pco2, design.shape, seed))
            rising = np.isin(design.predictors, predictors.RISING)
            ranges.append(np.where(rising, [[-np.inf], [np.inf]], [x.min(axis=0), x.max(axis=0)]))
        return cls(Layout(provinces=layout.provinces, designs=designs), provinces, networks, ranges)

    def predict(self, rows: Rows) -> np.ndarray:
        """fCO2 in µatm."""
        designs = self.layout.designs
        serving = np.zeros((len(self.provinces.all) + 1, 2), int)
        for number, design in sorted(enumerate(designs), key=lambda each: each[1].chlorophyll):
            serving[design.province, int(design.chlorophyll) :] = number
        served_by = serving[self.provinces.of(rows), predictors.has_chlorophyll(rows).astype(int)]

        names = sorted({name for design in designs for name in design.predictors})
        table = predictors.values(rows, names).T
        pco2 = np.empty(len(served_by))
        for number in np.unique(served_by):
            network, chosen = self.networks[number], np.flatnonzero(served_by == number)
            x = np.array([table[names.index(name)].take(chosen) for name in designs[number].predictors]).T
            pco2[chosen] = network.predict(
                np.where(np.isnan(x), network.x_centre, x).clip(*self.ranges[number])
            )
        return pco2 * fugacity_ratio(rows)

    def as_files(self) -> Files:
        arrays = {
            f"{number}.{name}": value
            for number, (network, limits) in enumerate(zip(self.networks, self.ranges, strict=True))
            for name, value in (asdict(network) | {"range": limits}).items()
        }
        return {"layout.json": self.layout.model_dump_json().encode(), "networks.npz": pack(arrays)}

    @classmethod
    def from_files(cls, files: Files) -> "Mosaic":
        layout = Layout.model_validate_json(files["layout.json"])
        stored: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in unpack(files["networks.npz"]).items():
            number, name = key.split(".")
            stored[number][name] = value[()]
        ranges = [arrays.pop("range") for arrays in stored.values()]
        networks = [Trainee(**arrays) for arrays in stored.values()]
        return cls(layout, Provinces.from_text(layout.provinces), networks, ranges)
