"""The forecast after a readmission, on a clock that restarts at the discharge. See (D1) in docs/forecast.md."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import BaselineError, Competition, Hazard, NoFrailty, Prognosis
from swjm_core.models.waiting import AfterWaiting
from swjm_core.prediction.discharges.history import FullHistories

EVENTS = ("next readmission", "death", "death before a readmission")
TERMS = ("readmission score", "death score", "log readmissions", "log time since the start", "log time last at home")
EVENT_OF_BASELINE = (0, 1, 0, 2)  # whose ratio each of the four `Baselines` takes


class HistoryScale(NamedTuple):
    """How the two scores and a history become the `TERMS`."""

    low: Floats  # (3,) each part of a history is held within the cohort's range, before its logarithm is taken
    high: Floats
    centre: Floats  # (TERMS,) the average later discharge

    def terms(self, scores: Floats, past: FullHistories) -> Floats:
        """(TERMS, cases), from the log ratios of the first discharge's model, (2, cases)."""
        parts = np.array([past.readmissions, past.discharged_at, past.previous_gap])
        return np.vstack([scores, np.log(parts.clip(self.low[:, None], self.high[:, None]))]) - self.centre[:, None]


@dataclass(frozen=True, eq=False)
class LaterDischarges:
    scale: HistoryScale
    weights: Floats  # (EVENTS, TERMS) log hazard ratios
    baselines: Baselines  # of the average later discharge
    count: int  # of the discharges behind it
    reliable_follow_up: float  # later than this after a discharge, curves rest on a handful of them

    def prognosis(self, log_ratios: Floats, since_discharge: Floats, error: BaselineError) -> AfterWaiting:
        """For cases with these log ratios, (EVENTS, cases), who have been home for so long, (cases,)."""
        ratios, since = np.exp(log_ratios.clip(-50, 50))[:, :, None], since_discharge[:, None]
        readmissions, death, next_readmission, death_first = (
            Hazard(baseline, ratios[EVENT_OF_BASELINE[which]] * error.after(which, since))
            for which, baseline in enumerate(self.baselines)
        )
        every_event = Competition(readmissions, death, NoFrailty())
        return AfterWaiting(Prognosis(every_event, Competition(next_readmission, death_first, NoFrailty())), since)
