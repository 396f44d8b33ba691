"""The headline results of validation and stability, which travel with a model into its file and its reports."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from swjm_core.errors import require_choice
from swjm_core.models.catalog import OUTCOMES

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

    def to_record(self) -> dict[str, Any]:
        """As it stands in a saved model."""
        metrics = [metric._asdict() for metric in self.metrics]
        return self._asdict() | {"metrics": metrics, "grade": self.grade and self.grade.name}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Scorecard":
        def metric(outcome: str, time: float, **values: Any) -> Metric:
            numbers = {name: None if value is None else float(value) for name, value in values.items()}
            return Metric(require_choice("outcome", outcome, OUTCOMES), float(time), **numbers)

        return cls(
            str(record["validated_on"]),
            str(record["verdict"]),
            tuple(metric(**fields) for fields in record["metrics"]),
            int(record["subsamples"]),
            tuple((str(name), float(share)) for name, share in record["selected"]),
            record["grade"] and Grade[record["grade"]],
        )
