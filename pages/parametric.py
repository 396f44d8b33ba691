"""A second opinion from Weibull and other parametric survival models."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from _ui import state, widgets
from _ui.jobs import result_of
from _ui.standard_models import show_ratios
from _ui.tables import download_csv, table_height
from _ui.text import escape
from swjm_core import Cohort, Monitor
from swjm_core.companions.charts import fitted_chart
from swjm_core.companions.parametric.fit import AftFit, aft_endpoint
from swjm_core.companions.parametric.likelihood import DISTRIBUTIONS
from swjm_core.companions.parametric.wording import aft_curves, distributions_table, hazard_verdict
from swjm_core.companions.wording import p_text, ratios, readable_ratios
from swjm_core.display.effects import STEPS
from swjm_core.terms.encoding import encoding_of

OUTCOMES = {"death": "Death", "readmission": "First readmission"}


def fit_all(cohort: Cohort, outcome: str, left_out: list[str], monitor: Monitor) -> dict[str, AftFit]:
    kept = replace(cohort, covariates=cohort.covariates.drop(columns=left_out))
    endpoint, fits = aft_endpoint(kept, event=outcome), dict[str, AftFit]()
    for name, family in DISTRIBUTIONS.items():
        monitor.update(len(fits) / len(DISTRIBUTIONS), f"Fitting the {family.title} model")
        fits[name] = AftFit(endpoint, name, monitor)
    return fits


def show_curve(fit: AftFit, curves: pd.DataFrame) -> None:
    widgets.section(
        "Does the model fit?",
        "The dashed line should follow what was observed. The right-hand end rests on few patients."
        + " Patients who died first are censored, so both lines overstate how many are really readmitted. "
        "Fine-Gray and the joint model allow for death." * (outcome == "readmission"),
    )
    names = ("Observed (Kaplan-Meier)", f"Fitted ({fit.family.title})")
    title = "Died" if outcome == "death" else "Readmitted (deaths censored)"
    widgets.chart(fitted_chart(curves, names, title, outcome, cohort.time_unit), "Fitted and observed risk over time")


def show_shape(fits: dict[str, AftFit], verdict: str) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        widgets.section("Is the hazard constant?")
        st.markdown(escape(verdict))
        st.caption(
            "The hazard is the rate of events among those who have had none yet. It also seems to fall when the "
            "frailest patients have their events first, for reasons that the variables do not capture."
        )
    with right:
        widgets.section("Which distribution fits best?")
        table = distributions_table(list(fits.values())).reset_index()
        number = partial(st.column_config.NumberColumn, format="%.1f")
        titles = {"log_likelihood": number("Log-likelihood"), "aic": number("AIC"), "above_best": number("Above best")}
        st.dataframe(
            table[["distribution", *titles]], hide_index=True, column_config=titles | {"distribution": "Model"}
        )
        st.caption("A lower AIC is better. A gap under 2 says little, and one over 10 is decisive.")


def show_effects(fit: AftFit, tests: pd.DataFrame) -> None:
    widgets.section(
        "Size of each effect",
        "A time ratio of 1.4 means that the event comes 40% later, other things being equal, so here above 1 is "
        "better. These are associations, not the effects of treatment.",
    )
    per = widgets.choice("For measurements, compare patients who differ by", STEPS, "aft-step")
    table = ratios(fit, per)
    show_ratios(table, "time_ratio", "Time ratio, with 95% interval (left: sooner, right: later)", outcome)
    widgets.section("All the numbers")
    ratios_tab, tests_tab, parameters_tab = st.tabs(["Ratios", "Tests of each variable", "Parameters"])
    ratios_tab.dataframe(readable_ratios(table), hide_index=True, height=table_height(table))
    shown = tests.assign(**{name: tests[name].map(p_text) for name in ("wald_p", "likelihood_ratio_p")})
    titles = ["Terms", "Wald chi-square", "Wald p", "Likelihood-ratio chi-square", "Likelihood-ratio p"]
    tests_tab.dataframe(shown.round(2).set_axis(titles, axis=1).rename_axis("Variable").reset_index(), hide_index=True)
    parameters = fit.summary()[["estimate", "se", "low", "high", "z"]].rename_axis("On the scale of log time")
    parameters_tab.dataframe(parameters.set_axis(["Estimate", "Standard error", "95% from", "to", "z"], axis=1))
    with st.container(horizontal=True):
        download_csv("Ratios (CSV)", table.drop(columns="label"), "parametric-ratios.csv")
        download_csv("Tests (CSV)", tests, "parametric-tests.csv")
        download_csv("Parameters (CSV)", fit.summary(), "parametric-parameters.csv")


widgets.header("Parametric survival", "What does a standard model of the time to one event say about this cohort?")
cohort = state.require_cohort()
with st.container(horizontal=True, gap="large"):
    usual = "death" if cohort.n_deaths else "readmission"
    outcome = widgets.choice("Time to", OUTCOMES, state.key("aft-outcome"), default=usual)
    distribution = widgets.choice(
        "Distribution", {name: own.title for name, own in DISTRIBUTIONS.items()}, "aft-family"
    )
with st.container(horizontal=True, gap="large"):
    only = widgets.choice("Variables", {False: "Use all", True: "Choose some"}, state.key("aft-only"))
    named = st.multiselect(
        "Use only these" if only else "Leave out",
        encoding_of(cohort).names,
        key=state.key(f"aft-variables-{only}"),
        placeholder="Choose variables" if only else "Nothing is left out",
        persist_state="session",
    )
left_out = [name for name in encoding_of(cohort).names if (name in named) != only]
fits = result_of("aft", (outcome, left_out), partial(fit_all, cohort, outcome, left_out))
fit = fits[distribution]
st.caption(escape(fit.describe()))
for warning in fit.warnings:
    st.warning(escape(warning), icon=":material/warning:")
widgets.notes(fit.endpoint.notes)
if fit.solved:
    curves, verdict, tests = result_of(
        "aft-checks", fit, lambda monitor: (aft_curves(fit), hazard_verdict(fit), fit.tests(monitor))
    )
    show_curve(fit, curves)
    show_shape(fits, verdict)
    if len(tests):
        show_effects(fit, tests)
