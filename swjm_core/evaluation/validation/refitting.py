"""Repeating an analysis without one fold of the patients."""

from collections.abc import Sequence
from dataclasses import asdict

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_choice
from swjm_core.evaluation.validation.forecasts import Forecasts, forecast
from swjm_core.evaluation.validation.starts import starts_of
from swjm_core.fitting import cv_stagewise
from swjm_core.models.design import DesignMatrix
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.forecast.build import Forecaster
from swjm_core.prediction.forecast.candidates import BENDS, MOST_TERMS
from swjm_core.selection.checks import check_model
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import encoding_of

FORECAST = "forecast"


def kinds_of(fit: Fit) -> list[str]:
    """The estimates that a fit has."""
    return [FORECAST, *["confirmed"] * bool(fit.confirmation), *["penalized"] * (not fit.prespecified)]


def estimates_of(fit: Fit, kinds: Sequence[str], monitor: Monitor) -> dict[str, Estimate]:
    for kind in kinds:
        require_choice("Each estimate", kind, kinds_of(fit))
    return {kind: fit.forecaster.forecast(monitor) if kind == FORECAST else getattr(fit, kind) for kind in kinds}


def forecast_alone(cohort: Cohort, settings: Settings, monitor: Monitor) -> Estimate:
    """What `cv_stagewise(...).forecast` gives. The path is traced only if it must choose among too many variables."""
    notes, encoding = check_model(cohort, settings), encoding_of(cohort)
    measurements = sum(not variable.choices for variable in encoding.inputs)
    if not settings.exactly and len(encoding.terms) + BENDS * measurements > MOST_TERMS:
        return cv_stagewise(cohort, monitor=monitor, **asdict(settings)).forecaster.forecast(monitor)
    design = DesignMatrix(cohort, settings.model, settings.frailty)
    offered = settings.forced if settings.exactly else encoding.names
    return Forecaster(design, settings, offered, tuple(notes)).forecast(monitor)


def held_out_forecasts(
    settings: Settings,
    kinds: Sequence[str],
    lambda_share: float | None,
    start: str,
    times: Floats,
    cohort: Cohort,
    held_out: Flags,
    monitor: Monitor,
) -> dict[str, Forecasts]:
    """By kind of estimate. A `lambda_share` of the path's first lambda stands in for cross-validation's choice."""
    others = cohort.subset(~held_out)
    try:
        if list(kinds) == [FORECAST]:
            estimates = {FORECAST: forecast_alone(others, settings, monitor)}
        else:
            fit = cv_stagewise(others, monitor=monitor, **asdict(settings))
            fit = fit if lambda_share is None else fit.at(lambda_share * fit.path.lambdas[0], monitor)
            estimates = estimates_of(fit, kinds, monitor)
    except InputError as error:
        raise InputError(f"The cohort is too small to validate: a fit without one fold failed. {error}") from None
    starts = starts_of(cohort, start)
    return {kind: forecast(own, cohort.covariates, starts, held_out, times) for kind, own in estimates.items()}
