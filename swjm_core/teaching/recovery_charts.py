"""Estimates against a simulation's truth."""

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, INK, OUTCOME_COLOURS, Chart, finish, outcome_colour, ratio_axis, tooltips
from swjm_core.evaluation.recovery import Recovered


def truth_chart(coefficients: pd.DataFrame, outcome: str, reach: float) -> Chart:
    """One outcome of `Recovery.coefficients`: the truth as bars, the estimates as dots, on an axis of +-`reach`.

    Intervals are drawn if the table has `low` and `high`, and mistakes are ringed if it has `verdict`.
    """
    table, colour = coefficients[coefficients["outcome"] == outcome], OUTCOME_COLOURS[outcome]
    crowded = len(table) > 30
    scale = alt.Scale(domain=[-reach, reach], clamp=True, nice=False)
    base = alt.Chart(table).encode(
        x=alt.X("variable:N", title=None, sort=None).axis(
            labelAngle=0, labelOverlap="greedy", labelSeparation=2, labelFlush=False
        ),
        tooltip=tooltips(variable="Covariate") + tooltips(".2f", true="True") + tooltips(".3f", estimate="Estimated"),
    )
    estimates = base.encode(y=alt.Y("estimate:Q", title="Coefficient", scale=scale))
    layers = [
        base.mark_bar(color=GREY, opacity=0.35).encode(y=alt.Y("true:Q", title="Coefficient", scale=scale)),
        estimates.mark_circle(color=colour, size=25 if crowded else 80).encode(
            opacity=alt.when(alt.datum.estimate == 0).then(alt.value(0.3)).otherwise(alt.value(1))
        ),
    ]
    if "low" in table and table["low"].notna().any():
        layers.append(base.mark_rule(color=colour, strokeWidth=2).encode(y=alt.Y("low:Q", scale=scale), y2="high:Q"))
    if "verdict" in table:
        rings = estimates.mark_point(color=INK, size=110 if crowded else 300, strokeWidth=1.2, filled=False)
        mistakes = [Recovered.FALSE_NEGATIVE.value, Recovered.FALSE_POSITIVE.value]
        layers.append(rings.transform_filter(alt.FieldOneOfPredicate(field="verdict", oneOf=mistakes)))
    return finish(alt.layer(*layers), 220, outcome.capitalize(), colour)


def repeats_chart(repeats: pd.DataFrame, measure: str, title: str) -> Chart:
    """A dot per cohort and a bar at the mean, for each penalty in some rows of `repeat_recovery`."""
    table = repeats[["seed", "penalty"]].assign(value=repeats[measure])
    base = alt.Chart(table).encode(y=alt.Y("penalty:N", title=None, sort=None))
    dots = base.mark_circle(color=GREY, size=45, opacity=0.7).encode(
        x=alt.X("value:Q", title=title),
        yOffset=alt.YOffset("seed:Q").scale(zero=False, padding=12),
        tooltip=[alt.Tooltip("seed:Q", title="Seed"), alt.Tooltip("value:Q", title=title, format=".3~f")],
    )
    means = base.mark_tick(color=INK, thickness=3, size=40, opacity=1).encode(
        x=alt.X("mean(value):Q", title=title), yOffset=alt.YOffset(field="seed", aggregate="mean", type="quantitative")
    )
    return finish(dots + means, 190)


def trial_chart(ratios: pd.DataFrame, outcome: str) -> Chart:
    """One outcome's ratio by each analysis in `Trial.ratios`, against the truth."""
    table = ratios.reset_index().query("outcome == @outcome")
    ends = table[["true", "low", "high"]].to_numpy()
    title = f"{outcome.capitalize()} ratio, with 95% interval"
    base = alt.Chart(table).encode(
        x=alt.X("ratio:Q", **ratio_axis(title, ends.min(), ends.max())),
        y=alt.Y("analysis:N", title=None, sort=None).axis(labelLimit=220, labelFlush=False),
    )
    marks = base.encode(color=outcome_colour(legend=False))
    truth = alt.Chart(table.head(1)).encode(x="true:Q")
    figure = alt.layer(
        truth.mark_rule(color=INK, strokeDash=[5, 4]),
        truth.mark_text(color=INK, text="Truth", y=0, dy=-8, fontWeight="bold"),
        marks.mark_rule(strokeWidth=2.5).encode(x="low:Q", x2="high:Q"),
        marks.mark_circle(size=120, opacity=1),
        base.mark_text(color=INK, align="left", dx=6).encode(x="high:Q", text=alt.Text("ratio:Q", format=".2f")),
    )
    return finish(figure, 55 * len(table))
