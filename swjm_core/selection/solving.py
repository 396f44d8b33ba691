"""Estimating chosen coefficients without penalty, leaving out by name whatever has no finite estimate."""

from dataclasses import dataclass

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.collinearity import repeated_terms
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import HasLikelihood
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import Root, Start
from swjm_core.monitor import Monitor
from swjm_core.selection.checks import levels_without_events
from swjm_core.selection.roots import EquationRoot
from swjm_core.selection.system import System

RUNAWAY = 12  # no finite coefficient moves a log ratio by this much for each standard deviation


@dataclass(frozen=True, eq=False)
class Solution:
    """A root, which knows only the terms in use, placed among all of a design's terms."""

    root: Root
    mask: Flags  # (2, terms) the coefficients that were estimated
    notes: tuple[str, ...]

    @property
    def theta(self) -> Floats:
        theta = np.zeros(self.mask.shape)
        theta[:, self.mask.any(axis=0)] = self.root.theta
        return theta

    @property
    def start(self) -> Start:
        return self.root.start._replace(theta=self.theta)


def solve(
    design: DesignMatrix,
    wanted: Flags,
    start: Start | None = None,
    priority: Floats | None = None,
    *,
    power: float | None = None,
    for_path: bool = False,
    monitor: Monitor | None = None,
) -> Solution:
    """Estimate the `wanted` coefficients, (2, terms). Of terms that repeat each other, the lowest `priority` stays.

    It maximises the model's likelihood, if it has one, with any frailty `power` held. `for_path` solves the path's own
    equations instead. A search that fails takes nothing out: the root then says that it did not converge.
    """
    monitor, cold = monitor or Monitor(), Start(np.zeros(wanted.shape), FrailtyLaw(0.0))
    mask, notes = estimable(design, wanted, np.zeros(wanted.shape[1]) if priority is None else priority)

    def search(start: Start) -> Root:
        used = np.flatnonzero(mask.any(axis=0))
        if isinstance(design.model, HasLikelihood) and not for_path:
            own_start = start._replace(theta=start.theta[:, used])
            return design.model.maximize(design.exact_terms(used), mask[:, used], own_start, power, monitor.check)
        system = System(design, mask, design.equations("path" if for_path else "exact"), monitor)
        return EquationRoot(system, system.pack(start.theta, start.frailty.variance))

    while True:
        root = search(start or cold)
        if not root.converged and start is not None:
            root = again if (again := search(cold)).converged else root
        diverging = root.diverging | ((np.abs(root.theta) > RUNAWAY) & (not root.converged))
        if not diverging.any():
            return Solution(root, mask, tuple(notes))
        # One at a time, since a term that runs away can take others with it.
        outcome, position = np.unravel_index(np.argmax(np.abs(root.theta) * diverging), root.theta.shape)
        term = np.flatnonzero(mask.any(axis=0))[position]
        mask[outcome, term] = False
        notes.append(
            f"{design.encoding.terms[term]} has no finite estimate for {OUTCOMES[outcome]}, and is left out of that "
            "outcome. Too few events inform it, or it separates them perfectly."
        )


def informed(design: DesignMatrix, keep_eventless: bool = False) -> Flags:
    """(2, terms) the coefficients that events inform: not those of a level without any. A check names such levels."""
    mask = np.outer(design.event_counts.any(axis=1), np.ones(len(design.scale), dtype=bool))
    for level in [] if keep_eventless else levels_without_events(design.cohort, design.name, design.encoding):
        mask[level.outcome, design.encoding.terms.index(level.term)] = False
    return mask


def estimable(
    design: DesignMatrix, wanted: Flags, priority: Floats, keep_eventless: bool = False
) -> tuple[Flags, list[str]]:
    """`wanted` without terms that repeat others, and without levels that have no events, with notes."""
    if not wanted.any():
        return wanted.copy(), []
    mask, names = wanted & informed(design, keep_eventless), design.encoding.terms
    terms = np.flatnonzero(mask.any(axis=0))
    z = design.exact_terms(terms)
    gram = z @ z.T / z.shape[1]
    repeated: set[int] = set()
    for offered in mask:
        by_priority = [k for k in np.argsort(priority[terms], kind="stable") if offered[terms[k]]]
        left_out = terms[repeated_terms(gram, 1e-8, by_priority)]
        offered[left_out] = False
        repeated.update(left_out)
    return mask, [f"{names[j]} is constant or follows from other terms, and is left out." for j in sorted(repeated)]
