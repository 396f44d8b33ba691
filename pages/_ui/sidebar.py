"""What the visitor is working on, under the navigation."""

import streamlit as st

from _ui.cluster import offered_scheduler
from _ui.state import workspace
from _ui.text import count, escape
from swjm_core.server import startup


def show() -> None:
    space = workspace()
    with st.sidebar:
        if (cohort := space.cohort) is not None:
            st.markdown(f"**{escape(space.name or 'Cohort')}**")
            counts = {"patient": cohort.n_patients, "readmission": cohort.n_readmissions, "death": cohort.n_deaths}
            st.caption("  \n".join(count(number, noun) for noun, number in counts.items()))
        if startup.is_compiling():
            _compiling()
        unless = ", unless you send them to the cluster" if offered_scheduler() else ""
        st.caption(
            f"A research tool, not a medical device. Data stay on the computer that runs this dashboard{unless}. "
            "Refreshing the page clears your work."
        )


@st.fragment(run_every=2)
def _compiling() -> None:
    if startup.is_compiling():
        st.caption(":material/hourglass_top: Preparing the calculations. This is slow only once, and you can carry on.")
