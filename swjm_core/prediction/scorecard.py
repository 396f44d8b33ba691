"""The headline results of validation and stability, which travel with a model into its file and its reports."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

STABLE = 0.8  # the share of subsamples that must select a variable for it to be called stable


class Grade(StrEnum):
    """How far one outcome's risks can be trusted, the worst first."""

    POOR = "Do not rely on it"
    LIMITED = "Use with caution"
    UNKNOWN = "Cannot be judged"
    GOOD = "Holds up"


def worst(grades: Iterable[Grade]) -> Grade | None:
    return min(grades, key=list(Grade).index, default=None)


class Metric(NamedTuple):
    """How one outcome's risks did at one time. None where the data could not say."""

    outcome: str
    time: float
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    brier: float | None
    brier_null: float | None
    observed: float | None
    predicted: float | None


class Scorecard(NamedTuple):
    validated_on: str = ""  # which patients, in words; empty if the model has not been validated
    verdict: str = ""
    metrics: tuple[Metric, ...] = ()
    subsamples: int = 0  # 0 if stability has not been checked
    selected: tuple[tuple[str, float], ...] = ()  # variables, with the share of subsamples that selected each
    grade: Grade | None = None  # the worst in the verdict
