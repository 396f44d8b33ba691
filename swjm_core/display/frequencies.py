"""Risks as natural frequencies: so many of 100 patients. None is shown as impossible or certain."""

import math
from typing import NamedTuple

from swjm_core.display.wording import percent_text

EXPECTED = "expected_readmissions"


class Figure(NamedTuple):
    """One measure at one time, and its difference from the baseline's, with 95% limits. NaN where there is none."""

    value: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)


def in_hundred(risk: float) -> str:
    """Such as "34", "fewer than 1" or "more than 99"."""
    if not 0.01 <= risk <= 0.99:
        return "fewer than 1" if risk < 0.5 else "more than 99"
    return f"{100 * risk:.0f}"


def value_text(measure: str, value: float) -> str:
    """A risk in percent, or an expected number of readmissions."""
    if measure != EXPECTED or math.isnan(value):
        return percent_text(value)
    return "under 0.01" if value < 0.01 else f"{value:.2f}"


def interval_text(measure: str, figure: Figure) -> str:
    """Such as "30% to 38%". Empty where there is no interval."""
    if math.isnan(figure.low + figure.high):
        return ""
    low, high = value_text(measure, figure.low), value_text(measure, figure.high)
    return low if low == high else f"{low} to {high}"


def difference_text(measure: str, figure: Figure) -> str:
    """Such as "4.2 fewer in 100". Expected readmissions are per patient."""
    if math.isnan(figure.difference):
        return "n/a"
    if figure.difference == 0:
        return "no change"
    return _change(measure, figure.difference) + ("" if measure == EXPECTED else " in 100")


def difference_interval_text(measure: str, figure: Figure) -> str:
    """Such as "2.1 to 6.0 fewer", or "1.0 fewer to 0.4 more". Empty where there is no interval."""
    low, high = figure.difference_low, figure.difference_high
    if not high - low > 1e-12:
        return ""
    if low * high <= 0:
        return f"{_change(measure, low)} to {_change(measure, high)}"
    near, far = sorted((low, high), key=abs)
    sizes = _size(measure, near), _size(measure, far)
    return _change(measure, far) if sizes[0] == sizes[1] else f"{sizes[0]} to {_change(measure, far)}"


def _change(measure: str, difference: float) -> str:
    return f"{_size(measure, difference)} {'more' if difference > 0 else 'fewer'}"


def _size(measure: str, difference: float) -> str:
    if measure == EXPECTED:
        return value_text(measure, abs(difference))
    return "under 0.1" if abs(difference) < 0.001 else f"{100 * abs(difference):.1f}"


def percentile_text(percentile: float) -> str:
    """Where a risk lies among the cohort's. Empty where that is not known."""
    if math.isnan(percentile):
        return ""
    if percentile >= 50:
        return f"Higher than for {min(round(percentile), 99)}% of the cohort"
    return f"Lower than for {min(round(100 - percentile), 99)}% of the cohort"
