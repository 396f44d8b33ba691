"""A cohort's times and events without its covariates, and the baseline curves estimated from them."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints


class FollowUp(NamedTuple):
    """Rows in any order. Wherever an axis has length 2, it is readmission, then death."""

    patient: Ints  # (rows,)
    start: Floats  # (rows,)
    stop: Floats  # (rows,)
    events: Flags  # (2, rows)
    at_risk: Flags  # (2, rows)

    def take(self, rows: Ints) -> "FollowUp":
        return FollowUp(
            self.patient[rows], self.start[rows], self.stop[rows], self.events.take(rows, 1), self.at_risk.take(rows, 1)
        )

    def before_first_event(self) -> tuple[Ints, "FollowUp"]:
        """The rows up to each patient's first event. A readmission and a death at one time count as a readmission."""
        first = np.full(self.patient.max() + 1, np.inf)
        np.minimum.at(first, self.patient[self.events[0]], self.stop[self.events[0]])
        rows = np.flatnonzero(self.stop <= first[self.patient])
        kept = self.take(rows)
        kept.events[1] &= ~kept.events[0]
        return rows, kept


class CumulativeHazard(NamedTuple):
    """A cumulative hazard: a step function that follow-up supports as far as `end`."""

    times: Floats  # rising
    values: Floats  # from each time on
    end: float

    def at(self, times: Floats) -> Floats:
        # The margin keeps a time that has been through a change of unit on its own step.
        return np.append(0.0, self.values)[np.searchsorted(self.times, times * (1 + 1e-12), side="right")]

    def before(self, times: Floats) -> Floats:
        return np.append(0.0, self.values)[np.searchsorted(self.times, times * (1 - 1e-12))]

    def after(self, time: float) -> "CumulativeHazard":
        """What is added later than `time`, on a clock that starts then."""
        later = self.times > time * (1 + 1e-12)
        return CumulativeHazard(self.times[later] - time, self.values[later] - self.at(np.array(time)), self.end - time)

    def thinned(self, most: int) -> "CumulativeHazard":
        """At most about `most` of the steps, spared where a step matters most: early on, and in the sparse tail."""
        if len(self.times) <= most:
            return self
        by_count = (np.linspace(0, 1, most // 2) ** 2 * (len(self.times) - 1)).astype(int)
        kept = np.union1d(by_count, np.searchsorted(self.values, np.linspace(0, self.values[-1], most // 2)))
        return CumulativeHazard(self.times[kept], self.values[kept], self.end)

    def supports(self, times: Floats) -> Flags:
        return times <= self.end * (1 + 1e-12)


EVERY_EVENT, FIRST_EVENT = (0, 1), (2, 3)  # positions in `Baselines` of a readmission and a death that compete


class Baselines(NamedTuple):
    """The average patient's cumulative hazards."""

    readmission: CumulativeHazard
    death: CumulativeHazard
    first_readmission: CumulativeHazard
    death_before_readmission: CumulativeHazard
