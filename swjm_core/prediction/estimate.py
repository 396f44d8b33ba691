"""A fitted model that can predict. It holds nothing about any one patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.data.encoding import Encoding
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.follow_up import Baselines
from swjm_core.prediction.risks import risk_curves

Times = float | Sequence[float] | Floats
Patients = pd.DataFrame | pd.Series | Mapping[str, Any] | Sequence[Mapping[str, Any]]
MEASURES = ("readmission_risk", "death_risk", "event_free", "expected_readmissions")


@dataclass(frozen=True, eq=False, repr=False)
class Risks:
    """The first four are patients by times, NaN where follow-up gives no answer; `notes` say why."""

    readmission_risk: pd.DataFrame
    death_risk: pd.DataFrame
    event_free: pd.DataFrame
    expected_readmissions: pd.DataFrame
    contributions: pd.DataFrame  # patients by (outcome, variable): log ratios against the average patient
    ratios: pd.DataFrame  # patients by outcome: all of them together, as a ratio
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row per patient and time."""
        return pd.DataFrame({name: getattr(self, name).stack() for name in MEASURES})

    def __repr__(self) -> str:
        return "\n".join([repr(self.table().round(4)), *self.notes])

    def _repr_html_(self) -> str:
        return self.table().round(4)._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """Coefficients are Series over all terms, on the original scale, 0 where a term is left out."""

    model: str
    kind: str  # "confirmed", "penalized" or "unpenalized"
    encoding: Encoding
    alpha: pd.Series
    beta: pd.Series
    covariance: pd.DataFrame  # over the (outcome, term) pairs that were estimated without penalty
    frailty_variance: float
    means: pd.Series  # the average patient
    scale: pd.Series  # standard deviations
    baselines: Baselines
    follow_up: float  # the longest
    time_unit: str | None = None
    first_event_only: bool = False
    notes: tuple[str, ...] = ()

    @property
    def alpha_se(self) -> pd.Series:
        return self._errors("readmission").rename("alpha_se")

    @property
    def beta_se(self) -> pd.Series:
        return self._errors("death").rename("beta_se")

    def _errors(self, outcome: str) -> pd.Series:
        errors = dict(zip(self.covariance.index, np.sqrt(np.diag(self.covariance)), strict=True))
        return pd.Series([errors.get((outcome, term), np.nan) for term in self.alpha.index], self.alpha.index)

    @cached_property
    def variables(self) -> list[str]:
        """The variables that the model uses."""
        used = (self.alpha != 0) | (self.beta != 0)
        return [self.encoding.names[v] for v in np.unique(self.encoding.owner[used.to_numpy()])]

    def summary(self) -> pd.DataFrame:
        """The terms in use, with their coefficients and standard errors."""
        table = pd.concat([self.alpha, self.alpha_se, self.beta, self.beta_se], axis=1).rename_axis("term")
        return table[(self.alpha != 0) | (self.beta != 0)]

    def baseline_hazard(self, times: Times | None = None) -> pd.DataFrame:
        """The average patient's cumulative hazards, by default at every event time. NaN beyond follow-up."""
        curves = self.baselines[:2]
        at = np.union1d(*(curve.times for curve in curves)) if times is None else checked_times(times)
        values = np.array([np.where(curve.supports(at), curve.at(at), np.nan) for curve in curves])
        return pd.DataFrame(values.T, pd.Index(at, name="time"), list(OUTCOMES))

    def predict(self, patients: Patients, times: Times) -> Risks:
        """Risks by each time, with covariates held at the values given. Columns are matched by name."""
        frame, at = as_frame(patients), checked_times(times)
        used = self.encoding.only(self.variables)
        terms = self.alpha.index.get_indexer(used.terms)
        centred = used.encode(frame) - self.means.to_numpy()[terms]
        parts = np.zeros((2, len(used.names), len(frame)))
        for k, term in enumerate(terms):  # term by term, so that one patient's sums do not depend on the batch
            parts[:, used.owner[k]] += np.outer([self.alpha.iloc[term], self.beta.iloc[term]], centred[:, k])
        ratios = np.exp(np.clip(sum(parts.swapaxes(0, 1), np.zeros((2, len(frame)))), -200, 200))

        curves = risk_curves(self.baselines, ratios, self.frailty_variance, MODELS[self.model].accelerates, at)
        curves[:, :, at > self.follow_up * (1 + 1e-12)] = np.nan
        notes = self._gaps(curves, at)
        if self.first_event_only:
            curves[3] = np.nan
            notes.append("Only first readmissions were recorded, so there is no expected number of readmissions.")
        if filled := [name for name in used.names if frame[name].isna().any()]:
            notes.append(f"Missing values of {', '.join(filled)} were taken as the cohort's typical value.")
        columns = pd.MultiIndex.from_product([OUTCOMES, used.names], names=["outcome", "variable"])
        readmission, death, event_free, expected = (
            pd.DataFrame(values, frame.index, pd.Index(at, name="time")) for values in curves
        )
        contributions = pd.DataFrame(parts.reshape(len(columns), len(frame)).T, frame.index, columns)
        total = pd.DataFrame(ratios.T, frame.index, list(OUTCOMES))
        return Risks(readmission, death, event_free, expected, contributions, total, tuple(notes))

    def _gaps(self, curves: Floats, times: Floats) -> list[str]:
        missing = np.isnan(curves[: 3 if self.first_event_only else 4]).any(axis=(0, 1))
        if not missing.any():
            return []
        unit = f" {self.time_unit}" if self.time_unit else ""
        clock = ", on that patient's own clock," if MODELS[self.model].accelerates else ""
        return [f"From {times[missing].min():,.4g}{unit} on, some results lie{clock} beyond the cohort's follow-up."]

    def __repr__(self) -> str:
        info = MODELS[self.model]
        frailty = f", frailty variance {self.frailty_variance:.3g}" if info.estimates_frailty else ""
        table = repr(self.summary().round(4)) if self.variables else "No variable is in the model."
        return "\n".join([f"{info.title}, {self.kind}{frailty}", table, *self.notes])


def as_frame(patients: Patients) -> pd.DataFrame:
    if isinstance(patients, pd.DataFrame):
        return patients
    if isinstance(patients, pd.Series):
        return patients.to_frame().T.infer_objects()
    try:
        single = isinstance(patients, Mapping) and all(np.ndim(value) == 0 for value in patients.values())
        return pd.DataFrame([patients] if single else patients)
    except ValueError:
        raise InputError("Give the patients as a table with a row each, or one patient as a dict.") from None


def checked_times(times: Times) -> Floats:
    values = pd.to_numeric(pd.Series(np.ravel(times)), errors="coerce").to_numpy(dtype=float)
    if not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"Times must be numbers of at least 0, such as [30, 365], not {times!r}.")
    return values
