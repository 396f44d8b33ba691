"""One patient's risk curves, and what makes them differ from the average patient's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.charts.theme import GREY, INK, OUTCOME_COLOURS, Chart, finish, ratio_axis, time_title
from swjm_core.charts.variables import no_effect_rule
from swjm_core.display.wording import ratio_text

if TYPE_CHECKING:
    from swjm_core import Estimate

POINTS = 80
BACKGROUND_SAMPLE = 1000
BACKGROUND_LINES = 40
MAX_BARS = 14
TITLES = {"readmission": "Readmitted at least once", "death": "Died"}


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
    x = alt.X("time:Q", title=time_title(unit)).scale(domain=[0, risk.index.max()], nice=False).axis(tickCount=6)
    y = alt.Y("risk:Q", title="Risk").scale(domain=[0, 1]).axis(format="%", tickCount=5)
    tooltip = [alt.Tooltip("time:Q", format=".3~r"), alt.Tooltip("risk:Q", format=".1%")]
    layers = [
        alt.Chart(curve).mark_line(color=colour, strokeWidth=3.5).encode(x=x, y=y, tooltip=tooltip),
        alt.Chart(curve[curve["time"] == horizon]).mark_circle(color=colour, size=130, opacity=1).encode(x, y, tooltip),
    ]
    if background is not None:
        grey = alt.Chart(background).mark_line(color=GREY, strokeWidth=1, opacity=0.3)
        layers.insert(0, grey.encode(x=x, y=y, detail="line:N"))
    return finish(alt.layer(*layers), 250, TITLES[outcome], colour)


def contribution_chart(contributions: pd.Series, values: Mapping[str, str], outcome: str, ratio_name: str) -> Chart:
    """A bar per variable, from its log ratio against the average patient. `values` are the patient's, as text."""
    ranked = contributions[contributions != 0].sort_values(key=np.abs, ascending=False)
    shown = ranked if len(ranked) <= MAX_BARS else ranked.iloc[: MAX_BARS - 1]
    bars = pd.DataFrame({"label": [f"{name}: {values[name]}" for name in shown.index], "log": shown.to_numpy()})
    if len(rest := ranked.iloc[len(shown) :]):
        bars.loc[len(bars)] = [f"{len(rest)} other variables", rest.sum()]
    bars["ratio"] = np.exp(bars["log"].astype(float).clip(-50, 50))
    bars = bars.assign(one=1.0, text="×" + bars["ratio"].map(ratio_text).astype(str), edge=bars["ratio"].clip(lower=1))
    reach = np.exp(np.abs(np.log(bars["ratio"])).max()) if len(bars) else 1.0
    axis = ratio_axis(
        ratio_name.capitalize(), bars["ratio"].min() if len(bars) else 1, max(bars["edge"], default=1) * reach**0.5
    )
    axis["axis"].labelOverlap = "greedy"
    y = alt.Y("label:N", sort=list(bars["label"]), title=None).axis(labelLimit=210, labelColor=INK, labelOverlap=False)
    base = alt.Chart(bars).encode(
        y=y, tooltip=[alt.Tooltip("label:N", title="Value"), alt.Tooltip("text:N", title="Effect")]
    )
    figure = alt.layer(
        base.mark_bar(color=OUTCOME_COLOURS[outcome], size=15, cornerRadius=2).encode(
            x=alt.X("ratio:Q", **axis),
            x2="one:Q",
            opacity=alt.condition("datum.ratio > 1", alt.value(1), alt.value(0.5)),
        ),
        no_effect_rule("x", axis),
        base.mark_text(align="left", dx=5, color=INK, fontSize=11.5).encode(x=alt.X("edge:Q", **axis), text="text:N"),
    )
    return finish(figure, 26 * max(len(bars), 1), outcome.capitalize(), OUTCOME_COLOURS[outcome])
