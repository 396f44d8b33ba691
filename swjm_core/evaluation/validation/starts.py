"""The discharges from which forecasts are scored, each with its clock restarted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.prediction.discharges.later_fit import MOST_PER_PATIENT, thinned
from swjm_core.prediction.discharges.table import Discharges, discharges
from swjm_core.prediction.scorecard import EVERY, FIRST, LATER

ALWAYS_SCORED = 3  # of a patient's later discharges, however few patients have any
PATIENTS_PER_MORE = 5  # each further one takes this many readmitted patients, so nobody holds much of the total


@dataclass(frozen=True, eq=False)
class Starts:
    """Every patient's first discharge, in the cohort's order, and then the `later` ones. Arrays are (discharges,)."""

    cohort: Cohort
    later: Discharges
    passed_over: int = 0  # later discharges of frequently admitted patients that are not scored

    @cached_property
    def patient(self) -> Ints:
        return np.append(np.arange(self.cohort.n_patients), self.later.patient)

    @cached_property
    def row(self) -> Ints:
        """The cohort's row that holds the covariates then."""
        return np.append(self.cohort.first_rows, self.later.row)

    @property
    def start(self) -> str:
        return EVERY if len(self.later) else FIRST

    def among(self, patients: Flags, which: str = EVERY) -> Flags:
        """The EVERY, FIRST or LATER discharges of the marked patients."""
        is_later = np.arange(len(self.patient)) >= self.cohort.n_patients
        return patients[self.patient] & ((which == EVERY) | (is_later == (which == LATER)))

    @cached_property
    def follow_up(self) -> Cohort:
        """What followed each discharge, as if each were another patient's first. It has no covariates."""
        cohort = self.cohort
        lengths = cohort.last_rows[self.patient] - self.row + 1
        discharge = np.repeat(np.arange(len(lengths)), lengths)
        rows = self.row[discharge] + np.arange(len(discharge)) - (lengths.cumsum() - lengths)[discharge]
        origin = np.append(np.zeros(cohort.n_patients), self.later.time)[discharge]
        return Cohort(
            ids=pd.RangeIndex(len(lengths)),
            patient=discharge,
            start=cohort.start[rows] - origin,
            stop=cohort.stop[rows] - origin,
            readmission=cohort.readmission[rows],
            death=cohort.death[rows],
            can_be_readmitted=cohort.can_be_readmitted[rows],
            covariates=pd.DataFrame(),
            first_event_only=cohort.first_event_only,
        )


def starts_of(cohort: Cohort, start: str) -> Starts:
    """The FIRST discharges, or EVERY one. A frequently admitted patient's later ones are thinned evenly."""
    later = discharges(cohort).later
    if start == FIRST:
        return Starts(cohort, later.take(np.zeros(len(later), dtype=bool)))
    most = np.clip(len(np.unique(later.patient)) // PATIENTS_PER_MORE, ALWAYS_SCORED, MOST_PER_PATIENT)
    scored = thinned(later, int(most))
    return Starts(cohort, scored, len(later) - len(scored))
