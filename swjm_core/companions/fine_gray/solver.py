"""The Fine-Gray partial likelihood in time linear in the patients, and its elastic-net minimum."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from swjm_core.arrays import Floats
from swjm_core.companions.newton import Climb, NewtonStep, climb
from swjm_core.companions.spells import Spells
from swjm_core.jit import kernel
from swjm_core.monitor import Monitor

TOLERANCE = 1e-11  # on the optimality conditions, for standardised terms


class RiskSums(NamedTuple):
    """The likelihood at one linear predictor, which was lowered by `shift` so that nothing overflows."""

    log_likelihood: float
    shift: float
    risk: Floats  # (patients,)
    totals: Floats  # (event times,) the weighted sum of `risk` over each risk set


class WeightedRiskSets:
    """Patients stay in after a competing event, weighted by the chance G of having remained uncensored since.

    Censoring at a time follows the events at that time. Tied events share a risk set (Breslow).
    """

    def __init__(self, spells: Spells) -> None:
        exits, self.event, n = spells.stop, spells.event, len(spells.stop)
        self.times, self.counts = np.unique(exits[self.event], return_counts=True)
        censorings, censored = np.unique(exits[~self.event & ~spells.competing], return_counts=True)
        later = n - np.searchsorted(np.sort(exits), censorings, side="right")
        uncensored = np.append(1.0, np.cumprod(later / (later + censored)))
        self._uncensored = uncensored[np.searchsorted(censorings, self.times)]
        self._staying = spells.competing / uncensored[np.searchsorted(censorings, exits)]
        self._seen = np.searchsorted(self.times, exits, side="right")  # event times up to each patient's exit

    def _over_sets(self, risk: Floats, values: Floats) -> Floats:
        """The weighted sum of risk * values over each risk set: (patients, columns) to (event times, columns)."""
        shape, pointers = (len(self.times) + 1, len(risk)), np.arange(len(risk) + 1)
        followed, staying = (
            sparse.csc_array((weights, self._seen, pointers), shape) @ values
            for weights in (risk, risk * self._staying)
        )
        return followed[:0:-1].cumsum(axis=0)[::-1] + self._uncensored[:, None] * staying[:-1].cumsum(axis=0)

    def at(self, eta: Floats) -> RiskSums:
        risk = np.exp(eta - (shift := eta.max()))
        totals = np.maximum(self._over_sets(risk, np.ones((len(risk), 1)))[:, 0], 1e-150)
        value = (eta[self.event] - shift).sum() - self.counts @ np.log(totals)
        return RiskSums(float(value), float(shift), risk, totals)

    def expected(self, sums: RiskSums) -> Floats:
        """Each patient's expected events. The score is z'(event - expected)."""
        jumps = self.counts / sums.totals
        before, after = np.append(0, jumps.cumsum()), np.append((jumps * self._uncensored)[::-1].cumsum()[::-1], 0)
        return sums.risk * (before[self._seen] + self._staying * after[self._seen])

    def information(self, sums: RiskSums, z: Floats) -> Floats:
        means = self._over_sets(sums.risk, z) * (np.sqrt(self.counts) / sums.totals)[:, None]
        weighted = z * np.sqrt(self.expected(sums))[:, None]
        return weighted.T @ weighted - means.T @ means


def minimise(
    sets: WeightedRiskSets, z: Floats, l1: Floats, l2: Floats, start: Floats, monitor: Monitor
) -> Climb[RiskSums]:
    """Minimise -log likelihood / n + sum(l1 |b| + l2 b^2 / 2), by Newton steps on the terms in play."""

    def evaluate(b: Floats) -> tuple[float, RiskSums]:
        sums = sets.at(z @ b)
        return float(sums.log_likelihood / len(z) - l1 @ np.abs(b) - l2 @ b**2 / 2), sums

    def next_step(b: Floats, sums: RiskSums) -> NewtonStep:
        slope = (sets.event - sets.expected(sums)) @ z / len(z) - l2 * b
        misses = np.where(b == 0, np.abs(slope) - l1, np.abs(slope - l1 * np.sign(b)))
        move = np.zeros(len(b))
        if (worst := misses.max(initial=0)) <= TOLERANCE:
            return NewtonStep(move, last=True)
        free = np.flatnonzero((b != 0) | (misses > TOLERANCE))
        curvature = sets.information(sums, z.take(free, axis=1)) / len(z) + np.diag(l2[free] + 1e-14)
        move[free] = _newton_target(curvature, slope[free], l1[free], b[free], worst) - b[free]
        return NewtonStep(min(1, 20 / np.abs(z @ move).max(initial=1)) * move, last=False)

    return climb(evaluate, next_step, start, monitor)


def _newton_target(curvature: Floats, slope: Floats, l1: Floats, b: Floats, worst: float) -> Floats:
    """The minimum of the penalised quadratic. Descent finds the signs; a solve then spares it the slow end."""
    if not l1.any():
        return b + np.linalg.solve(curvature, slope)
    target, left = b.copy(), slope.copy()
    if _descend(curvature, left, l1, target, 1e-4 * worst):
        return target
    on = np.flatnonzero(target)
    move = np.linalg.solve(curvature[np.ix_(on, on)], (left - l1 * np.sign(target))[on])
    reach = np.divide(-target[on], move, out=np.full(len(on), np.inf), where=move * target[on] < 0)
    size = reach.min(initial=1.0)
    target[on] = np.where(reach <= size, 0.0, target[on] + size * move)
    return target


@kernel
def _descend(curvature: Floats, slope: Floats, l1: Floats, b: Floats, tolerance: float) -> bool:
    """Coordinate descent, in place. Says whether it settled."""
    for _ in range(200):
        largest = 0.0
        for j in range(len(b)):
            pull = slope[j] + curvature[j, j] * b[j]
            new = np.sign(pull) * max(abs(pull) - l1[j], 0.0) / curvature[j, j]
            if new != b[j]:
                change, b[j] = new - b[j], new
                for k in range(len(b)):
                    slope[k] -= change * curvature[j, k]
                largest = max(largest, abs(change) * curvature[j, j])
        if largest <= tolerance:
            return True
    return False
