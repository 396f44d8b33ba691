"""Dated hospital stays as follow-up from each patient's first live discharge. Dates are seconds until the end."""

import numpy as np

from swjm_core.arrays import Flags, Floats, firsts, lasts
from swjm_core.cohort.checks import DIED_FIRST
from swjm_core.cohort.fields import YEAR, read_dates, shared_dates
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.deaths import before_death, check_deaths_at_home, placed_in_stays, read_deaths
from swjm_core.cohort.layouts.follow_up import end_of_follow_up, read_last_contacts, require_an_end
from swjm_core.cohort.layouts.stays import Stays, in_order, known, latest_of, merged, read_stays
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Spans, Timeline, in_pairs, settle
from swjm_core.cohort.times import snap, time_order
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.dates import DAY

OLDEST, VERY_OLD = 120, 105  # years
MASKED, MASKED_AGE = (200, 400), 90.0  # de-identified files move the birth dates of patients over 89 by centuries


def from_admissions(records: Records, layout: Admissions) -> Timeline:
    stays = read_stays(records, layout)
    death = read_deaths(records, layout, stays)
    contact = read_last_contacts(records, layout, stays, death)
    born = read_births(records, layout.birth_date, stays.discharged) if layout.birth_date else None
    require_an_end(layout)
    records.count_events(np.maximum(records.per_patient(~stays.planned) - 1, 0), np.isfinite(death).astype(int))
    records.check()

    stays = before_death(records, in_order(stays), death)
    records.check()
    by_discharge = time_order(stays.patient, stays.discharged)
    order, stays = stays.row[by_discharge], merged(records, layout, stays, by_discharge)[0]
    death = placed_in_stays(stays, death)
    check_deaths_at_home(records, layout, stays, death)

    entry = _first_discharges(records, stays)
    end = end_of_follow_up(records, layout, stays, entry, death, contact)
    stays = _followed(records, stays, entry, end, death)
    spans = _spans(records, stays, entry, np.minimum(end, death), np.isfinite(death) & (death <= end))
    return Timeline(records, settle(records, spans), order, derived_columns(records, stays, born, entry), "days")


def _first_discharges(records: Records, stays: Stays) -> Floats:
    entry, first = np.full(len(records.ids), np.nan), firsts(stays.patient)
    entry[stays.patient[first]] = stays.discharged[first]
    return entry


def _followed(records: Records, stays: Stays, entry: Floats, end: Floats, death: Floats) -> Stays:
    """The stays, up to the end of follow-up, of the patients who came home alive before it."""
    died_first = np.isfinite(death) & (death <= entry)
    too_late = ~died_first & (end <= entry)
    records.exclude(records.rows_of(np.isnan(entry)), "every stay is dated after death")
    records.exclude(records.rows_of(died_first), DIED_FIRST)
    records.exclude(records.rows_of(too_late), "no follow-up after the first discharge")
    followed = ~(died_first | too_late)[stays.patient]
    outside = followed & (stays.admitted > end[stays.patient])
    records.note(stays.row[outside], "Left out {stays} that began after the end of follow-up.")
    return stays.take(followed & ~outside)


def derived_columns(records: Records, stays: Stays, born: Floats | None, entry: Floats) -> dict[str, Column]:
    """The covariates that the dates give."""
    by_stay = {} if born is None else {"age": _ages(records, born, known(entry))[stays.patient]}
    by_stay["length_of_stay"] = (known(stays.discharged) - stays.admitted) / DAY
    columns = {}
    for name, values in by_stay.items():
        unique = f"{name} (from dates)" if records.table.find(name) else name
        columns[unique] = Column(unique, NUMBER, np.full(len(records.table), np.nan))
        columns[unique].values[stays.row] = values
    return columns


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


def read_births(records: Records, column: str, seen: Floats) -> Floats:
    """Each patient's date of birth. One that makes several patients very old is a placeholder. `seen` is by row."""
    born = read_dates(records, column, needed=False, possible=None)
    text = records.table[column].text
    if text is not None and not text.categories.str.contains(r"\d{4}").any():  # the century of a two-digit year
        return latest_of(records, np.where(born > seen, born - 100 * YEAR, born))
    placeholder = shared_dates(records.patient, born, known(seen) - born > VERY_OLD * YEAR)
    records.note(placeholder, f"In '{column}', a date long ago stands for no date; age is missing ({{patients}}).")
    return latest_of(records, born, ~placeholder)


def _ages(records: Records, born: Floats, entry: Floats) -> Floats:
    """Each patient's age in years at the first discharge."""
    age = (entry - born) / YEAR
    masked = (age > MASKED[0]) & (age < MASKED[1])
    impossible = ~masked & ((age < 0) | (age > OLDEST))
    records.note(records.rows_of(masked), "Ages over 200 mask an age above 89, and were set to 90 ({patients}).")
    records.note(records.rows_of(impossible), "The birth date of {patients} is impossible; age is missing.", True)
    return np.where(masked, MASKED_AGE, np.where(impossible, np.nan, age))
