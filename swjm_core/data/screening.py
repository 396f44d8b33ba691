"""Which columns start switched off, and why: they give the outcome away, identify a patient, or say nothing."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.data.cells import ID_NAME
from swjm_core.data.column import CATEGORY, DATE, Column
from swjm_core.data.notes import Note
from swjm_core.data.propose import DEATH, HISTORY, READMISSION
from swjm_core.data.spans import Spans, Timeline, firsts, lasts
from swjm_core.data.spelling import words

GLANCE = 2000  # rows on which suspects are found, before the whole table confirms them
ENOUGH = 12  # rows, below which a match could well be chance
MOST_LEVELS = 50
COUNTER = "numbers each patient's rows, so it follows from the outcome"
PERSONAL = re.compile(r"\b(\w*name|initials|address|street|phone|telephone|e ?mail|zip|zipcode|post(al)? ?code|dob)\b")
OUTCOME = re.compile(
    rf"\b({DEATH}|expired?|surviv\w+|vital status|follow ?up (time|days|months|years)|futime|censor\w*)\b"
    rf"|^((n|num|total|any|number of) )?{READMISSION}$|\breadmi\w+"
)


def screen(timeline: Timeline) -> dict[str, str]:
    """The reason for each candidate that should start switched off."""
    spans = timeline.spans
    off = {name: why for name, column in timeline.candidates.items() if (why := _on_its_own(column, spans))}
    columns = [column for name, column in timeline.candidates.items() if name not in off]
    if columns and len(spans.source) >= ENOUGH:
        off |= dict(_by_comparison(columns, spans))
    for column in columns:
        said = words(column.name)
        if column.name not in off and OUTCOME.search(said) and not HISTORY.search(said):
            off[column.name] = "is named like an outcome, which is not known in advance"
    return {name: off[name] for name in timeline.candidates if name in off}


def switched_off_notes(off: dict[str, str]) -> list[Note]:
    return [Note(f"Column '{name}' is switched off: it {reason}.") for name, reason in off.items()]


def _on_its_own(column: Column, spans: Spans) -> str:
    said, patients = words(column.name), int(firsts(spans.patient).sum()) if column.kind == CATEGORY else 0
    if column.kind == DATE:
        return "holds dates"
    glance = _numbers(column, spans.source[:GLANCE])
    if not np.fmin.reduce(glance) < np.fmax.reduce(glance):
        values = _numbers(column, spans.source)
        if np.isnan(values).all():
            return "is empty"
        if np.nanmin(values) == np.nanmax(values) and not (column.kind == CATEGORY and np.isnan(values).any()):
            return "has only one value"
    if ID_NAME.search(said):
        return "is named like an identifier"
    levels = len(pd.unique(glance))
    if PERSONAL.search(said) and levels > min(20, len(pd.unique(spans.patient[:GLANCE])) / 2):
        return "could identify a patient"
    if column.kind == CATEGORY:
        levels = len(column.values.categories)
        crowded = levels > MOST_LEVELS or levels > max(10, patients / 2)
        return f"has {levels:,} different values, like an identifier or free text" if crowded else ""
    if _counts_rows(glance, spans.patient[:GLANCE]):
        return COUNTER
    if levels >= ENOUGH and (glance % 1 == 0).all():
        if len(column.values) >= 30 and levels > 0.3 * len(glance) and _is_numbering(column.values):
            return "numbers the rows"
        if glance.min() >= 1e7 and levels >= len(pd.unique(spans.patient[:GLANCE])) and (glance % 10 > 0).any():
            return "holds long whole numbers, like an identifier or a date"
    return ""


def _counts_rows(values: Floats, patient: Ints) -> bool:
    """Whether it starts near 1 and goes up by one from row to row, even if some patients' first rows are absent."""
    first = firsts(patient)
    steps = np.diff(values)[~first[1:]]
    return len(steps) >= 5 and bool((steps == 1).mean() > 0.9 and (values[first] <= 2).mean() > 0.5)


def _is_numbering(values: Floats) -> bool:
    return bool(np.ptp(values) == len(values) - 1 and len(pd.unique(values)) == len(values))


def _numbers(column: Column, rows: Ints) -> Floats:
    """Values to compare. Categories are numbered as they appear, so two spellings of one grouping are equal."""
    if column.kind != CATEGORY:
        return column.values[rows]
    codes = column.values.codes[rows]
    return np.where(codes < 0, np.nan, pd.factorize(codes)[0])


def _giveaways(spans: Spans) -> dict[str, Floats]:
    """What a column must not mirror, by the reason to give."""
    first = firsts(spans.patient)
    own = np.cumsum(first) - 1
    earlier = spans.readmissions_before()
    total = np.bincount(own, spans.readmission)[own]
    return {
        COUNTER: np.arange(len(own)) - np.flatnonzero(first)[own],
        "counts the readmissions so far, so it follows from the outcome": earlier,
        "counts the readmissions up to this one, so it follows from the outcome": (earlier + spans.readmission),
        "is the length of the interval, which gives the outcome away": spans.stop - spans.start,
        "repeats the end time": spans.stop,
        "repeats the start time": spans.start,
        "is the length of follow-up, which is not known in advance": spans.stop[lasts(own)][own],
        "is the patient's total of readmissions, which is not known in advance": total,
        "is the patient's number of rows, which is not known in advance": np.bincount(own)[own],
        "shows which rows end in readmission": spans.readmission,
        "shows which rows end in death": spans.death,
        "shows which rows end in an event": spans.readmission | spans.death,
        "shows who is readmitted": total > 0,
        "shows who dies": spans.death[lasts(own)][own],
    }


def _standard(rows: list[Floats]) -> Floats:
    """Each row centred and of length 1, so that products are correlations. Missing values sit at the centre."""
    values = np.array(rows, dtype=float)
    seen = np.isfinite(values)
    values[~seen] = 0
    values /= np.abs(values).max(axis=1, keepdims=True) + 1e-300
    values -= values.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    values[~seen] = 0
    return values / (np.sqrt((values**2).sum(axis=1, keepdims=True)) + 1e-12)


def _by_comparison(columns: list[Column], spans: Spans) -> Iterator[tuple[str, str]]:
    giveaways = _giveaways(spans)
    reasons, targets = list(giveaways), list(giveaways.values())
    glances = [_numbers(column, spans.source[:GLANCE]) for column in columns]
    standard = _standard([*(target[:GLANCE] for target in targets), *glances])
    alike = np.abs(standard[len(targets) :] @ standard.T) > 0.999
    flags = {reason: target for reason, target in giveaways.items() if target.dtype == bool}
    for at, column in enumerate(columns):
        for other in np.flatnonzero(alike[at, : len(targets) + at]):
            twin = columns[other - len(targets)] if other >= len(targets) else None
            against = _numbers(twin, spans.source) if twin else targets[other]
            pair = _standard([_numbers(column, spans.source), against])
            if abs(pair[0] @ pair[1]) > (1 - 1e-7 if twin else 0.999):
                yield column.name, f"duplicates '{twin.name}'" if twin else reasons[other]
                break
        else:
            for reason in (reason for reason, flag in flags.items() if _tells(glances[at], flag[:GLANCE])):
                if _tells(_numbers(column, spans.source), flags[reason]):
                    yield column.name, reason
                    break


def _tells(values: Floats, outcome: np.ndarray) -> bool:
    """Whether a few codes, or merely having a value, give the outcome away."""
    if min(outcome.sum(), (~outcome).sum()) < 5:
        return False
    present = ~np.isnan(values)
    if present.sum() >= 20 and outcome.mean() < 0.75 and outcome[present].all():
        return True
    if not present.all() and ((present == outcome).all() or (present != outcome).all()):
        return True
    if len(set(values[:40][present[:40]])) > 8:
        return False
    yes, no = (set(pd.unique(np.nan_to_num(values[side], nan=np.inf))) for side in (outcome, ~outcome))
    return len(yes | no) <= 8 and not yes & no
