"""A cohort made ready for one model: standardised terms, in an order that only the data decide."""

from collections import deque
from collections.abc import Iterator
from copy import copy

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.follow_up import FollowUp
from swjm_core.models.heavy_users import bounded_weights
from swjm_core.models.interface import MODEL_TYPES, Equations
from swjm_core.terms.encoding import Encoding, encoding_of


class DesignMatrix:
    """Coefficients called `theta` are (2, terms) on this standardised scale."""

    def __init__(self, cohort: Cohort, model: str, frailty: bool, always_walk: bool = False) -> None:
        """The frailty is dropped where the data cannot inform its variance, unless `always_walk`."""
        self.cohort, self.name, self.encoding, self.n = cohort, model, encoding_of(cohort), cohort.n_patients
        kind = MODEL_TYPES[model]
        rows = follow_up(cohort)
        units = kind.covariate_rows(cohort.first_rows, cohort.n_rows)
        self._values, self._units = cohort.covariates, units
        signature = _signature(rows)
        unit_signature, fingerprint = signature[units], np.zeros(len(units))
        for values in self._standardize():
            fingerprint += values * (values * unit_signature).sum()

        self.patients = _patient_order(cohort, signature, units, fingerprint * (2 + unit_signature))
        rows = rows._replace(patient=np.argsort(self.patients)[rows.patient])
        order = kind.unit_order(rows.take(units), rows.patient[units])
        self._units = units[order]
        for values in self.z:
            values[:] = values[order]
        rows = rows.take(np.lexsort((rows.patient, -rows.stop)))
        self.weights = bounded_weights(cohort)[self.patients]
        self.model = kind(rows, frailty and (shows_frailty(cohort) or always_walk), self.weights)
        self.event_counts = np.array([np.bincount(rows.patient, flags, self.n) for flags in rows.events])

    def _standardize(self) -> Iterator[Floats]:
        """Fill `z` and its description, and yield each term in double precision on the way."""
        p = len(self.encoding.terms)
        # Single precision halves the path's memory traffic. Refits and `score` take `exact_terms`.
        self.z: Floats = np.empty((p, len(self._units)), dtype=np.float32)
        self.centre, self.scale, self.average_patient = np.empty(p), np.empty(p), np.empty(p)
        self.varies = np.empty(p, dtype=bool)
        for j, column in enumerate(self.encoding.columns(self._values)):
            self.average_patient[j] = column[self.cohort.first_rows].mean()
            values = column[self._units]
            self.centre[j] = values.mean()
            values -= self.centre[j]
            spread = np.sqrt(np.square(values).mean())
            self.varies[j] = spread > 1e-12 * abs(self.centre[j])
            self.scale[j] = spread if self.varies[j] else 1.0
            values *= self.varies[j] / self.scale[j]
            self.z[j] = values
            yield values

    def with_terms(self, encoding: Encoding) -> "DesignMatrix":
        """The same patients and units, in the same order, with other terms."""
        other = copy(self)
        other.encoding = encoding
        deque(other._standardize(), maxlen=0)
        return other

    def with_values(self, covariates: pd.DataFrame) -> "DesignMatrix":
        """A copy whose `exact_terms` come from another version of the cohort's covariates, on the same scale."""
        other = copy(self)
        other._values = covariates
        return other

    @property
    def average_terms(self) -> Floats:
        """(terms,) the average patient on the standardised scale."""
        return (self.average_patient - self.centre) / self.scale

    def equations(self, purpose: str, copies: Floats | float = 1.0) -> Equations:
        """With each patient counted `copies` times their weight."""
        return self.model.equations(self.weights * copies, purpose)

    def exact_terms(self, terms: Ints) -> Floats:
        """These rows of `z` in double precision. `terms` must rise."""
        z, wanted = np.empty((len(terms), len(self._units))), {term: k for k, term in enumerate(terms)}
        for owner in np.unique(self.encoding.owner[terms]):
            columns = self.encoding.groups[owner].columns(self._values)
            for j, column in enumerate(columns, np.searchsorted(self.encoding.owner, owner)):
                if j in wanted:
                    z[wanted[j]] = (column[self._units] - self.centre[j]) * (self.varies[j] / self.scale[j])
        return z

    def first_units(self) -> Ints:
        """The unit that holds each patient's first covariates."""
        return np.flatnonzero(np.isin(self._units, self.cohort.first_rows))

    def terms_of(self, variables: tuple[str, ...]) -> Ints:
        return np.flatnonzero(np.isin(self.encoding.owner, [self.encoding.names.index(name) for name in variables]))


def shows_frailty(cohort: Cohort) -> bool:
    """Only patients with more than one event tell how much frailties vary."""
    events = np.bincount(cohort.patient, cohort.readmission + 1.0 * cohort.death)
    return bool(events.max() > 1) and not cohort.first_event_only


def follow_up(cohort: Cohort) -> FollowUp:
    at_risk = np.array([cohort.can_be_readmitted, np.ones(cohort.n_rows, dtype=bool)])
    events = np.array([cohort.readmission, cohort.death]) & at_risk
    return FollowUp(cohort.patient, cohort.start.astype(float), cohort.stop.astype(float), events, at_risk)


def _signature(rows: FollowUp) -> Floats:
    """A scrambled number per row that depends on its events and on the ranks of its times, so not on their unit."""
    start, stop = np.unique(np.append(rows.start, rows.stop), return_inverse=True)[1].reshape(2, -1)
    return np.sin(1 + 0.7548776662 * start + 2.3247179572 * stop + np.array([0.9, 2.1]) @ rows.events)


def _patient_order(cohort: Cohort, signature: Floats, units: Ints, fingerprint: Floats) -> Ints:
    """Latest exit first; then by outcomes; then by covariates.

    The fingerprint Z Z' signature is the same whatever the columns' order, names, units or signs.
    """
    outcomes = np.bincount(cohort.patient, signature)
    return np.lexsort((np.bincount(cohort.patient[units], fingerprint), outcomes, -cohort.stop[cohort.last_rows]))
