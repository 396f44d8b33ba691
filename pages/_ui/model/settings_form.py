"""Widgets for the fit's settings. The workspace holds the truth: each widget shows it, and writes changes back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from _ui import state, widgets
from _ui.text import escape
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS
from swjm_core.selection.settings import NUMBERS, PENALTIES, Settings
from swjm_core.terms.encoding import Encoding

RULES = {"min": "Best held-out score", "1se": "Simpler: within one standard error of the best"}
WAYS = {
    False: ("**Let the data choose** (recommended)", "Variables enter one by one, and those with evidence stay."),
    True: ("**Fit exactly these variables**", "For a model fixed in advance, such as a trial's. Nothing is selected."),
}
SHAPES = {
    "straight": ("Keep these straight", "Each unit then has the same ratio, at any value."),
    "curved": ("Give these a curve", "If the variable is in the model, it is curved whatever the evidence of a bend."),
}


def wants_exactly() -> bool:
    """Also while no variable has been named yet, which the settings alone cannot say."""
    settings = _settings()
    return bool(settings.exactly or (st.session_state.get(state.key("wants-exactly")) and not settings.always))


def main_choices(encoding: Encoding) -> None:
    left, right = st.columns(2, border=True)
    with left:
        _explained_choice("Model", "model", MODELS, "How the variables act on readmission and death.")
        if MODELS[_settings().model].can.estimate_frailty:
            st.toggle(
                "Allow for frailty (recommended)",
                help="Frail patients are readmitted more and die sooner. Ignoring that makes effects look too weak.",
                **_bound("frailty"),
            )
    with right:
        _variables(encoding.names)
    if not wants_exactly():
        with st.container(border=True):
            purpose = "What keeps weak variables out, and how the two outcomes share the rest."
            _explained_choice("Penalty", "penalty", PENALTIES, purpose)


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


def _variables(names: list[str]) -> None:
    widgets.section("Variables", "Which of the cohort's covariates go into the model.")
    exact, forced = wants_exactly(), _settings().forced
    st.radio(
        "Variables",
        list(WAYS),
        format_func=lambda way: WAYS[way][0],
        captions=[caption for _, caption in WAYS.values()],
        label_visibility="collapsed",
        **_showing("way", exact, lambda way: _force(way, _settings().forced)),
    )
    st.multiselect(
        "Variables to fit" if exact else "Variables to include whatever the data say",
        names,
        placeholder="Choose one or more" if exact else "None",
        help="Known risk factors or a treatment, for example. They are forced into both outcomes and are not shrunk, "
        "but get a role only on evidence.",
        **_showing("forced", list(forced), lambda chosen: _force(wants_exactly(), tuple(chosen))),
    )


def _force(exact: bool, names: tuple[str, ...]) -> None:
    st.session_state[state.key("wants-exactly")] = exact
    _change(exactly=names if exact else (), always=() if exact else names)


def advanced(encoding: Encoding) -> None:
    with st.expander("Curves, missing values and frailty"):
        _shapes([own.name for own in encoding.inputs if not own.choices])
        left, right = st.columns(2, gap="large", vertical_alignment="center")
        left.toggle(
            "Impute missing values (recommended)",
            help="For roles and ratios, a measurement that many patients lack is filled in several times from the "
            "other variables and the outcomes. Otherwise the median stands in, which can give a false role.",
            **_bound("impute"),
        )
        if MODELS[_settings().model].can.estimate_frailty and _settings().frailty:
            meaning = "At 1, frailty multiplies the rates of readmission and death alike. At 0, it leaves death alone."
            _number(right, "frailty_power", "Frailty's power on death", meaning, 0.25, "Estimated from the data")
    with st.expander("Advanced"):
        left, middle, right = st.columns(3, gap="large")
        _number(left, "seed", "Random seed", "The same seed gives the same result.", 1)
        if not wants_exactly():
            _path_settings(left, middle, right)
        st.button("Restore all defaults", icon=":material/restart_alt:", on_click=_restore)


def _shapes(measurements: list[str]) -> None:
    st.caption("Each measurement gets a curve where there is evidence of a bend, unless you decide here.")
    for column, (shape, (label, meaning)) in zip(st.columns(2, gap="large"), SHAPES.items(), strict=True):
        chosen = [name for name in measurements if _settings().shape_of(name) == shape]
        showing = _showing(shape, chosen, partial(_give_shape, measurements, shape))
        column.multiselect(label, measurements, placeholder="None", help=meaning, **showing)


def _give_shape(measurements: list[str], shape: str, chosen: list[str]) -> None:
    others = {name: own for name in measurements if (own := _settings().shape_of(name)) != shape}
    _change(shapes=others | dict.fromkeys(chosen, shape))


def _path_settings(left: Any, middle: Any, right: Any) -> None:
    _number(left, "folds", "Cross-validation folds", "Each fold holds whole patients.", 1)
    left.selectbox("Choice of lambda", list(RULES), format_func=RULES.__getitem__, **_bound("rule"))
    meaning = "The most that a standardised coefficient moves in one step. Smaller is smoother and slower."
    _number(middle, "eps", "Step size", meaning, 0.005, f"Automatic ({MODELS[_settings().model].eps:g})")
    meaning = "Smaller values let more variables in."
    _number(middle, "lambda_min_ratio", "Last lambda, as a share of the first", meaning, 0.005, "Automatic")
    middle.toggle(
        "Confirm the selection",
        help="Refit the selected variables without the penalty and test them. Intervals and curves need this.",
        **_bound("confirm"),
    )
    _number(right, "max_iter", "Most steps", "The path stops here at the latest.", 1000)
    _number(right, "patience", "Patience", "The path stops after so many steps without progress.", 50)


def _restore() -> None:
    st.session_state.pop(state.key("wants-exactly"), None)
    state.set_settings(Settings())


def _number(place: Any, field: str, label: str, meaning: str, step: float, when_empty: str | None = None) -> None:
    """A value out of range is refused right under its field, and by the field's label."""

    def apply(value: float | None) -> None:
        try:
            if value is not None:
                NUMBERS[field].require(value, label)
            _change(**{field: value})
        except InputError as error:
            st.session_state[f"refused-{field}"] = str(error)

    optional = {"value": None, "format": "%g", "placeholder": when_empty} if when_empty else {}
    place.number_input(
        label, step=step, help=meaning, **optional, **_showing(field, getattr(_settings(), field), apply)
    )
    if refusal := st.session_state.pop(f"refused-{field}", None):
        place.warning(f"{escape(refusal)} The last valid value is kept.", icon=":material/warning:")


def _bound(field: str) -> dict[str, Any]:
    return _showing(field, getattr(_settings(), field), lambda value: _change(**{field: value}))


def _showing(name: str, value: object, apply: Callable[[Any], None]) -> dict[str, Any]:
    """The keywords of a widget that shows `value`, and hands any change to `apply`."""
    key = state.key(f"setting-{name}")
    state.show_value(key, value)
    return {"key": key, "on_change": lambda: apply(st.session_state[key])}


def _settings() -> Settings:
    return state.workspace().settings


def _change(**fields: Any) -> None:
    state.set_settings(replace(_settings(), **fields))
