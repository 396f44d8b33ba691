"""Which rows are inpatient stays, and which stays planned or fatal. Words are understood; codes are asked about."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags
from swjm_core.cohort.fields import has_code
from swjm_core.cohort.guess.guess import Guess
from swjm_core.cohort.guess.names import named_for
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.kinds import Outcome, column_of
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Table

MOST_LEVELS = 30
STAY = r"(admission|admit|adm|stay|spell|episode|visit|encounter|hospitali[sz]ation)"
FATAL = r"^(patient )?(died|dead|death|deceased|expired)\b"
NOT = r"\b(non|not|no|un) ?"
# A column that says where the patient came from or went, or what happened at another time, does not say what a row is.
ELSEWHERE = re.compile(
    r"\b(source|from|origin|location|destination|disposition|disch\w*|referr\w+|follow ?up|next|prior|previous|past)\b"
)


class Distinction(NamedTuple):
    """How a file tells one kind of row from the others. Each is a pattern for lower-case words."""

    yes: str  # a value, or the name of a yes/no column, that marks this kind
    no: str  # one that marks the others
    name: str  # the name of a column that is there to tell them apart
    otherwise: bool  # what a row is if it is called neither


PLANNED = r"(ele[ck]ti\w+|planned|scheduled|booked|waiting list|day ?case|geplant|programm?[aé]\w*)"
INPATIENT = r"(in ?patients?|ip|imp|(voll)?station[aä]e?r)"
DISTINCTIONS = {
    "planned": Distinction(
        PLANNED,
        rf"({NOT}{PLANNED}|emergency|emer|urgent|urgente|notfall)",
        rf"{STAY} ?(type|method|meth|priority|urgency|category)( code| id)?|(type|method) of {STAY}|admimeth|urgency",
        False,
    ),
    "inpatient": Distinction(
        INPATIENT,
        rf"({NOT}{INPATIENT}|out ?patients?|ambulatory|ambulant|amb)",
        r"(encounter|visit|patient|contact|care) ?(class\w*|setting|concept)( code| id)?|(encounter|visit) type",
        True,
    ),
}


def guess_stay_kind(table: Table, part: str) -> Guess | None:
    """The column and codes for `part`, which is "planned" or "inpatient". None if no column bears on it."""
    readings = list(_readings(table, part))
    if not readings:
        return None
    surest = max(sure for sure, _ in readings)
    first, *others = (value for sure, value in readings if sure == surest)
    if not surest:
        return Guess((column_of(first), ()), "It may say so, but only you know what its values mean.")
    if all(np.array_equal(_marked(table, first), _marked(table, other)) for other in others):
        return Guess(first, "Its values say so.")
    return Guess((column_of(first), ()), f"It disagrees with '{column_of(others[0])}'. Choose one.")


def guess_fatal_stays(table: Table) -> Guess | None:
    """A column on how each stay ended, in which some values say that the patient died."""
    for column in named_for(table, "fate", lambda column: column.kind == CATEGORY, _of_patients(table)):
        levels = column.values.categories[:MOST_LEVELS]
        if codes := tuple(level for level in levels if re.search(FATAL, words(level))):
            return Guess((column.name, codes), "Its values say so.")
    return None


def _of_patients(table: Table) -> Collection[str]:
    """The columns that cannot tell one stay from another."""
    return table.patient_columns if isinstance(table, JoinedTable) else ()


def codes_in_words(column: Column, part: str) -> tuple[str, ...]:
    """The values of a column that say in words that a row is of this kind."""
    kind = DISTINCTIONS[part]
    meanings = _meanings(column, kind)
    unnamed_too = kind.otherwise and True not in meanings.values() and False in meanings.values()
    return tuple(level for level, meaning in meanings.items() if meaning or (unnamed_too and meaning is None))


def _readings(table: Table, part: str) -> Iterator[tuple[int, Outcome]]:
    """Each column that bears on the distinction, with how many signs show that it does: its name, and its values."""
    for name, column in table.columns.items():
        if name not in _of_patients(table) and column.kind != DATE and not ELSEWHERE.search(words(name)):
            yield from (_by_words if column.kind == CATEGORY else _by_numbers)(column, part)


def _by_numbers(column: Column, part: str) -> Iterator[tuple[int, Outcome]]:
    kind, said = DISTINCTIONS[part], words(column.name)
    bare = re.sub(rf"^(is|was) | ({STAY}|flag|ind|indicator|yn|y n)\b", "", said)
    if re.fullmatch(kind.yes, bare) and column.is_flag:
        yield 2, column.name
    elif re.fullmatch(kind.no, bare) and column.is_flag:
        yield 2, (column.name, ("0",))
    elif re.fullmatch(kind.name, said) and 1 < len(column.labels.categories) <= MOST_LEVELS:
        yield 0, column.name


def _by_words(column: Column, part: str) -> Iterator[tuple[int, Outcome]]:
    kind, said = DISTINCTIONS[part], words(column.name)
    meanings, named = set(_meanings(column, kind).values()), bool(re.fullmatch(kind.name, said))
    about_stays = named or bool(
        re.fullmatch(rf"({STAY} |patient )?(type|kind|class|priority|status|category|setting)", said)
    )
    codes = codes_in_words(column, part)
    if codes and len(codes) < len(column.values.categories) and (about_stays or True in meanings):
        yield about_stays + ({True, False} <= meanings), (column.name, codes)
    elif named and meanings == {None} and len(column.values.categories) > 1 and not _understood(column):
        yield 0, column.name


def _meanings(column: Column, kind: Distinction) -> dict[str, bool | None]:
    """For each value, whether it marks this kind, marks the others, or says neither."""
    if column.kind != CATEGORY or len(column.values.categories) > MOST_LEVELS:
        return {}
    meanings: dict[str, bool | None] = {}
    for level in column.values.categories:
        yes = re.search(rf"\b{kind.yes}\b", said := words(level)) and not re.search(NOT + kind.yes, said)
        meanings[level] = True if yes else False if re.search(rf"\b{kind.no}\b", said) else None
    return meanings


def _understood(column: Column) -> bool:
    """Whether its words make one distinction or the other."""
    return any(meaning is not None for kind in DISTINCTIONS.values() for meaning in _meanings(column, kind).values())


def _marked(table: Table, value: Outcome) -> Flags:
    return has_code(table[column_of(value)], ["1"] if isinstance(value, str) else value[1])
