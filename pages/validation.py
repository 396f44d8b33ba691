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
from _ui.validation.results import Found
from swjm_core.display.wording import describe_fit

JOB = "validation"
SOURCES = {"held out": "This cohort, held out", "outside": "An outside cohort"}


def work(cohort: sw.Cohort, model: sw.Fit | sw.Estimate, monitor: sw.Monitor, **options: Any) -> Found:
    result = sw.validate(cohort, model, monitor=monitor, **options)
    headlines = {kind: result.headlines(kind) for kind in result.estimates}
    checks = result.checks(monitor)
    return Found((cohort, model), result, headlines, checks, {})


def keep(source: str, found: Found) -> None:
    state.workspace().results[JOB, source] = found
    for kind, estimate in found.result.estimates.items():
        state.record_scores(estimate, **found.headlines[kind])


def show(source: str, cohort: sw.Cohort, model: sw.Fit | sw.Estimate) -> None:
    found, name = state.workspace().results.get((JOB, source)), f"{JOB}-{source.split()[0]}"
    options: dict[str, Any] = {}
    if found and found.inputs != (cohort, model):
        found = None
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Validate again" if found else "Validate the model"
        pressed = st.button(label, type="secondary" if found else "primary", icon=":material/play_arrow:")
        with st.popover("Options", icon=":material/tune:"):
            longest = float(cohort.stop.max())
            estimate = model.estimate if isinstance(model, sw.Fit) else model
            unit = f", in {estimate.time_unit}" if estimate.time_unit else ""
            extra = st.number_input(f"Give the verdict at this time{unit}", 0.0, None, None, longest / 100, "%g")
            if source == "held out":
                options["outer_folds"] = st.slider("Folds of held-out patients", 2, 10, 5)
                options["scheduler"] = scheduler_choice(JOB)
    if pressed:
        jobs.start(name, partial(work, cohort, model, horizon=extra, **options), partial(keep, source))
    if jobs.watch(name):
        return
    if found:
        validation_results.show(found)
    elif source == "held out":
        widgets.info(
            "A model always looks better on its own patients. This sets some aside, repeats the whole analysis without "
            "them, and predicts for them from their first covariates, until everyone has had a turn. Each fold takes "
            "about as long as one fit."
        )


widgets.header("Validation", "See whether the model's risks hold up on patients it has never seen.")
if widgets.choice("Test the model on", SOURCES, "validation-source") == "held out":
    fit = state.require_fit()
    st.caption(escape(describe_fit(fit)))
    show("held out", fit.cohort, fit)
elif chosen := validation_outside.choose():
    show("outside", *chosen)
