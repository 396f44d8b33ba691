"""The one path loop, for every model and penalty. It runs in short chunks, so that its caller can report and cancel."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, Records
from swjm_core.jit import kernel
from swjm_core.models.interface import BOTH, Equations, residuals
from swjm_core.models.linear import add_term, score_terms
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE
from swjm_core.selection.penalties import steepest

RUNNING, REACHED_FLOOR, REACHED_MAX_ITER, STALLED = range(4)
SCORE_SHARE = 0.2  # a step aims to remove this share of the winning term's score
MAX_HALVINGS = 4
UNPENALIZED_SLACK = 0.02  # unpenalised terms are solved again once their score passes this share of lambda

# One entry per move. Lambda, the variance and the scores are those before it. Lambda is NaN where an unpenalised term
# moves, and the last entry moves nothing.
ENTRY = np.dtype(
    [("term", "i8"), ("new_low", "?"), ("lambda", "f8"), ("variance", "f8")]
    + [(f"{part}_{outcome}", "f8") for part in ("score", "direction", "move") for outcome in ("readmission", "death")],
    align=True,
)
PROGRESS = np.dtype(
    [(name, "f8") for name in ("variance", "lowest", "bar")]
    + [(name, "i8") for name in ("stop", "steps", "moved", "since_low", "halvings", "shrink", "since_full", "settling")]
)


class Rule(NamedTuple):
    """What stays fixed along one path."""

    z: Floats  # (terms, units)
    n: float
    penalty: int
    death_scale: float
    curvature: Floats  # (2,) events per patient
    eps: float
    floor: float  # the lambda to stop at
    max_iter: int
    patience: int
    penalized: Flags  # (terms,)
    free: Ints  # the unpenalised terms
    inverse_slope: Floats  # (2 free, 2 free) from their scores to their Newton step


class State(NamedTuple):
    progress: Records  # one PROGRESS record
    eta: Floats  # (2, units)
    residuals: Floats  # (2, units)
    scores: Floats  # (2, terms)
    norms: Floats  # (terms,)
    working: Ints  # the unpenalised terms, then those that led when all were last scored
    free_step: Floats  # (2 free,) the unpenalised terms' last Newton step
    free_gain: Floats  # (2,) the share of such a step that each outcome takes


def initial_state(rule: Rule, eta: Floats, variance: float, n_working: int) -> State:
    progress, p = np.zeros(1, PROGRESS), len(rule.z)
    progress["variance"], progress["lowest"], progress["moved"] = variance, np.inf, BOTH
    progress["since_full"] = p
    working = np.resize(rule.free, min(p, len(rule.free) + n_working)).astype(np.int64)
    return State(
        progress,
        eta,
        np.empty_like(eta),
        np.zeros((2, p)),
        np.zeros(p),
        working,
        np.zeros(2 * len(rule.free)),
        np.ones(2),
    )


@kernel
def advance(equations: Equations, rule: Rule, state: State, log: Records) -> int:
    """Take steps until `log` is full or the path stops, and return the number of entries written."""
    now, used = state.progress[0], 0
    while now.stop == RUNNING and used + len(rule.free) < len(log):
        variance = residuals(equations, state.eta, now.variance, now.moved, state.residuals)
        used += _step(rule, state, min(max(variance, 0.0), MAX_FRAILTY_VARIANCE), log[used:])
    return used


@kernel
def _step(rule: Rule, state: State, next_variance: float, log: Records) -> int:
    now, scores, k = state.progress[0], state.scores, rule.death_scale
    term = _leading_term(rule, state)
    lam, d_a, d_b = steepest(rule.penalty, scores[0, term], k * scores[1, term])
    lam = lam if rule.penalized[term] else 0.0
    variance, now.variance, now.moved = now.variance, next_variance, 0

    # The path starts from a settled variance, and keeps the unpenalised terms solved all along.
    unsettled = now.steps == 0 and abs(next_variance - variance) > 1e-4
    for j in rule.free:
        unsettled |= max(abs(scores[0, j]), k * abs(scores[1, j])) > UNPENALIZED_SLACK * lam
    if unsettled and now.settling < (30 if now.steps == 0 else 2):
        now.settling += 1
        return _solve_free_terms(rule, state, log)
    now.settling = 0

    entry = log[0]
    entry["term"], entry["lambda"], entry["variance"] = term, max(lam, 1e-12), variance
    entry["score_readmission"], entry["score_death"] = scores[0, term], k * scores[1, term]
    entry["direction_readmission"], entry["direction_death"] = d_a, d_b
    entry["new_low"] = lam < now.lowest
    if lam < now.lowest:
        now.lowest, now.since_low, now.halvings = lam, 0, 0
    elif (now.since_low + 1) % rule.patience == 0:
        now.since_low, now.halvings, now.shrink = 0, now.halvings + 1, now.shrink + 1
    else:
        now.since_low += 1
    if lam <= rule.floor:
        now.stop = REACHED_FLOOR
    elif now.halvings >= MAX_HALVINGS or not np.isfinite(lam):
        now.stop = STALLED
    elif now.steps >= rule.max_iter:
        now.stop = REACHED_MAX_ITER
    else:
        d_b *= k
        curvature = rule.curvature[0] * d_a * d_a + rule.curvature[1] * d_b * d_b
        size = min(rule.eps / max(abs(d_a), abs(d_b)), SCORE_SHARE * lam / curvature) * 0.5**now.shrink
        _move(rule, state, log, size * d_a, size * d_b)
        now.steps += 1
    return 1


@kernel
def _move(rule: Rule, state: State, log: Records, readmission: float, death: float) -> None:
    entry = log[0]
    entry["move_readmission"], entry["move_death"] = readmission, death
    for outcome, amount in enumerate((readmission, death)):
        if amount != 0:
            add_term(state.eta[outcome], amount, rule.z[entry["term"]])
            state.progress[0].moved |= 1 << outcome


@kernel
def _solve_free_terms(rule: Rule, state: State, log: Records) -> int:
    """A Newton step with the slope at the top of the path. Further down it can be far steeper, so the gain adapts."""
    q, step, gain = len(rule.free), state.free_step, state.free_gain
    largest = 0.0
    for outcome in range(2):
        last_size = agreement = 0.0
        for i in range(outcome * q, outcome * q + q):
            last, step[i] = step[i], 0.0
            for j in range(2 * q):
                step[i] += rule.inverse_slope[i, j] * state.scores[j // q, rule.free[j % q]]
            last_size, agreement = last_size + last * last, agreement + last * step[i]
        if state.progress[0].settling > 1 and agreement < -last_size / 2:  # the last step overshot
            gain[outcome] = max(gain[outcome] / 2, 0.01)
        elif state.progress[0].settling > 1 and agreement > 0:
            gain[outcome] = min(gain[outcome] * 1.25, 1.0)
        for i in range(outcome * q, outcome * q + q):
            largest = max(largest, gain[outcome] * abs(step[i]))
    damping = min(1.0, rule.eps / largest)
    for i in range(q):
        log[i]["term"], log[i]["lambda"] = rule.free[i], np.nan
        _move(rule, state, log[i:], damping * gain[0] * step[i], damping * gain[1] * step[q + i])
    return q


@kernel
def _leading_term(rule: Rule, state: State) -> int:
    """Score the working set; and all terms once it has had a round, or falls below the best term left outside it."""
    now, working, norms = state.progress[0], state.working, state.norms
    p, q = len(rule.z), len(rule.free)
    if len(working) < p and now.since_full < len(working) - q:
        now.since_full += 1
        best = _score(rule, state, working)
        if norms[best] >= now.bar:
            return best
    everything = np.empty(p, dtype=np.int64)
    for j in range(p):
        everything[j] = j
    best = _score(rule, state, everything)
    if len(working) < p:
        for slot in range(q, len(working)):
            working[slot] = _largest(norms, everything)
            norms[working[slot]] = -1.0
        now.bar, now.since_full = norms[_largest(norms, everything)], 0
    return best


@kernel
def _score(rule: Rule, state: State, terms: Ints) -> int:
    scores, norms = state.scores, state.norms
    score_terms(rule.z, terms, state.residuals, rule.n, scores)
    for j in terms:
        norms[j] = steepest(rule.penalty, scores[0, j], rule.death_scale * scores[1, j])[0] if rule.penalized[j] else -1
    return _largest(norms, terms)


@kernel
def _largest(norms: Floats, terms: Ints) -> int:
    best = terms[0]
    for j in terms:
        if norms[j] > norms[best]:
            best = j
    return best
