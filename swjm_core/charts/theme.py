"""Colours and shared encodings. Each colour is legible on light and dark pages, and to colour-blind readers.

Charts take long tables with column names of our own. Users' text goes only into values and titles.
"""

import altair as alt

Chart = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

READMISSION = "#2682CC"
DEATH = "#D55E00"
OUTCOME_COLOURS = {"readmission": READMISSION, "death": DEATH}
OUTCOMES = tuple(OUTCOME_COLOURS)
SHARED = "#009E73"
OPPOSITE = "#C26A9E"
GREY = "#8794A0"
INK = "currentColor"  # the page's own text colour, whichever theme is on


def outcome_colour(field: str = "outcome", *, legend: bool = True) -> alt.Color:
    """Colour by a column that holds "readmission" and "death"."""
    return alt.Color(
        f"{field}:N",
        scale=alt.Scale(domain=list(OUTCOMES), range=list(OUTCOME_COLOURS.values())),
        legend=alt.Legend(title=None, orient="top", labelExpr="upper(slice(datum.label, 0, 1)) + slice(datum.label, 1)")
        if legend
        else None,
    )


def time_title(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"
