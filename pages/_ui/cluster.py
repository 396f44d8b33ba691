"""The offer of a cluster. Only whoever starts the dashboard names one: no visitor can choose where it connects."""

import os

import streamlit as st

from _ui import state
from _ui.text import escape

VARIABLE = "SWJM_SCHEDULER"


def offered_scheduler() -> str:
    return os.environ.get(VARIABLE, "").strip()


def scheduler_choice(name: str) -> str | None:
    """The scheduler's address if there is one and the visitor asks for it, which they must do anew for each cohort."""
    if not (address := offered_scheduler()):
        return None
    wanted = st.checkbox(
        f"Send this cohort to the cluster at {escape(address)} and run there",
        key=state.key(f"{name}-cluster"),
        persist_state="session",
        help="Patients' times, outcomes and covariates leave this machine; their ids do not. The result is the same.",
    )
    return address if wanted else None
