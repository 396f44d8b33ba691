"""Kullback-Leibler borrowing for a stratified Cox likelihood. A matched set is a stratum with one risk set.

The borrowed estimate solves U(b) = eta / (1 + eta) U(external), where U is the ordinary score.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.collinearity import repeated_terms
from swjm_core.companions.borrowing.outside import Aligned, unit_notes
from swjm_core.companions.newton import Climb, NewtonStep, climb
from swjm_core.errors import InputError, require_number
from swjm_core.monitor import Monitor
from swjm_core.terms.encoding import Encoding

Etas = float | Sequence[float] | Floats

TOLERANCE = 1e-7  # on the last Newton step, in standard deviations
MAX_ETAS = 200
FLAT = 1e-10  # information this small beside its value at zero coefficients says nothing


def eta_grid(size: int = 10, largest: float = 5.0) -> Floats:
    """The standard grid: from 0 to `largest`, densest near 0."""
    require_number("The number of etas", size, 2, MAX_ETAS, whole=True)
    require_number("The largest eta", largest, 1e-9)
    return largest * (100 ** np.linspace(0, 1, size) - 1) / 99


def checked_etas(etas: Etas | None) -> Floats:
    """Rising, without repeats. None gives the standard grid."""
    if etas is None:
        return eta_grid()
    values = pd.to_numeric(pd.Series(np.ravel(etas)), errors="coerce").to_numpy(dtype=float)
    if not 0 < len(values) <= MAX_ETAS or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"etas must be 1 to {MAX_ETAS} finite numbers of at least 0, such as [0, 1, 5], not {etas!r}.")
    return np.unique(values)


class Point(NamedTuple):
    """The plain log-likelihood and its derivatives at some standardised coefficients."""

    value: float
    score: Floats
    information: Floats


class PartialLikelihood:
    """Breslow's partial likelihood of rows (start, stop], on terms centred within strata and scaled."""

    def __init__(self, x: Floats, start: Floats, stop: Floats, event: Flags, stratum: Ints) -> None:
        if not x.shape[1]:
            raise InputError("There are no covariates. Choose at least one.")
        self.stratum, self.event = np.unique(stratum, return_inverse=True)[1], event
        ranks = np.unique(np.append(start, stop), return_inverse=True)[1].reshape(2, -1)
        places = self.stratum * (ranks.max() + 1) + ranks
        times, self.counts = np.unique(places[1, event], return_counts=True)
        first, last = np.searchsorted(times, places, side="right")
        # Both tile a binary tree of the risk sets, so that no sum needs a subtraction, however uneven the risks.
        self._spans, self._ancestors = _tiles(first, last, len(times)), _ancestors(len(times))
        self.at_risk = last > first
        sizes = np.bincount(self.stratum)
        centred = np.column_stack([v - (np.bincount(self.stratum, v) / sizes)[self.stratum] for v in x.T])
        spread = np.sqrt(np.square(centred).mean(axis=0))
        varies = spread > 1e-11 * np.abs(x).max(axis=0)
        self.scale = np.where(varies, spread, 1.0)
        self.z = centred * (varies / self.scale)

    def at(self, b: Floats) -> Point:
        scores = np.where(self.at_risk, self.z @ b, -np.inf)
        highest = np.full(self.stratum.max() + 1, -1e300)
        np.maximum.at(highest, self.stratum, scores)
        scores -= highest[self.stratum]
        risk = np.exp(np.maximum(scores, -600))
        size = self._ancestors @ (self._spans.T @ risk)
        means = self._ancestors @ (self._spans.T @ (risk[:, None] * self.z)) / size[:, None]
        expected = risk * (self._spans @ (self._ancestors.T @ (self.counts / size)))
        return Point(
            float(scores[self.event].sum() - self.counts @ np.log(size)),
            (self.event - expected) @ self.z,
            (self.z.T * expected) @ self.z - (means.T * self.counts) @ means,
        )

    def require_identified(self, terms: list[str], where: str) -> None:
        """Borrowing leaves the information as it is, so it cannot make up for a term that has none."""
        information = self.at(np.zeros(len(terms))).information / self.counts.sum()
        for term, own in zip(terms, np.diag(information), strict=True):
            if own < FLAT:
                raise InputError(f"'{term}' is constant within every {where}, so it has no estimate. Leave it out.")
        if repeated := repeated_terms(information, FLAT):
            term = terms[repeated[0]]
            raise InputError(f"'{term}' follows from the covariates before it in every {where}. Leave it out.")


def _tiles(first: Ints, last: Ints, n: int) -> sparse.csr_array:
    """(rows, nodes): the nodes that tile each row's risk sets, first <= k < last. Risk set k is the node n + k."""
    size, rows, low, high, pairs = len(first), np.arange(len(first)), first + n, last + n, []
    while (left := low < high).any():
        rows, low, high = rows[left], low[left], high[left]
        pairs += [np.array([rows, low])[:, low % 2 == 1], np.array([rows, high - 1])[:, high % 2 == 1]]
        low, high = (low + 1) // 2, high // 2
    return _marks(np.hstack(pairs), (size, 2 * n))


def _ancestors(n: int) -> sparse.csr_array:
    """(risk sets, nodes): the nodes from each risk set up to the root."""
    nodes = (np.arange(n) + n)[:, None] >> np.arange((2 * n).bit_length())
    return _marks(np.array([np.nonzero(nodes)[0], nodes[nodes > 0]]), (n, 2 * n))


def _marks(pairs: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), shape)


class Fits(NamedTuple):
    """A row per eta."""

    coef: Floats  # (etas, terms) on the original scale
    log_likelihood: Floats  # the plain one
    converged: Flags
    separating: Flags  # (etas, terms) the coefficients that are on their way to infinity


def fit_etas(likelihood: PartialLikelihood, external: Floats, etas: Floats, monitor: Monitor) -> Fits:
    """Solve for rising etas, each from the last finite solution."""
    pull = likelihood.at(external * likelihood.scale).score
    start: Floats = np.zeros(len(external))
    usual, rows = _variances(likelihood.at(start).information), []
    for eta in etas:
        found = _maximise(likelihood, start, eta / (1 + eta) * pull, monitor)
        b, point = found.x, found.point
        separating = _variances(point.information) > 1e6 * usual
        converged = found.converged and not separating.any()
        start = b if converged else start
        rows.append((b / likelihood.scale, point.value, converged, separating))
    return Fits(*map(np.array, zip(*rows, strict=True)))


def _variances(information: Floats) -> Floats:
    values, vectors = np.linalg.eigh(information)
    return np.square(vectors) @ (1 / np.maximum(values, FLAT))


def _maximise(likelihood: PartialLikelihood, start: Floats, pull: Floats, monitor: Monitor) -> Climb[Point]:
    """Maximise l(b) - b'pull. No step moves along a flat direction, or by over 5 standard deviations."""

    def evaluate(b: Floats) -> tuple[float, Point]:
        point = likelihood.at(b)
        return point.value - float(b @ pull), point

    def next_step(b: Floats, point: Point) -> NewtonStep:
        values, vectors = np.linalg.eigh(point.information)
        move = vectors @ (vectors.T @ (point.score - pull) * (values > FLAT) / np.maximum(values, FLAT))
        size = float(np.abs(move).max())
        return NewtonStep(move / max(1.0, size / 5), last=size < TOLERANCE)

    return climb(evaluate, next_step, start, monitor)


@dataclass(frozen=True, eq=False, repr=False)
class BorrowedPath:
    """A fit for each eta. The information is no sampling variance once eta > 0, so only eta 0 has a covariance."""

    coef: pd.DataFrame  # etas by terms, on the original scale
    linear_predictor: pd.DataFrame  # rows by etas, not centred
    log_likelihood: pd.Series  # by eta, without the borrowing term
    converged: pd.Series  # by eta
    covariance: pd.DataFrame | None  # the inverse information at eta 0, if that was fitted and converged
    external: pd.Series  # by term, on our reference levels; NaN where none was given, which borrows as 0
    encoding: Encoding
    scale: pd.Series  # the terms' standard deviations
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([repr(self.coef.round(4)), *self.notes])


def fit_path(
    likelihood: PartialLikelihood,
    x: Floats,
    encoding: Encoding,
    rows: pd.Index,
    external: Aligned,
    etas: Floats,
    risk_set: str,
    notes: Sequence[str],
    monitor: Monitor,
) -> BorrowedPath:
    """Check, fit and label. `risk_set` is what messages call one."""
    likelihood.require_identified(encoding.terms, risk_set)
    fits = fit_etas(likelihood, external.coef.to_numpy(), etas, monitor)
    index, terms = pd.Index(etas, name="eta"), pd.Index(encoding.terms, name="term")
    scale = pd.Series(x.std(axis=0), terms)
    found = [*external.all_notes(encoding.terms), *unit_notes(external.coef * scale)]
    covariance = None
    if etas[0] == 0 and fits.converged[0]:
        information = likelihood.at(fits.coef[0] * likelihood.scale).information
        covariance = pd.DataFrame(np.linalg.inv(information) / np.outer(*[likelihood.scale] * 2), terms, terms)
    return BorrowedPath(
        coef=pd.DataFrame(fits.coef, index, terms),
        linear_predictor=pd.DataFrame(x @ fits.coef.T, rows, index),
        log_likelihood=pd.Series(fits.log_likelihood, index, name="log_likelihood"),
        converged=pd.Series(fits.converged, index, name="converged"),
        covariance=covariance,
        external=external.given.rename_axis("term"),
        encoding=encoding,
        scale=scale,
        notes=(*notes, *found, *_convergence_notes(fits, etas, encoding.terms)),
    )


def _convergence_notes(fits: Fits, etas: Floats, terms: list[str]) -> list[str]:
    if fits.converged.all():
        return []
    where = ", ".join(f"{eta:.3g}" for eta in etas[~fits.converged])
    if names := [terms[k] for k in np.unique(np.nonzero(fits.separating)[1])]:
        return [
            f"Separation at eta {where}: the events are told apart perfectly by {', '.join(names)}, so there is no "
            "finite estimate. Borrow more, merge rare levels, or leave the covariate out."
        ]
    return [f"The fit did not converge at eta {where}. Check the units of the outside coefficients."]
