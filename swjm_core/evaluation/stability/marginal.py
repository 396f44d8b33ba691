"""A joint model's average risks over a grid of one variable's values."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.evaluation.stability.subsamples import Curves
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import BaselineError, Situation

KNOTS = 48
MOST_UNSUPPORTED = 0.05


def average_risks(curves: Curves, patients: pd.DataFrame, grid: pd.Series, time: float, model: str) -> Floats:
    """(2, values) with the variable that `grid` is named after set to each of its values, in all `patients`.

    A patient whose own clock has run past follow-up keeps their last risk. With over one in twenty, there is no risk.
    """
    encoding, varied = curves.encoding, curves.encoding.only([str(grid.name)])
    terms, values = np.isin(encoding.terms, varied.terms), encoding.encode(patients)
    own = curves.coefficients[:, terms]
    rest = curves.coefficients @ (values - curves.means).T - own @ values[:, terms].T
    shifts, back = np.unique(own @ varied.encode(grid.to_frame()).T, axis=1, return_inverse=True)
    ratios = np.exp(np.clip(shifts[:, :, None] + rest[:, None], -200, 200)).reshape(2, -1)
    at = np.array([time])
    prognosis = MODELS[model].prognosis(curves.baselines, Situation(ratios, *curves.frailty), BaselineError())
    shape, averages = (-1, len(patients)), []
    for risks, known in zip(prognosis.measures(at, KNOTS)[:2], prognosis.supported(at)[:2], strict=True):
        unknown = np.broadcast_to(~known, risks.shape).reshape(shape).mean(axis=1)
        averages.append(np.where(unknown > MOST_UNSUPPORTED, np.nan, risks.reshape(shape).mean(axis=1)))
    return np.array(averages)[:, back.ravel()]
