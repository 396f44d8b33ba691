"""Tests of groups of coefficients, pooled over imputations by Rubin's rules.

Each test is made twice, with the sandwich variance and with the model's own, and the weaker result counts. The sandwich
is too small where few patients inform a term, and the model's variance is too small where the model is wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.terms.curves import Curve
from swjm_core.terms.encoding import Encoding


def between_imputations(estimates: Floats) -> Floats:
    """What the spread of (imputations, estimates) adds to the covariance of their mean."""
    count, deviations = len(estimates), estimates - estimates.mean(axis=0)
    return deviations.T @ deviations * (1 + 1 / count) / max(count - 1, 1)


def p_values(values: Floats, covariances: Sequence[Floats], test: Ints, n_tests: int) -> Floats:
    """(covariances, tests) that all `values` of a test are 0. `test` says whose each value is, or -1 for nobody's."""
    p, sizes = np.ones((len(covariances), n_tests)), np.bincount(test[test >= 0], minlength=n_tests)
    members = np.argsort(test, kind="stable")[np.count_nonzero(test < 0) :]
    for size in np.unique(sizes[sizes > 0]):  # tests of one size are made together
        own = members[sizes[test[members]] == size].reshape(-1, size)
        blocks = np.array([matrix[own[:, :, None], own[:, None]] for matrix in covariances])
        variances, axes = np.linalg.eigh(np.nan_to_num(blocks))
        along = np.einsum("ctij,ti->ctj", axes, values[own])
        variances = np.abs(variances)  # far from a strong effect's estimate, the observed information turns negative
        informed = variances > 1e-13 * variances.max(axis=2, keepdims=True)
        statistic = np.divide(along**2, variances, out=np.zeros_like(along), where=informed).sum(axis=2)
        p[:, sizes == size] = chdtrc(size, statistic)
    return p


@dataclass(frozen=True, eq=False)
class Evidence:
    """A fit's coefficients, near enough to their solution that leaving some out is a matter of linear algebra."""

    outcome: Ints  # (coefficients,)
    term: Ints
    values: Floats
    least_variance: Floats
    inverse_slope: Floats  # (coefficients, coefficients)
    sandwich: Floats
    model_covariance: Floats

    @property
    def caution(self) -> Floats:
        """(coefficients,) what must be added to the sandwich's diagonal."""
        return np.maximum(self.least_variance - np.diag(self.sandwich), 0)

    def p(self, test: Ints, n_tests: int) -> Floats:
        """Wald tests. `test` is as in `p_values`."""
        cautious = self.sandwich + np.diag(self.caution)
        return p_values(self.values, [cautious, self.model_covariance], test, n_tests).max(axis=0)

    def without(self, gone: Flags) -> "Evidence":
        """What a refit with those coefficients at 0 would give, to first order."""
        out, rest = np.flatnonzero(gone), np.flatnonzero(~gone)
        slope = self.inverse_slope
        gain = slope[np.ix_(rest, out)] @ np.linalg.pinv(slope[np.ix_(out, out)])

        def moved(values: Floats) -> Floats:
            return values[rest] - gain @ values[out]

        return Evidence(
            self.outcome[rest],
            self.term[rest],
            moved(self.values),
            self.least_variance[rest],
            moved(slope[:, rest]),
            moved(moved(self.sandwich).T),
            moved(moved(self.model_covariance).T),
        )


class WaldTests(NamedTuple):
    """p-values for the groups of one fit. 1 where there is nothing to test."""

    joint: Floats  # (groups,)
    bend: Floats  # (groups,) of a curve's terms but the first
    outcome: Floats  # (2, groups)


def wald_tests(evidence: Evidence, encoding: Encoding) -> WaldTests:
    group, n = encoding.owner[evidence.term], len(encoding.groups)
    return WaldTests(
        evidence.p(group, n),
        evidence.p(np.where(bend_terms(encoding)[evidence.term], group, -1), n),
        evidence.p(group + n * evidence.outcome, 2 * n).reshape(2, n),
    )


def bend_terms(encoding: Encoding) -> Flags:
    """(terms,) all of each curve's but the first."""
    curved = np.array([isinstance(group, Curve) for group in encoding.groups], dtype=bool)
    return curved[encoding.owner] & (np.diff(encoding.owner, prepend=-1) == 0)
