"""The headline results of validation and stability, which travel with a model into its file and its reports."""

from typing import NamedTuple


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
