"""A model in words, for somebody who never sees its cohort."""

from typing import NamedTuple

from swjm_core.display.horizons import duration_text, horizons
from swjm_core.display.wording import percent_text
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.scorecard import HELD_OUT, LATER, OUTSIDE, STABLE, Grade, Metric, Validated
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
SAMPLE_TITLES = {HELD_OUT: "Held out", OUTSIDE: "Outside cohort"}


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


def validation_text(estimate: Estimate, horizon: float | None = None, readmitted: bool | None = None) -> str:
    """For each validation, a line on its patients and then one for each finding.

    The findings are those at the `horizon`, for patients who have been `readmitted` or not. See `Validated.at`.
    """
    lines = []
    for validated in estimate.scorecard.validations:
        lines.append(f"Validated on {validated.validated_on.rstrip('.')}.")
        lines += _findings(validated, estimate, horizon, readmitted)
    return "\n".join(lines) or NOT_VALIDATED


def _findings(validated: Validated, estimate: Estimate, horizon: float | None, readmitted: bool | None) -> list[str]:
    if horizon is None or not validated.graded_by_time:
        return validated.verdict.splitlines()
    if metrics := validated.at(horizon, readmitted):
        return [f"{metric_title(own, estimate)}: {str(own.grade).lower()}. {own.finding}" for own in metrics]
    unchecked = "after a readmission" if validated.at(horizon) else f"over {time_name(horizon, estimate)}"
    return [f"That did not check the risks {unchecked}."]


class Judgement(NamedTuple):
    """What one validation found for one outcome at one time."""

    sample: str  # its title
    grade: Grade | None  # None if it did not look
    text: str  # such as "Holds up", or "Not checked for this time"
    metric: Metric | None


def judgements(estimate: Estimate, outcome: str, time: float, readmitted: bool | None = None) -> list[Judgement]:
    """One for each validation, for patients who have been `readmitted` or not. See `Validated.at`."""
    found = []
    for validated in estimate.scorecard.validations:
        metric = next((own for own in validated.at(time, readmitted) if own.outcome == outcome), None)
        if metric and metric.grade:
            grade, text = metric.grade, str(metric.grade)
        elif readmitted and not any(own.discharges == LATER for own in validated.metrics):
            grade, text = None, "Not checked after a readmission"
        elif validated.grade and not validated.graded_by_time:
            grade, text = validated.grade, f"{validated.grade}, as judged at one time only"
        else:
            grade, text = None, "Not checked for this time"
        found.append(Judgement(SAMPLE_TITLES[validated.sample], grade, text, metric))
    return found


def metric_text(metric: Metric) -> str:
    """Such as "AUC 0.71 (0.66 to 0.76). Predicted 15%, happened 16%."."""
    return f"AUC {auc_text(metric)}. Predicted {risk_text(metric.predicted)}, happened {risk_text(metric.observed)}."


def metric_title(metric: Metric, estimate: Estimate) -> str:
    """Such as "Death, 1 year"."""
    return f"{metric.outcome.capitalize()}, {time_name(metric.time, estimate)}"


def time_name(time: float, estimate: Estimate) -> str:
    return horizons(estimate.follow_up, estimate.time_unit).get(time) or duration_text(time, estimate.time_unit)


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
