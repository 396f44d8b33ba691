"""What raises each patient's risk most, in the words that a colleague would use."""

import re

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import MISSING_LEVEL
from swjm_core.display.wording import ratio_text
from swjm_core.tables.spelling import fold, words
from swjm_core.terms.inputs import Input, Measurement
from swjm_core.words import counted, number_text

DRIVERS = 3
STEPS = 20
LEAST_DRIVER = np.log(1.05)
WITH_UNIT = re.compile(r"(?P<name>.+?) *\((?P<unit>[^()]*(/|%|\b(years|days|mmHg|bpm|ms|kg|cm|mg|g|fL)\b)[^()]*)\)")
# These may mark a risk, but they are no reason to give for phoning somebody.
NEVER_A_REASON = re.compile(r"\b(ethnic\w*|race|racial|religio\w*|nationality)\b")


def is_never_a_reason(name: str) -> bool:
    return bool(NEVER_A_REASON.search(words(name)))


def drivers(inputs: list[Input], values: pd.DataFrame, readmissions: Floats, logs: Floats) -> list[str]:
    """`logs` is (patients, inputs and then the history) log ratios. An unknown value is never a driver."""
    silent = [values[own.name].isna().to_numpy() | is_never_a_reason(own.name) for own in inputs]
    logs = np.where(np.column_stack([*silent, ~(readmissions > 0)]), 0, logs)
    top = np.argsort(-logs, axis=1, kind="stable")[:, :DRIVERS]
    texts = np.full(top.shape, "", dtype=object)
    for k, variable in enumerate([*inputs, None]):
        rows, places = np.nonzero((top == k) & (logs[:, [k]] >= LEAST_DRIVER))
        codes, distinct = pd.factorize((values[variable.name].to_numpy() if variable else readmissions)[rows])
        phrases = [phrase(variable, one) if variable else _history(one) for one in distinct]
        sizes, ratios = pd.factorize(np.exp(logs[rows, k].clip(max=200)).round(2))
        factors = [f" (×{ratio_text(ratio)})" for ratio in ratios]
        texts[rows, places] = np.array(phrases, object)[codes] + np.array(factors, object)[sizes]
    return ["; ".join(filter(None, row)) for row in texts.tolist()]


def _history(readmissions: float) -> str:
    return f"{counted(int(readmissions), 'readmission')} so far"


def phrase(variable: Input, value: float | str) -> str:
    """Such as 'Age: 78 years', 'Sodium: 128', 'COPD', 'No beta blocker' or 'Smoking: Current'."""
    name = _spoken(variable.name)
    if isinstance(value, str):
        return f"{name} not recorded" if fold(value) == MISSING_LEVEL else f"{name}: {value}"
    if variable.choices:
        return name if value else f"No {name[0].lower() + name[1:] if name[1:2].islower() else name}"
    number = number_text(round(value, _decimals(variable)), 6)
    if parts := WITH_UNIT.fullmatch(name):
        return f"{parts['name']}: {number}{'' if parts['unit'] == '%' else ' '}{parts['unit']}"
    return f"{name}: {number}"


def _spoken(name: str) -> str:
    """length_of_stay becomes 'Length of stay', and eGFR stays as it is."""
    name = " ".join(name.replace("_", " ").split()) or name
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def _decimals(variable: Input) -> int:
    """Enough to tell `STEPS` values apart across the cohort's range."""
    if not isinstance(variable, Measurement) or variable.whole:
        return 0
    width = variable.high - variable.low
    return max(0, int(np.ceil(np.log10(STEPS / width)))) if width > 0 else 2
