"""Inputs for one patient: their values, and scenarios. They need an estimate, and no cohort."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from _ui.text import escape
from swjm_core import Estimate, InputError
from swjm_core.display.entries import entry, typed_value
from swjm_core.display.forecast import MAX_SCENARIOS, Scenario
from swjm_core.terms.inputs import Input

KEPT: dict[str, Any] = {"persist_state": "session"}
NOT_KNOWN = "?"  # files mark a missing value so, and therefore no level has this name
MOST_BUTTONS = 8


@dataclass
class Form:
    """One patient's fields. What is entered lasts as long as `key` does, also across pages."""

    key: str
    questions: list[str] = field(default_factory=list)  # there is no forecast until all are answered

    @contextmanager
    def asking(self) -> Iterator[None]:
        """An `InputError` in this block shows as a question at that place, and the rest of the form is still drawn."""
        try:
            yield
        except InputError as question:
            self.questions.append(str(question))
            st.markdown(f":red[:small[{escape(question)}]]")

    def number(self, label: str, name: str, start: str, read: Callable[[str], float | None]) -> float | None:
        """A text field, because a browser's number field silently drops the comma of 4,8."""
        key = f"{self.key}-{name}"
        text = st.text_input(escape(label), start, 30, key, autocomplete="off", placeholder="Unknown", **KEPT)
        with self.asking():
            return read(text)
        return None

    def value(self, variable: Input, start: Any, name: str) -> Any:
        """One variable's field, at first showing `start`. None stands for unknown."""
        first = entry(variable, start)
        with st.container(gap="xxsmall"):
            if variable.choices:
                return self._choice(variable, NOT_KNOWN if first.unknown else first.text, name)
            value = self.number(
                variable.name, name, "" if first.unknown else first.text, partial(typed_value, variable)
            )
            if remark := entry(variable, value).remark:
                st.markdown(f":orange[:small[{remark.capitalize()}]]")
            return value

    def _choice(self, variable: Input, start: str, name: str) -> Any:
        """Choices are clicked and never typed: a list completes a typed "I" to "II", and forgets it on Tab."""
        choices = {variable.text(choice): choice for choice in variable.choices} | {NOT_KNOWN: None}
        label, key, options = escape(variable.name), f"{self.key}-{name}", list(choices)
        if len(options) > MOST_BUTTONS:
            return choices[st.selectbox(label, options, options.index(start), key=key, filter_mode=None, **KEPT)]
        picked = st.pills(label, options, default=start, format_func=escape, required=True, key=key, wrap=True, **KEPT)
        return choices[picked]


def values(form: Form, estimate: Estimate, start: Mapping[str, Any]) -> dict[str, Any]:
    """A field for each variable that the model uses."""
    with st.container(key="patient-values", gap="xsmall"):
        return {n: form.value(estimate.encoding[n], start.get(n), f"value-{n}") for n in estimate.variables}


def scenarios(form: Form, estimate: Estimate, baseline: Mapping[str, Any]) -> list[Scenario]:
    """Each scenario holds only its changes, so it follows the baseline in everything else."""
    numbers: list[int] = st.session_state.setdefault(f"{form.key}-scenarios", [])
    found = [_scenario(form, estimate, baseline, number, numbers) for number in numbers]
    if len(numbers) < MAX_SCENARIOS:
        st.button("Add a scenario", icon=":material/add:", on_click=_add_scenario, args=[form.key])
    return found


def _add_scenario(key: str) -> None:
    numbers = st.session_state[f"{key}-scenarios"]
    if len(numbers) < MAX_SCENARIOS:
        st.session_state[f"{key}-added"] = number = st.session_state.get(f"{key}-added", 0) + 1
        numbers.append(number)


def _scenario(form: Form, estimate: Estimate, baseline: Mapping[str, Any], number: int, numbers: list[int]) -> Scenario:
    def remove() -> None:
        numbers[:] = [other for other in numbers if other != number]

    key, changes = f"{form.key}-scenario-{number}", {}
    with st.container(border=True, horizontal=True, key=f"patient-scenario-{number}"):
        name = st.text_input("Scenario name", f"Scenario {number}", 40, f"{key}-name", width=170, **KEPT)
        hint = "Choose what to change"
        chosen = st.multiselect(
            "What differs", estimate.variables, key=f"{key}-which", placeholder=hint, select_all=False, **KEPT
        )
        for variable in map(estimate.encoding.__getitem__, chosen):
            changes[variable.name] = form.value(variable, baseline[variable.name], f"scenario-{number}-{variable.name}")
        st.button("Remove", f"{key}-remove", icon=":material/close:", type="tertiary", on_click=remove)
    return Scenario(name, changes)
