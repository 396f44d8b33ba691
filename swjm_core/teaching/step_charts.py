"""One step of the path: the scores that compete, and the direction that a penalty takes."""

import altair as alt
import pandas as pd

from swjm_core.charts.theme import DEATH, GREY, INK, READMISSION, SHARED, Chart, finish, outcome_colour, tooltips
from swjm_core.models.catalog import OUTCOMES


def scores_chart(scores: pd.DataFrame, winner: str, most: int = 10) -> Chart:
    """The leading terms of `explain_step`, strongest first, with the one that moves shaded."""
    leading = scores.nlargest(most, "dual_norm")
    labels = [f"{term}  ({strength:.3f})" for term, strength in leading["dual_norm"].items()]
    table = pd.concat(
        pd.DataFrame({"term": labels, "outcome": o, "score": leading[f"score_{o}"], "wins": leading.index == winner})
        for o in OUTCOMES
    )
    reach = 1.05 * float(leading["dual_norm"].max())
    base = alt.Chart(table.reset_index(drop=True)).encode(
        y=alt.Y("term:N", title="Covariate (combined pull)")
        .scale(domain=labels, paddingInner=0.3)
        .axis(labelOverlap=False, labelFlush=False)
    )
    bars = base.mark_bar().encode(
        x=alt.X("score:Q", title="← pulls down · pulls up →").scale(domain=[-reach, reach]),
        yOffset=alt.YOffset("outcome:N").scale(domain=list(OUTCOMES)),
        color=outcome_colour(),
        tooltip=tooltips(outcome="Outcome") + tooltips(".4f", score="Score"),
    )
    shade = base.mark_rect(color=SHARED, opacity=0.1).transform_filter(alt.datum.wins)
    return finish(shade + bars, 300)


def ball_chart(picture: pd.DataFrame, size: int = 220) -> Chart:
    """A `ball_picture`, `size` pixels square so that the circle is round."""
    scale = alt.Scale(domain=[-1.45, 1.45], nice=False)

    def axis(colour: str) -> alt.Axis:
        return alt.Axis(
            values=[0],
            labels=False,
            grid=True,
            gridColor=GREY,
            titleColor=colour,
            titlePadding=4,
            titleFontSize=12,
            ticks=False,
        )

    def part(name: str, first: int = 0) -> alt.Chart:
        return alt.Chart(picture[(picture["part"] == name) & (picture["order"] >= first)]).encode(
            x=alt.X("readmission:Q", title="Readmission →", scale=scale, axis=axis(READMISSION)),
            y=alt.Y("death:Q", title="Death →", scale=scale, axis=axis(DEATH)),
            order="order:Q",
        )

    return alt.layer(
        part("ball").mark_line(color=GREY, fill=GREY, fillOpacity=0.15, strokeWidth=1.5),
        part("level").mark_line(color=GREY, strokeWidth=1),
        part("step").mark_line(color=SHARED, strokeWidth=4),
        part("step", 1).mark_circle(color=SHARED, size=160, opacity=1),
        part("score").mark_line(color=INK, strokeWidth=1.5, strokeDash=[5, 3]),
        part("score", 1).mark_point(color=INK, size=40, filled=True, shape="diamond", opacity=1),
    ).properties(
        width=size - 26, height=size - 26, autosize="none", padding={"left": 24, "bottom": 24, "right": 2, "top": 2}
    )
