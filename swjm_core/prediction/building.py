"""From standardised coefficients to an estimate on the original scale, with its baselines."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.design import DesignMatrix
from swjm_core.models.follow_up import Baselines
from swjm_core.models.linear import predictors
from swjm_core.models.risks import FrailtyLaw, Situation
from swjm_core.models.root import Start
from swjm_core.prediction.background import CohortBackground
from swjm_core.prediction.curves import risk_curves
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.parameters import Frailty, StoredBackground, covariance_table
from swjm_core.prediction.population import LEVELS, Description, RiskSpread, follow_up_marks
from swjm_core.prediction.resampling import draws_of, resamples_of
from swjm_core.prediction.uncertainty import Draws
from swjm_core.selection.refit import Refit
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import solve

BASELINE_STEPS = 4096  # bounds a saved model's size, and moves a risk by under 0.001
SPREAD_PATIENTS = 2000
SPREAD_TIMES = 61


@dataclass(frozen=True, eq=False)
class CohortDetails:
    """An estimate's `Details`, worked out from its cohort when first asked for."""

    design: DesignMatrix
    theta: Floats
    frailty: FrailtyLaw
    baselines: Baselines
    seed: int
    refit: Refit | None
    unsure: Flags | None  # (2, terms) the coefficients to resample, if more than those of the refit

    @cached_property
    def draws(self) -> Draws | None:
        design, refit = self.design, self.refit
        if refit is None:
            return None
        wanted, power = refit.mask if self.unsure is None else self.unsure, self.frailty.power
        held_power = power if np.isnan(refit.frailty_errors[1]) else None
        solution = solve(design, wanted, Start(self.theta, self.frailty), power=held_power)
        resamples = resamples_of(design, solution, refit, self.seed)
        whole = draws_of(design, solution.theta, solution.root.frailty, self.baselines, resamples)
        in_use = np.isin(design.encoding.owner, design.encoding.owner[self.theta.any(axis=0)])
        return whole._replace(coefficients=whole.coefficients[:, :, in_use])

    @cached_property
    def risk_spread(self) -> RiskSpread:
        eta = _linear_predictors(self.design, self.theta, exact=self.refit is not None)
        return _risk_spread(self.design, eta, self.frailty, self.baselines)


def estimate_from_refit(
    design: DesignMatrix,
    settings: Settings,
    kind: str,
    refit: Refit,
    notes: tuple[str, ...],
    unsure: Flags | None = None,
) -> Estimate:
    """`unsure` widens the coefficients that intervals allow for, where `refit` alone would claim too much."""
    return build_estimate(design, settings, kind, refit.theta, refit.frailty, notes, refit, unsure)


def build_estimate(
    design: DesignMatrix,
    settings: Settings,
    kind: str,
    theta: Floats,
    frailty: FrailtyLaw,
    notes: tuple[str, ...],
    refit: Refit | None = None,
    unsure: Flags | None = None,
) -> Estimate:
    cohort, terms = design.cohort, pd.Index(design.encoding.terms)
    eta = _linear_predictors(design, theta, exact=refit is not None)
    baselines = Baselines(*(c.thinned(BASELINE_STEPS) for c in design.model.baselines(eta, frailty)))
    outcome, term = np.nonzero(np.zeros_like(theta) if refit is None else refit.mask)
    covariance = np.zeros((0, 0)) if refit is None else refit.covariance / np.outer(*[design.scale[term]] * 2)
    follow_up = follow_up_marks(cohort.stop[cohort.last_rows])
    counts = cohort.n_patients, cohort.n_readmissions, cohort.n_deaths
    estimate = Estimate(
        settings=settings,
        kind=kind,
        encoding=design.encoding,
        coefficients=theta / design.scale,
        covariance=covariance_table(covariance, outcome, term, terms),
        frailty=Frailty(*frailty, *(refit.frailty_errors if refit else ())),
        term_means=design.average_patient,
        term_scale=design.scale,
        baselines=baselines,
        description=Description(*counts, *follow_up, cohort.time_unit, bool(cohort.first_event_only)),
        details=CohortDetails(design, theta, frailty, baselines, settings.seed, refit, unsure),
        notes=notes,
        recipe=cohort.recipe,
    )
    return with_background(estimate, cohort)


def with_background(estimate: Estimate, cohort: Cohort) -> Estimate:
    return replace(estimate, background=CohortBackground(replace(estimate, background=StoredBackground()), cohort))


def _linear_predictors(design: DesignMatrix, theta: Floats, exact: bool) -> Floats:
    """(2, units) against the average patient, from the terms in double precision or else as the path holds them."""
    used = np.flatnonzero(theta.any(axis=0))
    eta = predictors(theta[:, used], design.exact_terms(used)) if exact else predictors(theta, design.z)
    return eta - (theta @ design.average_terms)[:, None]


def _risk_spread(design: DesignMatrix, eta: Floats, frailty: FrailtyLaw, baselines: Baselines) -> RiskSpread:
    units = design.first_units()
    ratios = np.exp(eta[:, units[np.lexsort(eta[:, units])]])
    ratios = ratios[:, np.unique(np.linspace(0, design.n - 1, SPREAD_PATIENTS).round().astype(int))]
    times = follow_up_marks(design.cohort.stop[design.cohort.last_rows])[2] * np.linspace(0, 1, SPREAD_TIMES) ** 2
    risks = risk_curves(design.name, baselines, Situation(ratios, *frailty), times)[:2]
    # A patient whose own clock has run past the follow-up keeps their last risk, so that the order stays whole.
    quantiles = np.quantile(np.fmax.accumulate(risks, axis=2), LEVELS, axis=1, method="nearest").swapaxes(0, 1)
    return RiskSpread(
        times, np.where(np.isnan(risks).mean(axis=1, keepdims=True) > 0.5, np.nan, quantiles).astype(np.float32)
    )
