"""The three kinds of file that make a list: a row for each patient, follow-up so far, and a hospital's dated stays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.cohort.guess.patient_id import guess_row_id
from swjm_core.cohort.hospital.arrangement import LONG, Arrangement, arrange, gather
from swjm_core.cohort.hospital.census import USUAL_PERIOD, Status, census_of
from swjm_core.cohort.hospital.export import Export
from swjm_core.cohort.kinds import Admissions, Events, Intervals, Layout, column_of
from swjm_core.cohort.options import Options
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.terms.inputs import Measurement
from swjm_core.ward.choices import Scope
from swjm_core.ward.followed import followed_roster
from swjm_core.ward.roster import Roster, with_rows

LENGTH_OF_STAY = "length_of_stay"
NO_RECIPE = (
    "This model cannot read an export by its dates: it was not fitted to dated stays, or was saved by an earlier "
    "release. Give one table with the model's variables and leave out any date, or fit a model to such an export."
)


def read_roster(
    estimate: Estimate, source: Any, scope: Scope | None = None, monitor: Monitor | None = None, **apart: Any
) -> Roster:
    """`source` is one table or a whole export. `apart` may give its `patients`, `codes` and `measurements`."""
    scope, recipe = scope or Scope(), estimate.recipe or Recipe()
    fitted = recipe.options or Options()
    options = Options(**{"missing_marks": fitted.missing_marks, "patients_id": fitted.patients_id, **scope.reading})
    layout = recipe.layout and replace(recipe.layout, id=scope.id or recipe.layout.id)
    export, others = gather(source, options, **apart)

    several_files = len({id(table.source) for table in export.values()}) > 1
    is_export = several_files or any(part in others for part in LONG) or (len(export) > 1 and bool(recipe.tables))
    if not (is_export or scope.as_of or scope.since or scope.until):
        tables = Arrangement(_main_table(export), others["patients"].whole if others else None)
        if not (scope.history and layout and _has_columns(tables, layout)):
            return _plain(estimate, tables.table(scope.id, options), scope.id)
        if isinstance(layout, Intervals | Events):
            return followed_roster(tables.table(layout.id, options), layout)
        if not isinstance(layout, Admissions):
            return _plain(estimate, tables.table(layout.id, options), layout.id)
    if not isinstance(layout, Admissions):
        raise InputError(NO_RECIPE)
    roster = _dated(_for_today(replace(recipe, layout=layout), estimate, scope.reading), source, apart, scope, monitor)
    return replace(roster, table=_with_whole_stays(roster, estimate))


def _main_table(export: Export) -> Table:
    """The one table, or a workbook's usual sheet."""
    first = next(iter(export.values()))
    return (first if len(export) == 1 else replace(first, reading=replace(first.reading, sheet=None))).whole


def _has_columns(tables: Arrangement, layout: Layout) -> bool:
    needed = [column_of(getattr(layout, part)) for part in layout.required()]
    return all(tables.main.find(name) or (tables.patients and tables.patients.find(name)) for name in needed)


def _plain(estimate: Estimate, table: Table, id_column: str | None) -> Roster:
    """A row for each patient, who is going home for the first time."""
    if id_column is None and (guess := guess_row_id(table)) is not None:
        used = [table.find(name) for name in estimate.variables]
        id_column = None if any(column is table[guess] for column in used) else guess
    who = pd.DataFrame({"row": table.rows})
    if id_column is not None:
        column = table[id_column].unmarked or table[id_column]
        ids = pd.Series(column.labels if column.text is None else column.text)
        who["patient"], id_column = ids.astype("str").fillna(""), column.name
    return Roster(who, table, table, id_column, tuple(map(with_rows, table.notes)))


def _for_today(recipe: Recipe, estimate: Estimate, reading: Mapping[str, Any]) -> Recipe:
    """The cohort's last date has passed, the table may stand elsewhere in its file, and few candidates are needed."""
    options = replace(recipe.options or Options(), sheet=None, header_row=None, separator=None)
    needed = {*estimate.variables, *recipe.where, recipe.existing_score}
    return replace(
        recipe,
        discharged_until=None,
        candidates=recipe.candidates and tuple(one for one in recipe.candidates if one.name in needed),
        options=replace(options, **reading),
    )


def _dated(recipe: Recipe, source: Any, apart: Mapping[str, Any], scope: Scope, monitor: Monitor | None) -> Roster:
    """A table of stays that comes with no date is a list in itself, so everybody in it is listed."""
    assert recipe.layout is not None
    tables = arrange(*gather(source, recipe.options or Options(), **apart), recipe)
    usual = USUAL_PERIOD if tables.is_hospital or scope.as_of or scope.until else np.inf
    found = census_of(recipe, tables, scope.as_of, scope.since, scope.until, usual, monitor)
    who = found.patients.rename(columns={"id": "patient"}).astype({"patient": "str"}).assign(row=found.table.rows)
    to_review = [note for note in found.notes if not isinstance(note, Note) or note.review or _skips_rows(note, tables)]
    notes = tuple(map(with_rows, to_review))
    return Roster(who, found.table, found.own_row, recipe.layout.id, notes, found.history, found.scores, found.period)


def _skips_rows(note: Note, tables: Arrangement) -> bool:
    """Whether reading the stays passed over some rows, which a reader should be able to look up."""
    return bool(len(note.rows)) and note in tables.main.notes


def _with_whole_stays(roster: Roster, estimate: Estimate) -> Table:
    """A stay that has only just begun will last at least as long as the cohort's shortest, and is no slip."""
    columns, is_open = dict(roster.table.columns), roster.who["status"] == Status.IN_HOSPITAL
    for own in estimate.in_use[0].inputs:
        is_derived = own.name in columns and own.name not in roster.own_row.columns
        if is_derived and own.name.startswith(LENGTH_OF_STAY) and isinstance(own, Measurement):
            days = columns[own.name].values
            columns[own.name] = replace(columns[own.name], values=np.where(is_open, np.maximum(days, own.low), days))
    return replace(roster.table, columns=columns)
