"""A curved effect with its band, over a histogram of the values."""

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, Chart, finish, no_effect_rule, outcome_colour, ratio_axis, tooltips
from swjm_core.display.wording import ratio_text
from swjm_core.words import number_text

MAX_CURVES = 12
HEIGHT = 260
BAR_SHARE = 0.2  # of the height, for the tallest bar


def curve_chart(curve: pd.DataFrame, bars: pd.DataFrame, ratio_name: str) -> Chart:
    """`curve` holds one variable's rows of `curve_table`, and `bars` is its `histogram`."""
    variable, reference = curve.iloc[0][["variable", "reference"]]
    limits = ["ratio", "low", "high"]
    low, high = curve[limits].min(axis=None), curve[limits].max(axis=None)
    room_for_bars = (high / low) ** BAR_SHARE
    axis = ratio_axis(f"{ratio_name.capitalize()} against {number_text(reference, 4)}", low / room_for_bars, high, 7)
    scale = alt.Scale(domain=[curve["value"].min(), curve["value"].max()], zero=False, nice=False, clamp=True)
    value_axis = alt.Axis(title=variable, tickCount=6, grid=False)

    points = curve.assign(text=[ratio_text(*row) for row in curve[limits].to_numpy()])
    base = alt.Chart(points).encode(x=alt.X("value:Q", scale=scale, axis=value_axis), color=outcome_colour())
    line = base.encode(y=alt.Y("ratio:Q", **axis))
    effect = alt.layer(
        no_effect_rule("y", axis),
        base.mark_area(opacity=0.16).encode(y=alt.Y("low:Q", **axis), y2="high:Q"),
        line.transform_filter("datum.supported").mark_line(strokeWidth=2.5),
        line.transform_filter("!datum.supported").mark_line(strokeWidth=1.5, strokeDash=[5, 4]),
        line.mark_circle(size=160, opacity=0).encode(
            tooltip=tooltips(",.4~r", value="Value") + tooltips(text=ratio_name.capitalize())
        ),
    )
    patients = (
        alt.Chart(bars)
        .mark_rect(color=GREY, opacity=0.4, x2Offset=-1)
        .encode(
            x=alt.X("start:Q", scale=scale, axis=value_axis),
            x2="end:Q",
            y=alt.Y("patients:Q", axis=None).scale(domain=[0, bars["patients"].max() / BAR_SHARE], nice=False),
            y2=alt.datum(0),
            tooltip=tooltips(",.4~r", start="From", end="To under") + tooltips(",", patients="Patients"),
        )
    )
    return finish(alt.layer(patients, effect).resolve_scale(y="independent"), HEIGHT)
