"""A held-out criterion over one setting, with the chosen value ringed."""

from typing import Any

import altair as alt
import pandas as pd

from swjm_core.charts.theme import INK, Chart, finish, tooltips


def tuning_chart(table: pd.DataFrame, setting: str, setting_format: str, measure: str, colour: str) -> Chart:
    """The table's columns are x, y, se and chosen."""
    rows = table.dropna().assign(low=table["y"] - table["se"], high=table["y"] + table["se"])
    height: dict[str, Any] = {"title": measure, "scale": alt.Scale(zero=False)}
    base = alt.Chart(rows).encode(
        x=alt.X("x:Q", title=setting).axis(format=setting_format, tickCount=5),
        tooltip=tooltips(setting_format, x=setting) + tooltips(".4~g", y=measure),
    )
    curve = base.encode(y=alt.Y("y:Q", **height))
    figure = alt.layer(
        base.mark_area(color=colour, opacity=0.15).encode(y=alt.Y("low:Q", **height), y2="high:Q"),
        curve.mark_line(color=colour, point=alt.OverlayMarkDef(color=colour)),
        curve.mark_point(color=INK, size=220, strokeWidth=2, opacity=1).transform_filter(alt.datum.chosen),
    )
    return finish(figure, 220)
