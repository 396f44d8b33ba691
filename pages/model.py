"""Step 2: choose the model and its variables, and start the fit."""

import streamlit as st

from _ui import fitting, state, widgets
from _ui.model import settings_form
from _ui.text import escape
from swjm_core.errors import InputError
from swjm_core.selection.checks import check_fit, check_prespecified
from swjm_core.terms.encoding import encoding_of

widgets.header("Model", "Choose how readmission and death are modelled. If in doubt, keep the recommended choices.")
cohort, space = state.require_cohort(), state.workspace()
encoding, exact = encoding_of(cohort), settings_form.wants_exactly()
settings_form.main_choices(encoding)
settings_form.advanced(encoding)

if exact and not space.settings.exactly:
    widgets.info("Choose the variables to fit.")
    st.button("Fit the model", disabled=True)
    st.stop()
try:
    widgets.notes(check_prespecified(cohort, space.settings) if exact else check_fit(cohort, space.settings))
except InputError as error:
    st.warning(f"**These data cannot be fitted this way.** {escape(error)}", icon=":material/block:")
    st.button("Fit the model", disabled=True)
    st.stop()

has_path = set(space.settings.always) < set(encoding.names) and not exact
page, sight = ("path.py", "the path") if has_path else ("variables.py", "the variables")
if space.fit is not None or space.is_running(state.FIT_JOB):
    status = "being fitted" if space.fit is None else "already fitted"
    widgets.next_step(page, f"See {sight}", f"This cohort is {status} with these settings.")
else:
    coming = "Next, watch the variables enter one by one." if has_path else "Next: how large each effect is."
    widgets.next_step(page, "Fit the model", coming, fitting.start_fit)
