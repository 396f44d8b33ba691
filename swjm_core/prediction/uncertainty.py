"""Intervals for risks, from resampled versions of the whole model: coefficients, frailty variance and baselines."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.follow_up import Baselines, CumulativeHazard
from swjm_core.prediction.risks import BATCH_CELLS, History, measures, pairs

Z_95 = 1.959963984540054
CURVE_POINTS = 64  # at which a resampled baseline is kept
KNOTS = 16  # only the spread of the resampled risks counts, so their sums can be coarse


class Draws(NamedTuple):
    """One row per resample of the patients."""

    coefficients: Floats  # (draws, 2, terms of the variables in use)
    variance: Floats  # (draws,)
    curves: tuple[Floats, ...]  # for each baseline, (draws, points) its values at `curve_times`


def curve_times(curve: CumulativeHazard) -> Floats:
    return curve.thinned(CURVE_POINTS).times


def resampled_measures(
    draws: Draws, baselines: Baselines, ratios: Floats, accelerates: bool, times: Floats, history: History | None
) -> Floats:
    """(measures, patients, times, draws), from `ratios` of shape (2 or 4, patients, draws).

    At each horizon a resampled baseline is the fitted one, scaled to reach the resample's value there.
    """
    edges = [np.append(0.0, curve.thinned(CURVE_POINTS).values) for curve in baselines]
    values = [np.pad(curves, ((0, 0), (1, 1))) for curves in draws.curves]
    shape = (ratios.shape[1], len(times), len(draws.variance))
    patient, time, draw = np.indices(shape).reshape(3, -1, 1)

    def block(rows: slice) -> tuple[Floats, ...]:
        def reached(k: int, at: Floats) -> tuple[Floats, Floats, Floats]:
            fitted = baselines[k].at(at)
            place = np.interp(fitted, edges[k], np.arange(len(edges[k])))
            below, above = (values[k][draw[rows], place.astype(int) + step] for step in (0, 1))
            return fitted, below + place % 1 * (above - below), place

        def perturbation(k: int, start: Floats, stop: Floats) -> Floats:
            fitted, resampled, cells = (b - a for a, b in zip(reached(k, start), reached(k, stop), strict=True))
            ratio = np.where(fitted > 0, np.maximum(resampled, 0) / np.maximum(fitted, 1e-300), 1.0)
            # Interpolation smooths away the noise between kept points, which a short later stretch depends on.
            return ratio ** np.sqrt(1 + 1 / np.maximum(cells, 0.05)) if start.any() else ratio

        at, own = times[time[rows]], ratios[:, patient[rows, 0], draw[rows, 0]]
        return measures(
            *pairs(baselines, own, draws.variance[draw[rows]], accelerates, at, history, perturbation), at, KNOTS
        )

    size = BATCH_CELLS // KNOTS
    parts = [np.array(block(slice(low, low + size))) for low in range(0, len(draw), size)]
    return np.concatenate(parts, axis=1).reshape(-1, *shape) if parts else np.empty((4, *shape))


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
