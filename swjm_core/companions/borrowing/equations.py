"""The joint frailty model's likelihood with borrowing, and its held-out loss.

Each outcome solves U(own) = share * U(outside), with share = eta / (1 + eta) and U the likelihood's score. So a share
of 0 gives the cohort's own coefficients, and a share of 1 the outside ones. The frailty keeps its own fit's power.
"""

from functools import partial
from typing import NamedTuple, cast

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.design import DesignMatrix
from swjm_core.models.frailty.derivatives import breslow_jumps, point_at
from swjm_core.models.frailty.equations import FrailtyModel
from swjm_core.models.frailty.event_times import observed
from swjm_core.models.frailty.likelihood import TOLERANCE, Maximum, maximize
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import Start
from swjm_core.monitor import Monitor
from swjm_core.selection.solving import RUNAWAY

FOLD_TOLERANCE = 1e-4


class BorrowingProblem(NamedTuple):
    design: DesignMatrix
    mask: Flags  # (2, terms) the coefficients to estimate
    outside: Floats  # (2, terms) standardised
    own: Start  # the fit without borrowing


class _Borrower:
    """Fits to some of the patients. Coefficients run over the terms in use."""

    def __init__(self, problem: BorrowingProblem, copies: Floats | float, lends: Flags, monitor: Monitor) -> None:
        design, self.used = problem.design, np.flatnonzero(problem.mask.any(axis=0))
        self.z, self.mask = design.exact_terms(self.used), problem.mask[:, self.used]
        self.start = problem.own._replace(theta=problem.own.theta[:, self.used])
        self.outside = problem.outside[:, self.used] * lends[:, None]
        self._maximize = partial(
            maximize,
            observed(cast(FrailtyModel, design.model).rows, design.weights * copies),
            self.z,
            variance=None if design.model.estimates_variance else 0.0,
            power=problem.own.frailty.power,
            check=monitor.check,
        )
        there = self._maximize(self.mask & ~lends[:, None], self.start, offset=self.outside @ self.z)
        self.outside_score = there.point.residuals @ self.z.T * lends[:, None] * self.mask

    def fit(self, shares: Floats, start: Start, tolerance: float = TOLERANCE) -> Maximum | None:
        """None if there is no finite solution."""
        found = self._maximize(self.mask, start, tilt=shares[:, None] * self.outside_score, tolerance=tolerance)
        finite = found.converged and not found.diverging.any() and np.abs(found.theta).max(initial=0) < RUNAWAY
        return found if finite else None


def solve_borrowed(problem: BorrowingProblem, etas: Floats, monitor: Monitor) -> tuple[Floats, FrailtyLaw] | None:
    """On the whole cohort, with an eta for each outcome: the coefficients and the frailty, if they are finite."""
    borrower, shares = _Borrower(problem, 1.0, etas > 0, monitor), etas / (1 + etas)
    own = borrower.start.theta
    found = borrower.fit(shares, borrower.start._replace(theta=own + shares[:, None] * (borrower.outside - own)))
    if found is None:
        return None
    theta = np.zeros(problem.mask.shape)
    theta[:, borrower.used] = found.theta
    return theta, found.frailty


def held_out_slopes(
    problem: BorrowingProblem, training: Floats, etas: Floats, lends: Flags, monitor: Monitor
) -> Floats:
    """(etas, 2, 2, terms in use): the coefficients fitted to the `training` patients, then the others' score there.

    That score is the whole cohort's less the training patients', so risk sets stay full. NaN where there is no root.
    """
    design, borrower = problem.design, _Borrower(problem, training, lends, monitor)
    everyone = observed(cast(FrailtyModel, design.model).rows, design.weights)
    start, out = borrower.start, np.full((len(etas), 2, *borrower.mask.shape), np.nan)
    for eta, slopes in zip(etas, out, strict=True):
        if found := borrower.fit(lends * eta / (1 + eta), start, FOLD_TOLERANCE):
            start, predictors = found.start, found.theta @ borrower.z
            whole = point_at(everyone, predictors, breslow_jumps(everyone, predictors, found.means), found.frailty)
            slopes[:] = found.theta, (whole.residuals - found.point.residuals) @ borrower.z.T * borrower.mask
    return out


def held_out_losses(slopes: Floats) -> Floats:
    """(folds, etas, 2) from each fold's `held_out_slopes`: minus the held-out log-likelihood, less its first value.

    The frailty ties the outcomes' likelihoods together, so each outcome's part is its score integrated along the path
    of its coefficients. Without frailty that is the cross-validated partial likelihood.
    """
    usable = np.isfinite(slopes).all(axis=(0, 2, 3, 4))
    theta, score = slopes[:, usable, 0], slopes[:, usable, 1]
    losses = np.full((*slopes.shape[:2], 2), np.nan)
    losses[:, usable] = 0.0
    gains = (np.diff(theta, axis=1) * (score[:, 1:] + score[:, :-1]) / 2).sum(axis=3)
    losses[:, np.flatnonzero(usable)[1:]] = -gains.cumsum(axis=1)
    return losses
