"""A list of patients, or a hospital's recent discharges, ranked by risk under a saved model."""

import streamlit as st

import swjm_core as sw
from _ui.patient import model as patient_model
from _ui.text import escape
from _ui.ward import controls, listing, mapping
from _ui.ward.desk import current
from swjm_core.display.model_card import CAVEATS
from swjm_core.tables.notes import Question

patient_model.header("Ward list", "Your patients ranked by risk: whom to phone first, and why.")
estimate, key = patient_model.require()
desk = current()
desk.use_model(key)
controls.files(desk, estimate)
if not desk.files:
    st.stop()

roster = desk.roster(estimate)
if isinstance(roster, Question):
    controls.ask(desk, roster)
elif isinstance(roster, sw.InputError):
    if desk.was_dated:
        with st.container(horizontal=True, gap="medium"):
            controls.dates(desk, None)
    st.error(escape(roster), icon=":material/error:")
else:
    time = controls.ranking(desk, estimate, roster)
    values = desk.values(estimate, roster)
    mapping.panel(desk, roster, values)
    if values.question:
        controls.ask(desk, values.question)
    listing.show(desk, estimate, roster, desk.ranking(estimate, roster, time))
    patient_model.about(estimate, time, CAVEATS, roster.readmitted)
