"""The joint frailty model under ridge penalties that the data choose. See (F1) and (F2) in docs/forecast.md."""

from functools import partial
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.frailty.event_times import Observed
from swjm_core.models.frailty.likelihood import Maximum, maximize
from swjm_core.monitor import Monitor

USUAL_VARIANCES = np.array([0.02, 0.005])  # of a rising term's coefficient and of a bend's, before any data
USUAL_WEIGHT = 0.5  # those count as this many well-measured coefficients
COMMON_WEIGHT = 4.0  # and the common variance as this many, in a variable's own
ROUNDS = 12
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
    everything = np.ones((2, len(z)), dtype=bool)
    # A step costs the square of the number of terms, so most of the way is gone without the bends.
    found = fit(everything & ~is_bend, penalty=1 / variances.own[:, block], tolerance=ROUGH)
    found = fit(everything, found.start, penalty=1 / variances.own[:, block], tolerance=ROUGH + len(z))
    if found.mask.any():
        variances = _chosen_variances(found, variances, block, kind)
    return fit(everything, found.start, penalty=1 / variances.own[:, block], tolerance=1e-4)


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
