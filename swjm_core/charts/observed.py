"""What happened to a cohort: its observed curves, and patients' timelines."""

from typing import NamedTuple

import altair as alt
import pandas as pd

from swjm_core.charts.theme import DEATH, GREY, INK, OPPOSITE, READMISSION, SHARED, Chart, finish, time_title, tooltips

HEIGHT = 320

# Groups keep clear of the two outcome colours, and differ by dash too.
GROUP_COLOURS = [SHARED, OPPOSITE, "#C99700", "#8A6FD6", GREY, "#A0714F", INK]
GROUP_DASHES = [[1, 0], [8, 3], [3, 2], [10, 3, 2, 3], [14, 4], [1, 3], [5, 5]]


class CurveStyle(NamedTuple):
    title: str
    axis: str
    format: str
    colour: str
    at_risk: str


CURVES = {
    "death_risk": CurveStyle("Death", "Died", "%", DEATH, "at_risk"),
    "readmission_risk": CurveStyle("First readmission", "Readmitted at least once", "%", READMISSION, "at_risk_first"),
    "expected_readmissions": CurveStyle("Mean readmissions", "Readmissions per patient", "f", READMISSION, "at_risk"),
}
TIMELINE_MARKS = {
    "readmission": ("Readmission", READMISSION, "circle"),
    "death": ("Death", DEATH, "M-1,-.6L-.6,-1L0,-.4L.6,-1L1,-.6L.4,0L1,.6L.6,1L0,.4L-.6,1L-1,.6L-.4,0Z"),
    "alive": ("Last seen alive", GREY, "triangle-right"),
}


def observed_chart(curves: pd.DataFrame, measure: str, time_unit: str | None = None) -> Chart:
    """One of `CURVES` from `observed_curves`, over the numbers at risk."""
    curve, groups = CURVES[measure], list(curves["group"].unique())
    table = curves[["group", "time", "landmark"]].assign(value=curves[measure], at_risk=curves[curve.at_risk])
    counts = table[table["landmark"]]
    scale = alt.Scale(domain=[0, float(table["time"].max())], nice=False)
    several = len(groups) > 1
    legend = alt.Legend(title=None, orient="top", labelLimit=300, symbolType="stroke", symbolSize=500, columns=4)
    colours = alt.Scale(domain=groups, range=GROUP_COLOURS if several else [curve.colour])
    lines = (
        alt.Chart(table.dropna())
        .mark_line(interpolate="step-after", strokeWidth=2.2)
        .encode(
            x=alt.X("time:Q", title=time_title(time_unit), scale=scale).axis(values=sorted(set(counts["time"]))),
            y=alt.Y("value:Q", title=curve.axis).axis(format=f"~{curve.format}"),
            color=alt.Color("group:N", scale=colours, legend=legend if several else None),
            strokeDash=alt.StrokeDash("group:N", legend=legend if several else None).scale(
                domain=groups, range=GROUP_DASHES
            ),
        )
    )
    tips = tooltips(group="Group") + tooltips(",.4~r", time=time_title(time_unit))
    tips += tooltips(".1%" if curve.format == "%" else ".2f", value=curve.axis) + tooltips(",", at_risk="At risk")
    hover = lines.mark_point(opacity=0, size=200).encode(tooltip=tips)
    return finish(alt.layer(lines, hover, *at_risk_rows(counts, groups)), HEIGHT)


def at_risk_rows(counts: pd.DataFrame, groups: list[str]) -> list[alt.Chart]:
    """Text under the time axis, placed in pixels so that it lines up at any width."""
    counts = counts.assign(pixels=[HEIGHT + 92 + 20 * groups.index(group) for group in counts["group"]])
    rows = alt.Chart(counts).encode(y=alt.Y("pixels:Q", scale=None, axis=None))
    labels = rows.transform_filter(alt.datum.time == 0)
    left = alt.value(-30)
    return [
        rows.mark_text(color=INK, fontSize=12).encode(x="time:Q", text=alt.Text("at_risk:Q", format=",")),
        labels.mark_text(color=INK, fontSize=12, align="right", limit=170).encode(x=left, text="group:N"),
        alt.Chart(counts.head(1))
        .mark_text(color=INK, fontSize=12, align="right", fontWeight="bold", text="Number at risk")
        .encode(x=left, y=alt.value(HEIGHT + 72)),
    ]


def timeline_chart(marks: pd.DataFrame, time_unit: str | None = None, end: float | None = None) -> Chart:
    """A line per patient, from `describe.timelines`. `end` fixes the time axis, for charts shown side by side."""
    patients = list(marks["patient"].unique())
    labels, colours, shapes = (list(column) for column in zip(*TIMELINE_MARKS.values(), strict=True))
    base = alt.Chart().encode(
        x=alt.X("start:Q", title=time_title(time_unit), axis=alt.Axis(tickCount=6)).scale(
            domain=[0, end or float(marks["stop"].max())]
        ),
        y=alt.Y("patient:N", title="Patient")
        .scale(domain=patients)
        .axis(labelOverlap=False, labelFlush=False, labelPadding=10, grid=False),
    )
    stretches = base.encode(x2="stop:Q")
    legend = alt.Legend(title=None, orient="top")
    points = base.mark_point(filled=True, size=90, opacity=1).encode(
        color=alt.Color("what:N", legend=legend).scale(domain=labels, range=colours),
        shape=alt.Shape("what:N", legend=legend).scale(domain=labels, range=shapes),
        tooltip=tooltips(patient="Patient", what="Event") + tooltips(",.4~r", stop=time_title(time_unit)),
    )
    figure = alt.layer(
        stretches.mark_rule(color=GREY, strokeWidth=1.5).transform_filter(alt.datum.kind == "followed"),
        stretches.mark_rule(color=GREY, strokeWidth=7, opacity=0.5).transform_filter(alt.datum.kind == "death only"),
        points.transform_filter(alt.FieldOneOfPredicate(field="what", oneOf=labels)),
        data=marks.assign(what=marks["kind"].map(dict(zip(TIMELINE_MARKS, labels, strict=True)))),
    )
    return finish(figure, 22 * len(patients))
