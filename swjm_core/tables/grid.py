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
from swjm_core.tables.notes import Note
from swjm_core.tables.spelling import MISSING, MISSING_NUMBER, YES_NO, decimal_mark, fold
from swjm_core.words import counted

HEAD = 200  # rows in which to look for the header
GLANCE = 100  # rows under it that show how numbers are written
NUMERAL = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
RULE = re.compile(r"[-=+`: ]{3,}")
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?|\(?\d+ rows?\b.*|completion time.*")


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's columns before typing."""

    names: list[str]
    cells: list[Any]  # an Arrow array of text, or a pandas Series, for each name
    rows: Ints  # each row's number in the file
    notes: list[Note] = field(default_factory=list)
    decimal: str | None = "."  # the decimal mark, for columns whose own cells do not tell
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # value labels, by column
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def find_header(head: Sequence[Sequence[str]], header_row: int | None) -> int:
    """The position of the first row with nearly as many different cells as any. Titles have few."""
    variety = [len({cell.strip() for cell in row} - {""}) for row in head]
    if not any(variety):
        raise InputError("The file is empty. Export the table again.")
    if header_row is not None:
        if header_row > len(head) or not variety[header_row - 1]:
            raise InputError(f"Row {header_row} is empty, so it cannot hold the column names. Choose another row.")
        return header_row - 1
    position = next(at for at, count in enumerate(variety) if count >= 0.75 * max(variety))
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
    """Leave out empty rows, a row of units or dashes under the header, and totals at the foot.

    `above` rows precede the header, and the reader has already passed over the rows in `skipped`.
    """
    empty = _empty_rows(cells, len(rows))
    filled = np.flatnonzero(~empty)

    def row(at: int) -> list[str]:
        return [fold(column[at].as_py()) if column[at].is_valid else "" for column in cells]

    extra = [at for at in filled[-5:] if _is_footer(row(at), cells, at)]
    if len(filled) > 1 and _is_subheader(row(filled[0]), row(filled[1])):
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


def _empty_rows(cells: list[Any], count: int) -> Any:
    empty = np.ones(count, bool)
    for column in cells:
        if not empty.any():
            break
        blank = pc.utf8_is_space(column).fill_null(True)
        empty &= blank.to_numpy(zero_copy_only=False)
    return empty


def _is_footer(row: list[str], cells: list[Any], at: int) -> bool:
    """A rule, or a row that starts with a word like Total, unless that is one of its column's usual values."""
    first = next((position for position, cell in enumerate(row) if cell), 0)
    if TOTAL.fullmatch(row[first]):
        return pc.sum(pc.equal(cells[first], cells[first][at])).as_py() == 1
    return all(RULE.fullmatch(cell) for cell in row if cell)


def _is_subheader(row: list[str], below: list[str]) -> bool:
    """Units or labels: words wherever the next row has numbers."""
    over_numbers = [cell for cell, under in zip(row, below, strict=True) if NUMERAL.fullmatch(under)]
    worded = [cell for cell in over_numbers if cell not in (*MISSING, *MISSING_NUMBER, *YES_NO)]
    enough = len(worded) >= (1 if row[0] in MISSING else 2)
    return enough and not any(re.match(r"[-+<>(]?[.,]?\d", cell) for cell in over_numbers)
