"""A validation as it is kept on a model's scorecard: figures about whole groups, and nothing about a patient."""

import math
from typing import Any

import pandas as pd

from swjm_core.evaluation.validation.verdict import Finding, Verdict
from swjm_core.prediction.scorecard import Metric, Rival, Validated, worst

FIGURES = ("auc", "auc_low", "auc_high", "brier", "brier_null", "observed", "predicted", "slope", "intercept")


def metric_of(row: Any, discharges: str, finding: Finding, caught: pd.DataFrame, rivals: pd.DataFrame) -> Metric:
    """From a row of `Validation.scores`, and its `caught` and `versus` tables."""
    return Metric(
        row.outcome,
        float(row.time),
        **{name: None if math.isnan(value := getattr(row, name)) else float(value) for name in FIGURES},
        discharges=discharges,
        grade=finding.grade,
        finding=finding.text,
        caught=tuple(round(share, 3) for share in caught["caught"]),
        rivals=tuple(
            Rival(own.score, own.auc, own.difference, own.difference_low, own.difference_high)
            for own in rivals.itertuples()
            if (own.outcome, own.time) == (row.outcome, row.time)
        ),
    )


def with_verdict(card: Validated, verdict: Verdict) -> Validated:
    return card._replace(verdict=str(verdict), grade=worst(own.grade for own in verdict.findings))
