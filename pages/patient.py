"""Step 5: one patient's risks."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import patient_inputs, patient_results, state, widgets
from _ui.text import escape
from swjm_core.charts.patient import cohort_curves
from swjm_core.display.wording import describe_fit

SOURCES = {"cohort": "In the cohort", "new": "New"}
ESTIMATES = {"confirmed": "Confirmed", "penalized": "Penalised"}
MAX_LISTED = 5000


def pick_patient(cohort: sw.Cohort) -> int:
    """The position of a patient. A long list of ids would be slow to send, so past a limit the id is typed."""
    ids = cohort.ids.astype(str)
    shared: dict[str, Any] = {"key": state.key("patient"), "persist_state": "session"}
    if len(ids) <= MAX_LISTED:
        return st.selectbox("Patient", range(len(ids)), format_func=list(ids).__getitem__, **shared)
    typed = st.text_input("Patient id", ids[0], **shared).strip()
    if typed not in ids:
        st.warning(f"No patient has the id “{escape(typed)}”. Ids look like {escape(ids[0])}.")
        st.stop()
    return int((ids == typed).argmax())


def edit_values(cohort: sw.Cohort, estimate: sw.Estimate) -> dict[str, Any]:
    source = widgets.choice("Start", SOURCES, "patient-source", label_visibility="collapsed", width="stretch")
    position = pick_patient(cohort) if source == "cohort" else None
    start = patient_inputs.typical(estimate) if position is None else cohort.baseline.iloc[position].to_dict()
    st.caption("Typical values: change any." if position is None else "Values at the start of follow-up: change any.")
    results = state.workspace().results
    resets = results.setdefault("patient-resets", 0)
    values = patient_inputs.form(estimate, start, state.key(f"value-{position}-{resets}"))
    if values:
        st.button(
            "Undo changes", icon=":material/undo:", on_click=results.update, args=[{"patient-resets": resets + 1}]
        )
    return values


def background(cohort: sw.Cohort, estimate: sw.Estimate) -> dict[str, pd.DataFrame]:
    """The grey curves, worked out once for the estimate on show."""
    results = state.workspace().results
    if results.get("background", [None])[0] is not estimate:
        results["background"] = estimate, cohort_curves(estimate, cohort.baseline)
    return results["background"][1]


widgets.header("Patient", "One patient's risks of readmission and death, and the values behind them.")
fit = state.require_fit()
st.caption(escape(describe_fit(fit)))
inputs, answers = st.columns([1, 3], gap="medium")
with answers, st.container(horizontal=True, horizontal_alignment="distribute"):
    horizon = patient_results.choose_horizon(fit.estimate, state.key("horizon"))
    kind = fit.confirmed is not None and widgets.choice(
        "Estimate",
        ESTIMATES,
        "patient-estimate",
        help="Confirmed suits a few strong effects. Penalised keeps more variables, shrunk, and suits many weak ones.",
    )
estimate = fit.penalized if kind == "penalized" else fit.estimate
with inputs.container(border=True, key="patient-form"):
    values = edit_values(fit.cohort, estimate)
with answers:
    if not values:
        st.info("The model uses no variable, so every patient gets the same forecast.", icon=":material/info:")
    patient_results.show(estimate, values, horizon, background(fit.cohort, estimate))
    st.caption(
        "These are associations in this cohort, for values that stay as they are. "
        "Changing a value shows how such patients differed, not what a "
        "treatment would do. To see other variables here, relax the penalty on the Path page."
    )
