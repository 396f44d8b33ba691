"""Predictions against what happened: risk groups, readmission counts, and what acting on a risk would gain."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.validation.censoring import Outcome, Status
from swjm_core.evaluation.validation.metrics import is_followed, observed_risk, with_interval
from swjm_core.prediction.scorecard import CALLED

GROUP_COLUMNS = ["group", "patients", "predicted", "observed", "observed_low", "observed_high"]
THRESHOLDS = np.concatenate([np.arange(1, 20) / 400, np.arange(5, 100) / 100])


def risk_groups(values: Floats, patients: Flags, folds: Ints | None) -> list[Flags]:
    """About equal groups, lowest first: 3, 5 or 10 by the number of patients."""
    count = 3 if patients.sum() < 250 else 5 if patients.sum() < 2000 else 10
    group = np.floor(_places(values, patients, folds) * count + 1e-9)
    return [group == number for number in np.unique(group[patients])]


def _places(values: Floats, patients: Flags, folds: Ints | None) -> Floats:
    """The share of the marked patients of the same fold with a lower value. Ties count half, and others are NaN."""
    strata, places = np.zeros(len(values), dtype=int) if folds is None else folds, np.full(len(values), np.nan)
    for stratum in np.unique(strata[patients]):
        own = patients & (strata == stratum)
        places[own] = (rankdata(values[own]) - 0.5) / own.sum()
    return places


def calibration_table(
    cohort: Cohort, outcome: str, risk: Floats, time: float, groups: list[Flags], owners: Ints | None = None
) -> pd.DataFrame:
    """Each group's mean predicted risk beside its Aalen-Johansen or Kaplan-Meier risk, NaN if too few are followed."""
    rows = []
    for number, patients in enumerate(groups, 1):
        seen = Outcome(cohort, outcome, patients, owners)
        observed = observed_risk(seen, status) if is_followed(seen, status := seen.at(time)) else {}
        rows.append({"group": number, "patients": patients.sum(), "predicted": risk[patients].mean()} | observed)
    return pd.DataFrame(rows, columns=GROUP_COLUMNS)


def count_table(
    cohort: Cohort, expected: Floats, times: Floats, patients: Flags, owners: Ints | None = None
) -> pd.DataFrame:
    """Readmissions per patient by each time, `predicted` and `observed` (Ghosh and Lin: the dead add no more)."""
    alive, rows = Outcome(cohort, "death", patients, owners), []
    who, step = alive.rows.patient[alive.rows.events[0]], alive.leaves[alive.rows.events[0]] - 1
    for time, predicted in zip(times, expected[patients].mean(axis=0), strict=True):
        row = {"time": time, "patients": patients.sum(), "predicted": predicted}
        if is_followed(alive, status := alive.at(time)):
            mass = alive.mass[step] * (step < status.steps)
            weights = alive.through_weights(np.bincount(step, mass, len(alive.times)).astype(float), 0.0, status.steps)
            error = alive.spread(np.bincount(who, mass, alive.n) + weights)
            row |= with_interval("observed", float(mass.sum()), error, highest=np.inf)
        rows.append(row)
    return pd.DataFrame(rows, columns=["time", *GROUP_COLUMNS[1:]])


def decision_table(seen: Outcome, risk: Floats, time: float) -> pd.DataFrame:
    """Vickers and Elkin's net benefit of acting on those at or above each threshold (`model`), or on `everyone`."""
    status, order = seen.at(time), np.argsort(risk, kind="stable")
    both = (status.weight * np.array([status.case, ~status.case]))[:, order]
    above = both.sum(axis=1, keepdims=True) - np.pad(both.cumsum(axis=1), ((0, 0), (1, 0)))
    true, false = above[:, np.searchsorted(risk[order], THRESHOLDS)]
    odds = THRESHOLDS / (1 - THRESHOLDS)
    everyone = status.risk - (1 - status.risk) * odds
    return pd.DataFrame({"threshold": THRESHOLDS, "model": true - false * odds, "everyone": everyone})


def caught_table(status: Status, risk: Floats, patients: Flags, folds: Ints | None) -> pd.DataFrame:
    """The share of the events `caught` by calling each share of the patients, the highest risks first."""
    place = np.unique(-_places(risk, patients, folds)[patients], return_inverse=True)[1]
    events = (status.weight * status.case)[patients]
    called, caught = (
        np.append(0, np.bincount(place, own).cumsum() / own.sum()) for own in (np.ones(len(place)), events)
    )
    return pd.DataFrame({"called": CALLED, "caught": np.interp(CALLED, called, caught)})
