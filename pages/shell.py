"""Navigation, and what stands around every page."""

from pathlib import Path

import streamlit as st

from _ui import jobs, sidebar
from _ui.text import escape
from swjm_core.errors import InputError
from swjm_core.server import startup

UI = Path(__file__).parent / "_ui"
CLINIC_ONLY = startup.served_model() is not None

PAGES = {
    "Analysis": [
        st.Page("data.py", title="1. Data", icon=":material/table_view:", default=True),
        st.Page("model.py", title="2. Model", icon=":material/tune:"),
        st.Page("path.py", title="3. Path", icon=":material/show_chart:"),
        st.Page("variables.py", title="4. Variables", icon=":material/checklist:"),
        st.Page("patient.py", title="5. Patient", icon=":material/person:"),
    ],
    "Clinic": [
        st.Page("what_if.py", title="What if", icon=":material/stethoscope:", default=CLINIC_ONLY),
        st.Page("ward_list.py", title="Ward list", icon=":material/groups:"),
    ],
    "Learn": [
        st.Page("lab.py", title="Teaching lab", icon=":material/science:"),
    ],
    "Check": [
        st.Page("validation.py", title="Validation", icon=":material/verified:"),
        st.Page("stability.py", title="Stability", icon=":material/shuffle:"),
        st.Page("compare.py", title="Compare", icon=":material/compare_arrows:"),
    ],
    "Second opinions": [
        st.Page("parametric.py", title="Parametric survival", icon=":material/ssid_chart:"),
        st.Page("fine_gray.py", title="Fine-Gray", icon=":material/call_split:"),
        st.Page("borrowing.py", title="Borrow from a model", icon=":material/handshake:"),
        st.Page("matched_sets.py", title="Matched sets", icon=":material/group_work:"),
        st.Page("rule_screen.py", title="Hidden effects", icon=":material/forest:"),
    ],
}

st.set_page_config(page_icon=str(UI / "icon.svg"), layout="wide", initial_sidebar_state=240)
st.html(UI / "style.css")
st.logo(str(UI / "logo.svg"), size="large", icon_image=str(UI / "icon.svg"))
page = st.navigation({"Clinic": PAGES["Clinic"]} if CLINIC_ONLY else PAGES, expanded=True)
jobs.collect()
sidebar.show()
try:
    page.run()
except InputError as error:
    st.error(escape(str(error)), icon=":material/error:")
