"""A model in words, for somebody who never sees its cohort."""

from swjm_core.display.horizons import duration_text, horizons
from swjm_core.display.wording import percent_text
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.scorecard import STABLE, Metric
from swjm_core.words import counted, named

ASSOCIATIONS = (
    "These are associations, not the effect of a treatment: changing a value shows how such patients differed, "
    "not what changing it in this patient would do."
)
CAVEATS = (
    ASSOCIATIONS,
    "This is a research tool, not a medical device. It does not replace clinical judgement.",
    "The readmission risk is not an official 30-day readmission rate: it counts readmissions as this cohort "
    "recorded them.",
)
NOT_VALIDATED = "This model has not been validated: nobody has checked its risks on patients it was not fitted to."


def cohort_text(estimate: Estimate) -> str:
    """The model and its cohort, in brief."""
    cohort = estimate.description
    readmissions = counted(cohort.n_readmissions, "first readmission" if cohort.first_event_only else "readmission")
    unit = "" if cohort.time_unit else " Whether these are days, months or years was not recorded."
    return (
        f"{MODELS[estimate.model].title}, fitted to {counted(cohort.n_patients, 'patient')} with {readmissions} and "
        f"{counted(cohort.n_deaths, 'death')}, followed for a median of "
        f"{duration_text(cohort.median_follow_up, cohort.time_unit)}.{unit}"
    )


def validation_text(estimate: Estimate) -> str:
    """A line on how it was validated, then one for each finding."""
    card = estimate.scorecard
    if not card.validated_on:
        return NOT_VALIDATED
    return f"Validated on {card.validated_on.rstrip('.')}.\n{card.verdict}".strip()


def metric_rows(estimate: Estimate, horizon: float) -> list[list[str]]:
    """Validation at that horizon, or else at the times it had: outcome, AUC, and predicted and observed risk."""
    metrics, unit = estimate.scorecard.metrics, estimate.time_unit
    names, rows = horizons(estimate.follow_up, unit), []
    for metric in [own for own in metrics if own.time == horizon] or metrics:
        title = f"{metric.outcome.capitalize()}, {names.get(metric.time) or duration_text(metric.time, unit)}"
        rows.append([title, auc_text(metric), risk_text(metric.predicted), risk_text(metric.observed)])
    return rows


def auc_text(metric: Metric) -> str:
    auc = "n/a" if metric.auc is None else f"{metric.auc:.2f}"
    if metric.auc_low is None or metric.auc_high is None:
        return auc
    return f"{auc} ({metric.auc_low:.2f} to {metric.auc_high:.2f})"


def risk_text(risk: float | None) -> str:
    return "n/a" if risk is None else percent_text(risk)


def stability_text(estimate: Estimate) -> str:
    """Which of its variables are less than stable. Empty if that was not checked."""
    card = estimate.scorecard
    if not card.subsamples or not estimate.variables:
        return ""
    shares = dict(card.selected)
    lead = f"In {card.subsamples:,} refits on parts of the cohort,"
    if shaky := [name for name in estimate.variables if shares.get(name, 0) < STABLE]:
        return f"{lead} these variables were chosen less than {STABLE:.0%} of the time: {named(shaky)}."
    return f"{lead} every variable here was chosen at least {STABLE:.0%} of the time."
