"""Logistic regression of an outcome by one time, weighted for censoring."""

import numpy as np
from scipy.special import expit, logit

from swjm_core.arrays import Flags, Floats

SMALLEST_RISK = 1e-6
MOST_STEPS = 50
LONGEST_STEP = 2.0  # on the log odds of an average discharge


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(risk.clip(SMALLEST_RISK, 1 - SMALLEST_RISK)))


def logistic(case: Flags, weight: Floats, terms: Floats, offset: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The coefficients of `terms`, (terms, discharges), and their derivatives by the log of each weight, likewise.

    Both are NaN where there is no finite estimate.
    """
    coefficients = np.zeros(len(terms))
    for _ in range(MOST_STEPS):
        risk = expit(coefficients @ terms + offset)
        information = terms * (weight * risk * (1 - risk)) @ terms.T
        if np.linalg.matrix_rank(information, rtol=1e-10, hermitian=True) < len(terms):
            break
        shares = np.linalg.inv(information) @ (terms * (weight * (case - risk)))
        step = shares.sum(axis=1)
        length = np.sqrt(np.average((step @ terms) ** 2, weights=weight))
        coefficients += step / max(length / LONGEST_STEP, 1)
        if length < 1e-8:
            return coefficients, shares
    return np.full(len(terms), np.nan), np.full(terms.shape, np.nan)
