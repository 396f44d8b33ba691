"""The joint scale-change model. Its units are patients, with their first covariates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import exponentiate, kernel
from swjm_core.models.follow_up import Baselines, CumulativeHazard, FollowUp
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import BaselineResampler
from swjm_core.models.scale_change.shares import score_shares
from swjm_core.models.scale_change.sorting import sort_scratch, sort_with_order


class ScaleChangeEquations(NamedTuple):
    """The marks are every readmission, then every patient's end of follow-up."""

    log_time: Floats  # (marks,)
    patient: Ints  # (marks,)
    mass: Floats  # (marks,) weighted: 1 for a readmission, the patient's count for an end
    readmissions: Floats  # (patients,)
    death: Floats  # (patients,)
    weight: Floats  # (patients,)
    held_out: bool  # use the readmission residual without the ratio's heavy tails
    frailty: Floats  # (patients,) weighted; kept from one call to the next
    scratch: Floats  # (3, marks)
    order: Ints  # (marks,) scratch
    spare_keys: Floats
    spare: Ints


@kernel
def scale_change_residuals(model: ScaleChangeEquations, eta: Floats, variance: float, moved: int, out: Floats) -> float:
    if moved & 1:
        _readmission_residuals(model, eta[0], out[0])
    _death_residuals(model, eta[1], out[1])
    return 0.0


@kernel
def _readmission_residuals(model: ScaleChangeEquations, eta: Floats, out: Floats) -> None:
    keys, log_shape, order = model.scratch[0], model.scratch[1], model.order
    log_time, patient, mass, weight, m = model.log_time, model.patient, model.mass, model.weight, model.readmissions
    n, n_events = len(eta), len(keys) - len(eta)
    for j in range(len(keys)):
        keys[j] = log_time[j] + eta[patient[j]]
    sort_with_order(keys, order, model.spare_keys, model.spare)

    # Backward in time. The sort is stable, so among tied marks the ends come first.
    total = size = tied = 0.0
    previous = np.inf
    for back in range(len(keys)):
        k = np.uint64(len(keys) - 1 - back)
        j = order[k]
        fresh, event = keys[k] != previous, mass[j] * (j < n_events)
        size += mass[j] - event - tied * fresh
        tied = tied * (not fresh) + event
        previous, log_shape[j] = keys[k], total
        total -= event / max(size, 1e-300)

    ones, shape = keys[:n], model.scratch[2][:n]  # shape is F
    ones[:] = 1.0
    exponentiate(log_shape[n_events:], ones, shape)
    patients = readmissions = shapes = ratios = 0.0
    least = 1.0
    for i in range(n):
        patients, readmissions = patients + weight[i], readmissions + weight[i] * m[i]
        shapes, ratios = shapes + weight[i] * shape[i], ratios + weight[i] * m[i] / shape[i]
        least = min(least, shape[i] if weight[i] > 0 else 1.0)
    c, frailty = 0.001 * (least if least < 0.001 else 1.0), model.frailty
    for i in range(n):
        frailty[i] = weight[i] * (m[i] + c) / (shape[i] + c)
    if model.held_out:
        for i in range(n):
            out[i] = weight[i] * (m[i] - shape[i] * (readmissions / shapes))
    else:
        for i in range(n):
            out[i] = weight[i] * (m[i] / shape[i] - ratios / patients)


@kernel
def _death_residuals(model: ScaleChangeEquations, eta: Floats, out: Floats) -> None:
    n = len(eta)
    keys, sums, order, log_end = model.scratch[0][:n], model.scratch[1], model.order[:n], model.log_time[-n:]
    frailty, death, weight = model.frailty, model.death, model.weight
    for i in range(n):
        keys[i] = log_end[i] + eta[i]
    sort_with_order(keys, order, model.spare_keys, model.spare)
    size = 0.0
    for back in range(n):
        k = np.uint64(n - 1 - back)
        size += frailty[order[k]]
        sums[k] = size
    hazard = 0.0
    for j in range(n):  # tied patients share the first one's risk set
        size = sums[j] if j == 0 or keys[j] != keys[j - 1] else size
        hazard += weight[order[j]] * death[order[j]] / max(size, 1e-300)
        sums[j] = hazard
    previous = np.inf
    for back in range(n):  # and the last one's hazard
        k = np.uint64(n - 1 - back)
        i, hazard = order[k], sums[k] if keys[k] != previous else hazard
        out[i], previous = weight[i] * death[i] - frailty[i] * hazard, keys[k]


class ScaleChangeModel:
    kernels: ClassVar[dict[type, Any]] = {ScaleChangeEquations: scale_change_residuals}
    smooth = False
    estimates_variance = False

    def __init__(self, rows: FollowUp, frailty: bool, weights: Floats) -> None:
        self.rows, self.weights = rows, weights
        n = int(rows.patient.max()) + 1
        self.patient: Ints = np.arange(n)
        self._counts = np.array([np.bincount(rows.patient, flags, n) for flags in rows.events], dtype=float)
        self.events: Flags = self._counts > 0
        self._owner = np.append(rows.patient[rows.events[0]], self.patient).astype(np.uint32)
        self._log_time = np.log(np.append(rows.stop[rows.events[0]], _ends(rows)))

    @staticmethod
    def covariate_rows(first_rows: Ints, n_rows: int) -> Ints:
        return first_rows

    @staticmethod
    def unit_order(rows: FollowUp, patient: Ints) -> Ints:
        return np.argsort(patient)

    def equations(self, copies: Floats, purpose: str) -> ScaleChangeEquations:
        marks, n = len(self._owner), len(copies)
        return ScaleChangeEquations(
            self._log_time,
            self._owner,
            np.append(np.ones(marks - n), self._counts[0]) * copies[self._owner],
            self._counts[0],
            self._counts[1],
            copies,
            purpose == "held out",
            np.empty(n),
            np.empty((3, marks)),
            np.empty(marks, dtype=np.uint32),
            *sort_scratch(marks),
        )

    def score_shares(self, eta: Floats, z: Floats) -> tuple[Floats, Floats]:
        return score_shares(self._log_time, self._owner, self._counts, self.weights, eta, z)

    def excess_events(self, eta: Floats, frailty: FrailtyLaw) -> tuple[Floats, Floats]:
        excess = np.empty_like(eta)
        scale_change_residuals(self.equations(self.weights, "held out"), eta, 0.0, 3, excess)
        return self._counts * self.weights, excess

    def baselines(self, eta: Floats, frailty: FrailtyLaw) -> Baselines:
        return self._baselines(eta, self.weights)

    def baseline_resampler(
        self, z: Floats, theta: Floats, frailty: FrailtyLaw, times: Sequence[Floats]
    ) -> BaselineResampler:
        def resampled(multipliers: Floats, theta: Floats, frailty: FrailtyLaw) -> list[Floats]:
            curves = self._baselines(np.clip(theta @ z, -50, 50), multipliers * self.weights)
            return [np.maximum(curve.at(at), curve.values[:1].sum()) for curve, at in zip(curves, times, strict=True)]

        return resampled

    @cached_property
    def _until_first_event(self) -> FollowUp:
        return self.rows.before_first_event()[1]

    def _baselines(self, eta: Floats, weights: Floats) -> Baselines:
        speed = np.exp(eta)
        return Baselines(
            *(
                _nelson_aalen(rows, rows.events[outcome], speed[outcome], weights)
                for rows in (self.rows, self._until_first_event)
                for outcome in range(2)
            )
        )


def _ends(rows: FollowUp) -> Floats:
    ends = np.zeros(rows.patient.max() + 1)
    np.maximum.at(ends, rows.patient, rows.stop)
    return ends


def _nelson_aalen(rows: FollowUp, events: Flags, speed: Floats, weights: Floats) -> CumulativeHazard:
    """On the accelerated scale: each patient's times multiplied by their `speed`."""
    counted = events & (weights[rows.patient] > 0)
    who = rows.patient[counted]
    times, step = np.unique(rows.stop[counted] * speed[who], return_inverse=True)
    ends = _ends(rows) * speed
    order = np.argsort(ends)
    at_risk = weights[order][::-1].cumsum()[::-1][np.searchsorted(ends[order], times)]
    return CumulativeHazard(times, (np.bincount(step, weights[who], len(times)) / at_risk).cumsum(), float(ends.max()))
