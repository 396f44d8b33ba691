"""The loaded cohort described, in four tabs. Only the open one is worked out, and only once."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from _ui import state, widgets
from _ui.tables import download_csv
from _ui.text import count
from swjm_core.charts.observed import CURVES, observed_chart, timeline_chart
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.observed import observed_curves
from swjm_core.display import describe

T = TypeVar("T")

TIMELINES_SHOWN = 20
CURVE_NOTES = {
    "death_risk": "The share of patients who had died by each time (Kaplan-Meier).",
    "readmission_risk": "The share readmitted at least once. Those who die first never are (Aalen-Johansen).",
    "expected_readmissions": "Readmissions so far, per patient. A group that dies sooner can have fewer.",
}
VERDICT_COLOURS: dict[str, Any] = {describe.Sufficiency.ENOUGH: "green", describe.Sufficiency.BORDERLINE: "yellow"}


@st.fragment
def show(cohort: Cohort) -> None:
    views = {
        "Baseline characteristics": _baseline,
        "Patient timelines": _timelines,
        "Observed curves": _curves,
        "Enough events?": _events,
    }
    for tab, view in zip(st.tabs(list(views), key="overview", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(cohort)


def _once(work: Callable[..., T], cohort: Cohort, *choices: object) -> T:
    kept, key = state.workspace().results, (work, cohort, *choices)
    if key not in kept:
        kept[key] = work(cohort, *choices)
    return kept[key]


def _group(cohort: Cohort) -> str | None:
    return st.selectbox(
        "Split by",
        list(cohort.covariates),
        index=None,
        placeholder="All patients together",
        help="Uses each patient's first value. A number with many values is cut into thirds.",
        key=state.key("overview-group"),
        persist_state="session",
        width=320,
    )


def _baseline(cohort: Cohort) -> None:
    table = _once(describe.baseline_table, cohort, _group(cohort))
    st.caption("Each patient's first values. Percentages are of the patients who have a value.")
    st.dataframe(table, hide_index=True)
    download_csv("Download this table", table, "baseline_characteristics.csv")


def _timelines(cohort: Cohort) -> None:
    order = st.selectbox(
        "Which patients", describe.TIMELINE_ORDERS, key="overview-order", persist_state="session", width=320
    )
    marks = describe.timelines(cohort, _once(describe.pick_patients, cohort, order, TIMELINES_SHOWN))
    thick = (
        " A thick line is time at risk of death but not of readmission." if "death only" in set(marks["kind"]) else ""
    )
    st.caption(
        f"{marks['patient'].nunique()} of {count(cohort.n_patients, 'patient')}. Check a few against your records. "
        f"A break in a line is time not followed.{thick}"
    )
    widgets.chart(timeline_chart(marks, cohort.time_unit), "Each patient's follow-up, readmissions and death")


def _curves_by(cohort: Cohort, by: str | None) -> pd.DataFrame:
    return observed_curves(cohort, describe.patient_groups(cohort, by))


def _curves(cohort: Cohort) -> None:
    with st.container(horizontal=True, gap="medium"):
        by = _group(cohort)
        measure = widgets.choice("Outcome", {name: curve.title for name, curve in CURVES.items()}, "overview-measure")
    if measure == "expected_readmissions" and cohort.first_event_only:
        st.info("These data record only each patient's first readmission, so they give no mean count.")
        return
    curves = _once(_curves_by, cohort, by)
    unadjusted = " Groups are not adjusted for other differences between them." if by else ""
    st.caption(f"{CURVE_NOTES[measure]}{unadjusted} Read a curve with care where few are left at risk.")
    widgets.chart(observed_chart(curves, measure, cohort.time_unit), CURVE_NOTES[measure])
    download_csv("Download these curves", curves.drop(columns="landmark").set_index("group"), "observed_curves.csv")


def _events(cohort: Cohort) -> None:
    table = _once(describe.events_per_term, cohort)
    st.caption(
        f"Events, more than patients, decide how much can be learnt. These covariates make "
        f"{count(table['terms'].iloc[0], 'term')}: one for a number, and one fewer than its levels for a category. "
        "Ten events per term is a common rule of thumb."
    )
    for column, line in zip(st.columns(2, border=True), table.itertuples(), strict=True):
        column.metric(f"{line.Index.capitalize()}s per term", f"{line.per_term:,.1f}")
        column.badge(line.verdict, color=VERDICT_COLOURS.get(line.verdict, "red"))
        among = f" in {count(line.patients, 'patient')}" if line.patients < line.events else ""
        column.markdown(f"{count(line.events, line.Index)}{among}. {line.advice}")
