"""AUC, Brier score and calibration line of any predicted risks, and the outer folds in which to make them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_number
from swjm_core.evaluation.validation.censoring import Outcome, Status
from swjm_core.evaluation.validation.logistic import log_odds, logistic
from swjm_core.models.design import DesignMatrix, follow_up
from swjm_core.prediction.estimate import checked_times
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection.cross_validation import draw_folds
from swjm_core.words import counted

OUTER_FOLDS = 5
FEWEST = 5  # patients with the outcome, and patients still followed, below which a time is not scored
WITH_LIMITS = ("auc", "brier", "skill", "observed", "slope", "intercept")
SCORES = [
    *(name + end for name in WITH_LIMITS for end in ("", "_low", "_high")),
    *("brier_null", "predicted"),
]


def outer_folds(cohort: Cohort, n_folds: int = OUTER_FOLDS, seed: int = 0) -> Ints:
    """Each patient's fold, in the order of `cohort.ids`. Train on `cohort.subset(folds != k)`.

    Deaths are spread evenly. The folds depend on the data and the seed, not on row order, labels or the model.
    """
    require_number("outer_folds", n_folds, 2, min(20, cohort.n_patients), whole=True)
    require_number("seed", seed, 0, whole=True)
    design, folds = DesignMatrix(cohort, "jfm", frailty=False), np.empty(cohort.n_patients, dtype=int)
    folds[design.patients] = draw_folds(design, n_folds, seed)
    return folds


def default_times(cohort: Cohort) -> Floats:
    """Twenty even steps from the 10th to the 85th percentile of the times of first readmissions and deaths."""
    first = follow_up(cohort).before_first_event()[1]
    events = np.append(first.stop[first.events[0]], cohort.stop[cohort.death])
    if not len(events):
        raise InputError("These data hold no readmissions and no deaths. Check the outcome columns and their codes.")
    low, high = np.percentile(events, [10, 85])
    return np.unique(np.linspace(low, high, 20))


def score_risks(
    cohort: Cohort,
    outcome: str,
    risks: Floats | pd.DataFrame,
    times: Sequence[float] | Floats,
    folds: Ints | None = None,
    patients: Flags | None = None,
    owners: Ints | None = None,
) -> pd.DataFrame:
    """Score `risks`, (patients in the order of `cohort.ids`, times), of first "readmission" or of "death".

    A row per time: `auc`, `brier`, `skill` (1 - brier / brier_null), `observed`, and the calibration `slope` and
    `intercept`, each with `_low` and `_high`; `brier_null`, for the model without covariates; the mean `predicted`
    risk; the counts of `cases`, of the `people` behind them, and of patients still `followed`; and a `note` that says
    why, where a score is NaN. Those who died first count as not readmitted.

    For held-out risks pass their `folds`. AUC then compares only patients of one fold, whose risks came from one
    model, and the model without covariates is held out too. `patients` marks a subgroup to score. See `Outcome` for
    `owners`.
    """
    at, values = checked_times(times), np.asarray(risks, dtype=float)
    if values.shape != (cohort.n_patients, len(at)):
        raise InputError(f"Risks must be {cohort.n_patients} patients by {len(at)} times, not {values.shape}.")
    chosen = np.ones(cohort.n_patients, dtype=bool) if patients is None else patients
    strata = np.zeros(cohort.n_patients, dtype=int) if folds is None else folds
    seen = Outcome(cohort, outcome, chosen, owners)
    trained = [seen] if folds is None else [Outcome(cohort, outcome, chosen & (folds != k)) for k in np.unique(folds)]
    strata, rows = np.unique(strata, return_inverse=True)[1], []
    for time, risk in zip(at, values.T, strict=True):
        status = seen.at(time)
        row = {"outcome": outcome, "time": time, "cases": status.case.sum(), "followed": status.followed.sum()}
        row["people"] = seen.people(status.case)
        if not (note := _unscorable(seen, status, risk[chosen])):
            risk, null = np.where(chosen, risk, 0), np.array([own.risk_by(time) for own in trained])[strata]
            row |= observed_risk(seen, status) | _brier(seen, status, risk, null) | {"predicted": risk[chosen].mean()}
            if not (note := why_unranked(seen, status, strata)):
                auc, shares = auc_shares(status, risk, strata)
                row |= with_interval("auc", auc, seen.standard_error(status, shares))
                row |= _calibration_line(seen, status, risk, strata)
        rows.append(row | {"note": note})
    return pd.DataFrame(rows, columns=["outcome", "time", *SCORES, "cases", "people", "followed", "note"])


def is_followed(seen: Outcome, status: Status) -> bool:
    """Whether enough patients are still followed to tell the risk, or all have had an event."""
    return bool(seen.people(status.followed) >= FEWEST or np.count_nonzero(status.weight) == seen.n_chosen > 0)


def _unscorable(seen: Outcome, status: Status, risk: Floats) -> str:
    if not is_followed(seen, status):
        left = seen.people(status.followed)
        return f"Only {counted(left, 'patient')} still followed, event-free" if left else "No patient is still followed"
    if unknown := np.isnan(risk).sum():
        return f"The model gives no risk for {counted(unknown, 'patient')}"
    return ""


def why_unranked(seen: Outcome, status: Status, strata: Ints) -> str:
    """Why there can be no AUC. Empty if there can."""
    if (cases := seen.people(status.case)) < FEWEST:
        return f"Only {counted(cases, 'patient')} had the event by then" if cases else "No event by then"
    controls = ~status.case & (status.weight > 0)
    if seen.people(controls) < FEWEST or not np.isin(strata[controls], strata[status.case]).any():
        return "Too few patients without the event"
    return ""


def observed_risk(seen: Outcome, status: Status) -> dict[str, float]:
    """With an interval on the logit scale; or by the rule of three, where none or all had the outcome."""
    risk = min(status.risk, 1.0)
    if 1e-12 < risk < 1 - 1e-12:
        margin = Z_95 * seen.standard_error(status, status.weight * (status.case - risk)) / (risk * (1 - risk))
        low, high = expit(logit(risk) + np.array([-margin, margin]))
    else:
        margin = 3 / seen.people(status.weight > 0)
        low, high = max(risk - margin, 0), min(risk + margin, 1)
    return {"observed": risk, "observed_low": low, "observed_high": high}


def with_interval(name: str, value: float, error: float, lowest: float = 0, highest: float = 1) -> dict[str, float]:
    low, high = np.clip(value + Z_95 * np.array([-error, error]), lowest, highest)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _brier(seen: Outcome, status: Status, risk: Floats, null: Floats) -> dict[str, float]:
    loss, null_loss = (status.case - risk) ** 2, (status.case - null) ** 2
    brier, brier_null = float((status.weight * loss).sum()), float((status.weight * null_loss).sum())
    scores = with_interval("brier", brier, seen.standard_error(status, status.weight * (loss - brier)))
    if brier_null > 1e-12 and seen.people(status.case) >= FEWEST:
        shares = status.weight * (loss - null_loss * brier / brier_null) / brier_null
        scores |= with_interval("skill", 1 - brier / brier_null, seen.standard_error(status, shares), -np.inf)
    return scores | {"brier_null": brier_null}


def _calibration_line(seen: Outcome, status: Status, risk: Floats, strata: Ints) -> dict[str, float]:
    """On the log odds: the `slope` of the outcome on the risk, and the `intercept` with that slope held at 1."""
    odds, ones, known = log_odds(risk), np.ones((1, len(risk))), status.weight > 0
    fits = {"intercept": logistic(status.case, status.weight, ones, odds)}
    if any(np.ptp(odds[known & (strata == stratum)]) for stratum in np.unique(strata[known])):
        fits["slope"] = logistic(status.case, status.weight, np.vstack([odds, ones]))
    line: dict[str, float] = {}
    for name, (coefficients, shares) in fits.items():
        line |= with_interval(name, coefficients[0], seen.standard_error(status, shares[0]), -np.inf, np.inf)
    return line


def auc_shares(status: Status, risk: Floats, strata: Ints) -> tuple[float, Floats]:
    """The weighted share of (case, control) pairs within a stratum in which the case has the higher risk.

    Also its derivative by the log of each weight, as `Outcome.standard_error` takes it.
    """
    case, control = status.weight * status.case, status.weight * ~status.case
    right, pairs = np.zeros((2, len(risk)))
    for stratum in range(strata.max() + 1):
        own = np.flatnonzero((strata == stratum) & (status.weight > 0))
        rank = np.unique(risk[own], return_inverse=True)[1]
        cases, controls = np.bincount(rank, case[own]), np.bincount(rank, control[own])
        below, above = np.cumsum(controls) - controls / 2, cases.sum() - np.cumsum(cases) + cases / 2
        right[own] = case[own] * below[rank] + control[own] * above[rank]
        pairs[own] = case[own] * controls.sum() + control[own] * cases.sum()
    auc = float(right.sum() / pairs.sum())
    return auc, 2 * (right - auc * pairs) / pairs.sum()
