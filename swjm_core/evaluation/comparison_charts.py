"""Several fits side by side."""

from typing import Any

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, INK, Chart, finish, outcome_colour, ratio_axis, tooltips
from swjm_core.charts.variables import ROLE_COLOURS
from swjm_core.evaluation.comparison import Agreement
from swjm_core.selection.roles import FORCED, NOT_CONFIRMED, NOT_ESTIMABLE, UNTESTED

CELL_COLOURS = ROLE_COLOURS | {NOT_CONFIRMED: GREY}
CELL_TEXTS = dict(zip(CELL_COLOURS, ["Shared", "Opposite", "Readmission", "Death", "Unconfirmed"], strict=True))
CELL_TEXTS |= {NOT_ESTIMABLE: "No estimate", FORCED: "Forced in", UNTESTED: "Untested"}


def role_grid(table: pd.DataFrame) -> Chart:
    """`Comparison.table()` as a grid: a column per fit, a row per variable, and each row's agreement at its end."""
    fits, variables = list(table.columns[1:]), list(table.index)
    cells = pd.concat(pd.DataFrame({"variable": variables, "fit": fit, "role": table[fit].array}) for fit in fits)
    cells["text"] = cells["role"].map(CELL_TEXTS).fillna("–")
    verdicts = pd.DataFrame({"variable": variables, "fit": "Agreement", "text": table["agreement"].array})
    lines = max(fit.count(" · ") for fit in fits) + 1
    heading = alt.Axis(
        orient="top",
        labelAngle=0,
        labelExpr="split(datum.label, ' · ')",
        labelOverlap=False,
        labelPadding=14 * lines - 6,
        labelLineHeight=14,
    )
    place: dict[str, Any] = {
        "x": alt.X("fit:N", title=None, axis=heading).scale(domain=[*fits, "Agreement"], paddingInner=0.03),
        "y": alt.Y("variable:N", title=None)
        .scale(domain=variables, paddingInner=0.1)
        .axis(labelLimit=240, labelOverlap=False, grid=False),
    }
    grid = alt.Chart(cells.reset_index(drop=True)).encode(
        **place, tooltip=[alt.Tooltip(f"{name}:N", title=name.capitalize()) for name in ("variable", "fit", "role")]
    )
    colour = alt.Color("role:N").scale(domain=list(CELL_COLOURS), range=list(CELL_COLOURS.values()))
    size = 12 if len(fits) < 8 else 10
    weight = alt.ExprRef(f"datum.text == '{Agreement.AGREED}' ? 400 : 700")
    figure = alt.layer(
        grid.mark_rect(opacity=0.3, cornerRadius=4)
        .encode(color=colour.legend(orient="bottom", title=None, labelLimit=240, symbolOpacity=0.4))
        .transform_filter(alt.FieldOneOfPredicate(field="role", oneOf=list(CELL_COLOURS))),
        grid.mark_text(color=INK, fontSize=size).encode(text="text:N"),
        alt.Chart(verdicts).mark_text(color=INK, fontSize=size, fontWeight=weight).encode(**place, text="text:N"),
    )
    return finish(figure, 28 * len(variables))


def effects_chart(effects: pd.DataFrame) -> Chart:
    """Some rows of `Comparison.effects`, all of one term: its two ratios in each fit. A hollow dot lacks evidence."""
    measures = " or ".join(effects["measure"].unique()).capitalize()
    ends = effects[["ratio", "low", "high"]].fillna(1).to_numpy(float)
    base = alt.Chart(effects).encode(
        x=alt.X("ratio:Q", **ratio_axis(f"{measures}, with 95% interval", ends.min(), ends.max())),
        y=alt.Y("fit:N", title=None, sort=None).axis(labelLimit=320, labelOverlap=False),
        yOffset=alt.YOffset("outcome:N", sort="descending"),
        color=outcome_colour(),
        tooltip=tooltips(measure="Measure", text="Ratio"),
    )
    figure = alt.layer(
        alt.Chart(pd.DataFrame({"ratio": [1.0]})).mark_rule(color=GREY, strokeDash=[4, 4]).encode(x="ratio:Q"),
        base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        base.mark_point(size=80, filled=False, opacity=1),
        base.mark_circle(size=80, opacity=1).transform_filter(alt.datum.supported),
    )
    return finish(figure, 46 * effects["fit"].nunique())
