"""Which columns hold a stay's dates. An admission is a date, and falls just before its discharge."""

from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.cohort.guess.guess import Guess
from swjm_core.cohort.guess.names import NAMES, named_for, sureness
from swjm_core.tables.column import DATE, NUMBER, Column
from swjm_core.tables.dates import DAY, from_numbers
from swjm_core.tables.table import Table

ENDS = ("admitted", "discharged")
OTHERS = ("death_date", "birth_date", "last_contact")
USUAL_STAY = 90  # days
MOST = 0.6  # of the rows
GLANCE = 5000  # rows
LIFETIME = 130 * 365 * DAY


def seconds_of(column: Column) -> Floats:
    return column.values if column.kind == DATE or column.missing.all() else from_numbers(column.values)[0]


def guess_stay_dates(table: Table, given: Mapping[str, Any]) -> dict[str, Guess]:
    """A guess for each of the Admissions layout's dates that the table seems to have."""
    guesses = _guess_ends(table, given)
    admitted = given.get("admitted") or ("admitted" in guesses and guesses["admitted"].value)
    taken = [guess.value for guess in guesses.values()]
    for part in OTHERS:
        columns = named_for(table, part, lambda column: _is_date(column, table.find(admitted or "")), taken)
        if columns:  # of two dates of death, the fuller is not only of those in hospital
            column = min(columns, key=lambda one: (one.kind != DATE, one.missing.sum() if part == "death_date" else 0))
            guesses[part] = Guess(column.name, "By its name, and it holds dates.")
            taken.append(column.name)
    return guesses


def _is_date(column: Column, admitted: Column | None = None) -> bool:
    """Numbers may be dates that lost their format, if they then fall within a lifetime of the stays."""
    if column.kind != NUMBER or column.missing.all():
        return column.kind == DATE or column.kind == NUMBER
    if np.nanmedian(np.unique(column.values)) < 1000:
        return False
    if admitted is None or not _is_date(admitted):
        return True
    return bool((np.abs(seconds_of(column) - seconds_of(admitted)) < LIFETIME).any())


def _guess_ends(table: Table, given: Mapping[str, Any]) -> dict[str, Guess]:
    def is_candidate(column: Column) -> bool:
        if column.name in (given.get(part) for part in ENDS):
            return _is_date(column)
        named = any(sureness(part, column.name) > 1 for part in ENDS)
        otherwise = any(sureness(part, column.name) for part in OTHERS)
        return _is_date(column) if named else column.kind == DATE and not otherwise

    columns = {name: column for name, column in table.columns.items() if is_candidate(column)}
    step = len(table) // GLANCE + 1
    days = {name: seconds_of(column)[::step] // DAY for name, column in columns.items()}

    def rank(pair: tuple[str, ...]) -> tuple[int, int]:
        stored_as_dates = sum(columns[name].kind == DATE for name in pair)
        return sum(map(sureness, ENDS, pair)), stored_as_dates

    pairs = [
        pair
        for pair in permutations(columns, 2)
        if all(given.get(part) in (None, name) for part, name in zip(ENDS, pair, strict=True))
    ]
    surest = [pair for pair in pairs if rank(pair) == (sum(len(NAMES[part]) for part in ENDS), 2)]
    fitting = [pair for pair in pairs if pair in surest or _is_stay(*(days[name] for name in pair))]
    named = [pair for pair in pairs if min(map(sureness, ENDS, pair)) > 1]  # so that their bad rows are shown
    if not (pairs := fitting or named):
        return {}
    best = [pair for pair in pairs if rank(pair) == max(map(rank, pairs))]
    guesses = {}
    for part, names in zip(ENDS, zip(*best, strict=True), strict=True):
        if all(np.array_equal(days[name], days[names[0]], equal_nan=True) for name in names):
            guesses[part] = Guess(
                names[0], "By its name and its dates." if sureness(part, names[0]) else "By its dates."
            )
        else:
            guesses[part] = Guess.between(list(dict.fromkeys(names)))
    return guesses


def _is_stay(admitted: Floats, discharged: Floats) -> bool:
    """Whether one date mostly falls just before the other. Two columns with the same days are one date, twice."""
    length = discharged - admitted
    return bool(((length >= 0) & (length <= USUAL_STAY)).mean() >= MOST and (length > 0).sum() > (length < 0).sum())
