"""The baselines that risks are worked out from, given the coefficients and the frailty's law.

A forecast at the start of follow-up knows nothing of a patient's readmissions. So each pair of baselines is fitted to
just the events that its risks speak of: survival for one pair, and the first event for the other. Risks then agree with
what was observed even where the frailty is not quite gamma.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.follow_up import Baselines, CumulativeHazard, FollowUp
from swjm_core.models.frailty.derivatives import Derivatives, Point, breslow_jumps, point_at, within_pieces
from swjm_core.models.frailty.event_times import EventTimes, Observed, observed
from swjm_core.models.risks import FrailtyLaw

COARSE = 4  # events per distinct event time, from which the times count as rounded up
GOLDEN = 0.6180339887498949  # its multiples spread evenly over (0, 1)


class BaselinePair(NamedTuple):
    """What one pair of baselines is fitted to."""

    rows: Ints  # which of the cohort's
    data: Observed
    recorded: tuple[Floats, ...]  # for each outcome, the recorded time of each of its event times
    ends: tuple[float, ...]  # how far follow-up reaches

    def fitted(self, eta: Floats, frailty: FrailtyLaw) -> Point:
        """Newton steps on the baselines alone. `eta` is (2, the cohort's rows)."""
        data, eta = self.data, eta.take(self.rows, axis=1)
        point = point_at(data, eta, breslow_jumps(data, eta, np.ones_like(data.events)), frailty)
        for _ in range(100 if frailty.variance else 0):
            derivatives = Derivatives(point, np.empty((0, len(self.rows))), np.empty((2, 0), dtype=bool))
            step = np.zeros(derivatives.frailty[-1] + 1)
            step[:-2] = np.linalg.solve(derivatives.information()[:-2, :-2], derivatives.score(point)[:-2])
            changes = [a + b for a, b in zip(derivatives.log_jump_changes(step), within_pieces(point), strict=True)]
            longest = max(np.abs(change).max(initial=0) for change in changes)
            jumps = (
                own * np.exp(change / max(longest / 2, 1)) for own, change in zip(point.jumps, changes, strict=True)
            )
            point = point_at(data, eta, tuple(jumps), frailty)
            if longest < 1e-3:
                break
        return point

    def curves(self, point: Point) -> list[CumulativeHazard]:
        curves = []
        for times, jumps, end in zip(self.recorded, point.jumps, self.ends, strict=True):
            last_at_time = np.diff(times, append=np.inf) > 0
            curves.append(CumulativeHazard(times[last_at_time], jumps.cumsum()[last_at_time], end))
        return curves


def baseline_pairs(rows: FollowUp, weights: Floats) -> tuple[BaselinePair, BaselinePair]:
    """For every event, and for each patient's first."""
    first_rows, until_first = rows.before_first_event()
    event_times = rows.stop[rows.events.any(axis=0)]
    coarse = len(event_times) >= COARSE * len(np.unique(event_times))
    grid = np.union1d(rows.start, rows.stop) if coarse else None

    every_event = observed(rows, weights)._replace(readmissions_inform=False)
    if grid is not None:
        deaths = observed(_spread(rows, rows.events[1], grid), weights).outcomes[1]
        every_event = every_event._replace(outcomes=(every_event.outcomes[0], deaths))
    spread = until_first if grid is None else _spread(until_first, np.logical_or(*until_first.events), grid)

    def pair(positions: Ints, own: FollowUp, data: Observed) -> BaselinePair:
        recorded = (own.times if grid is None else grid[np.searchsorted(grid, own.times)] for own in data.outcomes)
        ends = (float(own.stop[at_risk].max(initial=0)) for at_risk in own.at_risk)
        return BaselinePair(positions, data, tuple(recorded), tuple(ends))

    return pair(np.arange(len(rows.stop)), rows, every_event), pair(first_rows, until_first, observed(spread, weights))


def _spread(rows: FollowUp, leaving: Flags, grid: Floats) -> FollowUp:
    """Events that end follow-up, spread evenly over the time since the last point of the `grid`.

    Left at the end of a whole month, these patients would count as at risk all through it, and risks would be too low.
    """
    stop = rows.stop.copy()
    previous = grid[np.searchsorted(grid, stop[leaving]) - 1]
    stop[leaving] -= (stop[leaving] - previous) * 0.999 * (np.arange(leaving.sum()) * GOLDEN % 1)
    return rows._replace(stop=stop)


def fitted_baselines(pairs: Sequence[BaselinePair], eta: Floats, frailty: FrailtyLaw) -> Baselines:
    return Baselines(*(curve for pair in pairs for curve in pair.curves(pair.fitted(eta, frailty))))


class PairResampler:
    """One pair's baselines in a resample: a Newton step from the fitted ones, with a piece up to each of `times`."""

    def __init__(
        self, pair: BaselinePair, z: Floats, theta: Floats, frailty: FrailtyLaw, times: Sequence[Floats]
    ) -> None:
        point = pair.fitted(theta @ z, frailty)
        self._outcomes: list[EventTimes] = [
            outcome._replace(piece=np.searchsorted(ends, recorded))
            for outcome, recorded, ends in zip(pair.data.outcomes, pair.recorded, times, strict=True)
        ]
        point = point._replace(data=pair.data._replace(outcomes=(self._outcomes[0], self._outcomes[1])))
        self._derivatives = derivatives = Derivatives(point, z.take(pair.rows, axis=1), np.ones(theta.shape, bool))
        self._pieces = np.concatenate(derivatives.pieces)
        self._given = np.concatenate([*derivatives.coefficients, derivatives.frailty])
        information = derivatives.information()[self._pieces]
        self._inverse, self._pull = np.linalg.inv(information[:, self._pieces]), information[:, self._given]
        self._shares = derivatives.shares()[self._pieces].astype(np.float32)
        self._theta, self._frailty, self._jumps = theta, frailty, point.jumps

    def __call__(self, multipliers: Floats, theta: Floats, frailty: FrailtyLaw) -> list[Floats]:
        fitted, step = self._frailty, np.zeros(len(self._pieces) + len(self._given))
        variance_change = frailty.variance / fitted.variance - 1 if fitted.variance else 0.0
        step[self._given] = np.append(theta - self._theta, [variance_change, frailty.power - fitted.power])
        score = self._shares @ (multipliers - 1).astype(np.float32) - self._pull @ step[self._given]
        step[self._pieces] = self._inverse @ score
        curves = []
        for outcome, jumps, change in zip(
            self._outcomes, self._jumps, self._derivatives.log_jump_changes(step), strict=True
        ):
            # The step is taken in the log of the cumulative hazard, which keeps it positive.
            total, moved = outcome.over_pieces(jumps).cumsum(), outcome.over_pieces(jumps * change).cumsum()
            curves.append(np.maximum.accumulate(total * np.exp(np.clip(moved / total, -20, 20))))
        return curves
