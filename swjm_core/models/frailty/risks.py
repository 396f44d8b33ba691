"""The joint frailty model's risks: a patient's ratios multiply the baselines. Equations are in docs/method.md."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.follow_up import EVERY_EVENT, FIRST_EVENT, Baselines
from swjm_core.models.risks import BaselineError, ByPatient, Competition, Hazard, NoFrailty, Prognosis, Situation


class GammaFrailty(NamedTuple):
    mean: ByPatient
    variance: ByPatient  # of the frailty over its mean

    def escapes(self, readmission: ByPatient, death: Floats) -> Floats:
        """(P5)"""
        variance = np.maximum(self.variance, 1e-12)
        return np.exp(-np.log1p(variance * self.mean * (readmission + death)) / variance)

    def among_living(self, death: Floats) -> Floats:
        """(P6)"""
        return self.mean * self.escapes(0.0, death) / (1 + self.variance * self.mean * death)


def prognosis(baselines: Baselines, situation: Situation, error: BaselineError) -> Prognosis:
    """Until the first readmission, the next event has baselines of its own."""
    every_event = _competition(baselines, EVERY_EVENT, situation, error)
    if situation.history and situation.history.readmissions:
        return Prognosis(every_event, every_event)
    return Prognosis(every_event, _competition(baselines, FIRST_EVENT, situation, error))


def _competition(
    baselines: Baselines, pair: tuple[int, int], situation: Situation, error: BaselineError
) -> Competition:
    since = situation.history.alive_at if situation.history else 0.0
    readmission, death = (
        Hazard(
            baselines[which].after(since) if situation.history else baselines[which],
            level=ratio[:, None] * error.after(which, since),
        )
        for which, ratio in zip(pair, situation.ratios, strict=True)
    )
    if not np.any(situation.variance):
        return Competition(readmission, death, NoFrailty())
    return Competition(readmission, death, _frailty_now(baselines, pair, situation, error))


def _frailty_now(
    baselines: Baselines, pair: tuple[int, int], situation: Situation, error: BaselineError
) -> GammaFrailty:
    """(P7) After a history the frailty is gamma again: readmissions raise its mean, and time without them lowers it."""
    variance, history = situation.variance, situation.history
    if history is None:
        return GammaFrailty(1.0, variance)
    ratios = situation.ratios if situation.past_ratios is None else situation.past_ratios
    exposure = sum(
        ratio[:, None] * baselines[which].at(np.array(history.alive_at)) * error.until(which, history.alive_at)
        for which, ratio in zip(pair, ratios, strict=True)
    )
    evidence = 1 + variance * history.readmissions
    return GammaFrailty(evidence / (1 + variance * exposure), variance / evidence)
