"""Partial dependence: a curve over a number, or a dot for each level."""

from typing import Any

import altair as alt
import pandas as pd

from swjm_core.charts.theme import OUTCOME_COLOURS, Chart, finish, tooltips


def dependence_chart(table: pd.DataFrame, outcome: str, variable: str, title: str | None = None) -> Chart:
    """One outcome's rows of a `dependence_table`, on a risk axis that starts at 0."""
    rows, colour = table[table["outcome"] == outcome], OUTCOME_COLOURS[outcome]
    numeric = pd.api.types.is_numeric_dtype(rows["value"])
    top = min(1.0, max(1.08 * rows[["risk", "high"]].fillna(0).to_numpy().max(), 0.01))
    risk: dict[str, Any] = {
        "title": "Average risk",
        "scale": alt.Scale(domain=[0, top]),
        "axis": alt.Axis(format="~%", tickCount=5),
    }
    tips = tooltips(".4~g" if numeric else None, value="Value")
    tips += tooltips(".1%", risk="Average risk", low="Refits from", high="Refits to")
    base = alt.Chart(rows).encode(tooltip=tips)
    if numeric:
        base = base.encode(x=alt.X("value:Q", title=variable).scale(zero=False, nice=False).axis(tickCount=6))
        band = base.mark_area(color=colour, opacity=0.18).encode(y=alt.Y("low:Q", **risk), y2="high:Q")
        line = base.mark_line(color=colour, strokeWidth=2.5).encode(y=alt.Y("risk:Q", **risk))
        return finish(band + line, 240, title, colour)
    base = base.encode(y=alt.Y("value:N", title=variable, sort=None).axis(labelLimit=160, labelOverlap=False))
    bars = base.mark_bar(color=colour, opacity=0.25, size=12).encode(x=alt.X("low:Q", **risk), x2="high:Q")
    dots = base.mark_circle(color=colour, size=110, opacity=1).encode(x=alt.X("risk:Q", **risk))
    return finish(bars + dots, max(120, 34 * len(rows)), title, colour)
