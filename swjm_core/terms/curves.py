"""A measurement whose effect may bend, as a group of smooth terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.terms.groups import TermGroup
from swjm_core.terms.inputs import Input, Measurement
from swjm_core.terms.privacy import CROWD, crowd_quantiles

KNOTS = 33
TAIL = 0.005  # the share of values beyond each end knot


@dataclass(frozen=True)
class Curve(TermGroup):
    """Each term is tabulated at the knots: straight between them, and flat beyond the first and the last."""

    number: Measurement
    knots: tuple[float, ...]  # rising
    basis: tuple[tuple[float, ...], ...]  # (terms, knots)
    slopes: tuple[float, ...]  # (terms,) per unit, of the straight line nearest to each term in the cohort
    mean: float  # of the measurement in the cohort
    deviation: float

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (self.number,)

    @property
    def terms(self) -> list[str]:
        return [f"{self.name} (curve {k + 1})" for k in range(len(self.basis))]

    @property
    def straight_terms(self) -> list[str]:
        return [self.name]

    def straightened(self) -> Floats:
        return np.array([self.slopes])

    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        values = self.number.read(frame[self.name])
        position = np.interp(values, self.knots, np.arange(len(self.knots)))  # one search serves every term
        below = position.astype(int)
        beyond = position - below
        for term in np.array(self.basis):
            yield term[below] + beyond * np.diff(term, append=term[-1])[below]


def tabulated(number: Measurement, values: Floats, knots: Floats, basis: Floats) -> Curve:
    """The curve with that `basis`, (terms, knots). `values` are the cohort's, without empty ones."""
    held = np.clip(values, knots[0], knots[-1])
    held -= held.mean()
    slopes = [float(np.interp(values, knots, term) @ held / (held @ held)) for term in basis]
    terms = tuple(tuple(term) for term in basis.tolist())
    return Curve(number, tuple(knots.tolist()), terms, tuple(slopes), float(values.mean()), float(values.std()))


def knots_of(ordered: Floats, beyond: float = CROWD) -> Floats:
    """Points across the middle 99% of the sorted values, closer together where those are dense.

    At least `beyond` of the values lie past each end.
    """
    reach = NormalDist().inv_cdf(1 - min(max(TAIL, beyond / len(ordered)), 0.25))
    shares = [NormalDist().cdf(z) for z in np.linspace(-reach, reach, min(KNOTS, len(ordered) // CROWD + 2))]
    return np.unique(crowd_quantiles(ordered, np.array(shares)))


def spline(number: Measurement, values: Floats, bends: int) -> Curve | None:
    """A rising term and up to `bends` ever wavier ones, or None where the values are too alike to bend.

    The rising term is halfway between the value and its rank, which tames a skew, and has variance 1. The bends are
    the smoothest shapes of a cubic P-spline in it. They are uncorrelated with it, and their variances fall with their
    roughness and add up to 1. So one ridge penalty on them is the spline's penalty on second differences.
    """
    ordered = np.sort(values)
    knots = knots_of(ordered, CROWD / 2)  # shrinkage steadies the ends, so they may lie as far out as privacy allows
    distinct = min(len(knots), 1 + int(np.count_nonzero(np.diff(ordered.clip(knots[0], knots[-1])))))
    if distinct < 3:
        return None
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    position = np.mean([_from_0_to_1(knots), _from_0_to_1(ranks.astype(float))], axis=0)
    shapes = np.vstack([position, _smoothest_shapes(position, min(bends, distinct - 2))])

    in_cohort = np.array([np.interp(ordered, knots, shape) for shape in shapes])
    covariance = np.cov(in_cohort, bias=True)
    shapes -= in_cohort.mean(axis=1, keepdims=True)
    along_rising = covariance[0, 1:] / covariance[0, 0]
    shapes[1:] -= np.outer(along_rising, shapes[0])
    shapes[1:] /= np.sqrt(np.trace(covariance[1:, 1:]) - along_rising @ covariance[0, 1:])
    shapes[0] /= np.sqrt(covariance[0, 0])
    return tabulated(number, values, knots, shapes)


def _from_0_to_1(rising: Floats) -> Floats:
    return (rising - rising[0]) / (rising[-1] - rising[0])


def _smoothest_shapes(position: Floats, count: int) -> Floats:
    """(count, positions) from 8 cubic B-splines on [0, 1], each scaled to the same penalty."""
    distance = np.abs(position[:, None] * 5 - np.arange(-1, 7))  # from each B-spline's peak, in knot spacings
    splines = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    differences = np.diff(np.eye(8), 2, axis=0)
    roughness, shapes = np.linalg.eigh(differences.T @ differences)
    bent = slice(2, 2 + count)  # the first two are a constant and a straight line
    return (splines @ (shapes[:, bent] * np.sign(shapes[0, bent])) / np.sqrt(roughness[bent])).T
