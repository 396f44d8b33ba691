"""Dated hospital stays as follow-up from each patient's first live discharge. Dates are seconds until the end."""

import re

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, firsts, lasts
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.follow_up import end_of_follow_up
from swjm_core.cohort.layouts.stays import YEAR, Stays, known, latest_of, read_stays
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Spans, Timeline, in_pairs, settle
from swjm_core.cohort.times import snap
from swjm_core.tables.column import CATEGORY, NUMBER, Column
from swjm_core.tables.dates import DAY
from swjm_core.words import listed

MASKED_AGE = 90.0  # de-identified files move the birth dates of patients over 89 by centuries
PLANNED = re.compile(r"(elective|planned|scheduled)\b", re.IGNORECASE)


def from_admissions(records: Records, layout: Admissions) -> Timeline:
    stays, death, order = read_stays(records, layout)
    entry = np.full(len(records.ids), np.nan)
    first = np.flatnonzero(firsts(stays.patient))
    entry[stays.patient[first]] = stays.discharged[first]
    end = end_of_follow_up(records, layout, stays, entry, death)

    died_first = np.isfinite(death) & (death <= entry)
    records.exclude(records.rows_of(np.isnan(entry)), "every stay is dated after death")
    records.exclude(records.rows_of(died_first), "died in the first stay")
    too_late = ~died_first & (end <= entry)
    records.exclude(records.rows_of(too_late), "no follow-up after the first discharge")
    followed = ~(died_first | too_late)[stays.patient]
    outside = followed & (stays.admitted > end[stays.patient])
    records.note(stays.row[outside], "Left out {stays} that began after the end of follow-up.")
    stays = stays.take(followed & ~outside)

    spans = _spans(records, stays, entry, np.minimum(end, death), death <= end)
    if layout.planned is None:
        _point_out_planned(records, stays.row[~firsts(stays.patient)])
    derived = {"length_of_stay": _at_stays(records, stays, (known(stays.discharged) - stays.admitted) / DAY)}
    if layout.birth_date is not None:
        ages = _ages(records, layout.birth_date, known(entry))
        derived = {"age": _at_stays(records, stays, ages[stays.patient])} | derived
    names = {name: f"{name} (from dates)" if records.table.find(name) else name for name in derived}
    candidates = {names[name]: Column(names[name], NUMBER, values) for name, values in derived.items()}
    return Timeline(records, settle(records, spans), order, candidates, "days")


def planned_codes(column: Column) -> tuple[str, ...]:
    """The values that say in words that a stay was planned."""
    few = column.kind == CATEGORY and len(column.labels.categories) <= 20
    return tuple(filter(PLANNED.match, column.labels.categories)) if few else ()


def _point_out_planned(records: Records, readmissions: Ints) -> None:
    for column in records.table.columns.values():
        if codes := planned_codes(column):
            advice = "To count only unplanned ones, choose that column as the planned stay."
            said = f"The readmissions include {{stays}} marked {listed(codes)} in '{column.name}'. {advice}"
            shareable = "The readmissions include {stays} marked as planned."
            records.note(readmissions[column.labels[readmissions].isin(codes)], said, True, shareable)


def _spans(records: Records, stays: Stays, entry: Floats, end: Floats, dies: Flags) -> Spans:
    """After each stay, the time at home and then the next stay. Both carry this stay's covariates."""
    first = firsts(stays.patient)
    planned = np.flatnonzero(~first & stays.planned)
    records.note(stays.row[planned], "Did not count {stays} as readmissions, being planned.")
    readmitted = np.roll(~first & ~stays.planned, -1)
    (seconds,) = snap(_next_stays(stays, entry, end).ravel())  # two stops for each stay
    has_length = firsts(seconds)
    has_length[::2] |= first
    return in_pairs(stays.patient, stays.row, seconds / DAY, has_length, readmitted, dies[stays.patient])


def _next_stays(stays: Stays, entry: Floats, end: Floats) -> Floats:
    """(stays, 2) seconds from entry until the patient's next admission and next discharge, or else until the end."""
    last = np.flatnonzero(lasts(stays.patient))
    entry, end = entry[stays.patient], end[stays.patient]
    seconds = np.empty((len(entry), 2))
    for part, dates in zip(seconds.T, (stays.admitted, stays.discharged), strict=True):
        upcoming = np.roll(dates, -1)
        upcoming[last] = np.inf
        np.subtract(np.minimum(upcoming, end, out=upcoming), entry, out=part)
    return seconds


def _ages(records: Records, column: str, entry: Floats) -> Floats:
    """Each patient's age in years at the first discharge."""
    age = (entry - latest_of(records, records.dates(column, needed=False))) / YEAR
    records.check()
    text = records.table[column].text
    if text is not None and not text.categories.str.contains(r"\d{4}").any():
        age %= 100  # the century of a two-digit year
    masked, impossible = age > 200, (age < 0) | (age > 120) & (age <= 200)
    records.note(records.rows_of(masked), "Ages over 200 mask an age above 89, and were set to 90 ({patients}).")
    records.note(records.rows_of(impossible), "The birth date of {patients} is impossible; age is missing.", True)
    return np.where(masked, MASKED_AGE, np.where(impossible, np.nan, age))


def _at_stays(records: Records, stays: Stays, values: Floats) -> Floats:
    spread = np.full(len(records.table), np.nan)
    spread[stays.row] = values
    return spread
