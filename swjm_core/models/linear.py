"""The two products with the terms: coefficients to linear predictors, and residuals to scores."""

from typing import Any

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.jit import kernel, vector_kernel

CHUNK = 2048  # units summed in the terms' own precision; their residuals stay in the fastest cache


@vector_kernel
def add_term(eta: Floats, amount: float, values: Floats) -> None:
    for i in range(len(eta)):
        eta[i] += amount * values[i]


@kernel
def add_terms(eta: Floats, change: Floats, z: Floats) -> int:
    """eta += change z, for (2, terms) coefficients. Returns the bits of the outcomes that moved."""
    moved = 0
    for j in range(len(z)):
        for outcome in range(2):
            if change[outcome, j] != 0:
                add_term(eta[outcome], change[outcome, j], z[j])
                moved |= 1 << outcome
    return moved


@kernel
def score_terms(z: Floats, terms: Ints, residuals: Floats, n: float, out: Floats) -> None:
    """out[:, terms] = residuals z[terms]' / n, four terms to a pass."""
    for j in terms:
        out[0, j] = out[1, j] = 0.0
    pair, last = np.empty((2, CHUNK), dtype=z.dtype), len(terms) - 1
    for low in range(0, z.shape[1], CHUNK):
        high = min(low + CHUNK, z.shape[1])
        a, b = pair[0][: high - low], pair[1][: high - low]
        _copy(residuals[0][low:high], a)
        _copy(residuals[1][low:high], b)
        for k in range(0, len(terms), 4):
            j0, j1, j2, j3 = terms[k], terms[min(k + 1, last)], terms[min(k + 2, last)], terms[min(k + 3, last)]
            sums = _products(z[j0][low:high], z[j1][low:high], z[j2][low:high], z[j3][low:high], a, b)
            for offset in range(min(4, len(terms) - k)):
                out[0, terms[k + offset]] += sums[offset] / n
                out[1, terms[k + offset]] += sums[4 + offset] / n


@vector_kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@vector_kernel
def _products(z0: Floats, z1: Floats, z2: Floats, z3: Floats, a: Floats, b: Floats) -> tuple[Any, ...]:
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = z0.dtype.type(0)
    for i in range(len(a)):
        a0, a1, a2, a3 = a0 + z0[i] * a[i], a1 + z1[i] * a[i], a2 + z2[i] * a[i], a3 + z3[i] * a[i]
        b0, b1, b2, b3 = b0 + z0[i] * b[i], b1 + z1[i] * b[i], b2 + z2[i] * b[i], b3 + z3[i] * b[i]
    return a0, a1, a2, a3, b0, b1, b2, b3


def predictors(theta: Floats, z: Floats) -> Floats:
    """(2, units)"""
    eta = np.zeros((2, z.shape[1]))
    add_terms(eta, np.ascontiguousarray(theta), z)
    return eta


def scores(z: Floats, residuals: Floats, n: float) -> Floats:
    """(2, terms)"""
    out = np.empty((2, len(z)))
    score_terms(z, np.arange(len(z)), residuals, float(n), out)
    return out
