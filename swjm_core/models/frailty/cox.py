"""Cox residuals on (start, stop] rows with Breslow ties: (3) and (4) of docs/method.md when the variance is 0."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.jit import exponentiate, kernel
from swjm_core.models.follow_up import FollowUp

CANCELLATION = 1e-6  # a difference this small beside its parts has lost too many digits


class RiskSets(NamedTuple):
    """One outcome. Rows come latest stop first, and event times earliest first."""

    first: Ints  # (rows,) a row is at risk at the event times first <= k < last
    last: Ints  # (rows,)
    entering: Ints  # the rows that start at or after the first event time, latest start first
    n_stop_later: Ints  # (times,) how many rows stop at or after each time
    n_start_later: Ints  # (times,) how many start at or after it
    exposure: Floats  # (rows,) the patient's weight, or 0 where the row is not at risk
    events: Floats  # (rows,) weighted
    counts: Floats  # (times,) weighted
    scratch: Floats  # (4, rows + 1)

    def weighted(self, weights: Floats) -> "RiskSets":
        """A copy for one thread, with each row counted `weights` times."""
        events = self.events * weights
        counts = np.bincount(self.last, events, len(self.counts) + 1)[1:].astype(float, copy=False)
        scratch = np.empty((4, len(weights) + 1))
        return self._replace(exposure=self.exposure * weights, events=events, counts=counts, scratch=scratch)


class CoxEquations(NamedTuple):
    readmission: RiskSets
    death: RiskSets


def risk_sets(rows: FollowUp, outcome: int) -> RiskSets:
    """`rows` must come latest stop first."""
    times, counts = np.unique(rows.stop[rows.events[outcome]], return_counts=True)
    first, last = (np.searchsorted(times, edge, side="right").astype(np.uint32) for edge in (rows.start, rows.stop))
    entering = np.argsort(first, kind="stable")[::-1][: np.count_nonzero(first)].astype(np.uint32)
    n_stop_later, n_start_later = (
        (len(edge) - np.bincount(edge, minlength=len(times) + 1).cumsum()[:-1]).astype(np.uint32)
        for edge in (last, first)
    )
    exposure, events = rows.at_risk[outcome].astype(float), rows.events[outcome].astype(float)
    return RiskSets(
        first, last, entering, n_stop_later, n_start_later, exposure, events, counts.astype(float), np.empty((4, 0))
    )


@kernel
def cox_equations(model: CoxEquations, eta: Floats, variance: float, moved: int, out: Floats) -> float:
    if moved & 1:
        cox_residuals(model.readmission, eta[0], out[0])
    if moved & 2:
        cox_residuals(model.death, eta[1], out[1])
    return 0.0


@kernel
def cox_residuals(sets: RiskSets, eta: Floats, out: Floats) -> None:
    risk, stopped, started, hazard = sets.scratch[0], sets.scratch[1], sets.scratch[2], sets.scratch[3]
    first, last, entering, events, counts = sets.first, sets.last, sets.entering, sets.events, sets.counts
    n_stop_later, n_start_later = sets.n_stop_later, sets.n_start_later
    exponentiate(eta, sets.exposure, risk)

    # A risk set is the rows that stop later, less those that start later: two running sums.
    stop_sum = start_sum = stopped[0] = started[0] = hazard[0] = 0.0
    for i in range(len(entering)):
        stop_sum += risk[i]
        start_sum += risk[entering[i]]
        stopped[i + 1], started[i + 1] = stop_sum, start_sum
    rest, rest_stopped = risk[len(entering) : len(eta)], stopped[len(entering) + 1 :]
    for i in range(len(rest)):
        stop_sum += rest[i]
        rest_stopped[i] = stop_sum

    total, cancelled = 0.0, False
    for k in range(len(counts)):
        whole = stopped[n_stop_later[k]]
        size = whole - started[n_start_later[k]]
        cancelled |= (size < CANCELLATION * whole) & (counts[k] > 0)
        total += counts[k] / max(size, 1e-300)
        hazard[k + 1] = total
    if cancelled:
        _residuals_without_subtraction(sets, risk, out)
        return
    for i in range(len(eta)):
        out[i] = events[i] - risk[i] * (hazard[last[i]] - hazard[first[i]])


@kernel
def _residuals_without_subtraction(sets: RiskSets, risk: Floats, out: Floats) -> None:
    """The same sums over a binary tree of the event times, for risks that span many orders of magnitude."""
    n = len(sets.counts)
    tree = np.zeros(2 * n + 1)
    for i in range(len(out)):
        _over_span(tree, n + np.int64(sets.first[i]), n + np.int64(sets.last[i]), risk[i])
    for node in range(2, 2 * n):
        tree[node] += tree[node // 2]
    for k in range(n):
        tree[n + k] = sets.counts[k] / max(tree[n + k], 1e-300)
    for node in range(n - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    for i in range(len(out)):
        hazard = _over_span(tree, n + np.int64(sets.first[i]), n + np.int64(sets.last[i]), 0.0)
        out[i] = sets.events[i] - risk[i] * hazard


@kernel
def _over_span(tree: Floats, low: int, high: int, amount: float) -> float:
    """Add `amount` to the nodes that tile the leaves low <= k < high, and return their sum."""
    total = 0.0
    while low < high:
        if low & 1:
            tree[low] += amount
            total += tree[low]
        if high & 1:
            tree[high - 1] += amount
            total += tree[high - 1]
        low, high = (low + 1) // 2, high // 2
    return total
