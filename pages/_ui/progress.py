"""A running job on screen."""

from collections.abc import Callable

import streamlit as st

from _ui.job import Job
from _ui.text import escape
from swjm_core.monitor import Monitor
from swjm_core.server import startup


@st.fragment(run_every=0.5)
def show_progress(name: str, job: Job, live: Callable[[Monitor], None] | None = None) -> None:
    """A progress bar, Cancel, and whatever `live` draws. The whole page runs again when the job ends."""
    if not job.running:
        st.rerun()
    stage = "Preparing the calculations (slow only on first use)" if startup.is_compiling() else job.monitor.stage
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key=f"progress-{name}"):
        st.progress(job.monitor.fraction, escape(stage))
        st.button("Cancel", key=f"cancel-{name}", icon=":material/close:", on_click=job.cancel)
    if live:
        live(job.monitor)
