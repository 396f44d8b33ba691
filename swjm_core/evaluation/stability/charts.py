"""How often each variable was selected, and in which role."""

import altair as alt
import pandas as pd

from swjm_core.charts.theme import CAPITALISED, INK, Chart, finish, past_right_edge, tooltips
from swjm_core.charts.variables import ROLE_COLOURS
from swjm_core.selection.roles import ROLES


def selection_chart(selection: pd.DataFrame, noise: float) -> Chart:
    """Some rows of `Stability.selection` as stacked bars, with a line at the noise copies' share."""
    names = list(selection.index)
    long = pd.concat(
        pd.DataFrame({"variable": names, "role": role, "order": order, "share": selection[role].array})
        for order, role in enumerate(ROLES)
    )
    totals = pd.DataFrame({"variable": names, "share": selection["selected"].array})
    x = (
        alt.X("share:Q", title="Share of subsamples that selected it")
        .scale(domain=[0, 1])
        .axis(format="%", tickCount=5)
    )
    y = alt.Y("variable:N", title=None).scale(domain=names).axis(labelLimit=240, labelOverlap=False)
    colour = alt.Color("role:N").scale(domain=list(ROLE_COLOURS), range=list(ROLE_COLOURS.values()))
    bars = (
        alt.Chart(long.reset_index(drop=True))
        .mark_bar(size=16)
        .encode(
            x=x,
            y=y,
            color=colour.legend(title=None, orient="top", labelLimit=240, labelExpr=CAPITALISED),
            order="order:Q",
            tooltip=tooltips(variable="Variable", role="Role") + tooltips(".0%", share="Subsamples"),
        )
    )
    figures = alt.Chart(totals).mark_text(color=INK, align="right", fontSize=12)
    line = alt.Chart(pd.DataFrame({"share": [noise]})).mark_rule(color=INK, strokeDash=[4, 4]).encode(x=x)
    labelled = figures.encode(x=past_right_edge(42), y=y, text=alt.Text("share:Q", format=".0%"))
    return finish(bars + line + labelled, 26 * len(names))
