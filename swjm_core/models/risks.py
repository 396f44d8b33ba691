"""From two competing cumulative hazards to risks over time. Equation numbers are those of docs/method.md.

Each model says how a patient's ratios act on the baselines, by building a `Prognosis`. The sums are the same for all.
An array that is "by patient" has the shape (patients, 1), or is a plain number where it is the same for everyone.
"""

from typing import NamedTuple, Protocol

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.follow_up import CumulativeHazard

MEASURES = ("readmission_risk", "death_risk", "event_free", "expected_readmissions")
MAX_FRAILTY_VARIANCE = 10.0
POWER_RANGE = (-2.0, 5.0)  # of the frailty's power on death
ByPatient = Floats | float


class FrailtyLaw(NamedTuple):
    """The frailty g is gamma with mean 1. It multiplies the rate of readmission, and g ** power that of death."""

    variance: float
    power: float = 1.0


class Situation(NamedTuple):
    """All that sets some patients apart from the average one."""

    ratios: Floats  # (2, patients) for readmission and for death
    variance: ByPatient  # of the frailty
    power: ByPatient  # of the frailty, on death
    since: float = 0.0  # how long they have been at home since the first discharge, without a readmission
    past_ratios: Floats | None = None  # (2, patients) during that time, where they differ

    def of(self, patients: slice) -> "Situation":
        """Some of the patients, where the frailty's law is the same for all."""
        past = None if self.past_ratios is None else self.past_ratios[:, patients]
        return self._replace(ratios=self.ratios[:, patients], past_ratios=past)


class BaselineError:
    """Factors by which a resample's baselines differ from the fitted ones. These are the fitted ones' own: none.

    `which` is a position in `Baselines`.
    """

    def until(self, which: int, time: float) -> ByPatient:
        """Over the stretch from 0 to `time`."""
        return 1.0

    def after(self, which: int, time: ByPatient, speed: ByPatient = 1.0) -> ByPatient:
        """Over the stretch from `time` to the forecast's horizon, on a clock that runs at `speed`."""
        return 1.0


class Hazard(NamedTuple):
    """Patients' cumulative hazards: level x baseline(speed x t)."""

    baseline: CumulativeHazard
    level: ByPatient = 1.0
    speed: ByPatient = 1.0

    def at(self, times: Floats) -> Floats:
        return np.atleast_2d(self.level * self.baseline.at(times * self.speed))

    def before(self, times: Floats) -> Floats:
        return np.atleast_2d(self.level * self.baseline.before(times * self.speed))

    def supports(self, times: Floats) -> Flags:
        return self.baseline.supports(times * self.speed)


class Frailty(Protocol):
    """Averages over the hidden multiplier g of patients who look alike."""

    def escapes(self, readmission: ByPatient, death: Floats) -> Floats:
        """The chance of neither event, given both cumulative hazards."""

    def among_living(self, death: Floats) -> Floats:
        """The mean of g x (1 if alive, else 0), given the cumulative hazard of death."""


class NoFrailty:
    def escapes(self, readmission: ByPatient, death: Floats) -> Floats:
        return np.exp(-(readmission + death))

    def among_living(self, death: Floats) -> Floats:
        return np.exp(-death)


class Competition(NamedTuple):
    """Readmission and death, competing under one frailty."""

    readmission: Hazard
    death: Hazard
    frailty: Frailty

    def alive(self, times: Floats) -> Floats:
        """(P1)"""
        return self.frailty.escapes(0.0, self.death.at(times))

    def expected_readmissions(self, times: Floats, knots: int) -> Floats:
        """(P2) At each readmission time, those still alive add the hazard's jump."""
        steps = _Steps.of(self.readmission, knots)
        living = self.frailty.among_living(self.death.before(steps.times))
        return steps.sum_until(times, living * np.diff(steps.edges) * self.readmission.level)

    def event_free(self, times: Floats) -> Floats:
        """(P3)"""
        return self.frailty.escapes(self.readmission.at(times), self.death.at(times))

    def readmitted_first(self, times: Floats, knots: int) -> Floats:
        """(P4) At each readmission time some stop being event-free, and readmission takes its share of them."""
        steps = _Steps.of(self.readmission, knots)
        own = np.atleast_2d(self.readmission.level * steps.edges)
        own_before, own_after = own[:, :-1], own[:, 1:]
        death_before, death_after = self.death.before(steps.times), self.death.at(steps.times)
        leaving = self.frailty.escapes(own_before, death_before) - self.frailty.escapes(own_after, death_after)
        own_jump, death_jump = own_after - own_before, death_after - death_before
        return steps.sum_until(times, leaving * own_jump / np.maximum(own_jump + death_jump, 1e-300))


class Prognosis(NamedTuple):
    """`times` is a row for all patients, or a column with one time each. Results follow the order of `MEASURES`."""

    every_event: Competition
    next_event: Competition

    def measures(self, times: Floats, knots: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Sums over more than `knots` readmission times take neighbouring times together."""
        event_free, alive = self.next_event.event_free(times), self.every_event.alive(times)
        readmitted = np.clip(self.next_event.readmitted_first(times, knots), 0, 1 - event_free)
        # The two competitions have baselines of their own, so for an extreme patient they can disagree.
        return (
            readmitted,
            1 - alive,
            np.minimum(event_free, alive),
            self.every_event.expected_readmissions(times, knots),
        )

    def supported(self, times: Floats) -> tuple[Flags, Flags, Flags, Flags]:
        """Where the cohort's follow-up reaches as far as each measure needs."""
        before_any = self.next_event.readmission.supports(times) & self.next_event.death.supports(times)
        alive = self.every_event.death.supports(times)
        return before_any, alive, before_any, alive & self.every_event.readmission.supports(times)


class _Steps(NamedTuple):
    """A hazard's jumps, with neighbours taken together where there are many."""

    hazard: Hazard
    times: Floats  # (steps,) or (patients, steps): the middle of each, on the patient's own clock
    edges: Floats  # (steps + 1,) the baseline before the first step, and after each

    @classmethod
    def of(cls, hazard: Hazard, most: int) -> "_Steps":
        baseline = hazard.baseline
        ends = np.searchsorted(baseline.times, baseline.thinned(most).times) + 1
        bounds = np.append(0, ends)
        middles = (bounds[:-1] + bounds[1:] - 1) // 2
        return cls(hazard, baseline.times[middles] / hazard.speed, np.append(0.0, baseline.values)[bounds])

    def sum_until(self, times: Floats, pieces: Floats) -> Floats:
        """Each patient's sum of `pieces`, (patients, steps). A time inside a step takes its share of that piece."""
        reached = self.hazard.baseline.at(times * self.hazard.speed)
        position = np.interp(reached, self.edges, np.arange(len(self.edges)))
        whole_steps, share = position.astype(int), position % 1
        padded = np.zeros((len(pieces), len(self.edges) + 1))
        padded[:, 1:-1] = pieces
        patient = np.arange(len(pieces))[:, None]
        return padded.cumsum(axis=1)[patient, whole_steps] + share * padded[patient, whole_steps + 1]
