"""Coefficient paths, and the cross-validation curves that choose a point on them."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.charts import labels
from swjm_core.charts.theme import GREY, INK, OUTCOME_COLOURS, Chart, finish, past_right_edge
from swjm_core.prediction.fit import Fit
from swjm_core.selection.path import Path

HEIGHT = 340
POINTS = 60
MAX_LINES = 80  # with POINTS, under the 5,000 rows that Altair takes in a notebook
MAX_LABELS = 16


def path_chart(path: Path, outcome: str, chosen: float | None = None) -> Chart:
    """One outcome's coefficients against lambda. Terms that are not in the model at `chosen` are grey."""
    trace = path.trace(POINTS)
    trace = trace.loc[trace["outcome"] == outcome, ["lambda", "term", "standardized"]]
    coefficients = None if chosen is None else path.at(chosen)[outcome == "death"]
    figure = trace_layers(trace, _sizes(path, outcome), outcome, chosen, coefficients)
    return finish(figure, HEIGHT, outcome.capitalize(), OUTCOME_COLOURS[outcome])


def trace_layers(
    trace: pd.DataFrame, sizes: pd.DataFrame, outcome: str, chosen: float | None, coefficients: pd.Series | None
) -> Any:
    """Any path, from its `trace` and its `count` of variables by `lambda`. `coefficients` are those at `chosen`."""
    lines, ends = _lines(trace, chosen, coefficients)
    low, high = lines["standardized"].agg(["min", "max"]) if len(lines) else (-0.1, 0.1)
    margin = 0.06 * (max(high, 0) - min(low, 0))
    low, high = min(low, 0) - margin, max(high, 0) + margin
    x = _lambda_axis(sizes["lambda"])
    y = alt.Y("standardized:Q", title="Coefficient per standard deviation").scale(domain=[low, high], nice=False)
    colour = alt.Color("selected:N", legend=None).scale(domain=[True, False], range=[OUTCOME_COLOURS[outcome], GREY])
    drawn = alt.Chart(lines).encode(
        x=x, y=y, color=colour, detail="term:N", tooltip=alt.Tooltip("term:N", title="Term")
    )
    pointed = alt.selection_point("pointed", fields=["term"], on="pointerover", clear="pointerout", empty=False)
    layers = [
        drawn.mark_line()
        .add_params(pointed)
        .encode(
            strokeWidth=alt.when(pointed)
            .then(alt.value(4))
            .when("datum.selected")
            .then(alt.value(1.8))
            .otherwise(alt.value(1)),
            opacity=alt.condition("datum.selected", alt.value(0.9), alt.value(0.5)),
        ),
        *_names(ends.head(MAX_LABELS), low, high, colour),
        *_counts(sizes, x),
        *([] if chosen is None else [_chosen_rule(chosen, x)]),
    ]
    return alt.layer(*layers)


def _lines(trace: pd.DataFrame, chosen: float | None, coefficients: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lines to draw, and each one's last point, from the most important term to the least."""
    trace = trace.sort_values("lambda", ascending=False, kind="stable")
    size = trace["standardized"].abs().groupby(trace["term"]).max().loc[lambda size: size > 0]
    if chosen is None:
        rank = size
    else:
        near = trace[trace["lambda"] >= chosen]
        reached = near["standardized"].abs().groupby(near["term"]).last().reindex(size.index, fill_value=0)
        rank = (size.max() + reached).where(coefficients[size.index] != 0, size / 2)
    terms = rank.nlargest(MAX_LINES).index
    trace = trace[trace["term"].isin(terms)]
    trace = trace.assign(selected=True if chosen is None else trace["term"].map(coefficients != 0).astype(bool))
    ends = trace.groupby("term").last().loc[terms].rename_axis("term").reset_index()
    return trace, ends


def _names(ends: pd.DataFrame, low: float, high: float, colour: alt.Color) -> list[alt.Chart]:
    """Each name to the right of the plot, joined to the end of its line."""
    gap = labels.LINE_HEIGHT * (high - low) / HEIGHT
    base = alt.Chart(ends.assign(place=labels.spread(ends["standardized"].to_numpy(), gap, low, high)))
    return [
        base.mark_rule(strokeWidth=0.7, opacity=0.7).encode(
            x=past_right_edge(2), x2=past_right_edge(16), y="standardized:Q", y2="place:Q", color=colour
        ),
        base.mark_text(align="left", fontSize=11.5, limit=labels.LABEL_LIMIT, color=INK).encode(
            x=past_right_edge(19),
            y="place:Q",
            text="term:N",
            opacity=alt.condition("datum.selected", alt.value(1), alt.value(0.6)),
            tooltip=alt.Tooltip("term:N", title="Term"),
        ),
    ]


def _sizes(path: Path, column: str) -> pd.DataFrame:
    return path.active(np.unique(np.geomspace(*_span(path.lambdas), 7))).rename(columns={column: "count"})


def _counts(counts: pd.DataFrame, x: alt.X) -> list[alt.Chart]:
    """The number of variables in the model, along the top."""
    style: dict[str, Any] = {"fontSize": 11.5, "color": INK, "opacity": 0.7}
    return [
        alt.Chart(counts[["lambda", "count"]]).mark_text(**style).encode(x=x, y=alt.value(-10), text="count:Q"),
        alt.Chart(pd.DataFrame({"text": ["Variables in the model"]}))
        .mark_text(**style)
        .encode(x=alt.value(alt.ExprRef("width / 2")), y=alt.value(-26), text="text:N"),
    ]


def _span(lambdas: Any) -> tuple[float, float]:
    positive = np.asarray(lambdas)[np.asarray(lambdas) > 0]
    return (float(positive.min()), float(positive.max())) if len(positive) else (1.0, 1.0)


def _lambda_axis(lambdas: Any) -> alt.X:
    low, high = _span(lambdas)
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    ticks = [float(tick) for tick in np.outer(powers, [1, 3] if high > 10 * low else [1, 2, 3, 5, 7]).flat]
    if high < 3 * low:  # a path that has only just begun
        ticks = np.linspace(low, high, 3).tolist()
    return alt.X(
        "lambda:Q",
        scale=alt.Scale(type="log", domain=[high, low], nice=False),
        axis=alt.Axis(title="Penalty (lambda): strict to lenient", values=ticks, format=".3~r", labelFlush=False),
    )


def _chosen_rule(chosen: float, x: alt.X) -> alt.Chart:
    return (
        alt.Chart(pd.DataFrame({"lambda": [chosen]}))
        .mark_rule(color=INK, strokeDash=[5, 4], strokeWidth=1.5)
        .encode(x=x, tooltip=alt.Tooltip("lambda:Q", title="Chosen lambda", format=".3~r"))
    )


def cross_validation_chart(fit: Fit) -> Chart:
    """The held-out score with its standard error, its readmission and death parts, and the chosen lambda."""
    names = {"score": "Both outcomes (± 1 standard error)", "readmission": "Readmission", "death": "Death"}
    lambdas = fit.cv.lambda_min, fit.cv.lambda_1se, fit.lambda_
    return finish(held_out_layers(fit.cv.table, names, _sizes(fit.path, "either"), *lambdas), 260)


def held_out_layers(
    table: pd.DataFrame, names: dict[str, str], sizes: pd.DataFrame, best: float, simpler: float, chosen: float
) -> Any:
    """Any cross-validation, from its `score` and `se` by `lambda`. `names` titles the columns to draw."""
    curves = table.melt("lambda", list(names), "curve", "held_out").replace({"curve": names})
    x = _lambda_axis(table["lambda"])
    y = alt.Y("held_out:Q", title="Held-out score (lower is better)").scale(zero=False)
    band = table[["lambda"]].assign(held_out=table["score"] - table["se"], top=table["score"] + table["se"])
    marks = pd.DataFrame({"lambda": [best, simpler], "name": ["Best", "Simpler"]})
    marks = marks.drop_duplicates("lambda")
    marks["held_out"] = np.interp(-marks["lambda"], -table["lambda"], table["score"])
    crowded = np.log(simpler / best) < 0.12 * np.ptp(np.log(_span(table["lambda"])))
    marks["leftward"] = crowded & (marks["name"] == "Simpler")
    marked = alt.Chart(marks).encode(x=x, y=y)
    return alt.layer(
        alt.Chart(band).mark_area(color=GREY, opacity=0.22).encode(x=x, y=y, y2="top:Q"),
        alt.Chart(curves)
        .mark_line(strokeWidth=2)
        .encode(
            x=x,
            y=y,
            color=alt.Color("curve:N")
            .scale(domain=list(names.values()), range=[INK, *OUTCOME_COLOURS.values()])
            .legend(title=None, orient="bottom", labelLimit=300, symbolType="stroke"),
        ),
        _chosen_rule(chosen, x),
        marked.mark_point(filled=True, size=70, color=INK, opacity=1),
        marked.mark_text(
            color=INK,
            dy=-14,
            dx=alt.ExprRef("datum.leftward ? -5 : 5"),
            align=alt.ExprRef("datum.leftward ? 'right' : 'left'"),
        ).encode(text="name:N"),
        *_counts(sizes, x),
    )
