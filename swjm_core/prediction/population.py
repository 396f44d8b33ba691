"""What a model remembers of the cohort it was fitted to: counts, and the spread of its patients' risks."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.terms.privacy import crowd_quantiles

HANDFUL = 20
LEVELS = (np.arange(100) + 0.5) / 100


class Description(NamedTuple):
    n_patients: int
    n_readmissions: int
    n_deaths: int
    median_follow_up: float
    reliable_follow_up: float  # later than this, curves rest on a handful of patients
    longest_follow_up: float
    time_unit: str | None
    first_event_only: bool


def follow_up_marks(lengths: Floats) -> tuple[float, float, float]:
    """The median, reliable and longest follow-up. Each is a mean over a few patients, so it is nobody's own."""
    reliable = 1 - min(HANDFUL / len(lengths), 0.5)
    median, reliable, longest = crowd_quantiles(np.sort(lengths), np.array([0.5, reliable, 1])).tolist()
    return median, reliable, longest


class RiskSpread(NamedTuple):
    times: Floats
    quantiles: Floats  # (2, LEVELS, times) of readmission risk and death risk

    def percentiles(self, risks: Floats, column: int) -> Floats:
        """The percentage of the cohort below each of the (2, patients) risks at `times[column]`. Ties count half."""
        cohort, own = self.quantiles[:, None, :, column], risks[:, :, None]
        share = 50 * ((cohort < own * (1 - 1e-5)).mean(axis=2) + (cohort <= own * (1 + 1e-5)).mean(axis=2))
        return np.where(np.isnan(risks), np.nan, share)
