"""The curve that a measurement gets in place of a straight term: a quadratic spline, after undoing any skew."""

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.terms.curves import Curve, knots_of, tabulated
from swjm_core.terms.inputs import Measurement

SAMPLE = 500  # evenly spaced quantiles that stand for the cohort


def effect_curve(number: Measurement, values: Floats) -> Curve | None:
    """Up to three uncorrelated terms of variance 1. None if `values`, one per patient, are too alike to bend.

    The first term is the one nearest to a straight line, so the others are the bend.
    """
    ordered = np.sort(values[np.isfinite(values)])
    knots = knots_of(ordered) if len(ordered) else ordered
    if len(knots) < 3:
        return None
    shapes = _quadratic_spline(_without_skew(knots, float(np.median(ordered))))
    sample = ordered[((np.arange(SAMPLE) + 0.5) * len(ordered) / SAMPLE).astype(int)].clip(knots[0], knots[-1])
    in_sample = np.array([np.interp(sample, knots, shape) for shape in shapes])
    means = in_sample.mean(axis=1, keepdims=True)
    directions, sizes, scores = np.linalg.svd(in_sample - means, full_matrices=False)
    rank = min(int((sizes > 1e-6 * sizes[0]).sum()), len(np.unique(sample)) - 1)
    if rank < 2:
        return None
    uncorrelated = (directions[:, :rank] / sizes[:rank]).T @ (shapes - means) * np.sqrt(SAMPLE)
    # Turn them, so that the first takes all that they share with the value, and the second with its square.
    standard = (sample - sample.mean()) / sample.std()
    turn, parts = np.linalg.qr(scores[:rank] @ np.array([standard**power for power in range(1, rank + 1)]).T)
    return tabulated(number, ordered, knots, (turn * np.where(np.diag(parts) < 0, -1, 1)).T @ uncorrelated)


def _without_skew(knots: Floats, median: float) -> Floats:
    """From 0 to 1, by the shifted log that puts the median halfway. It is a straight line where there is no skew."""
    share = (knots - knots[0]) / (knots[-1] - knots[0])
    middle = np.clip((median - knots[0]) / (knots[-1] - knots[0]), share[1], share[-2])
    growth = ((1 - middle) / middle) ** 2 - 1
    return share if abs(growth) < 1e-6 else np.log1p(growth * share) / np.log1p(growth)


def _quadratic_spline(x: Floats) -> Floats:
    """(3, points) two parabolas that join smoothly halfway. That holds a U exactly, and a flat side that then rises."""
    return np.array([x, np.minimum(x - 0.5, 0) ** 2, np.maximum(x - 0.5, 0) ** 2])
