"""Every patient's values as a model needs them, with all that a reader should know about how they were read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags
from swjm_core.errors import InputError
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.notes import Question
from swjm_core.tables.spelling import fold
from swjm_core.tables.table import Table
from swjm_core.terms.inputs import Input
from swjm_core.ward.cells import Cells, all_unknown, read_cells
from swjm_core.ward.choices import Choices
from swjm_core.ward.columns import Match, match_columns
from swjm_core.words import counted, listed, named


@dataclass(frozen=True, eq=False)
class Values:
    inputs: list[Input]
    table: Table
    matches: dict[str, Match]  # these two are by variable
    cells: dict[str, Cells]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: own.values for name, own in self.cells.items()}, pd.RangeIndex(len(self.table)))

    @property
    def absent(self) -> list[str]:
        """The variables that have no column."""
        return [name for name, match in self.matches.items() if match.column is None]

    @property
    def question(self) -> Question | None:
        """What would settle the numbers that can be read in two ways."""
        columns = (self.matches[own.name].column for own in self.inputs if not own.choices)
        doubts = (as_numbers(self.table[name]).doubt for name in columns if name)
        return next((doubt for doubt in doubts if doubt and doubt.option == "decimal"), None)

    def flags(self) -> pd.DataFrame:
        """For each patient, as text: the variables that are unknown or out of range, and the cells that were odd."""
        flags = {kind: np.full(len(self.table), "", object) for kind in ("unknown", "outside_range", "unreadable")}
        for variable in self.inputs:
            name, own = variable.name, self.cells[variable.name]
            append(flags["unknown"], pd.isna(own.values), name)
            append(flags["outside_range"], variable.outside(own.values), name)
            append(flags["unreadable"], own.unreadable, [f"{name} '{cell}'" for cell in own.written[own.unreadable]])
        return pd.DataFrame(flags)

    def notes(self) -> list[str]:
        guessed = [f"'{match.column}' as {name}" for name, match in self.matches.items() if match.guessed]
        absent = [name + _perhaps(self.matches[name]) for name in self.absent]
        notes = [f"Matched by name, so check them and their units: {named(guessed, 40)}."] * bool(guessed)
        notes += [f"Unknown for everybody, for want of a column: {named(absent, 40)}."] * bool(absent)
        return notes + [note for variable in self.inputs for note in self._notes_on(variable)]

    def _notes_on(self, variable: Input) -> Iterator[str]:
        own, name = self.cells[variable.name], self.matches[variable.name].column
        if name and not variable.choices and (remark := as_numbers(self.table[name]).remark):
            yield f"Column '{name}' {remark}."
        if own.matched:
            pairs = [f"'{cell}' as {level}" for cell, level in own.matched.items()]
            yield f"In '{name}', read {named(pairs)}."
        if own.at_limit.any():
            cells = listed(own.written[own.at_limit].unique(), 3)
            yield f"In '{name}', took the limit itself for {cells}: {counted(own.at_limit.sum(), 'patient')}."
        if own.unreadable.any():
            patients = counted(own.unreadable.sum(), "patient")
            yield f"In '{name}', could not read {listed(own.unreadable_cells)}, so it is unknown for {patients}."


def read_values(estimate: Estimate, table: Table, choices: Choices) -> Values:
    """`table` has a row for each patient."""
    inputs = estimate.in_use[0].inputs
    matches = match_columns(inputs, table, choices.columns)
    meanings = {fold(name): own for name, own in choices.values.items()}
    if strangers := [name for name in choices.values if fold(name) not in map(fold, matches)]:
        raise InputError(f"The model does not use {listed(strangers)}. It uses {listed(matches, 40)}.")
    cells = {
        own.name: read_cells(own, table[column], meanings.get(fold(own.name)))
        if (column := matches[own.name].column)
        else all_unknown(len(table))
        for own in inputs
    }
    return Values(inputs, table, matches, cells)


def _perhaps(match: Match) -> str:
    return f" (is it '{match.perhaps}'?)" if match.perhaps else ""


def append(texts: np.ndarray, where: Flags, addition: str | list[str]) -> None:
    """Add to the marked patients' texts, after a semicolon where they have one already."""
    earlier = texts[where]
    texts[where] = np.where(earlier == "", "", earlier + "; ") + np.array(addition, object)
