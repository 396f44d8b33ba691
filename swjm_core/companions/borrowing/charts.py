"""How much to borrow, and what that does to each ratio."""

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, OPPOSITE, Chart, finish, no_effect_rule, ratio_axis, tooltips
from swjm_core.charts.tuning import tuning_chart
from swjm_core.companions.borrowing.wording import SOURCES


def eta_chart(values: pd.Series, chosen: float, measure: str, colour: str, se: pd.Series | None = None) -> Chart:
    """A held-out criterion, indexed by eta, over the outside model's weight."""
    etas = values.index.to_numpy(float)
    table = pd.DataFrame({"x": etas / (1 + etas), "y": values.array, "se": 0.0 if se is None else se.array})
    return tuning_chart(table.assign(chosen=etas == chosen), "Weight of the outside model", ".0%", measure, colour)


def sources_chart(table: pd.DataFrame, measure: str, colour: str) -> Chart:
    """Rows of `wording.ratios`: for each term, its own, the outside and the borrowed ratio."""
    long = table.rename(columns=SOURCES).melt("label", list(SOURCES.values()), "source", "ratio").dropna()
    axis, titles = ratio_axis(measure, long["ratio"].min(), long["ratio"].max()), list(SOURCES.values())
    legend = alt.Legend(title=None, orient="top")
    points = alt.Chart(long).encode(
        x=alt.X("ratio:Q", **axis),
        y=alt.Y("label:N", title=None, sort=list(table["label"])).axis(
            labelLimit=300, labelOverlap=False, grid=True, tickBand="extent"
        ),
        yOffset=alt.YOffset("source:N").scale(domain=titles, paddingOuter=1),
        color=alt.Color("source:N", legend=legend).scale(domain=titles, range=[GREY, OPPOSITE, colour]),
        shape=alt.Shape("source:N", legend=legend).scale(domain=titles, range=["square", "triangle-up", "circle"]),
        tooltip=tooltips(source="Source") + tooltips(".2f", ratio=measure),
    )
    return finish(no_effect_rule("x", axis) + points.mark_point(filled=True, size=80, opacity=1), 38 * len(table))
