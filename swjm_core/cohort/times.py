"""Times that are meant to be equal, and rows in order of patient and time."""

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints, distinct

NOISE = 1e-12  # times closer than this share of the longest are one time


def distinct_times(*times: Floats) -> Floats:
    """0 and every time given, in order."""
    return distinct(np.concatenate([[0.0], *times]))


def snap(*times: Floats) -> list[Floats]:
    """Make times equal that differ only by rounding noise, as 0.1 + 0.2 does from 0.3."""
    found = distinct_times(*times)
    apart = np.diff(found, prepend=-np.inf) > NOISE * found[-1]
    if apart.all():
        return list(times)
    kept = found[apart]
    return [kept[np.searchsorted(kept, part, side="right") - 1] for part in times]


def time_order(patient: Ints, time: Floats, rank: Ints | Flags | None = None) -> Ints:
    """Rows by patient, then time, then `rank`, with ties in file order."""
    return np.lexsort((time, patient) if rank is None else (rank, time, patient))


def places_in(order: Ints) -> Ints:
    """Where each row comes in this order."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
