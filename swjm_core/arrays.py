"""Names for the array types in annotations, and a few small steps on arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Records = NDArray[Any]
Flags = NDArray[np.bool_]


def firsts(groups: Any) -> Flags:
    """Where each run of equal values begins."""
    return np.concatenate([[True], groups[1:] != groups[:-1]])[: len(groups)]


def lasts(groups: Any) -> Flags:
    """Where each run of equal values ends."""
    return np.roll(firsts(groups), -1)


def distinct(values: Any) -> Any:
    """Sorted and without repeats. On long arrays of whole numbers `np.unique` takes many times as long."""
    ordered = np.sort(values)
    return ordered[firsts(ordered)]


def by_code(values: Any, codes: Any, absent: Any) -> Any:
    """The value for each of a category's codes, and `absent` for -1."""
    values = np.asarray(values)
    return np.append(values, values.dtype.type(absent))[codes]
