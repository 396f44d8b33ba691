"""The clinician's page: one patient's risks from a saved model."""

from typing import Any

import streamlit as st

from _ui.patient import model as patient_model
from _ui.patient import results as patient_results


def blank() -> tuple[dict[str, Any], str]:
    st.markdown("**This patient**  \n:small[At the start of follow-up. Leave empty what is not known.]")
    return {}, "new"


patient_model.header("What if", "One patient's risks of readmission and death, and how they differ with other values.")
patient_results.show(*patient_model.require(), blank, "New patient")
