"""Solving the equations without penalty, leaving out by name whatever has no finite estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.collinearity import repeated_terms
from swjm_core.models.catalog import MAX_FRAILTY_VARIANCE, OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.monitor import Monitor
from swjm_core.selection.checks import levels_without_events
from swjm_core.selection.roots import find_root
from swjm_core.selection.system import System

MAX_INFLATION = 1e6  # a coefficient whose slope has flattened by this factor is on its way to infinity


@dataclass(frozen=True, eq=False)
class Refit:
    """What is kept of a solution. Coefficients are standardised, and matrices run over those in `mask`."""

    mask: Flags  # (2, terms) the coefficients that were estimated
    theta: Floats  # (2, terms)
    variance: float
    covariance: Floats
    added_variance: Floats | float  # the part of that diagonal that is caution, not sandwich
    inverse_slope: Floats  # as in `Solution`

    @property
    def errors(self) -> Floats:
        """(2, terms) standard errors, NaN where nothing was estimated."""
        errors = np.full(self.mask.shape, np.nan)
        errors[self.mask] = np.sqrt(np.diag(self.covariance))
        return errors


@dataclass(frozen=True, eq=False)
class Solution:
    """A root, together with the equations that it solves."""

    system: System
    x: Floats
    notes: tuple[str, ...]

    @property
    def mask(self) -> Flags:
        return self.system.mask

    @property
    def theta(self) -> Floats:
        theta = np.zeros(self.mask.shape)
        theta[self.mask] = self.x[: self.system.size]
        return theta

    @property
    def variance(self) -> float:
        return self.system.variance(self.x)

    @cached_property
    def inverse_slope(self) -> Floats:
        """From a change in the equations' values to the change in x. A variance at either bound stays there."""
        moving = self.system.size + (0 < self.variance < MAX_FRAILTY_VARIANCE)
        inverse = np.zeros((len(self.x),) * 2)
        left, values, right = np.linalg.svd(np.nan_to_num(self.system.slope(self.x)[:moving, :moving]))
        inverse[:moving, :moving] = (right.T / np.maximum(values, 1e-14)) @ left.T
        return inverse

    def newton_step(self) -> Floats:
        """The coefficients' own part of `inverse_slope`."""
        return self.inverse_slope[: self.system.size, : self.system.size]

    def covariance(self, seed: int) -> Floats:
        """The sandwich estimate for the standardised coefficients in `mask`, allowing for the estimated variance."""
        if not self.system.size:
            return np.zeros((0, 0))
        bread = self.inverse_slope[: self.system.size]
        return bread @ self.system.score_variance(self.x, seed) @ bread.T

    def refit(self, covariance: Floats, added_variance: Floats | float = 0.0) -> Refit:
        return Refit(self.mask, self.theta, self.variance, covariance, added_variance, self.inverse_slope)


def solve(
    design: DesignMatrix,
    wanted: Flags,
    start: tuple[Floats, float] | None = None,
    priority: Floats | None = None,
    purpose: str | None = None,
    monitor: Monitor | None = None,
) -> Solution:
    """Estimate the `wanted` coefficients, (2, terms). Of terms that repeat each other, the lowest `priority` stays.

    A `purpose` names the equations to solve; without one, the model refines them as far as the root needs.
    """
    theta, variance = start or (np.zeros(wanted.shape), 0.0)
    mask, notes = estimable(design, wanted, np.zeros(wanted.shape[1]) if priority is None else priority)
    while True:
        equations = iter([design.equations(purpose)]) if purpose else design.model.refinements(design.everyone)
        system = System(design, mask, next(equations), monitor or Monitor())
        first = system.pack(theta, variance)
        x, converged = find_root(system, first, equations)
        x[system.size :] *= x[system.size :] > 1e-6  # a variance that only approaches its bound
        solution = Solution(system, x, tuple(notes))
        if not system.size:
            unsettled = () if converged else ("The frailty variance did not settle, so treat its value as rough.",)
            return Solution(system, solution.x, solution.notes + unsettled)
        inflation = np.abs(np.diag(solution.newton_step()) * np.diag(system.safe_slope)[: system.size])
        if converged and inflation.max() < MAX_INFLATION:
            return solution
        drift = np.abs(x - first)[: system.size]
        outcome, term = np.argwhere(mask)[np.argmax(inflation if inflation.max() >= MAX_INFLATION else drift)]
        mask = mask.copy()
        mask[outcome, term] = False
        notes.append(
            f"{design.encoding.terms[term]} has no finite estimate for {OUTCOMES[outcome]}, and is left out of that "
            "outcome. Too few events inform it, or it separates them perfectly."
        )


def estimable(
    design: DesignMatrix, wanted: Flags, priority: Floats, keep_eventless: bool = False
) -> tuple[Flags, list[str]]:
    """`wanted` without terms that repeat others, and without levels that have no events, with notes."""
    mask, names = wanted & (design.event_counts.sum(axis=1) > 0)[:, None], design.encoding.terms
    if not mask.any():
        return mask, []
    eventless = [] if keep_eventless else levels_without_events(design.cohort, design.name)
    for level in eventless:  # the checks before a fit name these
        mask[level.outcome, names.index(level.term)] = False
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
