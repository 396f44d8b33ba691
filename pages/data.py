"""Step 1: from a file, or a sample, to a checked cohort."""

from contextlib import nullcontext

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from _ui import state, widgets
from _ui.data import columns, covariates, drafts, hospital, problems, report, source, welcome
from _ui.data.drafts import Draft, Stages
from _ui.text import escape
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.hospital.eligibility import has_rules
from swjm_core.cohort.problems import Problems
from swjm_core.monitor import Monitor


def heading(name: str, about: str, ready: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape(name), anchor=False)
        if ready and st.button("Continue", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            st.switch_page("model.py")
    if about:
        st.caption(about)


def findings(draft: Draft, stages: Stages) -> None:
    if stages.error:
        problems.show(draft, stages, stages.error)
        way_back(draft)
    elif stages.cohort and stages.linked:
        report.glance(draft, stages, stages.linked.layout, stages.cohort)


def corrections(draft: Draft, stages: Stages) -> DeltaGenerator | None:
    """Closed while all is well. The panel where loading stopped opens, and stays open.

    Returns the place under the table of covariates, if that is open.
    """
    is_open = f"data-covariates-open-{draft.token}"
    if stages.error and getattr(stages.error, "option", "") not in source.QUESTIONS:
        if stages.analysis and not isinstance(stages.error, Problems):
            st.session_state[is_open] = True
        elif not st.session_state.get(is_open):
            draft.opened.add(_panel_of(stages))
    several, dated = len(stages.names) > 1, bool(stages.proposal and stages.proposal.kind == "admissions")
    if several or has_rules(draft.recipe):
        draft.opened.add("rules")
    if stages.table:
        with st.expander("Who is in the cohort", "rules" in draft.opened, icon=":material/filter_alt:"):
            hospital.rules(draft, stages.table, dated)
            if stages.cohort and stages.cohort.flow and has_rules(draft.recipe):
                report.patient_flow(stages.cohort.flow)
    if stages.main or several:
        with st.expander("Tables, codes and results", "tables" in draft.opened, icon=":material/table:"):
            hospital.tables(draft, stages)
            if stages.table:
                st.divider()
                hospital.candidates(draft, stages, stages.table, dated)
    if stages.main:
        with st.expander("Layout and columns", "columns" in draft.opened, icon=":material/view_column:"):
            if stages.table and stages.proposal:
                columns.show(draft, stages, stages.table, stages.proposal)
            else:
                source.patient_table(draft, stages)
    under_covariates = None
    if stages.timeline and stages.analysis:
        with st.expander("Covariates and cleaning", icon=":material/checklist:", key=is_open, on_change="rerun"):
            place = covariates.show(draft, stages, stages.timeline, stages.analysis)
        under_covariates = place if st.session_state[is_open] else None
    with st.expander("How the file is read", "reading" in draft.opened, icon=":material/description:"):
        source.reading(draft)
    with st.expander("Save or open analysis settings", icon=":material/save:"):
        report.settings(draft, stages)
    return under_covariates


def _panel_of(stages: Stages) -> str:
    """The panel that holds the step at which loading stopped."""
    if len(stages.names) > 1 and (stages.tables is None or (stages.layout and stages.linked is None)):
        return "tables"
    return "columns" if stages.main else "reading"


def way_back(draft: Draft) -> None:
    if state.workspace().cohort is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Meanwhile the other pages keep {escape(state.workspace().name)}, as last loaded.", width="content"
            )
            if drafts.published() is not draft:
                st.button("Go back to it", type="tertiary", on_click=drafts.begin, args=[drafts.published()])


def kept_choices(draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("This looks like the last file, mended, so your choices for it were kept.", width="content")
        st.button("Start afresh", type="tertiary", on_click=drafts.begin, args=[Draft(draft.file, others=draft.others)])


def patients(cohort: Cohort) -> None:
    from _ui.data import overview  # brings in the charts, which the first page does not need

    widgets.section("The patients")
    overview.show(cohort)
    widgets.next_step("model.py", "Choose the model", "Next, choose how readmission and death are modelled.")


def load(draft: Draft) -> Stages:
    """With a progress bar while long tables are joined."""
    place = st.empty()

    def draw(monitor: Monitor) -> None:
        place.progress(monitor.fraction, monitor.stage)

    stages = draft.run(Monitor(draw))
    place.empty()
    return stages


def show(draft: Draft) -> None:
    """Nothing above the table of covariates may change its height on a tick, or the next click would miss."""
    with st.container(), nullcontext() if drafts.published() is draft else st.spinner("Reading the file"):
        stages = load(draft)
    if stages.cohort and drafts.publish(draft, stages.cohort):
        st.rerun()  # for the sidebar, which is drawn first
    with st.container():  # of any length, so that the panels below keep their place and stay as they were
        heading(draft.name, draft.about, stages.cohort is not None)
        if draft.mended:
            kept_choices(draft)
        source.sheet(draft, stages)
        if stages.cohort:
            report.counts(stages.cohort)
        top = st.container()
    with corrections(draft, stages) or top:
        findings(draft, stages)
    if stages.table:
        widgets.section("The table")
        if stages.cohort:
            report.details(stages.table, stages.cohort)
            patients(stages.cohort)
        else:
            report.preview(stages.table)


current, space = drafts.current(), state.workspace()
if first_visit := current is None and space.cohort is None:
    welcome.show()
else:
    widgets.header("Data", "Load the follow-up of discharged patients, check the counts, and continue to the model.")
source.choose(first_visit)
if current:
    show(current)
elif space.cohort:
    heading(space.name or "Cohort", "", ready=True)
    report.counts(space.cohort)
    report.cleaned(space.cohort)
    patients(space.cohort)
else:
    widgets.section("What the file can look like", "Any of four layouts, with your own column names.")
    source.templates()
