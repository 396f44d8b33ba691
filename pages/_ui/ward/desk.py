"""A visitor's list and their choices about it. The choices outlast the list, so that tomorrow's needs none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, state
from _ui.data.drafts import File
from swjm_core.ward.choices import Choices, Scope
from swjm_core.ward.ranking import Ranking, rank
from swjm_core.ward.roster import Roster
from swjm_core.ward.sources import read_roster
from swjm_core.ward.values import Values, read_values

JOB = "ward-list"
USUAL_CALLS = 20
MAX_PATIENTS = 200_000


@dataclass
class Desk:
    files: tuple[File, ...] = ()
    scope: Scope = field(default_factory=Scope)
    choices: Choices = field(default_factory=lambda: Choices(calls=USUAL_CALLS))
    model_key: str = ""
    uploads: int = 0
    was_dated: bool = False  # whether these files were last read as dated stays
    wants_file: bool = False  # the list was asked for, and is sent as soon as it is up to date
    _kept: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # results, each with what it was made from

    def take(self, files: list[File]) -> None:
        """New files, or none. What was said about the last ones' dates and format goes with them."""
        self.files, self.scope, self.was_dated = tuple(files), Scope(id=self.scope.id), False
        self.uploads, self.wants_file, self._kept = self.uploads + 1, False, {}
        state.workspace().drop_job(JOB)
        state.workspace().results.pop(JOB, None)

    def use_model(self, key: str) -> None:
        """What was said about one model's variables never reaches another's."""
        if key != self.model_key:
            self.model_key, self.choices = key, Choices(carry=self.choices.carry, calls=self.choices.calls)

    def set_scope(self, **changes: Any) -> None:
        self.scope = replace(self.scope, **changes)

    def set_reading(self, option: str, answer: Any) -> None:
        self.set_scope(reading={**self.scope.reading, option: answer})

    def choose(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)

    def bound(self, name: str, value: Any, keep: Callable[[Any], None]) -> dict[str, Any]:
        """The keywords of a widget that shows `value`, and gives any change to `keep`."""
        key = f"ward-{self.model_key}-{self.uploads}-{name}"
        state.show_value(key, value)
        return {"key": key, "on_change": lambda: keep(st.session_state[key])}

    def roster(self, estimate: sw.Estimate) -> Roster | sw.InputError:
        """Read in the background. An error is returned, so that the page can offer its repair."""
        source = self.files[0].contents if len(self.files) == 1 else dict(self.files)
        scope = self.scope
        found = jobs.result_of(
            JOB, (self.uploads, self.model_key, scope), lambda monitor: _read(estimate, source, scope, monitor)
        )
        if isinstance(found, Roster):
            self.was_dated = found.period is not None
        return found

    def choices_for(self, roster: Roster) -> Choices:
        """A remembered column that this list lacks is passed over, and stays remembered."""
        choices, table = self.choices, roster.table
        columns = {name: column for name, column in choices.columns.items() if column is None or table.find(column)}
        present = choices.carry and tuple(name for name in choices.carry if roster.own_row.find(name))
        return replace(choices, columns=columns, carry=present or (None if choices.carry else present))

    def values(self, estimate: sw.Estimate, roster: Roster) -> Values:
        choices = self.choices_for(roster)
        inputs = roster, choices.columns, choices.values
        return self._once("values", inputs, lambda: read_values(estimate, roster.table, choices))

    def ranking(self, estimate: sw.Estimate, roster: Roster, time: float) -> Ranking:
        values, choices = self.values(estimate, roster), replace(self.choices_for(roster), time=time, calls=None)
        with st.spinner("Working out each patient's risks"):
            ranking = self._once("ranking", (values, choices), lambda: rank(estimate, roster, values, choices))
        return ranking.with_calls(self.choices.calls)

    def _once(self, name: str, inputs: Any, make: Callable[[], Any]) -> Any:
        if name not in self._kept or self._kept[name][0] != inputs:
            self._kept[name] = inputs, make()
        return self._kept[name][1]


def current() -> Desk:
    return st.session_state.setdefault("ward-desk", Desk())


def _read(estimate: sw.Estimate, source: bytes | Mapping[str, bytes], scope: Scope, monitor: sw.Monitor) -> Any:
    try:
        roster = read_roster(estimate, source, scope, monitor)
    except sw.InputError as error:
        # The id may be remembered from a list that had other columns.
        return _read(estimate, source, replace(scope, id=None), monitor) if scope.id else error
    if len(roster.who) > MAX_PATIENTS:
        return sw.InputError(
            f"This page ranks up to {MAX_PATIENTS:,} patients. Split the list, or use the command swjm predict."
        )
    return roster
