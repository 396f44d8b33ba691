"""A screen with no model form, for effects that the joint model cannot see."""

from dataclasses import asdict
from functools import partial
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, state, widgets
from _ui.tables import download_csv, table_height
from _ui.text import escape
from swjm_core.charts.dependence import dependence_chart
from swjm_core.charts.noise import noise_chart
from swjm_core.charts.theme import OUTCOME_COLOURS
from swjm_core.charts.tuning import tuning_chart
from swjm_core.companions.screen.run import Screen
from swjm_core.companions.screen.wording import missed_text, readable, untested_text
from swjm_core.display.horizons import horizons, usual_horizon

MAX_BARS, SUBSAMPLES = 20, 20
CURVE_JOB = "screen-curve"
AVERAGES = {"marginal": "All patients", "local": "Only those who stay typical"}


def show_importance(found: Screen, outcome: str) -> None:
    own = found.table.loc[outcome]
    widgets.section(
        "Importance against noise",
        "A variable counts if it beats every shuffled copy of its own kind, continuous or categorical. "
        "Coverage is the share of trees that could score it: with little coverage, a low importance says nothing.",
    )
    bars = own.head(MAX_BARS).reset_index().rename(columns={"z": "score", "selected": "ahead"})
    bars["variable"] += bars["coverage"].map(" · {:.0%}".format)
    widgets.chart(noise_chart(bars, "Importance (z). Coverage follows each name"), "Importance against the noise bars")
    st.dataframe(readable(own), hide_index=True, height=table_height(own))
    widgets.notes([*untested_text(found, outcome), *found.notes])
    with st.container(horizontal=True):
        download_csv("Variables (CSV)", found.table, "screen-variables.csv")
        download_csv("Every level (CSV)", found.terms, "screen-levels.csv")
    if len(found.tuning):
        widgets.section(
            "The tuned cutoff", "The fewest top variables that predict within a standard error of the best."
        )
        curve = found.tuning.loc[[outcome]].rename(columns={"variables": "x", "error": "y"})
        chart = tuning_chart(
            curve, "Variables kept", "d", "Held-out error (1 = no variables)", OUTCOME_COLOURS[outcome]
        )
        widgets.chart(chart, "Held-out error by the number of variables")


def show_dependence(found: Screen, outcome: str) -> None:
    widgets.section(
        "The shape of an effect",
        "The average risk if patients all had one value. The band spans refits on 63% subsamples. Trees flatten "
        "effects, so read the shape and not the size. A variable that acts only together with another can look flat.",
    )
    own = found.table.loc[outcome]
    names = list(own.index[(~(own["clear"] & ~own["in_model"])).to_numpy().argsort(kind="stable")])
    times = horizons(float(found.cohort.stop.max()), found.cohort.time_unit)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        variable = st.selectbox("Variable", names, width=320)
        time = st.selectbox(
            "Risk by", list(times), list(times).index(usual_horizon(times)), times.__getitem__, width=160
        )
        local = widgets.choice("Average over", AVERAGES, "screen-average") == "local"
    average = partial(found.dependence, variable, outcome, time, local=local)
    curve = jobs.result_of(CURVE_JOB, (found, variable, outcome, time, local), lambda monitor: average(monitor=monitor))
    widgets.chart(dependence_chart(curve.table, outcome, variable), "Average risk at each value")
    widgets.notes(curve.notes)


widgets.header(
    "Hidden effects",
    "The joint model sees each variable's own smooth effect. This screen uses decision trees, so it also sees "
    "sudden steps, and variables that matter only together.",
)
cohort, space = state.require_cohort(), state.workspace()
fit, settings = space.fit, space.settings
with st.expander("Options"):
    trees = st.number_input("Trees", 20, 5000, 500, 100, key="screen-trees", persist_state="session", width=200)
    guided, tune, repeat = (
        st.toggle(label, key=f"screen-{key}", persist_state="session")
        for key, label in {
            "guided": "Guided: offer only promising variables (can overlook those that matter only together)",
            "tune": "Also tune a cutoff by cross-validation (slower)",
            "repeat": f"Also count selections over {SUBSAMPLES} subsamples (slower)",
        }.items()
    )
options: dict[str, Any] = {
    "trees": trees,
    "guided": guided,
    "tune": tune,
    "subsamples": SUBSAMPLES * repeat,
    "seed": settings.seed,
}


def work(monitor: sw.Monitor) -> Screen:
    model = fit or sw.cv_stagewise(cohort, monitor=monitor.silent(), **asdict(settings))
    return sw.screen(cohort, model, monitor=monitor, **options)


if found := jobs.on_request("screen", "Run the screen", (options, settings, space.moved.get(settings)), work):
    widgets.section("What the joint model missed", "A variable can also score because it goes with one that matters.")
    for column, outcome in zip(st.columns(len(found.outcomes), border=True), found.outcomes, strict=True):
        column.markdown("\n\n".join([f"**{outcome.capitalize()}**", *map(escape, missed_text(found, outcome))]))
    shown = widgets.choice("Look at", {name: name.capitalize() for name in found.outcomes}, state.key("screen-outcome"))
    show_importance(found, shown)
    show_dependence(found, shown)
