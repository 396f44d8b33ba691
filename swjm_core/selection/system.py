"""The unpenalised estimating equations for chosen coefficients, as a function of one vector."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.catalog import MAX_FRAILTY_VARIANCE
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, Equations, residuals
from swjm_core.models.linear import predictors, scores
from swjm_core.monitor import Monitor
from swjm_core.threads import Result, thread_map

N_RESAMPLES, BATCHES = 200, 20
THREADED_UNITS = 2500  # below this, threads mostly wait for the interpreter lock


class System:
    """x holds the standardised coefficients marked in `mask`, (2, terms), then any estimated frailty variance."""

    def __init__(self, design: DesignMatrix, mask: Flags, equations: Equations, monitor: Monitor) -> None:
        self.design, self.mask, self.monitor = design, mask, monitor
        terms = np.flatnonzero(mask.any(axis=0))
        self.z, self._free = design.exact_terms(terms), mask[:, terms]
        self.outcome, self._term = np.nonzero(self._free)
        self.size, self.has_variance = len(self.outcome), design.model.estimates_variance
        self.equations = equations
        self._residuals = np.empty((2, self.z.shape[1]))
        self._reach = np.maximum(self.z.max(axis=1), -self.z.min(axis=1))[self._term]

    def pack(self, theta: Floats, variance: float) -> Floats:
        return np.append(theta[self.mask], [variance] * self.has_variance)

    def variance(self, x: Floats) -> float:
        return float(x[-1]) if self.has_variance else 0.0

    def eta(self, x: Floats) -> Floats:
        theta = np.zeros(self._free.shape)
        theta[self._free] = x[: self.size]
        return predictors(theta, self.z)

    def bounded(self, x: Floats) -> Floats:
        return np.append(x[: self.size], np.clip(x[self.size :], 0, MAX_FRAILTY_VARIANCE))

    def damped(self, step: Floats, limit: float = 1.0) -> Floats:
        """Shortened so that no coefficient moves by over `limit`, nor any linear predictor by over five times that."""
        moves = np.abs(step[: self.size])
        return step / max(1.0, np.maximum(moves, moves * self._reach / 5).max(initial=0) / limit)

    def value(self, x: Floats) -> Floats:
        return self._value(self.equations, self.eta(x), self.variance(x), self._residuals, True)

    def _value(self, equations: Equations, eta: Floats, variance: float, out: Floats, bounded: bool) -> Floats:
        following = residuals(equations, eta, variance, BOTH, out)
        following = min(max(following, 0.0), MAX_FRAILTY_VARIANCE) if bounded else following
        value = np.full(self.size + self.has_variance, following - variance)
        value[: self.size] = scores(self.z, out, self.design.n)[self._free]
        return value

    def noise(self) -> Floats:
        """Roughly the sampling error of each score, at the point that `value` last saw."""
        return np.sqrt(scores(self._z_squared, np.square(self._residuals), 1)[self._free]) / self.design.n + 1e-300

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

    def slope(self, x: Floats, bounded: bool = False) -> Floats:
        """Minus the derivative of `value`, by central differences: wide ones across a step function."""
        equations, eta, variance = self.design.equations("resample"), self.eta(x), self.variance(x)
        events = self.design.event_counts.sum(axis=1)
        columns, out = np.empty((len(x), len(x))), np.empty_like(eta)
        for k in range(len(x)):
            self.monitor.check()
            shift, width = np.zeros_like(eta), 1e-4
            if k < self.size:
                width = width / self._reach[k] if self.design.model.smooth else 3 / np.sqrt(events[self.outcome[k]])
                shift[self.outcome[k]] = width * self.z[self._term[k]]
            change = width * (k == self.size)
            below, above = (
                self._value(equations, eta + s * shift, variance + s * change, out, bounded) for s in (-1, 1)
            )
            columns[:, k] = (below - above) / (2 * width)
        return columns

    def resampled_value(self, eta: Floats, variance: float, weights: Floats) -> Floats:
        """`value` with each patient counted `weights` times."""
        return self._value(self.design.equations("resample", weights), eta, variance, np.empty_like(eta), False)

    def over_resamples(self, function: Callable[[Floats], Result], seed: int, monitor: Monitor) -> list[Result]:
        """`function` of each resample's patient weights. They are exponential, so that no resample loses an event."""

        def one_batch(batch: int) -> list[Result]:
            rng, results = np.random.default_rng([seed, batch]), []
            for _ in range(N_RESAMPLES // BATCHES):
                monitor.check()
                weights = rng.standard_exponential(self.design.n)
                results.append(function(weights * (len(weights) / weights.sum())))
            return results

        batches = thread_map(one_batch, range(BATCHES), monitor, serial=self.z.shape[1] < THREADED_UNITS)
        return [result for batch in batches for result in batch]

    def score_variance(self, x: Floats, seed: int) -> Floats:
        """The variance of `value` over patients: from each one's share where the model knows it, else by resampling."""
        model, eta, n = self.design.model, self.eta(x), self.design.n
        by_patient = np.zeros((len(x), n))
        for outcome in np.unique(self.outcome):
            shares = model.score_shares(outcome, eta[outcome], self.z[self._free[outcome]], self.variance(x))
            if shares is None:
                values = self.over_resamples(partial(self.resampled_value, eta, self.variance(x)), seed, self.monitor)
                return np.atleast_2d(np.cov(values, rowvar=False))
            by_patient[np.flatnonzero(self.outcome == outcome)] = [np.bincount(model.patient, row, n) for row in shares]
        return by_patient @ by_patient.T / n**2
