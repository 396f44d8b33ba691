"""From standardised coefficients to an estimate on the original scale, with its baselines."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import Design
from swjm_core.models.linear import predictors
from swjm_core.prediction.estimate import Estimate
from swjm_core.selection.confirmation import Refit


def estimate_from_refit(design: Design, kind: str, refit: Refit, notes: tuple[str, ...] = ()) -> Estimate:
    return build_estimate(design, kind, refit.solution.theta, refit.solution.variance, refit, notes)


def build_estimate(
    design: Design, kind: str, theta: Floats, variance: float, refit: Refit | None = None, notes: tuple[str, ...] = ()
) -> Estimate:
    cohort, terms = design.cohort, pd.Index(design.encoding.terms)
    eta = predictors(theta, design.z) if refit is None else refit.solution.system.eta(refit.solution.x)
    eta -= (theta @ ((design.average_patient - design.centre) / design.scale))[:, None]
    outcome, term = np.nonzero(np.zeros_like(theta) if refit is None else refit.solution.mask)
    pairs = pd.MultiIndex([OUTCOMES, terms], [outcome, term], names=["outcome", "term"], verify_integrity=False)
    covariance = np.zeros((0, 0)) if refit is None else refit.covariance / np.outer(*[design.scale[term]] * 2)
    return Estimate(
        model=design.name,
        kind=kind,
        encoding=design.encoding,
        alpha=pd.Series(theta[0] / design.scale, terms, name="alpha"),
        beta=pd.Series(theta[1] / design.scale, terms, name="beta"),
        covariance=pd.DataFrame(covariance, pairs, pairs),
        frailty_variance=variance,
        means=pd.Series(design.average_patient, terms),
        scale=pd.Series(design.scale, terms),
        baselines=design.model.baselines(eta, variance, design.everyone),
        follow_up=float(cohort.stop.max()),
        time_unit=cohort.time_unit,
        first_event_only=cohort.first_event_only,
        notes=notes,
    )
