"""From a patient's two ratios and the baselines to risks over time."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.follow_up import Baselines, Curve

KNOTS = 512  # sums over more readmission times than this take neighbouring times together
BATCH = 256  # patients at a time, which bounds the patients x knots arrays


class Hazard(NamedTuple):
    """Patients' cumulative hazards, level x curve(speed x t). Both factors are (patients, 1), or (1, 1) for all."""

    curve: Curve
    level: Floats
    speed: Floats

    def at(self, times: Floats) -> Floats:
        return self.level * self.curve.at(times * self.speed)

    def before(self, times: Floats) -> Floats:
        return self.level * self.curve.before(times * self.speed)

    def supports(self, times: Floats) -> Flags:
        return self.curve.supports(times * self.speed)


def survival(hazard: Floats, variance: float | Floats) -> Floats:
    """The chance of no event, averaged over a gamma frailty with mean 1."""
    if not np.any(variance):
        return np.exp(-hazard)
    variance = np.maximum(variance, 1e-12)
    return np.exp(-np.log1p(variance * hazard) / variance)


def risk_curves(baselines: Baselines, ratios: Floats, variance: float, accelerates: bool, times: Floats) -> Floats:
    """(4, patients, times): readmission risk, death risk, event-free, expected readmissions. NaN past follow-up.

    `ratios` is (2, patients): hazard ratios, or time-acceleration factors if the model `accelerates`.
    """
    out, one = np.empty((4, ratios.shape[1], len(times))), np.ones((1, 1))
    for low in range(0, ratios.shape[1], BATCH):
        part = ratios[:, low : low + BATCH, None]
        readmission, death, first, death_first = (
            Hazard(curve, one, part[k % 2]) if accelerates else Hazard(curve, part[k % 2], one)
            for k, curve in enumerate(baselines)
        )
        risk, event_free = first_readmission(first, death_first, variance, times)
        before_any = first.supports(times) & death_first.supports(times)
        expected = expected_readmissions(readmission, death, variance, times)
        out[:, low : low + BATCH] = [
            np.where(before_any, risk, np.nan),
            np.where(death.supports(times), 1 - survival(death.at(times), variance), np.nan),
            np.where(before_any, event_free, np.nan),
            np.where(readmission.supports(times) & death.supports(times), expected, np.nan),
        ]
    return out


def first_readmission(readmission: Hazard, death: Hazard, variance: float, times: Floats) -> tuple[Floats, Floats]:
    """The risk of a readmission with death competing, and the chance of neither."""
    when, edges = _knots(readmission)
    before, after = death.before(when), death.at(when)
    own = readmission.level * edges
    jump = np.diff(own)
    leaving = survival(own[:, :-1] + before, variance) - survival(own[:, 1:] + after, variance)
    risk = _accumulate(leaving * jump / np.maximum(jump + after - before, 1e-300), readmission, edges, times)
    event_free = survival(readmission.at(times) + death.at(times), variance)
    return np.clip(risk, 0, 1 - event_free), event_free


def expected_readmissions(readmission: Hazard, death: Hazard, variance: float, times: Floats) -> Floats:
    when, edges = _knots(readmission)
    alive = survival(death.before(when), variance) ** (1 + variance)
    return _accumulate(alive * readmission.level * np.diff(edges), readmission, edges, times)


def _knots(hazard: Hazard) -> tuple[Floats, Floats]:
    """Groups of the curve's steps: each one's middle time for each patient, and the curve's values around them."""
    times, values = hazard.curve.times, np.append(0.0, hazard.curve.values)
    cuts = np.arange(len(values))
    if len(times) > KNOTS:  # half of the cuts by count and half by time, for the sparse tail
        by_time = np.searchsorted(times, np.linspace(0, times[-1], KNOTS // 2))
        cuts = np.union1d(np.linspace(0, len(times), KNOTS // 2).astype(int), by_time)
    return times[(cuts[:-1] + cuts[1:] - 1) // 2] / hazard.speed, values[cuts]


def _accumulate(pieces: Floats, hazard: Hazard, edges: Floats, times: Floats) -> Floats:
    """Each patient's sum of `pieces`, (patients, knots), up to each time."""
    place = np.interp(hazard.curve.at(times * hazard.speed), edges, np.arange(len(edges)))
    pieces = np.pad(pieces, ((0, 0), (1, 1)))
    whole = np.broadcast_to(place.astype(int), (len(pieces), len(times)))
    return np.take_along_axis(pieces.cumsum(axis=1), whole, 1) + place % 1 * np.take_along_axis(pieces, whole + 1, 1)
