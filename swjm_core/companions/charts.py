"""Parametric and Fine-Gray fits: ratios, fitted against observed risk, the path, and held-out accuracy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.charts import observed, path
from swjm_core.charts.theme import (
    GREY,
    INK,
    OPPOSITE,
    OUTCOME_COLOURS,
    SHARED,
    Chart,
    finish,
    no_effect_rule,
    past_right_edge,
    ratio_axis,
    time_title,
)
from swjm_core.display.wording import ratio_text

if TYPE_CHECKING:
    from swjm_core.companions.fine_gray.path import FineGrayPath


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
        tooltip=[alt.Tooltip("label:N", title="Variable"), alt.Tooltip("text:N", title="Ratio")],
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
    """`aft_curves` or `incidence_curves`, over the numbers at risk. `names` are for the observed and fitted lines."""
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


def fine_gray_path_chart(fits: FineGrayPath, outcome: str) -> Chart:
    """Coefficients against the penalty. Terms that the chosen fit leaves out are grey."""
    trace = (fits.coefficients * fits.fit.endpoint.terms.scale).rename_axis(index="lambda", columns="term")
    long = trace.stack().rename("standardized").reset_index()
    return finish(path.trace_layers(long, _sizes(fits), outcome, fits.fit.penalizer, fits.coef), path.HEIGHT)


def fine_gray_cv_chart(fits: FineGrayPath) -> Chart:
    table = fits.table.rename(columns={"deviance": "score"}).rename_axis("lambda").reset_index()
    names = {"score": "Deviance per event (± 1 standard error)"}
    penalties = fits.penalizer_min, fits.penalizer_1se, fits.fit.penalizer
    return finish(path.held_out_layers(table, names, _sizes(fits), *penalties), 240)


def _sizes(fits: FineGrayPath) -> pd.DataFrame:
    rows = fits.table.iloc[np.linspace(0, len(fits.table) - 1, 7).round().astype(int)]
    return pd.DataFrame({"lambda": rows.index, "count": rows["variables"].to_numpy()})


def versus_chart(scores: pd.DataFrame, measure: str, title: str, horizons: dict[float, str]) -> Chart:
    """One measure of `compare_fine_gray` at each horizon, with its interval."""
    rows = scores[["model", measure, f"{measure}_low", f"{measure}_high"]]
    rows = rows.set_axis(["model", "score", "low", "high"], axis=1).assign(horizon=scores["time"].map(horizons))
    models = list(rows["model"].unique())
    legend = alt.Legend(title=None, orient="top")
    base = alt.Chart(rows.dropna()).encode(
        y=alt.Y("horizon:N", title=None, sort=list(horizons.values())).axis(
            labelOverlap=False, labelFlush=False, grid=False
        ),
        yOffset=alt.YOffset("model:N", sort=models).scale(paddingOuter=0.6),
        color=alt.Color("model:N", legend=legend).scale(domain=models, range=[SHARED, OPPOSITE]),
        tooltip=[alt.Tooltip("model:N", title="Model"), alt.Tooltip("score:Q", title=title, format=".3f")],
    )
    figure = alt.layer(
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title=title).scale(zero=False), x2="high:Q"),
        base.mark_point(filled=True, size=80, opacity=1).encode(
            x="score:Q", shape=alt.Shape("model:N", legend=legend).scale(domain=models, range=["circle", "square"])
        ),
    )
    return finish(figure, 48 * len(horizons))
