"""Concordance up to a time: Uno's for death, and Wolbers' for first readmission with death competing."""

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.metrics import with_interval
from swjm_core.jit import kernel


def concordance(seen: Outcome, risk: Floats, time: float, folds: Ints | None = None) -> dict[str, float]:
    """How often a patient with the event by `time` has a higher `risk` than one still waiting for it, or dead by then.

    With `folds`, pairs come from one fold.
    """
    status, rows = seen.at(time), seen.rows
    strata = np.zeros(seen.n, dtype=int) if folds is None else folds
    rank = np.unique(risk, return_inverse=True)[1]
    lead, pairs = np.zeros((2, seen.n))
    for stratum in np.unique(strata):
        own = strata == stratum
        cases = np.flatnonzero(own & status.case)
        dead = np.flatnonzero(own & (seen.event_step < status.steps) & ~status.case)
        waiting, steps, mass = own[rows.patient], seen.event_step[cases], status.weight[cases]
        # A control serves the cases at steps [first, last). One at risk weighs as much as the case does.
        for who, first, last, weight, case_weight in (
            (rows.patient[waiting], seen.enters[waiting], (seen.leaves - seen.ends)[waiting], 1.0, mass**2),
            (dead, seen.event_step[dead], np.full(len(dead), len(seen.times)), status.weight[dead], mass),
        ):
            edges, who = np.append(first, last), np.tile(who, 2)
            signed = np.outer([1, -1], np.broadcast_to(weight, len(first))).ravel()
            as_case = case_weight * _sweep(edges, rank[who], signed, steps, rank[cases], seen.n)
            as_control = -signed * _sweep(steps, rank[cases], case_weight, edges - 1, rank[who], seen.n)
            lead += np.bincount(cases, as_case[0], seen.n) - np.bincount(who, as_control[0], seen.n)
            pairs += np.bincount(cases, as_case[1], seen.n) + np.bincount(who, as_control[1], seen.n)
    if pairs.sum() <= 0:
        return with_interval("concordance", np.nan, np.nan)
    somers = lead.sum() / pairs.sum()
    return with_interval("concordance", (1 + somers) / 2, seen.spread(lead - somers * pairs) / pairs.sum())


def _sweep(steps: Ints, ranks: Ints, weights: Floats, query_steps: Ints, query_ranks: Ints, size: int) -> Floats:
    """(2, queries): among points up to each query's step, the weight ranked below it less that above, and the total."""
    order, queries = np.argsort(steps, kind="stable"), np.argsort(query_steps, kind="stable")
    out = np.empty((2, len(queries)))
    out[:, queries] = _sorted_sweep(
        steps[order], ranks[order], weights[order], query_steps[queries], query_ranks[queries], size
    )
    return out


@kernel
def _sorted_sweep(steps: Ints, ranks: Ints, weights: Floats, query_steps: Ints, query_ranks: Ints, size: int) -> Floats:
    tree, tied, out = np.zeros(size + 1), np.zeros(size), np.empty((2, len(query_steps)))  # a Fenwick tree over ranks
    point, total = 0, 0.0
    for query in range(len(query_steps)):
        while point < len(steps) and steps[point] <= query_steps[query]:
            node = ranks[point] + 1
            while node <= size:
                tree[node] += weights[point]
                node += node & -node
            tied[ranks[point]] += weights[point]
            total += weights[point]
            point += 1
        node, below = query_ranks[query], 0.0
        while node > 0:
            below += tree[node]
            node -= node & -node
        out[0, query], out[1, query] = 2 * below + tied[query_ranks[query]] - total, total
    return out
