"""A model in words, for somebody who never sees its cohort."""

from __future__ import annotations

from typing import TYPE_CHECKING

from swjm_core.data.notes import counted
from swjm_core.display.horizons import duration_text, moment_text
from swjm_core.models.catalog import MODELS

if TYPE_CHECKING:
    from swjm_core import Estimate, History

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
    """The model and its cohort, in a sentence."""
    cohort = estimate.description
    readmissions = counted(cohort.n_readmissions, "first readmission" if cohort.first_event_only else "readmission")
    return (
        f"{MODELS[estimate.model].title}, fitted to {counted(cohort.n_patients, 'patient')} with {readmissions} and "
        f"{counted(cohort.n_deaths, 'death')}, followed for a median of "
        f"{duration_text(cohort.median_follow_up, cohort.time_unit)}."
    )


def validation_text(estimate: Estimate) -> str:
    card = estimate.scorecard
    return (
        f"Validated on {card.validated_on.rstrip('.')}. {card.verdict}".strip() if card.validated_on else NOT_VALIDATED
    )


def history_text(history: History, unit: str | None) -> str:
    past = f"after {counted(history.readmissions, 'readmission')}" if history.readmissions else "with no readmission"
    return f"Alive at {moment_text(history.alive_at, unit)}, {past}"
