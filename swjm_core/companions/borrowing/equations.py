"""The joint frailty model's equations with borrowing, and their held-out loss.

Each outcome solves U(own) = share * U(outside), with share = eta / (1 + eta). The outside score keeps the other
outcome's coefficients and the frailty variance as they stand, so a share of 1 gives the outside coefficients exactly.
"""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import Equations
from swjm_core.monitor import Monitor
from swjm_core.selection.roots import find_root
from swjm_core.selection.system import System

RUNAWAY = 12  # no finite coefficient moves a log hazard by this much for each standard deviation


class BorrowingProblem(NamedTuple):
    design: DesignMatrix
    mask: Flags  # (2, terms) the coefficients to estimate
    outside: Floats  # (2, terms) standardised
    own: tuple[Floats, float]  # the coefficients and the frailty variance without borrowing


class BorrowingSystem(System):
    def __init__(self, problem: BorrowingProblem, equations: Equations, monitor: Monitor) -> None:
        super().__init__(problem.design, problem.mask, equations, monitor)
        self.shares = np.zeros(2)
        self.held_variance: float | None = None
        self._outside = self.eta(self.pack(problem.outside, 0.0))

    def _value(self, equations: Equations, eta: Floats, variance: float, out: Floats, bounded: bool) -> Floats:
        value = super()._value(equations, eta, variance, out, bounded)
        for outcome in np.flatnonzero(self.shares):
            swapped, own = eta.copy(), np.flatnonzero(self.outcome == outcome)
            swapped[outcome] = self._outside[outcome]
            value[own] -= self.shares[outcome] * super()._value(equations, swapped, variance, out, bounded)[own]
        if self.held_variance is not None:
            value[self.size :] = self.held_variance - variance
        return value

    def finite_root(self, start: Floats) -> Floats | None:
        """With a handful of deaths the variance may not settle. It is then held where it started."""
        for held in (None, self.variance(start))[: 1 + self.has_variance]:
            self.held_variance = held
            x, converged = find_root(self, start)
            if converged and np.abs(x[: self.size]).max(initial=0) < RUNAWAY:
                return x
        return None


def solve_borrowed(problem: BorrowingProblem, etas: Floats, monitor: Monitor) -> tuple[Floats, float, bool]:
    """On the whole cohort, with an eta for each outcome: the coefficients, the variance, and whether they converged."""
    system = BorrowingSystem(problem, problem.design.equations("close"), monitor)
    system.shares = etas / (1 + etas)
    own, variance = problem.own
    start = own + system.shares[:, None] * (problem.outside - own)
    x, converged = find_root(system, system.pack(start, variance))
    theta = np.zeros(own.shape)
    theta[problem.mask] = x[: system.size]
    variance = system.variance(x)
    return theta, variance * (variance > 1e-6), converged and np.abs(theta).max() < RUNAWAY


def held_out_slopes(
    problem: BorrowingProblem, training: Floats, etas: Floats, lends: Flags, monitor: Monitor
) -> Floats:
    """(etas, 2, 2, terms): the coefficients fitted to the `training` patients, then the held-out patients' score there.

    That score is the whole cohort's less the training patients', so risk sets stay full. NaN where there is no root.
    """
    design = problem.design
    system = BorrowingSystem(problem, design.equations("rough", training), monitor)
    whole, part = (System(design, problem.mask, design.equations("rough", w), monitor) for w in (1.0, training))
    start, out = system.pack(*problem.own), np.zeros((len(etas), 2, *problem.mask.shape))
    for eta, found in zip(etas, out, strict=True):
        system.shares = lends * eta / (1 + eta)
        if (x := system.finite_root(start)) is not None:
            start = x
            found[:, problem.mask] = np.array([x, (whole.value(x) - part.value(x)) * design.n])[:, : system.size]
        else:
            found[:] = np.nan
    return out


def held_out_losses(slopes: Floats) -> Floats:
    """(folds, etas, 2) from each fold's `held_out_slopes`: minus the held-out log-likelihood, less its first value.

    The frailty equations come from no likelihood, so each outcome's score is integrated along the path of its
    coefficients. Without frailty that is the cross-validated partial likelihood.
    """
    usable = np.isfinite(slopes).all(axis=(0, 2, 3, 4))
    theta, score = slopes[:, usable, 0], slopes[:, usable, 1]
    losses = np.full((*slopes.shape[:2], 2), np.nan)
    losses[:, usable] = 0.0
    gains = (np.diff(theta, axis=1) * (score[:, 1:] + score[:, :-1]) / 2).sum(axis=3)
    losses[:, np.flatnonzero(usable)[1:]] = -gains.cumsum(axis=1)
    return losses
