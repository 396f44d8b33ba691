"""The rows under a table that are not part of it: totals, rules, and remarks such as who ran the report."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from swjm_core.arrays import Ints
from swjm_core.tables.spelling import MISSING, fold, parse_numbers

LONGEST = 30  # rows in a footer
SAMPLE = 200  # rows that show what a column's cells look like
RULE = re.compile(r"[-=+`: ]{3,}")
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?|\(?\d+ rows?\b.*|completion time.*")
PHRASE = re.compile(r"[^\W\d_]{2}.*[ :]| .*[^\W\d_]{2}|[^\W\d_]{9}")


def row_at(cells: list[Any], at: int) -> list[str]:
    return [fold(column[at].as_py()) if column[at].is_valid else "" for column in cells]


class Body:
    """A table's rows, as the pattern that a footer breaks. `filled` are the positions of those that are not empty."""

    def __init__(self, cells: list[Any], filled: Ints) -> None:
        self._cells, self._filled = cells, filled
        upper = filled[: max(len(filled) - LONGEST, (len(filled) + 1) // 2)]
        self._sample = upper[:: len(upper) // SAMPLE + 1]
        self._below = filled[len(upper) :]

    def footer(self) -> list[int]:
        """The positions of the footer's rows."""
        found = {at for at in self._filled[-5:] if self._is_total(at)}
        gaps = self._filled[1:][np.diff(self._filled) > 1]
        set_apart = gaps[np.isin(gaps, self._below)]
        for at in self._below[::-1]:
            if not (self._is_total(at) or self.is_remark(row_at(self._cells, at), bool((set_apart <= at).any()))):
                break
            found.add(at)
        return sorted(found)

    def is_remark(self, row: list[str], set_apart: bool) -> bool:
        """Whether a row opens with words unlike the cells above them, and holds nothing that a record would.

        After an empty row, or a colon, one cell may look like data, as in 'Printed:' and then a date.
        """
        filled = [(column, cell) for column, cell in enumerate(row[: len(self._cells)]) if cell]
        if not filled or self._fits(*filled[0]):
            return False
        opening = filled[0][1]
        if not (PHRASE.search(opening) or (set_apart and not re.search(r"\d", opening))):
            return False
        return sum(self._fits(*cell) for cell in filled[1:]) <= (set_apart or opening.endswith(":"))

    def opens_with_a_record(self, one_word: bool) -> bool:
        """Whether the first row holds an id or a date like those below it, or a value that one of them has too.

        A name is like any label, so it counts only if `one_word` stands for every number, as in 'Abel, lost, lost'.
        """
        for column, cell in enumerate(row_at(self._cells, self._filled[0])):
            below = self._cells[column].take(self._filled[1:SAMPLE]).drop_null().to_pylist()
            telling = re.search(r"\d", cell) or (one_word and column == 0)
            if cell not in MISSING and (cell in map(fold, below) or (telling and _shape(cell) in map(_shape, below))):
                return True
        return False

    def _fits(self, column: int, cell: str) -> bool:
        """Whether a cell is shaped like some of its column's."""
        above = self._cells[column].take(self._sample).drop_null().to_pylist()
        return _shape(cell) in map(_shape, above)

    def _is_total(self, at: int) -> bool:
        """A rule, or a row that starts with a word like Total, unless that is one of its column's usual values.

        Sum and Mean are surnames too. So in a column of words, the row's numbers must bear the word out.
        """
        row = row_at(self._cells, at)
        first = next((position for position, cell in enumerate(row) if cell), 0)
        if not TOTAL.fullmatch(row[first]):
            return all(RULE.fullmatch(cell) for cell in row if cell)
        if pc.sum(pc.equal(self._cells[first], self._cells[first][at])).as_py() > 1:
            return False
        could_be_a_name = row[first].isalpha() and self._fits(first, row[first])
        return not could_be_a_name or self._sums_up(at, row, first)

    def _sums_up(self, at: int, row: list[str], first: int) -> bool:
        """Whether most cells after the `first` sum up their columns, and one does so with a number that no row has."""
        records = self._filled[self._filled < at]
        while len(records) and self._is_total(records[-1]):
            records = records[:-1]
        others = [(column, cell) for column, cell in enumerate(row) if cell and column != first]
        agreeing, telling = 0, False
        for column, cell in others:
            written = pd.Series([cell, *self._cells[column].take(records).drop_null().to_pylist()], dtype="str")
            numbers = parse_numbers(written.str.strip(), ".").values
            own, rest = numbers[0], numbers[1:][~np.isnan(numbers[1:])]
            summaries = [len(records), *((rest.sum(), rest.mean()) if len(rest) else ())]
            decimals = len(re.sub(r"^.*[.,]|^[^.,]*$", "", cell))
            if np.isclose(own, summaries, rtol=1e-9, atol=0.5 * 10.0**-decimals).any():
                agreeing, telling = agreeing + 1, telling or own not in rest
        return telling and agreeing > len(others) / 2


def _shape(cell: str) -> str:
    """A cell with its words as 'a' and its numbers as '9': P104 and MRN7 are alike, and so are any two names."""
    return re.sub(r"\d[\d.,]*", "9", re.sub(r"[^\W\d_](?:[^\W\d_]|[-'., ])*", "a", cell.strip()))
