"""Step 3: the coefficient paths, live while the fit runs, and the choice of lambda."""

import streamlit as st

import swjm_core as sw
from _ui import fitting, jobs, role_cards, state, widgets
from _ui.text import escape
from swjm_core.charts.path import MAX_LINES, cross_validation_chart, path_chart
from swjm_core.display.wording import describe_fit
from swjm_core.models.catalog import OUTCOMES
from swjm_core.words import number_text

VIEWS = {"both": "Both outcomes", "readmission": "Readmission", "death": "Death"}


def show_paths(path: sw.Path, view: str, chosen: float | None = None) -> None:
    outcomes = OUTCOMES if view == "both" else (view,)
    for column, outcome in zip(st.container(key="paths").columns(len(outcomes), gap="medium"), outcomes, strict=True):
        widgets.chart(path_chart(path, outcome, chosen), f"Coefficient paths for {outcome}", column)


def show_live(monitor: sw.Monitor) -> None:
    preview = monitor.preview
    if preview and (path := preview()) is not None and len(path.lambdas) > 1:
        show_paths(path, "both")


def choose_lambda(fit: sw.Fit) -> None:
    cv, key = fit.cv, state.key(f"lambda-{hash(fit.settings)}")
    lambdas = {number_text(value): value for value in cv.table["lambda"]}
    if not state.workspace().is_running(state.MOVE_JOB) or key not in st.session_state:
        state.show_value(key, min(lambdas, key=lambda label: abs(lambdas[label] - fit.lambda_)))
    if len(lambdas) < 2:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.select_slider(
            "Penalty (lambda): move right to let more variables in",
            list(lambdas),
            key=key,
            on_change=lambda: fitting.move_lambda(lambdas[st.session_state[key]]),
        )
        for label, value, meaning in (
            ("Simpler", cv.lambda_1se, "The strictest penalty within one standard error of the best."),
            ("Best", cv.lambda_min, "The penalty that did best on held-out patients."),
        ):
            st.button(label, help=meaning, disabled=value == fit.lambda_, on_click=fitting.move_lambda, args=[value])
    jobs.watch(state.MOVE_JOB)


widgets.header(
    "Path",
    "As the penalty relaxes from left to right, variables enter the model, the strongest first. "
    "A line above zero means more or earlier events; below zero, fewer or later.",
)
state.require_cohort()
if jobs.watch(state.FIT_JOB, show_live):
    st.stop()
fit = state.require_fit()
st.caption(escape(describe_fit(fit)))
if fit.prespecified:
    widgets.info("Every variable in this model was forced in, so nothing was selected and there is no path.")
    widgets.next_step("variables.py", "See the variables")
    st.stop()
view = widgets.choice("Show", VIEWS, "path-view", label_visibility="collapsed")
show_paths(fit.path, view, fit.lambda_)
choose_lambda(fit)
st.caption(
    "The dashed line is the chosen penalty; grey lines are not in the model there. Point at a line for its name. "
    + (f"The {MAX_LINES} largest terms are drawn. " if len(fit.path.terms) > MAX_LINES else "")
    + fit.path.stop_text
)

widgets.section("Variables at this penalty")
role_cards.show(fit)

widgets.section(
    "Cross-validation",
    f"The patients were split into {fit.cv.n_folds} groups, and each was held out in turn. "
    "The score measures the signal that the model misses in the held-out patients.",
)
widgets.chart(cross_validation_chart(fit), "Cross-validation curves")
widgets.next_step("variables.py", "See the variables", "Next: how large each effect is, and how certain.")
