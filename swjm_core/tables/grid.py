"""Find the table in a grid of text, under its title and above its totals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swjm_core.arrays import Ints
from swjm_core.errors import InputError
from swjm_core.tables.footers import Body, row_at
from swjm_core.tables.limits import require_shape
from swjm_core.tables.notes import Note
from swjm_core.tables.spelling import AWAITED, MISSING, MISSING_NUMBER, YES_NO, decimal_mark
from swjm_core.words import counted

HEAD = 200  # rows in which to look for the header
GLANCE = 100  # rows under it that show how numbers are written
NUMERAL = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's columns before typing."""

    names: list[str]
    cells: list[Any]  # an Arrow array of text, or a pandas Series, for each name
    rows: Ints  # each row's number in the file
    notes: list[Note] = field(default_factory=list)
    decimal: str | None = "."  # the decimal mark, for columns whose own cells do not tell
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # value labels, by column
    aliases: Sequence[str] = ()  # a second name for each column, or for none
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # of the sheets


def frame_grid(frame: pd.DataFrame, rows: Any = None) -> Grid:
    """A DataFrame's columns, with any named index among them. Rows count from 1 unless `rows` numbers them."""
    require_shape(*frame.shape)
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    rows = np.arange(1, len(frame) + 1) if rows is None else rows
    return Grid([str(name) for name in frame.columns], [cells for _, cells in frame.items()], rows)


def first_varied(head: Sequence[Sequence[str]]) -> int:
    """The position of the first row with nearly as many different cells as any. Titles have few."""
    variety = [len({cell.strip() for cell in row} - {""}) for row in head]
    if not any(variety):
        raise InputError("The file is empty. Export the table again.")
    return next(at for at, count in enumerate(variety) if count >= 0.75 * max(variety))


def find_header(head: Sequence[Sequence[str]], header_row: int | None) -> int:
    """The position of the row of column names."""
    position = first_varied(head)
    if header_row is not None:
        if header_row > len(head) or not any(map(str.strip, head[header_row - 1])):
            raise InputError(f"Row {header_row} is empty, so it cannot hold the column names. Choose another row.")
        return header_row - 1
    if sum(bool(NUMERAL.fullmatch(cell.strip())) for cell in head[position]) > len(head[position]) / 2:
        raise InputError(
            f"Row {position + 1} holds numbers where the column names should be. Add a row of names above the data, "
            "or say which row is the header."
        )
    return position


def file_mark(glance: Sequence[Sequence[str]], likely: str | None = ".") -> str | None:
    """The decimal mark that the first rows show, or else the `likely` one."""
    cells = [cell.strip() for row in glance for cell in row if "," in cell or "." in cell]
    if likely and not any("," in cell for cell in cells):
        return likely
    return decimal_mark(pd.Series(cells, dtype="str")) or likely


def trim(names: list[str], cells: list[Any], rows: Ints, above: int, skipped: Sequence[int] = ()) -> Grid:
    """Leave out empty rows, a row of units or dashes under the header, and the footer.

    `above` rows precede the header, and the reader has already passed over the rows in `skipped`.
    """
    empty = empty_rows(cells, len(rows))
    filled = np.flatnonzero(~empty)
    body = Body(cells, filled)
    extra = body.footer()
    if len(filled) > 1 and _is_subheader(row_at(cells, filled[0]), row_at(cells, filled[1]), body):
        extra.append(filled[0])
    notes = [Note(f"Skipped {counted(above, 'row')} above the column names.", range(1, above + 1))] if above else []
    if others := sorted({*rows[extra].tolist(), *skipped}):
        notes.append(Note(f"Skipped {counted(len(others), 'row')} of units, totals or remarks.", others))
    if len(filled) and (inner := np.flatnonzero(empty[: filled[-1]])).size:
        notes.append(Note(f"Skipped {counted(len(inner), 'empty row')}.", rows[inner]))
    empty[extra] = True
    if empty.any():
        keep = pa.array(~empty)
        cells, rows = [column.filter(keep) for column in cells], rows[~empty]
    return Grid(names, cells, rows, notes)


def empty_rows(cells: list[Any], count: int) -> Any:
    empty = np.ones(count, bool)
    for column in cells:
        if not empty.any():
            break
        blank = pc.utf8_is_space(column).fill_null(True)
        empty &= blank.to_numpy(zero_copy_only=False)
    return empty


def _is_subheader(row: list[str], below: list[str], body: Body) -> bool:
    """Units or labels: words wherever the next row has numbers, and nothing that a record would hold."""
    over_numbers = [cell for cell, under in zip(row, below, strict=True) if NUMERAL.fullmatch(under)]
    worded = [cell for cell in over_numbers if cell not in (*MISSING, *MISSING_NUMBER, *AWAITED, *YES_NO)]
    enough = len(worded) >= (1 if row[0] in MISSING else 2)
    numbered = any(re.match(r"[-+<>(]?[.,]?\d", cell) for cell in over_numbers)
    return enough and not numbered and not body.opens_with_a_record(one_word=len(set(worded)) == 1)
