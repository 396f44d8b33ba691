"""The patient flow as a diagram: who was left at each step, and beside it who was excluded and why."""

import textwrap

import altair as alt
import pandas as pd

from swjm_core.charts.theme import GREY, INK, READMISSION, Chart
from swjm_core.cohort.flow import Flow
from swjm_core.words import counted

WIDTH, LEFT_BOX, RIGHT_BOX = 640, (2, 202), (250, 638)  # pixels, as are all the positions
LINE, PADDING, GAP = 16, 10, 6
LETTERS = 58  # on a line of a reason
STEM = sum(LEFT_BOX) / 2


def flow_chart(flow: Flow) -> Chart:
    boxes: list[dict] = []
    arrows: list[dict] = []

    def add_box(sides: tuple[int, int], lines: list[str]) -> dict:
        top = boxes[-1]["y2"] + GAP if boxes else 2
        boxes.append({"x": sides[0], "x2": sides[1], "y": top, "y2": top + LINE * len(lines) + PADDING, "lines": lines})
        return boxes[-1]

    left = flow.in_file
    above = add_box(LEFT_BOX, [f"{counted(left, 'patient')} in the file"])
    for step, (reason, count) in enumerate(flow.excluded, 1):
        aside, left = add_box(RIGHT_BOX, textwrap.wrap(f"{count:,} excluded: {reason}", LETTERS)), left - count
        below = add_box(LEFT_BOX, [f"{left:,} {'analysed' if step == len(flow.excluded) else 'left'}"])
        middle = (aside["y"] + aside["y2"]) / 2
        arrows.append({"x": STEM, "y": above["y2"], "x2": STEM, "y2": below["y"] - 5, "angle": 180})
        arrows.append({"x": STEM, "y": middle, "x2": aside["x"] - 5, "y2": middle, "angle": 90})
        above = below
    if not flow.excluded:
        above["lines"] = [f"All {counted(left, 'patient')} analysed"]
    words = [
        {"x": box["x"] + PADDING, "y": box["y"] + PADDING / 2 + LINE * (number + 0.5), "text": line}
        for box in boxes
        for number, line in enumerate(box["lines"])
    ]
    x, y = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
    frames = alt.Chart(pd.DataFrame(boxes).drop(columns="lines")).mark_rect(cornerRadius=4, fillOpacity=0.12)
    colour = alt.when(alt.datum.x == LEFT_BOX[0]).then(alt.value(READMISSION)).otherwise(alt.value(GREY))
    lines = alt.Chart(pd.DataFrame(arrows, columns=["x", "y", "x2", "y2", "angle"]))
    return alt.layer(
        frames.encode(x, y, x2="x2:Q", y2="y2:Q", fill=colour, stroke=colour),
        lines.mark_rule(color=GREY).encode(x, y, x2="x2:Q", y2="y2:Q"),
        lines.mark_point(shape="triangle", filled=True, color=GREY, size=70, opacity=1).encode(
            alt.X("x2:Q", scale=None), alt.Y("y2:Q", scale=None), angle=alt.Angle("angle:Q", scale=None)
        ),
        alt.Chart(pd.DataFrame(words)).mark_text(align="left", fontSize=13, color=INK).encode(x, y, text="text:N"),
    ).properties(width=WIDTH, height=boxes[-1]["y2"] + 2)
