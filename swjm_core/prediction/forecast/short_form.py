"""Leaving off the form whatever adds almost nothing to the two scores."""

import numpy as np
from scipy.special import softmax

from swjm_core.arrays import Flags, Floats, Ints

ACTING_SHARES = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0])  # of the variables that have any effect
ACTING_PRIOR = np.array([1, 1, 1, 1, 1, 1, 24])  # clinicians record what matters, so most often all of it does
SHARE_OF_SCORE = 0.002  # of a score's variance between patients that may be lost
SHARE_OF_ERROR = 0.02  # or, if that is more, this share of its own squared error


def chances_of_effect(theta: Floats, covariance: Floats, prior: Floats, owner: Ints) -> Floats:
    """(variables,) the chance that each has any effect, if an unknown share of them has none. See (F3).

    `theta` and `covariance` are the posterior's, and `prior` the variances behind it, all over the same coefficients.
    """
    log_factors = []
    for variable in np.unique(owner):
        own = np.flatnonzero(owner == variable)
        precision = np.linalg.inv(covariance[np.ix_(own, own)])
        from_data, pull = precision - np.diag(1 / prior[own]), precision @ theta[own]
        # The fewer variables act, the larger each effect must be to make up the same variance.
        log_factors.append([_log_bayes_factor(from_data, pull, prior[own] / share) for share in ACTING_SHARES])
    with np.errstate(divide="ignore"):
        acting, idle = (
            np.log(ACTING_SHARES) + np.reshape(log_factors, (-1, len(ACTING_SHARES))),
            np.log1p(-ACTING_SHARES),
        )
    either = np.logaddexp(acting, idle)
    return np.exp(acting - either) @ softmax(either.sum(axis=0) + np.log(ACTING_PRIOR))


def _log_bayes_factor(precision: Floats, pull: Floats, variances: Floats) -> float:
    """For an effect drawn with these variances, against none."""
    both = precision + np.diag(1 / variances)
    return float(pull @ np.linalg.solve(both, pull) - np.linalg.slogdet(both * variances)[1]) / 2


def earning_terms(
    theta: Floats, errors: Floats, covariance: Floats, owner: Ints, chances: Floats, forced: Flags
) -> Flags:
    """(terms,) those of the variables that stay. They go one at a time, and the rest take over what they can.

    `theta` is (2, terms), `errors` the mean squared error of each score, and `covariance` that of the terms.
    """
    allowed = np.maximum(SHARE_OF_SCORE * (theta @ covariance * theta).sum(axis=1), SHARE_OF_ERROR * errors) + 1e-300
    precision, theta, lost = np.linalg.inv(_invertible(covariance)), theta.copy(), np.zeros(2)
    kept = np.ones(len(owner), dtype=bool)
    optional = [np.flatnonzero(owner == variable) for variable in np.unique(owner[~forced])]
    while optional:
        # What the others cannot explain of a variable's terms has the inverse of their precision as its covariance.
        shifts = [np.linalg.solve(precision[np.ix_(terms, terms)], theta[:, terms].T) for terms in optional]
        losses = np.array(
            [(theta[:, terms] * shift.T).sum(axis=1) for terms, shift in zip(optional, shifts, strict=True)]
        )
        # Keeping an effect that is not there does as much harm as dropping one that is.
        losses *= np.array([2 * chances[owner[terms[0]]] - 1 for terms in optional])[:, None]
        least = int(np.argmin((losses / allowed).sum(axis=1)))
        if ((lost := lost + np.maximum(losses[least], 0)) > allowed).any():
            break
        terms = optional.pop(least)
        theta -= (precision[:, terms] @ shifts[least]).T
        precision -= precision[:, terms] @ np.linalg.solve(precision[np.ix_(terms, terms)], precision[terms])
        kept[terms] = False
    return kept


def projection(covariance: Floats, kept: Flags) -> Floats:
    """(terms, terms) from any coefficients to those of the kept terms that give the nearest score."""
    steady, out = _invertible(covariance), np.zeros_like(covariance)
    out[kept] = np.linalg.solve(steady[np.ix_(kept, kept)], steady[kept])
    return out


def _invertible(covariance: Floats) -> Floats:
    return covariance + 1e-6 * np.eye(len(covariance))
