"""What any fit of an endpoint shows: its ratios, and fitted against observed risk."""

import altair as alt
import pandas as pd

from swjm_core.charts import observed
from swjm_core.charts.theme import (
    GREY,
    INK,
    OUTCOME_COLOURS,
    Chart,
    finish,
    no_effect_rule,
    past_right_edge,
    ratio_axis,
    time_title,
    tooltips,
)
from swjm_core.display.wording import ratio_text


def ratio_chart(table: pd.DataFrame, column: str, title: str, outcome: str) -> Chart:
    """One column of `ratios`, with its interval if it has one."""
    rows = table.reindex(columns=["label", column, f"{column}_low", f"{column}_high"]).reset_index(drop=True)
    rows = rows.set_axis(["label", "ratio", "low", "high"], axis=1)
    ends = rows[["ratio", "low", "high"]]
    axis = ratio_axis(title, ends.fillna(1).min().min(), ends.fillna(1).max().max())
    rows["text"] = [ratio_text(*row) for row in ends.to_numpy()]
    rows[ends.columns] = ends.clip(*axis["scale"].domain)
    base = alt.Chart(rows).encode(
        y=alt.Y("label:N", title=None)
        .scale(domain=list(rows["label"]))
        .axis(labelLimit=290, labelOverlap=False, labelFlush=False, labelFontSize=13, grid=False),
        tooltip=tooltips(label="Variable", text="Ratio"),
    )
    colour = OUTCOME_COLOURS[outcome]
    if rows["low"].notna().any():
        reach = base.mark_rule(color=colour, strokeWidth=2).encode(x=alt.X("low:Q", **axis), x2="high:Q")
    else:  # a guide for the eye, which must not pass for an interval
        guide = base.mark_rule(color=GREY, strokeDash=[2, 3])
        reach = guide.encode(x=alt.X("ratio:Q", **axis), x2=alt.datum(1))
    figure = alt.layer(
        no_effect_rule("x", axis),
        reach,
        base.mark_circle(color=colour, size=75, opacity=1).encode(x=alt.X("ratio:Q", **axis)),
        base.mark_text(color=INK, align="left", fontSize=12).encode(x=past_right_edge(10), text="text:N"),
    )
    return finish(figure, 25 * len(rows))


def fitted_chart(curves: pd.DataFrame, names: tuple[str, str], title: str, outcome: str, unit: str | None) -> Chart:
    """An `observed_curve` with its `fitted` risk, over the numbers at risk. `names` name the two lines."""
    groups, counts = list(curves["group"].unique()), curves[curves["landmark"]]
    long = curves.rename(columns=dict(zip(("observed", "fitted"), names, strict=True)))
    long = long.melt(["group", "time"], list(names), "source", "risk").dropna()
    legend = alt.Legend(title=None, orient="top", symbolType="stroke", symbolSize=500, symbolStrokeWidth=2)
    if len(groups) > 1:
        colour = alt.Color("group:N", legend=legend).scale(domain=groups, range=observed.GROUP_COLOURS[2::-1])
    else:
        colour = alt.Color("source:N", legend=legend).scale(domain=names, range=[GREY, OUTCOME_COLOURS[outcome]])
    base = alt.Chart(long).encode(
        x=alt.X("time:Q", title=time_title(unit))
        .scale(domain=[0, float(curves["time"].max())], nice=False)
        .axis(values=sorted(set(counts["time"]))),
        y=alt.Y("risk:Q", title=title).axis(format="~%"),
        color=colour,
        strokeDash=alt.StrokeDash("source:N", legend=legend).scale(domain=names, range=[[1, 0], [7, 4]]),
    )
    tooltip = [
        alt.Tooltip("group:N", title="Group"),
        alt.Tooltip("source:N", title="Curve"),
        alt.Tooltip("time:Q", title=time_title(unit), format=",.4~r"),
        alt.Tooltip("risk:Q", title=title, format=".1%"),
    ]
    figure = alt.layer(
        base.transform_filter(alt.datum.source == names[0]).mark_line(interpolate="step-after", strokeWidth=2),
        base.transform_filter(alt.datum.source == names[1]).mark_line(strokeWidth=2.4),
        alt.Chart(long).mark_point(opacity=0, size=120).encode(x="time:Q", y="risk:Q", tooltip=tooltip),
        *observed.at_risk_rows(counts, groups),
    )
    return finish(figure, observed.HEIGHT)
