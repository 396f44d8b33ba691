"""The what-if page from the first input to the last caveat. It needs an estimate, and no cohort."""

from collections.abc import Callable, Mapping
from math import exp
from typing import Any, NamedTuple

import streamlit as st

import swjm_core as sw
from _ui import handover, state, widgets
from _ui.patient import inputs
from _ui.patient import model as patient_model
from _ui.patient.history import history as ask_history
from _ui.text import escape
from swjm_core.charts.patient import contribution_chart, risk_chart, shows_cohort
from swjm_core.display.forecast import SAME_HISTORY, Forecast, make_forecast
from swjm_core.display.horizons import horizons_ahead, usual_horizon
from swjm_core.display.model_card import ASSOCIATIONS
from swjm_core.display.wording import ratio_text
from swjm_core.models.catalog import MODELS
from swjm_core.reports import fragments

LEAVE_EMPTY = f"Leave empty, or at “{inputs.NOT_KNOWN}”, what is not known."


class Start(NamedTuple):
    """What the form shows at first."""

    name: str  # what is entered is kept under it
    values: Mapping[str, Any]
    history: sw.History | None = None


@st.fragment
def show(estimate: sw.Estimate, key: str, choose_start: Callable[[], Start], reset_label: str) -> None:
    """`choose_start` draws whatever stands above the form.

    A changed input redraws only this, and not the navigation, the styles or the model's details above it.
    """
    left, right = st.columns([1, 3], gap="medium")
    with left.container(border=True, key="patient-form"):
        start, resets = choose_start(), st.session_state.get(f"{key}-resets", 0)
        form = inputs.Form(f"{key}-{start.name}-{resets}")
        values = inputs.values(form, estimate, start.values)
        afresh = {f"{key}-resets": resets + 1}
        st.button(reset_label, icon=":material/undo:", on_click=st.session_state.update, args=[afresh])
    with right:
        _answers(estimate, form, values, start.history, key)


def _answers(
    estimate: sw.Estimate, form: inputs.Form, values: Mapping[str, Any], past: sw.History | None, key: str
) -> None:
    """Every input is drawn whatever is wrong, so that a mistake in one loses none of the others.

    The buttons come first, where nothing that a click commits can move them from under the pointer.
    """
    buttons = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom")
    history = ask_history(form, estimate, past)
    with buttons:
        horizon = choose_horizon(estimate, key, history)
        print_it = st.button("Report to print", "patient-print", icon=":material/print:")
    headlines = st.container()
    if values:
        widgets.section("What if?", ASSOCIATIONS)
    scenarios = inputs.scenarios(form, estimate, values) if values else []
    if form.questions:
        lines = [f"**No forecast{' to print' if print_it else ''} yet.**", *map(escape, dict.fromkeys(form.questions))]
        headlines.warning("  \n".join(lines), icon=":material/help:")
        return
    forecast = make_forecast(estimate, values, scenarios, history, horizon)
    with headlines:
        _headlines(forecast)
    _details(forecast)
    if print_it:
        handover.send(sw.patient_report(forecast).encode(), "patient_report.html")


def choose_horizon(estimate: sw.Estimate, key: str, history: sw.History | None = None) -> float:
    """The choice outlasts a change of history. While a history puts it out of reach, the nearest one stands in."""
    options, remembered = horizons_ahead(estimate, history), f"{key}-horizon"
    wanted = st.session_state.setdefault(remembered, usual_horizon(horizons_ahead(estimate)))
    widget = f"{remembered}-{options}"
    state.show_value(widget, min(options, key=lambda time: abs(time - wanted)))

    def remember() -> None:
        st.session_state[remembered] = st.session_state[widget]

    labels = {time: escape(name) for time, name in options.items()}
    return widgets.choice("Look ahead", labels, widget, default=None, on_change=remember, wrap=True)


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
    if forecast.baseline.entries or forecast.history:
        _contributions(forecast)
    unsaid = [caveat for caveat in forecast.caveats if caveat not in (ASSOCIATIONS, SAME_HISTORY)]
    patient_model.about(forecast.estimate, forecast.horizon, unsaid, forecast.readmitted)


def _contributions(forecast: Forecast) -> None:
    moved = " A bar marked “if” shows where a scenario moved the one above it." if forecast.scenarios else ""
    past = f" The history's bar compares risk {forecast.period} with a first discharge's." if forecast.history else ""
    widgets.section(
        "What makes this patient different",
        f"Each bar compares one value with the cohort's average: to the right it adds risk, to the left it lessens it."
        f"{past}{moved}",
    )
    meaning = next(model.sentence for model in MODELS.values() if model.ratio == forecast.ratio_name)
    average = "the average patient at a first discharge" if forecast.history else "the average patient"
    for column, outcome in zip(st.columns(2, gap="medium"), forecast.outcomes, strict=False):
        if (figure := contribution_chart(forecast, outcome)) is None:
            column.caption(f"For {outcome}, nothing in the model sets this patient apart from the average.")
            continue
        column.vega_lite_chart(figure, width="stretch", alt=f"Each variable's contribution to the risk of {outcome}")
        total = ratio_text(exp(min(sum(forecast.baseline.contributions[outcome].values()), 200)))
        column.markdown(f"Total {forecast.ratio_name} **{total}**: against {average}, {meaning.format(total)}.")
