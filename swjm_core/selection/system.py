"""The path's estimating equations for chosen coefficients, as a function of one vector."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, Equations, residuals
from swjm_core.models.linear import predictors, scores
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE
from swjm_core.monitor import Monitor


class System:
    """x holds the standardised coefficients marked in `mask`, (2, terms), then any estimated frailty variance."""

    def __init__(self, design: DesignMatrix, mask: Flags, equations: Equations, monitor: Monitor) -> None:
        self.design, self.mask, self.monitor = design, mask, monitor
        terms = np.flatnonzero(mask.any(axis=0))
        self.z, self.free = design.exact_terms(terms), mask[:, terms]
        self.outcome, self._term = np.nonzero(self.free)
        self.size, self.has_variance = len(self.outcome), design.model.estimates_variance
        self.equations = equations
        self.residuals = np.empty((2, self.z.shape[1]))
        self._reach = np.maximum(self.z.max(axis=1), -self.z.min(axis=1))[self._term]

    def pack(self, theta: Floats, variance: float) -> Floats:
        return np.append(theta[self.mask], [variance] * self.has_variance)

    def variance(self, x: Floats) -> float:
        return float(x[-1]) if self.has_variance else 0.0

    def eta(self, x: Floats) -> Floats:
        theta = np.zeros(self.free.shape)
        theta[self.free] = x[: self.size]
        return predictors(theta, self.z)

    def bounded(self, x: Floats) -> Floats:
        return np.append(x[: self.size], np.clip(x[self.size :], 0, MAX_FRAILTY_VARIANCE))

    def damped(self, step: Floats, limit: float = 1.0) -> Floats:
        """Shortened so that no coefficient moves by over `limit`, nor any linear predictor by over five times that."""
        moves = np.abs(step[: self.size])
        return step / max(1.0, np.maximum(moves, moves * self._reach / 5).max(initial=0) / limit)

    def value(self, x: Floats) -> Floats:
        return self._value(self.equations, self.eta(x), self.variance(x), self.residuals, True)

    def _value(self, equations: Equations, eta: Floats, variance: float, out: Floats, bounded: bool) -> Floats:
        following = residuals(equations, eta, variance, BOTH, out)
        following = min(max(following, 0.0), MAX_FRAILTY_VARIANCE) if bounded else following
        value = np.full(self.size + self.has_variance, following - variance)
        value[: self.size] = scores(self.z, out, self.design.n)[self.free]
        return value

    def noise(self) -> Floats:
        """Roughly the sampling error of each score, at the point that `value` last saw."""
        return np.sqrt(scores(self._z_squared, np.square(self.residuals), 1)[self.free]) / self.design.n + 1e-300

    @cached_property
    def _z_squared(self) -> Floats:
        return np.square(self.z)

    @cached_property
    def safe_slope(self) -> Floats:
        """Events per patient times the terms' covariance."""
        covariance = (self.z @ self.z.T / self.z.shape[1])[np.ix_(self._term, self._term)]
        rate = self.design.event_counts.mean(axis=1)[self.outcome]
        slope = np.eye(self.size + self.has_variance)
        slope[: self.size, : self.size] = covariance * rate * (self.outcome[:, None] == self.outcome)
        return slope

    def changes(self, x: Floats, bounded: bool = False) -> Iterator[tuple[Floats, Floats]]:
        """For each unknown in turn, minus the derivatives of `value` and of the residuals.

        They are central differences: wide ones across a step function.
        """
        equations, eta, variance = self.equations, self.eta(x), self.variance(x)
        events = self.design.event_counts.sum(axis=1)
        below, above = np.empty_like(eta), np.empty_like(eta)
        for k in range(len(x)):
            self.monitor.check()
            shift, width = np.zeros_like(eta), 1e-4
            if k < self.size:
                width = width / self._reach[k] if self.design.model.smooth else 3 / np.sqrt(events[self.outcome[k]])
                shift[self.outcome[k]] = width * self.z[self._term[k]]
            change = width * (k == self.size)
            low = self._value(equations, eta - shift, variance - change, below, bounded)
            high = self._value(equations, eta + shift, variance + change, above, bounded)
            yield (low - high) / (2 * width), (below - above) / (2 * width)

    def slope(self, x: Floats, bounded: bool = False) -> Floats:
        """Minus the derivative of `value`."""
        return np.array([column for column, _ in self.changes(x, bounded)]).reshape(len(x), len(x)).T
