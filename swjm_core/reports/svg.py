"""Charts as SVG to place inside a page."""

import re
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from markupsafe import Markup

from swjm_core.charts.theme import Chart

CONFIG = {
    "font": "Arial, Liberation Sans, sans-serif",  # text is measured in the second, which has the first's widths
    "aria": False,
    "background": None,
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 11.5,
        "titleFontWeight": "normal",
        "labelColor": "#44535F",
        "titleColor": "#44535F",
        "gridColor": "#E6EBEF",
        "domain": False,
        "ticks": False,
        "labelPadding": 5,
    },
}


def inline_svg(chart: Chart | dict[str, Any], width: int, height: int | None = None, **legend: Any) -> Markup:
    """The chart, `width` pixels wide in all. `height` is that of its plotting area. Vega escapes the text."""
    spec = chart if isinstance(chart, dict) else _with_plain_data(chart).to_dict(validate=False)
    spec = spec | {"width": width, "config": CONFIG | {"legend": {"labelFontSize": 11.5, **legend}}}
    if height is not None:
        spec["height"] = height
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return Markup(re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2))


def _with_plain_data(chart: Any) -> Any:
    """Altair hands data frames to a process-wide hook, which another visitor's page may have set at that moment."""
    chart = chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        chart.data = alt.to_values(chart.data)
    for name in ("layer", "hconcat", "vconcat"):
        if hasattr(chart, name):
            chart[name] = [_with_plain_data(part) for part in chart[name]]
    return chart
