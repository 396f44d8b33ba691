"""Step 2: choose the model and the penalty, and start the fit."""

import streamlit as st

from _ui import fitting, state, widgets
from _ui.model import settings_form
from _ui.text import escape
from swjm_core.errors import InputError
from swjm_core.selection.checks import check_fit
from swjm_core.terms.encoding import encoding_of

widgets.header("Model", "Choose how readmission and death are modelled. If in doubt, keep the recommended choices.")
cohort, space = state.require_cohort(), state.workspace()
settings_form.main_choices(encoding_of(cohort).names)
settings_form.advanced()

try:
    widgets.notes(check_fit(cohort, space.settings))
except InputError as error:
    st.warning(f"**These data cannot be fitted this way.** {escape(error)}", icon=":material/block:")
    st.button("Fit the model", disabled=True)
    st.stop()

if space.fit is not None or space.is_running(state.FIT_JOB):
    status = "being fitted" if space.fit is None else "already fitted"
    widgets.next_step("path.py", "See the path", f"This cohort is {status} with these settings.")
else:
    widgets.next_step("path.py", "Fit the model", "Next, watch the variables enter one by one.", fitting.start_fit)
