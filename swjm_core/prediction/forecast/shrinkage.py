"""The joint frailty model under ridge penalties that the data choose. See (F1) and (F2) in docs/forecast.md."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.frailty.event_times import Observed
from swjm_core.models.frailty.likelihood import Maximum, maximize
from swjm_core.monitor import Monitor

USUAL_VARIANCES = np.array([0.02, 0.005])  # of a rising term's coefficient and of a bend's, before any data
USUAL_WEIGHT = 0.5  # those count as this many well-measured coefficients
COMMON_WEIGHT = 4.0  # and the common variance as this many, in a variable's own
ROUNDS = 12
ALWAYS_BENT = 10  # measurements
HINT = 0.01  # the p-value below which another may bend too
ROUGH = 1.0  # the likelihood's tolerance while the penalties still move. Noise alone gains about 1 for each term.


class _Variances(NamedTuple):
    """A block is one variable's rising or straight terms, or its bends."""

    common: Floats  # (2 outcomes, 2 kinds)
    own: Floats  # (2 outcomes, blocks)


def shrunken_fit(
    data: Observed,
    z: Floats,
    owner: Ints,
    is_bend: Flags,
    variance: float | None,
    power: float | None,
    monitor: Monitor,
) -> Maximum:
    """`z` is (terms, rows), and `owner` gives each term's variable. A frailty `variance` or `power` is held."""
    blocks, block = np.unique(2 * owner + is_bend, return_inverse=True)
    kind = blocks % 2
    common = np.tile(USUAL_VARIANCES, (2, 1))
    variances = _Variances(common, common[:, kind])
    fit = partial(maximize, data, z, variance=variance, power=power, check=monitor.check)
    # A step costs the square of the number of terms, so most of the way is gone without the bends.
    found = fit(np.tile(~is_bend, (2, 1)), penalty=1 / variances.own[:, block], tolerance=ROUGH)
    offered = np.tile(~is_bend | _may_bend(found, z, owner, is_bend)[owner], (2, 1))
    found = fit(offered, found.start, penalty=1 / variances.own[:, block], tolerance=ROUGH + len(z))
    if found.mask.any():
        variances = _chosen_variances(found, variances, block, kind)
    return fit(offered, found.start, penalty=1 / variances.own[:, block], tolerance=1e-4)


def _may_bend(found: Maximum, z: Floats, owner: Ints, is_bend: Flags) -> Flags:
    """(variables,) the measurements with the largest rising effects, and any whose residuals hint at a bend."""
    bends, residuals = z[is_bend], found.point.residuals
    squared_scores = np.square(bends @ residuals.T) / np.maximum(np.square(bends) @ np.square(residuals).T, 1e-300)
    n_variables = owner.max(initial=-1) + 1
    n_bends = np.bincount(owner[is_bend], minlength=n_variables)
    hinted = np.bincount(owner[is_bend], squared_scores.sum(axis=1), n_variables) > chdtri(2 * n_bends, HINT)
    sizes = np.bincount(owner, np.square(found.theta).sum(axis=0), n_variables)
    largest = np.argsort(-np.where(n_bends > 0, sizes, -1.0), kind="stable")[:ALWAYS_BENT]
    return hinted | np.isin(np.arange(n_variables), largest)


def _chosen_variances(found: Maximum, variances: _Variances, block: Ints, kind: Ints) -> _Variances:
    """Raise the marginal likelihood, taking the log-likelihood to be quadratic around this fit."""
    mask, information = found.mask, found.information
    pull = (information + np.diag(1 / variances.own[:, block][mask])) @ found.theta[mask]
    for _ in range(ROUNDS):
        prior = variances.own[:, block][mask]
        covariance = np.linalg.inv(information + np.diag(1 / prior))
        squares, freedom = np.zeros((2, *mask.shape))
        squares[mask] = np.square(covariance @ pull)
        freedom[mask] = 1 - np.diag(covariance) / prior  # from 0, where the prior decides, to 1, where the data do
        squares, freedom = _sums(squares, block, len(kind)), _sums(freedom, block, len(kind))

        relative = variances.own / variances.common[:, kind]
        common = _sums(squares / relative, kind, 2) + USUAL_WEIGHT * USUAL_VARIANCES
        common /= _sums(freedom, kind, 2) + USUAL_WEIGHT
        variances = _Variances(common, (squares + COMMON_WEIGHT * common[:, kind]) / (freedom + COMMON_WEIGHT))
    return variances


def _sums(values: Floats, groups: Ints, size: int) -> Floats:
    return np.array([np.bincount(groups, row, size) for row in values], dtype=float)
