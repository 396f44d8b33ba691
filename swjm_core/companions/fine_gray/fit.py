"""Elastic-net Fine-Gray regression at one penalty: the risk of one event when another can come first."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, firsts
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.endpoint import Data, Endpoint, from_cohort, from_table, refuse_columns
from swjm_core.companions.fine_gray.solver import WeightedRiskSets, minimise
from swjm_core.display.wording import convergence_text
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Patients, Times, as_frame, checked_times
from swjm_core.words import counted, listed


class FineGrayProblem:
    """An endpoint with the form of its penalty, to be solved at any strength. Its terms are always standardised."""

    def __init__(self, endpoint: Endpoint, l1_ratio: float, standardize: bool) -> None:
        require_number("l1_ratio", l1_ratio, 0, 1)
        require_choice("standardize", standardize, (True, False))
        self.endpoint, self.l1_ratio, self.standardize = endpoint, l1_ratio, standardize
        self.sets, self.z = WeightedRiskSets(endpoint.spells), np.ascontiguousarray(endpoint.terms.z)
        self.units = np.ones(self.z.shape[1]) if standardize else 1 / endpoint.terms.scale

    @cached_property
    def top(self) -> float:
        """The least penalty that removes every term. Ridge has none, so it takes that of a 1% lasso share."""
        slope = (self.sets.event - self.sets.expected(self.sets.at(np.zeros(len(self.z))))) @ self.z / len(self.z)
        return float(np.abs(slope / self.units).max(initial=0)) / max(self.l1_ratio, 0.01)

    def fit(self, penalizer: float, start: Floats | None = None, monitor: Monitor | None = None) -> "FineGrayFit":
        require_number("penalizer", penalizer, 0)
        if penalizer == 0:
            self.endpoint.require_estimable("Use a penalty, or fewer covariates.")
        return FineGrayFit(self, float(penalizer), start, monitor or Monitor())


class FineGrayFit:
    """`coef` is on the original scale: 0 where the penalty removed a term, and NaN where no estimate is finite."""

    def __init__(self, problem: FineGrayProblem, penalizer: float, start: Floats | None, monitor: Monitor) -> None:
        endpoint, sets, z = problem.endpoint, problem.sets, problem.z
        self.endpoint, self.encoding = endpoint, endpoint.terms.encoding
        self.penalizer, self.l1_ratio, self.standardize = penalizer, problem.l1_ratio, problem.standardize
        l1, l2 = penalizer * self.l1_ratio * problem.units, penalizer * (1 - self.l1_ratio) * problem.units**2
        found = minimise(sets, z, l1, l2, np.zeros(len(l1)) if start is None else start, monitor)
        self.standardized, sums = found.x, found.point
        self.log_likelihood, self.iterations = sums.log_likelihood, found.iterations
        self._times, self._shift = sets.times, sums.shift
        self._hazard = np.append(0, np.cumsum(sets.counts / sums.totals))
        self._lost, self.warnings = np.zeros(len(l1), bool), list[str]()
        if not found.converged:
            self.warnings = ["The fit did not converge, so its estimates are not reliable. Use a stronger penalty."]
        elif penalizer == 0 and len(l1):
            information = sets.information(sums, z) + 1e-14 * len(z) * np.eye(len(l1))
            step = np.linalg.solve(information, (sets.event - sets.expected(sums)) @ z)
            self._lost, self.warnings = endpoint.runaway(step)
        self.converged = not self.warnings
        self.notes = (*self.warnings, *endpoint.notes)
        self.n_patients, self.n_events = endpoint.n_patients, endpoint.n_events
        self.n_competing, self.n_nonzero = int(endpoint.spells.competing.sum()), int(np.count_nonzero(found.x))

    @cached_property
    def coef(self) -> pd.Series:
        values = self.standardized / self.endpoint.terms.scale + 0.0  # no negative zeros
        return pd.Series(values, pd.Index(self.encoding.terms, name="term"), name="coef").mask(self._lost)

    @property
    def selected(self) -> list[str]:
        """The variables with a term in the model."""
        return [self.encoding.names[at] for at in np.unique(self.encoding.owner[self.standardized != 0])]

    @np.errstate(over="ignore")
    def summary(self, steps: pd.Series | None = None) -> pd.DataFrame:
        """A row per term. The subdistribution hazard ratio is per unit, or over the term's entry in `steps`."""
        table = self.coef.to_frame()
        table.insert(0, "variable", [self.encoding.names[at] for at in self.encoding.owner])
        ratios = np.exp(self.coef * (1 if steps is None else steps))
        return table.assign(hazard_ratio=ratios, selected=self.standardized != 0)

    def standardise(self, frame: pd.DataFrame) -> Floats:
        return (self.encoding.encode(frame) - self.endpoint.terms.centre) / self.endpoint.terms.scale

    def linear_predictor(self, patients: Patients) -> pd.Series:
        """Against the average patient. NaN if any coefficient is."""
        frame = as_frame(patients)
        eta = self.standardise(frame) @ np.where(self._lost, np.nan, self.standardized)
        return pd.Series(eta, frame.index, name="linear_predictor")

    @np.errstate(over="ignore")
    def risk(self, patients: Patients) -> pd.Series:
        """The subdistribution hazard as a multiple of the average patient's."""
        return np.exp(self.linear_predictor(patients)).rename("risk")

    def cumulative_incidence(self, patients: Patients, times: Times | None = None) -> pd.DataFrame:
        """The chance of the event by each time, (patients, times). The default is every time at which one occurred."""
        eta, at = self.linear_predictor(patients), self._times if times is None else checked_times(times)
        return pd.DataFrame(self._incidence(eta.to_numpy(), at), eta.index, pd.Index(at, name="time"))

    def mean_incidence(self, times: Floats, patients: Any = slice(None)) -> Floats:
        """The mean cumulative incidence of these patients of the fit itself."""
        eta = (self.endpoint.terms.z @ self.standardized)[patients]
        return np.array([self._incidence(eta, at).mean() for at in times[:, None]])

    def _incidence(self, eta: Floats, times: Floats) -> Floats:
        hazard = self._hazard[np.searchsorted(self._times, times, side="right")]
        return -np.expm1(-np.outer(np.exp(np.minimum(eta - self._shift, 300)), hazard))

    def describe(self) -> str:
        state = convergence_text(self.converged, self.iterations)
        return (
            f"Fine-Gray model of {self.endpoint.name} · {counted(self.n_patients, 'patient')} · "
            f"{counted(self.n_events, 'event')}, {self.n_competing:,} competing · penalty {self.penalizer:.3g}, lasso "
            f"share {self.l1_ratio:g} · {self.n_nonzero:,} of {counted(len(self.coef), 'term')} kept · {state}"
        )

    def __repr__(self) -> str:
        table = self.summary().query("selected")[["coef", "hazard_ratio"]]
        shown = [table.to_string(float_format="{:.4g}".format)] if len(table) else []
        return "\n".join([self.describe(), *shown, *self.notes])


def fine_gray_endpoint(
    data: Data,
    time: str | None = None,
    event: str | None = None,
    cause: Any = None,
    covariates: Sequence[str] | None = None,
    *,
    censored: Any = None,
    competing: Any = None,
    entry: str | None = None,
) -> Endpoint:
    """The data of `fit_fine_gray`, checked. Its weights hold only if everyone is followed without a break from 0."""
    if isinstance(data, Cohort):
        refuse_columns(time=time, event=event, censored=censored, competing=competing, entry=entry)
        endpoint = from_cohort(data, "readmission" if cause is None else cause, covariates, competing=True)
    else:
        codes = (1 if cause is None else cause, 0 if censored is None else censored, competing)
        endpoint = from_table(data, time, event, covariates, entry, codes)
    spells, first = endpoint.spells, firsts(endpoint.spells.patient)
    for rows, fault in ((first & (spells.start > 0), "delayed entry"), (~first, "a gap before the first event")):
        if len(patients := spells.ids[np.unique(spells.patient[rows])]):
            raise InputError(
                f"Fine-Gray needs everyone followed without a break from time 0, but there is {fault}"
                + (f" in '{entry}'" if entry else "")
                + f" for {counted(len(patients), 'patient')}: {listed(patients, 3)}. The joint model and the "
                "parametric models allow for that: use one of them."
            )
    return endpoint


def fit_fine_gray(
    frame: Data,
    time: str | None = None,
    event: str | None = None,
    cause: Any = None,
    covariates: Sequence[str] | None = None,
    penalizer: float = 0.1,
    l1_ratio: float = 0.5,
    *,
    standardize: bool = True,
    censored: Any = None,
    competing: Any = None,
    entry: str | None = None,
) -> FineGrayFit:
    """Fit a table with a row per patient, or a cohort, whose `cause` is "readmission" (the default) or "death".

    In a table's `event` column, 0 is `censored`, `cause` is 1 unless given, and one other number is `competing`.
    """
    data = fine_gray_endpoint(
        frame, time, event, cause, covariates, censored=censored, competing=competing, entry=entry
    )
    fit = FineGrayProblem(data, l1_ratio, standardize).fit(penalizer)
    for warning in fit.warnings:
        warnings.warn(warning, stacklevel=2)
    return fit
