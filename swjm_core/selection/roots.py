"""Finding a zero of the unpenalised equations. Both searches are damped: plain Newton often diverges here."""

from functools import cached_property
from typing import cast

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.interface import HasScoreShares
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE, FrailtyLaw
from swjm_core.models.root import OutsideScores, Start
from swjm_core.selection.system import System

TOLERANCE = 1e-8  # on the last step, in standard deviations
NOISE_SHARE = 0.25  # a step function counts as zero within this share of its sampling error
MAX_INFLATION = 1e6  # a coefficient whose slope has flattened by this factor is on its way to infinity


class EquationRoot:
    """A `Root` of a system's equations. Its variances need a model with score shares, which has no frailty variance."""

    def __init__(self, system: System, x: Floats) -> None:
        self._system = system
        self._x, self.converged = find_root(system, x)
        variance = system.variance(self._x)
        self.frailty = FrailtyLaw(variance if variance > 1e-6 else 0.0)  # it can only approach its bound
        self.theta: Floats = np.zeros(system.free.shape)
        self.theta[system.free] = self._x[: system.size]
        self.start = Start(self.theta, self.frailty)

    @cached_property
    def _changes(self) -> list[tuple[Floats, Floats]]:
        return list(self._system.changes(self._x))

    @cached_property
    def _inverse(self) -> Floats:
        """The coefficients' part of the inverse slope. A variance at either bound stays there."""
        system, moving = self._system, self._system.size + (0 < self.frailty.variance < MAX_FRAILTY_VARIANCE)
        if not system.size:
            return np.zeros((0, 0))
        slope = np.array([column for column, _ in self._changes]).T[:moving, :moving]
        left, values, right = np.linalg.svd(np.nan_to_num(slope))
        return ((right.T / np.maximum(values, 1e-14)) @ left.T)[: system.size, : system.size] / system.design.n

    @property
    def inverse_slope(self) -> Floats:
        return np.pad(self._inverse, (0, 2))

    @property
    def diverging(self) -> Flags:
        system, diverging = self._system, np.zeros_like(self._system.free)
        inflation = np.diag(self._inverse) * np.diag(system.safe_slope)[: system.size] * system.design.n
        diverging[system.free] = np.abs(inflation) >= MAX_INFLATION
        return diverging

    @property
    def model_covariance(self) -> Floats:
        own = self._system.free.ravel()
        return np.pad(self._inverse @ self._even_variance(self._system.z)[np.ix_(own, own)] @ self._inverse.T, (0, 2))

    def influence(self) -> Floats:
        return np.pad(self._influence, ((0, 2), (0, 0)))

    @cached_property
    def _influence(self) -> Floats:
        return self._inverse @ self._shares(self._system.z)[self._system.free.ravel()]

    def outside_scores(self, z: Floats) -> OutsideScores:
        inside = self._system.z
        slope = np.array([(change @ z.T).ravel() for _, change in self._changes]).reshape(-1, 2 * len(z)).T
        unexplained = z - np.linalg.lstsq(inside @ inside.T, inside @ z.T)[0].T @ inside
        return OutsideScores(self._shares(z) - slope @ self._influence, self._even_variance(unexplained))

    def _shares(self, z: Floats) -> Floats:
        model = cast(HasScoreShares, self._system.design.model)
        return np.vstack(model.score_shares(self._system.eta(self._x), z))

    def _even_variance(self, z: Floats) -> Floats:
        """Of these terms' scores, if the residuals vary alike in all patients."""
        self._system.value(self._x)
        residuals = self._system.residuals
        return np.kron(residuals @ residuals.T / residuals.shape[1], z @ z.T)


def find_root(system: System, x: Floats) -> tuple[Floats, bool]:
    """The root, and whether it checks out."""
    return _newton(system, x) if system.design.model.smooth else _zero_crossing(system, x)


def _newton(system: System, x: Floats) -> tuple[Floats, bool]:
    """For smooth equations: secant updates of the slope, and the true slope whenever those fail."""
    slope, metric = system.safe_slope.copy(), np.linalg.inv(system.safe_slope)
    value, fresh = system.value(x), False
    for iteration in range(1, 101):
        system.monitor.check()
        step = np.linalg.lstsq(slope, value)[0]
        if np.abs(step).max(initial=0) < TOLERANCE:
            return system.bounded(x + step), bool(np.abs(value).max(initial=0) < 1e-5)
        step = system.damped(step)
        for _ in range(12 if fresh else 2):
            trial = system.bounded(x + step)
            trial_value = system.value(trial)
            if improved := trial_value @ metric @ trial_value < value @ metric @ value:
                break
            step /= 3
        if improved:
            moved = trial - x
            slope += np.outer(value - trial_value - slope @ moved, moved) / (moved @ moved)
            x, value = trial, trial_value
        elif fresh:
            break
        if fresh := not improved or iteration % 20 == 0:
            slope[:] = system.slope(x, bounded=True)
    return x, bool(np.abs(metric @ value).max() < 1e-6)


def _zero_crossing(system: System, x: Floats) -> tuple[Floats, bool]:
    """For step functions: follow the scores, in each outcome slowing down whenever they turn back."""
    metric = np.linalg.inv(system.safe_slope)
    best, best_size = x, np.inf
    for _ in range(5):  # a search that jams against one jump gets past it by starting with long steps again
        gain, last = np.ones(2), np.zeros_like(x)
        for _ in range(150):
            system.monitor.check()
            value = system.value(x)
            direction = metric @ value
            if (size := np.abs(value / system.noise()).max(initial=0)) < best_size:
                best, best_size = x, size
            turned = np.bincount(system.outcome, direction * last, 2) < 0
            gain = np.where(turned, gain / 2, np.minimum(gain * 1.25, 20))
            step, last = system.damped(gain[system.outcome] * direction, 0.25), value
            if np.abs(step).max(initial=0) < 2e-5:
                break
            x = x + step
        if best_size < NOISE_SHARE / 4:
            break
    return best, bool(best_size < NOISE_SHARE)
