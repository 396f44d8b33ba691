"""Resampled versions of a whole model, behind the intervals of its risks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.design import DesignMatrix
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE, POWER_RANGE, FrailtyLaw
from swjm_core.prediction.uncertainty import N_DRAWS, Draws, curve_times
from swjm_core.selection.refit import Refit, least_variances
from swjm_core.selection.solving import Solution


class Resample(NamedTuple):
    multipliers: Floats  # (patients,) how many times each counts
    theta: Floats  # (2, terms) standardised
    frailty: FrailtyLaw


def patient_multipliers(rng: np.random.Generator, n: int) -> Floats:
    """Exponential, so that no resample loses an event."""
    multipliers = rng.standard_exponential(n)
    return multipliers / multipliers.mean()


def moved_frailty(frailty: FrailtyLaw, change: Floats) -> FrailtyLaw:
    """After a small `change` in log v and the power. It is taken as a share of v, since near 0 log v has no bounds."""
    variance = np.clip(frailty.variance * (1 + change[0]), 0, MAX_FRAILTY_VARIANCE)
    return FrailtyLaw(float(variance), float(np.clip(frailty.power + change[1], *POWER_RANGE)))


def resamples_of(design: DesignMatrix, solution: Solution, refit: Refit, seed: int) -> Iterator[Resample]:
    """Each takes one Newton step from the solution, and adds the doubt that comes of rare flags and missing values."""
    mask, influence, rng = solution.mask, solution.root.influence(), np.random.default_rng(seed)
    added = np.diag(np.maximum(least_variances(design, mask) - np.square(influence[:-2]).sum(axis=1), 0))
    here, there = refit.mask[mask], mask[refit.mask]  # the coefficients that both fits have
    added[np.ix_(here, here)] += refit.imputation_covariance[np.ix_(there, there)]
    variances, axes = np.linalg.eigh(added)
    spread = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    for _ in range(N_DRAWS):
        multipliers = patient_multipliers(rng, design.n)
        change, theta = influence @ (multipliers - 1), solution.theta
        theta[mask] += change[:-2] + spread @ rng.standard_normal(len(spread))
        yield Resample(multipliers, theta, moved_frailty(solution.root.frailty, change[-2:]))


def draws_of(
    design: DesignMatrix, theta: Floats, frailty: FrailtyLaw, baselines: Baselines, resamples: Iterable[Resample]
) -> Draws:
    """Give each of the resamples, which lie around `theta` and `frailty`, baselines of its own.

    `baselines` are the estimate's. The draws' coefficients are on the original scale, over all the design's terms.
    """
    used = np.flatnonzero(theta.any(axis=0))
    z = design.exact_terms(used) - design.average_terms[used, None]
    own_baselines = design.model.baseline_resampler(z, theta[:, used], frailty, [curve_times(c) for c in baselines])
    drawn = [
        (one.theta, *one.frailty, *own_baselines(one.multipliers, one.theta[:, used], one.frailty)) for one in resamples
    ]
    coefficients, variance, power, *curves = map(np.array, zip(*drawn, strict=True))
    return Draws(coefficients / design.scale, variance, power, tuple(curve.astype(np.float32) for curve in curves))
