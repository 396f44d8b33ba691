"""A grid's columns, named and typed. What one proves about the order of dates holds for the others."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import by_code
from swjm_core.tables.cells import read_dates, type_column
from swjm_core.tables.clocks import on_one_clock
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.grid import Grid
from swjm_core.tables.levels import tidy_text
from swjm_core.tables.notes import Note
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import MISSING, MISSING_NUMBER, fold, label
from swjm_core.threads import thread_map

THREADED_ROWS = 20_000  # from this many on, columns are typed side by side
NO_ANSWER = {*MISSING, *MISSING_NUMBER} - {"none"}  # as a value's label, None is an answer


def type_columns(grid: Grid, reading: Reading) -> tuple[dict[str, Column], list[Note]]:
    """Each column by its unique name. One with neither a name nor a value is left out."""
    names, notes = _unique_names(grid.names)
    aliases, _ = _unique_names(list(grid.aliases))
    reading = replace(reading, decimal=reading.decimal or grid.decimal)

    def typed(at: int) -> Column:
        read = partial(_typed, names[at], grid.cells[at], grid.labels.get(grid.names[at]))
        return replace(_with_unmarked(read, reading), alias=aliases[at] if aliases else None)

    columns = thread_map(typed, range(len(names)), serial=len(grid.rows) < THREADED_ROWS)
    orders = {column.day_first for column in columns} - {None}
    kept = [column for column, own in zip(columns, grid.names, strict=True) if own.strip() or not column.missing.all()]
    return on_one_clock({column.name: _like_other_dates(column, orders) for column in kept}), notes


def _with_unmarked(read: Callable[[Reading], Column], reading: Reading) -> Column:
    """A mark like 99 means missing in a measurement, but there is a patient 99 and a day 99. Keep both readings."""
    column = read(reading)
    if not reading.numeric_marks or not column.missing.any():
        return column
    worded = [mark for mark in reading.missing_marks if mark not in reading.numeric_marks]
    unmarked = read(replace(reading, missing_marks=worded))
    return replace(column, unmarked=unmarked) if unmarked.missing.sum() < column.missing.sum() else column


def _like_other_dates(column: Column, orders: set[bool | None]) -> Column:
    """Dates that could be day-first or month-first follow the other columns, if those agree."""
    if column.doubt and column.doubt.option == "day_first" and column.text is not None and len(orders) == 1:
        (day_first,) = orders
        remark = f"was read {'day' if day_first else 'month'}-first, like the other dates"
        return replace(read_dates(column.name, column.text, day_first), remark=remark, alias=column.alias)
    return column


def _unique_names(written: list[str]) -> tuple[list[str], list[Note]]:
    if not all(name.replace(".", "_").isidentifier() and name.isascii() for name in written):
        written = list(tidy_text(pd.Series(written, dtype="str")))
    names: dict[str, None] = {}
    notes = []
    for position, name in enumerate(written, 1):
        unique = name or f"column {position}"
        while unique in names:
            unique = f"{unique} (column {position})"
        if name and unique != name:
            notes.append(Note(f"Two columns are named '{name}'. The later one is called '{unique}'.", review=True))
        names[unique] = None
    return list(names), notes


def _typed(name: str, cells: Any, labels: Mapping[Any, str] | None, reading: Reading) -> Column:
    """Codes with labels become a category. Measurements with a label on a code like 999 stay numbers."""
    column = type_column(name, cells, reading)
    if not labels:
        return column
    named = {label(code): text for code, text in labels.items()}
    present = column.labels.categories
    if column.kind == NUMBER and sum(code not in named for code in present) > 2:
        return _labelled_measurement(column, {code: fold(text) for code, text in named.items()})
    merged, levels = pd.factorize(pd.Index([named.get(code, code) for code in present]))
    cells = pd.Series(pd.Categorical.from_codes(by_code(merged, column.labels.codes, -1), levels))
    return replace(type_column(name, cells, reading), codes=column.values if column.kind == NUMBER else column.codes)


def _labelled_measurement(column: Column, labels: Mapping[str, str]) -> Column:
    """A code labelled Unknown is missing. One labelled None is a value: itself, or 0 if it is a code like 88."""
    absent = column.labels.isin([code for code, text in labels.items() if text in NO_ANSWER])
    values = np.where(absent, np.nan, column.values)
    measured = values[~column.labels.isin(list(labels)) & ~column.missing]
    none = column.labels.isin([code for code, text in labels.items() if text == "none"])
    coded = none & ((values > measured.max()) | (values < 0)) & (measured.min() >= 0)
    if coded.any():
        return replace(column, values=np.where(coded, 0.0, values), remark="has a code for None, which was read as 0")
    return replace(column, values=values)
