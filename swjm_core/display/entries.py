"""A patient's values as the model reads them: known or not, and within the cohort's range or not."""

from typing import Any, NamedTuple

import pandas as pd

from swjm_core.data.encoding import MISSING_LEVEL, Categorical, Numeric, Variable
from swjm_core.data.spelling import YES_NO, fold
from swjm_core.display.wording import number_text

FLAG = {0: "No", 1: "Yes"}


class Entry(NamedTuple):
    name: str
    text: str  # the value, or "unknown"
    unknown: bool
    outside: bool  # of the cohort's range
    remark: str  # on either of those two, else empty
    changed: bool = False  # from the baseline's value


def entry(variable: Variable, value: Any) -> Entry:
    if pd.isna(value):
        return Entry(variable.name, "unknown", True, False, stand_in_text(variable))
    if isinstance(variable, Categorical):
        return Entry(variable.name, variable.level_of(value), False, False, "")
    number = float(YES_NO.get(fold(value), value) if isinstance(value, str) else value)
    outside = not variable.low <= number <= variable.high
    remark = f"outside the cohort's range, {range_text(variable)}" if outside else ""
    return Entry(variable.name, as_text(variable, number), False, outside, remark)


def as_text(variable: Variable, value: Any) -> str:
    if isinstance(variable, Categorical):
        return str(value)
    return FLAG[value] if variable.is_flag and value in FLAG else number_text(value, 6)


def stand_in(variable: Variable) -> Any:
    """What the model uses in place of an unknown value."""
    return variable.level_of(None) if isinstance(variable, Categorical) else variable.typical


def stand_in_text(variable: Variable) -> str:
    if isinstance(variable, Categorical) and fold(stand_in(variable)) == MISSING_LEVEL:
        return "counted with the cohort's patients for whom it was missing"
    return f"taken as the cohort's typical value, {as_text(variable, stand_in(variable))}"


def range_text(variable: Numeric) -> str:
    return f"{number_text(variable.low, 6)} to {number_text(variable.high, 6)}"
