"""What the walk through time needs before it sees any coefficient: its moves in order, and its blocks of deaths."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import kernel
from swjm_core.models.follow_up import FollowUp


class Moves(NamedTuple):
    """In time order. In each move one patient closes a row, opens one, or both. The row count stands for no row."""

    patient: Ints  # (moves,)
    closes: Ints  # (moves,)
    opens: Ints  # (moves,)
    events: Flags  # (2, moves) of the row that closes
    leader: Ints  # (moves,) the first move at the same time
    stop_leader: Ints  # (moves,) the first move at the time when the opened row stops
    at_risk: Floats  # (2, rows)


class Blocks(NamedTuple):
    """Runs of death times within which the weights w are not renewed. One more entry stands for the end of time."""

    end: Ints  # (blocks + 1,) the first move at the block's last time
    deaths_before: Floats  # (blocks + 1,) the deaths before that time
    followed: Ints  # (blocks + 1,) no patient from this position on is still followed then


def moves_of(rows: FollowUp) -> Moves:
    """`rows` must come latest stop first."""
    no_row = len(rows.stop)
    by_patient = np.lexsort((rows.stop, rows.patient))
    earlier, later = by_patient[:-1], by_patient[1:]
    joined = (rows.patient[earlier] == rows.patient[later]) & (rows.stop[earlier] == rows.start[later])
    following = np.full(no_row, no_row)
    following[earlier[joined]] = later[joined]

    # A row that follows no other is opened by a move of its own. Every row is closed by one, which opens the next.
    entries, exits = by_patient[np.append(True, ~joined)], np.arange(no_row)[::-1]
    time = np.append(rows.start[entries], rows.stop[exits])
    order = np.argsort(time, kind="stable")
    time = time[order]
    closes = np.append(np.full(len(entries), no_row), exits)[order]
    opens = np.append(entries, following[exits])[order]

    is_leader = np.diff(time, prepend=-np.inf) > 0
    leader = np.maximum.accumulate(np.where(is_leader, np.arange(len(time)), 0)).astype(np.uint32)
    leader_at_stop = np.zeros(no_row + 1, dtype=np.uint32)
    leader_at_stop[closes] = leader
    return Moves(
        patient=rows.patient[np.where(closes < no_row, closes, opens)].astype(np.uint32),
        closes=closes.astype(np.uint32),
        opens=opens.astype(np.uint32),
        events=np.pad(rows.events, ((0, 0), (0, 1))).take(closes, axis=1),
        leader=leader,
        stop_leader=leader_at_stop[opens],
        at_risk=rows.at_risk.astype(float),
    )


def event_counts(moves: Moves, weight: Floats) -> Floats:
    """(2, moves): the events at each time, all on its first move, with each patient counted `weight` times."""
    copies = weight[moves.patient]
    return np.array([np.bincount(moves.leader, copies * flags, len(copies)) for flags in moves.events])


def blocks_of(moves: Moves, counts: Floats, deaths_before: Floats, most: int) -> Blocks:
    """At most about `most` blocks that hold equally many deaths. `counts`, (moves,), are those at each time."""
    end = np.append(_block_ends(counts, most), len(counts))
    followed = np.maximum.accumulate(moves.patient[::-1])[::-1].astype(np.int64) + 1
    return Blocks(end, deaths_before[end], np.append(followed[end[:-1]], 0))


@kernel
def _block_ends(counts: Floats, most: int) -> Ints:
    """The first and the last death time always end a block."""
    times = np.flatnonzero(counts)
    if len(times) <= most:
        return times
    running = np.cumsum(counts[times])
    total, target = running[-1], 0.0
    ends = np.zeros(len(times), dtype=np.bool_)
    for k in range(len(times)):
        if running[k] >= min(target, total):
            ends[k] = True
            target = (np.floor(running[k] / total * most) + 1) * total / most
    return times[ends]
