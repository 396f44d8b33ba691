"""Fits of subgroups, which the Compare page keeps beside those of the whole cohort."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from _ui import jobs, state
from _ui.text import count, escape
from swjm_core import Cohort, Fit, cv_stagewise
from swjm_core.cohort.hospital.eligibility import describe
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError
from swjm_core.evaluation.comparison import fit_names
from swjm_core.evaluation.subgroups import subgroup
from swjm_core.tables.spelling import label

JOB, MOST, FEW_VALUES = "subgroup", 6, 6


def fits() -> dict[str, Fit]:
    """By name, the oldest first. They go when the cohort does."""
    return state.workspace().results.setdefault("subgroup fits", {})


def choose(cohort: Cohort) -> None:
    with st.expander("Fit a subgroup beside the whole cohort", icon=":material/groups:"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names, key = list(cohort.covariates), state.key("subgroup")
            name = st.selectbox("Patients by", names, None, placeholder="Choose a covariate", key=key, width=260)
            condition = _condition(cohort, name) if name else None
            pressed = st.button("Fit this subgroup", icon=":material/play_arrow:")
        if pressed and name and condition:
            _start(cohort, name, condition)
        elif pressed:
            st.info("Choose a covariate and its values first.")
        for title, fit in list(fits().items()):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"{escape(title)}: {count(fit.cohort.n_patients, 'patient')}", width="content")
                st.button("Drop", key=f"drop-{title}", type="tertiary", on_click=_drop, args=[title])
        st.caption(
            "By each patient's first value, with the Model page's settings. A subgroup has fewer events, so a variable "
            "that it does not pick may still have the same effect there. Compare the intervals."
        )


def _drop(title: str) -> None:
    fits().pop(title, None)


def _condition(cohort: Cohort, name: str) -> Any:
    values, key = cohort.baseline[name].dropna(), state.key(f"subgroup-{name}")
    if values.dtype == "category" or values.nunique() <= FEW_VALUES:
        return st.multiselect("With the values", [*map(label, values.sort_values().unique())], key=key, width=320)
    limits = {
        limit: st.number_input(title, value=None, format="%g", placeholder="Any", key=key + limit, width=130)
        for limit, title in (("min", "At least"), ("max", "At most"))
    }
    return {limit: number for limit, number in limits.items() if number is not None}


def _start(cohort: Cohort, name: str, condition: Any) -> None:
    """The whole cohort is fitted too, if it has not been with these settings."""
    space, kept = state.workspace(), fits()
    settings, has_whole = space.settings, space.settings in space.fits
    try:
        cohorts = [subgroup(cohort, {name: condition}), *[cohort] * (not has_whole)]
    except InputError as error:
        st.warning(escape(error))
        return
    title = f"{fit_names([settings])[0]} · {describe(name, Recipe(where={name: condition}).where[name])}"

    def work(monitor: Any) -> list[Fit]:
        stages = zip(cohorts, ("Fitting the subgroup", "Fitting the whole cohort"), strict=False)
        return [
            cv_stagewise(one, monitor=monitor.part(done, len(cohorts), stage), **asdict(settings))
            for done, (one, stage) in enumerate(stages)
        ]

    def keep(results: list[Fit]) -> None:
        kept[title], *whole = results
        for fit in whole:
            space.keep(fit)
        for oldest in list(kept)[:-MOST]:
            del kept[oldest]

    jobs.start(JOB, work, keep)
