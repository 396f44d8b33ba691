"""Step 5: one patient's risks."""

from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import state, widgets
from _ui.patient import model as patient_model
from _ui.patient import results as patient_results
from _ui.text import escape
from swjm_core.display.wording import describe_fit

SOURCES = {"cohort": "In the cohort", "new": "New"}
ESTIMATES = {"confirmed": "Confirmed", "penalized": "Penalised"}
MAX_LISTED = 2000


def pick_patient(cohort: sw.Cohort) -> int:
    """The position of a patient. A long list of ids would be slow to send, so past a limit the id is typed."""
    results = state.workspace().results
    if "patient-ids" not in results:
        results["patient-ids"] = cohort.ids.astype(str)
    ids = results["patient-ids"]
    shared: dict[str, Any] = {"key": state.key("patient"), "persist_state": "session"}
    if len(ids) <= MAX_LISTED:
        return st.selectbox("Patient", range(len(ids)), format_func=ids.tolist().__getitem__, **shared)
    typed = st.text_input("Patient id", ids[0], **shared).strip()
    if typed not in ids:
        st.warning(f"No patient has the id “{escape(typed)}”. Ids look like {escape(ids[0])}.")
        st.stop()
    return int(ids.get_loc(typed))


def starting_values(cohort: sw.Cohort) -> tuple[dict[str, Any], str]:
    source = widgets.choice("Start", SOURCES, "patient-source", label_visibility="collapsed", width="stretch")
    if source == "new":
        st.caption("Leave empty what is not known.")
        return {}, "new"
    position = pick_patient(cohort)
    st.caption("Values at the start of follow-up: change any.")
    return cohort.baseline.iloc[position].to_dict(), str(position)


patient_model.header("Patient", "One patient's risks of readmission and death, and the values behind them.")
fit = state.require_fit()
with st.container(horizontal=True, vertical_alignment="bottom", key="model-line"):
    kind = fit.confirmed is not None and widgets.choice(
        "Estimate",
        ESTIMATES,
        "patient-estimate",
        help="Confirmed suits a few strong effects. Penalised keeps more variables, shrunk, and suits many weak ones.",
    )
    estimate = state.scored(fit.penalized if kind == "penalized" else fit.estimate)
    st.caption(f"{escape(describe_fit(fit))} {patient_model.status(estimate)}")
    patient_model.download(estimate)
patient_results.show(estimate, state.key("patient"), lambda: starting_values(fit.cohort), "Undo changes")
st.caption("To see other variables here, relax the penalty on the Path page.")
