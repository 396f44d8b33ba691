"""Risks of patients who have already been at home for a while, where no frailty is left to update."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.risks import ByPatient, Hazard, Prognosis

MOST_STRETCHES = 24


class AfterWaiting(NamedTuple):
    """As `Prognosis`, for patients who got as far as `since` without an event. Times count from then."""

    start: Prognosis  # without frailty
    since: ByPatient

    def measures(self, times: Floats, knots: int) -> tuple[Floats, Floats, Floats, Floats]:
        """(P1) to (P4), on the hazard that is added after `since`. The sums run over stretches of each horizon."""
        edges = np.linspace(0, 1, min(knots, MOST_STRETCHES) + 1) ** 2
        moments = np.atleast_2d(self.since + 0 * times)[..., None] + np.atleast_2d(times)[..., None] * edges
        every, next_event = self.start.every_event, self.start.next_event
        readmissions, death = _added(every.readmission, moments), _added(every.death, moments)
        readmission, death_first = _added(next_event.readmission, moments), _added(next_event.death, moments)

        event_free, alive = np.exp(-(readmission + death_first)), np.exp(-death)
        share = np.diff(readmission) / np.maximum(np.diff(readmission + death_first), 1e-300)
        readmitted = -(np.diff(event_free) * share).sum(axis=-1)
        expected = (np.diff(readmissions) * (alive[..., 1:] + alive[..., :-1]) / 2).sum(axis=-1)
        # The baselines are estimated apart, so for an extreme patient they can disagree.
        capped = np.minimum(event_free[..., -1], alive[..., -1])
        return readmitted + 0.0, 1 - alive[..., -1], capped, np.maximum(expected, readmitted)

    def supported(self, times: Floats) -> tuple[Flags, Flags, Flags, Flags]:
        return self.start.supported(self.since + times)


def _added(hazard: Hazard, moments: Floats) -> Floats:
    """(patients, times, edges) the cumulative hazard since the first edge."""
    values = hazard.at(moments.reshape(len(moments), -1)).reshape(-1, *moments.shape[1:])
    return values - values[..., :1]
