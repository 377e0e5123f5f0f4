"""From a scenario's samples to pCO2 in every cell and step."""

from collections.abc import Callable

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.osse.methods import Ml2, Reconstruction
from oceancarbon.osse.platforms.sampling import Samples
from oceancarbon.osse.truth.layout import Layout, Truth

DRIVERS = ("sst", "sss", "mld", "chl")
_ROWS_AT_ONCE = 30_000

Reconstruct = Callable[[Samples, int], np.ndarray]
"""From samples and a seed to float32 (steps, cells), in µatm. It reads the truth's drivers, never its pCO2."""


def spans_years(layout: Layout) -> bool:
    return layout.timeline.span > 400


def check_method(method: Reconstruction, layout: Layout) -> None:
    purpose = f"the method {method.name}"
    layout.require(DRIVERS, purpose)
    if isinstance(method, Ml2):
        return
    if spans_years(layout):
        layout.require(["xco2"], purpose)
    if len(set(layout.timeline.month)) < 12:
        raise InputError(f"{purpose.capitalize()} needs every month of the year in the truth; choose ml2.")
    if method.name == "zhong" and not (spans_years(layout) and layout.cells.rectilinear):
        raise InputError(
            f"{purpose.capitalize()} needs several years on a regular grid, unlike the truth "
            f"({layout.description}); choose ml2, blend or trees."
        )


def reconstructor(method: Reconstruction, truth: Truth) -> Reconstruct:
    """One serves all of a member's scenarios."""
    if isinstance(method, Ml2):
        return _Ml2OnTruth(method, truth)
    from oceancarbon.osse.surface_methods import SurfaceMethodOnTruth

    return SurfaceMethodOnTruth(method, truth)


def track_blocks(track: np.ndarray, per_track: int) -> np.ndarray:
    """A label for each of `per_track` equal stretches of every track, whose samples are in order."""
    _, number, counts = np.unique(track, return_inverse=True, return_counts=True)
    along = np.empty(len(track), int)
    along[np.argsort(number, kind="stable")] = np.arange(len(track)) - np.repeat(
        counts.cumsum() - counts, counts
    )
    return np.asarray(number * per_track + along * per_track // counts[number])


class _Ml2OnTruth:
    def __init__(self, settings: Ml2, truth: Truth) -> None:
        self._settings, self._fields = settings, truth.fields
        self._shape = truth.fields["sst"].shape
        angle = 2 * np.pi * truth.layout.timeline.phase[:, None]
        self._day = [np.broadcast_to(wave(angle), self._shape) for wave in (np.cos, np.sin)]
        # No feature knows the year, so the rise in CO2 is kept outside the learners.
        rises = spans_years(truth.layout) and "xco2" in truth.fields
        self._air = truth.fields["xco2"] if rises else np.broadcast_to(np.float32(0), self._shape)

    def __call__(self, samples: Samples, seed: int) -> np.ndarray:
        from oceancarbon.osse.ml2 import fit_ml2

        where = samples.step, samples.cell
        blocks = track_blocks(samples.track, 2 * self._settings.folds)
        target = np.asarray(samples.value, float) - self._air[where]
        model = fit_ml2(self._settings, self._table(where).T, target, blocks, seed)
        mapped = np.empty(self._shape, np.float32)
        at_once = max(1, _ROWS_AT_ONCE // self._shape[1])
        for first in range(0, len(mapped), at_once):
            steps = slice(first, first + at_once)
            mapped[steps] = model.predict(self._table(steps)).reshape(-1, self._shape[1]) + self._air[steps]
        return mapped

    def _table(self, where: slice | tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        sst, sss, mld, chl = (self._fields[name][where] for name in DRIVERS)
        columns = [sst, sss, np.log10(mld), np.log10(chl), *(wave[where] for wave in self._day)]
        return np.array(columns, np.float64).reshape(len(columns), -1)
