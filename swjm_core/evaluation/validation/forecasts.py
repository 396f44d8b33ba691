"""A prediction for every discharge, whether the model has met its kind or not. Leaving some out would bias a score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.evaluation.validation.starts import Starts
from swjm_core.models import risks
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.caseload import Caseload
from swjm_core.prediction.discharges.history import MOST_READMISSIONS, History
from swjm_core.prediction.discharges.table import Discharges
from swjm_core.prediction.estimate import Estimate

MEASURES = (*OUTCOMES, "count")
SOURCES = [risks.MEASURES.index(name) for name in ("readmission_risk", "death_risk", "expected_readmissions")]
MOST_CARRIED = 0.25  # with more of the discharges past the model's follow-up, a time is not scored


class Forecasts(NamedTuple):
    """Both are (MEASURES, discharges, times)."""

    values: Floats
    carried: Flags  # the patient's own clock has passed the model's follow-up, and the last supported value stands


def forecast(estimate: Estimate, covariates: pd.DataFrame, starts: Starts, patients: Flags, times: Floats) -> Forecasts:
    """At each discharge of the marked patients. `covariates` has a row for each row of their cohort."""
    parts = [Caseload(estimate, covariates.iloc[starts.cohort.first_rows[patients]], trusting=True)]
    if len(later := starts.later.take(patients[starts.later.patient])):
        parts.append(Caseload(estimate, covariates.iloc[later.row], _history(later, estimate), trusting=True))
    answers = (caseload.measures(times) for caseload in parts)
    values, supported = (np.hstack(own)[SOURCES] for own in zip(*answers, strict=True))
    if estimate.first_event_only:
        values[MEASURES.index("count")] = np.nan
    return Forecasts(values, ~supported)


def _history(later: Discharges, estimate: Estimate) -> History:
    """A history longer than the model accepts is cut to that. The model holds it within its own range anyway."""
    time = np.minimum(later.time, estimate.follow_up)
    readmissions = np.minimum(later.readmissions, MOST_READMISSIONS)
    return History(time, readmissions, since_discharge=0.0, previous_gap=np.minimum(later.previous_gap, time))


def joined(parts: Sequence[Forecasts], fold_of_discharge: Ints) -> Forecasts:
    """Each fold's forecasts, back in the order of the discharges."""
    order = np.argsort(np.argsort(fold_of_discharge, kind="stable"))
    return Forecasts(*(np.hstack(own)[:, order] for own in zip(*parts, strict=True)))
