"""A visitor's finished validations, and their place on the models' scorecards."""

from typing import Any, NamedTuple

import swjm_core as sw
from _ui import state
from swjm_core.evaluation.validation.refitting import FORECAST
from swjm_core.prediction.scorecard import HELD_OUT, OUTSIDE, Validated

JOB = "validation"


class Found(NamedTuple):
    cohort: sw.Cohort
    model: sw.Fit | sw.Estimate
    result: sw.Validation
    cards: dict[str, Validated]  # by kind of estimate; none for a model's own patients
    subgroups: dict[str, dict[str, sw.Validation]]  # those of the covariate last asked for, which keep their scores

    def is_of(self, cohort: sw.Cohort, model: sw.Fit | sw.Estimate) -> bool:
        """A forecast does not depend on lambda, so its validation stands when lambda is moved."""
        if isinstance(model, sw.Fit) and isinstance(self.model, sw.Fit) and list(self.result.estimates) == [FORECAST]:
            return cohort is self.cohort and model.forecaster is self.model.forecaster
        return cohort is self.cohort and model is self.model


def validated(cohort: sw.Cohort, model: sw.Fit | sw.Estimate, monitor: sw.Monitor, **options: Any) -> Found:
    """The job's work. The page has already asked about an outside cohort's units."""
    result = sw.validate(cohort, model, same_units=True, monitor=monitor, **options)
    cards = {kind: card for kind in result.estimates if (card := result.card(kind))}
    return Found(cohort, model, result, cards, {})


def keep(source: str, found: Found) -> None:
    state.workspace().results[JOB, source] = found
    for kind, card in found.cards.items():
        record(found.result.estimates[kind], card)


def record(estimate: sw.Estimate, card: Validated) -> None:
    state.record_scores(estimate, validations=state.scored(estimate).scorecard.beside(card))


def remove(estimate: sw.Estimate, card: Validated) -> None:
    """Take a mistaken validation off the scorecard, and off the page."""
    kept = tuple(own for own in state.scored(estimate).scorecard.validations if not own.repeats(card))
    state.record_scores(estimate, validations=kept)
    results = state.workspace().results
    for key in ((JOB, HELD_OUT), (JOB, OUTSIDE)):
        if (found := results.get(key)) and any(
            found.result.estimates[kind] is estimate and own.repeats(card) for kind, own in found.cards.items()
        ):
            del results[key]
