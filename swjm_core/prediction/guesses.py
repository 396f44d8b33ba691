"""Evenly spread guesses, over which a forecast is averaged where something about the patient is unknown."""

from functools import cache
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats

GUESSES = 24
GOLDEN = (np.sqrt(5) - 1) / 2


class Guesses(NamedTuple):
    normals: Floats  # (2, guesses) with mean 0 and unit covariance, exactly
    shares: Floats  # (2, guesses) filling the unit square


@cache
def guesses(count: int) -> Guesses:
    """No random numbers: the normals lie on a sunflower's spiral, and the shares on a lattice."""
    if count == 1:
        return Guesses(np.zeros((2, 1)), np.full((2, 1), 0.5))
    even = (np.arange(count) + 0.5) / count

    def scattered(step: float) -> Floats:
        return even[np.argsort(np.arange(count) * step % 1)]

    angle = 2 * np.pi * GOLDEN * np.arange(count)
    normals = np.sqrt(-2 * np.log(even)) * np.array([np.cos(angle), np.sin(angle)])
    normals -= normals.mean(axis=1, keepdims=True)
    normals = np.linalg.solve(np.linalg.cholesky(np.cov(normals, bias=True)), normals)
    return Guesses(normals, np.array([scattered(np.sqrt(2)), scattered(np.sqrt(3))]))
