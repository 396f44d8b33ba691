"""What can be said about a fit before it runs."""

from typing import NamedTuple

import numpy as np

from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.heavy_users import heavy_user_notes
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.words import named

MIN_PATIENTS = 10


def check_fit(cohort: Cohort, settings: Settings) -> list[str]:
    """Notes on how the fit will adapt to this cohort. Raises InputError if it cannot run."""
    notes = check_model(cohort, settings)
    if cohort.n_patients < MIN_PATIENTS:
        raise InputError(f"Selection needs at least {MIN_PATIENTS} patients; these data hold {cohort.n_patients}.")
    if (folds := usable_folds(cohort, settings)) < settings.folds:
        notes.append(
            f"With deaths in only {cohort.n_deaths} of {cohort.n_patients:,} patients, cross-validation uses "
            f"{folds} folds, not {settings.folds}."
        )
    return notes


def check_prespecified(cohort: Cohort, settings: Settings) -> list[str]:
    """As `check_fit`, for a model of just the forced variables."""
    notes = check_model(cohort, settings)
    check_size(cohort, len(encoding_of(cohort).only(settings.forced).terms))
    return notes


def check_model(cohort: Cohort, settings: Settings) -> list[str]:
    """The part of `check_fit` that holds without cross-validation too."""
    if not isinstance(cohort, Cohort):
        raise InputError(f"Expected a cohort, not a {type(cohort).__name__}. Pass the data to load_cohort first.")
    if not encoding_of(cohort).terms:
        raise InputError("There are no covariates to select from. Switch on at least one column that varies.")
    _check_names(encoding_of(cohort), settings)
    if not cohort.n_readmissions and not cohort.n_deaths:
        raise InputError("These data hold no readmissions and no deaths. Check the outcome columns and their codes.")
    info = MODELS[settings.model]
    notes = [*cohort.caveats, *info.check(cohort), *heavy_user_notes(cohort)]
    if not cohort.n_deaths:
        notes.append("There are no deaths, so only readmission is modelled.")
    elif not cohort.n_readmissions:
        notes.append("There are no readmissions, so only death is modelled, without frailty.")
    elif cohort.first_event_only and settings.frailty and info.can.estimate_frailty:
        notes.append("Only first readmissions were recorded, so the frailty variance is fixed at 0.")
    eventless = levels_without_events(cohort, settings.model, encoding_of(cohort))
    for outcome, name in enumerate(OUTCOMES):
        if levels := [level.label for level in eventless if level.outcome == outcome]:
            notes.append(
                f"No {name} occurred where {named(levels)}. Such a group has no finite effect on {name}, so the "
                "confirmed model gives it none. Switch the column off, or merge that group with another in your file."
            )
    return notes


def _check_names(encoding: Encoding, settings: Settings) -> None:
    shapes = {} if isinstance(settings.shapes, str) else dict(settings.shapes)
    for names, use in ((settings.always, "always included"), (settings.exactly, "fitted"), (shapes, "given a shape")):
        if unknown := [name for name in names if name not in encoding.names]:
            raise InputError(f"'{unknown[0]}' cannot be {use}: it is not one of the cohort's covariates.")
    for name, shape in shapes.items():
        if shape == "curved" and any(own.choices for own in encoding.group(name).inputs):
            raise InputError(f"'{name}' cannot be curved: only a measurement can, and not a flag or a category.")


def check_size(cohort: Cohort, n_terms: int) -> None:
    """For a fit of that many terms without any selection."""
    for name, events in zip(OUTCOMES, (cohort.n_readmissions, cohort.n_deaths), strict=True):
        if 0 < events <= n_terms:
            raise InputError(
                f"{n_terms} terms cannot be estimated from {events} {name}s without a penalty. "
                "Use fewer covariates, or let the stagewise path select them."
            )


class EventlessLevel(NamedTuple):
    outcome: int
    term: str  # the term to leave out so that the others stay finite
    label: str


def levels_without_events(cohort: Cohort, model: str, encoding: Encoding) -> list[EventlessLevel]:
    """The levels of flags and categories in which an outcome that does occur never occurs."""
    rows = np.arange(cohort.n_rows) if MODELS[model].can.follow_changing_values else cohort.first_rows[cohort.patient]
    event_rows = [rows[cohort.readmission], rows[cohort.death]]
    found = []
    for variable in encoding.groups:
        if not all(variable.contrast(term) for term in variable.terms):
            continue
        columns = list(variable.columns(cohort.covariates))
        if variable.reference is not None:
            levels = [variable.reference, *(level for level in variable.level_terms if level != variable.reference)]
        elif np.ptp(columns[0]):
            levels = ["0", "1"]
        else:
            continue
        for outcome, events in enumerate(event_rows):
            counts = np.array([column[events].sum() for column in columns])
            if not len(events) or not len(counts):
                continue
            # Without events in the reference, the level with the most events stands in for it.
            for level in np.flatnonzero(np.append(len(events) - counts.sum(), counts) == 0):
                term = variable.terms[level - 1 if level else counts.argmax()]
                found.append(EventlessLevel(outcome, term, f"{variable.name} is {levels[level]}"))
    return found


def usable_folds(cohort: Cohort, settings: Settings) -> int:
    """Each fold should hold a death, where there are any."""
    return max(2, min(settings.folds, cohort.n_deaths or cohort.n_patients))
