"""The log-likelihood (7) of docs/method.md at one point, with its scores and its information.

A baseline has an unknown jump at every event time, which is too many for a matrix. Two changes of variable tame them.
A coefficient moves together with the jumps, so that each risk set's total stays put, as in a Cox model. What the
frailty then still ties to the baseline is smooth in time, and the levels of a few pieces of the baseline carry it.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import kernel
from swjm_core.models.frailty.event_times import Observed
from swjm_core.models.frailty.posterior import HR, Posterior, posterior
from swjm_core.models.risks import FrailtyLaw

Jumps = tuple[Floats, ...]  # for each outcome, (times,)
CHUNK_CELLS = 1_000_000  # of a matrix that is weighted at a time


class Point(NamedTuple):
    """The likelihood at given linear predictors, baselines and frailty."""

    data: Observed
    frailty: FrailtyLaw
    jumps: Jumps
    risk: Floats  # (2, rows) exp(linear predictor)
    hazard: Floats  # (2, rows) each row's cumulative hazard, at a frailty of 1
    posterior: Posterior
    loading: Floats  # (2, rows) the patient's weight times their posterior mean
    expected: Jumps  # the events expected at each time
    value: float

    @property
    def residuals(self) -> Floats:
        """(2, rows) weighted: the row's flag less its expected events."""
        residuals = -self.loading * self.hazard
        for own, outcome in zip(residuals, self.data.outcomes, strict=True):
            own[outcome.event_rows] += self.data.weights[self.data.patient[outcome.event_rows]]
        return residuals


def relative_risks(eta: Floats) -> Floats:
    return np.exp(np.clip(eta, -100, 100))


def breslow_jumps(data: Observed, eta: Floats, means: Floats) -> Jumps:
    """The baselines that are best if the patients' frailties are `means`, (2, patients)."""
    loaded = relative_risks(eta) * (data.weights * means).take(data.patient, axis=1)
    return tuple(own.counts / own.over_risk_sets(risk) for own, risk in zip(data.outcomes, loaded, strict=True))


def point_at(data: Observed, eta: Floats, jumps: Jumps, frailty: FrailtyLaw) -> Point:
    risk = relative_risks(eta)
    hazard = risk * [outcome.over_rows(own) for outcome, own in zip(data.outcomes, jumps, strict=True)]
    totals = np.array([np.bincount(data.patient, own, len(data.weights)) for own in hazard])
    informs = np.array([[data.readmissions_inform], [True]])
    integral = posterior(data.events * informs, totals * informs, frailty)
    loading = (data.weights * integral.means).take(data.patient, axis=1)
    value, expected = data.weights @ integral.value, []
    for k, outcome in enumerate(data.outcomes):
        rows = outcome.event_rows
        value += data.weights[data.patient[rows]] @ eta[k, rows] + outcome.counts @ np.log(jumps[k])
        expected.append(jumps[k] * outcome.over_risk_sets(loading[k] * risk[k]))
    return Point(data, frailty, jumps, risk, hazard, integral, loading, tuple(expected), float(value))


class Derivatives:
    """The unknowns come in this order: readmission's coefficients and pieces, death's, then log v and the power."""

    def __init__(self, point: Point, z: Floats, mask: Flags, baselines: bool = True) -> None:
        """`z` is (terms, rows), and `mask`, (2, terms), marks the coefficients. Without `baselines`, no pieces."""
        self.point, self._z, self._mask = point, z, mask
        data = point.data
        sizes = [size for k, own in enumerate(data.outcomes) for size in (mask[k].sum(), own.n_pieces * baselines)]
        alpha, pieces_a, beta, pieces_b, self.frailty = np.split(np.arange(sum(sizes) + 2), np.cumsum(sizes))
        self.coefficients, self.pieces = (alpha, beta), (pieces_a, pieces_b)
        # The unknowns that act through each of the posterior's four arguments.
        edges = np.cumsum([0, sizes[0] + sizes[1], sizes[2] + sizes[3], 1, 1])
        self._through = [slice(low, high) for low, high in pairwise(edges)]

        self._reach = np.zeros((edges[-1], len(data.weights)))  # how far each unknown moves that argument, by patient
        self._reach[self.frailty] = 1.0
        self.risk_set_means = [np.empty((mask[k].sum(), len(own.times))) for k, own in enumerate(data.outcomes)]
        for k, own in enumerate(data.outcomes):
            reach, means = self._reach[self._through[k]], self.risk_set_means[k]
            loaded, set_sizes = point.loading[k] * point.risk[k], point.expected[k] / point.jumps[k]
            spans = data.patient, own.first, own.last, point.risk[k], point.jumps[k]
            _term_reach(z, np.flatnonzero(mask[k]), loaded, set_sizes, *spans, means, reach)
            if baselines:
                _piece_reach(own.piece, *spans, reach[len(means) :])

    def score(self, point: Point) -> Floats:
        """The log-likelihood's slope in these unknowns, at this point or one near it."""
        score, residuals = np.empty(len(self._reach)), point.residuals
        for k, outcome in enumerate(point.data.outcomes):
            surplus = outcome.counts - point.expected[k]
            score[self.coefficients[k]] = (self._z @ residuals[k])[self._mask[k]] - self.risk_set_means[k] @ surplus
            score[self.pieces[k]] = outcome.over_pieces(surplus)
        score[self.frailty] = point.posterior.slope[2:] @ point.data.weights
        return score

    def shares(self) -> Floats:
        """(unknowns, patients) each patient's weighted share of the score."""
        data, shares = self.point.data, np.empty_like(self._reach)
        for unknowns, slope in zip(self._through, self.point.posterior.slope, strict=True):
            np.multiply(self._reach[unknowns], slope, out=shares[unknowns])
        for k, outcome in enumerate(data.outcomes):
            rows, terms = outcome.event_rows, np.flatnonzero(self._mask[k])
            time, own = outcome.last[rows] - 1, shares[self._through[k]]
            _add_events(self._z, terms, rows, data.patient[rows], time, outcome.piece, self.risk_set_means[k], own)
        shares *= data.weights
        return shares

    def information(self, other: "Derivatives | None" = None) -> Floats:
        """Minus the slope of these scores in the unknowns of `other`, at the same point. By default, in their own.

        It is what it would be if the frailties were known, less what not knowing them costs.
        """
        point, other = self.point, other or self
        information = np.zeros((len(self._reach), len(other._reach)))
        for k, outcome in enumerate(point.data.outcomes):
            products = _product(self._terms(k), point.loading[k] * point.hazard[k], other._terms(k))
            of_means = _product(self.risk_set_means[k], point.expected[k], other.risk_set_means[k])
            information[np.ix_(self.coefficients[k], other.coefficients[k])] = products - of_means
            if len(self.pieces[k]):
                information[self.pieces[k], other.pieces[k]] = outcome.over_pieces(point.expected[k])
        if point.frailty.variance == 0:
            return information
        curvature = point.posterior.curvature * point.data.weights
        for a, rows in enumerate(self._through):
            for b, columns in enumerate(other._through):
                if b != HR or point.data.readmissions_inform:  # or else no posterior moves with HR
                    information[rows, columns] -= _product(self._reach[rows], curvature[a, b], other._reach[columns])
        return information

    def _terms(self, outcome: int) -> Floats:
        return self._z if self._mask[outcome].all() else self._z[self._mask[outcome]]

    def log_jump_changes(self, step: Floats) -> Jumps:
        """What a step in the unknowns does to the log of each jump."""
        return tuple(
            step[self.pieces[k]][outcome.piece] - step[self.coefficients[k]] @ self.risk_set_means[k]
            for k, outcome in enumerate(self.point.data.outcomes)
        )


def within_pieces(point: Point) -> Jumps:
    """The change in each log jump that shares out a piece's expected events as its observed ones are shared."""
    return tuple(
        np.log(own.counts / expected * (own.over_pieces(expected) / own.over_pieces(own.counts))[own.piece])
        for own, expected in zip(point.data.outcomes, point.expected, strict=True)
    )


def _product(left: Floats, weights: Floats, right: Floats) -> Floats:
    """left diag(weights) right', without a second copy of a large matrix."""
    size, total = CHUNK_CELLS // (len(left) + 1) + 1, np.zeros((len(left), len(right)))
    for low in range(0, len(weights), size):
        part = slice(low, low + size)
        total += (left[:, part] * weights[part]) @ right[:, part].T
    return total


@kernel
def _term_reach(
    z: Floats,
    terms: Ints,
    loaded: Floats,
    set_sizes: Floats,
    patient: Ints,
    first: Ints,
    last: Ints,
    risk: Floats,
    jumps: Floats,
    means: Floats,
    reach: Floats,
) -> None:
    """Each term's mean over each risk set, and each patient's sum of (z - that mean) x risk x jump."""
    n_times = len(jumps)
    changes, baseline, drift = np.empty(n_times + 1), np.zeros(n_times + 1), np.zeros(n_times + 1)
    for k in range(n_times):
        baseline[k + 1] = baseline[k] + jumps[k]
    for j in range(len(terms)):
        values, mean, own = z[terms[j]], means[j], reach[j]
        changes[:] = 0.0
        for row in range(len(risk)):
            changes[np.uint64(last[row])] += loaded[row] * values[row]
            if first[row]:
                changes[np.uint64(first[row])] -= loaded[row] * values[row]
        total = 0.0
        for k in range(n_times, 0, -1):
            total += changes[k]
            mean[k - 1] = total / set_sizes[k - 1]
        for k in range(n_times):
            drift[k + 1] = drift[k] + mean[k] * jumps[k]
        for row in range(len(risk)):
            low, high = np.uint64(first[row]), np.uint64(last[row])
            centred = values[row] * (baseline[high] - baseline[low]) - (drift[high] - drift[low])
            own[np.uint64(patient[row])] += risk[row] * centred


@kernel
def _piece_reach(
    piece: Ints, patient: Ints, first: Ints, last: Ints, risk: Floats, jumps: Floats, reach: Floats
) -> None:
    """Each patient's cumulative hazard within each piece."""
    baseline, piece_end = np.zeros(len(jumps) + 1), np.zeros(len(reach), dtype=np.int64)
    for k in range(len(jumps)):
        baseline[k + 1] = baseline[k] + jumps[k]
        piece_end[piece[k]] = k + 1
    for row in range(len(risk)):
        low = first[row]
        while low < last[row]:
            high = min(piece_end[piece[low]], last[row])
            reach[piece[low], patient[row]] += risk[row] * (baseline[high] - baseline[low])
            low = high


@kernel
def _add_events(
    z: Floats, terms: Ints, rows: Ints, patient: Ints, time: Ints, piece: Ints, means: Floats, shares: Floats
) -> None:
    """An event adds z - its risk set's mean to each term's share, and 1 to its piece's if there are pieces."""
    for j in range(len(terms)):
        for event in range(len(rows)):
            shares[j, patient[event]] += z[terms[j], rows[event]] - means[j, time[event]]
    for event in range(len(rows) if len(shares) > len(terms) else 0):
        shares[len(terms) + piece[time[event]], patient[event]] += 1.0
