"""Above the list: its files, its dates, and how it is ranked."""

from datetime import date
from functools import partial

import numpy as np
import streamlit as st

import swjm_core as sw
from _ui import tables
from _ui.data import drafts, source
from _ui.text import escape
from _ui.ward.desk import Desk
from swjm_core.cohort.hospital.census import Period
from swjm_core.cohort.kinds import Admissions
from swjm_core.display.forecast import recorded_outcomes
from swjm_core.display.horizons import horizons_ahead
from swjm_core.tables.dates import show_date
from swjm_core.tables.notes import Question
from swjm_core.ward.ranking import usual_time
from swjm_core.ward.roster import Roster
from swjm_core.ward.wording import template
from swjm_core.words import named

DATES = {"as_of": "Date of the list", "since": "Went home from", "until": "Until"}
EARLIEST, LATEST = date(1901, 1, 1), date(2500, 1, 1)


def files(desk: Desk, estimate: sw.Estimate) -> None:
    takes_exports = bool(estimate.recipe and isinstance(estimate.recipe.layout, Admissions))
    kinds = "Today's export, with the same tables as the model was fitted to. Or a" if takes_exports else "A"
    about = f"{kinds} table with a row for each patient, as in the template; an empty cell is unknown."
    names = escape(named([file.name for file in desk.files], 4))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Showing **{names}**. Use another list" if desk.files else "**Your list of patients**"
        source.uploader(label, "list", desk.take, None, help=f"{source.FORMATS}. {about}", accept_multiple_files=True)
        if desk.files:
            st.button("Remove the list", icon=":material/close:", on_click=desk.take, args=[[]])
        else:
            tables.download_csv("Template", template(estimate), "patient_list.csv")
    if desk.files:
        return
    st.caption(about)
    if takes_exports and (draft := drafts.current()):
        loaded = [draft.file, *draft.others, *filter(None, [draft.patients])]
        st.button("Use the tables from the Data page", icon=":material/table_view:", on_click=desk.take, args=[loaded])


def ask(desk: Desk, question: Question) -> None:
    st.warning(escape(question), icon=":material/help:")
    if question.option in source.QUESTIONS:
        label, answers = source.QUESTIONS[question.option]
        keep = partial(desk.set_reading, question.option)
        st.radio(label, list(answers), None, answers.__getitem__, **desk.bound(question.option, None, keep))


def dates(desk: Desk, period: Period | None) -> None:
    """Without a `period`, as after a refusal, they show what was typed."""
    for name, label in DATES.items():
        seconds = getattr(period, name) if period else np.nan
        shown = show_date(seconds) if np.isfinite(seconds) else getattr(desk.scope, name)
        value = date.fromisoformat(shown[:10]) if shown else None
        chosen = desk.bound(name, value, partial(_keep_date, desk, name))
        st.date_input(label, None, EARLIEST, LATEST, format="YYYY-MM-DD", width=175, **chosen)


def _keep_date(desk: Desk, name: str, chosen: date | None) -> None:
    desk.set_scope(**{name: chosen and chosen.isoformat()})


def ranking(desk: Desk, estimate: sw.Estimate, roster: Roster) -> float:
    """Returns the horizon."""
    choices, horizons, outcomes = desk.choices, horizons_ahead(estimate), recorded_outcomes(estimate)
    time = choices.time or usual_time(estimate, call_list=True)
    with st.container(horizontal=True, gap="medium"):
        calls = desk.bound("calls", choices.calls, lambda calls: desk.choose(calls=calls))
        st.number_input("We can phone", 1, None, None, 1, placeholder="Nobody", width=130, **calls)
        if roster.period:
            dates(desk, roster.period)
        ahead = desk.bound("time", time, lambda time: desk.choose(time=time))
        st.selectbox("Look ahead", list(horizons), format_func=horizons.__getitem__, width=130, **ahead)
        by = desk.bound("by", choices.by or outcomes[0], lambda by: desk.choose(by=by))
        st.segmented_control("Rank by risk of", outcomes, format_func=str.capitalize, required=True, **by)
        if len(sheets := roster.table.sheets) > 1:
            sheet = desk.bound("sheet", roster.table.sheet, partial(desk.set_reading, "sheet"))
            st.selectbox("Sheet", sheets, width=200, **sheet)
    return time
