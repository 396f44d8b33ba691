"""Every validation of one model, side by side."""

import streamlit as st

import swjm_core as sw
from _ui import state, widgets
from _ui.text import escape
from _ui.validation.found import remove
from swjm_core.display.model_card import SAMPLE_TITLES, auc_text, metric_title, risk_text
from swjm_core.prediction.scorecard import Grade, Validated

COLOURS = {Grade.GOOD: "green", Grade.LIMITED: "orange", Grade.POOR: "red", Grade.UNKNOWN: "gray"}
MOST_ABREAST = 3


def badge(grade: Grade | None) -> str:
    return f":{COLOURS[grade]}-badge[{grade}]" if grade else ""


def show(estimate: sw.Estimate, time: float, within: str) -> None:
    validations = state.scored(estimate).scorecard.validations
    if len(validations) < 2:
        return
    widgets.section(
        f"Every validation of this model, {within}",
        "The saved model, the report and the clinic's pages carry them all, and warn by the worst.",
    )
    for first in range(0, len(validations), MOST_ABREAST):
        abreast = validations[first : first + MOST_ABREAST]
        for column, card in zip(st.columns(len(abreast), border=True), abreast, strict=True):
            with column:
                _card(estimate, card, time)


def _card(estimate: sw.Estimate, card: Validated, time: float) -> None:
    st.markdown(f"**{SAMPLE_TITLES[card.sample]}**")
    st.caption(escape(f"Scored on {card.validated_on}."))
    for metric in card.at(time):
        risks = f"{risk_text(metric.predicted)} predicted, {risk_text(metric.observed)} observed"
        st.markdown(
            f"{metric_title(metric, estimate)} {badge(metric.grade)}  \nAUC {auc_text(metric)}; {escape(risks)}"
        )
    if not card.at(time):
        st.markdown("This time was not scored.")
    st.button(
        "Remove",
        f"validation-remove-{card.sample}-{card.start}-{card.counts}",
        help="For a validation that was run by mistake.",
        on_click=remove,
        args=(estimate, card),
        icon=":material/delete:",
    )
