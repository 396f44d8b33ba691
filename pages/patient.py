"""Step 5: one patient's risks."""

import streamlit as st

import swjm_core as sw
from _ui import state, widgets
from _ui.patient import model as patient_model
from _ui.patient import results as patient_results
from _ui.patient.results import Start
from _ui.text import escape
from swjm_core.display.horizons import moment_text
from swjm_core.display.wording import describe_fit
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.discharges.table import discharges

SOURCES = {"cohort": "In the cohort", "new": "New"}
ESTIMATES = {"forecast": "Forecast", "confirmed": "Confirmed", "penalized": "Penalised"}
ABOUT_ESTIMATES = (
    "The forecast is the one to use for a patient, and the one that validation checks. The other two are for the "
    "analyst: they hold what was selected at the Path page's lambda, refitted or as the path left it."
)
FORECAST = "{}, with every effect curved and shrunken. It can use variables too weak to be confirmed."


def pick_patient(cohort: sw.Cohort) -> int:
    """The position of a patient. The id is typed in full, because a list would complete it to somebody else's."""
    results, key = state.workspace().results, state.key("patient-id")
    if "patient-ids" not in results:
        results["patient-ids"] = cohort.ids.astype(str)
    ids = results["patient-ids"]

    def step(by: int) -> None:
        typed = st.session_state[key].strip()
        st.session_state[key] = ids[(ids.get_loc(typed) + by) % len(ids) if typed in ids else 0]

    if key not in st.session_state:
        st.session_state[key] = ids[0]
    typed = st.text_input("Patient id", key=key, autocomplete="off", persist_state="session").strip()
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button("Previous", icon=":material/chevron_left:", type="tertiary", on_click=step, args=[-1])
        st.button(
            "Next", icon=":material/chevron_right:", icon_position="right", type="tertiary", on_click=step, args=[1]
        )
    if typed not in ids:
        st.warning(f"No patient has the id “{escape(typed)}”. Ids look like {escape(ids[0])}.")
        st.stop()
    return int(ids.get_loc(typed))


def pick_discharge(cohort: sw.Cohort, patient: int, estimate: sw.Estimate) -> Start:
    """The values and the history at one of a patient's discharges. Only those that the model can serve are offered."""
    results = state.workspace().results
    if "discharges" not in results:
        results["discharges"] = discharges(cohort)
    own = results["discharges"].take(results["discharges"].patient == patient)
    if len(own) < 2 or estimate.why_not_after_readmission:
        return Start(str(patient), cohort.covariates.iloc[cohort.first_rows[patient]].to_dict())
    labels = [
        f"After readmission {count}, {moment_text(time, cohort.time_unit, 4)}" if count else "First discharge"
        for count, time in zip(own.readmissions, own.time, strict=True)
    ]
    key = state.key(f"discharge-{patient}")
    k = st.selectbox(
        "Discharge", range(len(own)), 0, labels.__getitem__, key, filter_mode=None, persist_state="session"
    )
    return Start(f"{patient}-{k}", cohort.covariates.iloc[own.row[k]].to_dict(), own.history_of(k))


def choose_start(cohort: sw.Cohort, estimate: sw.Estimate) -> Start:
    source = widgets.choice("Start", SOURCES, "patient-source", label_visibility="collapsed", width="stretch")
    if source == "new":
        st.caption(f"Values at the latest discharge. {patient_results.LEAVE_EMPTY}")
        return Start("new", {})
    start = pick_discharge(cohort, pick_patient(cohort), estimate)
    st.caption("Values at that discharge: change any.")
    return start


def choose_estimate(fit: sw.Fit) -> sw.Estimate:
    absent = {"confirmed": fit.confirmation is None, "penalized": fit.prespecified}
    offered = {name: title for name, title in ESTIMATES.items() if not absent.get(name)}
    name = widgets.choice("Estimate", offered, f"patient-estimate-{list(offered)}", help=ABOUT_ESTIMATES)
    return state.scored(getattr(fit, name))


patient_model.header("Patient", "One patient's risks of readmission and death, and the values behind them.")
fit = state.require_fit()
with st.container(horizontal=True, vertical_alignment="bottom", key="model-line"):
    estimate = choose_estimate(fit)
    about = FORECAST.format(MODELS[estimate.model].title) if estimate.kind == "forecast" else describe_fit(fit)
    st.caption(f"{escape(about)} {patient_model.status(estimate)}")
    patient_model.download(estimate)
patient_results.show(estimate, state.key("patient"), lambda: choose_start(fit.cohort, estimate), "Undo changes")
