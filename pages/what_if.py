"""The clinician's page: one patient's risks from a saved model."""

import streamlit as st

from _ui.patient import model as patient_model
from _ui.patient import results as patient_results


def blank() -> patient_results.Start:
    st.markdown(f"**This patient**  \n:small[Values at the latest discharge. {patient_results.LEAVE_EMPTY}]")
    return patient_results.Start("new", {})


patient_model.header("What if", "One patient's risks of readmission and death, and how they differ with other values.")
patient_results.show(*patient_model.require(), blank, "New patient")
