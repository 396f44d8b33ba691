"""Choosing a model, and reading an outside cohort to score it on."""

from functools import partial

import streamlit as st

import swjm_core as sw
from _ui import state
from _ui.data import columns, drafts, problems, report, source
from _ui.data.drafts import Draft, File, Stages
from _ui.text import escape
from swjm_core.cohort.options import Options
from swjm_core.display.model_card import cohort_text
from swjm_core.errors import InputError
from swjm_core.evaluation.validation.outside import recipe_for, unit_questions

MODEL, FILE, DRAFT = "validation-model", "validation-file", "validation-draft"


def choose() -> tuple[sw.Cohort, sw.Fit | sw.Estimate] | None:
    """The cohort and the model, once both are there."""
    left, right = st.columns(2, gap="medium", border=True)
    with left:
        model = _model()
    with right:
        source.uploader("**The outside cohort**", "outside", partial(st.session_state.__setitem__, FILE), None)
        file = st.session_state.get(FILE)
        st.caption(escape(file.name) if file else "Other patients' follow-up, with the model's covariates.")
    if model is None or file is None:
        return None
    estimate = model.estimate if isinstance(model, sw.Fit) else model
    inputs, draft = st.session_state.get(DRAFT, (None, None))
    if inputs != (file, estimate):
        st.session_state[DRAFT] = (file, estimate), (draft := _draft(file, estimate))
    stages = draft.run()
    _show_reading(draft, stages)
    return (stages.cohort, model) if stages.cohort and _units_agree(estimate, stages.cohort) else None


def _units_agree(estimate: sw.Estimate, cohort: sw.Cohort) -> bool:
    """Asks where they seem not to. The answer holds only for the very questions that it was given to."""
    try:
        questions = unit_questions(estimate, cohort)
    except InputError as error:
        st.error(escape(error), icon=":material/error:")
        return False
    if not questions:
        return True
    repair = "Set “Time is in” above, or convert the values in the file. Scores in the wrong unit would mean nothing."
    st.warning("\n\n".join([*map(escape, questions), repair]), icon=":material/help:")
    key = f"validation-units-{hash(tuple(questions))}"
    return st.checkbox("The units are the model's own: score it as it is", key=key, persist_state="session")


def _model() -> sw.Fit | sw.Estimate | None:
    fit = state.workspace().fit
    source.uploader("**The model**: the current fit, or a saved one", "validated", _open, ["json"])
    if isinstance(saved := st.session_state.get(MODEL), InputError):
        st.error(escape(saved), icon=":material/error:")
    elif saved:
        st.caption(escape(f"Saved model. {cohort_text(saved)}"))
    elif fit:
        st.caption(f"Current fit. {cohort_text(fit.estimate)}")
    else:
        st.caption("There is no fit yet. Upload a saved model, or fit one first.")
    if saved and fit:
        st.button("Use the current fit", on_click=st.session_state.pop, args=[MODEL])
    return None if isinstance(saved, InputError) else saved or fit


def _open(file: File) -> None:
    try:
        st.session_state[MODEL] = sw.load_model(file.contents)
    except InputError as error:
        st.session_state[MODEL] = error


def _draft(file: File, estimate: sw.Estimate) -> Draft:
    """The model's covariates with no level pooled, in the layout of the cohort under study if the columns are there."""
    categories = [variable.name for variable in estimate.encoding.inputs if variable.is_text]
    options = Options(rare_level=0, categorical=categories)
    draft = Draft(file, recipe=recipe_for(estimate), options=options, listed=tuple(estimate.encoding.names))
    own, table = drafts.published(), draft.run().main
    if own and table and (layout := own.run().layout) and all(map(table.find, layout.columns())):
        draft.kind = type(layout).__name__.lower()
        draft.parts = {part: value for part, value in layout.given().items() if part != "study_end"}
    if not ((timeline := draft.run().timeline) and timeline.time_unit):
        draft.set_option("time_unit", None)  # a guess would pass for a statement, and be converted unasked
    return draft


def _show_reading(draft: Draft, stages: Stages) -> None:
    if stages.error:
        problems.show(draft, stages, stages.error)
        if getattr(stages.error, "option", "") not in source.QUESTIONS:
            draft.opened.add("columns")
    elif stages.cohort and stages.layout:
        st.markdown(f"**{escape(stages.cohort)}.**")
        report.glance(draft, stages, stages.layout, stages.cohort)
    with st.expander("Layout, columns and reading", "columns" in draft.opened, icon=":material/view_column:"):
        source.sheet(draft, stages)
        if stages.table and stages.proposal:
            columns.show(draft, stages, stages.table, stages.proposal)
        source.reading(draft)
