"""A cohort's discharges: the history at each, and what followed it."""

from dataclasses import dataclass, fields

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, firsts
from swjm_core.cohort.cohort import Cohort
from swjm_core.prediction.discharges.history import History


@dataclass(frozen=True, eq=False)
class Discharges:
    """All (discharges,), grouped by patient and in time order. What followed is timed from the discharge."""

    row: Ints  # the cohort's row that it opens, which holds the covariates then
    patient: Ints
    time: Floats  # since the first discharge; above 0 for a first row with late entry
    readmissions: Ints  # so far
    previous_gap: Floats  # at home before the last readmission; NaN before the first
    at_home: Floats  # until the next readmission, death or the end of follow-up
    readmitted: Flags  # whether that ended in a readmission
    followed: Floats  # until death or the end of follow-up
    died: Flags

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Flags | Ints) -> "Discharges":
        return Discharges(*(getattr(self, part.name)[which] for part in fields(self)))

    @property
    def later(self) -> "Discharges":
        """Those after a readmission."""
        return self.take(self.readmissions > 0)

    @property
    def history(self) -> History:
        """Of later discharges, as `predict` takes it."""
        return History(self.time, self.readmissions, since_discharge=0.0, previous_gap=self.previous_gap)

    def history_of(self, k: int) -> History | None:
        """Of one discharge. A first one has none."""
        if not self.readmissions[k]:
            return None
        return History(float(self.time[k]), int(self.readmissions[k]), None, 0.0, float(self.previous_gap[k]))


def discharges(cohort: Cohort) -> Discharges:
    """Each patient's first row, and after each readmission the next row in which they can be readmitted again."""
    total: Ints = np.cumsum(cohort.readmission) - cohort.readmission
    so_far = total - total[cohort.first_rows][cohort.patient]
    at_risk = np.flatnonzero(cohort.can_be_readmitted & ((so_far == 0) | (not cohort.first_event_only)))
    row = at_risk[firsts(cohort.patient[at_risk]) | firsts(so_far[at_risk])]
    patient, time = cohort.patient[row], cohort.start[row]

    last_row, admissions = cohort.last_rows[patient], np.append(np.flatnonzero(cohort.readmission), cohort.n_rows)
    next_admission = admissions[np.searchsorted(admissions, row)]
    at_home = cohort.stop[np.minimum(next_admission, last_row)] - time
    return Discharges(
        row=row,
        patient=patient,
        time=time,
        readmissions=so_far[row],
        previous_gap=np.where(firsts(patient), np.where(so_far[row] > 0, time, np.nan), np.roll(at_home, 1)),
        at_home=at_home,
        readmitted=next_admission <= last_row,
        followed=cohort.stop[last_row] - time,
        died=cohort.death[last_row],
    )


def readmissions_after(cohort: Cohort, some: Discharges) -> tuple[Ints, Floats]:
    """Every readmission that followed each discharge: the discharge's position, and the time from it."""
    admissions = np.flatnonzero(cohort.readmission)
    first = np.searchsorted(admissions, some.row)
    counts = np.searchsorted(admissions, cohort.last_rows[some.patient], side="right") - first
    owner = np.repeat(np.arange(len(some)), counts)
    nth = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
    return owner, cohort.stop[admissions[first[owner] + nth]] - some.time[owner]
