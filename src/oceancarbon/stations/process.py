"""A Gaussian process in time: trend + regressors + annual harmonics + a decaying anomaly + noise.

The anomaly is an Ornstein-Uhlenbeck process, which is AR(1) at any spacing. Its Kalman filter whitens
the series and the regressors alike, so the cost is linear in time, and the coefficients are integrated out
in closed form. Variances are in units of that of anomaly plus noise, which is integrated out too.

Arrays have the axes (times, copies, candidates, columns). The code is plain numpy, so that it starts at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oceancarbon.stations.gapped import standardised

_HARMONICS = np.array([1, 2])
_HARMONIC_VARIANCES = np.repeat(_HARMONICS**-5.0, 2)
"""Relative priors: a seasonal cycle is smooth, which carries it across months that are never sampled."""
_SEASON_STRENGTHS = np.geomspace(0.003, 30, 7)
_STRENGTH_IN_SEARCH = 10.0
_LEVEL_VARIANCE, _LEAST_SLOPE_VARIANCE = 1e4, 1e-4
_SHRINKINGS = 3
_MEMORIES, _NOISES = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1, 1, 5)))
_NOISE_RATIOS = (0.1, 30.0)
"""The first range of the noise's variance over what the anomaly gains in a usual step."""
_MAX_SEARCHED = 10_000
_SHARP = 500
"""From this many observations on, the likelihood is narrower than the first grid."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """(copies, times): a measurement's expected value and its variance."""

    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit(Estimate):
    """With, for each copy, the residuals' variance, its share of noise, and the anomaly's e-folding years."""

    residual_variance: np.ndarray
    noise: np.ndarray
    memory: np.ndarray


def fit_process(years: np.ndarray, values: np.ndarray, regressors: Sequence[Estimate] = ()) -> Fit:
    """`values` is (copies, times) with NaN in the gaps. The regressors' own variances count as noise."""
    scaled, mean, spread = standardised(values)
    seen = np.isfinite(values).T
    columns, doubts = _columns(years, scaled, regressors)
    count = seen.sum(axis=0)
    memory, noise, extra = _search(years, seen, columns, doubts)

    decay = np.exp(-np.diff(years, prepend=-np.inf)[:, None, None] / memory)
    innovations, forecast, weight = _filter(columns, decay, noise, np.where(seen, extra, np.inf))
    gram, volume = _gram(innovations, weight)
    priors = _priors(count, len(regressors), _SEASON_STRENGTHS)
    coefficients, covariance, variance = _posterior(gram, volume, priors, count)
    # A slope's prior narrows to its own size, so a regressor that explains nothing fades out (Hoerl and Kennard 1976).
    for _ in range(_SHRINKINGS if regressors else 0):
        sizes = coefficients[:, : len(regressors)] ** 2 / variance[:, None]
        priors[..., : len(regressors)] = sizes[:, None] + _LEAST_SLOPE_VARIANCE
        coefficients, covariance, variance = _posterior(gram, volume, priors, count)

    unexplained, anomaly_variance = _smooth(innovations, forecast, weight, decay)
    design = unexplained[..., :-1]
    expected = np.nan_to_num(scaled) - unexplained[..., -1] + (design @ coefficients[..., None])[..., 0]
    error = variance[:, None] * (anomaly_variance + noise) + ((design @ covariance) * design).sum(axis=-1)
    error += _inherited(doubts, coefficients).T
    residual_variance = variance * spread[:, 0] ** 2
    return Fit(mean + spread * expected, spread**2 * error, residual_variance, noise[:, 0], memory[:, 0])


def _columns(
    years: np.ndarray, scaled: np.ndarray, regressors: Sequence[Estimate]
) -> tuple[np.ndarray, np.ndarray]:
    """Regressors, trend, level, harmonics and the values; and the regressors' variances. Time comes first."""
    doubts = np.zeros((*scaled.T.shape, len(regressors)))
    columns = []
    for place, regressor in enumerate(regressors):
        column, _, spread = standardised(regressor.mean)
        doubts[..., place] = (regressor.variance / np.where(spread > 0, spread, np.inf) ** 2).T
        columns.append(column)
    waves = [wave(2 * np.pi * cycles * years) for cycles in _HARMONICS for wave in (np.cos, np.sin)]
    columns += [standardised(years)[0], np.ones(1), *waves, np.nan_to_num(scaled)]
    return np.stack([np.broadcast_to(column, scaled.shape).T for column in columns], axis=-1), doubts


def _priors(count: np.ndarray, regressors: int, strengths: np.ndarray) -> np.ndarray:
    """(copies, strengths, coefficients) of variances. The slopes' widen as observations add up."""
    priors = np.empty((len(count), len(strengths), regressors + 2 + len(_HARMONIC_VARIANCES)))
    priors[..., : regressors + 1] = count[:, None, None]
    priors[..., regressors + 1] = _LEVEL_VARIANCE
    priors[..., regressors + 2 :] = strengths[:, None] * _HARMONIC_VARIANCES
    return priors


def _inherited(doubts: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return (doubts * coefficients[:, : doubts.shape[-1]] ** 2).sum(axis=-1)


def _search(
    years: np.ndarray, seen: np.ndarray, columns: np.ndarray, doubts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The posterior means of memory and noise on a logarithmic grid, and the noise that the regressors add."""
    count = np.minimum(seen.sum(axis=0), _MAX_SEARCHED)
    rows, copies = np.argsort(~seen, axis=0, kind="stable")[: count.max()], np.arange(len(count))
    real, packed = seen[rows, copies], columns[rows, copies]
    intervals = np.abs(np.diff(years[rows], axis=0, prepend=-np.inf))
    step = np.nanmedian(np.where(real, intervals, np.nan)[1:], axis=0)[:, None]
    longest = np.maximum((years[-1] - years[0]) / 2, step)
    low = np.log([step / 2, np.full_like(step, _NOISE_RATIOS[0])])
    high = np.log([longest, np.full_like(step, _NOISE_RATIOS[1])])
    centre, reach = (low + high) / 2, (high - low) / 2
    priors = _priors(count, doubts.shape[-1], np.array([_STRENGTH_IN_SEARCH]))
    extra = np.zeros(seen.shape)

    def parameters(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        memory, ratio = np.exp(logs)
        odds = -ratio * np.expm1(-2 * step / memory)
        return memory, odds / (1 + odds)

    doubtful = (doubts.any(axis=-1) & seen).sum(axis=0) > seen.sum(axis=0) / 10
    for _ in range(3 if count.max() > _SHARP else 1 + doubtful.any()):
        grid = centre + reach * np.array([_MEMORIES, _NOISES])[:, None]
        memory, noise = parameters(grid)
        added = np.where(real, extra[rows, copies], np.inf)
        innovations, _, weight = _filter(packed, np.exp(-intervals[..., None] / memory), noise, added)
        gram, volume = _gram(innovations, weight)
        chances = _chances(gram, volume, priors, count)[0]
        centre, reach = (grid * chances).sum(axis=-1, keepdims=True), reach / 2
        if doubts.any():
            best = (copies[:, None], chances.argmax(axis=1)[:, None])
            coefficients, _, variance = _posterior(gram[best], volume[best], priors, count)
            extra = _inherited(doubts, coefficients) / variance
    return *parameters(centre), extra


def _filter(
    columns: np.ndarray, decay: np.ndarray, noise: np.ndarray, extra: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's innovations, the anomaly's forecast variance, and the innovations' inverse variance.

    `extra` noise is infinite where nothing is observed.
    """
    kept, errors = decay**2, noise + extra[..., None]
    gained = (1 - noise) * (1 - kept)
    forecast, variance = np.empty(decay.shape), np.zeros(noise.shape)
    for t in range(len(decay)):
        variance = forecast[t] = kept[t] * variance + gained[t]
        variance = variance - variance**2 / (variance + errors[t])
    weight = 1 / (forecast + errors)
    # With the columns before the copies and candidates, numpy's inner loops are long.
    gain, columns = forecast * weight, columns.swapaxes(1, 2)[..., None]
    innovations = np.empty((len(decay), columns.shape[1], *noise.shape))
    state = np.zeros(innovations.shape[1:])
    for t, innovation in enumerate(innovations):
        state *= decay[t]
        np.subtract(columns[t], state, out=innovation)
        state += gain[t] * innovation
    return np.moveaxis(innovations, 1, -1), forecast, weight


def _gram(innovations: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The whitened columns' inner products, and the log determinant of the residuals' correlation."""
    whitened = np.multiply(
        innovations.transpose(1, 2, 0, 3), np.sqrt(weight).transpose(1, 2, 0)[..., None], order="C"
    )
    return whitened.swapaxes(2, 3) @ whitened, -np.log(np.where(weight > 0, weight, 1)).sum(axis=0)


def _chances(
    gram: np.ndarray, volume: np.ndarray, priors: np.ndarray, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' posterior probabilities, and the Cholesky factors of their normal equations."""
    precision = np.concatenate([1 / priors, np.full((*priors.shape[:2], 1), 1e-9)], axis=-1)
    factor = np.linalg.cholesky(gram + precision[..., None] * np.eye(gram.shape[-1]))
    logs = np.log(np.diagonal(factor, axis1=2, axis2=3))
    evidence = -(volume + np.log(priors).sum(axis=-1)) / 2 - logs[..., :-1].sum(axis=-1)
    evidence -= (count[:, None] - 1) * logs[..., -1]
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True), factor


def _posterior(
    gram: np.ndarray, volume: np.ndarray, priors: np.ndarray, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients, their covariance and the residuals' variance, averaged over the priors."""
    chances, factor = _chances(gram, volume, priors, count)
    inverse = np.linalg.inv(factor[..., :-1, :-1])
    coefficients = (factor[..., -1:, :-1] @ inverse)[:, :, 0]
    variance = chances * factor[..., -1, -1] ** 2 / np.maximum(count[:, None] - 3, 1)
    mean = np.einsum("bs,bsi->bi", chances, coefficients)
    apart = coefficients - mean[:, None]
    covariance = np.einsum("bs,bsij->bij", variance, inverse.swapaxes(2, 3) @ inverse)
    return mean, covariance + (apart.swapaxes(1, 2) * chances[:, None]) @ apart, variance.sum(axis=1)


def _smooth(
    innovations: np.ndarray, forecast: np.ndarray, weight: np.ndarray, decay: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column less its smoothed anomaly, and the anomaly's variance, with copies first.

    Durbin and Koopman (2012), 4.4, for the one candidate that is left.
    """
    innovations = innovations[:, :, 0]
    pull, information = innovations * weight, weight.copy()
    passed = decay[1:] * (1 - forecast * weight)[:-1]
    squared = passed**2
    for t in range(len(passed) - 1, -1, -1):
        pull[t] += passed[t] * pull[t + 1]
        information[t] += squared[t] * information[t + 1]
    return (innovations - forecast * pull).swapaxes(0, 1), (forecast - forecast**2 * information)[..., 0].T
