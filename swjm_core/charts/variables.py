"""The selected variables: a forest plot, and a map of one outcome against the other. Both take `effects(fit)`."""

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.charts import labels
from swjm_core.charts.theme import (
    CAPITALISED,
    DEATH,
    GREY,
    INK,
    OPPOSITE,
    READMISSION,
    SHARED,
    Chart,
    finish,
    no_effect_rule,
    outcome_colour,
    past_right_edge,
    ratio_axis,
    tooltips,
)
from swjm_core.display.effects import by_outcome
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.roles import FORCED, ROLES

ROLE_COLOURS = dict(zip(ROLES, [SHARED, OPPOSITE, READMISSION, DEATH], strict=True))
ROLE_SHAPES = ["circle", "diamond", "square", "triangle-up"]
ROW_HEIGHT = 40
MAX_ROWS = 40
MAP_SIZE = (640, 440)  # labels are placed for this width, and have more room in a wider chart
MAP_LABELS = 25


def first_to_enter(table: pd.DataFrame) -> pd.DataFrame:
    """As many of the terms as a forest plot has room for."""
    return table[table["order"].rank(method="first", na_option="top") <= MAX_ROWS]


def forest_chart(table: pd.DataFrame, ratio_name: str) -> Chart:
    """Each term's two ratios with their intervals, under a heading per role. The tick is the penalised ratio."""
    first_of_role = ~table["role"].duplicated()
    row = pd.Series(np.arange(len(table)) + 0.9 * first_of_role.cumsum() + 0.5, table.index)
    long = by_outcome(table)
    long["row"] = row[long.index].to_numpy() + np.where(long["outcome"] == "death", 0.19, -0.19)
    long["supported"] = long["supported"].astype(bool)
    ratios = long[["penalized", "ratio", "low", "high"]]
    axis = ratio_axis(f"{ratio_name.capitalize()}, with 95% interval", ratios.min().min(), ratios.max().max())
    long[ratios.columns] = ratios.clip(*axis["scale"].domain)
    depth = row.max() + 0.5
    y = alt.Y("row:Q", axis=None).scale(domain=[depth, 0], nice=False)
    faded = alt.condition("datum.supported", alt.value(1), alt.value(0.7))
    tooltip = tooltips(label="Variable", text=ratio_name.capitalize())
    base = alt.Chart(long.reset_index(drop=True)).encode(y=y, color=outcome_colour(), tooltip=tooltip)
    marks = np.where(table["forced"] & (table["role"] != FORCED), " (forced in)", "")
    rows = table[["role"]].assign(label=table["label"] + marks, row=row).reset_index(drop=True)
    stripes = rows.iloc[::2].assign(end=lambda rows: rows["row"] + 0.5, row=lambda rows: rows["row"] - 0.5)
    headings = rows[first_of_role.to_numpy()].assign(row=lambda rows: rows["row"] - 0.8)
    headings["role"] = headings["role"].str.capitalize()
    at_ratio = base.encode(x=alt.X("ratio:Q", **axis))
    figure = alt.layer(
        alt.Chart(stripes).mark_rect(color=GREY, opacity=0.08).encode(y=y, y2="end:Q"),
        no_effect_rule("x", axis),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", **axis), x2="high:Q", opacity=faded),
        at_ratio.transform_filter("datum.supported").mark_point(filled=True, size=75, opacity=1),
        at_ratio.transform_filter("!datum.supported").mark_point(size=55, strokeWidth=1.5, opacity=0.75),
        base.transform_filter("isValid(datum.penalized)")
        .mark_tick(thickness=1.5, size=11, opacity=0.7, orient="vertical")
        .encode(x=alt.X("penalized:Q", **axis), color=alt.value(INK)),
        base.mark_text(align="left", fontSize=12).encode(
            x=past_right_edge(10), text="text:N", opacity=faded, color=alt.value(INK)
        ),
        alt.Chart(rows)
        .mark_text(align="right", color=INK, fontSize=13, limit=290)
        .encode(x=alt.value(-10), y=y, text="label:N", tooltip=tooltip[0]),
        alt.Chart(headings)
        .mark_text(align="right", color=INK, fontSize=13, fontWeight="bold")
        .encode(x=alt.value(-10), y=y, text="role:N"),
    )
    return finish(figure, round(depth * ROW_HEIGHT))


def role_map(table: pd.DataFrame, ratio_name: str) -> Chart:
    """The ratio for readmission against that for death. A variable with evidence for one outcome lies on its axis."""
    points = table[["label", "role"]].reset_index(drop=True)
    points["name"] = table.index.to_numpy()
    axes = {}
    for outcome in OUTCOMES:
        points[outcome] = (
            table[f"{outcome}_ratio"].where(table[f"{outcome}_supported"].astype(bool), 1).fillna(1).to_numpy()
        )
        reach = np.clip(max(points[outcome].max(), 1 / max(points[outcome].min(), 1e-9)), 1.1, 1e9) ** 0.15
        span = min(points[outcome].min(), 1) / reach, max(points[outcome].max(), 1) * reach
        axes[outcome] = ratio_axis(f"{outcome.capitalize()}: {ratio_name}", *span)
    points = _with_label_places(points, np.log([axes[outcome]["scale"].domain for outcome in OUTCOMES]))
    x, y = alt.X("readmission:Q", **axes["readmission"]), alt.Y("death:Q", **axes["death"])
    roles = [(role, colour, shape) for (role, colour), shape in zip(ROLE_COLOURS.items(), ROLE_SHAPES, strict=True)]
    names, colours, shapes = zip(*(role for role in roles if role[0] in set(points["role"])), strict=True)
    legend = alt.Legend(title=None, orient="bottom", labelLimit=250, labelExpr=CAPITALISED)
    named = alt.Chart(points.dropna(subset="label_x"))
    figure = alt.layer(
        no_effect_rule("x", axes["readmission"]),
        no_effect_rule("y", axes["death"]),
        named.mark_rule(color=GREY, strokeWidth=0.6).encode(x=x, y=y, x2="label_x:Q", y2="leader_y:Q"),
        alt.Chart(points)
        .mark_point(filled=True, size=110, opacity=0.9)
        .encode(
            x=x,
            y=y,
            color=alt.Color("role:N", legend=legend).scale(domain=names, range=colours),
            shape=alt.Shape("role:N", legend=legend).scale(domain=names, range=shapes),
            tooltip=tooltips(label="Variable") + tooltips(".2f", readmission="readmission", death="death"),
        ),
        named.mark_text(color=INK, fontSize=11.5, limit=labels.LABEL_LIMIT, align=alt.ExprRef("datum.align")).encode(
            x=alt.X("label_x:Q", **axes["readmission"]), y=alt.Y("label_y:Q", **axes["death"]), text="name:N"
        ),
    )
    return finish(figure, MAP_SIZE[1])


def _with_label_places(points: pd.DataFrame, spans: np.ndarray) -> pd.DataFrame:
    """Adds where each name is anchored and how it is aligned. `spans` are the two axes' log domains."""
    per_pixel = (spans[:, 1] - spans[:, 0]) / MAP_SIZE
    logs = np.log(points[list(OUTCOMES)].clip(*np.exp(spans.T), axis=1))
    logs = logs.loc[(logs**2).sum(axis=1).sort_values(ascending=False).index]
    pixels = (logs.to_numpy() - spans[:, 0]) / per_pixel
    named = logs.index[:MAP_LABELS]
    centres = labels.scatter(pixels, list(points.loc[named, "name"]), MAP_SIZE, -spans[:, 0] / per_pixel)
    side = np.sign(centres[:, 0] - pixels[: len(named), 0])
    anchors = np.exp(np.column_stack([pixels[: len(named), 0] + 9 * side, centres[:, 1]]) * per_pixel + spans[:, 0])
    places = pd.DataFrame(anchors, named, ["label_x", "label_y"])
    short = (side == 0) * np.sign(centres[:, 1] - pixels[: len(named), 1]) * labels.LINE_HEIGHT / 2
    places["leader_y"] = places["label_y"] / np.exp(short * per_pixel[1])
    return points.join(places.assign(align=np.select([side > 0, side < 0], ["left", "right"], "center")))
