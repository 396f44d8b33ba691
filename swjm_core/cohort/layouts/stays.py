"""A table's hospital stays, checked and merged. Dates are seconds since 1970."""

from time import time
from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, firsts
from swjm_core.cohort.checks import NEVER_ADMITTED
from swjm_core.cohort.fields import YEAR, read_dates, read_outcome
from swjm_core.cohort.kinds import Admissions, column_of
from swjm_core.cohort.problems import Check
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import places_in, time_order
from swjm_core.tables.dates import DAY, show_date

LONGEST_OPEN_STAY = 90 * DAY  # an older stay without a discharge date is more likely a gap in the record
LONGEST_STAY = 364 * DAY  # a slip in the year makes any stay longer than this
SHIFTED = 100 * YEAR  # how far dates may run on, where they were moved into the future to hide who the patients are


class Stays(NamedTuple):
    """By patient and date."""

    patient: Ints
    row: Ints
    admitted: Floats
    discharged: Floats  # infinite for a patient who is still in hospital
    planned: Flags
    died: Flags  # marked as ending in death

    def take(self, at: Any) -> "Stays":
        return Stays(*(part[at] for part in self))


def inpatient_rows(records: Records, layout: Admissions) -> Records:
    """Without the visits that are not stays. A row that does not say which it is remains, as a problem."""
    if not layout.inpatient:
        return records
    column = records.table[column_of(layout.inpatient)]
    keep = read_outcome(records.branch(), layout.inpatient, "an inpatient stay") | column.missing
    records.note(~keep, f"Left out {{rows}} that '{column.name}' does not mark as an inpatient stay.")
    records.exclude(records.rows_of(records.per_patient(keep) == 0), NEVER_ADMITTED)
    return records.branch(keep)


def read_stays(records: Records, layout: Admissions) -> Stays:
    """A stay for each row, in the table's order. Call `records.check` before relying on them."""
    admitted = read_dates(records, layout.admitted)
    no = np.zeros(len(admitted), bool)
    if layout.inpatient:
        read_outcome(records, layout.inpatient, "an inpatient stay")
    planned = read_outcome(records, layout.planned, "a planned stay", needed=False) if layout.planned else no
    died = (
        read_outcome(records, layout.died, "death in the stay", needed=isinstance(layout.died, str))
        if layout.died
        else no
    )
    discharged = _discharges(records, layout.discharged, admitted, died)
    timeless = (discharged < admitted) & (discharged == day_of(admitted))  # the same date, with no time of day
    discharged = np.where(timeless, admitted, discharged)

    def dates(at: int) -> tuple[str, str]:
        return show_date(admitted[at]), show_date(discharged[at])

    records.problem(
        discharged < admitted,
        lambda at: "the stay ends on {1}, before it starts on {0}".format(*dates(at)),
        "Correct the row, or check which columns are admission and discharge.",
    )
    records.problem(
        known(discharged) - admitted > LONGEST_STAY,
        lambda at: "the stay lasts a year or more, from {} to {}".format(*dates(at)),
        "Check the year: such a stay swallows the patient's later ones.",
        Check.LONG_STAYS,
    )
    return Stays(records.patient, np.arange(len(admitted)), admitted, discharged, planned, died)


def in_order(stays: Stays) -> Stays:
    return stays.take(time_order(stays.patient, stays.admitted, stays.planned))


def merged(records: Records, layout: Admissions, stays: Stays, by_discharge: Ints) -> tuple[Stays, Ints]:
    """Overlapping stays and transfers become one, with the covariates of the part that ends last.

    `by_discharge` is the stays' positions by patient and discharge. Also returns the whole stay that each is a part of.
    """
    latest = by_discharge[np.maximum.accumulate(places_in(by_discharge))]  # of the stays so far, the one that ends last
    before, after = stays.take(latest[:-1]), stays.take(slice(1, None))
    came_back = before.planned & ~after.planned & (after.admitted > before.discharged)  # no transfer, even on that day
    begins = firsts(stays.patient)
    next_day = _next_day_is_transfer(records, layout, before, after)
    begins[1:] |= (day_of(after.admitted) > before.discharged + DAY * next_day) | came_back
    ends = np.roll(begins, -1)
    later = "" if not np.any(next_day) else " or the next" if layout.transfers else ", or the next in another hospital"
    text = f"Merged {{stays}} that overlap or meet on the same day{later} ({{patients}})."
    records.note(stays.row[~(begins & ends)], text)
    last_part = latest[ends]
    whole = stays.take(begins)._replace(row=stays.row[last_part], discharged=stays.discharged[last_part])
    return whole, np.cumsum(begins) - 1


def _next_day_is_transfer(records: Records, layout: Admissions, before: Stays, after: Stays) -> Flags | bool:
    if layout.transfers or not layout.hospital:
        return layout.transfers == "next day"
    left, entered = (records.table[layout.hospital].labels.codes[stays.row] for stays in (before, after))
    return (left != entered) & (left >= 0) & (entered >= 0)


def possible_dates(admitted: Floats) -> tuple[float, float]:
    """The span in which a discharge, death or last contact can lie: not long before every stay, nor in the future."""
    dated, now = admitted[~np.isnan(admitted)], time()
    if not len(dated):
        return -np.inf, np.inf
    shifted = np.mean(dated > now) > 0.5
    return dated.min() - YEAR, max(dated.max(), now) + (SHIFTED if shifted else YEAR)


def known(seconds: Floats) -> Floats:
    return np.where(np.isinf(seconds), np.nan, seconds)


def day_of(seconds: Floats) -> Floats:
    return np.floor(seconds / DAY) * DAY


def latest_of(records: Records, dates: Floats, among: Flags | bool = True) -> Floats:
    """Each patient's latest date on the rows `among`, or NaN."""
    latest = np.full(len(records.ids), -np.inf)
    dated = ~np.isnan(dates) & among & (records.patient >= 0)
    np.maximum.at(latest, records.patient[dated], dates[dated])
    return known(latest)


def _discharges(records: Records, column: str, admitted: Floats, died: Flags) -> Floats:
    """Infinite for a patient still in hospital when the file was made: a recent, last stay with no discharge date."""
    recent = admitted >= np.fmax.reduce(admitted) - LONGEST_OPEN_STAY
    may_be_open = recent & ~died
    may_be_open[recent] &= admitted[recent] == latest_of(records, admitted, recent)[records.patient[recent]]
    discharged = read_dates(records, column, ~may_be_open, possible_dates(admitted))
    still_in = may_be_open & np.isnan(discharged)
    records.note(still_in, "Took {patients} as still in hospital: a recent last stay has no discharge date.", True)
    return np.where(still_in, np.inf, discharged)
