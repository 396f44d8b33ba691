"""An existing score, such as LACE, against the model on the same discharges."""

from typing import Any

import numpy as np
from scipy.special import expit

from swjm_core.arrays import Floats, Ints
from swjm_core.evaluation.validation.censoring import Outcome, Status
from swjm_core.evaluation.validation.logistic import log_odds, logistic
from swjm_core.evaluation.validation.metrics import auc_shares, why_unranked, with_interval

RIVAL_COLUMNS = ["score", "outcome", "time", "discharges", "model_auc", "auc", "auc_low", "auc_high"]
RIVAL_COLUMNS += ["difference", "difference_low", "difference_high"]


def paired_auc(
    seen: Outcome, time: float, risk: Floats, name: str, score: Floats, folds: Ints | None
) -> dict[str, Any]:
    """The score's `auc`, and the `difference` of the model's from it. Empty where they cannot be ranked.

    A score that clearly falls with the risk is reversed, so that the model does not win by that alone.
    """
    status, strata = seen.at(time), np.zeros(seen.n, dtype=int) if folds is None else folds
    if why_unranked(seen, status, strata):
        return {}
    (ours, our_shares), (theirs, their_shares) = (auc_shares(status, own, strata) for own in (risk, score))
    error = seen.standard_error(status, their_shares)
    if is_reversed := with_interval("auc", theirs, error)["auc_high"] < 0.5:
        theirs, their_shares = 1 - theirs, -their_shares
    difference = with_interval("difference", ours - theirs, seen.standard_error(status, our_shares - their_shares), -1)
    about = {"score": f"{name} (reversed)" if is_reversed else name, "discharges": seen.n_chosen, "model_auc": ours}
    return about | with_interval("auc", theirs, error) | difference


def score_as_risk(status: Status, score: Floats, folds: Ints) -> Floats:
    """Each fold's scores as risks, by a logistic regression in the other folds. An unknown score gets their average."""
    known, risk = np.isfinite(score), np.empty(len(score))
    is_risk = ((score[known] > 0) & (score[known] < 1)).all()
    values = np.where(known, log_odds(score) if is_risk else score, 0)
    terms = np.array([np.ones(len(score)), (values - values[known].mean()) / (values[known].std() or 1)])
    for fold in np.unique(folds):
        weight = status.weight * (folds != fold)
        fitted = expit(logistic(status.case, weight * known, terms)[0] @ terms)
        average = weight[status.case].sum() / max(weight.sum(), 1e-12)
        risk[folds == fold] = np.where(known & np.isfinite(fitted), fitted, average)[folds == fold]
    return risk
