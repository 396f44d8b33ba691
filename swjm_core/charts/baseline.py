"""The average patient's cumulative hazards."""

import altair as alt
import numpy as np

from swjm_core.charts.theme import OUTCOME_COLOURS, Chart, finish, time_title
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.estimate import Estimate

POINTS = 300


def baseline_chart(estimate: Estimate, outcome: str) -> Chart:
    hazard = estimate.baseline_hazard(np.linspace(0, estimate.description.reliable_follow_up, POINTS))[outcome]
    curve = hazard.dropna().rename("hazard").rename_axis("time").reset_index()
    time = time_title(estimate.time_unit) + (
        "" if MODELS[estimate.model].can.give_hazard_ratios else ", accelerated scale"
    )
    figure = (
        alt.Chart(curve)
        .mark_line(interpolate="step-after", color=OUTCOME_COLOURS[outcome], strokeWidth=2)
        .encode(
            x=alt.X("time:Q", title=time).scale(nice=False).axis(tickCount=6),
            y=alt.Y("hazard:Q", title="Cumulative hazard" if outcome == "death" else "Cumulative rate"),
            tooltip=[alt.Tooltip("time:Q", format=".4~r"), alt.Tooltip("hazard:Q", format=".3f")],
        )
    )
    return finish(figure, 220, outcome.capitalize(), OUTCOME_COLOURS[outcome])
