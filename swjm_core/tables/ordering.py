"""Rows in order of patient and time, and the runs and ties that follow from it."""

from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.tables.gathering import gather, taken

NOISE = 1e-12  # times closer than this share of the longest are one time
EXACT = 2.0**53  # larger whole numbers lose digits as floats


def firsts(groups: Any) -> Flags:
    """Where each run of equal values begins."""
    return np.concatenate([[True], groups[1:] != groups[:-1]])[: len(groups)]


def lasts(groups: Any) -> Flags:
    return np.roll(firsts(groups), -1)


def are_whole(values: Floats) -> bool:
    """Whether all are whole numbers that a float holds exactly."""
    return bool((values == np.rint(values)).all() and -EXACT < values.min(initial=0) <= values.max(initial=0) < EXACT)


def distinct(numbers: Ints) -> Ints:
    """Sorted and without repeats. Numbers that lie close together are ticked off, which is quicker than sorting."""
    if (numbers[1:] > numbers[:-1]).all():
        return numbers
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > 100 * len(numbers):
        numbers = np.sort(numbers)
        return numbers[firsts(numbers)]
    seen = np.zeros(high - low + 1, bool)
    seen[numbers - low] = True
    return np.flatnonzero(seen) + low


def numbered(ids: Floats) -> tuple[Ints, pd.Index]:
    """Each id's place in order of appearance, -1 for none, and the ids in that order."""
    first = firsts(ids)
    heads = ids[np.flatnonzero(first)]
    places, found = pd.factorize(heads.astype(np.int64) if are_whole(heads) else heads, size_hint=1000)
    return places[np.cumsum(first) - 1], pd.Index(found.astype(np.int64) if are_whole(found) else found)


def distinct_times(*times: Floats) -> Floats:
    """0 and every time given, in order. Most of the first part are 0 or repeat the last part's previous row."""
    fresh = times[0] > 0
    if len(times) > 1:
        fresh &= times[0] != np.roll(times[-1], 1)
    joined = np.concatenate([[0.0], times[0][fresh], *times[1:]])
    if are_whole(joined):
        return distinct(joined.astype(np.int64)).astype(float)
    ordered = gather(joined, _sorting(joined))
    return ordered[firsts(ordered)]


def snap(*times: Floats) -> list[Floats]:
    """Make times equal that differ only by rounding noise, as 0.1 + 0.2 does from 0.3."""
    if all(map(are_whole, times)):
        return list(times)
    found = distinct_times(*times)
    apart = np.diff(found, prepend=-np.inf) > NOISE * found[-1]
    if apart.all():
        return list(times)
    kept, snapped = found[apart], [part.copy() for part in times]
    for part in snapped:
        noisy = _among(part, found[~apart])
        part[noisy] = kept[np.searchsorted(kept, part[noisy]) - 1]
    return snapped


def _among(values: Floats, few: Floats) -> Ints:
    """Where `values` are among `few`. Their last bits rule out nearly all the others."""
    likely = np.zeros(1 << 16, bool)
    likely[few.view(np.int64) & 0xFFFF] = True
    at = np.flatnonzero(gather(likely, values.view(np.int64) & 0xFFFF))
    return at[pd.Index(values[at]).isin(few)]


def time_order(patient: Ints, time: Floats, rank: Any = None) -> Ints:
    """Rows by patient, then time, then `rank`, with ties in file order. Most files are by patient or time already."""
    keys = (patient, time, np.zeros(len(time), bool) if rank is None else rank)
    if not _rising(patient).all():
        if not _rising(time).all():
            return _sorting(*keys)
        order = _sorting(patient)
        return order[time_order(*taken(keys, order))]
    order = np.arange(len(patient))
    in_order = firsts(patient)[1:] | (time[1:] > time[:-1]) | (time[1:] == time[:-1]) & _rising(keys[2])
    if not in_order.all():
        rows = rows_with(patient, ~in_order)
        order[rows] = rows[_sorting(*taken(keys, rows))]
    return order


def places_in(order: Ints) -> Ints:
    """Where each row comes in this order."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def rows_with(patient: Ints, marked: Flags) -> Ints:
    """All rows of the patients who have a marked one."""
    concerned = np.zeros(patient[-1] + 1, bool)
    concerned[patient[np.flatnonzero(marked)]] = True
    return np.flatnonzero(gather(concerned, patient))


def _rising(key: Any) -> Flags:
    return key[1:] >= key[:-1]


def _sorting(*keys: Any) -> Ints:
    return np.lexsort([digit for key in reversed(keys) for digit in _digits(key)])


def _digits(numbers: Any) -> list[Ints]:
    """The bits that differ, lowest first, as 16-bit numbers. NumPy sorts those in linear time."""
    if numbers.dtype == float:  # its bits rise with a float, once those of a negative one are turned over
        bits = (numbers + 0.0).view(np.int64)
        numbers = bits ^ (bits >> 63 & np.iinfo(np.int64).max)
    above = np.subtract(numbers, numbers.min(), dtype=np.int64).view(np.uint64)
    used = int(np.bitwise_or.reduce(above))
    lowest = max((used & -used).bit_length() - 1, 0)
    return [(above >> shift).astype(np.uint16) for shift in range(lowest, used.bit_length(), 16)]
