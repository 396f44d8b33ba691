"""The what-if page from the first input to the last caveat. It needs an estimate, and no cohort."""

from collections.abc import Callable, Mapping
from math import exp
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import widgets
from _ui.patient import inputs as patient_inputs
from _ui.patient import model as patient_model
from _ui.tables import download
from _ui.text import escape
from swjm_core.charts.patient import contribution_chart, risk_chart, shows_cohort
from swjm_core.display.forecast import SAME_HISTORY, Forecast, make_forecast
from swjm_core.display.horizons import horizons_ahead, usual_horizon
from swjm_core.display.model_card import ASSOCIATIONS
from swjm_core.display.wording import ratio_text
from swjm_core.models.catalog import MODELS
from swjm_core.reports import fragments

# Draws whatever stands above the form. It gives the values to start from, and a name for that patient.
Start = Callable[[], tuple[Mapping[str, Any], str]]


@st.fragment
def show(estimate: sw.Estimate, key: str, start: Start, reset_label: str) -> None:
    """A changed input redraws only this, and not the navigation, the styles or the model's details above it."""
    inputs, answers = st.columns([1, 3], gap="medium")
    with inputs.container(border=True, key="patient-form"):
        first, patient = start()
        resets = st.session_state.get(f"{key}-resets", 0)
        patient_key = f"{key}-{patient}-{resets}"
        values = patient_inputs.form(estimate, first, patient_key)
        afresh = {f"{key}-resets": resets + 1}
        st.button(reset_label, icon=":material/undo:", on_click=st.session_state.update, args=[afresh])
    with answers:
        _answers(estimate, values, key, patient_key)


def _answers(estimate: sw.Estimate, values: Mapping[str, Any], key: str, patient_key: str) -> None:
    """All inputs are drawn before anything can fail, so that a mistake in one loses none of the others."""
    top = st.container()
    history = patient_inputs.history(estimate, patient_key)
    if values:
        widgets.section("What if?", ASSOCIATIONS)
    scenarios = patient_inputs.scenarios(estimate, values, patient_key) if values else []
    with top:
        try:
            with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
                forecast = make_forecast(estimate, values, scenarios, history, choose_horizon(estimate, key, history))
                download("Report to print", lambda: sw.patient_report(forecast), "patient_report.html", "print")
        except sw.InputError as error:
            st.warning(escape(error), icon=":material/warning:")
            return
        _headlines(forecast)
    _details(forecast)


def choose_horizon(estimate: sw.Estimate, key: str, history: sw.History | None = None) -> float:
    options = horizons_ahead(estimate, history)
    labels = {time: escape(name) for time, name in options.items()}
    return widgets.choice("Look ahead", labels, f"{key}-{labels}", default=usual_horizon(options), wrap=True)


def _headlines(forecast: Forecast) -> None:
    """Warnings come first, so that no figure is on screen without them."""
    if lines := [escape(warning) for warning in forecast.warnings]:
        st.warning("  \n".join(lines), icon=":material/warning:")
    st.html(fragments.cards(forecast))


def _details(forecast: Forecast) -> None:
    if forecast.scenarios:
        st.html(fragments.comparison(forecast))
        st.caption(forecast.comparison_note)
    grey = " Grey lines are the cohort, one for each tenth from low risk to high." if shows_cohort(forecast) else ""
    widgets.section("Risk over time", f"Curves stop where too few patients were followed.{grey}")
    for column, outcome in zip(st.columns(2, gap="medium"), forecast.outcomes, strict=False):
        column.vega_lite_chart(risk_chart(forecast, outcome), width="stretch", alt=f"The risk of {outcome} over time")
    if (panel := st.expander("The figures at every time", key="patient-every-time", on_change="rerun")).open:
        panel.html(fragments.horizon_table(forecast))
    if forecast.baseline.entries:
        _contributions(forecast)
    unsaid = [caveat for caveat in forecast.caveats if caveat not in (ASSOCIATIONS, SAME_HISTORY)]
    patient_model.about(forecast.estimate, forecast.horizon, unsaid)


def _contributions(forecast: Forecast) -> None:
    moved = " A bar marked “if” shows where a scenario moved the one above it." if forecast.scenarios else ""
    widgets.section(
        "What makes this patient different",
        f"Each bar compares one value with the cohort's average: to the right it adds risk, to the left it lessens it."
        f"{moved}",
    )
    model = MODELS[forecast.estimate.model]
    for column, outcome in zip(st.columns(2, gap="medium"), forecast.outcomes, strict=False):
        if (figure := contribution_chart(forecast, outcome)) is None:
            column.caption(f"For {outcome}, nothing in the model sets this patient apart from the average.")
            continue
        column.vega_lite_chart(figure, width="stretch", alt=f"Each variable's contribution to the risk of {outcome}")
        total = ratio_text(exp(min(sum(forecast.baseline.contributions[outcome].values()), 200)))
        column.markdown(
            f"Total {model.ratio} **{total}**: against the average patient, {model.sentence.format(total)}."
        )
