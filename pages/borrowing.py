"""The joint frailty model with help from a published model or another site's."""

from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, state, widgets
from _ui.borrowing import outside_model
from _ui.tables import download, download_csv, table_height
from swjm_core.charts.theme import OUTCOME_COLOURS
from swjm_core.companions.borrowing.charts import eta_chart
from swjm_core.companions.borrowing.joint import Borrowing
from swjm_core.companions.borrowing.wording import joint_ratios, readable
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.saved import model_bytes
from swjm_core.terms.encoding import encoding_of


def show_weights(result: Borrowing) -> None:
    widgets.section(
        "How much was borrowed",
        "At 0% only your patients count, and at 100% only the outside model. The curve is the error on held-out "
        "patients, with its standard error: lower is better. The ringed choice leans toward borrowing less.",
    )
    for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
        with column:
            eta, curve = result.eta[outcome], result.cv[result.cv["outcome"] == outcome].set_index("eta")
            st.metric(f"Outside model's weight for {outcome}", f"{result.share[outcome]:.0%}", help=f"eta = {eta:g}")
            if len(curve):
                chart = eta_chart(
                    curve["loss"], eta, "Held-out loss above the best", OUTCOME_COLOURS[outcome], curve["se"]
                )
                widgets.chart(chart, f"Held-out loss for {outcome}")
            elif result.outside[outcome].isna().all():
                st.caption(f"The outside model says nothing about {outcome}.")
    widgets.notes(result.notes)


def show_effects(result: Borrowing) -> None:
    table = joint_ratios(result)
    widgets.section("What it did to each effect", "A ratio of exactly 1 means that the model leaves the variable out.")
    for outcome, rows in table.groupby("outcome", sort=False):
        outside_model.show_ratios(rows, f"Hazard ratio for {outcome}", OUTCOME_COLOURS[outcome])
    st.dataframe(readable(table), hide_index=True, height=table_height(table))
    with st.container(horizontal=True):
        download("Save this model", lambda: model_bytes(result.estimate), "borrowed-model.json", "save")
        download_csv("Ratios (CSV)", table, "borrowed-ratios.csv")
    st.caption("The saved model predicts like any other. Its baseline risks are your own cohort's.")


widgets.header(
    "Borrow from a model",
    "Too few events to fit alone? Start from published hazard ratios or another site's model. "
    "Your own patients decide how far to trust it.",
)
cohort, settings = state.require_cohort(), state.workspace().settings
widgets.section("The outside model")
outside, version = outside_model.ask("borrow-source", encoding_of(cohort), {o: f"Hazard ratio, {o}" for o in OUTCOMES})
with st.expander("Options"):
    automatic = "Automatic: the outside model's, and those that your data confirm"
    chosen = outside_model.pick_variables("Variables, each for both outcomes", automatic, "borrow-variables")
    weight = st.number_input(
        "Weight of the outside model (%)",
        0,
        99,
        None,
        placeholder="By cross-validation",
        key="borrow-weight",
        persist_state="session",
        width=280,
    )
    st.caption("This always fits the joint frailty model. Frailty, folds and seed come from the Model page.")
options: dict[str, Any] = {"covariates": chosen or None, "eta": weight and weight / (100 - weight)}
options |= {"frailty": settings.frailty, "folds": settings.folds, "seed": settings.seed}
work = None if outside is None else lambda monitor: sw.borrow(cohort, outside, monitor=monitor, **options)
if result := jobs.on_request("borrow", "Fit with borrowing", (version, options), work):
    show_weights(result)
    show_effects(result)
