"""The surface product's methods on a known truth, with the features that the product gives them."""

from types import SimpleNamespace
from typing import cast

import numpy as np

from oceancarbon.learning.folds import folds_by_year
from oceancarbon.osse.platforms.sampling import Samples
from oceancarbon.osse.timescales import means_by
from oceancarbon.osse.truth.layout import Truth
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.surface.drivers import LOGARITHMIC, DriverFields, DriverYear
from oceancarbon.surface.features import Features
from oceancarbon.surface.method import Method, Rows, Sample, take

_DRIVERS = ("sst", "sss", "mld", "chl", "xco2", "wind_moment2", "slp", "ice")
_YEAR_FOLDS = 4
_OPEN_OCEAN_M = -4000.0
_ANY_XCO2 = np.float32(400)
"""Within one year, a constant only shifts the target."""


class SurfaceMethodOnTruth:
    def __init__(self, method: Method, truth: Truth) -> None:
        layout = truth.layout
        self._method, self._cells, self._timeline = method, layout.cells, layout.timeline
        self._drivers = {"xco2": np.broadcast_to(_ANY_XCO2, truth.fields["sst"].shape)} | {
            name: np.log(truth.fields[name]) if name in LOGARITHMIC else truth.fields[name]
            for name in _DRIVERS
            if name in truth.fields
        }
        by_month = means_by(self._timeline.month)
        self._usual = {name: by_month @ field for name, field in self._drivers.items()}
        geography = SimpleNamespace(
            lat=self._cells.lat,
            lon=self._cells.lon,
            unit_vectors=unit_vectors(self._cells.lat, self._cells.lon),
            elevation=np.full(len(self._cells), _OPEN_OCEAN_M),
            region=layout.zone + 1,
        )
        fields = SimpleNamespace(
            geography=geography,
            names=list(self._drivers),
            climatology=self._usual.__getitem__,
            varies_by_year=lambda _: len(self._timeline) > 12,
        )
        self._features = Features(cast(DriverFields, fields))

    def __call__(self, samples: Samples, seed: int) -> np.ndarray:
        sample = self._sample(samples)
        fold = folds_by_year(sample.rows["year"], _YEAR_FOLDS)
        parts = [sample]
        if not self._method.refit and len(set(fold)) == _YEAR_FOLDS:
            parts = [sample.without(fold == number) for number in range(_YEAR_FOLDS)]
        models = [self._method.load(self._method.fit(part, seed)) for part in parts]
        mapped = np.empty((len(self._timeline), len(self._cells)), np.float32)
        for step in range(len(mapped)):
            rows = self._step(step)
            mapped[step] = np.mean([each.predict(rows) for each in models], axis=0) / fugacity_factor(
                rows["sst"]
            )
        return mapped

    def _sample(self, samples: Samples) -> Sample:
        rows = _joined(
            [take(self._step(step), samples.cell[samples.step == step]) for step in np.unique(samples.step)]
        )
        pco2 = samples.value[np.argsort(samples.step, kind="stable")]
        usual = [
            self._rows(
                {name: field[month] for name, field in self._usual.items()}, rows["year"][0], month + 1
            )
            for month in range(12)
        ]
        return Sample(rows, np.asarray(pco2 * fugacity_factor(rows["sst"]), float), _joined(usual))

    def _step(self, step: int) -> Rows:
        now = {name: field[step] for name, field in self._drivers.items()}
        return self._rows(now, self._timeline.year[step], self._timeline.month[step])

    def _rows(self, drivers: dict[str, np.ndarray], year: int, month: int) -> Rows:
        count = len(self._cells)
        values = {name: np.broadcast_to(field, (12, count)) for name, field in drivers.items()}
        unflagged = np.broadcast_to(np.int16(0), (12, count))
        features = self._features.of(DriverYear(values, unflagged, unflagged), month - 1)
        return features | {
            "year": np.full(count, year),
            "month": np.full(count, month),
            "lon": self._cells.lon,
        }


def _joined(parts: list[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
