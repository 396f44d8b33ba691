"""Whether the model's risks hold up on patients it has not seen."""

from functools import partial
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, state, widgets
from _ui.cluster import scheduler_choice
from _ui.text import escape
from _ui.validation import outside as validation_outside
from _ui.validation import results as validation_results
from _ui.validation.found import JOB, Found, keep, validated
from swjm_core.display.wording import describe_fit
from swjm_core.evaluation.validation.refitting import kinds_of
from swjm_core.prediction.scorecard import FIRST, HELD_OUT, OUTSIDE

SOURCES = {HELD_OUT: "This cohort, held out", OUTSIDE: "An outside cohort"}


def choose_options(source: str, cohort: sw.Cohort, model: sw.Fit | sw.Estimate) -> dict[str, Any]:
    unit = (model.cohort if isinstance(model, sw.Fit) else model).time_unit
    label, step = f"Give the verdict at this time{f', in {unit}' if unit else ''}", float(cohort.stop.max()) / 100
    options: dict[str, Any] = {"horizon": st.number_input(label, 0.0, None, None, step, "%g")}
    if st.checkbox("Score first discharges only", help="Otherwise each discharge after a readmission counts too."):
        options["start"] = FIRST
    if isinstance(model, sw.Fit) and st.checkbox("Also score the estimates behind the roles", help="It takes longer."):
        options["estimates"] = kinds_of(model)
    if source == HELD_OUT:
        options["outer_folds"] = st.slider("Folds of held-out patients", 2, 10, 5)
        options["scheduler"] = scheduler_choice(JOB)
    return options


def show(source: str, cohort: sw.Cohort, model: sw.Fit | sw.Estimate) -> None:
    found: Found | None = state.workspace().results.get((JOB, source))
    if found and not found.is_of(cohort, model):
        found = None
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Validate again" if found else "Validate the model"
        pressed = st.button(label, type="secondary" if found else "primary", icon=":material/play_arrow:")
        with st.popover("Options", icon=":material/tune:"):
            options = choose_options(source, cohort, model)
    name = f"{JOB}-{source.split()[0]}"
    if pressed:
        jobs.start(name, partial(validated, cohort, model, **options), partial(keep, source))
    if jobs.watch(name):
        return
    if found:
        validation_results.show(found, model)
    elif source == HELD_OUT:
        widgets.info(
            "A model always looks better on its own patients. This sets some aside, makes the forecast afresh without "
            "them, and predicts for them at each of their discharges, until everyone has had a turn."
        )


widgets.header("Validation", "See whether the model's risks hold up on patients it has never seen.")
if widgets.choice("Test the model on", SOURCES, "validation-source") == HELD_OUT:
    fit = state.require_fit()
    st.caption(escape(describe_fit(fit)))
    show(HELD_OUT, fit.cohort, fit)
elif chosen := validation_outside.choose():
    show(OUTSIDE, *chosen)
