"""A list of patients, ranked by risk under a saved model."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import tables, widgets
from _ui.data import source
from _ui.data.drafts import File
from _ui.patient import model as patient_model
from _ui.patient import results as patient_results
from _ui.text import count, escape
from swjm_core.charts.theme import OUTCOME_COLOURS
from swjm_core.display.forecast import recorded_outcomes
from swjm_core.display.model_card import CAVEATS
from swjm_core.display.ranking import TITLES, Ranking, rank_patients, read_patients, template
from swjm_core.tables.notes import Question
from swjm_core.tables.table import Table

LIST = "clinic-list"
MAX_ROWS = 200_000
MAX_SHOWN = 1000


@dataclass
class Upload:
    file: File
    reading: dict[str, Any] = field(default_factory=dict)  # answers to what the file leaves open
    table: Table | None = None
    rankings: dict[Any, Ranking] = field(default_factory=dict)  # the last one alone

    def answer(self, option: str, key: str) -> None:
        self.reading[option], self.table, self.rankings = st.session_state[key], None, {}


def read(upload: Upload) -> Table:
    if upload.table is None:
        upload.table = sw.read_table(upload.file.contents, **upload.reading)
    if len(upload.table.sheets) > 1:
        sheets, key = upload.table.sheets, f"list-sheet-{id(upload)}"
        st.selectbox(
            "Sheet",
            sheets,
            sheets.index(upload.table.sheet),
            key=key,
            on_change=upload.answer,
            args=["sheet", key],
            width=320,
        )
    if len(upload.table) > MAX_ROWS:
        raise sw.InputError(
            f"This page ranks up to {MAX_ROWS:,} rows. Split the list, or use the command swjm predict."
        )
    return upload.table


def ranked(estimate: sw.Estimate, key: str, upload: Upload) -> tuple[Ranking, float, str]:
    table = read(upload)
    with st.container(horizontal=True, gap="medium"):
        horizon = patient_results.choose_horizon(estimate, key)
        outcomes = {outcome: outcome.capitalize() for outcome in recorded_outcomes(estimate)}
        by = widgets.choice("Rank by risk of", outcomes, f"{key}-rank-by")
        column = st.selectbox(
            "Column with the patient id", list(table.columns), None, placeholder="Automatic", width=200
        )
    if (choices := (key, horizon, by, column)) not in upload.rankings:
        with st.spinner("Working out each patient's risks"):
            upload.rankings = {choices: rank_patients(estimate, read_patients(estimate, table, column), horizon, by)}
    return upload.rankings[choices], horizon, by


def show(estimate: sw.Estimate, ranking: Ranking, horizon: float, by: str) -> None:
    widgets.notes(ranking.notes)
    first = ranking.table.iloc[:MAX_SHOWN]
    doubts = [name for name in ("outside_range", "unknown") if (first[name] != "").any()]
    risks = {f"{outcome}_risk": OUTCOME_COLOURS[outcome] for outcome in recorded_outcomes(estimate)}
    shown = first[["rank", "patient" if "patient" in first else "row", *risks, *doubts, f"{by}_drivers"]]
    columns = {name: st.column_config.Column(TITLES[name]) for name in shown}
    columns[f"{by}_drivers"]["width"] = 660
    for name, colour in risks.items():
        shown[name] = (100 * shown[name]).clip(0.1, 99.9)
        ends = "0.1% and 99.9% also stand for anything beyond them."
        columns[name] = st.column_config.ProgressColumn(
            TITLES[name], help=ends, format="%.1f%%", min_value=0, max_value=100, color=colour, width=135
        )
    st.dataframe(shown, hide_index=True, column_config=columns, height=min(35 * len(shown) + 38, 600))
    part = f"These are the first {MAX_SHOWN:,}; the download has all. " if len(first) < len(ranking.table) else ""
    st.caption(
        f"{count(len(ranking.table), 'patient')}. {part}Risks count from the start of follow-up. "
        "The factor in brackets compares a value with the cohort's average."
    )
    table = ranking.table.assign(time=horizon, time_unit=estimate.time_unit)
    tables.download_csv("Ranked list (CSV)", table, "ranked_patients.csv")
    patient_model.about(estimate, horizon, CAVEATS)


def ask(upload: Upload, question: Question) -> None:
    st.warning(escape(question), icon=":material/help:")
    if question.option in source.QUESTIONS:
        (label, answers), key = source.QUESTIONS[question.option], f"list-{question.option}-{id(upload)}"
        st.radio(
            label, list(answers), None, answers.__getitem__, key, on_change=upload.answer, args=[question.option, key]
        )


def take(file: File) -> None:
    st.session_state[LIST] = Upload(file)


patient_model.header("Many patients", "A list of patients ranked by risk, with what raises each one's risk most.")
estimate, key = patient_model.require()
upload = st.session_state.get(LIST)
with st.container(horizontal=True, vertical_alignment="bottom"):
    about = f"{source.FORMATS}. A row for each patient, with the template's columns; an empty cell is unknown."
    label = f"Showing **{escape(upload.file.name)}**. Use another list" if upload else "**Your list of patients**"
    source.uploader(label, "list", take, None, help=about, max_upload_size=200)
    tables.download_csv("Template", template(estimate), "patient_list.csv")
    if upload:
        st.button("Remove the list", icon=":material/close:", on_click=st.session_state.pop, args=[LIST, None])
if upload is None:
    st.caption(about)
    st.stop()
try:
    show(estimate, *ranked(estimate, key, upload))
except Question as question:
    ask(upload, question)
