"""Any supported file as a table of typed columns."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.columns import type_columns
from swjm_core.tables.formats.detect import read_grid
from swjm_core.tables.grid import frame_grid
from swjm_core.tables.limits import require_within
from swjm_core.tables.notes import Note
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import fold
from swjm_core.words import listed


class Needs(Protocol):
    """Whatever asks for columns: each of its inputs has a `name`, and `choices` if it `is_text`."""

    @property
    def inputs(self) -> Iterable[Any]: ...


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    rows: Ints  # each row's number in the file, as a spreadsheet shows it; for a DataFrame, its index
    notes: tuple[Note, ...] = ()
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # of the sheets

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str) -> Column | None:
        """The column of that name, forgiving letter case and stray spaces."""
        named = (column for own, column in self.columns.items() if fold(own) == fold(name))
        aliased = (column for column in self.columns.values() if column.alias == name)
        return self.columns.get(name) or next(named, None) or next(aliased, None)

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise InputError(f"The table has no column '{name}'. Its columns are {listed(self.columns, 30)}.")

    def to_frame(self, names: list[str] | None = None) -> pd.DataFrame:
        """Numbers, categories and dates, indexed by file row. Raises if a column could be read in two ways."""
        columns = {name: self[name].settled().to_array() for name in (self.columns if names is None else names)}
        return pd.DataFrame(columns, index=pd.Index(self.rows, name="row"))

    def covariates_for(self, encoding: Needs) -> pd.DataFrame:
        """The columns that a fitted model uses, typed as it knows them however few rows there are to judge by."""
        cells = {}
        for variable in encoding.inputs:
            column = self[variable.name]
            if variable.is_text:
                cells[variable.name] = _as_levels(column, variable.choices)
                continue
            column = as_numbers(column).settled()
            unread = np.flatnonzero(column.missing & (False if column.odd is None else column.odd))
            if len(unread) or column.kind != NUMBER:
                at = unread[0] if len(unread) else 0
                raise InputError(f"Row {self.rows[at]}: '{column.name}' must be a number, not '{column.cell(at)}'.")
            cells[variable.name] = column.values
        return pd.DataFrame(cells, index=pd.Index(self.rows, name="row"))

    def as_written(self, rows: Ints | None = None) -> pd.DataFrame:
        """The cells of these file rows (all, by default) as the user knows them, indexed by file row."""
        at = np.arange(len(self)) if rows is None else np.flatnonzero(np.isin(self.rows, rows))
        taken = {name: column.take(at) for name, column in self.columns.items()}
        cells = {
            name: part.to_array() if part.text is None else part.text.astype("str") for name, part in taken.items()
        }
        return pd.DataFrame(cells, index=pd.Index(self.rows[at], name="row"))


def _as_levels(column: Column, known: Iterable[str]) -> pd.Categorical:
    """The cells as written, where reading them as numbers would lose a level such as Yes or 0389."""
    if column.kind != NUMBER or column.text is None:
        return column.labels
    as_written, as_read = (view.isin(known).sum() for view in (column.text, column.labels))
    return column.text if column.is_flag or as_written > as_read else column.labels


Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | pd.DataFrame | Table


def read_table(source: Source, **options: Any) -> Table:
    """Read a path, bytes, an open file or a DataFrame. `options` are the fields of `Reading`."""
    if isinstance(source, Table):
        return source
    reading = Reading(**options)
    if isinstance(source, pd.DataFrame):
        numbered = source.index.dtype.kind in "iu" and source.index.name is None and source.index.is_unique
        grid = frame_grid(source, source.index.to_numpy(np.int64) if numbered else np.arange(len(source)))
    else:
        grid = read_grid(_contents(source), reading)
    if not len(grid.rows) or not grid.names:
        raise InputError("The table has no rows of data under its column names. Export it again.")
    columns, notes = type_columns(grid, reading)
    return Table(columns, grid.rows, (*grid.notes, *notes), grid.sheet, grid.sheets, grid.hidden)


def _contents(source: Any) -> bytes:
    if isinstance(source, bytes):
        return source
    if hasattr(source, "read"):
        contents = source.read()
        return contents.encode() if isinstance(contents, str) else contents
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.")
    try:
        path = Path(source).expanduser()
        require_within("bytes", path.stat().st_size, "The file")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open '{source}': {error.strerror}. Check the path.") from None
