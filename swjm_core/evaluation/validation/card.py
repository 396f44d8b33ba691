"""A validation as it is kept on a model's scorecard: figures about whole groups, and nothing about a patient."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from swjm_core.prediction.scorecard import Metric, Rival, Validated, worst

if TYPE_CHECKING:
    from swjm_core.evaluation.validation.result import Validation

FIGURES = ("auc", "auc_low", "auc_high", "brier", "brier_null", "observed", "predicted", "slope", "intercept")


def card_of(result: Validation, kind: str) -> Validated:
    """With the verdict at the result's own horizon."""
    cohort, rows = result.cohort, result.patients[result.cohort.patient]
    counts = result.patients.sum(), cohort.readmission[rows].sum(), cohort.death[rows].sum()
    views = {result.start: result} | result.apart
    metrics = tuple(metric for view in views.values() for metric in _metrics(view, kind, result.verdict_times))
    card = Validated(result.sample, result.scored_on(kind), metrics=metrics, start=result.start)
    return with_verdict(card._replace(counts=tuple(map(int, counts))), result, kind, result.horizon)


def with_verdict(card: Validated, result: Validation, kind: str, time: float) -> Validated:
    verdict = result.verdict(kind, time)
    return card._replace(verdict=str(verdict), grade=worst(own.grade for own in verdict.findings))


def _metrics(view: Validation, kind: str, times: list[float]) -> Iterator[Metric]:
    rows, rivals = view.rows(kind), view.versus(times, kind)
    for row in rows[rows["time"].isin(times)].itertuples():
        _, grade, finding = view.finding(row.outcome, row.time, kind)
        beside = rivals[(rivals["outcome"] == row.outcome) & (rivals["time"] == row.time)]
        yield Metric(
            row.outcome,
            float(row.time),
            **{name: None if math.isnan(value := getattr(row, name)) else float(value) for name in FIGURES},
            discharges=view.start,
            grade=grade,
            finding=finding,
            caught=() if math.isnan(row.auc) else tuple(view.caught(row.outcome, row.time, kind)["caught"].round(3)),
            rivals=tuple(
                Rival(own.score, own.auc, own.difference, own.difference_low, own.difference_high)
                for own in beside.itertuples()
            ),
        )
