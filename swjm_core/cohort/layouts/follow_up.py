"""The date on which each patient's follow-up ends, for dated stays."""

import numpy as np

from swjm_core.arrays import Floats, firsts, lasts
from swjm_core.cohort.checks import MOST, check_ends_of_follow_up, is_large
from swjm_core.cohort.fields import YEAR, parse_date, read_dates
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.stays import Stays, day_of, known, latest_of, possible_dates
from swjm_core.cohort.problems import Check
from swjm_core.cohort.records import Records
from swjm_core.tables.dates import DAY
from swjm_core.tables.notes import Question

UNLIKELY = 0.01


def require_an_end(layout: Admissions) -> None:
    if layout.study_end is None and layout.last_contact is None and layout.window is None:
        raise Question(
            "Say when follow-up ends: at a study end date, at a column of last contact, or a fixed window of days "
            "after the first discharge. Ending it at each patient's last stay would overstate every risk.",
            "follow_up",
        )


def read_last_contacts(records: Records, layout: Admissions, stays: Stays, death: Floats) -> Floats:
    """Each patient's last contact, or NaN where it sets no limit. `stays` are in the table's order."""
    if (name := layout.last_contact) is None:
        return np.full(len(records.ids), np.nan)
    only_end = layout.study_end is None and layout.window is None
    dates = read_dates(records, name, False, possible_dates(stays.admitted))
    contact = latest_of(records, dates)
    records.problem(
        records.rows_of(np.isnan(contact) & np.isinf(death) & only_end),
        lambda at: f"'{name}' is {_no_date(records.cell(name, at))}, and there is no death",
        "Fill it in, or also give a study end date.",
        column=name,
    )
    late = np.isfinite(death) & (day_of(death) > contact)
    if records.options.late_deaths == "ignore":
        records.note(records.rows_of(late), "Death after the last contact is not counted, as asked ({patients}).", True)
        return contact
    records.note(
        records.rows_of(late),
        "Death comes after the last contact for {patients}, who are followed until death. If deaths are known for "
        "everyone up to some date, give that as the study end instead of the last contact.",
        review=True,
    )
    return np.where(late, np.nan, contact)


def _no_date(cell: str) -> str:
    return f"{cell}, which stands for no date" if cell else "empty"


def end_of_follow_up(
    records: Records, layout: Admissions, stays: Stays, entry: Floats, death: Floats, contact: Floats
) -> Floats:
    """The earliest of the study end, the last contact and the end of the window."""
    end = np.full(len(entry), np.inf)
    if layout.study_end is not None:
        dates = (stays.admitted, stays.discharged, death)
        latest = max(part.max(where=np.isfinite(part), initial=-1e12) for part in dates)
        end[:] = parse_date(layout.study_end, "the study end")
        records.note(
            stays.row[lasts(stays.patient) & (end[0] > latest + YEAR)],
            "The study end is over a year after the last date in the file. If the records stop earlier, use that date.",
            review=True,
        )
    elif layout.window is not None and layout.last_contact is None:
        end[:] = _end_of_records(records, stays, known(entry), np.fmin(entry + layout.window * DAY, death))
    if layout.last_contact is not None:
        _check_contacts(records, layout.last_contact, stays, end, death, contact)
        end = np.fmin(end, contact)
    # An end with no time of day takes in what happened on that day.
    on_the_day = (day_of(stays.admitted) == end[stays.patient]) & ~firsts(stays.patient)
    dies_that_day = day_of(death) == end
    end[stays.patient[on_the_day]] = stays.admitted[on_the_day]
    end = np.where(dies_that_day, death, end)
    return end if layout.window is None else np.fmin(end, entry + layout.window * DAY)


def _check_contacts(records: Records, name: str, stays: Stays, end: Floats, death: Floats, contact: Floats) -> None:
    """A last contact should not merely be the last stay, nor come before many of the stays."""
    repair = f"Check what '{name}' means. If the records cover everyone up to some date, give that date instead."
    last = stays.take(lasts(stays.patient))
    own = day_of(contact[last.patient])
    survives = np.isinf(death[last.patient])
    at_stay = survives & (own < day_of(end[last.patient])) & (own >= day_of(last.admitted)) & (own <= last.discharged)
    check_ends_of_follow_up(records, last.row[at_stay], int(survives.sum()), MOST, repair)
    later = ~firsts(stays.patient) & (stays.admitted <= end[stays.patient])
    lost = later & (day_of(stays.admitted) > contact[stays.patient])
    if is_large(lost.sum(), later.sum()):
        text = f"Of {later.sum():,} later stays, {{stays}} began after the patient's '{name}', and would be left out."
        records.doubt(Check.LOSSES, text, repair, stays.row[lost])


def _end_of_records(records: Records, stays: Stays, entry: Floats, until: Floats) -> float:
    """The day of the last admission, if windows run on past it for so long that more must be absent from the file."""
    last = stays.admitted.max(initial=-1e12)
    seen, unseen = (
        np.nansum(np.maximum(time, 0)) for time in (np.fmin(until, last) - entry, until - np.maximum(entry, last))
    )
    later_stays = np.count_nonzero(~firsts(stays.patient) & (stays.admitted <= until[stays.patient]))
    stopped = unseen > 0 and (seen / (seen + unseen)) ** later_stays < UNLIKELY  # that all came so early by chance
    fate = (
        "The records seem to stop there, so follow-up does too. If they run on, give a study end date."
        if stopped
        else "They count as free of readmissions from then on. If the records stop there, give a study end date."
    )
    text = f"The window runs past the last admission in the file for {{patients}}. {fate}"
    records.note(records.rows_of(until > np.maximum(last, entry)), text, review=True)
    return float(day_of(last)) if stopped else np.inf
