"""One patient's forecast on one sheet of paper."""

from typing import Any

from swjm_core.charts.patient import contribution_bars, contribution_chart, risk_chart, shows_cohort
from swjm_core.display import frequencies
from swjm_core.display.forecast import TITLES, Forecast
from swjm_core.display.model_card import cohort_text, validation_text
from swjm_core.reports import fragments
from swjm_core.reports.html import render
from swjm_core.reports.svg import inline_svg

CHART_WIDTH = 430  # it is printed smaller, and its text with it
CURVE_HEIGHT = 110
BAR_HEIGHT = 15
BY_DASHES = {"symbolType": "stroke", "symbolStrokeWidth": 3}  # a legend that survives a printer without colour
SMALLEST_SCALE = 0.7
SHEET, USUAL_TEXT, PER_CHARACTER = 950, 450, 0.13  # pixels of a Letter page; characters it holds; pixels for each more
PER_VALIDATION = 450  # the characters that would take as much room as its verdicts


def patient_report(forecast: Forecast) -> str:
    """An HTML page that prints on one A4 or Letter sheet. It holds the patient's values, but no name or id."""
    estimate = forecast.estimate
    about = f"{cohort_text(estimate)} {validation_text(estimate, forecast.horizon, forecast.readmitted)}"
    return render(
        "patient.html",
        forecast=forecast,
        style=fragments.style(),
        cards=fragments.cards(forecast),
        comparison=fragments.comparison(forecast) if forecast.scenarios else None,
        frequencies=frequencies,
        titles=TITLES,
        verdicts=fragments.verdicts,
        curves={
            o: inline_svg(risk_chart(forecast, o), CHART_WIDTH, CURVE_HEIGHT, **BY_DASHES) for o in forecast.outcomes
        },
        shows_cohort=shows_cohort(forecast),
        contributions={} if forecast.scenarios else _contributions(forecast),
        about=about,
        scale=_scale(forecast, about),
    )


def _contributions(forecast: Forecast) -> dict[str, Any]:
    return {
        outcome: inline_svg(chart, CHART_WIDTH, BAR_HEIGHT * len(contribution_bars(forecast, outcome)))
        for outcome in forecast.outcomes
        if (chart := contribution_chart(forecast, outcome))
    }


def _scale(forecast: Forecast, about: str) -> float:
    """Nothing is left out to save room: with many values, long names or warnings, the sheet is printed smaller."""
    values = sum(max(len(own.name) + len(own.text), 35) for own in forecast.baseline.entries)
    changes = sum(2 * len(own.name + own.changes) for own in forecast.scenarios)  # their column is narrow
    verdicts = PER_VALIDATION * len(forecast.estimate.scorecard.validations)
    text = values + changes + verdicts + len(about) + sum(map(len, forecast.warnings))
    return round(max(SHEET / (SHEET + PER_CHARACTER * max(text - USUAL_TEXT, 0)), SMALLEST_SCALE), 2)
