"""`validate`: the analysis repeated in outer folds, or a finished model on an outside cohort."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.evaluation.resampling import map_resamples
from swjm_core.evaluation.validation import metrics, outside, overlap
from swjm_core.evaluation.validation.forecasts import forecast, joined
from swjm_core.evaluation.validation.refitting import FORECAST, estimates_of, held_out_forecasts
from swjm_core.evaluation.validation.result import APPARENT, Asked, Validation, clinic_horizons
from swjm_core.evaluation.validation.starts import Starts, starts_of
from swjm_core.evaluation.validation.wording import KIND_TITLES
from swjm_core.fitting import cv_stagewise
from swjm_core.monitor import Monitor
from swjm_core.prediction.discharges.later_fit import FEWEST_DISCHARGES, thinned
from swjm_core.prediction.discharges.table import discharges
from swjm_core.prediction.estimate import Estimate, Times, checked_times
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import EVERY, FIRST, HELD_OUT, OUTSIDE
from swjm_core.words import counted

MIN_PATIENTS = 30
MAX_TIMES = 200
BY_CHANCE, MOSTLY = 0.1, 0.5  # shares of a cohort's events that are also the model's own
UNIT_REPAIR = (
    "State the cohort's time unit, or convert the values in the file. If the units are the model's own, say so with "
    "same_units=True, or --same-units."
)


def validate(
    cohort: Cohort,
    model: str | Fit | Estimate = "jfm",
    *,
    times: Times | None = None,
    horizon: float | None = None,
    start: str | None = None,
    estimates: Sequence[str] = (FORECAST,),
    same_units: bool = False,
    outer_folds: int = metrics.OUTER_FOLDS,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> Validation:
    """How well a model predicts for patients that it has not seen.

    Given a model's name with `cv_stagewise`'s `options`, or a fit of this cohort, the analysis is repeated in each of
    the `outer_folds`. Given a fit of other patients or an estimate, that is scored on the cohort as it stands, unless
    the cohort's units look different and `same_units` does not vouch for them.

    `start` is "every discharge", by default where that can be scored, or "first discharge". `estimates` are those of a
    fit to score, the main one first. The verdict is for events within `horizon`: a year, or the nearest of `times`.
    """
    if not isinstance(cohort, Cohort):
        raise InputError(f"Expected a cohort, not a {type(cohort).__name__}. Pass the data to load_cohort first.")
    asked, monitor = _asked(times, horizon, start), monitor or Monitor()
    require_number("outer_folds", outer_folds, 2, 20, whole=True)
    kinds = list(dict.fromkeys([estimates] if isinstance(estimates, str) else estimates)) or [FORECAST]
    if not isinstance(model, Fit | Estimate):
        model = cv_stagewise(cohort, model, monitor=monitor.part(0, outer_folds + 1, "Fitting the model"), **options)
    elif changed := [name for name in options if name != "seed"]:
        raise InputError(f"A fitted model keeps its own settings. Leave out {', '.join(changed)}, or name a model.")
    scored = estimates_of(model, kinds, monitor.silent()) if isinstance(model, Fit) else {model.kind: model}
    if isinstance(model, Fit) and (model.cohort is cohort or overlap.is_same_cohort(scored[kinds[0]], cohort)):
        folds = metrics.outer_folds(model.cohort, outer_folds, options.get("seed", model.settings.seed))
        result = _nested(model, scored, asked, folds, scheduler, monitor)
    else:
        if not same_units and (questions := outside.unit_questions(next(iter(scored.values())), cohort)):
            raise InputError(" ".join([*questions, UNIT_REPAIR]))
        result = _outside(scored, model.cohort if isinstance(model, Fit) else None, cohort, asked)
    monitor.update(1, "Scoring the predictions")
    return replace(result, remarks=(*result.remarks, *_caveats(result)))


def _asked(times: Times | None, horizon: float | None, start: str | None) -> Asked:
    at = None if times is None else np.unique(checked_times(times))
    if at is not None and len(at) > MAX_TIMES:
        raise InputError(f"Give at most {MAX_TIMES} times, not {len(at):,}.")
    if horizon is not None:
        require_number("horizon", horizon, 0)
    return Asked(at, horizon, start and require_choice("start", start, (EVERY, FIRST)))


def _nested(
    fit: Fit, estimates: dict[str, Estimate], asked: Asked, folds: Ints, scheduler: str | None, monitor: Monitor
) -> Validation:
    cohort, count = fit.cohort, int(folds.max()) + 1
    if cohort.n_patients < MIN_PATIENTS:
        raise InputError(f"Validation needs at least {MIN_PATIENTS} patients; these data hold {cohort.n_patients}.")
    later = thinned(discharges(cohort).later)
    too_few = len(later) - np.bincount(folds[later.patient], minlength=count).max() < FEWEST_DISCHARGES
    obstacle = "Too few patients went home after a readmission for every fold to learn a forecast from then."
    starts, notes = _starts(cohort, asked, obstacle * bool(too_few))
    at, grid = _times(next(iter(estimates.values())), cohort, asked)

    lambda_share = _lambda_by_hand(fit) if list(estimates) != [FORECAST] else None
    work = partial(held_out_forecasts, fit.settings, list(estimates), lambda_share, starts.start, grid)
    items = [folds == fold for fold in range(count)]
    parts = map_resamples(work, cohort, items, monitor=monitor, stage="Repeating the analysis", scheduler=scheduler)
    everyone = np.ones(cohort.n_patients, dtype=bool)
    forecasts = {(kind, HELD_OUT): joined([own[kind] for own in parts], folds[starts.patient]) for kind in estimates}
    for kind, estimate in estimates.items():
        forecasts[kind, APPARENT] = forecast(estimate, cohort.covariates, starts, everyone, grid)

    where = f"the cohort's own {cohort.n_patients:,} patients, each held out in turn ({count} folds)"
    if lambda_share is not None:
        notes.append(
            "Lambda was chosen by hand. A fold cannot repeat that choice, so each went equally far down its own path. "
            "The held-out patients helped to choose how far, so these figures may flatter every estimate but the "
            "forecast, which does not depend on lambda."
        )
    by_hand = lambda_share is not None
    return Validation(starts, estimates, forecasts, grid, folds, everyone, fit, at, asked, where, (*notes,), by_hand)


def _lambda_by_hand(fit: Fit) -> float | None:
    """As a share of the path's first lambda. None where cross-validation chose it, or there is none."""
    if fit.prespecified or fit.lambda_ == (fit.cv.lambda_min if fit.settings.rule == "min" else fit.cv.lambda_1se):
        return None
    return float(fit.lambda_ / fit.path.lambdas[0])


def _outside(estimates: dict[str, Estimate], fitted_to: Cohort | None, cohort: Cohort, asked: Asked) -> Validation:
    main, everyone = next(iter(estimates.values())), np.ones(cohort.n_patients, dtype=bool)
    sample, where, notes = _whose(main, fitted_to, cohort)
    timed, time_notes = outside.in_models_time(main, cohort)
    starts, start_notes = _starts(timed, asked, main.why_not_after_readmission)
    at, grid = _times(main, timed, asked)
    forecasts = {}
    for kind, estimate in estimates.items():
        try:
            values, value_notes = outside.known_values(estimate, timed)
        except InputError as error:
            if estimate is main:
                raise
            notes.append(f"The {KIND_TITLES[kind].lower()} estimate was not scored. {error}")
            continue
        forecasts[kind, sample] = forecast(estimate, values, starts, everyone, grid)
        notes += value_notes
    scored = {kind: estimates[kind] for kind, _ in forecasts}
    remarks = tuple(dict.fromkeys([*notes, *time_notes, *start_notes]))
    return Validation(starts, scored, forecasts, grid, None, everyone, None, at, asked, where, remarks)


def _whose(estimate: Estimate, fitted_to: Cohort | None, cohort: Cohort) -> tuple[str, str, list[str]]:
    """Whether the patients are OUTSIDE ones or APPARENT, that in words, and notes with the evidence."""
    size = counted(cohort.n_patients, "patient")
    overlapping = f"a cohort of {size} that overlaps the model's own, which flatters the model"
    if overlap.is_same_cohort(estimate, cohort):
        return APPARENT, f"the {size} to whom it was fitted", []
    if fitted_to and (shared := overlap.shared_events(fitted_to, cohort)) > BY_CHANCE:
        note = f"{shared:.0%} of the events have the same patient id and time in the model's own cohort."
        return APPARENT if shared > MOSTLY else OUTSIDE, overlapping, [note]
    if overlap.is_too_alike(estimate, cohort):
        note = (
            "These patients' averages match those of the model's own cohort far more closely than other patients' "
            "would, so most of them must be the same people."
        )
        return APPARENT, overlapping, [note]
    return OUTSIDE, f"an outside cohort of {size}", []


def _starts(cohort: Cohort, asked: Asked, obstacle: str) -> tuple[Starts, list[str]]:
    """The discharges to score, and notes. The `obstacle` says why later ones cannot be, if so."""
    starts = starts_of(cohort, asked.start or EVERY)
    if obstacle and len(starts.later):
        if asked.start:
            raise InputError(f"{obstacle} Validate from the first discharge only.")
        return starts_of(cohort, FIRST), [f"Only first discharges were scored. {obstacle}"]
    thinning = (
        "So that no one patient decides the result, those with many stays count at evenly spaced ones. That leaves "
        f"out {counted(starts.passed_over, 'discharge')}."
    )
    return starts, [thinning] * bool(starts.passed_over)


def _times(estimate: Estimate, cohort: Cohort, asked: Asked) -> tuple[Floats, Floats]:
    at = metrics.default_times(cohort) if asked.times is None else asked.times
    return at, np.union1d(at, [*clinic_horizons(estimate), *asked.all])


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
