"""What a patient's known values say about the unknown ones, taking the terms to be jointly normal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.terms.encoding import Encoding

STEADYING = 0.05  # the share added to each term's variance, so that near-twins do not give wild guesses
FARTHEST = 20  # standard deviations at which a known term is held: one that never varied would lie infinitely far out


def unknown_terms(encoding: Encoding, patients: pd.DataFrame) -> Flags:
    """(patients, terms) where an input that the term needs is unknown."""
    unknown = {own.name: own.unknown(patients[own.name]) for own in encoding.inputs}
    by_group = [np.any([unknown[own.name] for own in group.inputs], axis=0) for group in encoding.groups]
    return np.reshape(by_group, (len(encoding.groups), len(patients))).T[:, encoding.owner].astype(bool)


class Moments(NamedTuple):
    """Of some patients' terms."""

    mean: Floats  # (terms,)
    covariance: Floats  # (terms, terms)

    @classmethod
    def of(cls, values: Floats, unknown: Flags) -> "Moments":
        """Each pair of terms counts the rows in which both are known. Both arguments are (rows, terms)."""
        mean = values.sum(axis=0, where=~unknown) / np.maximum((~unknown).sum(axis=0), 1)
        seen = np.where(unknown, 0, values - mean)
        if not unknown.any():
            return cls(mean, seen.T @ seen / max(len(seen), 1))
        known = 1.0 - unknown
        pairs = seen.T @ seen / np.maximum(known.T @ known, 1)
        scale = np.outer(*[_deviations(pairs)] * 2)
        variances, axes = np.linalg.eigh(pairs / scale)  # pairs from different rows need not fit together
        return cls(mean, (axes * np.maximum(variances, 0)) @ axes.T * scale)


def filled_in(values: Floats, unknown: Flags) -> Floats:
    """`values` with each unknown one guessed from the rest of its row, by the moments of all the rows."""
    return Guesser(Moments.of(values, unknown)).filled(values, unknown) if unknown.any() else values


class Guesser:
    def __init__(self, moments: Moments) -> None:
        self._mean, covariance = moments
        self._deviations = _deviations(covariance)
        correlation = covariance / np.outer(self._deviations, self._deviations)
        self._precision = np.linalg.inv(correlation + STEADYING * np.eye(len(covariance)))

    def filled(self, values: Floats, unknown: Flags) -> Floats:
        """`values`, (rows, terms), with each unknown term at its mean given the row's known ones."""
        z = np.where(unknown, 0, np.clip((values - self._mean) / self._deviations, -FARTHEST, FARTHEST))
        for rows, terms in _patterns(unknown):
            pulls = self._precision[terms] @ z[rows].T
            z[np.ix_(rows, terms)] = -np.linalg.solve(self._precision[np.ix_(terms, terms)], pulls).T
        return np.where(unknown, self._mean + z * self._deviations, values)

    def doubt(self, coefficients: Floats, unknown: Flags) -> Floats:
        """(rows, 2, 2) a square root of the covariance that the unknown terms leave in the two scores."""
        covariances = np.zeros((len(unknown), 2, 2))
        for rows, terms in _patterns(unknown):
            own = (coefficients * self._deviations)[:, terms]
            covariances[rows] = own @ np.linalg.solve(self._precision[np.ix_(terms, terms)], own.T)
        variances, axes = np.linalg.eigh(covariances / (1 + STEADYING))
        return (axes * np.sqrt(np.maximum(variances, 0))[:, None]) @ axes.swapaxes(1, 2)


def _deviations(covariance: Floats) -> Floats:
    deviations = np.sqrt(np.diag(covariance))
    return np.where(deviations > 0, deviations, 1.0)


def _patterns(unknown: Flags) -> Iterator[tuple[Ints, Ints]]:
    """The rows that lack the same terms, with those terms."""
    lacking = np.flatnonzero(unknown.any(axis=1))
    keys = pd.Series([row.tobytes() for row in np.packbits(unknown[lacking], axis=1)], dtype=object)
    for same in keys.groupby(keys, sort=False).indices.values():
        yield lacking[same], np.flatnonzero(unknown[lacking[same[0]]])
