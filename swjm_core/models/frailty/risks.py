"""The joint frailty model's risks: a patient's ratios multiply the baselines. Equations are in docs/method.md."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.follow_up import EVERY_EVENT, FIRST_EVENT, Baselines
from swjm_core.models.frailty.quadrature import NODES, SPACINGS
from swjm_core.models.risks import (
    BaselineError,
    ByPatient,
    Competition,
    Frailty,
    Hazard,
    NoFrailty,
    Prognosis,
    Situation,
)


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


class PoweredFrailty(NamedTuple):
    """(P8) A frailty that acts on death through a power, as a few values with their chances."""

    values: Floats  # (patients, nodes) of g
    powered: Floats  # of g ** power
    chances: Floats

    @classmethod
    def of(cls, gamma: GammaFrailty, power: ByPatient, survived: ByPatient) -> "PoweredFrailty":
        """That gamma frailty, among those who have come through a cumulative hazard of death of `survived`."""
        shape = 1 / np.maximum(gamma.variance, 1e-9)
        width = 1 / np.sqrt(shape + 1 + 0.5 * np.maximum(np.square(power) - 1, 0))
        x = np.log1p(1 / shape) + width * NODES[None]  # the log of g over its mean
        log_g = x + np.log(gamma.mean)
        powered = np.exp(np.minimum(power * log_g, 100))
        log_density = shape * (x - np.expm1(x)) - survived * powered
        chances = SPACINGS * np.exp(log_density - log_density.max(axis=1, keepdims=True))
        return cls(np.exp(log_g), powered, chances / chances.sum(axis=1, keepdims=True))

    def escapes(self, readmission: ByPatient, death: Floats) -> Floats:
        return np.maximum(1 - self._lost(self.chances, readmission, death), 0.0)

    def among_living(self, death: Floats) -> Floats:
        weights = self.chances * self.values
        return np.maximum(weights.sum(axis=1, keepdims=True) - self._lost(weights, 0.0, death), 0.0)

    def _lost(self, weights: Floats, readmission: ByPatient, death: Floats) -> Floats:
        """The weighted sum over the nodes of the chance of either event."""
        from swjm_core.models.frailty.posterior import chance_of_event  # starts numba, which the first page must not

        shape = np.broadcast_shapes(np.shape(readmission), death.shape, (len(weights), 1))
        nodes = (np.broadcast_to(own, (shape[0], len(NODES))).copy() for own in (weights, self.values, self.powered))
        hazards = (np.broadcast_to(own, shape).astype(float, order="C") for own in (readmission, death))
        return np.asarray(chance_of_event(*nodes, *hazards))


def prognosis(baselines: Baselines, situation: Situation, error: BaselineError) -> Prognosis:
    """Until the first readmission, the next event has baselines of its own."""
    return Prognosis(*(_competition(baselines, pair, situation, error) for pair in (EVERY_EVENT, FIRST_EVENT)))


def _competition(
    baselines: Baselines, pair: tuple[int, int], situation: Situation, error: BaselineError
) -> Competition:
    since = situation.since
    readmission, death = (
        Hazard(
            baselines[which].after(since) if since else baselines[which],
            level=ratio[:, None] * error.after(which, since),
        )
        for which, ratio in zip(pair, situation.ratios, strict=True)
    )
    if not np.any(situation.variance):
        return Competition(readmission, death, NoFrailty())
    return Competition(readmission, death, _frailty_now(baselines, pair, situation, error))


def _frailty_now(baselines: Baselines, pair: tuple[int, int], situation: Situation, error: BaselineError) -> Frailty:
    """(P7) Time without an event lowers the frailty's mean."""
    variance, since = situation.variance, situation.since
    ratios = situation.ratios if situation.past_ratios is None else situation.past_ratios
    escaped, survived = (
        ratio[:, None] * baselines[which].at(np.array(since)) * error.until(which, since) if since else 0.0
        for which, ratio in zip(pair, ratios, strict=True)
    )

    def gamma_after(exposure: ByPatient) -> GammaFrailty:
        return GammaFrailty(1 / (1 + variance * exposure), variance)

    if np.all(situation.power == 1):
        return gamma_after(escaped + survived)
    return PoweredFrailty.of(gamma_after(escaped), situation.power, survived)
