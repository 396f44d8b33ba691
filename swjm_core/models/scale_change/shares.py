"""Each patient's share of the scale-change scores: their slope in how many times that patient counts."""

import numpy as np

from swjm_core.arrays import Floats, Ints


def score_shares(
    log_time: Floats, owner: Ints, counts: Floats, weights: Floats, eta: Floats, z: Floats
) -> tuple[Floats, Floats]:
    """(terms, patients) for each outcome. The marks are as in `ScaleChangeEquations`, and `counts` is (2, patients).

    A patient acts on a score directly, and through their readmissions' part in everyone's F.
    """
    n, (readmissions, died) = len(weights), counts
    who = owner[:-n].astype(np.int64)
    events, ends = log_time[:-n] + eta[0, who], log_time[-n:] + eta[0]
    at_risk = _from(ends, weights * readmissions, events) - _from(events, weights[who], events, after=True)
    jumps = weights[who] / at_risk
    shape = np.exp(np.maximum(-_from(events, jumps, ends, after=True), -300))  # F

    def through_shape(slopes: Floats) -> Floats:
        """From a score's slopes in each patient's log F to its slopes in their weights."""
        felt = slopes.sum(axis=1, keepdims=True) - _from(ends, slopes, events)  # by those who end before each event
        crowding = felt * jumps / at_risk  # a readmission at risk then makes that jump smaller
        own = _from(events, crowding, events) - _from(events, crowding, ends[who], after=True) - felt / at_risk
        return np.array([np.bincount(who, row, n) for row in own], dtype=float).reshape(slopes.shape)

    rate = readmissions / shape
    centred = z - (z @ weights / weights.sum())[:, None]
    readmission = centred * (rate - np.average(rate, weights=weights)) + through_shape(-weights * centred * rate)

    guard = 0.001 * (shape.min() if shape.min() < 0.001 else 1.0)  # c
    frailty, exits = (readmissions + guard) / (shape + guard), log_time[-n:] + eta[1]
    sizes = _from(exits, weights * frailty, exits)
    means, hazard = _from(exits, weights * frailty * z, exits) / sizes, weights * died / sizes
    exposure = frailty * (z * _from(-exits, hazard, -exits) - _from(-exits, hazard * means, -exits))
    death = died * (z - means) - exposure + through_shape(weights * exposure * shape / (shape + guard))
    return weights * readmission, weights * death


def _from(marks: Floats, values: Floats, times: Floats, after: bool = False) -> Floats:
    """For each time, the sum of `values`, (..., marks), over the marks from that time on, or else `after` it."""
    order = np.argsort(marks)
    sums = np.zeros((*values.shape[:-1], len(marks) + 1))
    sums[..., :-1] = values[..., order[::-1]].cumsum(axis=-1)[..., ::-1]
    return sums[..., np.searchsorted(marks[order], times, side="right" if after else "left")]
