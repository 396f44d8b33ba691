"""Tabs 4 and 5: what goes wrong when death, or frailty, is left out."""

import pandas as pd
import streamlit as st

from _ui import widgets
from _ui.lab import runs
from _ui.lab.design import control, frailty_slider
from swjm_core.charts.observed import timeline_chart
from swjm_core.charts.theme import OUTCOMES
from swjm_core.teaching.recovery_charts import trial_chart
from swjm_core.teaching.trial import COUNTING, JOINT, SEPARATE, YEARS, Trial, run_trial


def show_death() -> None:
    st.markdown(
        "A drug changes the death rate and has **no effect at all on readmission**. Half the patients get it. "
        "Will the readmission figures show that? Patients also differ in *frailty*: how sick they are in ways that "
        "nobody measured."
    )
    trial = _trial("death", "The drug multiplies the death rate by", (0.2, 3.0, 0.3), on_readmission=False)
    if trial is None:
        return
    widgets.section("Ten patients from each arm", "The frailest are at the top. The dead are never readmitted.")
    _timelines({"Without the drug": trial.timelines(False), "With the drug": trial.timelines(True)})
    widgets.section(
        f"The drug's effect on readmission, in all {trial.cohort.n_patients:,} patients", "The true ratio is 1."
    )
    ratio = trial.ratios.loc["readmission", "ratio"]
    left, right = st.columns([3, 2], gap="large")
    widgets.chart(trial_chart(trial.ratios, "readmission"), "The readmission ratio by three analyses", left)
    right.markdown(
        f"- **Counting gives {ratio[COUNTING]:.2f}.** Whoever lives longer has more time to be readmitted. That is the "
        "real load on a hospital, but it is not the drug's effect on a patient's rate.\n"
        f"- **A separate model gives {ratio[SEPARATE]:.2f}.** It allows for time alive, but treats death as dropping "
        "out. The arm with fewer deaths keeps more of its frail patients, and they are readmitted most.\n"
        f"- **The joint model gives {ratio[JOINT]:.2f}.** It allows for who is left, as well as for how long."
    )
    st.info(
        "Set the frailty variance to 0: the separate model recovers, but counting does not. Then raise the death rate "
        "above 1, and a drug that kills seems to keep people out of hospital.",
        icon=":material/lightbulb:",
    )


def show_frailty() -> None:
    st.markdown(
        "Two patients with the same chart can fare very differently. **Frailty** is that unmeasured difference: one "
        "hidden number that multiplies both of a patient's rates. What happens to a risk factor if we ignore it?"
    )
    trial = _trial("frailty", "The risk factor multiplies both rates by", (1.0, 4.0, 2.0), on_readmission=True)
    if trial is None:
        return
    widgets.section("Twenty patients with the same chart", "None has the risk factor. Only frailty sets them apart.")
    _timelines(
        {
            "From the sturdiest third": trial.timelines(False, high=1 / 3),
            "From the frailest third": trial.timelines(False, low=2 / 3),
        }
    )
    ratios = trial.ratios.drop(index=COUNTING, level="analysis")
    widgets.section(
        f"The risk factor's effect, in all {trial.cohort.n_patients:,} patients",
        f"The joint model never sees anyone's frailty, yet puts its variance at {trial.frailty_variance:.2f}.",
    )
    for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
        widgets.chart(trial_chart(ratios, outcome), f"The {outcome} ratio with and without frailty", column)
    death = ratios.loc["death"]
    reason = (
        "Frail patients with the risk factor die early, so that group's survivors are unusually sturdy. Comparing "
        "survivors with survivors then understates the harm."
        if trial.frailty.nunique() > 1
        else "With a variance of 0 there is no frailty to ignore, so any gap between the two is chance."
    )
    st.markdown(
        f"The true death ratio is {death['true'].iloc[0]:.2f}. Ignoring frailty gives "
        f"**{death['ratio'][SEPARATE]:.2f}**, and modelling it gives **{death['ratio'][JOINT]:.2f}**. {reason}"
    )
    st.info(
        "Raise the frailty variance, and watch the estimate that ignores it slide towards 1. At 0 the two agree, so "
        "little is lost by allowing for frailty, and the dashboard does so unless you turn it off.",
        icon=":material/lightbulb:",
    )


def _trial(name: str, label: str, span: tuple[float, float, float], on_readmission: bool) -> Trial | None:
    low, high, start = span
    columns = st.container(border=True).columns([3, 3, 2], gap="large")
    ratio = columns[0].slider(label, low, high, step=0.1, format="%.1f", **control(f"{name}-ratio", start))
    with columns[1]:
        variance = frailty_slider(f"{name}-variance", 1.0)
    seed = columns[2].number_input("Seed", 0, 999_999, **control(f"{name}-seed", 1))
    choices = (ratio if on_readmission else 1.0, ratio, variance, seed)
    return runs.result(name, choices, lambda _: run_trial(*choices))


def _timelines(groups: dict[str, pd.DataFrame]) -> None:
    for column, (title, marks) in zip(st.columns(2, gap="large"), groups.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            widgets.chart(timeline_chart(marks, "years", YEARS), f"Patient timelines: {title}")
