"""Who is known to have had an outcome by a given time, weighted to stand for those who were not under observation.

An event at time u weighs S(u-) / Y(u), with S the Kaplan-Meier chance of no event and Y the number at risk, and the
patients still followed share what is left. When all are followed from time 0 these are the usual inverse probabilities
of censoring. The same formula allows for late entry and gaps.
"""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import follow_up


class Status(NamedTuple):
    """How things stood at one time. The arrays are (patients,)."""

    steps: int  # how many of the outcome's `times` have passed
    weight: Floats  # sums to 1; 0 for a patient whose outcome is unknown
    case: Flags  # has had the outcome
    followed: Flags  # is under observation and has had no event

    @property
    def risk(self) -> float:
        """Aalen-Johansen, which for death is Kaplan-Meier."""
        return float(self.weight[self.case].sum())


class Outcome:
    """First readmission with death competing, or death, in all of a cohort's patients or those marked in `patients`.

    Where the cohort's "patients" are discharges, `owners` says whose each is, and errors are summed by owner.
    """

    def __init__(self, cohort: Cohort, name: str, patients: Flags | None = None, owners: Ints | None = None) -> None:
        rows, self.n = follow_up(cohort), cohort.n_patients
        self.owners = np.arange(self.n) if owners is None else owners
        which = OUTCOMES.index(require_choice("outcome", name, OUTCOMES))
        if name == "readmission":
            rows = rows.before_first_event()[1]
        if patients is not None:
            rows = rows.take(np.flatnonzero(patients[rows.patient]))
        self.n_chosen = self.n if patients is None else int(patients.sum())
        self.rows, self.ends = rows, rows.events[which] | rows.events[1]
        # A row is at risk at times[enters:leaves], and its events happen at times[leaves - 1].
        self.times = np.unique(rows.stop)
        self.enters, self.leaves = (np.searchsorted(self.times, at, side="right") for at in (rows.start, rows.stop))
        size = len(self.times)
        moves = np.bincount(self.enters, minlength=size + 1) - np.bincount(self.leaves, minlength=size + 1)
        self.at_risk = np.cumsum(moves)[:-1]
        self.ending = np.bincount(self.leaves[self.ends] - 1, minlength=size)
        self.survival = np.append(1.0, np.cumprod(1 - self.ending / self.at_risk))  # after so many steps
        self.mass = self.survival[:-1] / self.at_risk  # the weight of one event at each time
        self.event_step = np.full(self.n, size)  # past the end, for a patient without an event
        self.event_step[rows.patient[self.ends]] = self.leaves[self.ends] - 1
        self.is_case = np.zeros(self.n, dtype=bool)
        self.is_case[rows.patient[rows.events[which]]] = True
        self._risk = np.append(0.0, np.cumsum(self.mass * np.bincount(self.event_step[self.is_case], minlength=size)))

    def risk_by(self, time: float) -> float:
        return float(self._risk[np.searchsorted(self.times, time * (1 + 1e-12), side="right")])

    def at(self, time: float) -> Status:
        rows, (early, late) = self.rows, time * (1 + np.array([-1e-12, 1e-12]))
        steps = int(np.searchsorted(self.times, late, side="right"))
        open_rows = (rows.start <= late) & (rows.stop > late)
        closing = (rows.stop >= early) & (rows.stop <= late) & ~self.ends
        followed, just_followed = np.zeros((2, self.n), dtype=bool)
        followed[rows.patient[open_rows]] = just_followed[rows.patient[closing]] = True
        # Where most follow-up ends at this very time, as with a fixed window, those patients are the event-free ones.
        if (just_followed & ~followed).sum() > followed.sum():
            followed |= just_followed
        ended = self.event_step < steps
        weight = followed * (self.survival[steps] / max(followed.sum(), 1))
        weight[ended] = self.mass[self.event_step[ended]]
        return Status(steps, weight, ended & self.is_case, followed)

    def standard_error(self, status: Status, shares: Floats) -> float:
        """Of a statistic whose derivative by the log of each patient's weight is `shares`, (patients,)."""
        ended = self.event_step < status.steps
        by_step = np.bincount(self.event_step[ended], shares[ended], len(self.times)).astype(float)
        beyond = shares[status.followed].sum()
        influence = shares - status.followed * beyond / max(status.followed.sum(), 1)
        return self.spread(influence + self.through_weights(by_step, beyond, status.steps))

    def spread(self, influence: Floats) -> float:
        """The standard error that follows from each patient's influence."""
        return float(np.linalg.norm(np.bincount(self.owners, influence)))

    def people(self, marked: Flags) -> int:
        """How many owners are behind the marked patients."""
        return int(np.count_nonzero(np.bincount(self.owners[marked])))

    def through_weights(self, by_step: Floats, beyond: float, steps: int) -> Floats:
        """Each patient's influence on a statistic by way of S and Y, given its shares at each time and after them."""
        later = (by_step.sum() + beyond - np.cumsum(by_step)) * (np.arange(len(by_step)) < steps)
        per_event = later / np.maximum(self.at_risk - self.ending, 1)
        exposure = np.append(0.0, np.cumsum((per_event * self.ending - by_step) / self.at_risk))
        by_row = exposure[self.leaves] - exposure[self.enters] - self.ends * per_event[self.leaves - 1]
        return np.bincount(self.rows.patient, by_row, self.n).astype(float)
