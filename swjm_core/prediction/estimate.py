"""A fitted model that can predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import InputError, require_choice, write_file
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.risks import MEASURES
from swjm_core.prediction.caseload import INTERVAL_PARTS, Caseload
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.parameters import Parameters
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.words import counted

MOST_QUESTIONS = 10

Times = float | Sequence[float] | Floats
Patients: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Risks:
    """The first four are patients by times, NaN where follow-up gives no answer; `notes` say why."""

    readmission_risk: pd.DataFrame
    death_risk: pd.DataFrame
    event_free: pd.DataFrame
    expected_readmissions: pd.DataFrame
    contributions: pd.DataFrame  # patients by (outcome, variable or history): log ratios against the average patient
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
class Estimate(Parameters):
    """A fitted model, and what can be asked of it."""

    def summary(self) -> pd.DataFrame:
        """The terms in use, with their coefficients and standard errors."""
        table = pd.concat([self.alpha, self.alpha_se, self.beta, self.beta_se], axis=1).rename_axis("term")
        return table[(self.alpha != 0) | (self.beta != 0)]

    def effect(self, variable: str, values: Sequence[Any] | Floats) -> pd.DataFrame:
        """A row per value: each outcome's log ratio against the variable's typical value, with 95% limits."""
        group = self.encoding.group(require_choice("The variable", variable, self.encoding.names))
        index = pd.Index(np.ravel(values), name=variable)
        terms = self.encoding.only([variable]).encode(
            pd.DataFrame({variable: [self.encoding[variable].typical, *index]})
        )
        changes = terms[1:] - terms[0]
        columns: dict[str, Floats] = {}
        for k, outcome in enumerate(OUTCOMES):
            log_ratio = changes @ self.coefficients[k, self.encoding.terms_of(variable)]
            margin = Z_95 * self.errors(k, group, changes)
            columns |= {outcome: log_ratio, f"{outcome}_low": log_ratio - margin, f"{outcome}_high": log_ratio + margin}
        return pd.DataFrame(columns, index)

    def baseline_hazard(self, times: Times | None = None) -> pd.DataFrame:
        """The average patient's cumulative hazards, by default at every event time. NaN beyond follow-up."""
        curves = self.baselines[:2]
        at = np.union1d(*(curve.times for curve in curves)) if times is None else checked_times(times)
        values = np.array([np.where(curve.supports(at), curve.at(at), np.nan) for curve in curves])
        return pd.DataFrame(values.T, pd.Index(at, name="time"), list(OUTCOMES))

    def predict(self, patients: Patients, times: Times, history: History | None = None) -> Risks:
        """Risks by each time, with covariates held at the values given. Columns are matched by name."""
        frame, at = as_frame(patients), checked_times(times)
        caseload = Caseload(self, frame, history)
        curves, parts = _answered(caseload).curves(at), caseload.contributions(at.max())
        readmission, death, event_free, expected = (
            pd.DataFrame(values, frame.index, pd.Index(at, name="time")) for values in curves
        )
        columns = pd.MultiIndex.from_product([OUTCOMES, caseload.bars], names=["outcome", "variable"])
        contributions = pd.DataFrame(parts.reshape(len(columns), len(frame)).T, frame.index, columns)
        logs = sum(parts.swapaxes(0, 1), np.zeros((2, len(frame))))  # bar by bar, so the batch has no say in a sum
        total = pd.DataFrame(np.exp(logs.clip(-200, 200)).T, frame.index, list(OUTCOMES))
        notes = (*_questions(caseload, frame), *self._notes(frame, np.delete(curves, list(caseload.questions), 1), at))
        return Risks(readmission, death, event_free, expected, contributions, total, notes)

    def intervals(self, patients: Patients, times: Times, history: History | None = None) -> pd.DataFrame:
        """A row per measure, patient and time: the estimate and its difference from the first patient's.

        The 95% limits allow for the baselines, the frailty, each variable's effect on both outcomes, and any unknown
        value. Only the forecast's allow for the variables that were left out. A penalised estimate has none.
        """
        frame, at = as_frame(patients), checked_times(times)
        table = _answered(Caseload(self, frame, history)).intervals(at).reshape(-1, len(INTERVAL_PARTS))
        index = pd.MultiIndex.from_product([MEASURES, frame.index, at], names=["measure", "patient", "time"])
        return pd.DataFrame(table, index, list(INTERVAL_PARTS))

    def percentiles(self, patients: Patients, time: float) -> pd.DataFrame:
        """Patients by outcome: the percentage of the cohort whose risk by about that time is lower."""
        frame = as_frame(patients)
        return pd.DataFrame(Caseload(self, frame).percentiles(checked_times(time)[0]), frame.index, list(OUTCOMES))

    def scored(self, **results: Any) -> "Estimate":
        """This estimate with those fields of its `Scorecard` filled in."""
        return replace(self, scorecard=self.scorecard._replace(**results))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, without patient rows or ids. `load_model` opens it."""
        write_file(path, model_bytes(self))

    def _notes(self, frame: pd.DataFrame, curves: Floats, times: Floats) -> tuple[str, ...]:
        notes = []
        if (missing := np.isnan(curves[: 3 if self.first_event_only else 4]).any(axis=(0, 1))).any():
            unit = f" {self.time_unit}" if self.time_unit else ""
            clock = "" if MODELS[self.model].can.give_hazard_ratios else ", on that patient's own clock,"
            notes.append(
                f"From {times[missing].min():,.4g}{unit} on, some results lie{clock} beyond the cohort's follow-up."
            )
        if self.first_event_only:
            notes.append("Only first readmissions were recorded, so there is no expected number of readmissions.")
        if not self.description.n_deaths:
            notes.append("The cohort held no deaths, so a death risk of 0 says nothing about this patient.")
        if unknown := [own.name for own in self.in_use[0].inputs if own.unknown(frame[own.name]).any()]:
            averaged = self.background.first_moments is not None
            fate = "averaged over, given the known ones" if averaged else "taken as the cohort's typical value"
            notes.append(f"Unknown values of {', '.join(unknown)} were {fate}.")
        return tuple(notes)

    def __repr__(self) -> str:
        info = MODELS[self.model]
        frailty = f", frailty variance {self.frailty_variance:.3g}" if info.can.estimate_frailty else ""
        table = repr(self.summary().round(4)) if self.variables else "No variable is in the model."
        return "\n".join([f"{info.title}, {self.kind}{frailty}", table, *self.notes])


def _answered(caseload: Caseload) -> Caseload:
    """In a list, a patient with a doubtful value is left blank. Where that leaves nobody, the question is an error."""
    if caseload.questions and len(caseload.questions) == caseload.n_patients:
        raise InputError(" ".join(caseload.questions[0]))
    return caseload


def _questions(caseload: Caseload, frame: pd.DataFrame) -> list[str]:
    asked = sorted(caseload.questions.items())
    notes = [f"No forecast for patient {frame.index[at]}: {' '.join(own)}" for at, own in asked[:MOST_QUESTIONS]]
    rest = len(asked) - MOST_QUESTIONS
    return notes + [f"Likewise for {counted(rest, 'more patient')}."] * (rest > 0)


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
