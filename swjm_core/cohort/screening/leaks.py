"""Columns that mirror the outcome, or another column, whatever they are called."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints, firsts, lasts
from swjm_core.cohort.spans import Spans
from swjm_core.tables.column import CATEGORY, Column

GLANCE = 2000  # rows on which suspects are found, before the whole table confirms them
ENOUGH = 12  # rows, below which a match could well be chance
WIDE = 300  # columns
COUNTER = "numbers each patient's rows, so it follows from the outcome"


def counts_rows(values: Floats, patient: Ints) -> bool:
    """Whether it starts near 1 and goes up by one from row to row, even if some patients' first rows are absent."""
    first = firsts(patient)
    steps = np.diff(values)[~first[1:]]
    return len(steps) >= 5 and bool((steps == 1).mean() > 0.9 and (values[first] <= 2).mean() > 0.5)


def numbers(column: Column, rows: Ints) -> Floats:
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


def by_comparison(columns: list[Column], spans: Spans) -> Iterator[tuple[str, str]]:
    """Suspects are found among the first patients, and only they are checked against everyone."""
    head = spans.take(slice(np.searchsorted(spans.patient, spans.patient[:GLANCE][-1], side="right")))
    early, whole = _giveaways(head), cache(lambda: _giveaways(spans))
    glances, reasons = [numbers(column, head.source) for column in columns], list(early)
    standard = _standard([*early.values(), *glances])
    # A matrix product leaves its threads spinning on the cores that the next step needs. Only a wide table repays it.
    own = standard[len(early) :]
    alike = np.abs(own @ standard.T if len(own) > WIDE else np.vecdot(own[:, None], standard)) > 0.999
    flags = [reason for reason, target in early.items() if target.dtype == bool]

    def likeness(column: Column, other: Floats) -> float:
        pair = _standard([numbers(column, spans.source), other])
        return abs(pair[0] @ pair[1])

    def findings(at: int, column: Column) -> Iterator[str]:
        for reason in (reasons[other] for other in np.flatnonzero(alike[at, : len(early)])):
            if likeness(column, whole()[reason]) > 0.999:
                yield reason
        for twin in (columns[other] for other in np.flatnonzero(alike[at, len(early) :][:at])):
            if likeness(column, numbers(twin, spans.source)) > 1 - 1e-7:
                yield f"duplicates '{twin.name}'"
        for reason in _told(glances[at], {reason: early[reason] for reason in flags}):
            yield from _told(numbers(column, spans.source), {reason: whole()[reason]})

    for at, column in enumerate(columns):
        if reason := next(findings(at, column), None):
            yield column.name, reason


def _told(values: Floats, outcomes: dict[str, Any]) -> Iterator[str]:
    """The outcomes that a few codes, or merely having a value, give away."""
    present = ~np.isnan(values)
    known = np.count_nonzero(present)
    codes, distinct = pd.factorize(values, use_na_sentinel=False) if len(set(values[present][:40])) <= 8 else (0, ())
    for reason, outcome in outcomes.items():
        events, both = np.count_nonzero(outcome), np.count_nonzero(outcome & present)
        if min(events, len(values) - events) < 5:
            continue
        by_presence = (both == known >= 20 and events < 0.75 * len(values)) or (
            not both and events + known == len(values)
        )
        if by_presence or (1 < len(distinct) <= 8 and not (np.bincount(codes, outcome) % np.bincount(codes)).any()):
            yield reason
