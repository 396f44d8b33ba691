"""A table's hospital stays and deaths, checked and merged. Dates are seconds since 1970."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.data.dates import DAY, show_date
from swjm_core.data.layouts import Admissions
from swjm_core.data.ordering import firsts, lasts, taken, time_order
from swjm_core.data.records import Records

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
        return Stays(*taken(self, at))


def read_stays(records: Records, layout: Admissions) -> tuple[Stays, Floats, Ints]:
    """The merged stays; each patient's death, infinite for the living; and the rows by patient and discharge."""
    stays, death = _read(records, layout)
    order = stays.row[time_order(stays.patient, stays.discharged, stays.row * 0)]
    stays = _merge(records, _before_death(records, stays, death))
    return stays, _place_deaths(stays, death), order


def known(seconds: Floats) -> Floats:
    return np.where(np.isinf(seconds), np.nan, seconds)


def day_of(seconds: Floats) -> Floats:
    return np.floor(seconds / DAY) * DAY


def per_patient(records: Records, values: Floats, pick: Any = np.fmax) -> Floats:
    picked = np.full(len(records.ids), np.nan)
    pick.at(picked, *taken((records.patient, values), ~np.isnan(values)))
    return picked


def _read(records: Records, layout: Admissions) -> tuple[Stays, Floats]:
    admitted = records.dates(layout.admitted)
    no = np.zeros(len(admitted), bool)
    planned = no if layout.planned is None else records.outcome(layout.planned, "a planned stay", needed=False)
    died = no if layout.died is None else records.outcome(layout.died, "death in the stay")
    discharged = _discharges(records, layout.discharged, admitted, died)
    dated = np.full(len(no), np.nan) if layout.death_date is None else records.dates(layout.death_date, needed=False)
    discharged = np.where(discharged == day_of(admitted), admitted, discharged)  # a date with no time of day
    records.problem(
        discharged < admitted,
        lambda at: f"the stay ends on {show_date(discharged[at])}, before it starts on {show_date(admitted[at])}",
        "Correct the row, or check which columns are admission and discharge.",
    )
    records.check()
    death, earliest = per_patient(records, dated), per_patient(records, dated, np.fmin)
    records.problem(
        day_of(dated) > day_of(earliest)[records.patient],
        lambda at: (
            f"death is dated {show_date(dated[at])} here but {show_date(earliest[records.patient[at]])} elsewhere"
        ),
        "Give each patient one date of death.",
    )
    records.check()
    in_stay = per_patient(records, np.where(died, discharged, np.nan))
    records.note(
        died & (np.abs(day_of(in_stay) - day_of(death)) > 0)[records.patient],
        "For {patients} marked as dying in a stay, the dates of death and discharge differ. The earlier was used.",
        review=True,
    )
    if layout.death_date is None:
        kind = "Only deaths in hospital are known" if layout.died else "No column gives deaths"
        records.note(~no, f"{kind}, so a patient who died at home counts as alive. Add a date of death.", True)
    stays = Stays(records.patient, np.arange(len(no)), admitted, discharged, planned)
    death = np.nan_to_num(np.fmin(in_stay, death), nan=np.inf)
    return stays.take(time_order(records.patient, admitted, planned.astype(int))), death


def _discharges(records: Records, column: str, admitted: Floats, died: Flags) -> Floats:
    """Infinite for a patient still in hospital when the file was made: a recent, last stay with no discharge date."""
    recent = admitted >= np.fmax.reduce(admitted) - LONGEST_OPEN_STAY
    may_be_open = recent & ~died & (admitted == per_patient(records, admitted)[records.patient])
    discharged = records.dates(column, needed=~may_be_open)
    still_in = may_be_open & np.isnan(discharged)
    records.note(still_in, "Took {patients} as still in hospital: a recent last stay has no discharge date.", True)
    return np.where(still_in, np.inf, discharged)


def _before_death(records: Records, stays: Stays, death: Floats) -> Stays:
    own = death[stays.patient]
    after = np.where(own == day_of(own), day_of(stays.admitted), stays.admitted) > own
    records.note(stays.row[after], "Left out {stays} dated after the patient's death. Check the dates.", review=True)
    return stays.take(~after)


def _merge(records: Records, stays: Stays) -> Stays:
    """Overlapping, nested and same-day stays become one, with the covariates of the part that ends last."""
    reach = pd.Series(stays.discharged).groupby(stays.patient).cummax().to_numpy()
    begins = firsts(stays.patient) | (day_of(stays.admitted) > day_of(np.roll(reach, 1)))
    ends = np.roll(begins, -1)
    records.note(stays.row[~(begins & ends)], "Merged {stays} that overlap or meet on the same day ({patients}).")
    latest = np.maximum.accumulate(np.where(stays.discharged == reach, np.arange(len(reach)), 0))
    return stays.take(begins)._replace(row=stays.row[latest[ends]], discharged=reach[ends])


def _place_deaths(stays: Stays, death: Floats) -> Floats:
    """A date of death with no time of day, on a day in hospital, is a death in that stay."""
    last = stays.take(lasts(stays.patient))
    own, placed = death[last.patient], death.copy()
    moment = np.where(own == day_of(last.discharged), last.discharged, np.maximum(own, last.admitted))
    placed[last.patient] = np.where(own == day_of(own), moment, own)
    return placed
