"""A model in words, for somebody who never sees its cohort."""

from __future__ import annotations

from typing import TYPE_CHECKING

from swjm_core.display.horizons import duration_text, moment_text
from swjm_core.models.catalog import MODELS
from swjm_core.words import counted

if TYPE_CHECKING:
    from swjm_core.models.risks import History
    from swjm_core.prediction.estimate import Estimate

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


def history_text(history: History, unit: str | None) -> str:
    past = f"after {counted(history.readmissions, 'readmission')}" if history.readmissions else "with no readmission"
    return f"Alive at {moment_text(history.alive_at, unit)}, {past}"
