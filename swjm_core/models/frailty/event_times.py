"""Follow-up as the likelihood sees it: for each outcome, the event times at which each row is at risk."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.models.follow_up import FollowUp

PIECES = 16  # stretches of each baseline whose levels are unknowns of the Newton step


class EventTimes(NamedTuple):
    """One outcome. Its baseline jumps at each of the times."""

    times: Floats  # (times,) rising
    counts: Floats  # (times,) weighted events
    piece: Ints  # (times,) the stretch that each belongs to, rising from 0
    first: Ints  # (rows,) a row is at risk at the times first <= k < last
    last: Ints  # (rows,)
    event_rows: Ints  # the rows that end in an event, at time last - 1

    @property
    def n_pieces(self) -> int:
        return int(self.piece[-1]) + 1 if len(self.piece) else 0

    def over_risk_sets(self, values: Floats) -> Floats:
        """(times,) sums of positive `values`, (rows,)."""
        size = len(self.times) + 1
        changes = np.bincount(self.last, values, size) - np.bincount(self.first, values, size)
        # However many digits the differences lose, a risk set holds the rows that have their event then.
        least = np.bincount(self.last[self.event_rows], values[self.event_rows], size)
        return np.maximum(changes[::-1].cumsum()[::-1], least)[1:]

    def over_rows(self, jumps: Floats) -> Floats:
        """(rows,) sums of `jumps`, (times,)."""
        running = np.append(0.0, jumps.cumsum())
        return running[self.last] - running[self.first]

    def over_pieces(self, values: Floats) -> Floats:
        return np.bincount(self.piece, values, self.n_pieces).astype(float, copy=False)


class Observed(NamedTuple):
    """All that the likelihood needs of a cohort, apart from its terms."""

    patient: Ints  # (rows,)
    weights: Floats  # (patients,) how many times each counts
    events: Floats  # (2, patients) counts
    outcomes: tuple[EventTimes, EventTimes]
    readmissions_inform: bool = True  # False to judge a patient's frailty by their survival alone


def observed(rows: FollowUp, weights: Floats | None = None) -> Observed:
    """Rows may come in any order. A patient with a weight of 0 is left out of the fit, but still gets a posterior."""
    weights = np.ones(rows.patient.max() + 1) if weights is None else weights
    events = np.array([np.bincount(rows.patient, flags, len(weights)) for flags in rows.events], dtype=float)
    row_weights = weights[rows.patient]
    outcomes = _event_times(rows, 0, row_weights), _event_times(rows, 1, row_weights)
    return Observed(rows.patient.astype(np.int64), weights, events, outcomes)


def _event_times(rows: FollowUp, outcome: int, weights: Floats) -> EventTimes:
    event_rows = np.flatnonzero(rows.events[outcome] & (weights > 0))
    times, position = np.unique(rows.stop[event_rows], return_inverse=True)
    counts = np.bincount(position, weights[event_rows], len(times)).astype(float)
    first, last = (
        np.searchsorted(times, edge, side="right") * rows.at_risk[outcome] for edge in (rows.start, rows.stop)
    )
    whole = EventTimes(times, counts, np.zeros(len(times), dtype=np.int64), first, last, event_rows)
    # Pieces hold about equal shares of the events, but are finer at the start, and where few remain at risk.
    events_before = _share_before(counts)
    progress = (np.sqrt(events_before) + _share_before(counts / whole.over_risk_sets(weights))) / 2
    return whole._replace(piece=np.unique((progress * PIECES).astype(int), return_inverse=True)[1])


def _share_before(amounts: Floats) -> Floats:
    return (amounts.cumsum() - amounts) / max(amounts.sum(), 1e-300)
