"""The headline results of validation and stability, which travel with a model into its file and its reports."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from swjm_core.errors import require_choice
from swjm_core.models.catalog import OUTCOMES

STABLE = 0.8  # the share of subsamples that must select a variable for it to be called stable
HELD_OUT, OUTSIDE = "held out", "outside"
EVERY, FIRST, LATER = "every discharge", "first discharge", "later discharges"
CALLED = (0.0, 0.02, *(step / 20 for step in range(1, 21)))  # shares of the discharges, the highest risks first


class Grade(StrEnum):
    """How far one outcome's risks can be trusted, the worst first."""

    POOR = "Do not rely on it"
    LIMITED = "Use with caution"
    UNKNOWN = "Cannot be judged"
    GOOD = "Holds up"


def worst(grades: Iterable[Grade | None]) -> Grade | None:
    return min(filter(None, grades), key=list(Grade).index, default=None)


class Rival(NamedTuple):
    """An existing score on the same discharges. The difference is the model's AUC less the score's."""

    name: str
    auc: float
    difference: float
    difference_low: float
    difference_high: float


class Metric(NamedTuple):
    """How one outcome's risks did at one time, for one kind of discharge. None where the data could not say."""

    outcome: str
    time: float
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    brier: float | None
    brier_null: float | None
    observed: float | None
    predicted: float | None
    slope: float | None = None
    intercept: float | None = None
    discharges: str = FIRST
    grade: Grade | None = None  # None in a model of format 1, which was graded at one time only
    finding: str = ""  # the reasons for the grade
    caught: tuple[float, ...] = ()  # the share of the events among each share of `CALLED`
    rivals: tuple[Rival, ...] = ()

    def share_caught(self, share_called: float) -> float | None:
        """The share of the events that befell that share of the discharges, taking the highest risks first."""
        return float(np.interp(share_called, CALLED, self.caught)) if self.caught else None


class Validated(NamedTuple):
    """One validation."""

    sample: str  # HELD_OUT or OUTSIDE
    validated_on: str  # which patients, in words
    verdict: str = ""  # at the one time that it names
    grade: Grade | None = None  # the worst in that verdict
    metrics: tuple[Metric, ...] = ()
    start: str = FIRST  # or EVERY, whose metrics also give FIRST and LATER apart
    counts: tuple[int, ...] = ()  # the cohort's patients, readmissions and deaths

    def repeats(self, other: "Validated") -> bool:
        """Whether both scored the same discharges in the same way."""
        return (self.sample, self.start, self.counts) == (other.sample, other.start, other.counts)

    def at(self, time: float, readmitted: bool | None = None) -> list[Metric]:
        """Each outcome's metric at that time: after a readmission, before any, or by default for all that it scored."""
        wanted = self.start if readmitted is None else LATER if readmitted else FIRST
        return [own for own in self.metrics if own.discharges == wanted and math.isclose(own.time, time)]

    @property
    def graded_by_time(self) -> bool:
        return any(metric.grade for metric in self.metrics)


class Scorecard(NamedTuple):
    validations: tuple[Validated, ...] = ()  # held out, then outside cohorts in the order of their scoring
    subsamples: int = 0  # 0 if stability has not been checked
    selected: tuple[tuple[str, float], ...] = ()  # variables, with the share of subsamples that selected each

    @property
    def validated_on(self) -> str:
        """Which patients, in words. Empty if the model has not been validated."""
        return ", and on ".join(own.validated_on for own in self.validations)

    @property
    def verdict(self) -> str:
        """Each validation's verdict. Where there are several, each follows a line that names its patients."""
        if len(self.validations) == 1:
            return self.validations[0].verdict
        return "\n".join(f"On {own.validated_on}:\n{own.verdict}" for own in self.validations)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(metric for own in self.validations for metric in own.metrics)

    def grade_at(self, time: float, readmitted: bool | None = None) -> Grade | None:
        """The worst that any validation found for that time and those patients. None if none looked."""
        grades = [metric.grade for own in self.validations for metric in own.at(time, readmitted)]
        return worst([*grades, *(own.grade for own in self.validations if not own.graded_by_time)])

    def caught(self, outcome: str, time: float, share_called: float) -> float | None:
        """`Metric.share_caught` in the last validation that can tell, so an outside cohort's comes first."""
        metrics = (metric for own in reversed(self.validations) for metric in own.at(time))
        return next((own.share_caught(share_called) for own in metrics if own.outcome == outcome and own.caught), None)

    def beside(self, new: Validated) -> tuple[Validated, ...]:
        """The validations with one more. It replaces only an earlier run of itself."""
        if any(own.repeats(new) for own in self.validations):
            return tuple(new if own.repeats(new) else own for own in self.validations)
        return tuple(sorted([*self.validations, new], key=lambda own: own.sample != HELD_OUT))

    def to_record(self) -> dict[str, Any]:
        """As it stands in a saved model."""
        return _plain(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Scorecard":
        return cls(
            tuple(_validated(**fields) for fields in record["validations"]),
            int(record["subsamples"]),
            tuple((str(name), float(share)) for name, share in record["selected"]),
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Scorecard | Validated | Metric | Rival):
        return {name: _plain(part) for name, part in value._asdict().items()}
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    return value.name if isinstance(value, Grade) else value


def _validated(
    sample: str, validated_on: str, verdict: str, grade: Any, metrics: Any, start: str, counts: Any
) -> Validated:
    return Validated(
        require_choice("sample", sample, (HELD_OUT, OUTSIDE)),
        str(validated_on),
        str(verdict),
        grade and Grade[grade],
        tuple(_metric(**fields) for fields in metrics),
        require_choice("start", start, (FIRST, EVERY)),
        tuple(map(int, counts)),
    )


def _metric(
    outcome: str, time: float, discharges: str, grade: Any, finding: str, caught: Any, rivals: Any, **numbers: Any
) -> Metric:
    if len(caught) not in (0, len(CALLED)):
        raise ValueError
    return Metric(
        require_choice("outcome", outcome, OUTCOMES),
        float(time),
        **{name: None if value is None else float(value) for name, value in numbers.items()},
        discharges=require_choice("discharges", discharges, (EVERY, FIRST, LATER)),
        grade=grade and Grade[grade],
        finding=str(finding),
        caught=tuple(map(float, caught)),
        rivals=tuple(_rival(**fields) for fields in rivals),
    )


def _rival(name: str, **numbers: Any) -> Rival:
    return Rival(str(name), **{key: float(value) for key, value in numbers.items()})
