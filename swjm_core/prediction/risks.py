"""From a patient's two ratios and the baselines to risks over time."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.follow_up import Baselines, CumulativeHazard

MEASURES = ("readmission_risk", "death_risk", "event_free", "expected_readmissions")
KNOTS = 512  # sums over more readmission times than this take neighbouring times together
BATCH_CELLS = 100_000  # patients x knots at a time
ONE = np.ones((1, 1))


class History(NamedTuple):
    """The patient is alive at `alive_at`, after this many readmissions. Forecast times then count from `alive_at`."""

    alive_at: float
    readmissions: int = 0
    values: Mapping[str, Any] | None = None  # the covariates until then, where they differ from those forecast with


class Hazard(NamedTuple):
    """Patients' cumulative hazards, level x curve(speed x t). Both factors are (patients, 1), or (1, 1) for all."""

    curve: CumulativeHazard
    level: Floats
    speed: Floats

    def at(self, times: Floats) -> Floats:
        return self.level * self.curve.at(times * self.speed)

    def before(self, times: Floats) -> Floats:
        return self.level * self.curve.before(times * self.speed)

    def supports(self, times: Floats) -> Flags:
        return self.curve.supports(times * self.speed)


class Pair(NamedTuple):
    """Readmission and death under one gamma frailty with mean 1."""

    readmission: Hazard
    death: Hazard
    variance: Floats  # (patients, 1) or (1, 1)


# (curve number, from, to) -> a factor for each patient on that stretch of that baseline
Perturbation = Callable[[int, Floats, Floats], Floats]


def survival(hazard: Floats, variance: Floats) -> Floats:
    """The chance of no event, averaged over the frailty."""
    if not variance.any():
        return np.exp(-hazard)
    variance = np.maximum(variance, 1e-12)
    return np.exp(-np.log1p(variance * hazard) / variance)


def risk_curves(
    baselines: Baselines, ratios: Floats, variance: float, accelerates: bool, times: Floats, history: History | None
) -> Floats:
    """(measures, patients, times), NaN past follow-up. `ratios` is as in `pairs`."""
    out = np.empty((len(MEASURES), ratios.shape[1], len(times)))
    batch = BATCH_CELLS // max(KNOTS, len(times)) + 1
    for low in range(0, ratios.shape[1], batch):
        every, first = pairs(baselines, ratios[:, low : low + batch], variance * ONE, accelerates, times, history)
        before_any = first.readmission.supports(times) & first.death.supports(times)
        alive = every.death.supports(times)
        supported = (before_any, alive, before_any, alive & every.readmission.supports(times))
        for k, values in enumerate(measures(every, first, times, KNOTS)):
            out[k, low : low + batch] = np.where(supported[k], values, np.nan)
    return out


def pairs(
    baselines: Baselines,
    ratios: Floats,
    variance: Floats,
    accelerates: bool,
    times: Floats,
    history: History | None,
    perturbation: Perturbation = lambda curve, start, stop: ONE,
) -> tuple[Pair, Pair]:
    """The hazards of all events, and those of the next event alone.

    `ratios` is (2, patients), or (4, patients) with those that held during the history last.
    After a history, the frailty is gamma again, with a mean and a variance that the past has moved. Until the first
    readmission the next event has baselines of its own.
    """
    since, count, _ = history or History(0.0)
    levels, speeds = ((ONE, ONE), ratios[:, :, None]) if accelerates else (ratios[:, :, None], (ONE, ONE))

    def pair(curves: tuple[int, int]) -> Pair:
        start, mean = since * ONE, ONE
        if history:
            past = [levels[k % 2 - 2] * baselines[k].at(start) * perturbation(k, 0 * ONE, start) for k in curves]
            mean = (1 + variance * count) / (1 + variance * (past[0] + past[1]))
        readmission, death = (
            Hazard(
                baselines[k].after(since) if history else baselines[k],
                levels[k % 2] * mean * perturbation(k, start, (start + times) * speeds[k % 2]),
                speeds[k % 2],
            )
            for k in curves
        )
        return Pair(readmission, death, variance / (1 + variance * count))

    every = pair((0, 1))
    return every, every if count else pair((2, 3))


def measures(every: Pair, first: Pair, times: Floats, knots: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The four `MEASURES`. `times` is a row for all patients, or a column with one time each."""
    event_free = survival(first.readmission.at(times) + first.death.at(times), first.variance)
    risk = np.clip(_first_readmission(first, times, knots), 0, 1 - event_free)
    alive = survival(every.death.at(times), every.variance)  # by other baselines, so it can fall below `event_free`
    return risk, 1 - alive, np.minimum(event_free, alive), _expected(every, times, knots)


def _first_readmission(pair: Pair, times: Floats, knots: int) -> Floats:
    when, edges = _knots(pair.readmission, knots)
    before, after = pair.death.before(when), pair.death.at(when)
    own = pair.readmission.level * edges
    jump = np.diff(own)
    leaving = survival(own[:, :-1] + before, pair.variance) - survival(own[:, 1:] + after, pair.variance)
    return _accumulate(leaving * jump / np.maximum(jump + (after - before), 1e-300), pair.readmission, edges, times)


def _expected(pair: Pair, times: Floats, knots: int) -> Floats:
    when, edges = _knots(pair.readmission, knots)
    dying = pair.death.before(when)
    surviving_frailty = survival(dying, pair.variance) / (1 + pair.variance * dying)
    return _accumulate(surviving_frailty * pair.readmission.level * np.diff(edges), pair.readmission, edges, times)


def _knots(hazard: Hazard, most: int) -> tuple[Floats, Floats]:
    """Groups of the curve's steps: each one's middle time for each patient, and the curve's values around them."""
    times, values = hazard.curve.times, np.append(0.0, hazard.curve.values)
    cuts = np.append(0, np.searchsorted(times, hazard.curve.thinned(most).times) + 1)
    return times[(cuts[:-1] + cuts[1:] - 1) // 2] / hazard.speed, values[cuts]


def _accumulate(pieces: Floats, hazard: Hazard, edges: Floats, times: Floats) -> Floats:
    """Each patient's sum of `pieces`, (patients, knots), up to each time."""
    place = np.interp(hazard.curve.at(times * hazard.speed), edges, np.arange(len(edges)))
    padded = np.zeros((len(pieces), len(edges) + 1))
    padded[:, 1:-1] = pieces
    patient, whole = np.arange(len(pieces))[:, None], place.astype(int)
    return padded.cumsum(axis=1)[patient, whole] + place % 1 * padded[patient, whole + 1]
