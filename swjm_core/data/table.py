"""Any supported file as a table of typed columns."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints
from swjm_core.data.cells import as_numbers, tidy_text, type_column
from swjm_core.data.column import NUMBER, Column
from swjm_core.data.encoding import Categorical, Encoding
from swjm_core.data.formats import frame_grid, read_grid
from swjm_core.data.grid import THREADED_ROWS, Grid
from swjm_core.data.limits import require_within
from swjm_core.data.notes import Note, listed
from swjm_core.data.options import Reading
from swjm_core.data.spelling import MISSING, MISSING_NUMBER, decimal_mark, fold, label
from swjm_core.errors import InputError
from swjm_core.threads import thread_map


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    rows: Ints  # each row's number in the file, as a spreadsheet shows it; for a DataFrame, its index
    notes: tuple[Note, ...] = ()
    sheet: str | None = None
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str) -> Column | None:
        """The column of that name, forgiving letter case and stray spaces."""
        exact = self.columns.get(name)
        return exact or next((column for own, column in self.columns.items() if fold(own) == fold(name)), None)

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise InputError(f"The table has no column '{name}'. Its columns are {listed(self.columns, 30)}.")

    def to_frame(self, names: list[str] | None = None) -> pd.DataFrame:
        """Numbers, categories and dates, indexed by file row. Raises if a column could be read in two ways."""
        columns = {name: self[name].settled().to_array() for name in (self.columns if names is None else names)}
        return pd.DataFrame(columns, index=pd.Index(self.rows, name="row"))

    def covariates_for(self, encoding: Encoding) -> pd.DataFrame:
        """The columns that a fitted model uses, typed as it knows them however few rows there are to judge by."""
        cells = {}
        for variable in encoding.variables:
            column = self[variable.name]
            if isinstance(variable, Categorical):
                cells[variable.name] = column.text if column.is_flag and column.text is not None else column.labels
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
    columns, notes = _type_columns(grid, reading)
    return Table(columns, grid.rows, (*grid.notes, *notes), grid.sheet, grid.sheets)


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


def _type_columns(grid: Grid, reading: Reading) -> tuple[dict[str, Column], list[Note]]:
    """Type each column. What one column proves about decimal marks or the order of dates holds for the others."""
    names, notes = _unique_names(grid.names)
    cells = dict(zip(names, grid.cells, strict=True))
    reading = replace(reading, decimal=reading.decimal or _file_mark(grid) or grid.decimal)

    def typed(at: int) -> Column:
        column = type_column(names[at], grid.cells[at], reading)
        return _with_labels(column, grid.labels.get(grid.names[at]), reading)

    columns = thread_map(typed, range(len(names)), serial=len(grid.rows) < THREADED_ROWS)
    orders = {column.day_first for column in columns} - {None}
    for at, column in enumerate(columns):
        if column.doubt and column.doubt.option == "day_first" and len(orders) == 1:
            (order,) = orders
            column = type_column(column.name, cells[column.name], replace(reading, day_first=order))
            columns[at] = replace(column, remark=f"was read {'day' if order else 'month'}-first, like the other dates")
    named = (
        column for column, name in zip(columns, grid.names, strict=True) if name.strip() or not column.missing.all()
    )
    return {column.name: column for column in named}, notes


def _file_mark(grid: Grid) -> str | None:
    glances = [cells[:100].to_pylist() for cells in grid.cells if not isinstance(cells, pd.Series)]
    cells = [cell.strip() for glance in glances for cell in glance if cell]
    if grid.decimal and not any("," in cell for cell in cells):
        return None
    return decimal_mark(pd.Series(cells, dtype="str"))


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


def _with_labels(column: Column, labels: Mapping[Any, str] | None, reading: Reading) -> Column:
    """Codes with labels become a category. Measurements with a label on a code like 999 stay numbers."""
    if not labels:
        return column
    named = {label(code): text for code, text in labels.items()}
    present = column.labels.categories
    absent = [code for code in present if fold(named.get(code, code)) in (*MISSING, *MISSING_NUMBER)]
    if column.kind == NUMBER and sum(code not in named for code in present) > 2:
        return replace(column, values=np.where(column.labels.isin(absent), np.nan, column.values))
    merged, levels = pd.factorize(pd.Index([named.get(code, code) for code in present]))
    cells = pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[column.labels.codes], levels))
    return replace(type_column(column.name, cells, reading), codes=column.values if column.kind == NUMBER else None)
