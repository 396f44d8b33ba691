"""Picking rows out of long arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from swjm_core.arrays import Ints
from swjm_core.threads import thread_map

THREADED_GATHER = 300_000  # rows


def gather(values: Any, rows: Ints) -> Any:
    """`values[rows]`, unchecked, and in memory from Arrow, which has plenty to hand once a file's text is typed."""
    if not isinstance(values, np.ndarray):
        return values.take(rows)
    out = np.frombuffer(pa.allocate_buffer(len(rows) * values.itemsize), values.dtype)
    return values.take(rows, out=out, mode="wrap")


def by_code(values: Any, codes: Any, absent: Any) -> Any:
    """The value for each of a category's codes, and `absent` for -1."""
    values = np.asarray(values)
    return gather(np.append(values, values.dtype.type(absent)), codes)


def taken(parts: tuple[Any, ...], at: Any) -> Iterable[Any]:
    """Each array at the same positions, slice or mask. Often that is every row in its place, which needs no copy."""
    if isinstance(at, slice):
        return (part[at] for part in parts)
    rows = np.flatnonzero(at) if at.dtype == bool else at
    if len(rows) == len(parts[0]) and (rows[1:] > rows[:-1]).all():
        return parts
    return thread_map(lambda part: gather(part, rows), parts, serial=len(rows) < THREADED_GATHER)
