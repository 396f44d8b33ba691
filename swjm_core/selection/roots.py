"""Finding a zero of the unpenalised equations. Both searches are damped: plain Newton often diverges here."""

from collections.abc import Iterator

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.interface import Equations
from swjm_core.selection.system import System

TOLERANCE = 1e-8  # on the last step, in standard deviations
SETTLED = 0.001  # on the move between two refinements
NOISE_SHARE = 0.25  # a step function counts as zero within this share of its sampling error


def find_root(system: System, x: Floats, finer: Iterator[Equations]) -> tuple[Floats, bool]:
    """The root and whether it checks out. While it still moves, go on to the `finer` equations."""
    if not system.design.model.smooth:
        return _zero_crossing(system, x)
    slope = system.safe_slope.copy()
    x, converged = _newton(system, x, slope)
    for system.equations in finer if converged else ():
        coarse, (x, converged) = x, _newton(system, x, slope)
        if not converged or np.abs(x - coarse)[: system.size].max(initial=0) < SETTLED:
            break
    return x, converged


def _newton(system: System, x: Floats, slope: Floats) -> tuple[Floats, bool]:
    """For smooth equations: secant updates of `slope` in place, and the true slope whenever those fail."""
    metric = np.linalg.inv(system.safe_slope)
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
