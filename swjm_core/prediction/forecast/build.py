"""From a cohort to its forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.models.catalog import MODELS
from swjm_core.models.design import DesignMatrix
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import build_estimate, with_background
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.forecast.candidates import candidates
from swjm_core.prediction.forecast.posterior import Posterior, posterior
from swjm_core.prediction.parameters import Frailty, covariance_table
from swjm_core.prediction.population import RiskSpread
from swjm_core.prediction.resampling import Resample, draws_of, moved_frailty, patient_multipliers
from swjm_core.prediction.smoothing import smooth_baselines, smooth_draws
from swjm_core.prediction.uncertainty import Draws, even_normals
from swjm_core.prediction.unknowns import filled_in, unknown_terms
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import solve
from swjm_core.terms.encoding import Encoding, plain_encoding

UNSETTLED = "The forecast's search for its coefficients did not settle, so treat its risks as rough."
SPEED_DEVIATION = 0.5  # before the data, a log speed is the log hazard ratio times 1, give or take this


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Makes the forecast when it is first asked for. It does not depend on lambda, so fits along a path share one."""

    design: DesignMatrix
    settings: Settings
    ranked: Sequence[str]  # the variables on offer, the most promising first
    notes: tuple[str, ...]

    def forecast(self, monitor: Monitor | None = None) -> Estimate:
        if not self._made:
            self._made.append(_forecast(self.design, self.settings, self.ranked, self.notes, monitor or Monitor()))
        return self._made[0]

    @cached_property
    def _made(self) -> list[Estimate]:
        return []


def _forecast(
    design: DesignMatrix, settings: Settings, ranked: Sequence[str], notes: tuple[str, ...], monitor: Monitor
) -> Estimate:
    cohort, can = design.cohort, MODELS[settings.model].can
    offered = candidates(cohort, ranked, [name for name in ranked if settings.shape_of(name) == "straight"])
    centres, values = _centred_terms(offered.encoding, cohort.covariates)
    if not can.follow_changing_values:
        values = values[:, cohort.first_rows[cohort.patient]]
    fitting = settings if can.estimate_frailty else replace(settings, frailty=True)
    found = posterior(cohort, offered, values, fitting, settings.forced, monitor)
    values = values[found.kept]
    if not can.give_hazard_ratios:
        found = _as_speeds(design, found, values, monitor)

    # The models' own machinery gives the baselines, on a design whose variables are the filled-in terms.
    filled = _design_of(design, values)
    notes = (*notes, *[UNSETTLED] * (not found.converged))
    raw = build_estimate(filled, settings, "forecast", found.coefficients * filled.scale, found.frailty, notes)
    baselines = smooth_baselines(raw.baselines, raw.description)

    used = offered.encoding.only(np.array(offered.encoding.names)[offered.encoding.owner[found.kept]].tolist())
    encoding = design.encoding.replacing(*used.groups)
    terms = pd.Index(encoding.terms)
    place, plain_place = terms.get_indexer(used.terms), pd.Index(design.encoding.terms).get_indexer(terms)
    coefficients, means, scale = (
        np.zeros((2, len(terms))),
        design.average_patient[plain_place],
        design.scale[plain_place],
    )
    coefficients[:, place], means[place], scale[place] = (
        found.coefficients,
        centres[found.kept] + raw.term_means,
        raw.term_scale,
    )
    variance_error, power_error = np.sqrt(np.diag(found.covariance)[-2:]) * [found.frailty.variance, 1]
    estimate = replace(
        raw,
        encoding=encoding,
        coefficients=coefficients,
        covariance=covariance_table(
            found.covariance[:-2, :-2], np.repeat([0, 1], len(place)), np.tile(place, 2), terms
        ),
        frailty=Frailty(*found.frailty, float(variance_error or np.nan), float(power_error or np.nan)),
        term_means=means,
        term_scale=scale,
        baselines=baselines,
        details=ForecastDetails(filled, found, raw, baselines),
        smooth=True,
    )
    return with_background(estimate, cohort)


def _centred_terms(encoding: Encoding, covariates: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each term's mean, and its departures from that, (terms, rows). A missing one is guessed as for a new patient."""
    values = filled_in(encoding.encode(covariates), unknown_terms(encoding, covariates))
    centres = values.mean(axis=0)
    values -= centres
    return centres, values.T


def _design_of(design: DesignMatrix, values: Floats) -> DesignMatrix:
    frame = pd.DataFrame(values.T, copy=False).rename(columns=str)
    return design.with_values(frame).with_terms(plain_encoding(list(frame.columns)))


def _as_speeds(design: DesignMatrix, found: Posterior, values: Floats, monitor: Monitor) -> Posterior:
    """Scale each outcome's log hazard ratios by the one factor that the model's own equations find for their sum."""
    scores = _design_of(design, found.coefficients @ values)
    solution = solve(scores, np.eye(2, dtype=bool), monitor=monitor)
    factors, estimated = np.ones(2), np.diag(solution.mask)
    if solution.root.converged and estimated.any():
        own = (np.diag(solution.theta) / scores.scale)[estimated]
        variances = np.square(solution.root.influence()[:-2]).sum(axis=1) / scores.scale[estimated] ** 2
        factors[estimated] += (own - 1) * SPEED_DEVIATION**2 / (SPEED_DEVIATION**2 + variances)
    by_estimate = np.append(np.repeat(factors, len(values)), [0, 0])  # the hazards' frailty is not this model's
    return replace(
        found,
        coefficients=found.coefficients * factors[:, None],
        frailty=FrailtyLaw(0.0),
        covariance=found.covariance * np.outer(by_estimate, by_estimate),
        left_out=found.left_out * factors**2,
    )


@dataclass(frozen=True, eq=False)
class ForecastDetails:
    """See `parameters.Details`."""

    design: DesignMatrix  # of the filled-in terms
    found: Posterior
    raw: Estimate  # on that design, with its baselines as they were estimated
    baselines: Baselines

    @property
    def risk_spread(self) -> RiskSpread:
        return self.raw.risk_spread

    @cached_property
    def draws(self) -> Draws:
        """Coefficients from their posterior, each with the baselines of a resample of the patients."""
        found, rng = self.found, np.random.default_rng(self.raw.settings.seed)
        normals = even_normals(rng, len(found.covariance) + 2)
        variances, axes = np.linalg.eigh(found.covariance)
        changes = normals[:, 2:] @ (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        theta = found.coefficients * self.design.scale

        def resamples() -> Iterator[Resample]:
            for change in changes:
                moved = theta + change[:-2].reshape(theta.shape) * self.design.scale
                yield Resample(
                    patient_multipliers(rng, self.design.n), moved, moved_frailty(found.frailty, change[-2:])
                )

        draws = draws_of(self.design, theta, found.frailty, self.raw.baselines, resamples())
        draws = draws._replace(offsets=normals[:, :2] * np.sqrt(found.left_out))
        return smooth_draws(draws, self.raw.baselines, self.baselines)
