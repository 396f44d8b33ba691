"""The joint frailty model by maximum likelihood: damped Newton steps, each linear in the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.frailty.derivatives import Derivatives, Jumps, Point, breslow_jumps, point_at, within_pieces
from swjm_core.models.frailty.event_times import Observed
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE, POWER_RANGE, FrailtyLaw
from swjm_core.models.root import OutsideScores, Start

TOLERANCE = 1e-7  # on twice the log-likelihood that is left to gain
ROUGH = 1.0  # the same, for a fit that only serves as a start
MAX_STEPS = 80
FIRST_VARIANCE = 0.5
LEAST_VARIANCE = 0.002  # an estimate that falls this low is 0
LOWER = np.array([np.log(LEAST_VARIANCE), POWER_RANGE[0]])  # of log v and the power
UPPER = np.array([np.log(MAX_FRAILTY_VARIANCE), POWER_RANGE[1]])
LONGEST_MOVES = np.array([1.5, 1.0])  # of those two in one step
LONGEST_PREDICTOR_MOVE = 6.0
VAGUE_POWER = 1.0  # a standard error above this says that the data hardly tell the power
CLEAR_GAIN = 3.84  # twice the gain in log-likelihood that is significant at 5%


class Problem(NamedTuple):
    data: Observed
    z: Floats  # (terms, rows)
    mask: Flags  # (2, terms)
    offset: Floats | float  # (2, rows)
    penalty: Floats  # (2, terms)
    tilt: Floats | float  # (2, terms)
    free: tuple[bool, bool]  # whether the variance and the power are estimated
    check: Callable[[], None]


@dataclass(frozen=True, eq=False)
class Maximum:
    """A `Root`. Its matrices allow for any penalty, except `information`."""

    problem: Problem
    theta: Floats  # (2, terms)
    point: Point
    converged: bool
    diverging: Flags  # (2, terms) coefficients that still move though the likelihood has stopped rising

    @property
    def mask(self) -> Flags:
        return self.problem.mask

    @property
    def frailty(self) -> FrailtyLaw:
        return self.point.frailty

    @property
    def means(self) -> Floats:
        """(2, patients) the posterior means of g and of g ** power."""
        return self.point.posterior.means

    @property
    def start(self) -> Start:
        return Start(self.theta, self.frailty, self.means)

    @property
    def value(self) -> float:
        return _penalized(self.problem, self.theta, self.point)

    @cached_property
    def estimated(self) -> Flags:
        """(2,) whether the variance and the power were estimated, and came out inside their bounds."""
        if self.frailty.variance == 0:
            return np.zeros(2, dtype=bool)
        where = _coordinates(self.frailty)
        return np.array(self.problem.free) & (where > LOWER + 1e-9) & (where < UPPER - 1e-9)

    @cached_property
    def _derivatives(self) -> Derivatives:
        return Derivatives(self.point, self.problem.z, self.mask)

    @cached_property
    def _information(self) -> Floats:
        return self._derivatives.information()

    @property
    def _unknowns(self) -> tuple[Ints, Ints]:
        """Where the derivatives hold the coefficients, and where all else that this fit estimated."""
        derivatives = self._derivatives
        others = np.concatenate([*derivatives.pieces, derivatives.frailty[self.estimated]])
        return np.concatenate(derivatives.coefficients), others

    @property
    def information(self) -> Floats:
        """Of the coefficients in `mask`, with the baselines and any estimated variance and power profiled out."""
        (own, others), whole = self._unknowns, self._information
        cross = whole[np.ix_(others, own)]
        return whole[np.ix_(own, own)] - cross.T @ _solver(whole[np.ix_(others, others)])(cross)

    @cached_property
    def _inverse(self) -> Floats:
        """Of the penalised information over all unknowns, with 0 for what was held."""
        moving, inverse = np.concatenate(self._unknowns), np.zeros_like(self._information)
        penalized = _with_penalty(self._information, self._derivatives, self.problem)
        inverse[np.ix_(moving, moving)] = _solver(penalized[np.ix_(moving, moving)])(np.eye(len(moving)))
        return inverse

    @property
    def _estimates(self) -> Ints:
        return np.append(self._unknowns[0], self._derivatives.frailty)

    @property
    def inverse_slope(self) -> Floats:
        return self._inverse[np.ix_(self._estimates, self._estimates)]

    @property
    def model_covariance(self) -> Floats:
        return self.inverse_slope

    @cached_property
    def _shares(self) -> Floats:
        return self._derivatives.shares()

    def influence(self) -> Floats:
        return self._inverse[self._estimates] @ self._shares

    def outside_scores(self, z: Floats) -> OutsideScores:
        outside = Derivatives(self.point, z, np.ones((2, len(z)), dtype=bool), baselines=False)
        own = np.concatenate(outside.coefficients)
        cross = outside.information(self._derivatives)[own]
        taken_up = cross @ self._inverse
        variance = outside.information()[np.ix_(own, own)] - taken_up @ cross.T
        return OutsideScores(outside.shares()[own] - taken_up @ self._shares, variance)


def maximize(
    data: Observed,
    z: Floats,
    mask: Flags,
    start: Start | None = None,
    *,
    penalty: Floats | None = None,
    tilt: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    variance: float | None = None,
    power: float | None = None,
    tolerance: float = TOLERANCE,
    check: Callable[[], None] = lambda: None,
) -> Maximum:
    """Maximise the log-likelihood less sum(penalty x theta ** 2 / 2 + tilt x theta), over the coefficients in `mask`.

    `z` is (terms, rows), of about unit spread, and the linear predictors are theta z + `offset`. A `variance` or
    `power` that is given is held. A power that the data hardly tell is held at 1.
    `check` is called at each step, and may raise to stop.
    """
    has_events = np.array([len(outcome.times) > 0 for outcome in data.outcomes])
    mask = mask & has_events[:, None]
    penalty = np.zeros(mask.shape) if penalty is None else penalty
    free = variance is None, power is None and variance != 0 and bool(has_events.all())
    problem = Problem(data, np.ascontiguousarray(z, dtype=float), mask, offset, penalty, tilt, free, check)
    theta, guess, means = start or Start(np.zeros(mask.shape), FrailtyLaw(0.0))
    frailty = FrailtyLaw(
        (guess.variance or FIRST_VARIANCE) if variance is None else variance,
        guess.power if free[1] else 1.0 if power is None else power,
    )
    start = Start(theta * mask, frailty, means)
    return _with_best_power(problem, start, tolerance) if free[1] else _climb(problem, start, tolerance)


def _with_best_power(problem: Problem, start: Start, tolerance: float) -> Maximum:
    """The power means nothing until the variance is clear of 0, so a cold start first holds it at 1."""
    held = problem._replace(free=(problem.free[0], False))
    if start.frailty.power == 1:
        start = _climb(held, start, ROUGH).start
    found = _climb(problem, start, tolerance) if start.frailty.variance else None
    if found and found.converged and found.estimated[1] and found.model_covariance[-1, -1] < VAGUE_POWER**2:
        return found
    at_one = _climb(held, start._replace(frailty=FrailtyLaw(start.frailty.variance or 2 * LEAST_VARIANCE)), tolerance)
    return found if found and found.converged and 2 * (found.value - at_one.value) > CLEAR_GAIN else at_one


def _climb(problem: Problem, start: Start, tolerance: float) -> Maximum:
    theta, eta = start.theta, start.theta @ problem.z + problem.offset
    means = np.ones_like(problem.data.events) if start.means is None else start.means
    point = point_at(problem.data, eta, breslow_jumps(problem.data, eta, means), start.frailty)
    newton, gain, converged = _Newton(problem, point), np.inf, False
    for _ in range(MAX_STEPS):
        problem.check()
        step = newton.step(theta, point)
        # The matrix costs more than all else, so it is kept for as long as the steps shrink fast.
        if newton.point is not point and step.gain > max(min(gain / 30, 30.0), tolerance):
            newton = _Newton(problem, point)
            step = newton.step(theta, point)
        gain, moved = step.gain, _search(problem, theta, point, step)
        theta, point = moved or (theta, point)
        if problem.free[0] and point.frailty.variance <= LEAST_VARIANCE * (1 + 1e-9):
            frailty = FrailtyLaw(0.0, 1.0 if problem.free[1] else point.frailty.power)
            return _climb(problem._replace(free=(False, False)), Start(theta, frailty), tolerance)
        if gain < tolerance or not moved:
            converged = gain < max(tolerance, 1e-3)  # the quadrature's own error can hide a gain this small
            break
    reach = np.maximum(problem.z.max(axis=1, initial=0), -problem.z.min(axis=1, initial=0))
    found = Maximum(problem, theta, point, converged, np.zeros_like(problem.mask))
    return replace(found, diverging=np.abs(step.theta) * reach > 0.1) if gain < 1e-5 else found


class _Step(NamedTuple):
    theta: Floats  # (2, terms)
    log_jumps: Jumps
    frailty: Floats  # (2,) in log v and the power
    gain: float  # twice what it should add to the log-likelihood


class _Newton:
    """Newton's step with the information at one point."""

    def __init__(self, problem: Problem, point: Point) -> None:
        self.problem, self.point = problem, point
        self._derivatives = derivatives = Derivatives(point, problem.z, problem.mask)
        self._coefficients = np.concatenate(derivatives.coefficients)
        self._information = _with_penalty(derivatives.information(), derivatives, problem)
        self._solvers: dict[bytes, Callable[[Floats], Floats]] = {}

    def step(self, theta: Floats, point: Point) -> _Step:
        derivatives, mask = self._derivatives, self.problem.mask
        score = derivatives.score(point)
        score[self._coefficients] -= (self.problem.penalty * theta + self.problem.tilt)[mask]
        where, pull = _coordinates(point.frailty), score[derivatives.frailty]
        pinned = np.where(pull > 0, where >= UPPER - 1e-9, where <= LOWER + 1e-9)
        moving = np.ones(len(score), dtype=bool)
        moving[derivatives.frailty] = np.array(self.problem.free) & ~pinned
        if moving.tobytes() not in self._solvers:
            self._solvers[moving.tobytes()] = _solver(self._information[np.ix_(moving, moving)])
        change, theta_change = np.zeros(len(score)), np.zeros(mask.shape)
        change[moving] = self._solvers[moving.tobytes()](score[moving])
        theta_change[mask] = change[self._coefficients]

        fine = within_pieces(point)
        gain = change @ score + sum(expected @ own**2 for expected, own in zip(point.expected, fine, strict=True))
        log_jumps = tuple(a + b for a, b in zip(derivatives.log_jump_changes(change), fine, strict=True))
        return _Step(theta_change, log_jumps, change[derivatives.frailty], float(gain))


def _search(problem: Problem, theta: Floats, point: Point, step: _Step) -> tuple[Floats, Point] | None:
    """Go as far along the step as raises the likelihood. None if no length does."""
    eta, shift = theta @ problem.z + problem.offset, step.theta @ problem.z
    longest = max(np.abs(own).max(initial=0) for own in (shift, *step.log_jumps)) / LONGEST_PREDICTOR_MOVE
    length = 1 / max(1.0, longest, *(np.abs(step.frailty) / LONGEST_MOVES))
    # Near the top, the quadrature's error in the value can outweigh the gain, and the scores are the better guide.
    least = _penalized(problem, theta, point) - (1e-6 * len(problem.data.weights) if step.gain < 0.1 else 0.0)
    for _ in range(12):
        log_variance, power = np.clip(_coordinates(point.frailty) + length * step.frailty, LOWER, UPPER)
        frailty = FrailtyLaw(
            min(float(np.exp(log_variance)), MAX_FRAILTY_VARIANCE) if problem.free[0] else point.frailty.variance,
            float(power) if problem.free[1] else point.frailty.power,
        )
        jumps = tuple(own * np.exp(length * change) for own, change in zip(point.jumps, step.log_jumps, strict=True))
        trial_theta, trial = theta + length * step.theta, point_at(problem.data, eta + length * shift, jumps, frailty)
        if _penalized(problem, trial_theta, trial) >= least:
            return trial_theta, trial
        length /= 2.5
    return None


def _coordinates(frailty: FrailtyLaw) -> Floats:
    return np.array([np.log(max(frailty.variance, 1e-300)), frailty.power])


def _penalized(problem: Problem, theta: Floats, point: Point) -> float:
    return point.value - float((problem.penalty * theta**2 / 2 + problem.tilt * theta).sum())


def _with_penalty(information: Floats, derivatives: Derivatives, problem: Problem) -> Floats:
    diagonal = np.zeros(len(information))
    diagonal[np.concatenate(derivatives.coefficients)] = problem.penalty[problem.mask]
    return information + np.diag(diagonal)


def _solver(information: Floats) -> Callable[[Floats], Floats]:
    """Division by this matrix. Where the likelihood curves upward, the sign is turned so that a step still climbs."""
    try:
        upper = np.linalg.cholesky(information).T  # SciPy's has threads of its own, which would fight NumPy's
    except np.linalg.LinAlgError:
        scale = np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-12))
        values, vectors = np.linalg.eigh(np.nan_to_num(information / np.outer(scale, scale)))
        vectors = vectors / scale[:, None]
        inverse = (vectors / np.maximum(np.abs(values), 1e-10)) @ vectors.T
        return lambda values: inverse @ values
    return lambda values: cho_solve((upper, False), values, check_finite=False)
