"""A table's hospital stays and deaths, checked and merged. Dates are seconds since 1970."""

from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, firsts, lasts
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import places_in, time_order
from swjm_core.tables.dates import DAY, show_date

YEAR = 365.25 * DAY
LONGEST_OPEN_STAY = 90 * DAY  # an older stay without a discharge date is more likely a gap in the record


class Stays(NamedTuple):
    """By patient and date."""

    patient: Ints
    row: Ints
    admitted: Floats
    discharged: Floats
    planned: Flags

    def take(self, at: Any) -> "Stays":
        return Stays(*(part[at] for part in self))


def read_stays(records: Records, layout: Admissions) -> tuple[Stays, Floats, Ints]:
    """The merged stays; each patient's death, infinite for the living; and the rows by patient and discharge."""
    stays, death = _read(records, layout)
    by_discharge = time_order(stays.patient, stays.discharged)
    merged = _merge(records, stays, by_discharge, _after_death(records, stays, death))
    return merged, _place_deaths(merged, death), stays.row[by_discharge]


def known(seconds: Floats) -> Floats:
    return np.where(np.isinf(seconds), np.nan, seconds)


def day_of(seconds: Floats) -> Floats:
    return np.floor(seconds / DAY) * DAY


def _last_moment(seconds: Floats) -> Floats:
    """A date with no time of day lasts until that day ends."""
    return np.where(seconds == day_of(seconds), np.nextafter(seconds + DAY, -np.inf), seconds)


def latest_of(records: Records, dates: Floats, among: Flags | bool = True) -> Floats:
    """Each patient's latest date on the rows `among`, or NaN."""
    latest = np.full(len(records.ids), -np.inf)
    dated = ~np.isnan(dates) & among
    np.maximum.at(latest, records.patient[dated], dates[dated])
    return known(latest)


def _read(records: Records, layout: Admissions) -> tuple[Stays, Floats]:
    admitted = records.dates(layout.admitted)
    no = np.zeros(len(admitted), bool)
    planned = no if layout.planned is None else records.outcome(layout.planned, "a planned stay", needed=False)
    died = no if layout.died is None else records.outcome(layout.died, "death in the stay")
    discharged = _discharges(records, layout.discharged, admitted, died)
    dated = np.full(len(no), np.nan) if layout.death_date is None else records.dates(layout.death_date, needed=False)
    early = np.flatnonzero(discharged < admitted)
    timeless = discharged[early] == day_of(admitted[early])  # the same date, with no time of day
    discharged[early[timeless]] = admitted[early[timeless]]
    records.problem(
        early[~timeless],
        lambda at: f"the stay ends on {show_date(discharged[at])}, before it starts on {show_date(admitted[at])}",
        "Correct the row, or check which columns are admission and discharge.",
    )
    records.check()
    death, earliest = latest_of(records, dated), -latest_of(records, -dated)
    unsure = records.rows_of(day_of(death) > earliest)
    records.problem(
        unsure[day_of(dated[unsure]) > earliest[records.patient[unsure]]],
        lambda at: (
            f"death is dated {show_date(dated[at])} here but {show_date(earliest[records.patient[at]])} elsewhere"
        ),
        "Give each patient one date of death.",
    )
    records.check()
    in_stay = latest_of(records, discharged, died)
    differing = records.rows_of(np.abs(day_of(in_stay) - day_of(death)) > 0)
    records.note(
        differing[died[differing]],
        "For {patients} marked as dying in a stay, the dates of death and discharge differ. The earlier was used.",
        review=True,
    )
    if layout.death_date is None:
        kind = "Only deaths in hospital are known" if layout.died else "No column gives deaths"
        records.note(~no, f"{kind}, so a patient who died at home counts as alive. Add a date of death.", True)
    stays = Stays(records.patient, np.arange(len(admitted)), admitted, discharged, planned)
    death = np.nan_to_num(np.fmin(in_stay, death), nan=np.inf)
    return stays.take(time_order(records.patient, admitted, planned)), death


def _discharges(records: Records, column: str, admitted: Floats, died: Flags) -> Floats:
    """Infinite for a patient still in hospital when the file was made: a recent, last stay with no discharge date."""
    recent = admitted >= np.fmax.reduce(admitted) - LONGEST_OPEN_STAY
    may_be_open = recent & ~died
    may_be_open[recent] &= admitted[recent] == latest_of(records, admitted, recent)[records.patient[recent]]
    discharged = records.dates(column, needed=~may_be_open)
    still_in = may_be_open & np.isnan(discharged)
    records.note(still_in, "Took {patients} as still in hospital: a recent last stay has no discharge date.", True)
    return np.where(still_in, np.inf, discharged)


def _after_death(records: Records, stays: Stays, death: Floats) -> Flags:
    after = stays.admitted > _last_moment(death)[stays.patient]
    records.note(stays.row[after], "Left out {stays} dated after the patient's death. Check the dates.", review=True)
    return after


def _merge(records: Records, stays: Stays, by_discharge: Ints, left_out: Flags) -> Stays:
    """Overlapping, nested and same-day stays become one, with the covariates of the part that ends last."""
    rank = places_in(by_discharge)
    latest = by_discharge[np.maximum.accumulate(rank)]  # of the patient's stays so far, the one that ends last
    begins = firsts(stays.patient) | left_out
    begins[1:] |= day_of(stays.admitted[1:]) > stays.discharged[latest[:-1]]
    ends = np.roll(begins, -1)
    records.note(stays.row[~(begins & ends)], "Merged {stays} that overlap or meet on the same day ({patients}).")
    last_part = latest[ends & ~left_out]
    return stays.take(begins & ~left_out)._replace(row=stays.row[last_part], discharged=stays.discharged[last_part])


def _place_deaths(stays: Stays, death: Floats) -> Floats:
    """A date of death with no time of day, on a day in hospital, is a death in that stay."""
    last = stays.take(lasts(stays.patient))
    own, placed = death[last.patient], death.copy()
    moment = np.where(own == day_of(last.discharged), last.discharged, np.maximum(own, last.admitted))
    placed[last.patient] = np.where(own == day_of(own), moment, own)
    return placed
