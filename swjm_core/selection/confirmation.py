"""Asking for evidence before a variable on the path is given a role."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.monitor import Monitor
from swjm_core.selection.path import Path
from swjm_core.selection.refit import Refit, Solution, solve

LEVEL = 0.05
EVENTS_PER_TERM = 4
FEW_PATIENTS = 20


@dataclass(frozen=True, eq=False)
class Confirmation:
    candidates: Refit  # every candidate in both outcomes
    kept: Refit
    unestimated: Flags  # (variables,) a candidate that could not be tested where the path had put it
    joint_p: Floats  # (variables,)
    notes: tuple[str, ...]

    @property
    def unsure(self) -> Flags:
        """(2, terms) the kept variables in both outcomes. One dropped for want of evidence may have an effect."""
        return self.candidates.mask & self.kept.mask.any(axis=0)


def confirm(design: DesignMatrix, path: Path, lam: float, monitor: Monitor) -> Confirmation:
    owner, seed = design.encoding.owner, path.settings.seed
    theta, variance = path.standardized(np.array([lam]))[0], float(path.variances(np.array([lam]))[0])
    always = path.entered < 0
    on_path = always | np.array([np.bincount(owner, row != 0, always.shape[1]) > 0 for row in theta])
    offered, notes = _within_limits(design, on_path, path.entered)
    priority = path.entered.min(axis=0)[owner]

    first = solve(design, offered[:, owner], (theta, variance), priority, monitor=monitor)
    candidates = cautious_refit(first, seed)
    joint_p, outcome_p = _wald_tests(candidates, owner, always.shape[1])
    discovered = always | (false_discovery_control(np.nan_to_num(joint_p, nan=1.0)) <= LEVEL)  # Benjamini-Hochberg
    kept, keep = candidates, always | _supported(outcome_p)
    # Solve again on what is kept. An outcome that then loses its evidence goes too, so roles agree with the intervals.
    while not np.array_equal(wanted := (keep & discovered)[:, owner] & kept.mask, kept.mask):
        last = solve(design, wanted, (kept.theta, kept.variance), priority, monitor=monitor)
        kept = cautious_refit(last, seed)
        notes += last.notes
        keep = always | _supported(_wald_tests(kept, owner, always.shape[1])[1])
    tested = np.array([np.bincount(owner, row, always.shape[1]) > 0 for row in first.mask])
    lost = discovered.any(axis=0) & (np.bincount(owner, kept.mask.any(axis=0), always.shape[1]) == 0)
    return Confirmation(candidates, kept, (on_path & ~tested).any(axis=0) | lost, joint_p, (*first.notes, *notes))


def cautious_refit(solution: Solution, seed: int) -> Refit:
    """The sandwich variance of a flag that few patients inform is far too small: 0 if only one does.

    With an event in c patients on its rarer side, the variance of its log ratio is taken as at least 1 / (c - 1).
    """
    covariance, system = solution.covariance(seed), solution.system
    design, terms, added = system.design, np.flatnonzero(solution.mask.any(axis=0)), np.zeros(system.size)
    for k, (outcome, term) in enumerate(np.argwhere(solution.mask)):
        values = system.z[np.searchsorted(terms, term)]
        high, low = values == values.max(), values == values.min()
        if (high | low).all():
            events = design.model.events[outcome]
            patients = min(len(np.unique(design.model.patient[events & side])) for side in (high, low))
            if patients < FEW_PATIENTS:
                added[k] = max(1 / max(patients - 1, 0.25) / np.ptp(values) ** 2 - covariance[k, k], 0)
    return solution.refit(covariance + np.diag(added), added)


def _within_limits(design: DesignMatrix, on_path: Flags, entered: Floats) -> tuple[Flags, list[str]]:
    """Every candidate for both outcomes, unless an outcome has too few events to carry them all."""
    sizes = np.bincount(design.encoding.owner, minlength=on_path.shape[1])
    offered, notes = np.tile(on_path.any(axis=0), (2, 1)), []
    for outcome, events in enumerate(design.event_counts.sum(axis=1).astype(int).tolist()):
        if 0 < events < EVENTS_PER_TERM * sizes[offered[outcome]].sum():
            order = np.argsort(entered[outcome], kind="stable")
            fits = (sizes * on_path[outcome])[order].cumsum() * EVENTS_PER_TERM <= events
            offered[outcome, order] = on_path[outcome, order] & (fits | (entered[outcome, order] < 0))
            notes.append(
                f"With {events} {OUTCOMES[outcome]}{'s' * (events != 1)}, {offered[outcome].sum()} of the "
                f"{on_path.any(axis=0).sum()} candidates could be tested for that outcome: those that entered for it "
                f"first, at {EVENTS_PER_TERM} events per term."
            )
    return offered, notes


def _wald_tests(refit: Refit, owner: Ints, n_variables: int) -> tuple[Floats, Floats]:
    """p-values per variable: over both outcomes, (variables,), and for each, (2, variables). 1 where untested."""
    outcome, term = np.nonzero(refit.mask)
    estimates = refit.theta[outcome, term]

    def test(chosen: Flags) -> float:
        block, values = refit.covariance[np.ix_(chosen, chosen)], estimates[chosen]
        return float(chdtrc(len(values), values @ np.linalg.lstsq(block, values)[0])) if len(values) else 1.0

    p = np.ones((3, n_variables))
    for variable in np.unique(owner[term]):
        own = owner[term] == variable
        p[:, variable] = test(own), test(own & (outcome == 0)), test(own & (outcome == 1))
    return p[0], p[1:]


def _supported(outcome_p: Floats) -> Flags:
    """Each outcome whose own test passes, or the stronger one if neither does."""
    return (outcome_p < LEVEL) | (outcome_p == outcome_p.min(axis=0))
