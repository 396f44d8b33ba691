"""Asking what has happened to a patient since the first discharge, as lengths of time or as dates."""

from datetime import date
from functools import partial

import streamlit as st

from _ui import widgets
from _ui.patient.inputs import KEPT, Form
from swjm_core import Estimate, History, InputError
from swjm_core.cohort.options import PER_YEAR
from swjm_core.display.entries import typed_number
from swjm_core.display.history import history_from_dates
from swjm_core.display.horizons import horizons_ahead
from swjm_core.words import number_text

WAYS = {"times": "Times", "dates": "Dates"}
FIRST_DISCHARGE = "The first discharge is the one at which the cohort would have begun to follow this patient."
EARLIEST, LATEST = date(1900, 1, 1), date(2999, 12, 31)  # a field keeps its former date if given one beyond its limits


def history(form: Form, estimate: Estimate, start: History | None) -> History | None:
    """None for a first discharge today, and while the history has a question open."""
    start = start or History(0)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown("**History so far**", help=FIRST_DISCHARGE, width="content")
            by_dates = (
                estimate.time_unit in PER_YEAR
                and widgets.choice("Give the history as", WAYS, f"{form.key}-history-way", label_visibility="collapsed")
                == "dates"
            )
        fields = st.container(key="patient-history")
        with form.asking():
            with fields:
                found = _fields(form, estimate, start, by_dates)
            if found:
                found.check(estimate.follow_up, 1)
                horizons_ahead(estimate, found)
            return found if found and found.alive_at else None
    return None


def _fields(form: Form, estimate: Estimate, start: History, by_dates: bool) -> History | None:
    count = st.number_input("Readmissions so far", 0, None, start.readmissions, key=f"{form.key}-readmissions", **KEPT)
    if count and (reason := estimate.why_not_after_readmission):
        raise InputError(reason)
    if by_dates:
        return _from_dates(form, str(estimate.time_unit), count)
    return _from_times(form, estimate.time_unit, count, start)


def _from_times(form: Form, unit: str | None, count: int, start: History) -> History | None:
    def ask(what: str, name: str, first: float | None) -> float | None:
        label = f"{(unit or 'time').capitalize()} {what}"
        with st.container(gap="xxsmall"):
            return form.number(
                label, name, "" if first is None else number_text(first, 6), partial(typed_number, label)
            )

    open_before = len(form.questions)
    if not count:
        return History(ask("at home now (0 if going home today)", "at-home", 0) or 0)
    since_first = ask("since the first discharge", "since-first", start.alive_at or None)
    gap = ask("at home before the last readmission", "last-at-home", start.previous_gap)
    at_home = ask("at home now (0 if going home today)", "at-home", 0)
    if len(form.questions) > open_before:
        return None
    if since_first is None:
        raise InputError("How long ago was the first discharge?")
    return History(since_first, count, since_discharge=at_home, previous_gap=gap)


def _from_dates(form: Form, unit: str, count: int) -> History:
    def ask(label: str, first: date | None = None) -> date | None:
        key = f"{form.key}-{label}"
        if key not in st.session_state:  # a field can be emptied only if its own default is None
            st.session_state[key] = first
        return st.date_input(label, None, EARLIEST, LATEST, key, format="YYYY-MM-DD", **KEPT)

    today = date.today()
    if not count:
        return history_from_dates(0, unit, today, ask("Latest discharge", today) or today)
    first = ask("First discharge")
    previous = ask("Discharge before the last readmission") if count > 1 else None
    return history_from_dates(
        count, unit, today, first, previous, ask("Last readmission"), ask("Latest discharge", today)
    )
