"""A joint model's average risks over a grid of one variable's values."""

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.evaluation.stability.subsamples import Curves
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import BaselineError, Situation
from swjm_core.prediction.estimate import Estimate

KNOTS = 32
MOST_UNSUPPORTED = 0.05


def curves_of(estimate: Estimate) -> Curves:
    coefficients = np.array([estimate.alpha, estimate.beta])
    return Curves(coefficients, estimate.means.to_numpy(), estimate.frailty_variance, estimate.baselines)


def average_risks(curves: Curves, patients: Floats, terms: Ints, grid: Floats, time: float, model: str) -> Floats:
    """(2, values) with `terms` of all `patients`, (patients, terms), set to each row of `grid` in turn.

    A patient whose own clock has run past follow-up keeps their last risk. With over one in twenty, there is no risk.
    """
    own = curves.coefficients[:, terms]
    rest = curves.coefficients @ (patients - curves.means).T - own @ patients[:, terms].T
    shifts, back = np.unique(own @ grid.T, axis=1, return_inverse=True)
    ratios = np.exp(np.clip(shifts[:, :, None] + rest[:, None], -200, 200)).reshape(2, -1)
    at = np.array([time])
    prognosis = MODELS[model].prognosis(
        curves.baselines, Situation(ratios, curves.frailty_variance, 1.0), BaselineError()
    )
    shape, averages = (-1, len(patients)), []
    for risks, known in zip(prognosis.measures(at, KNOTS)[:2], prognosis.supported(at)[:2], strict=True):
        unknown = np.broadcast_to(~known, risks.shape).reshape(shape).mean(axis=1)
        averages.append(np.where(unknown > MOST_UNSUPPORTED, np.nan, risks.reshape(shape).mean(axis=1)))
    return np.array(averages)[:, back.ravel()]
