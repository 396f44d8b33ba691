"""Intervals for risks, from resampled versions of the whole model: coefficients, frailty variance and baselines."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.models.catalog import MODELS
from swjm_core.models.follow_up import Baselines, CumulativeHazard
from swjm_core.models.risks import MEASURES, BaselineError, ByPatient, History, Situation
from swjm_core.prediction.curves import BATCH_CELLS

Z_95 = 1.959963984540054
CURVE_POINTS = 64  # at which a resampled baseline is kept
KNOTS = 16  # only the spread of the resampled risks counts, so their sums can be coarse


class Draws(NamedTuple):
    """One row per resample of the patients."""

    coefficients: Floats  # (draws, 2, terms of the variables in use)
    variance: Floats  # (draws,)
    power: Floats  # (draws,)
    curves: tuple[Floats, ...]  # for each baseline, (draws, points) its values at `curve_times`


def curve_times(curve: CumulativeHazard) -> Floats:
    return curve.thinned(CURVE_POINTS).times


class _Reached(NamedTuple):
    """How far a baseline has got by some time."""

    fitted: Floats
    resampled: Floats
    points: Floats  # how many of the kept points it has passed, with a fraction


class _ResampledBaselines(BaselineError):
    """Each case is one resample at one horizon. Its baseline is the fitted one, scaled to agree with the resample's."""

    def __init__(self, baselines: Baselines, draws: Draws, draw: Ints, horizon: Floats) -> None:
        """`draw` and `horizon` are (cases, 1)."""
        self._baselines, self._draw, self._horizon = baselines, draw, horizon
        self._fitted = [np.append(0.0, curve.thinned(CURVE_POINTS).values) for curve in baselines]
        self._resampled = [np.pad(curves, ((0, 0), (1, 1))) for curves in draws.curves]

    def until(self, which: int, time: float) -> Floats:
        return self._over(which, 0.0, time)

    def after(self, which: int, time: float, speed: ByPatient = 1.0) -> Floats:
        return self._over(which, time, (time + self._horizon) * speed)

    def _over(self, which: int, start: float, stop: ByPatient) -> Floats:
        first, last = self._reached(which, start), self._reached(which, stop)
        fitted, resampled = last.fitted - first.fitted, last.resampled - first.resampled
        factor = np.where(fitted > 0, np.maximum(resampled, 0) / np.maximum(fitted, 1e-300), 1.0)
        if not start:
            return factor
        # Interpolation smooths away the noise between kept points, which a short later stretch depends on.
        return factor ** np.sqrt(1 + 1 / np.maximum(last.points - first.points, 0.05))

    def _reached(self, which: int, time: ByPatient) -> _Reached:
        fitted, kept = self._baselines[which].at(np.atleast_2d(time)), self._fitted[which]
        points = np.interp(fitted, kept, np.arange(len(kept)))
        below = self._resampled[which][self._draw, points.astype(int)]
        above = self._resampled[which][self._draw, points.astype(int) + 1]
        return _Reached(fitted, below + points % 1 * (above - below), points)


def resampled_measures(
    model: str, draws: Draws, baselines: Baselines, ratios: list[Floats], times: Floats, history: History | None
) -> Floats:
    """(measures, patients, times, draws). `ratios` are the present ones, then the past ones, (2, patients, draws)."""
    shape = (ratios[0].shape[1], len(times), len(draws.variance))
    cases = np.indices(shape).reshape(3, -1)
    out = np.empty((len(MEASURES), cases.shape[1]))
    size = BATCH_CELLS // KNOTS
    for low in range(0, cases.shape[1], size):
        patient, time, draw = cases[:, low : low + size]
        now, past = ratios[0][:, patient, draw], ratios[-1][:, patient, draw]
        situation = Situation(now, draws.variance[draw, None], draws.power[draw, None], history, past)
        error = _ResampledBaselines(baselines, draws, draw[:, None], times[time, None])
        prognosis = MODELS[model].prognosis(baselines, situation, error)
        out[:, low : low + size] = np.squeeze(prognosis.measures(times[time, None], KNOTS), axis=2)
    return out.reshape(len(MEASURES), *shape)


def limits(estimates: Floats, resampled: Floats, unseen: Floats) -> tuple[Floats, Floats]:
    """95% limits for (measures, patients, times), symmetric in the log of a cumulative hazard or count.

    Before an outcome's first event the estimate is 0, and the upper limit is `unseen`, on that same scale.
    """
    hazards, drawn = _to_hazards(estimates), _to_hazards(resampled)
    # A resample's slower clock can fall short of the first event. That is a low hazard, not a hazard of 0.
    drawn = np.where(drawn > 0, drawn, hazards[..., None] / 5)
    spread = np.exp(Z_95 * np.log(np.clip(drawn, 1e-300, 1e300)).std(axis=-1, ddof=1).clip(max=50))
    ends = _from_hazards(hazards / spread), _from_hazards(np.where(hazards == 0, unseen, hazards * spread))
    return np.minimum(*ends), np.maximum(*ends)


def _to_hazards(values: Floats) -> Floats:
    surviving = np.array([1 - values[0], 1 - values[1], values[2]])
    return np.concatenate([-np.log(np.maximum(surviving, 1e-16)), values[3:]])


def _from_hazards(hazards: Floats) -> Floats:
    return np.array([1 - np.exp(-hazards[0]), 1 - np.exp(-hazards[1]), np.exp(-hazards[2]), hazards[3]])
