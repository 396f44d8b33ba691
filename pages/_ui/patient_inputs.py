"""A form for one patient's values. It needs an estimate, and no cohort."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from _ui.text import escape
from swjm_core.data.encoding import Categorical, Numeric, Variable
from swjm_core.display.effects import round_step
from swjm_core.display.wording import number_text

if TYPE_CHECKING:
    from swjm_core import Estimate

SCROLL_AFTER = 16
FLAG = {0: "No", 1: "Yes"}


def form(estimate: Estimate, start: Mapping[str, Any], key: str) -> dict[str, Any]:
    """An input for each variable that the model uses, at first showing `start`. None stands for unknown.

    The values last as long as `key` does, also across pages.
    """
    names = list(estimate.variables)
    with st.container(height=1100 if len(names) > SCROLL_AFTER else "content", border=False, gap="xsmall"):
        return {name: _input(estimate.encoding[name], start.get(name), f"{key}-{name}") for name in names}


def typical(estimate: Estimate) -> dict[str, Any]:
    """Each variable's median or most frequent value."""
    return {variable.name: variable.typical for variable in estimate.encoding.variables}


def as_text(variable: Variable, value: Any) -> str:
    if pd.isna(value):
        return "unknown"
    if isinstance(variable, Categorical):
        return str(value)
    return FLAG[value] if variable.is_flag and value in FLAG else number_text(value, 6)


def _input(variable: Variable, start: Any, key: str) -> Any:
    """A widget can be emptied only if its own default is None, so the first value goes in through session state."""
    label, known = escape(variable.name), not pd.isna(start)
    shared: dict[str, Any] = {"key": key, "persist_state": "session", "placeholder": "Unknown"}
    if isinstance(variable, Numeric) and not variable.is_flag:
        st.session_state.setdefault(key, float(start) if known else None)
        return _number(variable, label, shared)
    options: list[Any] = list(variable.levels if isinstance(variable, Categorical) else FLAG)
    start = str(start) if isinstance(variable, Categorical) else start
    st.session_state.setdefault(key, options[options.index(start)] if known and start in options else None)
    meaning = None if isinstance(variable, Categorical) else "In a column of 0 and 1, yes is 1."
    return st.selectbox(label, options, None, lambda value: as_text(variable, value), help=meaning, **shared)


def _number(variable: Numeric, label: str, shared: dict[str, Any]) -> float | None:
    step = max(round_step((variable.high - variable.low) / 50 or 1), 1.0 if variable.whole else 0.0)
    span = f"{number_text(variable.low, 6)} to {number_text(variable.high, 6)}"
    value = st.number_input(label, value=None, step=step, format="%.6g", help=f"In the cohort: {span}.", **shared)
    if value is not None and not variable.low <= value <= variable.high:
        st.caption(f":orange[:material/warning: Outside the cohort's range, {span}.]")
    return value
