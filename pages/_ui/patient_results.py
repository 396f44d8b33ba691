"""One patient's forecast. It needs an estimate, and no cohort."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import streamlit as st

from _ui import widgets
from _ui.patient_inputs import as_text
from swjm_core.charts.patient import contribution_chart, curve_times, risk_chart
from swjm_core.display.horizons import horizons, usual_horizon
from swjm_core.display.wording import percent_text, ratio_text
from swjm_core.models.catalog import MODELS, OUTCOMES

if TYPE_CHECKING:
    from swjm_core import Estimate, Risks


def choose_horizon(estimate: Estimate, key: str) -> float:
    options = horizons(estimate.follow_up, estimate.time_unit)
    default = usual_horizon(options)
    return widgets.choice("Look ahead to", options, f"{key}-{list(options)}", default=default, wrap=True)


def show(
    estimate: Estimate, values: Mapping[str, Any], horizon: float, background: Mapping[str, pd.DataFrame] | None = None
) -> None:
    """Headline risks at `horizon`, both curves over any `background` curves, and the contributions."""
    patient = pd.DataFrame({name: [np.nan if value is None else value] for name, value in values.items()}, index=[0])
    risks = estimate.predict(patient, [horizon])
    curves = estimate.predict(patient, np.union1d(curve_times(estimate), [horizon]))
    recorded = [outcome for outcome, curve in zip(OUTCOMES, estimate.baselines, strict=False) if len(curve.times)]
    _headlines(risks, horizon, recorded)
    model = MODELS[estimate.model]
    for column, outcome in zip(st.columns(2, gap="medium"), OUTCOMES, strict=True):
        curve, ratio = getattr(curves, f"{outcome}_risk").iloc[0], risks.ratios[outcome].iloc[0]
        if outcome not in recorded:
            column.info(f"The cohort records no {outcome}s, so that risk is unknown.", icon=":material/info:")
            continue
        with column:
            figure = risk_chart(
                curve, outcome, estimate.time_unit, horizon, background[outcome] if background else None
            )
            widgets.chart(figure, f"The patient's risk of {outcome} over time")
            meaning = model.sentence.format(ratio_text(ratio))
            st.markdown(f"Total {model.ratio} **{ratio_text(ratio)}**: against the average patient, {meaning}.")
    st.caption(
        ("Grey lines are patients from across the cohort. " if background else "")
        + "Curves end where follow-up does, and their last stretch rests on few patients."
    )
    widgets.notes(risks.notes)
    if values:
        _contributions(estimate, risks, values)


def _headlines(risks: Risks, horizon: float, recorded: list[str]) -> None:
    def at_horizon(table: pd.DataFrame, *needs: str) -> float:
        return float(table[horizon].iloc[0]) if set(needs) <= set(recorded) else np.nan

    expected = at_horizon(risks.expected_readmissions, "readmission")
    cards = {
        "Readmission risk": (percent_text(at_horizon(risks.readmission_risk, "readmission")), "At least once by then."),
        "Death risk": (percent_text(at_horizon(risks.death_risk, "death")), "With or without a readmission first."),
        "Chance of neither": (percent_text(at_horizon(risks.event_free, *OUTCOMES)), "Alive, and never readmitted."),
        "Expected readmissions": (
            "n/a" if np.isnan(expected) else f"{expected:.2f}",
            "The average number in such patients.",
        ),
    }
    with st.container(horizontal=True):
        for label, (value, meaning) in cards.items():
            st.metric(label, value, help=meaning, border=True)


def _contributions(estimate: Estimate, risks: Risks, values: Mapping[str, Any]) -> None:
    widgets.section(
        "What makes this patient different",
        "Each bar compares one value with the cohort's average. To the right it adds risk, to the left it lessens it. "
        "Multiplied together, the bars give the total above.",
    )
    texts = {name: as_text(estimate.encoding[name], value) for name, value in values.items()}
    reach = risks.contributions.iloc[0].abs().max()
    for column, outcome in zip(st.columns(2, gap="medium"), OUTCOMES, strict=True):
        contributions = risks.contributions[outcome].iloc[0]
        with column:
            if contributions.any():
                figure = contribution_chart(contributions, texts, outcome, MODELS[estimate.model].ratio, reach)
                widgets.chart(figure, f"Each variable's contribution to the patient's risk of {outcome}")
            else:
                st.caption(f"For {outcome}, nothing in the model sets this patient apart from the average.")
