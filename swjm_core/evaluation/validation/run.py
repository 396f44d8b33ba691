"""`validate`: the whole pipeline repeated in outer folds, or a finished model on an outside cohort."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.display.horizons import horizons
from swjm_core.errors import InputError, require_number
from swjm_core.evaluation.resampling import map_resamples
from swjm_core.evaluation.validation import metrics
from swjm_core.evaluation.validation.forecasts import Forecasts, aligned, forecast
from swjm_core.evaluation.validation.result import APPARENT, Asked, Validation
from swjm_core.fitting import cv_stagewise
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate, Times, checked_times
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import HELD_OUT, OUTSIDE
from swjm_core.selection.settings import Settings
from swjm_core.words import counted

MIN_PATIENTS = 30
MAX_TIMES = 200
MOST_SHARED = 0.1  # of events, that two cohorts might have in common by chance


def validate(
    cohort: Cohort,
    model: str | Fit | Estimate = "jfm",
    *,
    times: Times | None = None,
    horizon: float | None = None,
    outer_folds: int = metrics.OUTER_FOLDS,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> Validation:
    """How well a model predicts, from their first covariates, for patients that it has not seen.

    Given a model's name with `cv_stagewise`'s `options`, or a fit of this cohort, the whole analysis is repeated in
    each of the `outer_folds`. Given a fit of other patients or an estimate, that is scored on the cohort as it stands.
    The verdict is for events within `horizon`: by default a year, or the nearest of `times`.
    """
    if not isinstance(cohort, Cohort):
        raise InputError(f"Expected a cohort, not a {type(cohort).__name__}. Pass the data to load_cohort first.")
    at, monitor = None if times is None else np.unique(checked_times(times)), monitor or Monitor()
    if at is not None and len(at) > MAX_TIMES:
        raise InputError(f"Give at most {MAX_TIMES} times, not {len(at):,}.")
    if horizon is not None:
        require_number("horizon", horizon, 0)
    asked = Asked(at, horizon)
    require_number("outer_folds", outer_folds, 2, 20, whole=True)
    if not isinstance(model, Fit | Estimate):
        model = cv_stagewise(cohort, model, monitor=monitor.part(0, outer_folds + 1, "Fitting the model"), **options)
    elif changed := [name for name in options if name != "seed"]:
        raise InputError(f"A fitted model keeps its own settings. Leave out {', '.join(changed)}, or name a model.")
    if isinstance(model, Fit) and (model.cohort is cohort or _is_own(model.estimate, cohort)):
        folds = metrics.outer_folds(model.cohort, outer_folds, options.get("seed", model.settings.seed))
        result = _nested(model, asked, folds, scheduler, monitor)
    else:
        result = _outside(model, cohort, asked)
    monitor.update(1, "Scoring the predictions")
    return replace(result, remarks=(*result.remarks, *_caveats(result)))


def _nested(fit: Fit, asked: Asked, folds: Ints, scheduler: str | None, monitor: Monitor) -> Validation:
    cohort, settings, count = fit.cohort, fit.settings, int(folds.max()) + 1
    if cohort.n_patients < MIN_PATIENTS:
        raise InputError(f"Validation needs at least {MIN_PATIENTS} patients; these data hold {cohort.n_patients}.")
    by_hand = not fit.prespecified and fit.lambda_ != (
        fit.cv.lambda_min if settings.rule == "min" else fit.cv.lambda_1se
    )
    at, grid = _times(fit.estimate, cohort, asked)
    work = partial(_held_out, settings, fit.lambda_ / fit.path.lambdas[0] if by_hand else None, grid)
    items = [folds == fold for fold in range(count)]
    parts = map_resamples(work, cohort, items, monitor=monitor, stage="Repeating the analysis", scheduler=scheduler)
    estimates, order = _estimates(fit), np.argsort(np.argsort(folds, kind="stable"))
    forecasts = {
        (kind, HELD_OUT): Forecasts(*(np.hstack(own)[:, order] for own in zip(*(p[kind] for p in parts), strict=True)))
        for kind in estimates
    }
    forecasts |= {(kind, APPARENT): forecast(own, cohort.baseline, grid) for kind, own in estimates.items()}
    where = f"the cohort's own {cohort.n_patients:,} patients, each held out in turn ({count} folds)"
    notes: tuple[str, ...] = ()
    if by_hand:
        where += ", at a lambda chosen by hand on all of them, which may flatter the model"
        notes = (
            "Lambda was chosen by hand. A fold cannot repeat that choice, so each went equally far down its own "
            "path. The held-out patients helped to choose how far, so these figures may flatter the model.",
        )
    everyone = np.ones(cohort.n_patients, dtype=bool)
    return Validation(cohort, fit, estimates, forecasts, grid, at, asked, folds, where, notes, everyone)


def _held_out(
    settings: Settings, share: float | None, grid: Floats, cohort: Cohort, held_out: Flags, monitor: Monitor
) -> dict[str, Forecasts]:
    try:
        fit = cv_stagewise(cohort.subset(~held_out), monitor=monitor, **asdict(settings))
    except InputError as error:
        raise InputError(f"The cohort is too small to validate: a fit without one fold failed. {error}") from None
    estimates = _estimates(fit if share is None else fit.at(share * fit.path.lambdas[0], monitor))
    return {kind: forecast(estimate, cohort.baseline[held_out], grid) for kind, estimate in estimates.items()}


def _outside(model: Fit | Estimate, cohort: Cohort, asked: Asked) -> Validation:
    estimates, forecasts = _estimates(model), {}
    default = next(iter(estimates.values()))
    notes: dict[str, None] = {}  # in order, without repeats
    sample = APPARENT if _is_own(default, cohort) else OUTSIDE
    for kind, estimate in estimates.items():
        try:
            timed, patients, own = aligned(estimate, cohort)
        except InputError as error:
            if estimate is default:
                raise
            notes[f"The penalised estimate was not scored. {error}"] = None
            continue
        at, grid = _times(default, timed, asked)
        forecasts[kind, sample] = forecast(estimate, patients, grid)
        notes |= dict.fromkeys(own)
    size = counted(cohort.n_patients, "patient")
    where = f"an outside cohort of {size}" if sample == OUTSIDE else f"the {size} to whom it was fitted"
    if isinstance(model, Fit) and (shared := _shared_events(model.cohort, cohort)) > MOST_SHARED:
        where = f"a cohort of {size} that overlaps the model's own, which flatters the model"
        notes[f"{shared:.0%} of the events have the same patient id and time in the model's own cohort."] = None
    estimates, everyone = {kind: estimates[kind] for kind, _ in forecasts}, np.ones(cohort.n_patients, dtype=bool)
    return Validation(timed, None, estimates, forecasts, grid, at, asked, None, where, (*notes,), everyone)


def _estimates(model: Fit | Estimate) -> dict[str, Estimate]:
    return {own.kind: own for own in ((model.estimate, model.penalized) if isinstance(model, Fit) else (model,))}


def _times(estimate: Estimate, cohort: Cohort, asked: Asked) -> tuple[Floats, Floats]:
    at = metrics.default_times(cohort) if asked.times is None else asked.times
    return at, np.union1d(at, [*horizons(estimate.follow_up, estimate.time_unit), *asked.all])


def _is_own(estimate: Estimate, cohort: Cohort) -> bool:
    """Whether the cohort has the very counts and follow-up of the one that the model was fitted to."""
    known, exits = estimate.description, cohort.stop[cohort.last_rows]
    own = np.array([cohort.n_patients, cohort.n_readmissions, cohort.n_deaths, np.median(exits), exits.max()])
    return bool(np.allclose(own, (*known[:4], known.longest_follow_up), rtol=1e-9, atol=0))


def _shared_events(own: Cohort, other: Cohort) -> float:
    def events(cohort: Cohort) -> set[tuple[str, float]]:
        rows = cohort.readmission | cohort.death
        return set(zip(cohort.ids[cohort.patient[rows]].astype(str), cohort.stop[rows], strict=True))

    return len(events(own) & (theirs := events(other))) / max(len(theirs), 1)


def _caveats(result: Validation) -> list[str]:
    cohort, notes = result.cohort, []
    if cohort.first_event_only or result.estimates[result.kind].first_event_only:
        notes.append("Only first readmissions were recorded, so the number of readmissions cannot be checked.")
    unobserved = cohort.start > np.where(np.diff(cohort.patient, prepend=-1) == 0, np.roll(cohort.stop, 1), 0)
    if unobserved.any():
        notes.append(
            f"Follow-up starts late or has a gap for {counted(len(np.unique(cohort.patient[unobserved])), 'patient')}. "
            "They count only while under observation, and their first readmission is the first one recorded."
        )
    return notes
