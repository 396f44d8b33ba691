"""The columns that start switched off: they give an outcome away, identify a person, or say nothing."""

import re

import numpy as np

from swjm_core.cohort.guess.names import DEATH, HISTORY, READMISSION
from swjm_core.cohort.screening.endpoints import other_endpoints
from swjm_core.cohort.screening.identifiers import identifies
from swjm_core.cohort.screening.leaks import COUNTER, ENOUGH, GLANCE, by_comparison, counts_rows, numbers
from swjm_core.cohort.spans import Timeline
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.notes import Note
from swjm_core.tables.spelling import words

OUTCOME = re.compile(
    rf"\b({DEATH}|expired?|surviv\w+|vital status|follow ?up (time|days|months|years)|futime|censor\w*)\b"
    rf"|^((n|num|total|any|number of) )?{READMISSION}$|\breadmi\w+"
)


def screen(timeline: Timeline) -> dict[str, str]:
    """The reason for each candidate that should start switched off."""
    spans = timeline.spans
    off = {name: why for name, column in timeline.candidates.items() if (why := _on_its_own(column, timeline))}
    columns = [column for name, column in timeline.candidates.items() if name not in off and name not in timeline.made]
    if columns and len(spans.source) >= ENOUGH:
        off |= dict(by_comparison(columns, spans))
        off = dict(other_endpoints(columns, spans)) | off
    for column in columns:
        said = words(column.name)
        if column.name not in off and OUTCOME.search(said) and not HISTORY.search(said):
            off[column.name] = "is named like an outcome, which is not known in advance"
    return {name: off[name] for name in timeline.candidates if name in off}


def switched_off_notes(off: dict[str, str]) -> list[Note]:
    return [Note(f"Column '{name}' is switched off: it {reason}.") for name, reason in off.items()]


def _on_its_own(column: Column, timeline: Timeline) -> str:
    spans = timeline.spans
    if column.kind == DATE:
        return "holds dates"
    glance = numbers(column, spans.source[:GLANCE])
    if not np.fmin.reduce(glance) < np.fmax.reduce(glance):
        values = timeline.carry_forward(column)[0]
        values = np.where(values.codes < 0, np.nan, values.codes) if column.kind == CATEGORY else values
        if np.isnan(values).all():
            return "is empty"
        if np.nanmin(values) == np.nanmax(values) and not (column.kind == CATEGORY and np.isnan(values).any()):
            return "has only one value"
    if column.name in timeline.made:
        return ""
    if column.kind != CATEGORY:
        if re.search(r"(date|\bdt)\b", words(column.name)) and np.fmin.reduce(glance) >= 10_000:
            return "looks like dates saved as numbers"
        if counts_rows(glance, spans.patient[:GLANCE]):
            return COUNTER
    return identifies(column, timeline.records.patient)
