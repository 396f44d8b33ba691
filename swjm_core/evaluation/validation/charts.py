"""Accuracy over time, calibration, decision curves and model checks."""

from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.charts.theme import (
    GREY,
    INK,
    OUTCOME_COLOURS,
    SCENARIO_COLOURS,
    Chart,
    finish,
    outcome_colour,
    time_title,
    tooltips,
)
from swjm_core.evaluation.validation.wording import KIND_TITLES, OUTCOME_TITLES, SAMPLE_TITLES

HEIGHT = 260
NO_COVARIATES = "No covariates"
SOLID, DASHED, DOTTED, DASH_DOT = [1, 0], [6, 4], [2, 3], [9, 3, 2, 3]


def _lines(table: pd.DataFrame, styles: dict[str, tuple[str, list[int]]]) -> alt.Chart:
    """A line for each value of the column `line`, with its colour and dashes."""
    legend = alt.Legend(title=None, orient="bottom", columns=2, symbolType="stroke", symbolSize=500)
    colours, dashes = zip(*styles.values(), strict=True)
    return (
        alt.Chart(table)
        .mark_line(strokeWidth=2, clip=True)
        .encode(
            color=alt.Color("line:N", legend=legend).scale(domain=list(styles), range=list(colours)),
            strokeDash=alt.StrokeDash("line:N", legend=legend).scale(domain=list(styles), range=list(dashes)),
        )
    )


def _rule(channel: str, value: float) -> alt.Chart:
    return alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(color=GREY).encode(**{channel: "at:Q"})


def _titled(figure: Any, outcome: str) -> Chart:
    return finish(figure, HEIGHT, OUTCOME_TITLES[outcome], OUTCOME_COLOURS[outcome])


def accuracy_chart(scores: pd.DataFrame, outcome: str, measure: str, kind: str, unit: str | None) -> Chart:
    """The "auc" or "brier" of each estimate and sample in `scores` over time. `kind` is coloured, with its band."""
    rows, colour = scores[scores["outcome"] == outcome].dropna(subset=measure), OUTCOME_COLOURS[outcome]
    names = rows["estimate"].map(KIND_TITLES) + ", " + rows["sample"].map(SAMPLE_TITLES).str.lower()
    table = rows[["time"]].assign(line=names, value=rows[measure])
    styles = {
        name: (colour if own == kind else GREY, DASHED if sample == "apparent" else SOLID)
        for name, own, sample in zip(names, rows["estimate"], rows["sample"], strict=True)
    }
    main = rows[(rows["estimate"] == kind) & (rows["sample"] == scores["sample"].iloc[0])]
    band = main[["time"]].assign(value=main[measure], low=main[f"{measure}_low"], high=main[f"{measure}_high"])
    if measure == "brier":
        table = pd.concat([table, main[["time"]].assign(line=NO_COVARIATES, value=main["brier_null"])])
        styles[NO_COVARIATES] = (INK, DOTTED)
    x = alt.X("time:Q", title=time_title(unit)).scale(nice=False).axis(tickCount=6)
    y = alt.Y("value:Q", title="AUC (higher is better)" if measure == "auc" else "Brier score (lower is better)")
    if measure == "auc":
        y = y.scale(domain=[float(np.min([0.45, *band["low"], *table["value"]])), 1])
    tips = tooltips(",.4~r", time="Time") + tooltips(".3f", value="Value", low="From", high="To")
    layers = [
        alt.Chart(band).mark_area(color=colour, opacity=0.14).encode(x, y="low:Q", y2="high:Q"),
        _lines(table, styles).encode(x, y),
        alt.Chart(band).mark_circle(color=colour, size=22, opacity=1).encode(x, y, tooltip=tips),
    ]
    return _titled(alt.layer(*layers[::-1], *[_rule("y", 0.5)] * (measure == "auc")), outcome)


def calibration_chart(groups: pd.DataFrame, outcome: str) -> Chart:
    """`Validation.calibration` against the diagonal. The outcome may be "count"."""
    counts, table = outcome == "count", groups.dropna(subset="observed")
    colour, form = OUTCOME_COLOURS["readmission" if counts else outcome], ".2~f" if counts else ".1~%"
    top = 1.05 * float(np.max([0.01, *table["predicted"], *table["observed_high"]]))
    top = top if counts else min(top, 1)
    what, scale = "readmissions per patient" if counts else "risk", alt.Scale(domain=[0, top], nice=False)
    x = alt.X("predicted:Q", title=f"Predicted {what}", scale=scale).axis(format=form, tickCount=6, grid=True)
    y = alt.Y("observed:Q", title=f"Observed {what}", scale=scale).axis(format=form, tickCount=6)
    diagonal = pd.DataFrame({"predicted": [0, top], "observed": [0, top]})
    tips = tooltips(",", patients="Discharges") + tooltips(form, predicted="Predicted", observed="Observed")
    figure = alt.layer(
        alt.Chart(diagonal).mark_line(color=GREY, strokeDash=DASHED, strokeWidth=1).encode(x, y),
        alt.Chart(table).mark_rule(color=colour, strokeWidth=2).encode(x, y="observed_low:Q", y2="observed_high:Q"),
        alt.Chart(table).mark_circle(color=colour, size=90, opacity=1).encode(x, y, tooltip=tips),
    )
    return finish(figure, HEIGHT, "By predicted number", colour) if counts else _titled(figure, outcome)


def count_chart(counts: pd.DataFrame, unit: str | None) -> Chart:
    """`Validation.counts` over time."""
    table, colour = counts.dropna(subset="observed"), OUTCOME_COLOURS["readmission"]
    long = (
        table.rename(columns=str.capitalize).melt("Time", ["Observed", "Predicted"], "line").rename(columns=str.lower)
    )
    x = alt.X("time:Q", title=time_title(unit)).scale(nice=False).axis(tickCount=6)
    y = alt.Y("value:Q", title="Readmissions per patient")
    figure = alt.layer(
        _lines(long, {"Observed": (GREY, SOLID), "Predicted": (colour, DASHED)}).encode(x, y),
        alt.Chart(table).mark_area(color=GREY, opacity=0.18).encode(x, y="observed_low:Q", y2="observed_high:Q"),
    )
    return finish(figure, HEIGHT, "Over time", colour)


def decision_chart(curve: pd.DataFrame, outcome: str) -> Chart:
    """`Validation.decision_curve`, as far as any way of acting does any good."""
    gains = curve.drop(columns="threshold")
    shown = curve[curve["threshold"] <= 1.15 * np.max([0.03, *curve["threshold"][gains.max(axis=1) > 0]])]
    lines = {"Follow the model": (shown["model"], OUTCOME_COLOURS[outcome], SOLID)}
    for column, colour in zip(gains.columns.drop(["model", "everyone"]), cycle(SCENARIO_COLOURS)):
        lines[f"Follow the {column}"] = (shown[column], colour, DASH_DOT)
    lines |= {"Act on everyone": (shown["everyone"], GREY, DASHED), "Act on nobody": (0, INK, DOTTED)}
    styles = {name: (colour, dashes) for name, (_, colour, dashes) in lines.items()}
    table = pd.concat(shown[["threshold"]].assign(line=name, value=100 * own[0]) for name, own in lines.items())
    top = max(1.05 * table["value"].max(), 0.1)
    figure = _lines(table, styles).encode(
        alt.X("threshold:Q", title="Risk at which you would act").scale(nice=False).axis(format="~%", tickCount=6),
        alt.Y("value:Q", title="Net benefit per 100 discharges").scale(domain=[-top / 6, top], nice=False),
        tooltip=tooltips(".1~%", threshold="Threshold") + tooltips(".1f", value="Net benefit"),
    )
    return _titled(figure, outcome)


def subgroup_chart(rows: pd.DataFrame) -> Chart:
    """The AUC in `Validation.by_subgroup` at one time."""
    base = alt.Chart(rows[["group", "outcome", "auc", "auc_low", "auc_high"]].dropna()).encode(
        x=alt.X("auc:Q", title="AUC, with 95% interval")
        .scale(domain=[np.nanmin([0.45, *rows["auc_low"]]), 1])
        .axis(tickCount=6),
        y=alt.Y("group:N", title=None, sort=None).axis(labelLimit=240, labelOverlap=False),
        yOffset=alt.YOffset("outcome:N", sort="descending"),
        color=outcome_colour(),
        tooltip=tooltips(".2f", auc="AUC"),
    )
    intervals = base.mark_rule(strokeWidth=2).encode(x="auc_low:Q", x2="auc_high:Q")
    figure = alt.layer(base.mark_circle(size=80, opacity=1), intervals, _rule("x", 0.5))
    return finish(figure, 46 * rows["group"].nunique())


def residual_chart(rows: pd.DataFrame, outcome: str) -> Chart:
    """One variable's and outcome's rows of `residual_groups`."""
    base, colour = alt.Chart(rows[["value", "observed", "expected", "ratio", "low", "high"]]), OUTCOME_COLOURS[outcome]
    x = alt.X("value:Q", title=rows["variable"].iloc[0]).scale(zero=False, padding=20).axis(tickCount=6)
    y = alt.Y("ratio:Q", title="Observed ÷ expected events").scale(zero=False)
    tips = tooltips(",.0f", observed="Observed", expected="Expected")
    figure = alt.layer(
        base.mark_circle(color=colour, size=80, opacity=1).encode(x, y, tooltip=tips),
        base.mark_rule(color=colour, strokeWidth=2).encode(x, y="low:Q", y2="high:Q"),
        _rule("y", 1),
    )
    return finish(figure, HEIGHT, outcome.capitalize(), colour)
