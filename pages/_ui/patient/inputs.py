"""Inputs for one patient: their values, their history, and scenarios. They need an estimate, and no cohort.

What is entered lasts as long as `key` does, also across pages.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from _ui.text import escape
from swjm_core import Estimate
from swjm_core.cohort.cohort import MISSING_LEVEL
from swjm_core.display.effects import round_step
from swjm_core.display.entries import entry
from swjm_core.display.forecast import MAX_SCENARIOS, Scenario
from swjm_core.prediction.discharges.history import History
from swjm_core.terms.inputs import Input, Measurement

KEPT: dict[str, Any] = {"persist_state": "session"}
MAX_READMISSIONS = 50


def form(estimate: Estimate, start: Mapping[str, Any], key: str) -> dict[str, Any]:
    """An input for each variable that the model uses, at first showing `start`. None stands for unknown."""
    with st.container(key="patient-values", gap="xsmall"):
        return {n: _input(estimate.encoding[n], start.get(n), f"{key}-value-{n}") for n in estimate.variables}


def history(estimate: Estimate, key: str) -> History | None:
    if not st.toggle("Add what has happened since: time alive and readmissions", key=f"{key}-history", **KEPT):
        return None
    st.caption("Staying alive, and being readmitted or not, tell how frail a patient is. The forecast then starts now.")
    unit, limit = estimate.time_unit, estimate.description.reliable_follow_up
    step = min(round_step(limit / 50), 1.0)
    with st.container(horizontal=True, key="patient-history"):
        label = f"{(unit or 'time').capitalize()} since the start of follow-up"
        since = st.number_input(label, 0.0, None, 0.0, step, "%.6g", key=f"{key}-since", **KEPT)
        if estimate.first_event_only:
            st.caption("For a patient not readmitted so far: the cohort recorded only first readmissions.")
            return History(since) if since else None
        count = st.number_input("Readmissions in that time", 0, MAX_READMISSIONS, key=f"{key}-count", **KEPT)
    return History(since, count) if since or count else None


def scenarios(estimate: Estimate, values: Mapping[str, Any], key: str) -> list[Scenario]:
    """Each scenario holds only its changes, so it follows the baseline in everything else."""
    numbers: list[int] = st.session_state.setdefault(f"{key}-scenarios", [])
    found = [_scenario(estimate, values, key, number, numbers) for number in numbers]
    if len(numbers) < MAX_SCENARIOS:
        st.button("Add a scenario", icon=":material/add:", on_click=_add_scenario, args=[key])
    return found


def _add_scenario(key: str) -> None:
    numbers = st.session_state[f"{key}-scenarios"]
    if len(numbers) < MAX_SCENARIOS:
        st.session_state[f"{key}-added"] = number = st.session_state.get(f"{key}-added", 0) + 1
        numbers.append(number)


def _scenario(estimate: Estimate, values: Mapping[str, Any], key: str, number: int, numbers: list[int]) -> Scenario:
    def remove() -> None:
        numbers[:] = [other for other in numbers if other != number]

    key, changes = f"{key}-scenario-{number}", {}
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", key=f"patient-scenario-{number}"):
        name = st.text_input("Scenario name", f"Scenario {number}", 40, f"{key}-name", width=170, **KEPT)
        hint = "Choose what to change"
        chosen = st.multiselect(
            "What differs", estimate.variables, key=f"{key}-which", placeholder=hint, select_all=False, **KEPT
        )
        for variable in map(estimate.encoding.__getitem__, chosen):
            start = variable.stand_in if values[variable.name] is None else values[variable.name]
            changes[variable.name] = _input(variable, start, f"{key}-value-{variable.name}")
        st.button("Remove", f"{key}-remove", icon=":material/close:", type="tertiary", on_click=remove)
    return Scenario(name, changes)


def _input(variable: Input, start: Any, key: str) -> Any:
    """A widget can be emptied only if its own default is None, so the first value goes in through session state."""
    if key not in st.session_state:
        st.session_state[key] = _first_value(variable, start)
    shown, taken = entry(variable, st.session_state[key]), variable.text(variable.stand_in)
    label = escape(variable.name) + (f"  \n:orange[{shown.remark.capitalize()}]" if shown.outside else "")
    placeholder = "Unknown" if taken == MISSING_LEVEL else f"Unknown (as {taken})"
    shared = {"key": key, "placeholder": placeholder, **KEPT}
    if isinstance(variable, Measurement) and not variable.choices:
        step = max(round_step((variable.high - variable.low) / 50 or 1), 1.0 if variable.whole else 0.0)
        return st.number_input(label, value=None, step=step, format="%.6g", **shared)
    return st.selectbox(label, variable.choices, None, variable.text, **shared)


def _first_value(variable: Input, start: Any) -> Any:
    value = None if pd.isna(start) else variable.value_of(start)
    return next((choice for choice in variable.choices if choice == value), None) if variable.choices else value
