"""The three layouts that give time since follow-up began: Intervals, Events and Patients."""

import numpy as np

from swjm_core.arrays import Flags, Floats, firsts, lasts
from swjm_core.cohort.checks import MOST, check_ends_of_follow_up, readmitted_survivors
from swjm_core.cohort.fields import read_dates, read_outcome, read_times
from swjm_core.cohort.kinds import Events, Intervals, Patients, column_of
from swjm_core.cohort.problems import Check, Problems
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Spans, Timeline, check_order, in_pairs, one_death, settle, starts
from swjm_core.cohort.times import snap, time_order
from swjm_core.errors import InputError
from swjm_core.tables.column import DATE
from swjm_core.tables.dates import DAY

UNCLOSED = 0.1  # of the readmitted survivors: more without a row for the end of follow-up is no mere slip


def from_intervals(records: Records, layout: Intervals) -> Timeline:
    dated = DATE in (records.table[layout.start].kind, records.table[layout.stop].kind)
    stop = (read_dates if dated else read_times)(records, layout.stop)
    start = read_dates(records, layout.start) if dated else read_times(records, layout.start, ends=stop)
    readmission, death = _outcomes(records, layout)
    open_ = np.ones(len(start), bool)
    if layout.death_only is not None:
        open_ = ~read_outcome(records, layout.death_only, "at risk of death only")
    records.problem(
        stop < start - 1e-12 * np.abs(start),
        lambda at: f"it ends at {records.cell(layout.stop, at)}, before it starts at {records.cell(layout.start, at)}",
        "Correct the row, or check which columns are start and stop.",
    )
    records.problem(readmission & ~open_, lambda _: "a readmission ends a row at risk of death only", "Correct it.")
    records.check()
    if dated:
        start, stop = _since_first(records, start, stop)
    start, stop = snap(start, stop)
    order = time_order(records.patient, stop, 4 * (start == stop) + 2 * ~readmission + death)
    spans = Spans(records.patient, np.arange(len(stop)), start, stop, readmission, death, open_).take(order)
    spans = _checked(records, spans, layout)
    _check_ends(records, spans, MOST)
    return Timeline(records, spans, order, time_unit="days" if dated else None)


def from_events(records: Records, layout: Events) -> Timeline:
    time = read_times(records, layout.time)
    readmission, death = _outcomes(records, layout)
    records.check()
    (time,) = snap(time)
    order = time_order(records.patient, time, 2 * ~readmission + death)
    patient, stop, open_ = records.patient[order], time[order], np.ones(len(order), bool)
    spans = Spans(patient, order, starts(patient, stop), stop, readmission[order], death[order], open_)
    records.note(
        order[lasts(patient) & spans.readmission & ~spans.death],
        "The last row of {patients} is a readmission, so follow-up ends there. If they were followed for longer, "
        "add a row for the end of follow-up, or risks will be too high.",
        review=True,
    )
    _check_ends(records, spans, UNCLOSED)
    return Timeline(records, _checked(records, spans, layout), order, applies_backward=True)


def from_patients(records: Records, layout: Patients) -> Timeline:
    readmission, death = _outcomes(records, layout)
    end = read_times(records, layout.followup)
    first = read_times(records, layout.readmission_time, readmission, end)
    order = np.argsort(records.patient, kind="stable")
    records.problem(
        order[~firsts(records.patient[order]) & (records.patient[order] >= 0)],
        lambda _: "the patient already has a row",
        "Keep one row for each patient, or choose another layout.",
    )
    records.problem(
        readmission & (first > end * (1 + 1e-12)),
        lambda at: f"the readmission at {first[at]:g} comes after follow-up ends at {end[at]:g}",
        "Correct the row, or check which time is which.",
    )
    records.check()
    # Without a readmission, an earlier time is when they stopped being recorded; 0 is a placeholder.
    first, end = snap(np.where(readmission | (first > 0), np.fmin(first, end), end), end)
    after = first < end
    records.note(
        after & ~readmission,
        f"For {{patients}} with no readmission, '{layout.readmission_time}' ends before '{layout.followup}'. "
        "In between they are at risk of death only.",
        review=True,
    )
    stops, keep = np.column_stack([first, end]).ravel(), np.column_stack([np.ones_like(after), after]).ravel()
    spans = in_pairs(records.patient, np.arange(len(end)), stops, keep, readmission, death)
    _check_ends(records, spans, MOST)
    return Timeline(records, settle(records, spans), order, first_event_only=True)


def _outcomes(records: Records, layout: Intervals | Events | Patients) -> tuple[Flags, Flags]:
    if layout.readmission == layout.death and (isinstance(layout.death, str) or layout.death[1]):
        raise InputError(
            f"Readmission and death are both read from '{column_of(layout.death)}' in the same way. "
            "Choose another column for one of them, or say which codes mean which."
        )
    readmission = read_outcome(records, layout.readmission, "readmission")
    death = read_outcome(records, layout.death, "death")
    column, both = records.table[column_of(layout.death)], np.flatnonzero(readmission & death)
    if len(both) and column is records.table[column_of(layout.readmission)] and not records.accepts(Check.SHARED_CODE):
        text = f"Code {column.cell(both[0])} of '{column.name}' is given to both readmission and death ({{rows}})."
        raise Problems([records.doubtful(Check.SHARED_CODE, text, "Give each outcome its own codes.", both)])
    records.count_events(records.per_patient(readmission), records.per_patient(death))
    return readmission, death


def _check_ends(records: Records, spans: Spans, share: float) -> None:
    if not records.options.first_event_only:  # then follow-up may well be meant to end at the first
        last = readmitted_survivors(spans)
        repair = "Add each patient's time from the last readmission to the end of follow-up."
        check_ends_of_follow_up(records, spans.source[last & spans.readmission], last.sum(), share, repair)


def _checked(records: Records, spans: Spans, layout: Intervals | Events) -> Spans:
    if column_of(layout.readmission) != column_of(layout.death):
        spans = one_death(records, spans)
    check_order(records, spans)
    return settle(records, spans)


def _since_first(records: Records, start: Floats, stop: Floats) -> tuple[Floats, Floats]:
    origin = np.full(len(records.ids), np.inf)
    np.minimum.at(origin, records.patient, start)
    records.note(start == origin[records.patient], "Time is counted in days from each patient's first start date.")
    return (start - origin[records.patient]) / DAY, np.maximum(stop - origin[records.patient], 0) / DAY
