"""What a newcomer sees first: what this is, and where each kind of visitor starts."""

import streamlit as st

from _ui import widgets


def show() -> None:
    widgets.header(
        "Readmission and death, modelled together",
        "Find which factors go with readmission, with death or with both, and what that means for one patient.",
    )
    with st.container(horizontal=True, gap="medium"):
        st.page_link("what_if.py", label="Have a saved model? Open **What if**", icon=":material/stethoscope:")
        st.page_link("lab.py", label="New to the method? Try the **Teaching lab**", icon=":material/science:")
    widgets.section("To analyse a cohort, start with its data")
