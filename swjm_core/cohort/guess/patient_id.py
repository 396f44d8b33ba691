"""Which column names the patient. A patient's id repeats, on rows that do not overlap, and is in the patient table."""

import re
from collections import defaultdict
from itertools import chain, product

import numpy as np

from swjm_core.arrays import Floats, Ints, by_code, firsts
from swjm_core.cohort.guess.guess import Guess
from swjm_core.cohort.guess.names import HISTORY, ID_NAME, SERIAL, STAFF
from swjm_core.cohort.ids import identify, positions_among
from swjm_core.cohort.times import time_order
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.spelling import fold, words
from swjm_core.tables.table import Table

PATIENT = re.compile(
    rf"(patient|pat|pt|subject|subj|person|participant|member|usubj) ?{SERIAL}?|.*\b(patient|subject|person) id"
    r"|mrn|pid|(nhs|chi|hospital|unit|medical record) (number|no)"
)
PLAIN = re.compile(r"id|record id|study id")
SOME_ID = re.compile(rf"{ID_NAME.pattern}|\w {SERIAL}$")
NO_PATIENT = re.compile(
    rf"\b({STAFF}|ward|bed|room|site|cent(re|er)|team|row|spell|stay|visit|episode|encounter|admission|hadm|diagnosis)\b"
)
OF_A_PATIENT, PLAINLY_ID, LIKE_AN_ID, UNTELLING, OF_SOMETHING_ELSE = 3, 2, 1, 0, -1
NEARLY_ALL = 0.9
OVERLAPS = 0.2  # of the rows that follow another of the same patient. More, and they are different people's.
FEWEST_IDS = 0.02  # per row


def guess_id(table: Table, times: tuple[Floats, Floats] | None = None) -> Guess | None:
    """For a table with several rows for a patient. `times` is each row's start and end, where known."""
    ranked = _by_name(table)
    named = [*ranked[OF_A_PATIENT], *ranked[PLAINLY_ID]]
    sure = ranked[OF_A_PATIENT] if len(named) == 1 else []
    if column := next(chain(sure, filter(_repeats, named)), None):
        return Guess(column.name, "Named like a patient id.")
    if times is not None:
        unnamed = [one for one in ranked[UNTELLING] if one.kind == CATEGORY]
        for columns in (ranked[LIKE_AN_ID], [] if named else unnamed):
            if guess := _one_of([one for one in columns if _holds_patients(identify(one)[0], *times)]):
                return guess
    if named:
        return Guess(named[0].name, "Named like a patient id.")
    return _one_of([*filter(_repeats, ranked[LIKE_AN_ID])] or ranked[LIKE_AN_ID])


def guess_row_id(table: Table) -> str | None:
    """For a table with one row for each patient: the column that is named like an id, and tells the rows apart."""
    ranked = _by_name(table)
    likely = [column for rank in (OF_A_PATIENT, PLAINLY_ID) for column in ranked[rank]]
    apart = (column for column in [*likely, *ranked[LIKE_AN_ID]] if is_one_each(column))
    return next((column.name for column in [*apart, *likely]), None)


def is_one_each(column: Column) -> bool:
    patient, ids = identify(column)
    return len(ids) > NEARLY_ALL * int((patient >= 0).sum())


def guess_join(main: Table, patients: Table, own: str | None, theirs: str | None) -> tuple[str, str] | None:
    """The id columns of the main and the patient table, given either: the pair whose values match best."""
    if own and theirs:
        return own, theirs
    if own and (same := patients.find(own)):
        return own, same.name
    keys = [patients[theirs]] if theirs else [column for column in _candidates(patients) if _mostly_distinct(column)]
    columns = [main[own]] if own else _candidates(main)
    pairs = sorted(product(columns, keys), key=lambda pair: _signs_in_names(*pair), reverse=True)
    for column, key in pairs:
        # Small whole numbers are found among row numbers by chance, so numbers need telling names too.
        if (column.kind == CATEGORY or _signs_in_names(column, key) >= 2) and _share_found(column, key) > 0.5:
            return column.name, key.name
    named = (pair for pair in pairs if min(_name_rank(column.name) for column in pair) > UNTELLING)
    return next(((column.name, key.name) for column, key in named), None)  # the rows that do not match will be listed


def _signs_in_names(column: Column, key: Column) -> int:
    return _name_rank(column.name) + _name_rank(key.name) + 2 * (fold(column.name) == fold(key.name))


def _name_rank(name: str) -> int:
    said = words(name)
    if PATIENT.fullmatch(said) and not HISTORY.search(said):
        return OF_A_PATIENT
    if PLAIN.fullmatch(said):
        return PLAINLY_ID
    return OF_SOMETHING_ELSE if NO_PATIENT.search(said) else LIKE_AN_ID if SOME_ID.search(said) else UNTELLING


def _by_name(table: Table) -> dict[int, list[Column]]:
    ranked: dict[int, list[Column]] = defaultdict(list)
    for column in table.columns.values():
        if column.kind != DATE:
            ranked[_name_rank(column.name)].append(column)
    return ranked


def _candidates(table: Table) -> list[Column]:
    """The columns that could hold ids: text, or numbers that are whole or named like an id."""
    return [
        column
        for rank, columns in _by_name(table).items()
        for column in columns
        if rank > UNTELLING or (rank == UNTELLING and (column.kind == CATEGORY or _is_whole(column)))
    ]


def _is_whole(column: Column) -> bool:
    return not column.is_flag and not (column.values % 1 > 0).any()


def _repeats(column: Column) -> bool:
    patient, ids = identify(column)
    return len(ids) < int((patient >= 0).sum())


def _mostly_distinct(column: Column) -> bool:
    return len(identify(column)[1]) >= 0.5 * len(column.values)


def _share_found(column: Column, key: Column) -> float:
    """The share of rows whose id the patient table has."""
    patient, ids = identify(column)
    return float(by_code(positions_among(ids, identify(key)[1]) >= 0, patient, False).mean())


def _holds_patients(patient: Ints, start: Floats, end: Floats) -> bool:
    """Whether there are many, some with several rows, and a patient is seldom on two rows at once."""
    order = time_order(patient, start)
    later = ~firsts(patient[order])
    overlapping = later & (start[order] < np.roll(end[order], 1))
    many = (patient >= 0).mean() > NEARLY_ALL and patient.max() + 1 >= max(FEWEST_IDS * len(patient), 10)
    return bool(many and later.any() and overlapping.sum() <= OVERLAPS * later.sum())


def _one_of(columns: list[Column]) -> Guess | None:
    """Two ids that group the rows alike, like a hospital's and a national one, are one reading."""
    if not columns:
        return None
    first, *others = (identify(column)[0] for column in columns)
    if all(np.array_equal(first, other) for other in others):
        return Guess(columns[0].name, "Its values behave like a patient's id.")
    return Guess.between([column.name for column in columns])
