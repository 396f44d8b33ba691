"""A first guess at which table of an export is which, and at the columns of its long tables."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from swjm_core.arrays import by_code
from swjm_core.cohort.guess.names import ID_NAME, SERIAL, sureness
from swjm_core.cohort.guess.patient_id import PATIENT, guess_id, is_one_each
from swjm_core.cohort.guess.stay_dates import ENDS, guess_stay_dates
from swjm_core.cohort.hospital.export import Export
from swjm_core.cohort.ids import identify, positions_among
from swjm_core.cohort.kinds import Outcome
from swjm_core.errors import InputError
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.spelling import fold, matches, words
from swjm_core.tables.table import Table

TABLE_NAMES = {
    "stays": r"stays?|admissions?|encounters?|visits?|spells?|episodes?|hospitali[sz]ations?",
    "measurements": r"lab\w*|results?|measure\w*|observations?|tests?|bloods?|pathology",
    "codes": r"diag\w*|dx|codes?|conditions?|icd\w*|problems?",
    "patients": r"patients?|persons?|people|demograph\w*",
}
STAY_ID = rf"(stay|spell|episode|visit|encounter|enc|admission|adm|hadm|case)( occurrence)? ?{SERIAL}?"
TIME = r".*\b(date|time|datetime|dt|dttm|days?|weeks?|months?|years?|when|taken|drawn|collected|sampled|recorded)\b.*"
TESTS = r"(test|lab|analyte|item|measure\w*|parameter|component|assay|observation|variable|investigation)"
DIAGNOSIS = r"(.* )?(icd ?\d*( ?cm)?|diagnos[ie]s|diag|dx)( code)?( ?\d+)?"
# For each part, the surest pattern first.
COLUMN_NAMES = {
    "codes": {
        "version": [r"(icd|code) (version|type|system|revision)|version|system|vocabulary"],
        "code": [DIAGNOSIS, r"(.* )?code", r"condition|problem|event|disease"],
        "description": [r".*\b(desc\w*|title|label|term|text)\b.*|(diagnosis|code|condition) name"],
        "stay": [STAY_ID],
    },
    "measurements": {
        "unit": [r"(.* )?(units?|\w*uom)( of measure\w*)?"],
        "value": [
            r"value ?num\w*|.*\bnumeric\b.*|.*\bas number",
            r"((test|lab) )?(result|value|val)( value)?",
            r"reading",
        ],
        "test": [rf"{TESTS} name", rf"(lab )?{TESTS} ?(code|id|type)?", r"loinc( code)?|code|name"],
        "description": [r".*\b(desc\w*|title|label)\b.*"],
    },
}
NEEDED = {"codes": ("code",), "measurements": ("test", "value")}
ICD = r"[A-Za-z]\d[\dA-Za-z](\.?[\dA-Za-z]{1,4})?"
HOSPITAL = r"(hospital|site|facility|provider|trust|care site)( name| code| id)?"
EMERGENCY_VISIT = r"(ed|er|a e|emer|emergency( department| room| dept)?)( visit| attendance)?"
MOST_HOSPITALS = 500


def propose_tables(export: Export, given: Mapping[str, str | None]) -> dict[str, str | None]:
    """A table's name for each part that one suits, beside those `given`. Contents qualify a table; names rank it."""
    heads = {}
    for name, table in export.items():
        try:
            heads[name] = table.head
        except InputError:  # a read-me, an empty sheet
            if name in given.values() or len(export) == 1:
                raise
    parts = dict(given)

    def choose(part: str, fits: list[str]) -> None:
        free = [name for name in fits if name not in parts.values()]
        if free and part not in parts:
            parts[part] = min(free, key=lambda name: -_name_rank(part, name))

    choose("stays", [name for name, head in heads.items() if _has_stays(name, head)])
    for part in ("measurements", "codes"):
        choose(part, [name for name, head in heads.items() if _is_long(part, name, head)])
    widest = sorted(heads, key=lambda name: -len(heads[name].columns))
    choose("stays", sorted(widest, key=lambda name: _has_a_row_each(heads[name])))
    choose("patients", [name for name in widest if _has_a_row_each(heads[name])])
    return parts


def _name_rank(part: str, name: str) -> int:
    """1 for a table that is named for this part, -1 if for another, and else 0."""
    named = [own for own, pattern in TABLE_NAMES.items() if re.search(rf"\b({pattern})\b", words(name))]
    return 1 if part in named else -bool(named)


def _has_stays(name: str, head: Table) -> bool:
    ends = [guess.value for part, guess in guess_stay_dates(head, {}).items() if part in ENDS]
    plainly = len(ends) == 2 and all(end and sureness(part, end) > 1 for part, end in zip(ENDS, ends, strict=True))
    return plainly or (len(ends) == 2 and _name_rank("stays", name) >= 0)


def _is_long(part: str, name: str, head: Table) -> bool:
    if _has_stays(name, head) and _name_rank(part, name) <= 0:
        return False
    found = propose_columns(part, head)
    placed = {"date", "stay"} & set(found) or _name_rank(part, name) > 0
    return bool(placed) and set(NEEDED[part]) <= set(found) and (len(head.columns) <= 8 or _name_rank(part, name) > 0)


def _has_a_row_each(head: Table) -> bool:
    guess = guess_id(head)
    return bool(guess and guess.value and is_one_each(head[guess.value]))


def propose_columns(part: str, head: Table, main_id: Column | None = None) -> dict[str, str]:
    """The column for each part of a long table that has one. `main_id` is the patient id of the main table."""
    found: dict[str, str] = {}
    free = dict(head.columns)

    def take(role: str, column: Column | None) -> None:
        if column and role not in found:
            found[role] = free.pop(column.name).name

    for role, patterns in COLUMN_NAMES[part].items():
        for pattern in patterns:
            take(role, next((one for one in free.values() if one.kind != DATE and _named(one, pattern)), None))
    if part == "codes":
        take("code", next(filter(_holds_icd, free.values()), None))
    dates = [one for one in free.values() if one.kind == DATE and not sureness("birth_date", one.name)]
    take("date", next(iter(dates), None))
    take("date", next((one for one in free.values() if one.kind == NUMBER and _named(one, TIME)), None))
    if main_id:
        take("id", head.find(main_id.name) if main_id.name not in found.values() else None)
        take("id", _same_ids(main_id, free))
    return found


def _named(column: Column, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, words(column.name)))


def _holds_icd(column: Column) -> bool:
    """By its cells alone, though an id like P001 has the shape of a code too."""
    if column.kind != CATEGORY or ID_NAME.search(said := words(column.name)) or PATIENT.fullmatch(said):
        return False
    return bool(matches(column.values.categories, ICD).mean() > 0.8)


def _same_ids(main_id: Column, columns: Mapping[str, Column]) -> Column | None:
    """The column that is named like a patient id, or else the one that mostly holds the main table's ids."""
    guess = guess_id(Table(columns, np.arange(0))) if columns else None
    if guess and guess.value:
        return columns[guess.value]
    known = identify(main_id)[1]
    return next((one for one in columns.values() if one.kind != DATE and _share_among(one, known) > 0.5), None)


def _share_among(column: Column, known: pd.Index) -> float:
    own, ids = identify(column)
    return float(by_code(positions_among(ids, known) >= 0, own, False).mean())


def propose_stay_id(stays: Table, key: Column) -> str | None:
    """The column of the stays that a long table's `key` refers to."""
    if same := stays.find(key.name):
        return same.name
    named = [one for one in stays.columns.values() if _named(one, rf"{STAY_ID}|id") and one.kind != DATE]
    return next((one.name for one in named if _share_among(key, identify(one)[1]) > 0.5), None)


def propose_hospital(stays: Table) -> str | None:
    named = (one for one in stays.columns.values() if _named(one, HOSPITAL) and not is_one_each(one))
    return next((one.name for one in named if 1 < len(one.labels.categories) <= MOST_HOSPITALS), None)


def propose_emergency(stays: Table, inpatient: Outcome | None) -> Outcome | None:
    """Of the values that tell stays from other visits, those that name the emergency department."""
    if not isinstance(inpatient, tuple):
        return None
    column, of_stays = stays[inpatient[0]], set(map(fold, inpatient[1]))
    others = [level for level in column.labels.categories if fold(level) not in of_stays]
    codes = tuple(level for level in others if re.fullmatch(EMERGENCY_VISIT, words(level)))
    return (column.name, codes) if codes else None


def diagnosis_columns(stays: Table) -> list[Column]:
    return [column for column in stays.columns.values() if _named(column, DIAGNOSIS)]
