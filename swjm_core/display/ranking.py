"""A list of patients ranked by risk, with each one's main drivers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.guess.patient_id import guess_row_id
from swjm_core.display.entries import entry
from swjm_core.display.forecast import available_measures, recorded_outcomes
from swjm_core.display.frequencies import value_text
from swjm_core.display.horizons import duration_text
from swjm_core.display.wording import ratio_text
from swjm_core.errors import InputError, require_choice
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.table import Table
from swjm_core.terms.inputs import Input
from swjm_core.words import counted, listed

DRIVERS = 3
LEAST_DRIVER = np.log(1.05)
TITLES = {
    "rank": "Rank",
    "patient": "Patient",
    "row": "Row",
    "readmission_risk": "Readmission risk",
    "death_risk": "Death risk",
    "event_free": "Neither",
    "expected_readmissions": "Expected readmissions",
    "readmission_drivers": "What raises readmission risk",
    "death_drivers": "What raises death risk",
    "unknown": "Unknown",
    "outside_range": "Outside the cohort's range",
}


class PatientList(NamedTuple):
    values: pd.DataFrame  # the model's variables, indexed by file row
    ids: pd.Series | None
    notes: tuple[str, ...]


class Ranking(NamedTuple):
    table: pd.DataFrame  # columns as in TITLES, less those that the list or the model cannot give
    notes: tuple[str, ...]


def read_patients(estimate: Estimate, table: Table, id: str | None = None) -> PatientList:
    """The model's columns of a table. Rows that repeat a patient with the same values count once."""
    if absent := [name for name in estimate.variables if table.find(name) is None]:
        raise InputError(
            f"The list lacks columns that the model uses: {listed(absent, 30)}. Add them, empty where the value is "
            f"unknown. Its columns are {listed(table.columns, 12)}."
        )
    encoding = estimate.encoding.only(estimate.variables)
    values = table.covariates_for(encoding)
    for variable in encoding.inputs:
        if variable.is_text:
            _require_levels(variable, values[variable.name])
    used = {table[name].name for name in estimate.variables}
    notes = [f"Column '{name}' {table[name].remark}." for name in sorted(used) if table[name].remark]
    notes += table.notes
    if id is None and ((id := guess_row_id(table)) is None or id in used):
        return PatientList(values, None, tuple(notes))
    column = table[id]
    ids = pd.Series(column.labels if column.text is None else column.text, values.index)
    repeats = (pd.concat([ids, values], axis=1, ignore_index=True).duplicated() & ids.notna()).to_numpy()
    values, ids = values[~repeats], ids[~repeats]
    if repeats.any():
        notes.append(f"Left out: {counted(repeats.sum(), 'row')} repeating a patient with the same values.")
    if several := ids[ids.duplicated()].nunique():
        notes.append(f"Listed more than once, because their rows differ: {counted(several, 'patient')}.")
    return PatientList(values, ids, tuple(notes))


def _require_levels(variable: Input, values: pd.Series) -> None:
    for row, value in values.dropna().drop_duplicates().items():
        try:
            variable.value_of(value)
        except InputError as error:
            raise InputError(f"Row {row}: {error}") from None


def rank_patients(estimate: Estimate, patients: PatientList, time: float, by: str | None = None) -> Ranking:
    """Highest risk of the outcome `by` first. Above them, unranked, stand any whose risk follow-up cannot give."""
    outcomes, cohort, values = recorded_outcomes(estimate), estimate.description, patients.values
    by = require_choice("The outcome to rank by", by or outcomes[0], outcomes)
    if not 0 < time <= cohort.reliable_follow_up:
        raise InputError(
            f"The time must be above 0 and at most {duration_text(cohort.reliable_follow_up, cohort.time_unit)}: "
            "too few of the cohort's patients were followed for longer."
        )
    risks = estimate.predict(values, [time])
    unknown, outside = values.isna().to_numpy(dtype=bool), _outside(estimate, values)
    table = pd.DataFrame({measure: getattr(risks, measure)[time] for measure in available_measures(estimate)})
    for k, outcome in enumerate(risks.ratios):
        if outcome in outcomes:
            logs = risks.contributions.to_numpy().reshape(len(values), 2, values.shape[1])[:, k]
            table[f"{outcome}_drivers"] = _drivers(estimate, values, np.where(unknown, 0, logs))
    table["unknown"], table["outside_range"] = _marked(values.columns, unknown), _marked(values.columns, outside)
    table.insert(0, "row", values.index)
    if patients.ids is not None:
        table.insert(0, "patient", patients.ids.astype("str").fillna(""))
    risk = table[f"{by}_risk"]
    table.insert(0, "rank", risk.rank(method="min", ascending=False).astype("Int64"))
    order = np.lexsort([-risks.ratios[by], -risk.fillna(2)])
    notes = (*patients.notes, *_notes(unknown, outside, int(risk.isna().sum())))
    return Ranking(table.iloc[order].reset_index(drop=True), notes)


def _outside(estimate: Estimate, values: pd.DataFrame) -> Flags:
    outside = np.zeros(values.shape, dtype=bool)
    for k, (name, column) in enumerate(values.items()):
        outside[:, k] = estimate.encoding[name].outside(column)
    return outside


def _drivers(estimate: Estimate, values: pd.DataFrame, logs: Floats) -> list[str]:
    """For each patient, the values that raise the risk most, with their ratios. Each is worded once."""
    top = np.argsort(-logs, axis=1, kind="stable")[:, :DRIVERS]
    texts = np.full(top.shape, "", dtype=object)
    for k, (name, column) in enumerate(values.items()):
        rows, places = np.nonzero((top == k) & (logs[:, [k]] >= LEAST_DRIVER))
        _, first, codes = np.unique(pd.factorize(column.iloc[rows])[0], return_index=True, return_inverse=True)
        variable, ratios = estimate.encoding[name], np.exp(logs[rows[first], k].clip(max=200))
        pairs = zip(column.iloc[rows[first]], ratios, strict=True)
        worded = [f"{name}: {entry(variable, value).text} (×{ratio_text(ratio)})" for value, ratio in pairs]
        texts[rows, places] = np.array(worded, dtype=object)[codes]
    return ["; ".join(filter(None, row)) for row in texts.tolist()]


def _marked(names: pd.Index, marks: Flags) -> Any:
    texts, own = np.full(len(marks), "", dtype=object), names.to_numpy(dtype=object)
    for row in np.flatnonzero(marks.any(axis=1)):
        texts[row] = "; ".join(own[marks[row]])
    return texts


def _notes(unknown: Flags, outside: Flags, unranked: int) -> list[str]:
    counts = {
        "Less personal, because the cohort's typical value stands in for an unknown one": unknown.any(axis=1).sum(),
        "With a value outside the cohort's range (check it, and its unit)": outside.any(axis=1).sum(),
        "Listed first and unranked, because at their high risk this time lies beyond the cohort's follow-up "
        "(choose a shorter one)": unranked,
    }
    return [f"{text}: {counted(count, 'patient')}." for text, count in counts.items() if count]


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A ranking's table as text under plain titles, without its empty columns."""
    shown = table.astype({"rank": "str"}).fillna({"rank": ""})
    for measure in table.select_dtypes("float"):
        shown[measure] = [value_text(measure, value) for value in table[measure]]
    return shown.loc[:, (shown != "").any()].rename(columns=TITLES)


def template(estimate: Estimate) -> pd.DataFrame:
    """A list to fill in, with one typical patient as an example."""
    variables = estimate.encoding.only(estimate.variables).inputs
    return pd.DataFrame([{"patient id": "example", **{v.name: entry(v, v.typical).text for v in variables}}])
