"""The forecast's coefficients and how unsure they are, on the original scale of the terms that stay on the form."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.design import follow_up
from swjm_core.models.frailty.event_times import observed
from swjm_core.models.frailty.likelihood import Maximum
from swjm_core.models.heavy_users import bounded_weights
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor
from swjm_core.prediction.forecast.candidates import Candidates
from swjm_core.prediction.forecast.short_form import chances_of_effect, earning_terms, projection
from swjm_core.prediction.forecast.shrinkage import shrunken_fit
from swjm_core.selection.settings import Settings


@dataclass(frozen=True, eq=False)
class Posterior:
    kept: Flags  # (candidate terms,)
    coefficients: Floats  # (2, kept terms)
    frailty: FrailtyLaw
    covariance: Floats  # over those coefficients, readmission's first, then log v and the power
    left_out: Floats  # (2,) the variance that the other variables might add to each score
    converged: bool


def posterior(
    cohort: Cohort, offered: Candidates, values: Floats, settings: Settings, forced: Collection[str], monitor: Monitor
) -> Posterior:
    """`values` is (terms, rows), centred and with nothing missing."""
    z, owner = offered.loadings.T @ values, offered.encoding.owner
    recurrent = cohort.n_readmissions > 0 and not cohort.first_event_only
    with_frailty = settings.frailty and recurrent and cohort.n_deaths > 0
    data = observed(follow_up(cohort), bounded_weights(cohort))
    found = shrunken_fit(
        data, z, owner, offered.is_bend, None if with_frailty else 0.0, settings.frailty_power, monitor
    )
    covariance = _covariance(found, allow_for_repeats=recurrent and not with_frailty)

    size, between_patients = len(z), z @ z.T / z.shape[1]
    blocks = [covariance[own, own] for own in (slice(0, size), slice(size, 2 * size))]
    errors = np.array([(block * between_patients).sum() for block in blocks])
    is_forced = np.isin(offered.encoding.names, list(forced))[owner]
    fitted = found.mask
    chances = chances_of_effect(
        found.theta[fitted],
        found.model_covariance[:-2, :-2],
        1 / found.problem.penalty[fitted],
        np.tile(owner, (2, 1))[fitted],
    )
    kept = earning_terms(found.theta, errors, between_patients, owner, chances, is_forced)

    onto_kept = projection(between_patients, kept)
    unexplained = between_patients - between_patients @ onto_kept
    left_out = [
        own @ unexplained @ own + (block * unexplained).sum() for own, block in zip(found.theta, blocks, strict=True)
    ]
    to_original = (offered.loadings @ onto_kept)[kept]
    whole = block_diag(to_original, to_original, np.eye(2))
    return Posterior(
        kept,
        found.theta @ to_original.T,
        found.frailty,
        whole @ covariance @ whole.T,
        np.maximum(left_out, 0),
        found.converged,
    )


def _covariance(found: Maximum, allow_for_repeats: bool) -> Floats:
    """Over both outcomes' coefficients, then log v and the power. An outcome without events has zeros."""
    covariance = found.model_covariance
    if allow_for_repeats:  # without a frailty, only the sandwich knows that a patient's readmissions go together
        influence, own = found.influence()[:-2], covariance[:-2, :-2]
        variances, axes = np.linalg.eigh(influence @ influence.T - own @ found.information @ own)
        covariance = covariance + np.pad((axes * np.maximum(variances, 0)) @ axes.T, (0, 2))
    estimated = np.append(found.mask, [True, True])
    whole = np.zeros((len(estimated),) * 2)
    whole[np.ix_(estimated, estimated)] = covariance
    return whole
