"""Colours and shared encodings. Each colour is legible on light and dark pages, and to colour-blind readers.

Charts take long tables with column names of our own. Users' text goes only into values and titles.
"""

from typing import Any

import altair as alt
import pandas as pd

from swjm_core.models.catalog import OUTCOMES

Chart = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

READMISSION = "#2682CC"
DEATH = "#D55E00"
OUTCOME_COLOURS = {"readmission": READMISSION, "death": DEATH}
SHARED = "#009E73"
OPPOSITE = "#C26A9E"
SCENARIO_COLOURS = (SHARED, OPPOSITE, "#B8860B")
GREY = "#8794A0"
INK = "currentColor"  # the page's own text colour, whichever theme is on
CAPITALISED = "upper(slice(datum.label, 0, 1)) + slice(datum.label, 1)"
RATIO_LIMIT = 50  # ratio axes stop here, so that one wild interval does not squash the rest
_RATIO_TICKS: tuple[list[float], ...] = (  # finest first
    [round(0.05 * step, 2) for step in range(10, 41)],
    [round(0.1 * step, 1) for step in range(3, 31)],
    [0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5],
    [0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10],
    [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50],
    [0.02, 0.1, 0.3, 1, 3, 10, 50],
)


def outcome_colour(field: str = "outcome", *, legend: bool = True) -> alt.Color:
    """Colour by a column that holds "readmission" and "death"."""
    return alt.Color(
        f"{field}:N",
        scale=alt.Scale(domain=list(OUTCOMES), range=list(OUTCOME_COLOURS.values())),
        legend=alt.Legend(title=None, orient="top", labelExpr=CAPITALISED, symbolOpacity=1) if legend else None,
    )


def tooltips(number_format: str | None = None, **titles: str) -> list[alt.Tooltip]:
    """A tooltip line for each column, under its title: numbers in that format, or without one, text."""
    if number_format is None:
        return [alt.Tooltip(f"{name}:N", title=title) for name, title in titles.items()]
    return [alt.Tooltip(f"{name}:Q", title=title, format=number_format) for name, title in titles.items()]


def time_title(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"


def ratio_ticks(low: float, high: float, most_ticks: int) -> tuple[list[float], list[float]]:
    """The domain of a log scale of ratios that spans `low`, `high` and 1, and round ticks for it."""
    low, high = min(0.95, max(low, 1 / RATIO_LIMIT)), max(1.05, min(high, RATIO_LIMIT))
    margin = (high / low) ** 0.05
    low, high = low / margin, high * margin
    ladders = (
        [tick for tick in ladder if low <= tick <= high]
        for ladder in _RATIO_TICKS
        if ladder is _RATIO_TICKS[-1] or (ladder[0] <= low and high <= ladder[-1])
    )
    return [low, high], next((ladder for ladder in ladders if len(ladder) <= most_ticks), [1 / 20, 1, 20])


def ratio_axis(title: str, low: float, high: float, most_ticks: int = 8) -> dict[str, Any]:
    """Keywords for a position channel with that scale."""
    domain, ticks = ratio_ticks(low, high, most_ticks)
    return {
        "scale": alt.Scale(type="log", domain=domain, nice=False, clamp=True),
        "axis": alt.Axis(title=title, values=ticks, format="~g", grid=True, labelFlush=False),
    }


def no_effect_rule(channel: str, axis: dict[str, Any]) -> alt.Chart:
    """The line at a ratio of 1, on the "x" or "y" channel."""
    position = (alt.X if channel == "x" else alt.Y)("one:Q", **axis)
    return alt.Chart(pd.DataFrame({"one": [1.0]})).mark_rule(color=GREY, strokeWidth=1.2).encode(position)


def finish(figure: Any, height: int, title: str | None = None, colour: str = INK) -> Chart:
    """Fit the chart to its container's width, with a plotting area exactly `height` pixels tall."""
    sized = figure.properties(height=height, width=600, autosize=alt.AutoSizeParams(type="fit-x", contains="padding"))
    return sized.properties(title=alt.Title(title, color=colour, anchor="start", fontSize=15)) if title else sized


def past_right_edge(pixels: int) -> Any:
    """An x position beyond the plotting area, for labels. The chart makes room for them."""
    return alt.value(alt.ExprRef(f"width + {pixels}"))
