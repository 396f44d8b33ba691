"""The teaching lab: the method at work on simulated patients, where the truth is known."""

import streamlit as st

from _ui import widgets
from _ui.lab import lessons, recovery, repeats, steps

VIEWS = {
    "1. Find the truth": recovery.show,
    "2. Step by step": steps.show,
    "3. Compare penalties": repeats.show,
    "4. Why model death too?": lessons.show_death,
    "5. Why frailty?": lessons.show_frailty,
}

widgets.header(
    "Teaching lab",
    "Learn the method by playing. These patients are simulated, so you know the truth and can see whether it is found.",
)
tabs = st.tabs(list(VIEWS), key="lab-tab", on_change="rerun", bind="query-params")
for tab, view in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            view()
