"""From standardised coefficients to an estimate on the original scale, with its baselines."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.models.catalog import MODELS
from swjm_core.models.design import DesignMatrix
from swjm_core.models.follow_up import Baselines
from swjm_core.models.linear import predictors
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate, covariance_table
from swjm_core.prediction.population import LEVELS, Description, RiskSpread
from swjm_core.prediction.risks import risk_curves
from swjm_core.prediction.uncertainty import Draws, curve_times
from swjm_core.selection.confirmation import Refit
from swjm_core.selection.settings import Settings

BASELINE_STEPS = 4096  # bounds a saved model's size, and moves a risk by under 0.001
HANDFUL = 20
SPREAD_PATIENTS = 2000
SPREAD_TIMES = 61


def estimate_from_refit(
    design: DesignMatrix,
    settings: Settings,
    kind: str,
    refit: Refit,
    notes: tuple[str, ...],
    for_intervals: Callable[[], Refit] | None = None,
) -> Estimate:
    """`for_intervals` gives a wider refit to resample, where `refit` itself would claim too much."""
    estimate = build_estimate(design, settings, kind, refit.solution.theta, refit.solution.variance, notes, refit)

    def draws() -> Draws:
        whole = _draws(design, for_intervals() if for_intervals else refit, estimate.baselines, settings.seed)
        return whole._replace(coefficients=whole.coefficients[:, :, design.terms_of(tuple(estimate.variables))])

    return replace(estimate, draws=cache(draws))


def build_estimate(
    design: DesignMatrix,
    settings: Settings,
    kind: str,
    theta: Floats,
    variance: float,
    notes: tuple[str, ...],
    refit: Refit | None = None,
) -> Estimate:
    cohort, terms = design.cohort, pd.Index(design.encoding.terms)
    eta = predictors(theta, design.z) if refit is None else refit.solution.system.eta(refit.solution.x)
    eta -= _average_patient(design, theta)
    baselines = Baselines(*(c.thinned(BASELINE_STEPS) for c in design.model.baselines(eta, variance, design.everyone)))
    outcome, term = np.nonzero(np.zeros_like(theta) if refit is None else refit.solution.mask)
    covariance = np.zeros((0, 0)) if refit is None else refit.covariance / np.outer(*[design.scale[term]] * 2)
    exits = np.sort(cohort.stop[cohort.last_rows])
    follow_up = float(np.median(exits)), float(exits[-min(HANDFUL, len(exits) // 2 + 1)]), float(exits[-1])
    counts = cohort.n_patients, cohort.n_readmissions, cohort.n_deaths
    return Estimate(
        settings=settings,
        kind=kind,
        encoding=design.encoding,
        alpha=pd.Series(theta[0] / design.scale, terms, name="alpha"),
        beta=pd.Series(theta[1] / design.scale, terms, name="beta"),
        covariance=covariance_table(covariance, outcome, term, terms),
        frailty_variance=variance,
        means=pd.Series(design.average_patient, terms),
        scale=pd.Series(design.scale, terms),
        baselines=baselines,
        description=Description(*counts, *follow_up, cohort.time_unit, bool(cohort.first_event_only)),
        draws=lambda: None,
        risk_spread=cache(lambda: _risk_spread(design, eta, variance, baselines)),
        notes=notes,
    )


def _average_patient(design: DesignMatrix, theta: Floats) -> Floats:
    return (theta @ ((design.average_patient - design.centre) / design.scale))[:, None]


def _draws(design: DesignMatrix, refit: Refit, baselines: Baselines, seed: int) -> Draws:
    """Each resample takes one Newton step from the solution, then estimates its own baselines there."""
    solution, system = refit.solution, refit.solution.system
    eta, inverse, times = system.eta(solution.x), solution.inverse_slope, [curve_times(c) for c in baselines]
    offset = system.resampled_value(eta, solution.variance, design.everyone)

    def one(weights: Floats) -> tuple[Floats, ...]:
        x = system.bounded(solution.x + inverse @ (system.resampled_value(eta, solution.variance, weights) - offset))
        theta = np.zeros(solution.mask.shape)
        theta[solution.mask] = x[: system.size]
        own = np.clip(system.eta(x) - _average_patient(design, theta), -50, 50)
        curves = design.model.baselines(own, system.variance(x), weights, "resample")
        values = (np.maximum(curve.at(at), curve.values[:1].sum()) for curve, at in zip(curves, times, strict=True))
        return x[: system.size], np.array(system.variance(x)), *values

    coefficients, variance, *curves = map(np.array, zip(*system.over_resamples(one, seed, Monitor()), strict=True))
    coefficients += np.random.default_rng(seed).standard_normal(coefficients.shape) * np.sqrt(refit.added_variance)
    theta = np.zeros((len(variance), *solution.mask.shape))
    theta[:, solution.mask] = coefficients
    return Draws(theta / design.scale, variance, tuple(curve.astype(np.float32) for curve in curves))


def _risk_spread(design: DesignMatrix, eta: Floats, variance: float, baselines: Baselines) -> RiskSpread:
    units = design.first_units()
    ratios = np.exp(eta[:, units[np.lexsort(eta[:, units])]])
    ratios = ratios[:, np.unique(np.linspace(0, design.n - 1, SPREAD_PATIENTS).round().astype(int))]
    times = design.cohort.stop.max() * np.linspace(0, 1, SPREAD_TIMES) ** 2
    risks = risk_curves(baselines, ratios, variance, MODELS[design.name].accelerates, times, None)[:2]
    # A patient whose own clock has run past the follow-up keeps their last risk, so that the order stays whole.
    quantiles = np.quantile(np.fmax.accumulate(risks, axis=2), LEVELS, axis=1, method="nearest").swapaxes(0, 1)
    return RiskSpread(
        times, np.where(np.isnan(risks).mean(axis=1, keepdims=True) > 0.5, np.nan, quantiles).astype(np.float32)
    )
