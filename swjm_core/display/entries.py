"""A patient's values as the model reads them: known or not, and within the cohort's range or not."""

import re
from typing import Any, NamedTuple

import pandas as pd

from swjm_core.errors import InputError
from swjm_core.tables.spelling import EITHER, MISSING, MISSING_NUMBER, PLAIN, fold
from swjm_core.terms.inputs import Input


class Entry(NamedTuple):
    name: str
    text: str  # the value, or "unknown"
    unknown: bool
    outside: bool  # of the cohort's range
    remark: str  # on that, else empty
    changed: bool = False  # from the baseline's value


def entry(variable: Input, value: Any) -> Entry:
    if pd.isna(value) or (isinstance(value, str) and variable.unknown(pd.Series([value]))[0]):
        return Entry(variable.name, "unknown", True, False, "")
    value = variable.value_of(value)
    outside = bool(variable.outside(value))
    remark = f"outside the cohort's range, {variable.range_text}" if outside else ""
    return Entry(variable.name, variable.text(value), False, outside, remark)


def typed_number(name: str, text: str) -> float | None:
    """What somebody typed in the field of that name, with a decimal point or comma. None if it is not known.

    Anything but a plain number gets a question, because dropping a unit or a separator would change its meaning.
    """
    text = fold(text).replace("−", "-")
    if text in (*MISSING, *MISSING_NUMBER):
        return None
    if "," in text and re.fullmatch(EITHER, text):
        raise InputError(f"{name} is {text}. Is that {text.replace(',', '')} or {text.replace(',', '.')}?")
    if not re.fullmatch(PLAIN.format("[.,]"), text):
        raise InputError(f"{name} is “{text}”. Type the number alone, or leave it empty.")
    return float(text.replace(",", "."))


def typed_value(variable: Input, text: str) -> float | None:
    """As `typed_number`, with a question also about a value that is impossible or looks like another unit."""
    value = typed_number(variable.name, text)
    if questions := variable.questions(pd.Series([value], dtype=float)):
        raise InputError(questions[0])
    return value
