"""Which of a list's columns holds each variable, and which say who the patient is and where to find them."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import pandas as pd

from swjm_core.errors import InputError
from swjm_core.tables.column import Column
from swjm_core.tables.spelling import fold, words
from swjm_core.tables.table import Table
from swjm_core.terms.inputs import Input
from swjm_core.ward.cells import read_cells
from swjm_core.words import listed

BRACKETS = re.compile(r"[(\[].*?[)\]]")
ALIKE = 0.75  # as `SequenceMatcher` measures two names
# In the order in which they are shown.
CARRIED = (
    r"(patient |full |first |given |last |family |sur|fore)?name|patient|first|last",
    r"(hospital|nhs|chi|medical record|unit) (number|no)|mrn",
    r"(current )?(ward|bay|room|bed)( (name|number|no|id))?",
    r"(\w+ )?((tele)?phone|mobile|tel)( (number|no))?",
)


class Match(NamedTuple):
    column: str | None  # None: the variable is unknown for everybody
    guessed: bool = False  # the column has another name, and the user did not choose it
    perhaps: str | None = None  # a column that might be it, though not surely enough to use unasked


def match_columns(inputs: Sequence[Input], table: Table, given: Mapping[str, str | None]) -> dict[str, Match]:
    """By variable. A column of another name is used unasked only if it alone fits, in name and in values."""
    names = {fold(variable.name): variable.name for variable in inputs}
    if strangers := [name for name in given if fold(name) not in names]:
        raise InputError(f"The model does not use {listed(strangers)}. It uses {listed(names.values(), 40)}.")
    found = {own.name: Match(column.name) for own in inputs if (column := table.find(own.name))}
    found |= {names[fold(name)]: Match(column and table[column].name) for name, column in given.items()}
    taken = {match.column for match in found.values()}
    free = [column for name, column in table.columns.items() if name not in taken]
    named = {own.name: [one for one in free if _same_name(own, one.name)] for own in inputs if own.name not in found}
    claims = [column.name for columns in named.values() for column in columns]
    for variable in (own for own in inputs if own.name in named):
        columns = named[variable.name]
        if len(columns) == 1 and claims.count(columns[0].name) == 1 and _values_fit(variable, columns[0]):
            found[variable.name] = Match(columns[0].name, guessed=True)
        else:
            others = [one for one in free if one.name not in claims and _resembles(variable.name, one.name)]
            found[variable.name] = Match(None, perhaps=next((one.name for one in [*columns, *others]), None))
    return {own.name: found[own.name] for own in inputs}


def _same_name(variable: Input, header: str) -> bool:
    """The same words, where at most one of the two has a unit. A category's levels can vouch for its first words."""
    own, theirs = _bare(variable.name), _bare(header)
    if _letters(header) == _letters(variable.name):
        return True
    if not theirs or (BRACKETS.search(header) and BRACKETS.search(variable.name)):
        return False
    return "".join(own) == "".join(theirs) or (variable.is_text and own[: len(theirs)] == theirs)


def _values_fit(variable: Input, column: Column) -> bool:
    """Whether most cells are such as the cohort had. In another unit, or about something else, they are not."""
    cells = read_cells(variable, column)
    known = ~pd.isna(cells.values)
    fitting = known & ~variable.outside(cells.values)
    return bool(fitting.sum() >= 0.5 * (known | cells.unreadable).sum())


def _resembles(name: str, header: str) -> bool:
    own, theirs = _bare(name), _bare(header)
    initials = "".join(word[0] for word in own)
    within = bool(own and theirs) and (set(own) <= set(theirs) or set(theirs) <= set(own))
    spelt_alike = SequenceMatcher(None, " ".join(own), " ".join(theirs)).ratio() >= ALIKE
    return within or spelt_alike or (len(initials) > 1 and "".join(theirs) == initials)


def _bare(name: str) -> list[str]:
    return words(BRACKETS.sub(" ", name)).split()


def _letters(name: str) -> str:
    return re.sub(r"[^\w<>≤≥%+]|_", "", name.lower())


def usual_carried(names: Collection[str]) -> list[str]:
    """The columns that are named like a patient's name, number, place or telephone."""
    return [name for pattern in CARRIED for name in names if re.fullmatch(pattern, words(name))]
