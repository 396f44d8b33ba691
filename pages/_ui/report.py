"""The analysis report, offered wherever a page adds to it."""

import streamlit as st

import swjm_core as sw
from _ui import state, tables


def download(fit: sw.Fit) -> None:
    """With any validation and stability results so far, and the contrasts chosen on the Variables page."""
    scorecard, per = state.scored(fit.estimate).scorecard, st.session_state.get("effect-step", "round")
    file = "swjm-analysis.html"
    tables.download("Analysis report (HTML)", lambda: sw.analysis_report(fit, scorecard, per), file, "description")
