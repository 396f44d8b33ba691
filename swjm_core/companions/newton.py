"""Newton's method with step halving. Each companion says what it maximises, and how it finds a step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.monitor import Monitor

MAX_ITERATIONS = 100
MAX_HALVINGS = 50
ROUNDING = 1e-13  # a fall by this share of the objective is rounding noise

Point = TypeVar("Point")  # what a companion keeps from an evaluation, to find the next step with


class NewtonStep(NamedTuple):
    move: Floats
    last: bool  # the maximum is reached once this move is made


@dataclass(frozen=True, eq=False)
class Climb(Generic[Point]):
    x: Floats
    value: float  # of the objective
    point: Point  # at `x`
    last_move: Floats  # before any halving: all but zero at a finite maximum
    iterations: int
    converged: bool


def climb(
    evaluate: Callable[[Floats], tuple[float, Point]],
    next_step: Callable[[Floats, Point], NewtonStep],
    x: Floats,
    monitor: Monitor,
) -> Climb[Point]:
    """Maximise from `x`. `evaluate` gives the objective, and the point from which `next_step` works."""
    value, point = evaluate(x)
    for done in range(MAX_ITERATIONS):
        monitor.check()
        move, last = next_step(x, point)
        if last and not move.any():
            return Climb(x, value, point, move, done, converged=True)
        for size in 0.5 ** np.arange(MAX_HALVINGS):
            reached, trial = evaluate(x + size * move)
            if np.isfinite(reached) and reached >= value - ROUNDING * (1 + abs(value)):
                break
        else:
            return Climb(x, value, point, move, done, converged=False)
        x, value, point = x + size * move, reached, trial
        if last:
            break
    return Climb(x, value, point, move, done + 1, converged=last)
