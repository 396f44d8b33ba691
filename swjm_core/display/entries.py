"""A patient's values as the model reads them: known or not, and within the cohort's range or not."""

from typing import Any, NamedTuple

import pandas as pd

from swjm_core.cohort.cohort import MISSING_LEVEL
from swjm_core.tables.spelling import fold
from swjm_core.terms.inputs import Input


class Entry(NamedTuple):
    name: str
    text: str  # the value, or "unknown"
    unknown: bool
    outside: bool  # of the cohort's range
    remark: str  # on either of those two, else empty
    changed: bool = False  # from the baseline's value


def entry(variable: Input, value: Any) -> Entry:
    if pd.isna(value):
        return Entry(variable.name, "unknown", True, False, stand_in_text(variable))
    value = variable.value_of(value)
    outside = bool(variable.outside(value))
    remark = f"outside the cohort's range, {variable.range_text}" if outside else ""
    return Entry(variable.name, variable.text(value), False, outside, remark)


def stand_in_text(variable: Input) -> str:
    if fold(variable.stand_in) == MISSING_LEVEL:
        return "counted with the cohort's patients for whom it was missing"
    return f"taken as the cohort's typical value, {variable.text(variable.stand_in)}"
