"""Harvey's basic structural model: a level, its slope and, in a monthly series, eleven seasonal states.

The seasonal states lie in a ring, so that a step rewrites one row of the covariance and shifts nothing.
Variances come in the order level, slope, season, observation.
"""

from functools import cache

import numpy as np
from numba import njit

from oceancarbon.stations.gapped import Gapped, standardised

STATES = 16
"""Thirteen, padded to whole vectors."""
SEASONS = 11
_DIFFUSE_LEVEL, _DIFFUSE_SLOPE, _DIFFUSE_SEASON = 1e7, 1e4, 1e5
_MONTHS_FOR_SEASONS = 24
_OVERSHOOT = 0.25
"""How far a forecast beyond the ends may leave the observed range, as a share of that range."""
_FAST = {"contract", "reassoc", "arcp"}


def kalman(gapped: Gapped) -> np.ndarray:
    """The smoothed signal, at the variances of greatest likelihood."""
    timeline = gapped.timeline
    values, mean, spread = standardised(gapped.values)
    places, intervals = np.arange(values.shape[1]), np.diff(timeline.steps, prepend=-1.0)
    if timeline.monthly:
        places = timeline.steps.astype(int)
        intervals = np.ones(places[-1] + 1)
    series = np.full(len(intervals), np.nan)
    for row in values:
        series[places], seen = row, np.flatnonzero(np.isfinite(row))
        seasonal = timeline.monthly and len(seen) >= _MONTHS_FOR_SEASONS
        seasons, unknowns = (SEASONS, len(set(timeline.month[seen])) + 1) if seasonal else (0, 2)
        start = diffuse_start(seasons)
        variances = fit_variances(series, intervals, seasons, start, len(seen) - unknowns)
        signal = smooth(series, intervals, seasons, start, variances)[places]
        low, high = row[seen].min(), row[seen].max()
        row[:] = signal.clip(low - _OVERSHOOT * (high - low), high + _OVERSHOOT * (high - low))
        row[seen[0] : seen[-1]] = signal[seen[0] : seen[-1]]
    return mean + spread * values


@cache
def diffuse_start(seasons: int) -> np.ndarray:
    """Wide, and with seasons that sum to zero and are likelier smooth than rough.

    Observations overrule this for the months that they cover. A month that is never sampled follows
    from its neighbours.
    """
    start, harmonics = np.zeros((STATES, STATES)), np.arange(1, 7)
    start[0, 0], start[1, 1] = _DIFFUSE_LEVEL, _DIFFUSE_SLOPE
    apart = np.subtract.outer(np.arange(seasons), np.arange(seasons))[..., None]
    start[2 : 2 + seasons, 2 : 2 + seasons] = np.cos(np.pi / 6 * apart * harmonics) @ (
        _DIFFUSE_SEASON / harmonics**2
    )
    return start


@njit(cache=True, fastmath=_FAST, error_model="numpy")
def _filter(
    series: np.ndarray, intervals: np.ndarray, seasons: int, start: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each step the forecast, its variance as an observation, and its covariance with the state."""
    forecast, spread = np.empty(len(series)), np.empty(len(series))
    with_state = np.empty((len(series), STATES))
    state, row, covariance = np.zeros(STATES), np.empty(STATES), start.copy()
    for t in range(len(series)):
        step, now = intervals[t], 2 + t % SEASONS
        state[0] += step * state[1]
        for j in range(STATES):
            covariance[0, j] += step * covariance[1, j]
        for j in range(STATES):
            covariance[j, 0] += step * covariance[j, 1]
        covariance[0, 0] += step * variances[0]
        covariance[1, 1] += step * variances[1]
        if seasons:
            total, own = 0.0, variances[2]
            for j in range(STATES):
                column = 0.0
                for i in range(2, 2 + SEASONS):
                    column -= covariance[j, i]
                row[j] = column
            for i in range(2, 2 + SEASONS):
                total -= state[i]
                own -= row[i]
            state[now], row[now] = total, own
            for j in range(STATES):
                covariance[now, j] = covariance[j, now] = row[j]
        for j in range(STATES):
            row[j] = with_state[t, j] = covariance[0, j] + covariance[now, j]
        forecast[t], spread[t] = state[0] + state[now], row[0] + row[now] + variances[3]
        if not np.isnan(series[t]):
            weight = 1 / spread[t]
            for i in range(2 + seasons):
                gain = row[i] * weight
                state[i] += gain * (series[t] - forecast[t])
                for j in range(STATES):
                    covariance[i, j] -= gain * row[j]
    return forecast, spread, with_state


@njit(cache=True, error_model="numpy")
def smooth(
    series: np.ndarray, intervals: np.ndarray, seasons: int, start: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Level plus season given all observations (Durbin and Koopman 2012, 4.4). The state starts at zero."""
    signal, spread, with_state = _filter(series, intervals, seasons, start, variances)
    pull = np.zeros(STATES)
    for t in range(len(series) - 1, -1, -1):
        now, shift = 2 + t % SEASONS, 0.0
        for j in range(STATES):
            shift += with_state[t, j] * pull[j]
        if not np.isnan(series[t]):
            surprise = (series[t] - signal[t] - shift) / spread[t]
            pull[0] += surprise
            pull[now] += surprise if seasons else 0.0
            shift += surprise * (spread[t] - variances[3])
        signal[t] += shift
        pull[1] += intervals[t] * pull[0]
        newest, pull[now] = pull[now], 0.0
        for j in range(2, 2 + seasons):
            pull[j] -= newest
    return signal


@njit(cache=True, error_model="numpy")
def deviance(
    series: np.ndarray,
    intervals: np.ndarray,
    seasons: int,
    start: np.ndarray,
    variances: np.ndarray,
    freedom: int,
) -> float:
    """−2 log likelihood at the best common factor of the variances, but for a constant."""
    forecast, spread, _ = _filter(series, intervals, seasons, start, variances)
    logs, squares = 0.0, 1e-12
    for t in range(len(series)):
        if not np.isnan(series[t]):
            logs += np.log(spread[t])
            squares += (series[t] - forecast[t]) ** 2 / spread[t]
    return logs + freedom * np.log(squares)


@njit(cache=True)
def _variances(angles: np.ndarray) -> np.ndarray:
    """Any angles give variances of a sum near 1, and each variance can reach 0, as it often must."""
    noise, season = np.sin(angles[0]) ** 2, np.sin(angles[2]) ** 2
    return np.array([(1 - noise) * (1 - season), (0.1 * angles[1]) ** 2, (1 - noise) * season, noise])


@njit(cache=True)
def fit_variances(
    series: np.ndarray, intervals: np.ndarray, seasons: int, start: np.ndarray, freedom: int
) -> np.ndarray:
    """Their ratios by compass search. `freedom` is the count of observations less those that the start takes."""
    angles, stride = np.array([0.8, 0.0, 0.4 if seasons else 0.0]), 0.4
    best = deviance(series, intervals, seasons, start, _variances(angles), freedom)
    while stride > 0.02 and freedom > 2:
        for axis in range(3 if seasons else 2):
            for move in (stride, -stride):
                before = best
                while True:
                    angles[axis] += move
                    tried = deviance(series, intervals, seasons, start, _variances(angles), freedom)
                    if not tried < best - 1e-3:
                        angles[axis] -= move
                        break
                    best = tried
                if best < before:
                    break
        stride /= 2
    return _variances(angles)
