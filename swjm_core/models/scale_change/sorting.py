"""A stable sort in about linear time, for the scale-change model's thousands of re-sorts."""

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.jit import kernel, vector_kernel

SMALL = 24  # buckets up to this size are left to the insertion pass
BUCKETS_PER_KEY = 3


def sort_scratch(n: int) -> tuple[Floats, Ints]:
    return np.empty(n), np.empty((3 + BUCKETS_PER_KEY) * n + 8, dtype=np.uint32)


@kernel
def sort_with_order(keys: Floats, order: Ints, spare_keys: Floats, spare: Ints) -> None:
    """Sort finite `keys` in place and fill `order` with where each came from. The spares are from `sort_scratch`."""
    n = len(keys)
    for i in range(n):
        order[i] = i
    crowded = spare[:n]  # a stack of spans that still need spreading
    top = _spread(keys, order, spare_keys, spare[n:], crowded, np.int64(0), np.int64(0)) if n > SMALL else 0
    while top:
        top -= 2
        low, high = np.int64(crowded[top]), np.int64(crowded[top + 1])
        top = _spread(keys[low:high], order[low:high], spare_keys, spare[n:], crowded, top, low)
    for i in range(1, n):
        key = keys[i]
        if key < keys[i - 1]:
            source, j = order[i], i
            while j > 0 and key < keys[j - 1]:
                keys[j], order[j] = keys[j - 1], order[j - 1]
                j -= 1
            keys[j], order[j] = key, source


@kernel
def _spread(keys: Floats, order: Ints, old_keys: Floats, spare: Ints, crowded: Ints, top: int, offset: int) -> int:
    """Move keys into buckets of equal width, and push the crowded ones onto the stack."""
    n = len(keys)
    low, high = _extremes(keys)
    if not 0 < high - low < np.inf:
        return top
    old_order, bucket, starts = spare[:n], spare[n : 2 * n], spare[2 * n : (2 + BUCKETS_PER_KEY) * n + 1]
    starts[:] = 0
    last, width = BUCKETS_PER_KEY * n - 1.0, high - low
    for i in range(n):
        old_keys[i], old_order[i] = keys[i], order[i]
        place = (keys[i] - low) / width * last
        bucket[i] = np.int32(place if place > 0 else 0.0)
    for i in range(n):
        starts[bucket[i]] += 1
    position = np.int64(0)
    for k in range(len(starts)):
        size = np.int64(starts[k])
        if size > SMALL:
            crowded[top], crowded[top + 1] = offset + position, offset + position + size
            top += 2
        starts[k] = position
        position += size
    for i in range(n):
        slot = starts[bucket[i]]
        starts[bucket[i]] = slot + 1
        keys[slot], order[slot] = old_keys[i], old_order[i]
    return top


@vector_kernel
def _extremes(keys: Floats) -> tuple[float, float]:
    low = high = keys[0]
    for i in range(len(keys)):
        low, high = min(low, keys[i]), max(high, keys[i])
    return low, high
