"""How well a model did, as HTML in the style of `forecast_html`."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from swjm_core.display.forecast_html import fine, table
from swjm_core.display.horizons import duration_text, horizons
from swjm_core.display.wording import percent_text
from swjm_core.words import named

if TYPE_CHECKING:
    from swjm_core.prediction.estimate import Estimate
    from swjm_core.prediction.scorecard import Metric

STEADY = 0.6  # the share of subsamples that must select a variable
AUC = "AUC: how often a patient with the outcome was given a higher risk than one without. 0.5 is chance, 1 is perfect."


def scorecard_table(estimate: Estimate, horizon: float) -> str:
    """Validation at that horizon, or else at the times it had, and stability. Empty if neither was run."""
    card, unit = estimate.scorecard, estimate.time_unit
    names = horizons(estimate.follow_up, unit)
    rows = [
        [f"{m.outcome.capitalize()}, {escape(names.get(m.time) or duration_text(m.time, unit))}", *_cells(m)]
        for m in [m for m in card.metrics if m.time == horizon] or card.metrics
    ]
    metrics = (
        table(["Outcome", "Tells patients apart (AUC)", "Predicted", "Happened"], rows) + fine(AUC) if rows else ""
    )
    return metrics + fine(escape(_stability(estimate)))


def _cells(metric: Metric) -> list[str]:
    auc = "n/a" if metric.auc is None else f"{metric.auc:.2f}"
    if metric.auc_low is not None and metric.auc_high is not None:
        auc += f" ({metric.auc_low:.2f} to {metric.auc_high:.2f})"
    return [auc, *("n/a" if risk is None else percent_text(risk) for risk in (metric.predicted, metric.observed))]


def _stability(estimate: Estimate) -> str:
    card = estimate.scorecard
    if not card.subsamples or not estimate.variables:
        return ""
    shares = dict(card.selected)
    shaky = [name for name in estimate.variables if shares.get(name, 0) < STEADY]
    lead = f"In {card.subsamples:,} refits on parts of the cohort,"
    if shaky:
        return f"{lead} these variables were chosen less than {STEADY:.0%} of the time: {named(shaky)}."
    return f"{lead} every variable here was chosen at least {STEADY:.0%} of the time."
