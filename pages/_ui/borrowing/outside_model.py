"""Giving an outside model, and showing what borrowing from it did."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import state, widgets
from _ui.data.drafts import File
from _ui.data.source import QUESTIONS, uploader
from _ui.tables import download_csv
from _ui.text import escape
from swjm_core.companions.borrowing.charts import sources_chart
from swjm_core.companions.borrowing.published import template
from swjm_core.tables.notes import Question
from swjm_core.terms.encoding import Encoding, encoding_of

MAX_ROWS = 40


def held_file(name: str, label: str, about: str) -> File | None:
    """An upload that lasts as long as the cohort does, with a way to remove it."""
    results = state.workspace().results
    if (file := results.get(name)) is None:
        uploader(label, name, partial(results.__setitem__, name), None, help=about)
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Using **{escape(file.name)}**")
        st.button("Remove it", key=f"remove-{name}", on_click=results.pop, args=[name, None])
    return file


def read_asking(name: str, file: File, read: Callable[..., Any]) -> Any:
    """`read(contents, decimal=...)`, once for each file, asking for the decimal mark if the file leaves it open."""
    results = state.workspace().results
    if results.get((name, "read"), [None])[0] is not file:
        try:
            results[name, "read"] = file, read(file.contents)
        except Question as question:
            st.warning(escape(question))
            label, answers = QUESTIONS["decimal"]
            if not (mark := st.radio(label, list(answers), None, answers.__getitem__, key=f"{name}-mark")):
                st.stop()
            return read(file.contents, decimal=mark)
    return results[name, "read"][1]


def ask(name: str, encoding: Encoding, columns: dict[str, str]) -> tuple[Any, Any]:
    """The outside model, or None if there is none yet; and a value that changes whenever it does."""
    blank = template(encoding, tuple(columns))
    if (
        widgets.choice("Where it comes from", {"type": "Type published ratios", "file": "Upload a file"}, name)
        == "file"
    ):
        about = "A model saved by this dashboard at another site (.json), or the template with ratios filled in."
        file = held_file(f"{name}-file", "Another site's saved model, or a table of ratios", about)
        download_csv("Template for a table", blank, "outside-ratios.csv")
        if file is None:
            return None, None
        saved = file.name.lower().endswith(".json")
        outside = read_asking(name, file, sw.load_model if saved else sw.read_outside)
        return outside, (file, st.session_state.get(f"{name}-mark"))
    typed = _editor(name, blank, columns)
    return (typed, typed.to_csv()) if typed[list(columns)].notna().any(axis=None) else (None, None)


def _editor(name: str, blank: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Streamlit forgets an editor's cells when the visitor leaves the page, so they are kept in the workspace."""
    results, key = state.workspace().results, state.key(f"{name}-editor-{hash(tuple(blank['term']))}")
    if key not in st.session_state or (key, "start") not in results:
        results[key, "start"] = results.get((key, "typed"), blank)
    number = partial(st.column_config.NumberColumn, min_value=0.0)
    config = {column: number(title) for column, title in columns.items()}
    results[key, "typed"] = st.data_editor(
        results[key, "start"],
        column_config={"term": st.column_config.TextColumn("Term", disabled=True), "per": number("Per")} | config,
        hide_index=True,
        height=min(35 * len(blank) + 38, 580),  # ends on half a row, which shows that there are more
        placeholder="",
        key=key,
    )
    st.caption(
        "Type or paste at least one ratio to go on, and leave the rest empty. "
        "For a ratio per 10 years of age, set Per to 10. "
        "For a category, give the outside model's reference level a ratio of 1."
    )
    return results[key, "typed"]


def pick_variables(label: str, otherwise: str, key: str) -> list[str]:
    names = encoding_of(state.require_cohort()).names
    return st.multiselect(label, names, placeholder=otherwise, key=state.key(key), persist_state="session")


def show_ratios(table: pd.DataFrame, measure: str, colour: str) -> None:
    if len(table) > MAX_ROWS:
        st.caption(f"The first {MAX_ROWS} of {len(table):,} terms are drawn. The table below has them all.")
    if len(table):
        widgets.chart(sources_chart(table.head(MAX_ROWS), measure, colour), f"{measure}: own, outside and borrowed")
