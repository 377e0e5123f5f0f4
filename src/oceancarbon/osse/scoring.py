"""A reconstruction against its truth. Errors are reconstruction minus truth, and cells count by their area.

The last axis of a score holds the whole domain and then each zone.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from oceancarbon.osse.platforms.sampling import Samples
from oceancarbon.osse.timescales import FLOAT_PERIOD_DAYS, Timescales, means_by, missed_variance
from oceancarbon.osse.truth.layout import Layout, Truth
from oceancarbon.seawater import gas
from oceancarbon.seawater.flux import PETAGRAMS_PER_MOLE, flux_from_terms, transfer_velocity
from oceancarbon.store.formats import pack, unpack

Arrays = dict[str, np.ndarray]

_SUMS = 8
_MOST_BANDS = 60


@dataclass(frozen=True)
class Scores:
    by_zone: Arrays
    by_member: Arrays
    """The other results that are small enough to be listed for every member."""
    averaged: Arrays
    """Those of which the product keeps the mean over members."""

    def as_bytes(self) -> bytes:
        return pack(
            {
                f"{group}.{name}": np.asarray(values, np.float32)
                for group, arrays in vars(self).items()
                for name, values in arrays.items()
            }
        )

    @classmethod
    def from_bytes(cls, *files: bytes) -> "Scores":
        scores = cls({}, {}, {})
        for file in files:
            for key, values in unpack(file).items():
                group, name = key.split(".")
                getattr(scores, group)[name] = values
        return scores


def latitude_bands(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's band, and each band's mean latitude."""
    lat, area = layout.cells.lat, layout.cells.area
    edges = np.linspace(lat.min(), lat.max(), _MOST_BANDS + 1)[1:-1]
    band = np.unique(np.digitize(lat, edges), return_inverse=True)[1]
    return band, np.bincount(band, area * lat) / np.bincount(band, area)


def timescales(layout: Layout) -> Timescales:
    return Timescales(layout.timeline.year, layout.timeline.month, 2 * np.pi * layout.timeline.phase)


class Scorer:
    """What all of a member's scenarios share."""

    def __init__(self, truth: Truth) -> None:
        self._layout = layout = truth.layout
        self._pco2 = np.ascontiguousarray(truth.fields["pco2"])
        self._conductance = _conductance(truth)
        self._scales = timescales(layout)
        self._area = np.asarray(layout.cells.area, float)
        self._band = latitude_bands(layout)[0]
        zones = np.arange(len(layout.zone_names))[:, None]
        self._zone_area = np.vstack([self._area, (layout.zone == zones) * self._area])

    def of_truth(self) -> Scores:
        scores = self._patterns(self._pco2, "true_")
        if 2 * self._layout.timeline.step <= FLOAT_PERIOD_DAYS:
            missed = missed_variance(self._pco2, self._layout.timeline.step)
            whole = self._zone_means(np.var(self._pco2, axis=0))
            scores.by_zone["missed_variance"] = self._zone_means(missed)
            scores.by_zone["missed_share"] = self._zone_means(missed) / whole
            scores.averaged["missed_variance_map"] = missed
        return scores

    def of(self, mapped: np.ndarray, samples: Samples) -> Scores:
        """A cell is left out of the errors in the steps in which it was sampled."""
        unsampled = np.ones(mapped.shape, bool)
        unsampled[samples.step, samples.cell] = False
        month, by_cell, by_zone = self._layout.timeline.month, np.zeros((len(self._area), _SUMS)), []
        for steps in (np.flatnonzero(month == each) for each in np.unique(month)):
            sums = _sum_errors(self._pco2, mapped, self._conductance, unsampled, steps)
            by_cell += sums
            by_zone.append(self._zone_area @ sums)

        scores, by_month = self._patterns(mapped, ""), np.array(by_zone)
        # A zone that is sampled throughout has no error to show.
        with np.errstate(invalid="ignore", divide="ignore"):
            scores.by_zone.update(self._errors(by_month.sum(axis=0)))
            monthly = self._errors(by_month)
            scores.by_zone.update(monthly_bias=monthly["bias"], monthly_rmse=monthly["rmse"])
            scores.by_member["samples"] = np.array(len(samples))
            scores.averaged["bias_map"] = by_cell[:, 1] / by_cell[:, 0]
            scores.averaged["sampling_map"] = np.bincount(samples.cell, minlength=len(by_cell))
            scores.by_zone.update(self._amplitude_and_phase(mapped))
        return scores

    def _errors(self, sums: np.ndarray) -> Arrays:
        means = np.moveaxis(sums[..., 1:] / sums[..., :1], -1, 0)
        bias, square, size, true, true_square, product, flux = means
        true_variance, shared = true_square - true**2, product - true * bias
        mapped_variance = true_variance + 2 * shared + square - bias**2
        errors = {
            "rmse": np.sqrt(square),
            "mae": size,
            "bias": bias,
            "r": (true_variance + shared) / np.sqrt(true_variance * mapped_variance),
        }
        if self._conductance.size:
            uptake = flux * self._zone_area.sum(axis=1) * PETAGRAMS_PER_MOLE
            errors |= {"flux_bias": flux, "uptake_error": uptake}
        return errors

    def _patterns(self, field: np.ndarray, prefix: str) -> Scores:
        """What can be said of the truth and of a reconstruction alike, from all cells."""
        area, lat = self._area, self._layout.cells.lat
        monthly = means_by(self._layout.timeline.month) @ field
        north = lat - np.average(lat, weights=area)
        gradient = monthly @ (area * north) / max(area @ north**2, 1e-9 * area.sum())
        zonal = [np.bincount(self._band, area * month) / np.bincount(self._band, area) for month in monthly]
        scores = Scores({}, {f"{prefix}gradient": gradient}, {f"{prefix}zonal_mean": np.array(zonal)})
        if self._scales.years:
            reproducibility = self._scales.reproducibility(field)
            scores.by_zone[f"{prefix}reproducibility"] = self._zone_means(reproducibility)
            scores.averaged[f"{prefix}reproducibility_map"] = reproducibility
        return scores

    def _amplitude_and_phase(self, mapped: np.ndarray) -> Arrays:
        if not self._scales.names:
            return {}
        scores = {}
        pooled = self._zone_means(self._scales.covariances(self._pco2, mapped))
        for name, (true, own, shared) in zip(self._scales.names, pooled, strict=True):
            scores[f"{name}_amplitude"] = np.sqrt(own / true)
            scores[f"{name}_phase"] = shared / np.sqrt(own * true)
        return scores

    def _zone_means(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values @ self._zone_area.T / self._zone_area.sum(axis=1))


def _conductance(truth: Truth) -> np.ndarray:
    """The flux into the ocean, in mol m-2 yr-1, that one more µatm in the water adds. Empty without wind."""
    fields = truth.fields
    if "wind_moment2" not in fields:
        return np.empty((0, 0), np.float32)
    conductance = np.empty(fields["sst"].shape, np.float32)
    for step, sst in enumerate(fields["sst"]):
        conductance[step] = flux_from_terms(
            transfer_velocity(sst, fields["wind_moment2"][step]),
            gas.solubility(sst, fields["sss"][step]),
            gas.fugacity_factor(sst),
            0,
            fields["ice"][step] if "ice" in fields else 0,
        )
    return conductance


@njit(cache=True)
def _sum_errors(
    truth: np.ndarray, mapped: np.ndarray, conductance: np.ndarray, unsampled: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """For each cell, over `steps`: the count, then the terms in the order that `_errors` reads them."""
    sums = np.zeros((truth.shape[1], _SUMS))
    for step in steps:
        for cell in range(truth.shape[1]):
            if unsampled[step, cell]:
                true = np.float64(truth[step, cell])
                error = mapped[step, cell] - true
                flux = error * conductance[step, cell] if conductance.size else 0.0
                terms = (1.0, error, error * error, abs(error), true, true * true, true * error, flux)
                for k in range(_SUMS):
                    sums[cell, k] += terms[k]
    return sums
