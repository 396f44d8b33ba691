"""What stopped loading, and the ways on: answer it here, or mend the file."""

from functools import partial

import streamlit as st

from _ui import tables
from _ui.data import report, source
from _ui.data.drafts import Draft, Stages
from _ui.text import escape
from swjm_core.cohort.kinds import STAY_KINDS
from swjm_core.cohort.problems import BadRows, Problems
from swjm_core.errors import InputError
from swjm_core.tables.export import to_csv
from swjm_core.tables.notes import Question

WAITING = {
    "codes": "Say below what the codes mean. They differ from one source to the next, so they are never guessed.",
    "layout": "Choose the layout and its columns below. They could not all be told from their names and contents.",
    "follow_up": "Say below when follow-up ends. Ending it at each patient's last stay would overstate every risk.",
}
NO_SUCH_COLUMN = {"planned": "No stay is marked as planned", "inpatient": "Every row is an inpatient stay"}


def show(draft: Draft, stages: Stages, error: InputError) -> None:
    if isinstance(error, Question):
        _question(draft, error)
    elif isinstance(error, Problems):
        _findings(draft, stages, error)
    else:
        st.error(report.bullets([escape(line) for line in str(error).splitlines()]), icon=":material/error:")


def _question(draft: Draft, question: Question) -> None:
    option = question.option
    st.info(WAITING.get(option) or escape(question), icon=":material/help:")
    if option in source.QUESTIONS:
        source.ask(draft, option)
    elif option in STAY_KINDS:
        st.button(NO_SUCH_COLUMN[option], on_click=partial(draft.set_part, option, None))


def _findings(draft: Draft, stages: Stages, problems: Problems) -> None:
    lines = report.bullets([escape(line) for finding in problems.findings for line in finding.text.splitlines()])
    if isinstance(problems, BadRows):
        st.error(f"**Some rows cannot be used as they are.**\n\n{lines}", icon=":material/error:")
    else:
        st.warning(f"**Check this before anything is fitted.**\n\n{lines}", icon=":material/rule:")
    with st.container(horizontal=True):
        for answer in problems.answers:
            label = escape(answer.effect[0].upper() + answer.effect[1:])
            st.button(label, key=f"data-answer-{answer.effect}", on_click=draft.answer, args=[answer])
        if len(problems.rows):
            tables.download("Download every problem", lambda: to_csv(problems.to_frame()), "problems.csv")
    if stages.table and len(problems.rows):
        report.rows(stages.table, problems.rows)
