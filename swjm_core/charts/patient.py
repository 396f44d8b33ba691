"""One patient's risk curves, and what makes them differ from the average patient's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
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
)
from swjm_core.display.wording import ratio_text

if TYPE_CHECKING:
    from swjm_core import Estimate

POINTS = 80
BACKGROUND_SAMPLE = 1000
BACKGROUND_LINES = 40
MAX_BARS = 14


def curve_times(estimate: Estimate) -> Floats:
    """Closer together early on, where risks rise fastest."""
    return estimate.follow_up * np.linspace(0, 1, POINTS) ** 1.5


def cohort_curves(estimate: Estimate, patients: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each outcome, the curves of patients evenly spaced from low risk to high. They carry no ids."""
    sample = patients.sample(min(len(patients), BACKGROUND_SAMPLE), random_state=0)
    risks = estimate.predict(sample, curve_times(estimate))
    ranks = np.unique(((np.arange(BACKGROUND_LINES) + 0.5) * len(sample) / BACKGROUND_LINES).astype(int))
    curves = {}
    for outcome, risk in (("readmission", risks.readmission_risk), ("death", risks.death_risk)):
        chosen = risk.iloc[np.argsort(risks.ratios[outcome].to_numpy())[ranks]].reset_index(drop=True)
        curves[outcome] = chosen.stack().dropna().rename("risk").rename_axis(["line", "time"]).reset_index()
    return curves


def risk_chart(
    risk: pd.Series, outcome: str, unit: str | None, horizon: float, background: pd.DataFrame | None = None
) -> Chart:
    """The patient's `risk` by time, marked at `horizon`, over other patients' curves in grey."""
    curve = risk.dropna().rename("risk").rename_axis("time").reset_index()
    colour = OUTCOME_COLOURS[outcome]
    x = alt.X("time:Q", title=time_title(unit)).scale(domain=[0, risk.index.max()], nice=False).axis(tickCount=4)
    y = alt.Y("risk:Q", title=None).scale(domain=[0, 1]).axis(format="%", tickCount=5)
    tooltip = [alt.Tooltip("time:Q", format=".3~r"), alt.Tooltip("risk:Q", format=".1%")]
    layers = [
        alt.Chart(curve).mark_line(color=colour, strokeWidth=3.5).encode(x=x, y=y, tooltip=tooltip),
        alt.Chart(curve[curve["time"] == horizon]).mark_circle(color=colour, size=130, opacity=1).encode(x, y, tooltip),
    ]
    if background is not None:
        grey = alt.Chart(background).mark_line(color=GREY, strokeWidth=1, opacity=0.3)
        layers.insert(0, grey.encode(x=x, y=y, detail="line:N"))
    return finish(alt.layer(*layers), 250, f"Risk of {outcome}", colour)


def contribution_chart(
    contributions: pd.Series, values: Mapping[str, str], outcome: str, ratio_name: str, reach: float = 0.0
) -> Chart:
    """A bar per variable, from its log ratio against the average patient. `values` are the patient's, as text.

    The axis spans log ratios of at least `reach` either way, so that two charts can share it.
    """
    bars = _bars(contributions, values)
    widest = np.exp(min(max(reach, bars["log"].abs().max()), 50))
    axis = ratio_axis(ratio_name.capitalize(), 1 / widest, widest, most_ticks=5)
    y = alt.Y("label:N", sort=list(bars["label"]), title=None).axis(labelLimit=200, labelColor=INK, labelOverlap=False)
    tooltip = [alt.Tooltip("label:N", title="Value"), alt.Tooltip("text:N", title="Effect")]
    base = alt.Chart(bars).encode(y=y, tooltip=tooltip)
    lighter_if_lower = alt.condition("datum.log > 0", alt.value(1), alt.value(0.55))
    figure = alt.layer(
        base.mark_bar(color=OUTCOME_COLOURS[outcome], size=15, cornerRadius=2).encode(
            x=alt.X("ratio:Q", **axis), x2=alt.datum(1), opacity=lighter_if_lower
        ),
        no_effect_rule("x", axis),
        base.mark_text(align="left", color=INK, fontSize=12).encode(x=past_right_edge(6), text="text:N"),
    )
    return finish(figure, 26 * len(bars), outcome.capitalize(), OUTCOME_COLOURS[outcome])


def _bars(contributions: pd.Series, values: Mapping[str, str]) -> pd.DataFrame:
    """The largest first. Those that do not fit share a last bar."""
    ranked = contributions[contributions != 0].sort_values(key=np.abs, ascending=False)
    shown = ranked if len(ranked) <= MAX_BARS else ranked.iloc[: MAX_BARS - 1]
    bars = pd.DataFrame({"label": [f"{name}: {values[name]}" for name in shown.index], "log": shown.to_numpy()})
    if len(rest := ranked.iloc[len(shown) :]):
        bars.loc[len(bars)] = [f"{len(rest)} other variables", rest.sum()]
    ratios = np.exp(bars["log"].clip(-200, 200))
    return bars.assign(ratio=ratios, text=[f"×{ratio_text(ratio)}" for ratio in ratios])
