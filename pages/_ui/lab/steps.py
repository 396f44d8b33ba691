"""Tab 2: the path, one step at a time."""

import math

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import widgets
from _ui.lab.design import choose_design, control, fitted, preset
from _ui.lab.recovery import truth_charts
from swjm_core.charts.theme import OUTCOMES
from swjm_core.evaluation.recovery import truth_table
from swjm_core.selection.settings import PENALTIES
from swjm_core.teaching.geometry import ball_picture, best_direction
from swjm_core.teaching.step_charts import ball_chart, scores_chart

SHAPES = {
    "coop": "Round where the signs agree, and cornered where they do not.",
    "lasso": "A diamond, so the farthest point is always a corner.",
    "group": "A circle, so the step points straight along the score.",
}


def show() -> None:
    st.markdown(
        "Every coefficient starts at zero. At each step the method asks which covariate best explains the events still "
        "unexplained, and nudges that one alone. Covariates that are never nudged stay at zero: that is the selection."
    )
    with st.expander("Change the simulated study or the penalty"):
        design, penalty = choose_design()
    if not (found := fitted(design, penalty)):
        return
    simulation, fit = found
    steps = fit.path.steps.reset_index(drop=True)
    if steps.empty:
        st.info("This path took no steps. Try more patients.")
        return
    number = _choose_step(steps, f"step-{hash((design, penalty))}")
    step, scores = steps.iloc[number - 1], sw.explain_step(fit.cohort, fit.path, number - 1)
    moves = step[[f"move_{outcome}" for outcome in OUTCOMES]] / fit.penalized.scale[step["term"]]
    step = pd.Series({**step, **moves})  # on the scale of the coefficients shown
    _story(step, number, scores, fit)
    _coefficients(truth_table(simulation), step, scores)
    left, right = st.columns([2, 3], gap="large")
    with left:
        widgets.section(
            "Which covariate wins?",
            "A score is how hard the data pull on a coefficient. Deaths are usually the rarer event, so their scores, "
            f"and their steps, are multiplied by {fit.path.death_scale:.2g} to even the contest.",
        )
        widgets.chart(scores_chart(scores, step["term"]), "The scores of the leading covariates")
    with right:
        _directions(step, penalty)


def _coefficients(truth: pd.DataFrame, step: pd.Series, scores: pd.DataFrame) -> None:
    st.caption("Dots are the coefficients after this step, and grey bars the truth. Drag the step to see them climb.")
    parts = []
    for outcome, side in zip(OUTCOMES, ("alpha", "beta"), strict=True):
        now = scores[side] + step[f"move_{outcome}"] * (scores.index == step["term"])
        parts.append(pd.DataFrame({"outcome": outcome, "true": truth[outcome], "estimate": now}))
    truth_charts(pd.concat(parts).reset_index(names="variable"))


def _choose_step(steps: pd.DataFrame, name: str) -> int:
    """Counted from 1."""
    last, slider = len(steps), control(name, 1)
    now = st.session_state[slider["key"]]
    entries = steps.index[~steps["term"].duplicated()] + 1
    moves = {
        "Back": (now - 1, ":material/chevron_left:"),
        "Next step": (now + 1, ":material/chevron_right:"),
        "Next new covariate": (int(min(entries[entries > now], default=0)), ":material/skip_next:"),
    }
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        if last > 1:
            st.slider(f"Step, of {last:,}", 1, last, **slider)
        for label, (target, icon) in moves.items():
            st.button(label, icon=icon, disabled=not 1 <= target <= last, on_click=preset, kwargs={name: target})
    return int(now)


def _story(step: pd.Series, number: int, scores: pd.DataFrame, fit: sw.Fit) -> None:
    moves = [
        f"its {outcome} coefficient "
        + (
            f"{'rises' if move > 0 else 'falls'} by {abs(move):.2g}"
            if (move := step[f"move_{outcome}"])
            else "stays put"
        )
        for outcome in OUTCOMES
    ]
    enters = "" if scores.loc[step["term"], ["alpha", "beta"]].any() else " and enters the model"
    side = "has fallen below" if step["lambda"] < fit.lambda_ else "is still above"
    st.info(
        f"**Step {number:,}: {step['term']} wins{enters}**, so {moves[0]} and {moves[1]}. The winning pull, called "
        f"lambda, is {step['lambda']:.3g}. It {side} {fit.lambda_:.3g}, the stopping point that did best "
        "on patients held out of the fit (cross-validation).",
        icon=":material/footprint:",
    )


def _directions(step: pd.Series, used: str) -> None:
    widgets.section(
        "Which way does it move?",
        f"The dashed line is {step['term']}'s two scores. Each grey shape, a penalty's unit ball, holds the moves that "
        "it allows. The step, in green, goes to the point of the shape that lies farthest in the score's direction.",
    )
    place = st.container(horizontal=True, gap="small")
    score = step["score_readmission"], step["score_death"]
    if st.toggle("Turn the score myself", **control("turn", False)):
        angle = math.radians(st.slider("Direction of the score", 0, 360, step=2, format="%d°", **control("angle", 30)))
        score = math.cos(angle), math.sin(angle)
    for name, penalty in PENALTIES.items():
        moved = [outcome for outcome, move in zip(OUTCOMES, best_direction(name, score), strict=True) if move]
        with place.container(width=160, gap="xsmall"):
            st.markdown(f"**{penalty.title}**" + " :green-badge[in use]" * (name == used))
            st.altair_chart(ball_chart(ball_picture(name, score), 160), width="content", alt=SHAPES[name])
            st.caption(f"**Moves {'both' if len(moved) == 2 else moved[0] + ' only'}.** {SHAPES[name]}")
