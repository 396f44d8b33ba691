"""The pieces of HTML that the Patient page and the patient report share. Users' text is escaped by the templates."""

from base64 import b64encode
from functools import cache
from typing import Any

from markupsafe import Markup

from swjm_core.charts.icons import icon_array
from swjm_core.charts.theme import GREY, OUTCOME_COLOURS, SCENARIO_COLOURS
from swjm_core.display import frequencies
from swjm_core.display.forecast import OVERLAP, TITLES, Forecast
from swjm_core.display.model_card import metric_rows, stability_text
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


def scorecard_table(estimate: Estimate, horizon: float, readmitted: bool | None = None) -> Markup:
    """What validation and stability found. Empty if neither was run."""
    return _macros().scorecard(metric_rows(estimate, horizon, readmitted), stability_text(estimate)).strip()


@cache
def _macros() -> Any:
    names = {"frequencies": frequencies, "icon_url": _icon_url, "TITLES": TITLES, "OVERLAP": OVERLAP}
    colours = {"OUTCOME_COLOURS": OUTCOME_COLOURS, "SCENARIO_COLOURS": SCENARIO_COLOURS}
    return templates.get_template("forecast.html").make_module(names | colours)


def _icon_url(risk: float, outcome: str) -> str:
    return "data:image/svg+xml;base64," + b64encode(icon_array(risk, outcome).encode()).decode()
