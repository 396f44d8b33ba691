"""Dated hospital stays as follow-up from each patient's first live discharge. Dates are seconds until the end."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.data.column import CATEGORY, NUMBER, Column
from swjm_core.data.dates import DAY, show_date
from swjm_core.data.elapsed import interleave
from swjm_core.data.layouts import Admissions
from swjm_core.data.notes import Question, listed
from swjm_core.data.ordering import firsts, lasts, snap, taken, time_order
from swjm_core.data.records import Records, read_date
from swjm_core.data.spans import Spans, Timeline, settle

YEAR = 365.25 * DAY
MASKED_AGE = 90.0  # de-identified files move the birth dates of patients over 89 by centuries
LONGEST_OPEN_STAY = 90 * DAY  # an older stay without a discharge date is more likely a gap in the record
EXPECTED_STAYS = 5  # with none seen where so many are expected, the records have stopped
PLANNED = re.compile(r"(elective|planned|scheduled)\b", re.IGNORECASE)


class Stays(NamedTuple):
    """By patient and date."""

    patient: Ints
    row: Ints
    admitted: Floats
    discharged: Floats
    planned: Flags

    def take(self, at: Any) -> "Stays":
        return Stays(*taken(self, at))


def from_admissions(records: Records, layout: Admissions) -> Timeline:
    stays, death = _read(records, layout)
    order = stays.row[time_order(stays.patient, stays.discharged, stays.row * 0)]
    stays = _merge(records, _before_death(records, stays, death))
    death = _place_deaths(stays, death)
    entry = np.full(len(records.ids), np.nan)
    first = firsts(stays.patient)
    entry[stays.patient[first]] = stays.discharged[first]
    end = _end_of_follow_up(records, layout, stays, entry, death)

    died_first = np.isfinite(death) & (death <= entry)
    records.exclude(np.flatnonzero(np.isnan(entry)[records.patient]), "every stay is dated after death")
    records.exclude(np.flatnonzero(died_first[records.patient]), "died in the first stay")
    too_late = ~died_first & (end <= entry)
    records.exclude(np.flatnonzero(too_late[records.patient]), "no follow-up after the first discharge")
    stays = stays.take(~(died_first | too_late)[stays.patient])
    outside = stays.admitted > end[stays.patient]
    records.note(stays.row[outside], "Left out {stays} that began after the end of follow-up.")
    stays = stays.take(~outside)

    spans = _spans(records, stays, entry, np.minimum(end, death), death <= end)
    if layout.planned is None:
        _point_out_planned(records, stays.row[~firsts(stays.patient)])
    derived = {"length_of_stay": _at_stays(records, stays, (_known(stays.discharged) - stays.admitted) / DAY)}
    if layout.birth_date is not None:
        ages = _ages(records, layout.birth_date, _known(entry))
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


def _known(seconds: Floats) -> Floats:
    return np.where(np.isinf(seconds), np.nan, seconds)


def _day(seconds: Floats) -> Floats:
    return np.floor(seconds / DAY) * DAY


def _per_patient(records: Records, values: Floats, pick: Any = np.fmax) -> Floats:
    picked = np.full(len(records.ids), np.nan)
    pick.at(picked, *taken((records.patient, values), ~np.isnan(values)))
    return picked


def _read(records: Records, layout: Admissions) -> tuple[Stays, Floats]:
    """The stays, and each patient's date of death, which is infinite for the living."""
    admitted = records.dates(layout.admitted)
    no = np.zeros(len(admitted), bool)
    planned = no if layout.planned is None else records.outcome(layout.planned, "a planned stay", needed=False)
    died = no if layout.died is None else records.outcome(layout.died, "death in the stay")
    discharged = _discharges(records, layout.discharged, admitted, died)
    dated = np.full(len(no), np.nan) if layout.death_date is None else records.dates(layout.death_date, needed=False)
    discharged = np.where(discharged == _day(admitted), admitted, discharged)  # a date with no time of day
    records.problem(
        discharged < admitted,
        lambda at: f"the stay ends on {show_date(discharged[at])}, before it starts on {show_date(admitted[at])}",
        "Correct the row, or check which columns are admission and discharge.",
    )
    records.check()
    death, earliest = _per_patient(records, dated), _per_patient(records, dated, np.fmin)
    records.problem(
        _day(dated) > _day(earliest)[records.patient],
        lambda at: (
            f"death is dated {show_date(dated[at])} here but {show_date(earliest[records.patient[at]])} elsewhere"
        ),
        "Give each patient one date of death.",
    )
    records.check()
    in_stay = _per_patient(records, np.where(died, discharged, np.nan))
    records.note(
        died & (np.abs(_day(in_stay) - _day(death)) > 0)[records.patient],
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
    may_be_open = recent & ~died & (admitted == _per_patient(records, admitted)[records.patient])
    discharged = records.dates(column, needed=~may_be_open)
    still_in = may_be_open & np.isnan(discharged)
    records.note(still_in, "Took {patients} as still in hospital: a recent last stay has no discharge date.", True)
    return np.where(still_in, np.inf, discharged)


def _before_death(records: Records, stays: Stays, death: Floats) -> Stays:
    own = death[stays.patient]
    after = np.where(own == _day(own), _day(stays.admitted), stays.admitted) > own
    records.note(stays.row[after], "Left out {stays} dated after the patient's death. Check the dates.", review=True)
    return stays.take(~after)


def _merge(records: Records, stays: Stays) -> Stays:
    """Overlapping, nested and same-day stays become one, with the covariates of the part that ends last."""
    reach = pd.Series(stays.discharged).groupby(stays.patient).cummax().to_numpy()
    begins = firsts(stays.patient) | (_day(stays.admitted) > _day(np.roll(reach, 1)))
    ends = np.roll(begins, -1)
    records.note(stays.row[~(begins & ends)], "Merged {stays} that overlap or meet on the same day ({patients}).")
    latest = np.maximum.accumulate(np.where(stays.discharged == reach, np.arange(len(reach)), 0))
    return stays.take(begins)._replace(row=stays.row[latest[ends]], discharged=reach[ends])


def _place_deaths(stays: Stays, death: Floats) -> Floats:
    """A date of death with no time of day, on a day in hospital, is a death in that stay."""
    last = stays.take(lasts(stays.patient))
    own, placed = death[last.patient], death.copy()
    moment = np.where(own == _day(last.discharged), last.discharged, np.maximum(own, last.admitted))
    placed[last.patient] = np.where(own == _day(own), moment, own)
    return placed


def _end_of_follow_up(records: Records, layout: Admissions, stays: Stays, entry: Floats, death: Floats) -> Floats:
    if layout.study_end is None and layout.last_contact is None and layout.window is None:
        raise Question(
            "Say when follow-up ends: at a study end date, at a column of last contact, or a fixed window of days "
            "after the first discharge. Ending it at each patient's last stay would overstate every risk.",
            "follow_up",
        )
    end = np.full(len(entry), np.inf)
    if layout.study_end is not None:
        latest = np.nanmax(_known(np.concatenate([stays.admitted, stays.discharged, death])), initial=-1e12)
        end[:] = read_date(layout.study_end, "the study end")
        records.note(
            stays.row[lasts(stays.patient) & (end[0] > latest + YEAR)],
            "The study end is over a year after the last date in the file. If the records stop earlier, use that date.",
            review=True,
        )
    elif layout.window is not None and layout.last_contact is None:
        end[:] = _end_of_records(records, stays, _known(entry), np.fmin(entry + layout.window * DAY, death))
    if layout.last_contact is not None:
        contact = _per_patient(records, records.dates(layout.last_contact, needed=False))
        unknown = np.isnan(contact) & np.isinf(death) & np.isinf(end) & (layout.window is None)
        records.problem(
            unknown[records.patient],
            lambda _: f"'{layout.last_contact}' is empty, and there is no death",
            "Fill it in, or also give a study end date.",
        )
        records.note(
            (np.isfinite(death) & (_day(death) > contact) & (death <= end))[records.patient],
            "Death comes after the last contact for {patients}, and is not counted, as follow-up had ended. "
            "To count it, leave the last contact empty for patients who died.",
            review=True,
        )
        records.check()
        end = np.fmin(end, contact)
    # An end with no time of day takes in what happened on that day.
    whole_day = end == _day(end)
    on_the_day = whole_day[stays.patient] & (_day(stays.admitted) == end[stays.patient]) & ~firsts(stays.patient)
    dies_that_day = whole_day & (_day(death) == end)
    end[stays.patient[on_the_day]] = stays.admitted[on_the_day]
    end = np.where(dies_that_day, death, end)
    return end if layout.window is None else np.fmin(end, entry + layout.window * DAY)


def _end_of_records(records: Records, stays: Stays, entry: Floats, until: Floats) -> float:
    """The day of the last admission, if windows run on past it for so long that more must be absent from the file."""
    last = stays.admitted.max(initial=-1e12)
    seen, unseen = (
        np.nansum(np.maximum(time, 0)) for time in (np.fmin(until, last) - entry, until - np.maximum(entry, last))
    )
    later_stays = np.count_nonzero(~firsts(stays.patient) & (stays.admitted <= until[stays.patient]))
    stopped = later_stays * unseen >= EXPECTED_STAYS * seen > 0
    fate = (
        "The records seem to stop there, so follow-up does too. If they run on, give a study end date."
        if stopped
        else "They count as free of readmissions from then on. If the records stop there, give a study end date."
    )
    text = f"The window runs past the last admission in the file for {{patients}}. {fate}"
    records.note((until > np.maximum(last, entry))[records.patient], text, review=True)
    return float(_day(last)) if stopped else np.inf


def _spans(records: Records, stays: Stays, entry: Floats, end: Floats, dies: Flags) -> Spans:
    """After each stay, the time at home and then the next stay. Both carry this stay's covariates."""
    last, upcoming = lasts(stays.patient), Stays._make(np.roll(part, -1) for part in stays)
    origin, end = entry[stays.patient], end[stays.patient]
    home, back, out = (
        np.minimum(moment, end) - origin
        for moment in (
            stays.discharged,
            np.where(last, end, upcoming.admitted),
            np.where(last, end, upcoming.discharged),
        )
    )
    home, back, out = (seconds / DAY for seconds in snap(home, back, out))
    records.note(upcoming.row[~last & upcoming.planned], "Did not count {stays} as readmissions, being planned.")
    no = np.zeros(len(last), bool)
    at_home = Spans(stays.patient, stays.row, home, back, ~last & ~upcoming.planned, no, ~no)
    in_hospital = Spans(stays.patient, stays.row, back, out, no, no, no)
    spans = interleave(at_home, (back > home) | firsts(stays.patient), in_hospital, out > back)
    return spans._replace(death=lasts(spans.patient) & dies[spans.patient])


def _ages(records: Records, column: str, entry: Floats) -> Floats:
    """Each patient's age in years at the first discharge."""
    age = (entry - _per_patient(records, records.dates(column, needed=False))) / YEAR
    records.check()
    text = records.table[column].text
    if text is not None and not text.categories.str.contains(r"\d{4}").any():
        age %= 100  # the century of a two-digit year
    masked, impossible = age > 200, (age < 0) | (age > 120) & (age <= 200)
    records.note(masked[records.patient], "Ages over 200 mask an age above 89, and were set to 90 ({patients}).")
    records.note(impossible[records.patient], "The birth date of {patients} is impossible; age is missing.", True)
    return np.where(masked, MASKED_AGE, np.where(impossible, np.nan, age))


def _at_stays(records: Records, stays: Stays, values: Floats) -> Floats:
    spread = np.full(len(records.table), np.nan)
    spread[stays.row] = values
    return spread
