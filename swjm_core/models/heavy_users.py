"""Patients with so many readmissions that, left alone, they would decide a fit."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort

LEAST_LIMIT = 30  # readmissions that always count in full
FAR_OUT = 3  # times the count of the cohort's other frequent users
FREQUENT_SHARE, FEWEST_FREQUENT = 0.005, 5


def _counts_and_limit(cohort: Cohort) -> tuple[Floats, float]:
    counts = np.bincount(cohort.patient, cohort.readmission, cohort.n_patients).astype(float)
    rank = min(max(round(FREQUENT_SHARE * len(counts)), FEWEST_FREQUENT), len(counts))
    return counts, max(LEAST_LIMIT, FAR_OUT * float(np.partition(counts, -rank)[-rank]))


def bounded_weights(cohort: Cohort) -> Floats:
    """(patients,) 1 for nearly everyone. Past the limit, the further out a patient is, the less they count."""
    counts, limit = _counts_and_limit(cohort)
    return np.square(limit / np.maximum(counts, limit))


def heavy_users(cohort: Cohort) -> pd.Series:
    """The readmissions of each patient past the limit, by id, most first."""
    counts, limit = _counts_and_limit(cohort)
    return pd.Series(counts.astype(int), cohort.ids, name="readmissions")[counts > limit].sort_values(ascending=False)


def heavy_user_notes(cohort: Cohort) -> list[str]:
    """Without ids, since a saved model keeps its notes."""
    if heavy_users(cohort).empty:
        return []
    return [
        "Patients with far more readmissions than anyone else are given less weight, so that they do not decide the "
        "fit. Check whether theirs are planned visits, such as dialysis."
    ]
