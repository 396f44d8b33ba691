"""A column's cells as one variable's values. A cell that cannot be read is unknown, and never stops the others."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, by_code
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import DATE, Column
from swjm_core.tables.spelling import EITHER, MISSING, MISSING_NUMBER, YES_NO, fold, matches, words
from swjm_core.terms.inputs import Input

ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
NOT_KNOWN = {*MISSING, *MISSING_NUMBER, "not known"} - {"none"}  # None is an answer


class Cells(NamedTuple):
    """One variable, for every patient."""

    values: Any  # (patients,) numbers or levels, NaN where unknown
    written: pd.Categorical  # the cells as the file has them
    unreadable: Flags
    at_limit: Flags  # written like >90, and taken as 90
    matched: Mapping[str, str]  # cells that were plainly a level in another spelling, with that level

    @property
    def unreadable_cells(self) -> list[str]:
        return list(self.written[self.unreadable].unique())

    def meaning(self, cell: str) -> Any:
        """The value that one of the cells was taken as, or None for unknown."""
        value = self.values[np.argmax(self.written == cell)]
        return None if pd.isna(value) else value


def all_unknown(count: int) -> Cells:
    nobody = np.zeros(count, bool)
    return Cells(np.full(count, np.nan), pd.Categorical([None] * count), nobody, nobody, {})


def read_cells(variable: Input, column: Column, meanings: Mapping[str, Any] | None = None) -> Cells:
    """`meanings` are the user's own, by cell: a value of the variable, or None for unknown."""
    written = column.labels if column.text is None else column.text
    given = {fold(cell): _meant(variable, cell, meaning) for cell, meaning in (meanings or {}).items()}
    return _choices(variable, written, given) if variable.choices else _numbers(column, written, given)


def _meant(variable: Input, cell: str, meaning: Any) -> Any:
    if meaning is None:
        return np.nan
    if variable.choices:
        value = _choice(variable, str(meaning))
    else:
        number = pd.to_numeric(meaning, errors="coerce")
        value = float(number) if np.isfinite(number) else None
    if value is None and fold(meaning) in NOT_KNOWN:
        return np.nan
    if value is None:
        allowed = f"one of {', '.join(map(variable.text, variable.choices))}" if variable.choices else "a number"
        raise InputError(f"In '{variable.name}', '{cell}' cannot mean '{meaning}'. Give {allowed}.")
    return value


def _numbers(column: Column, written: pd.Categorical, given: Mapping[str, float]) -> Cells:
    numbers = as_numbers(column)
    odd = np.zeros(len(written), bool) if numbers.odd is None else numbers.odd
    if numbers.kind == DATE:
        unreadable = ~numbers.missing | odd
    elif numbers.doubt:  # 1,234 may be a thousand times what it seems
        unreadable = (odd & numbers.missing) | by_code(matches(written.categories, EITHER), written.codes, False)
    else:
        unreadable = odd & numbers.missing
    values, at_limit = np.where(unreadable, np.nan, numbers.values), odd & ~unreadable
    if given:
        folded = written.categories.map(fold)
        settled = by_code(folded.isin(list(given)), written.codes, False)
        values = np.where(settled, by_code([given.get(cell, np.nan) for cell in folded], written.codes, np.nan), values)
        unreadable, at_limit = unreadable & ~settled, at_limit & ~settled
    return Cells(values, written, unreadable, at_limit, {})


def _choices(variable: Input, written: pd.Categorical, given: Mapping[str, Any]) -> Cells:
    """Each distinct cell is read once, and on its own, so that one stray cell has no say in the others."""
    written = written.remove_unused_categories()
    meanings, matched = [], {}
    for cell in written.categories:
        meaning = given[fold(cell)] if fold(cell) in given else _choice(variable, cell)
        if meaning is None and fold(cell) in NOT_KNOWN:
            meaning = np.nan
        if meaning is None and variable.is_text and (meaning := _respelled(variable, cell)):
            matched[cell] = meaning
        meanings.append(meaning)
    unreadable = by_code(np.array([meaning is None for meaning in meanings], bool), written.codes, False)
    known = [np.nan if meaning is None else meaning for meaning in meanings]
    values = np.array([*known, np.nan], object if variable.is_text else float)[written.codes]
    return Cells(values, written, unreadable, np.zeros_like(unreadable), matched)


def _choice(variable: Input, cell: str) -> Any:
    """The level, or the yes or no, that a cell names outright. Otherwise None."""
    if not variable.is_text:
        return YES_NO.get(fold(cell))
    try:
        return None if fold(cell) in MISSING else variable.value_of(cell)
    except InputError:
        return None


def _respelled(variable: Input, cell: str) -> str | None:
    """The one level that a cell plainly is: 3 or 'Class III' for III, Y for Yes, M for Male, or Male for M."""
    levels = [str(level) for level in variable.choices]
    own = _gist(variable, cell)
    same = [level for level in levels if _gist(variable, level) == own]
    initial = [level for level in levels if _is_initial(cell, level) or _is_initial(level, cell)]
    # Among many levels, a letter may well stand for one that the cohort never had.
    found = same or (initial if len(set(map(fold, levels)) - {"missing", "other"}) == 2 else [])
    return found[0] if len(found) == 1 else None


def _gist(variable: Input, text: str) -> Any:
    """What is left without punctuation, the variable's own name, or the way that a numeral or a yes is written."""
    if (answer := YES_NO.get(fold(text))) is not None and not fold(text)[0].isdigit() and fold(text) not in "tf":
        return answer
    parts = re.findall(r"[^\W_]+(?:\.\d+)?|[<>≤≥+]|(?<!\S)-|-(?!\S)", fold(text))
    rest = [part for part in parts if part not in words(variable.name).split()] or parts
    return " ".join(ROMAN.get(part, part.removesuffix(".0")) for part in rest)


def _is_initial(letter: str, word: str) -> bool:
    is_word = word.isalpha() and len(word) > 1 and fold(word) not in ROMAN
    return is_word and fold(letter) == fold(word[0])
