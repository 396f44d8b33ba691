"""A second opinion from elastic-net Fine-Gray regression, beside the joint model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import jobs, state, widgets
from _ui.jobs import result_of
from _ui.standard_models import show_ratios
from _ui.tables import download_csv, table_height
from _ui.text import count, escape
from swjm_core.companions.charts import fitted_chart
from swjm_core.companions.fine_gray import charts
from swjm_core.companions.fine_gray.fit import FineGrayFit, FineGrayProblem, fine_gray_endpoint
from swjm_core.companions.fine_gray.path import FineGrayPath
from swjm_core.companions.fine_gray.versus import ChosenBy, selection_beside
from swjm_core.companions.fine_gray.wording import incidence_curves
from swjm_core.companions.wording import ratios
from swjm_core.display.effects import STEPS
from swjm_core.display.horizons import horizons
from swjm_core.display.wording import ratio_text

CAUSES = {"readmission": "First readmission", "death": "Death before any readmission"}
RULES = {"min": "Best", "1se": "Simpler", "hand": "Set by hand"}
VERSUS = "fine-gray-versus"


def fit_at(cohort: sw.Cohort, cause: str, share: float, penalty: float, monitor: sw.Monitor) -> FineGrayFit:
    return FineGrayProblem(fine_gray_endpoint(cohort, cause=cause), share, True).fit(penalty, monitor=monitor)


def show_effects(fit: FineGrayFit) -> None:
    widgets.section(
        "Size of each effect",
        "Above 1, more patients have this event first. That can also be because fewer have the other one. The penalty "
        "pulls the ratios toward 1, so there are no intervals. These are associations, not effects of treatment.",
    )
    if not fit.n_nonzero:
        widgets.info("This penalty keeps no variable, so every patient gets the same risk.")
        return
    table = ratios(fit, widgets.choice("For measurements, compare patients who differ by", STEPS, "fg-step"))
    show_ratios(table[table["selected"]], "hazard_ratio", "Subdistribution hazard ratio", cause)
    download_csv("Ratios (CSV)", table.drop(columns="label"), "fine-gray-ratios.csv")


def show_selection(fit: FineGrayFit) -> None:
    widgets.section("Beside the joint model: which variables")
    if space.fit is None:
        st.page_link("model.py", label="Fit the joint model to see its variables here", icon=":material/tune:")
        return
    if space.fit.prespecified:
        st.caption("The joint model was prespecified and chose nothing. Here it counts for the variables with a role.")
    table = selection_beside(fit, space.fit)
    for column, name in zip(st.columns(len(ChosenBy)), ChosenBy, strict=True):
        column.metric(name, count((table["chosen_by"] == name).sum(), "variable"), border=True)
    chosen = table[table["chosen_by"] != ChosenBy.NEITHER]
    shown = {"Chosen by": chosen["chosen_by"], "Role in the joint model": chosen["joint_role"].str.capitalize()}
    if len(chosen):
        height = table_height(chosen)
        st.dataframe(pd.DataFrame(shown).rename_axis("Variable").reset_index(), hide_index=True, height=height)
    st.caption(
        "Fine-Gray keeps whatever helps prediction and tests nothing, so at its best penalty it usually keeps some "
        "noise too. It sees only first events, where the joint model learns from every readmission and death."
    )


def show_accuracy(fit: FineGrayFit, options: dict[str, Any]) -> None:
    widgets.section(
        "Beside the joint model: held-out accuracy",
        "Both models are fitted five times, making any choice of variables afresh, and each time predict "
        f"{fit.endpoint.name} in the fifth of patients they did not see.",
    )
    times = horizons(float(np.quantile(fit.endpoint.spells.stop, 0.95)), cohort.time_unit)
    key = (VERSUS, *options.items())
    if (scores := space.results.get(key)) is None:
        if not space.is_running(VERSUS) and st.button("Compare accuracy", type="primary", icon=":material/play_arrow:"):
            work = partial(sw.compare_fine_gray, cohort, list(times), **options)
            jobs.start(VERSUS, lambda monitor: work(monitor=monitor), partial(space.results.__setitem__, key))
        jobs.watch(VERSUS)
        return
    measures = {"auc": "AUC (0.5 is chance, 1 is perfect)", "skill": "Brier skill (0 is no better than the average)"}
    for column, (measure, title) in zip(st.columns(2, gap="large"), measures.items(), strict=True):
        if scores[measure].notna().any():
            widgets.chart(charts.versus_chart(scores, measure, title, times), f"{title} of both models", column)
    st.caption("Further right is better. Lines are 95% intervals for each model alone, not for their difference.")
    shown = {
        "Horizon": scores["time"].map(times),
        "Model": scores["model"],
        "AUC": [ratio_text(*row) for row in scores[["auc", "auc_low", "auc_high"]].to_numpy()],
        "Brier score": scores["brier"].map("{:.4f}".format, na_action="ignore"),
        "Mean predicted risk": scores["predicted"].map("{:.1%}".format, na_action="ignore"),
        "Observed risk": scores["observed"].map("{:.1%}".format, na_action="ignore"),
    } | ({"Note": scores["note"]} if scores["note"].ne("").any() else {})
    st.dataframe(
        pd.DataFrame(shown).iloc[np.argsort(scores["time"].to_numpy(), kind="stable")],
        hide_index=True,
        height="content",
        placeholder="–",
    )
    download_csv("Accuracy (CSV)", scores, "fine-gray-accuracy.csv")


def show_incidence(curves: pd.DataFrame) -> None:
    widgets.section(
        "Does the model fit?",
        "Cumulative incidence by predicted risk: each dashed line should follow its solid one, though a strong "
        "penalty draws the dashed ones together. The model was fitted to these patients, which flatters it.",
    )
    title = "Readmitted at least once" if cause == "readmission" else "Died without a readmission"
    figure = fitted_chart(curves, ("Observed", "Fitted"), title, cause, cohort.time_unit)
    widgets.chart(figure, "Fitted and observed cumulative incidence")


def show_path(path: FineGrayPath) -> None:
    widgets.section("How the penalty was chosen", f"{path.describe()}. The dashed line marks the penalty in use.")
    widgets.chart(charts.fine_gray_cv_chart(path), "Held-out deviance against the penalty")
    widgets.chart(charts.fine_gray_path_chart(path, cause), "Coefficients against the penalty")


widgets.header("Fine-Gray", "What does the standard competing-risks model say about the event that comes first?")
cohort, space = state.require_cohort(), state.workspace()
with st.container(horizontal=True, gap="large"):
    usual = "readmission" if cohort.n_readmissions else "death"
    cause = widgets.choice("Event (the other one competes)", CAUSES, state.key("fg-cause"), default=usual)
    about = "Best in cross-validation, or the simplest model within one standard error of that."
    rule = widgets.choice("Penalty", RULES, "fg-rule", help=about)
    number = partial(st.number_input, min_value=0.0, persist_state="session", width=150)
    penalty = number("Lambda", value=0.1, step=0.01, format="%.4f", key="fg-penalty") if rule == "hand" else None
    about = "1 is the lasso, which keeps few variables. 0 is ridge, which keeps them all."
    share = number("Lasso share", max_value=1.0, value=0.5, step=0.1, key="fg-share", help=about)
seed, path = space.settings.seed, None
if penalty is None:
    trace = partial(sw.cv_fine_gray, cohort, cause=cause, l1_ratio=share, seed=seed)
    path = replace(result_of("fine-gray-path", (cause, share, seed), lambda monitor: trace(monitor=monitor)), rule=rule)
    fit = path.fit
else:
    fit = result_of("fine-gray", (cause, share, penalty), partial(fit_at, cohort, cause, share, penalty))
st.caption(escape(fit.describe()))
widgets.notes((path or fit).notes)
show_effects(fit)
show_selection(fit)
choice = {"rule": rule} if penalty is None else {"penalizer": penalty}
show_accuracy(fit, {"cause": cause, "l1_ratio": share, "settings": space.settings, "seed": seed} | choice)
show_incidence(result_of("fine-gray-curves", fit, lambda _: incidence_curves(fit)))
if path:
    show_path(path)
