"""Handing the browser the printed sheet.

A download button would fetch its file while the click was still committing the last field, and get the former values.
A plain button reruns the page with that field first. The file then comes with the page, and has no address of its own.
"""

from base64 import b64encode
from uuid import uuid4

import streamlit as st

import swjm_core as sw
from swjm_core.display.forecast import Forecast

FILE = "patient_report.html"
# The browser may run a script again when it redraws, so each is marked as done.
SAVE = """<script>
if (window.lastReport !== "{mark}") {{
    window.lastReport = "{mark}";
    const link = document.createElement("a");
    const bytes = Uint8Array.from(atob("{content}"), letter => letter.charCodeAt(0));
    link.href = URL.createObjectURL(new Blob([bytes], {{type: "text/html"}}));
    link.download = "{file}";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}}
</script>"""


def button() -> bool:
    return st.button("Report to print", "patient-print", icon=":material/print:")


def send(forecast: Forecast) -> None:
    content = b64encode(sw.patient_report(forecast).encode()).decode()
    st.html(SAVE.format(mark=uuid4().hex, content=content, file=FILE), unsafe_allow_javascript=True)
