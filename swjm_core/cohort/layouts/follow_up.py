"""The date on which each patient's follow-up ends, for dated stays."""

import numpy as np

from swjm_core.arrays import Floats, firsts, lasts
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.stays import YEAR, Stays, day_of, known, latest_of
from swjm_core.cohort.records import Records, read_date
from swjm_core.tables.dates import DAY
from swjm_core.tables.notes import Question

UNLIKELY = 0.01


def end_of_follow_up(records: Records, layout: Admissions, stays: Stays, entry: Floats, death: Floats) -> Floats:
    if layout.study_end is None and layout.last_contact is None and layout.window is None:
        raise Question(
            "Say when follow-up ends: at a study end date, at a column of last contact, or a fixed window of days "
            "after the first discharge. Ending it at each patient's last stay would overstate every risk.",
            "follow_up",
        )
    end = np.full(len(entry), np.inf)
    if layout.study_end is not None:
        dates = (stays.admitted, stays.discharged, death)
        latest = max(part.max(where=np.isfinite(part), initial=-1e12) for part in dates)
        end[:] = read_date(layout.study_end, "the study end")
        records.note(
            stays.row[lasts(stays.patient) & (end[0] > latest + YEAR)],
            "The study end is over a year after the last date in the file. If the records stop earlier, use that date.",
            review=True,
        )
    elif layout.window is not None and layout.last_contact is None:
        end[:] = _end_of_records(records, stays, known(entry), np.fmin(entry + layout.window * DAY, death))
    if layout.last_contact is not None:
        contact = latest_of(records, records.dates(layout.last_contact, needed=False))
        unknown = np.isnan(contact) & np.isinf(death) & np.isinf(end) & (layout.window is None)
        records.problem(
            records.rows_of(unknown),
            lambda _: f"'{layout.last_contact}' is empty, and there is no death",
            "Fill it in, or also give a study end date.",
        )
        records.note(
            records.rows_of(np.isfinite(death) & (day_of(death) > contact) & (death <= end)),
            "Death comes after the last contact for {patients}, and is not counted, as follow-up had ended. "
            "To count it, leave the last contact empty for patients who died.",
            review=True,
        )
        records.check()
        end = np.fmin(end, contact)
    # An end with no time of day takes in what happened on that day.
    on_the_day = (day_of(stays.admitted) == end[stays.patient]) & ~firsts(stays.patient)
    dies_that_day = day_of(death) == end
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
    stopped = unseen > 0 and (seen / (seen + unseen)) ** later_stays < UNLIKELY  # that all came so early by chance
    fate = (
        "The records seem to stop there, so follow-up does too. If they run on, give a study end date."
        if stopped
        else "They count as free of readmissions from then on. If the records stop there, give a study end date."
    )
    text = f"The window runs past the last admission in the file for {{patients}}. {fate}"
    records.note(records.rows_of(until > np.maximum(last, entry)), text, review=True)
    return float(day_of(last)) if stopped else np.inf
