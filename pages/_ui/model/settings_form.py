"""Widgets for the fit's settings. The workspace holds the truth: each widget shows it, and writes changes back."""

from dataclasses import replace
from typing import Any

import streamlit as st

from _ui import state, widgets
from _ui.text import escape
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS
from swjm_core.selection.settings import PENALTIES, Settings

RULES = {"min": "Best held-out score", "1se": "Simpler: within one standard error of the best"}


def main_choices(variables: list[str]) -> None:
    left, right = st.columns(2, border=True)
    with left:
        _explained_choice("Model", "model", MODELS, "How the variables act on readmission and death.")
        if MODELS[state.workspace().settings.model].can.estimate_frailty:
            st.toggle(
                "Allow for frailty (recommended)",
                help="Frail patients are readmitted more and die sooner. Ignoring that makes effects look too weak.",
                **_bound("frailty"),
            )
    with right:
        _explained_choice(
            "Penalty", "penalty", PENALTIES, "What keeps weak variables out, and how the two outcomes share the rest."
        )
    st.multiselect(
        "Variables to include whatever the data say",
        variables,
        placeholder="None: let the data choose",
        help="Known risk factors or a treatment, for example. They stay in both outcomes and are not shrunk.",
        **_bound("always"),
    )


def _explained_choice(title: str, field: str, choices: dict[str, Any], purpose: str) -> None:
    widgets.section(title, purpose)
    default = getattr(Settings(), field)
    st.radio(
        title,
        list(choices),
        format_func=lambda name: f"**{choices[name].title}**" + (" (recommended)" if name == default else ""),
        captions=[choice.description for choice in choices.values()],
        label_visibility="collapsed",
        **_bound(field),
    )


def advanced() -> None:
    with st.expander("Advanced"):
        left, middle, right = st.columns(3, gap="large")
        left.number_input("Cross-validation folds", step=1, help="Each fold holds whole patients.", **_bound("folds"))
        left.number_input("Random seed", step=1, help="The same seed gives the same result.", **_bound("seed"))
        left.selectbox("Choice of lambda", list(RULES), format_func=RULES.__getitem__, **_bound("rule"))
        automatic: dict[str, Any] = {"value": None, "step": 0.005, "format": "%g"}
        middle.number_input(
            "Step size",
            placeholder=f"Automatic ({MODELS[state.workspace().settings.model].eps:g})",
            help="The most that a standardised coefficient moves in one step. Smaller is smoother and slower.",
            **automatic | _bound("eps"),
        )
        middle.number_input(
            "Last lambda, as a share of the first",
            placeholder="Automatic",
            help="Smaller values let more variables in.",
            **automatic | _bound("lambda_min_ratio"),
        )
        middle.toggle(
            "Confirm the selection",
            help="Refit the selected variables without the penalty and test them. Intervals need this.",
            **_bound("confirm"),
        )
        right.number_input("Most steps", step=1000, help="The path stops here at the latest.", **_bound("max_iter"))
        right.number_input(
            "Patience", step=50, help="The path stops after so many steps without progress.", **_bound("patience")
        )
        right.button(
            "Restore all defaults", icon=":material/restart_alt:", on_click=state.set_settings, args=[Settings()]
        )
    if refusal := st.session_state.pop("refused-setting", None):
        st.warning(f"{escape(refusal)} The last valid value is kept.", icon=":material/warning:")


def _bound(field: str) -> dict[str, Any]:
    key, value = state.key(f"setting-{field}"), getattr(state.workspace().settings, field)
    state.show_value(key, list(value) if isinstance(value, tuple) else value)
    return {"key": key, "on_change": _apply, "args": (field, key)}


def _apply(field: str, key: str) -> None:
    value = st.session_state[key]
    change: dict[str, Any] = {field: tuple(value) if isinstance(value, list) else value}
    try:
        state.set_settings(replace(state.workspace().settings, **change))
    except InputError as error:
        st.session_state["refused-setting"] = str(error)
