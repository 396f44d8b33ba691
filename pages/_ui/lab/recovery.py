"""Tab 1: simulate a cohort, fit it, and hold the result against the truth."""

from typing import Any

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import state, widgets
from _ui.lab.design import START, choose_design, fitted, preset
from _ui.tables import download_csv
from _ui.text import count
from swjm_core.charts.theme import OUTCOMES
from swjm_core.display.frailty import frailty_text
from swjm_core.evaluation.recovery import Design, Recovered, Recovery, recover, truth_table
from swjm_core.models.simulate import Simulation
from swjm_core.selection.roles import NOT_SELECTED
from swjm_core.teaching.recovery_charts import truth_chart

ESTIMATES = {"penalized": "As selected (penalised)", "confirmed": "After confirmation"}
VERDICTS = {
    Recovered.TRUE_POSITIVE: "Found (true positives)",
    Recovered.FALSE_NEGATIVE: "Missed (false negatives)",
    Recovered.FALSE_POSITIVE: "False alarms (false positives)",
    Recovered.TRUE_NEGATIVE: "Rightly left out (true negatives)",
}
ROLE = "A covariate's role is what it affects: readmission, death, both (the same way or opposite ways) or neither."
# What to try, its controls, and what to look for.
EXPERIMENTS: dict[str, tuple[dict[str, Any], str]] = {
    "The starting study": ({}, "With plenty of events, the dots land near the ends of the bars."),
    "Too few patients": ({"n": 50}, "Deaths are rarer than readmissions, so their effects are the first to be lost."),
    "A haystack of noise": (
        {"p": 100},
        "Switch between the two estimates. Selection lets noise in, and confirmation throws most of it out.",
    ),
    "Look-alike covariates": (
        {"correlation": 0.9, "n": 200},
        "Neighbours now carry almost the same information. One can stand in for another, and opposite effects, like "
        "those of x1 and x2, nearly cancel and get missed. Add patients to tell them apart.",
    ),
    "Weak effects": (
        {"scenario": 1},
        "x1 to x4 each have one tiny effect. When it is missed, the role reads “only”: that means no evidence, "
        "not no effect.",
    ),
}


def choose_estimate(name: str, start: str) -> str:
    return widgets.choice(
        "Estimate",
        ESTIMATES,
        f"lab:{name}",
        default=start,
        help="Selection shrinks coefficients towards zero and lets some noise in. Confirmation refits the selected "
        "covariates without shrinking, and keeps those that pass a test.",
    )


def show() -> None:
    st.markdown(
        "Six covariates (patient traits, here x1, x2 and so on) truly change the rate of readmission, of death or of "
        "both. The method is not told which. Move any control, and a new cohort is simulated and fitted."
    )
    design, penalty = choose_design()
    _experiments(design)
    if found := fitted(design, penalty):
        simulation, fit = found
        _recovery(simulation, fit)
        _take_away(design, simulation, fit)


def _experiments(design: Design) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Try:**", width="content")
        for title, (changes, _) in EXPERIMENTS.items():
            st.button(title, on_click=preset, kwargs=START | changes | {"seed": design.seed})
    for changes, advice in EXPERIMENTS.values():
        if all(st.session_state[f"lab:{name}"] == value for name, value in (START | changes).items() if name != "seed"):
            st.info(advice, icon=":material/lightbulb:")


def _recovery(simulation: Simulation, fit: sw.Fit) -> None:
    widgets.section("True against estimated")
    cohort = fit.cohort
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        kind = choose_estimate("estimate", "confirmed")
        found = recover(simulation, getattr(fit, kind))
        st.metric("Roles right", f"{len(found.roles) - found.wrong} of {len(found.roles)}", help=ROLE)
        st.metric("Coefficient error", f"{found.error:.2f}", help="The distance of all coefficients from the truth.")
        st.metric("Readmissions", f"{cohort.n_readmissions:,}")
        st.metric("Deaths", f"{cohort.n_deaths:,}")
    st.caption(
        "Grey bars are the truth and dots are estimates, with 95% intervals once confirmed. A ring marks an effect "
        "missed or a false alarm. Above zero, a higher value brings events sooner and more often."
    )
    truth_charts(found.coefficients)
    left, right = st.columns([2, 3], gap="large")
    with left:
        widgets.section("Effects found and missed")
        st.dataframe(found.counts.T.rename(index=VERDICTS, columns=str.capitalize).rename_axis(columns=None))
    with right:
        widgets.section("Roles recovered")
        _roles(found)
    if frailty := frailty_text(getattr(fit, kind)):
        power = f", and its power {simulation.frailty_power:g}" if simulation.frailty_variance else ""
        st.markdown(f"**The true frailty variance is {simulation.frailty_variance:g}{power}.** {frailty}")
    widgets.notes(fit.notes)


def truth_charts(coefficients: pd.DataFrame) -> None:
    reach = 1.3 * coefficients[["true", "estimate"]].abs().max(axis=None)
    for column, outcome in zip(st.columns(2, gap="medium"), OUTCOMES, strict=True):
        widgets.chart(truth_chart(coefficients, outcome, reach), f"True and estimated effects on {outcome}", column)


def _roles(found: Recovery) -> None:
    matters = (found.roles[["true", "found"]] != NOT_SELECTED).any(axis=1)
    table = found.roles[matters].replace({"true": {NOT_SELECTED: "No effect"}})
    table["right"] = table["right"].map({True: "✓ Right", False: "✗ Wrong"})
    st.dataframe(table.rename_axis("Covariate").set_axis(["True role", "Role found", "Verdict"], axis=1))
    st.caption(f"{count(int((~matters).sum()), 'other covariate')} had no effect and stayed out.")


def _take_away(design: Design, simulation: Simulation, fit: sw.Fit) -> None:
    widgets.section("Take this cohort with you")
    with st.container(horizontal=True):
        if st.button("Send to the analysis", type="primary", icon=":material/arrow_forward:"):
            if state.workspace().cohort is None or state.workspace().name.startswith("Simulated cohort, "):
                _send(design, fit)
            _ask_first(design, fit)
        download_csv("Download the cohort", simulation.data, "simulated_cohort.csv")
        download_csv("Download the truth", truth_table(simulation), "simulated_truth.csv")
    st.caption("The same cohort, from the command line:")
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in vars(design).items())
    st.code(f"swjm simulate {flags} -o cohort.csv", None, wrap_lines=True)


@st.dialog("Replace the loaded cohort?")
def _ask_first(design: Design, fit: sw.Fit) -> None:
    st.markdown("The analysis pages hold another cohort. It will be closed, and its fits will be lost.")
    if st.button("Replace it", type="primary"):
        _send(design, fit)


def _send(design: Design, fit: sw.Fit) -> None:
    state.set_cohort(fit.cohort, f"Simulated cohort, scenario {design.scenario}, seed {design.seed}")
    state.set_settings(fit.settings)
    state.workspace().keep(fit)
    st.switch_page("model.py")
