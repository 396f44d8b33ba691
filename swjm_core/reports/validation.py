"""The tables of the analysis report's section on validation."""

from typing import NamedTuple

import pandas as pd

from swjm_core.display.model_card import SAMPLE_TITLES, auc_text, metric_title, risk_text
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.scorecard import Metric, Rival, Scorecard, Validated


class ValidationTables(NamedTuple):
    metrics: dict[str, pd.DataFrame]  # by the discharges scored
    rivals: pd.DataFrame


def validation_tables(scorecard: Scorecard, estimate: Estimate) -> ValidationTables:
    """Every validation's row for one outcome and time stands beside the others'."""
    pairs = [(own, metric) for own in scorecard.validations for metric in own.metrics]
    metrics: dict[str, list[dict[str, str]]] = {metric.discharges: [] for _, metric in pairs}
    rivals = []
    for validated, metric in sorted(pairs, key=lambda pair: (pair[1].outcome == "death", pair[1].time)):
        front = _front(validated, metric, scorecard, estimate)
        metrics[metric.discharges].append(front | _scores(metric))
        if metric.discharges == validated.start:
            rivals += [front | _rival(rival) for rival in metric.rivals]
    return ValidationTables({name: pd.DataFrame(rows) for name, rows in metrics.items()}, pd.DataFrame(rivals))


def _front(validated: Validated, metric: Metric, scorecard: Scorecard, estimate: Estimate) -> dict[str, str]:
    front = {"Outcome": metric_title(metric, estimate)}
    if len(scorecard.validations) > 1:
        front["Patients"] = f"{scorecard.validations.index(validated) + 1}. {SAMPLE_TITLES[validated.sample]}"
    return front


def _scores(metric: Metric) -> dict[str, str]:
    def number(value: float | None, digits: int) -> str:
        return "n/a" if value is None else f"{value:z.{digits}f}"

    return {
        "AUC (95% interval)": auc_text(metric),
        "Brier score": number(metric.brier, 3),
        "Without variables": number(metric.brier_null, 3),
        "Observed": risk_text(metric.observed),
        "Predicted": risk_text(metric.predicted),
        "Slope": number(metric.slope, 2),
        "Intercept": number(metric.intercept, 2),
        "Verdict": metric.grade or "n/a",
    }


def _rival(rival: Rival) -> dict[str, str]:
    difference = f"{rival.difference:+.3f} ({rival.difference_low:+.3f} to {rival.difference_high:+.3f})"
    return {"Score": rival.name, "Its AUC": f"{rival.auc:.2f}", "The model's AUC less that (95% interval)": difference}
