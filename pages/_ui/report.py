"""The analysis report, offered wherever a page adds to it."""

from __future__ import annotations

import streamlit as st

import swjm_core as sw
from _ui import state


def download(fit: sw.Fit) -> None:
    """With any validation and stability results so far, and the contrasts chosen on the Variables page."""
    scorecard, per = state.scored(fit.estimate).scorecard, st.session_state.get("effect-step", "round")
    st.download_button(
        "Analysis report (HTML)",
        lambda: sw.analysis_report(fit, scorecard, per),
        "swjm-analysis.html",
        icon=":material/description:",
        on_click="ignore",
    )
