"""Fine-Gray beside the joint model: what each selects, and how well each predicts patients it has not seen."""

from enum import StrEnum

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.fine_gray.fit import FineGrayFit, FineGrayProblem, fine_gray_endpoint
from swjm_core.companions.fine_gray.path import cross_validate
from swjm_core.errors import InputError
from swjm_core.evaluation.validation.forecasts import MOST_CARRIED
from swjm_core.evaluation.validation.metrics import OUTER_FOLDS, outer_folds, score_risks
from swjm_core.evaluation.validation.refitting import forecast_alone
from swjm_core.models.risks import MEASURES
from swjm_core.monitor import Monitor
from swjm_core.prediction.caseload import Caseload
from swjm_core.prediction.estimate import Estimate, Times, checked_times
from swjm_core.prediction.fit import Fit
from swjm_core.selection.roles import ROLES
from swjm_core.selection.settings import Settings

FINE_GRAY, JOINT = "Fine-Gray", "Joint model"


class ChosenBy(StrEnum):
    BOTH = "Both"
    JOINT_ONLY = f"{JOINT} only"
    FINE_GRAY_ONLY = f"{FINE_GRAY} only"
    NEITHER = "Neither"


def selection_beside(fine_gray: FineGrayFit, joint: Fit) -> pd.DataFrame:
    """A row per variable. Either of the joint model's outcomes can move a cumulative incidence, so any role counts."""
    table = joint.roles.astype(str).rename("joint_role").to_frame()
    kept, has_role = table.index.isin(fine_gray.selected), table["joint_role"].isin(ROLES).to_numpy()
    order = np.select([kept & has_role, has_role, kept], [0, 1, 2], 3)
    table = table.assign(fine_gray=kept, chosen_by=np.array(list(ChosenBy))[order])
    return table.iloc[np.argsort(order, kind="stable")]


def compare_fine_gray(
    cohort: Cohort,
    times: Times,
    cause: str = "readmission",
    *,
    penalizer: float | None = None,
    l1_ratio: float = 0.5,
    rule: str = "min",
    standardize: bool = True,
    folds: int = 5,
    settings: Settings | None = None,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> pd.DataFrame:
    """Held-out scores, a row per model and time, in the outer folds of `validate`. `settings` are the joint model's.

    Both models choose their penalty and variables afresh in each training set, unless `penalizer` fixes Fine-Gray's.
    """
    if not isinstance(cohort, Cohort):
        raise InputError("The joint model needs a cohort. Pass the data to load_cohort first.")
    endpoint, at = fine_gray_endpoint(cohort, cause=cause), np.unique(checked_times(times))
    monitor, settings = monitor or Monitor(), settings or Settings(seed=seed)
    assigned = outer_folds(cohort, OUTER_FOLDS, seed)
    risks = {name: np.empty((cohort.n_patients, len(at))) for name in (JOINT, FINE_GRAY)}
    carried = np.zeros((cohort.n_patients, len(at)), bool)
    for fold in range(OUTER_FOLDS):
        out, stage = assigned == fold, f"Fold {fold + 1} of {OUTER_FOLDS}"
        problem = FineGrayProblem(endpoint.subset(~out), l1_ratio, standardize)
        if penalizer is None:
            fit = cross_validate(problem, folds, seed, rule, monitor.part(2 * fold, 2 * OUTER_FOLDS, stage)).fit
        else:
            fit = problem.fit(penalizer, monitor=monitor)
        joint = forecast_alone(cohort.subset(~out), settings, monitor.part(2 * fold + 1, 2 * OUTER_FOLDS, stage))
        risks[FINE_GRAY][out] = fit.cumulative_incidence(cohort.baseline[out], at)
        risks[JOINT][out], carried[out] = _first(joint, cohort.baseline[out], at, cause)
    risks[JOINT][:, carried.mean(axis=0) > MOST_CARRIED] = np.nan
    first_events = endpoint.spells.as_cohort()
    scores = {name: score_risks(first_events, "readmission", own, at, assigned) for name, own in risks.items()}
    return pd.concat(scores, names=["model"]).reset_index("model").assign(outcome=endpoint.name).reset_index(drop=True)


def _first(joint: Estimate, patients: pd.DataFrame, times: Floats, cause: str) -> tuple[Floats, Flags]:
    """The chance that `cause` comes first, and where that was carried past the model's follow-up."""
    values, supported = Caseload(joint, patients, trusting=True).measures(times)
    readmission, event_free = MEASURES.index("readmission_risk"), MEASURES.index("event_free")
    # The death risk also counts deaths after a readmission, so death first is what the other two leave.
    death_first = np.maximum(1 - values[event_free] - values[readmission], 0)
    return values[readmission] if cause == "readmission" else death_first, ~supported[readmission]
