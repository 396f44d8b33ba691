"""Columns that say who or which, not what: names, places, staff, and the numbers of rows and records."""

import re

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.guess.names import ID_NAME, SERIAL, STAFF
from swjm_core.cohort.screening.leaks import ENOUGH, GLANCE, numbers
from swjm_core.tables.column import CATEGORY, Column
from swjm_core.tables.spelling import words

MOST_LEVELS = 50
PERSONAL = re.compile(
    r"\b((sur|fore|first|last|given|family|middle|birth|nick|full|patient) ?name|maiden|initials|address|street"
    r"|(tele)?phone|mobile (no|number)|e ?mail|zip ?(code|\d)?|post(al)? ?code|plz|dob|passport|licen[cs]e|birthplace"
    r"|latitude|longitude|eastings?|northings?|coord(inate)?s?|geo ?[xy]|lsoa\w*|census tract|next of kin)\b"
    r"|^(\w+ )?(lat|lon|lng|long|first|last|drivers)$"
)
CLINICIAN = re.compile(rf"(\w+ing |responsible |named |lead |primary )?{STAFF}( {STAFF})?( {SERIAL}| name)?")
NUMBERED = re.compile(rf"\w {SERIAL}$")
ROW_NUMBER = re.compile(r"unnamed \d+|column 1|(row|line|obs)( ?(no|nr|num|number|names?))?")
# Cells that point to a person under any heading: a postcode, an e-mail address, a title and a name.
PERSONAL_CELL = re.compile(r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|\S+@\S+\.\w+|(Dr|Prof|Mr|Mrs|Ms|Miss)\.? \w.*")


def identifies(column: Column, patient: Ints) -> str:
    """Why the column is an identifier, or ''. `patient` is each table row's."""
    said = words(column.name)
    if ID_NAME.search(said):
        return "is named like an identifier"
    glance, who = numbers(column, np.arange(min(GLANCE, len(patient)))), patient[:GLANCE]
    filled = ~np.isnan(glance)
    levels, patients = len(pd.unique(glance[filled])), len(pd.unique(who[filled]))
    one_each = levels > patients / 2
    if not column.is_flag:
        if PERSONAL.search(said) or (re.search(r"name\b", said) and levels > min(20, patients / 2)):
            return "could identify a patient"
        if CLINICIAN.fullmatch(said):
            return "identifies a clinician"
    if column.kind == CATEGORY:
        return _by_text(column.values.categories, one_each)
    if levels < ENOUGH or (glance[filled] % 1).any():
        return ""
    if ROW_NUMBER.fullmatch(said) or _numbers_rows(column.values, patient, levels >= patients):
        return "numbers the rows"
    if NUMBERED.search(said) and levels >= patients:
        return "is named like an identifier"
    if np.nanmin(glance) >= 1e7 and levels >= patients and (glance % 10 > 0).any():
        return "holds long whole numbers, like an identifier or a date"
    return ""


def _by_text(levels: pd.Index, one_each: bool) -> str:
    if len(levels) > MOST_LEVELS or (len(levels) > 10 and one_each):
        return f"has {len(levels):,} different values, like an identifier or free text"
    personal = sum(bool(PERSONAL_CELL.fullmatch(level)) for level in levels) > len(levels) / 2
    return "could identify a person" if personal else ""


def _numbers_rows(values: Floats, patient: Ints, one_each: bool) -> bool:
    """Whether each row or patient has its own whole number, and those run up the file or leave few gaps."""
    if not one_each:
        return False
    found = pd.unique(values[~np.isnan(values)])
    if len(found) < 30 or len(found) not in (len(values), len(pd.unique(patient))):
        return False
    return bool(np.ptp(found) < 1.5 * len(found) or (np.diff(found) > 0).all())
