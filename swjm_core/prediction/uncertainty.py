"""Intervals for risks, from resampled versions of the whole model: coefficients, frailty variance and baselines."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.follow_up import Baselines, CumulativeHazard
from swjm_core.models.risks import BaselineError, ByPatient

Z_95 = 1.959963984540054
CURVE_POINTS = 64  # at which a resampled baseline is kept
N_DRAWS = 200


class Draws(NamedTuple):
    """One row per resample of the patients."""

    coefficients: Floats  # (draws, 2, terms of the variables in use)
    variance: Floats  # (draws,)
    power: Floats  # (draws,)
    curves: tuple[Floats, ...]  # for each baseline, (draws, points) its values at `curve_times`
    offsets: Floats | None = None  # (draws, 2) what the variables left off the form might add to the two scores


def curve_times(curve: CumulativeHazard) -> Floats:
    return curve.thinned(CURVE_POINTS).times


class _Reached(NamedTuple):
    """How far a baseline has got by some time."""

    fitted: Floats
    resampled: Floats
    points: Floats  # how many of the kept points it has passed, with a fraction


class ResampledBaselines(BaselineError):
    """Each case is one resample at one horizon. Its baseline is the fitted one, scaled to agree with the resample's."""

    def __init__(self, baselines: Baselines, draws: Draws, draw: Ints, horizon: Floats) -> None:
        """`draw` and `horizon` are (cases, 1)."""
        self._baselines, self._draw, self._horizon = baselines, draw, horizon
        self._fitted = [np.append(0.0, curve.thinned(CURVE_POINTS).values) for curve in baselines]
        self._resampled = [np.pad(curves, ((0, 0), (1, 1))) for curves in draws.curves]

    def until(self, which: int, time: float) -> Floats:
        return self._over(which, 0.0, time)

    def after(self, which: int, time: ByPatient, speed: ByPatient = 1.0) -> Floats:
        return self._over(which, time * speed, (time + self._horizon) * speed)

    def _over(self, which: int, start: ByPatient, stop: ByPatient) -> Floats:
        first, last = self._reached(which, start), self._reached(which, stop)
        fitted, resampled = last.fitted - first.fitted, last.resampled - first.resampled
        factor = np.where(fitted > 0, np.maximum(resampled, 0) / np.maximum(fitted, 1e-300), 1.0)
        # Interpolation smooths away the noise between kept points, which a short later stretch depends on.
        return factor ** np.sqrt(1 + np.greater(start, 0) / np.maximum(last.points - first.points, 0.05))

    def _reached(self, which: int, time: ByPatient) -> _Reached:
        fitted, kept = self._baselines[which].at(np.atleast_2d(time)), self._fitted[which]
        points = np.interp(fitted, kept, np.arange(len(kept)))
        below = self._resampled[which][self._draw, points.astype(int)]
        above = self._resampled[which][self._draw, points.astype(int) + 1]
        return _Reached(fitted, below + points % 1 * (above - below), points)


def even_normals(rng: np.random.Generator, size: int) -> Floats:
    """(N_DRAWS, size) standard normal draws. Where there is room, their mean and covariance are made exact."""
    normals = rng.standard_normal((N_DRAWS, size))
    normals -= normals.mean(axis=0)
    if not 0 < size <= N_DRAWS // 2:
        return normals
    return np.linalg.solve(np.linalg.cholesky(np.atleast_2d(np.cov(normals.T))), normals.T).T


def limits(estimates: Floats, resampled: Floats, unseen: Floats, averaged: Flags) -> tuple[Floats, Floats]:
    """95% limits for (measures, patients, times), symmetric in the log of a cumulative hazard or count.

    Before an outcome's first event the estimate is 0, and the upper limit is `unseen`, on that same scale.
    `averaged` marks the patients of whom something is unknown.
    """
    hazards, drawn = _to_hazards(estimates), _to_hazards(resampled)
    # A resample's slower clock can fall short of the first event. That is a low hazard, not a hazard of 0.
    drawn = np.where(drawn > 0, drawn, hazards[..., None] / 5)
    logs = np.log(np.clip(drawn, 1e-300, 1e300))
    spread = np.exp(Z_95 * logs.std(axis=-1, ddof=1).clip(max=50))
    # An average over unknowns lies above the middle of what it averages, so the limits go around that middle.
    middle = np.exp(logs.mean(axis=-1)).clip(hazards / spread, hazards * spread)
    hazards = np.where(averaged[:, None] & (hazards > 0), middle, hazards)
    ends = _from_hazards(hazards / spread), _from_hazards(np.where(hazards == 0, unseen, hazards * spread))
    return np.minimum(*ends), np.maximum(*ends)


def _to_hazards(values: Floats) -> Floats:
    surviving = np.array([1 - values[0], 1 - values[1], values[2]])
    return np.concatenate([-np.log(np.maximum(surviving, 1e-16)), values[3:]])


def _from_hazards(hazards: Floats) -> Floats:
    return np.array([1 - np.exp(-hazards[0]), 1 - np.exp(-hazards[1]), np.exp(-hazards[2]), hazards[3]])
