"""Tab 3: the three penalties over many simulated cohorts."""

from functools import partial

import pandas as pd
import streamlit as st

from _ui import widgets
from _ui.lab import runs
from _ui.lab.design import choose_design, control
from _ui.lab.recovery import choose_estimate
from _ui.tables import download_csv
from swjm_core.evaluation.recovery import repeat_recovery, summarise_repeats
from swjm_core.selection.settings import PENALTIES
from swjm_core.teaching.recovery_charts import repeats_chart

MEASURES = {
    "wrong": "Wrong roles",
    "error": "Coefficient error",
    "false_positives": "False alarms",
    "false_negatives": "Effects missed",
}


def show() -> None:
    st.markdown(
        "A penalty is the rule for how a covariate enters the model: for one outcome, or for both. One cohort can "
        "flatter any rule by luck, so here all three are fitted to the same run of cohorts. "
        "Guess first: which penalty suits scenario 1, where effects go together, and which suits scenario 3?"
    )
    design, _ = choose_design(with_penalty=False)
    seeds = st.slider("Cohorts to simulate", 2, 100, width=360, **control("seeds", 10))
    work = partial(repeat_recovery, design, seeds, tuple(PENALTIES))
    if (repeats := runs.result("repeats", (design, seeds), work, "Run the comparison")) is not None:
        _results(repeats.replace({"penalty": {name: one.title for name, one in PENALTIES.items()}}))


def _results(repeats: pd.DataFrame) -> None:
    widgets.section("How the penalties did", "Each dot is one cohort, and the bar is the mean. Lower is better.")
    kind = choose_estimate("repeat-estimate", "penalized")
    rows, means = repeats[repeats["estimate"] == kind], summarise_repeats(repeats).loc[kind]
    for column, measure in zip(st.columns(2, gap="large"), ("wrong", "error"), strict=True):
        widgets.chart(repeats_chart(rows, measure, MEASURES[measure]), f"{MEASURES[measure]} by penalty", column)
    table = {
        title: means[measure].map("{:.2f} ± ".format) + means[f"{measure}_se"].map("{:.2f}".format)
        for measure, title in MEASURES.items()
    }
    st.dataframe(pd.DataFrame(table).rename_axis("Penalty"))
    st.caption("Means per cohort, ± their standard error. A gap under about two standard errors may be luck.")
    st.info(
        "The group penalty moves both coefficients of what it picks, so it calls everything shared. The lasso makes "
        "each outcome earn its place alone. The cooperative penalty lets the outcomes help each other only when they "
        "agree. Now look at the other estimate: confirmation tests each outcome, and removes most of the difference.",
        icon=":material/lightbulb:",
    )
    download_csv("Download every run", repeats, "penalty_comparison.csv")
