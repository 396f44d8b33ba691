"""Step 1: from a file, or a sample, to a checked cohort."""

import streamlit as st

from _ui import data_columns, data_covariates, data_draft, data_report, data_source, state, welcome, widgets
from _ui.data_draft import Draft, Stages
from _ui.text import escape
from swjm_core.cohort.cohort import Cohort


def heading(name: str, about: str, ready: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape(name), anchor=False)
        if ready and st.button("Continue", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            st.switch_page("model.py")
    if about:
        st.caption(about)


def corrections(draft: Draft, stages: Stages) -> None:
    """Closed while all is well. The panel where loading stopped opens, and stays open."""
    if stages.error and getattr(stages.error, "option", "") not in data_source.QUESTIONS:
        draft.opened.add("covariates" if stages.analysis else "columns" if stages.main else "reading")
    if stages.main:
        with st.expander("Layout and columns", "columns" in draft.opened, icon=":material/view_column:"):
            if stages.table and stages.proposal:
                data_columns.show(draft, stages, stages.table, stages.proposal)
            else:
                data_source.patient_table(draft, stages)
    if stages.timeline and stages.analysis:
        with st.expander("Covariates and cleaning", "covariates" in draft.opened, icon=":material/checklist:"):
            data_covariates.show(draft, stages, stages.timeline, stages.analysis)
    with st.expander("How the file is read", "reading" in draft.opened, icon=":material/description:"):
        data_source.reading(draft)
    with st.expander("Save or open analysis settings", icon=":material/save:"):
        data_report.settings(draft, stages)


def overview(cohort: Cohort) -> None:
    from _ui import cohort_overview  # brings in the charts, which the first page does not need

    widgets.section("The patients")
    cohort_overview.show(cohort)
    widgets.next_step("model.py", "Choose the model", "Next, choose how readmission and death are modelled.")


def show(draft: Draft) -> None:
    with st.container(), st.spinner("Reading the file"):
        stages = draft.run()
    if stages.cohort and data_draft.publish(draft, stages.cohort):
        st.rerun()  # for the sidebar, which is drawn first
    with st.container():  # of any length, so that the panels below keep their place and stay as they were
        heading(draft.title or draft.file.name, draft.about, stages.cohort is not None)
        data_source.sheet(draft, stages)
        if stages.error:
            data_report.problem(draft, stages, stages.error)
        elif stages.cohort and stages.layout:
            data_report.counts(stages.cohort)
            data_report.glance(draft, stages, stages.layout, stages.cohort)
        if refusal := st.session_state.pop("data-refusal", None):
            st.warning(escape(refusal), icon=":material/warning:")
    corrections(draft, stages)
    if stages.table:
        widgets.section("The table")
        if stages.cohort:
            data_report.details(stages.table, stages.cohort)
            overview(stages.cohort)
        else:
            data_report.preview(stages.table)


current, space = data_draft.current(), state.workspace()
if first_visit := current is None and space.cohort is None:
    welcome.show()
else:
    widgets.header("Data", "Load the follow-up of discharged patients, check the counts, and continue to the model.")
data_source.choose(first_visit)
if current:
    show(current)
elif space.cohort:
    heading(space.name or "Cohort", "", ready=True)
    data_report.counts(space.cohort)
    data_report.cleaned(space.cohort)
    overview(space.cohort)
else:
    widgets.section("What the file can look like", "Any of four layouts, with your own column names.")
    data_source.templates()
