"""Which rows are inpatient stays, and which stays planned or fatal.

Plain words are understood. Any lesser sign, such as codes in a column called "Admission method", leads to a question.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.fields import has_code
from swjm_core.cohort.guess.guess import Guess
from swjm_core.cohort.guess.names import fatal_codes, named_for
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.kinds import Outcome, column_of
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.dates import DAY
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Table

MOST_LEVELS = 30
GLANCE = 5000  # rows
FEWEST_VISITS = 10
ADMISSION = r"((re ?)?admission|admit|adm|stay|spell|episode|hospitali[sz]ation)"
STAY = rf"({ADMISSION}|visit|encounter)"
ABOUT_STAYS = rf"({STAY} |patient )?(type|kind|class|priority|status|category|setting)"
NOT = r"\b(non|not|no|un) ?"
PLANNED = r"(ele[ck]ti\w+|planned|scheduled|booked|waiting list|day ?case|geplant|programm?[aé]\w*)"
INPATIENT = r"(in ?patients?|ip|imp|(voll)?station[aä]e?r)"
# A column that says where the patient came from or went, or what happened at another time, does not say what a row is.
ELSEWHERE = re.compile(
    r"\b(source|from|origin|location|destination|disposition|disch\w*|referr\w+|follow ?up|next|prior|previous|past)\b"
)


class Distinction(NamedTuple):
    """How a file tells one kind of row from the others. Each is a pattern for lower-case words."""

    yes: str  # a value, or the name of a yes/no column, that marks this kind
    no: str  # one that marks the others
    name: str  # the name of a column that is there to tell them apart


class Clue(NamedTuple):
    """One column's reading. With no `signs` beyond the first that drew attention to it, the user is asked."""

    signs: int
    value: Outcome


DISTINCTIONS = {
    "planned": Distinction(
        PLANNED,
        rf"({NOT}{PLANNED}|emergency|emer|urgent|urgente|notfall)",
        rf"{ADMISSION} ?(type|method|meth|priority|urgency|category)( code| id)?"
        rf"|(type|method) of {ADMISSION}|admimeth|urgency",
    ),
    "inpatient": Distinction(
        INPATIENT,
        rf"({NOT}{INPATIENT}|out ?patients?|ambulatory|ambulant|amb)",
        r"(encounter|visit|patient|contact|care) ?(class\w*|setting|concept)( code| id)?|(encounter|visit) type",
    ),
}


def guess_stay_kinds(
    table: Table, given: Mapping[str, Any], dates: tuple[Floats, Floats] | None
) -> dict[str, Guess | None]:
    """The columns for "planned" and "inpatient", unless `given`. `dates` is each row's admission and discharge."""
    guesses = {part: _guess(table, part) for part in DISTINCTIONS if given.get(part) is None}
    if dates and "inpatient" in guesses and guesses["inpatient"] is None:
        planned = guess.value if (guess := guesses.get("planned")) else given.get("planned")
        guesses["inpatient"] = _by_length(table, planned, *dates)
    return guesses


def guess_fatal_stays(table: Table) -> Guess | None:
    """A column on how each stay ended, in which some values say that the patient died."""
    for column in named_for(table, "fate", fatal_codes, _of_patients(table)):
        return Guess((column.name, fatal_codes(column)), "Its values say so.")
    return None


def codes_in_words(column: Column, part: str) -> tuple[str, ...]:
    """The values of a column that say in words that a row is of this kind."""
    meanings = _meanings(column, part)
    said = [level for level, meaning in meanings.items() if meaning]
    if part == "inpatient" and (said or False in meanings.values()):
        urgency = _meanings(column, "planned")
        if all(urgency[level] is not None for level in said):  # none is plainly Inpatient: Emergency is then a stay
            return tuple(level for level, meaning in meanings.items() if meaning is not False)
    return tuple(said)


def _guess(table: Table, part: str) -> Guess | None:
    read = [(_by_words if column.kind == CATEGORY else _by_numbers)(column, part) for column in _candidates(table)]
    if not (clues := [clue for clue in read if clue]):
        return None
    most = max(clue.signs for clue in clues)
    first, *others = (clue.value for clue in clues if clue.signs == most)
    if not most:
        return Guess((column_of(first), ()), "It may say so, but only you know what its values mean.")
    if all(np.array_equal(_marked(table, first), _marked(table, other)) for other in others):
        return Guess(first, "Its values say so.")
    return Guess((column_of(first), ()), f"It disagrees with '{column_of(others[0])}'. Choose one.")


def _of_patients(table: Table) -> Collection[str]:
    """The columns that cannot tell one stay from another."""
    return table.patient_columns if isinstance(table, JoinedTable) else ()


def _candidates(table: Table) -> Iterator[Column]:
    for name, column in table.columns.items():
        if name not in _of_patients(table) and column.kind != DATE and not ELSEWHERE.search(words(name)):
            yield column


def _by_numbers(column: Column, part: str) -> Clue | None:
    kind, said = DISTINCTIONS[part], words(column.name)
    bare = re.sub(rf"^(is|was) | ({STAY}|flag|ind|indicator|yn|y n)\b", "", said)
    if re.fullmatch(kind.yes, bare) and column.is_flag:
        return Clue(2, column.name)
    if re.fullmatch(kind.no, bare) and column.is_flag:
        return Clue(2, (column.name, ("0",)))
    if re.search(rf"\b{kind.yes}\b", said) and column.is_flag:
        return Clue(0, column.name)
    coded = re.fullmatch(kind.name, said) and 1 < len(column.labels.categories) <= MOST_LEVELS
    return Clue(0, column.name) if coded else None


def _by_words(column: Column, part: str) -> Clue | None:
    said, codes = words(column.name), codes_in_words(column, part)
    named = bool(re.fullmatch(DISTINCTIONS[part].name, said))
    if 0 < len(codes) < len(column.values.categories):
        about_stays = named or bool(re.fullmatch(ABOUT_STAYS, said))
        both_sides = {True, False} <= set(_meanings(column, part).values())
        return Clue(about_stays + both_sides, (column.name, codes))
    understood = {level for own in DISTINCTIONS for level, is_so in _meanings(column, own).items() if is_so is not None}
    unclear = 1 < len(column.values.categories) <= MOST_LEVELS and len(understood) < len(column.values.categories)
    return Clue(0, column.name) if named and unclear and not codes else None


def _by_length(table: Table, planned: Outcome | None, admitted: Floats, discharged: Floats) -> Guess | None:
    """Whatever it is called, a value whose rows never last a night, where the others do, may mark mere visits."""
    rows = np.arange(0, len(table), len(table) // GLANCE + 1)
    if planned:
        rows = rows[~_marked(table, planned)[rows]]
    brief = ~(discharged[rows] // DAY > admitted[rows] // DAY)
    if brief.sum() < FEWEST_VISITS:
        return None
    for column in _candidates(table):
        cells = column.values.codes[rows] if column.kind == CATEGORY else column.values[rows]
        levels, level = np.unique(cells, return_inverse=True)
        count = np.bincount(level)
        visits = ((count >= FEWEST_VISITS) & (np.bincount(level, brief) >= 0.98 * count))[level]
        is_length = column.kind != CATEGORY and not column.is_flag
        if len(levels) <= MOST_LEVELS and not is_length and 0 < visits.mean() < 1 and brief[~visits].mean() < 0.3:
            return Guess((column.name, ()), "The rows with one of its values never last a night.")
    return None


def _meanings(column: Column, part: str) -> dict[str, bool | None]:
    """For each value, whether it marks this kind, marks the others, or says neither."""
    if column.kind != CATEGORY or len(column.values.categories) > MOST_LEVELS:
        return {}
    kind, meanings = DISTINCTIONS[part], dict[str, bool | None]()
    for level in column.values.categories:
        yes = re.search(rf"\b{kind.yes}\b", said := words(level)) and not re.search(NOT + kind.yes, said)
        meanings[level] = True if yes else False if re.search(rf"\b{kind.no}\b", said) else None
    return meanings


def _marked(table: Table, value: Outcome) -> Flags:
    return has_code(table[column_of(value)], ["1"] if isinstance(value, str) else value[1])
