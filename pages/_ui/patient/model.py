"""The model behind the clinic's pages: which one it is, how well it did, and its file."""

from collections.abc import Sequence

import streamlit as st

import swjm_core as sw
from _ui import state, tables, widgets
from _ui.data.drafts import File
from _ui.data.source import uploader
from _ui.text import escape
from swjm_core.display.model_card import NOT_VALIDATED, cohort_text
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.scorecard import LATER, Grade, Scorecard, worst
from swjm_core.reports.fragments import scorecard_table, style
from swjm_core.server import startup
from swjm_core.server.startup import OpenModel

UPLOADED, REFUSED, SEEN = "clinic-model", "clinic-refused", "clinic-seen"
WARNING_COLOURS = {Grade.POOR: "red", Grade.LIMITED: "orange"}


def header(title: str, summary: str) -> None:
    """The page's title, and the style of a forecast's cards and tables."""
    widgets.header(title, summary)
    st.html(f"<style>{style()}</style>")


def require() -> tuple[sw.Estimate, str]:
    """The visitor's uploaded model, else the server's, else their own fit; and a widget key that goes with it."""
    space = state.workspace()
    fitted = space.fit and OpenModel(f"Your fit of {space.name or 'the cohort'}", space.fit.estimate)
    model = st.session_state.get(UPLOADED) or startup.served_model() or fitted
    if not model:
        widgets.info("Open a saved model to begin. It holds no patient's record, and you need no cohort.")
        _uploader("Saved model (JSON)")
        _refusal()
        st.caption("An analyst saves one on the Patient page, or with `swjm fit FILE --save MODEL`.")
        st.stop()
    estimate = state.scored(model.estimate)
    with st.container(horizontal=True, vertical_alignment="center", key="model-line"):
        st.caption(f"**{escape(model.name)}** · {escape(cohort_text(estimate))} {status(estimate)}")
        with st.popover("Change model", icon=":material/folder_open:"):
            _uploader("Open another saved model")
            if UPLOADED in st.session_state:
                st.button("Close this model", on_click=st.session_state.pop, args=[UPLOADED, None])
    _refusal()
    return estimate, _key(model.estimate)


def status(estimate: sw.Estimate) -> str:
    """A badge for the model as a whole. Each horizon has its own verdict beside its figures."""
    card = estimate.scorecard
    if not card.validations:
        return ":orange-badge[Not validated]"
    grade = worst([*(own.grade for own in card.validations), *(own.grade for own in card.metrics)])
    if grade in WARNING_COLOURS:
        return f":{WARNING_COLOURS[grade]}-badge[Worst verdict at any horizon: {grade.lower()}{_whose(card, grade)}]"
    return ":blue-badge[Validation results below]"


def _whose(card: Scorecard, grade: Grade) -> str:
    """Which risk has that verdict, where only one has, so that it casts no doubt on the other."""
    graded = [metric for metric in card.metrics if metric.grade == grade]
    if len({metric.outcome for metric in graded}) != 1:
        return ""
    after = " after a readmission" * all(metric.discharges == LATER for metric in graded)
    return f" for {graded[0].outcome}{after}"


def _key(estimate: sw.Estimate) -> str:
    """Values entered for one model never reach another, whose units may differ under the same names."""
    seen, count = st.session_state.get(SEEN, (None, 0))
    if seen is not estimate:
        st.session_state[SEEN] = estimate, (count := count + 1)
    return f"clinic-{count}"


def _uploader(label: str) -> None:
    uploader(label, "model", _open, None, max_upload_size=50)


def _open(file: File) -> None:
    try:
        st.session_state[UPLOADED] = OpenModel(file.name, sw.load_model(file.contents))
    except sw.InputError as error:
        st.session_state[REFUSED] = f"{file.name} was not opened. {error}"


def _refusal() -> None:
    if message := st.session_state.pop(REFUSED, None):
        st.error(escape(message), icon=":material/error:")


def download(estimate: sw.Estimate) -> None:
    about = "A file for the What if page, with any validation results, and without patient rows or ids."
    tables.download("Save the model", lambda: model_bytes(estimate), "model.json", "save", about)


def about(estimate: sw.Estimate, horizon: float, caveats: Sequence[str], readmitted: bool | None = None) -> None:
    """What validation found at that horizon for patients who have been `readmitted` or not, by default for all."""
    widgets.section("How far to trust this")
    if not estimate.scorecard.validations:
        st.warning(NOT_VALIDATED, icon=":material/warning:")
    if table := scorecard_table(estimate, horizon, readmitted):
        st.html(table)
    st.caption("\n".join(f"- {escape(line)}" for line in (*caveats, *estimate.notes)))
