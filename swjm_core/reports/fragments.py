"""The pieces of HTML that the Patient page and the patient report share. Users' text is escaped by the templates."""

from base64 import b64encode
from functools import cache
from typing import Any

from markupsafe import Markup

from swjm_core.charts.icons import icon_array
from swjm_core.charts.theme import GREY, OUTCOME_COLOURS, SCENARIO_COLOURS
from swjm_core.display import frequencies, model_card
from swjm_core.display.forecast import OVERLAP, TITLES, Forecast, recorded_outcomes
from swjm_core.prediction.estimate import Estimate
from swjm_core.reports.html import templates


@cache
def style() -> Markup:
    return Markup(templates.get_template("forecast.css").render(GREY=GREY))


def cards(forecast: Forecast) -> Markup:
    """The baseline at the chosen horizon: a sentence, an icon array for each outcome, and the other measures."""
    return _macros().cards(forecast)


def comparison(forecast: Forecast) -> Markup:
    """A row for the baseline and each scenario at the chosen horizon, with the differences."""
    return _macros().comparison(forecast)


def horizon_table(forecast: Forecast) -> Markup:
    """The baseline at every horizon."""
    return _macros().horizon_table(forecast)


def verdicts(forecast: Forecast, measure: str, time: float) -> Markup:
    """What each validation found for that figure, a line each. Only the two risks are judged."""
    return _macros().verdicts(forecast, measure, time)


def scorecard_table(estimate: Estimate, horizon: float, readmitted: bool | None = None) -> Markup:
    """The validations side by side at that horizon, and what stability found. Empty if neither was run."""
    return _macros().scorecard(estimate, recorded_outcomes(estimate), horizon, readmitted).strip()


@cache
def _macros() -> Any:
    names = {"frequencies": frequencies, "model_card": model_card, "icon_url": _icon_url}
    words = {"TITLES": TITLES, "OVERLAP": OVERLAP}
    colours = {"OUTCOME_COLOURS": OUTCOME_COLOURS, "SCENARIO_COLOURS": SCENARIO_COLOURS}
    return templates.get_template("forecast.html").make_module(names | words | colours)


def _icon_url(risk: float, outcome: str) -> str:
    return "data:image/svg+xml;base64," + b64encode(icon_array(risk, outcome).encode()).decode()
