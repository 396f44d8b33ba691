"""Real variables against the bar that noise of their own kind sets."""

from typing import Any

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, INK, SHARED, Chart, finish, tooltips

AHEAD, BEHIND, NOISE = "Ahead of the noise", "Not ahead of the noise", "What noise of its kind reaches"


def noise_chart(table: pd.DataFrame, measure: str, number_format: str = ".2f", bar: str = NOISE) -> Chart:
    """A row per variable, in the table's order. Its columns: variable, kind, score, noise (the bar) and ahead.

    Higher scores are better. `measure` names them on the axis, and `bar` says what the bar is.
    """
    rows = table[["variable", "kind", "score", "noise"]].assign(
        verdict=table["ahead"].map({True: AHEAD, False: BEHIND}), bar=bar
    )
    scale = alt.Scale(domain=[AHEAD, BEHIND, bar], range=[SHARED, GREY, INK])
    legend = alt.Legend(title=None, orient="top", labelLimit=260)
    axis: dict[str, Any] = {"title": measure, "axis": alt.Axis(format=number_format, tickCount=6)}
    base = alt.Chart(rows.reset_index(drop=True)).encode(
        y=alt.Y("variable:N", title=None, sort=None).axis(labelLimit=240, labelOverlap=False),
        tooltip=tooltips(variable="Variable", kind="Kind") + tooltips(number_format, score=measure, noise=bar),
    )
    bars = base.mark_bar(size=14, cornerRadiusEnd=3).encode(
        x=alt.X("score:Q", **axis), color=alt.Color("verdict:N", scale=scale, legend=legend)
    )
    ticks = base.mark_tick(thickness=2, size=24, opacity=1).encode(
        x=alt.X("noise:Q", **axis), color=alt.Color("bar:N", scale=scale, legend=legend)
    )
    return finish(bars + ticks, 24 * max(len(rows), 1))
