"""The joint frailty model's walk through time.

Each patient's weight w = 1 / (1 + v HD) changes at every death, so the exact walk costs patients x death times.
Here weights are renewed only at the end of a block of death times and when a row opens, at the value expected
halfway to their next renewal. A block per death time is exact.
"""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import exponentiate, kernel, prefetch, vector_kernel
from swjm_core.models.follow_up import FollowUp
from swjm_core.models.frailty.cox import CANCELLATION

# Rows of the per-patient state. With A and B the baselines so far, HR = HR0 + RISK_A A and HD = HD0 + RISK_B B;
# the open row's sums of w dA and w dB are WA0 + W A and WB0 + W B. UNTIL counts the deaths before that row stops.
N_FIELDS = 9
RISK_A, RISK_B, HR0, HD0, WA0, WB0, W, UNTIL, READMISSIONS = range(N_FIELDS)
LOOK_AHEAD = 12  # moves. Patients come in no order, so in a large cohort each one's state is far from the cache.


class Timeline(NamedTuple):
    """Moves in time order. In each, one patient closes a row, opens one, or both; the row count means none."""

    time: Floats  # (moves,)
    patient: Ints  # (moves,)
    closes: Ints  # (moves,)
    opens: Ints  # (moves,)
    events: Flags  # (2, moves) of the row that closes
    leader: Ints  # (moves,) the first move at the same time
    stop_leader: Ints  # (moves,) the first move at the time when the opened row stops
    at_risk: Floats  # (2, rows)


class FrailtyEquations(NamedTuple):
    line: Timeline
    weight: Floats  # (patients,)
    counts: Floats  # (2, moves) weighted events, all on the first move of their time
    until: Floats  # (moves,) weighted deaths before the opened row stops
    block_end: Ints  # (blocks + 1,) the first move at each block's last time; then the move count
    block_until: Floats  # (blocks + 1,) weighted deaths before that time
    block_patients: Ints  # (blocks,) no patient from this position on is still followed
    first_event: bool  # whether escaping readmission also lowers w
    risk: Floats  # (2, rows + 1) scratch
    state: Floats  # (N_FIELDS, patients) scratch
    trail: Floats  # (2, moves) on return, the baselines at each move


def timeline(rows: FollowUp) -> Timeline:
    n = len(rows.stop)
    order = np.lexsort((rows.stop, rows.patient))
    joined = (np.diff(rows.patient[order]) == 0) & (rows.start[order[1:]] == rows.stop[order[:-1]])
    following = np.full(n, n)
    following[order[:-1][joined]] = order[1:][joined]
    entries = order[np.append(True, ~joined)]
    time = np.append(rows.start[entries], rows.stop[::-1])
    moves = np.argsort(time, kind="stable")
    closes = np.append(np.full(len(entries), n), np.arange(n)[::-1])[moves]
    opens = np.append(entries, following[::-1])[moves]
    time = time[moves]
    leader = np.maximum.accumulate(
        np.where(np.diff(time, prepend=-np.inf) > 0, np.arange(len(time)), 0).astype(np.uint32)
    )
    closing_leader = np.zeros(n + 1, dtype=leader.dtype)
    closing_leader[closes] = leader
    return Timeline(
        time,
        rows.patient[np.where(closes < n, closes, opens)].astype(np.uint32),
        closes.astype(np.uint32),
        opens.astype(np.uint32),
        np.pad(rows.events, ((0, 0), (0, 1))).take(closes, axis=1),
        leader,
        closing_leader[opens],
        rows.at_risk.astype(float),
    )


def frailty_equations(line: Timeline, weight: Floats, blocks: int, first_event: bool = False) -> FrailtyEquations:
    """The walk for one thread, with at most about `blocks` blocks that hold equally many events."""
    counts, until, block_end, block_until, block_patients = _weigh(
        line.patient, line.events, line.leader, line.stop_leader, weight, blocks, first_event
    )
    risk = np.zeros((2, line.at_risk.shape[1] + 1))
    scratch = risk, np.empty((N_FIELDS, len(weight))), np.empty_like(counts)
    return FrailtyEquations(line, weight, counts, until, block_end, block_until, block_patients, first_event, *scratch)


@kernel
def _weigh(
    patient: Ints, events: Flags, leader: Ints, stop_leader: Ints, weight: Floats, blocks: int, first_event: bool
) -> tuple[Floats, Floats, Ints, Floats, Ints]:
    n = len(patient)
    counts, before, until = np.zeros((2, n)), np.zeros(n + 1), np.empty(n)
    for move in range(n):
        counts[0, leader[move]] += weight[patient[move]] * events[0, move]
        counts[1, leader[move]] += weight[patient[move]] * events[1, move]
    times, total = 0, 0.0
    for move in range(n):
        before[move + 1] = before[move] + counts[1, move]
        renewing = counts[1, move] + first_event * counts[0, move]
        times, total = times + (renewing > 0), total + renewing
    for move in range(n):
        until[move] = before[stop_leader[move]]

    # The first and the last of those times always end a block.
    ends, used, running, target = np.empty(times + 1, dtype=np.int64), 0, 0.0, 0.0
    for move in range(n):
        renewing = counts[1, move] + first_event * counts[0, move]
        running += renewing
        if renewing > 0 and (running >= min(target, total) or times <= blocks):
            ends[used], target = move, (np.floor(running / total * blocks) + 1) * total / blocks
            used += 1
    ends[used] = n
    ends_until, followed, highest = np.empty(used + 1), np.empty(used, dtype=np.int64), 0
    ends_until[used] = before[n]
    for block in range(used - 1, -1, -1):
        for i in patient[ends[block] : ends[block + 1]]:
            highest = max(highest, i + 1)
        ends_until[block], followed[block] = before[ends[block]], highest
    return counts, until, ends[: used + 1], ends_until, followed


@kernel
def frailty_walk(model: FrailtyEquations, eta: Floats, v: float, moved: int, out: Floats) -> float:
    """Fill `out` with the residuals, and return the next variance, not yet held within its bounds."""
    line, weight, counts, until, risk, state, trail = (
        model.line, model.weight, model.counts, model.until, model.risk, model.state, model.trail
    )  # fmt: skip
    patients, closes, opens, events, share = line.patient, line.closes, line.opens, line.events, 1.0 * model.first_event
    for outcome in range(2):
        if moved & (1 << outcome):
            exponentiate(eta[outcome], line.at_risk[outcome], risk[outcome])
    state[:] = 0.0
    n_rows, block, followed = eta.shape[1], 0, len(weight)
    block_end, block_until = model.block_end[0], model.block_until[0]
    cum_a = cum_b = renewed_a = before_b = size_a = size_b = peak_a = peak_b = deaths = step = 0.0
    # For the variance: G's sum and count at the last block's end, and the deaths since, as sums of N and of e.
    last_sum = last_count = observed = expected = dying_n = dying_e = dying_when = last_deaths = 0.0

    for move in range(len(patients)):
        count_a, count_b = counts[0, move], counts[1, move]
        if (size_a < CANCELLATION * peak_a) | (size_b < CANCELLATION * peak_b) and count_a + count_b > 0:
            peak_a, peak_b = size_a, size_b = _sizes(state, weight, followed)
        cum_a += count_a / max(size_a, 1e-300)
        if count_b > 0:
            before_b, step = cum_b, 1 / size_b
            cum_b += count_b / size_b
            deaths += count_b
            n, e, tied_sum, tied_count = _tied_moves(
                patients, events, line.leader, move, state, weight, v, cum_a, before_b
            )
            dying_n, dying_e, dying_when = dying_n + n, dying_e + e, dying_when + e * deaths
            if move == block_end:
                g_sum, g_count = _survivors(state, weight, model.block_patients[block], v, cum_a, before_b)
                g_sum, g_count = max(g_sum + tied_sum, 0.0), g_count + tied_count
                # Deaths inside a block take G between its values at the two ends.
                late = (dying_when / dying_e - last_deaths) / (deaths - last_deaths) if dying_e > 0 else 1.0
                late = 1.0 if deaths - last_deaths == count_b else late
                if late * g_count + (1 - late) * last_count > 0:
                    mean = (late * g_sum + (1 - late) * last_sum) / (late * g_count + (1 - late) * last_count)
                    observed, expected = observed + dying_n, expected + mean * dying_e
                last_sum, last_count, last_deaths = g_sum, g_count, deaths
                dying_n = dying_e = dying_when = 0.0
        if move == block_end:
            followed, renewed_a = model.block_patients[block], cum_a
            block += 1
            block_end, block_until = model.block_end[block], model.block_until[block]
            _renew(state, followed, v, share, cum_a, cum_b, deaths, block_until, step)
            peak_a, peak_b = size_a, size_b = _sizes(state, weight, followed)
        trail[0, move], trail[1, move] = cum_a, cum_b

        soon = min(move + LOOK_AHEAD, len(patients) - 1)
        who, opening = np.int64(patients[soon]), np.int64(opens[soon])
        for field in range(N_FIELDS):
            prefetch(state, field * len(weight) + who)
        prefetch(weight, who)
        prefetch(risk, opening)
        prefetch(risk, n_rows + 1 + opening)

        i, row = patients[move], closes[move]
        m, a, b, w = weight[i], state[RISK_A, i], state[RISK_B, i], state[W, i]
        if row < n_rows:
            out[0, row] = m * (events[0, move] - a * (state[WA0, i] + w * cum_a))
            out[1, row] = m * (events[1, move] - b * (state[WB0, i] + w * cum_b))
        hr, hd = state[HR0, i] + a * cum_a, state[HD0, i] + b * cum_b
        new_a, new_b = risk[0, opens[move]], risk[1, opens[move]]
        ahead = max(min(until[move], block_until) - deaths, 0.0) * step
        # HR as at the last renewal: with cum_a, each move would wait for two divisions in the one before.
        escaped = share * max(state[HR0, i] + a * renewed_a, 0.0)
        new_w = 1 / (1 + v * (hd + new_b * ahead / 2 + escaped))
        size_a += m * (new_w * new_a - w * a)
        size_b += m * (new_w * new_b - w * b)
        peak_a, peak_b = max(peak_a, size_a), max(peak_b, size_b)
        state[RISK_A, i], state[RISK_B, i], state[W, i], state[UNTIL, i] = new_a, new_b, new_w, until[move]
        state[HR0, i], state[HD0, i] = hr - new_a * cum_a, hd - new_b * cum_b
        state[WA0, i], state[WB0, i] = -new_w * cum_a, -new_w * cum_b
        state[READMISSIONS, i] += events[0, move]
    return observed / expected - 1 if expected > 0 else 0.0


@kernel
def _tied_moves(
    patients: Ints,
    events: Flags,
    leader: Ints,
    first: int,
    state: Floats,
    weight: Floats,
    v: float,
    cum_a: float,
    before_b: float,
) -> tuple[float, float, float, float]:
    """At a death time: the dying patients' sums of N and e, and what this time's events change in G's sum and count."""
    dying_n = dying_e = g_sum = g_count = 0.0
    move = first
    while move < len(leader) and leader[move] == first:
        i = patients[move]
        e = (state[HR0, i] + state[RISK_A, i] * cum_a) / (1 + v * (state[HD0, i] + state[RISK_B, i] * before_b))
        if events[1, move]:
            dying_n += weight[i] * (state[READMISSIONS, i] + events[0, move])
            dying_e += weight[i] * e
            if e > 0:
                g_sum -= weight[i] * state[READMISSIONS, i] / e
                g_count -= weight[i]
        elif events[0, move] and e > 0:
            g_sum += weight[i] / e
        move += 1
    return dying_n, dying_e, g_sum, g_count


@vector_kernel
def _survivors(state: Floats, weight: Floats, n: int, v: float, cum_a: float, before_b: float) -> tuple[float, float]:
    """The sum of N / e and the count, over patients at risk with e > 0."""
    a, b, hr0, hd0, readmissions = state[RISK_A], state[RISK_B], state[HR0], state[HD0], state[READMISSIONS]
    total = count = 0.0
    for i in range(n):
        hr = hr0[i] + a[i] * cum_a
        counted = (b[i] > 0) & (hr > 1e-14 * a[i] * cum_a)  # above the rounding left by a fused multiply-add
        m = weight[i] * counted
        total += m * readmissions[i] * (1 + v * (hd0[i] + b[i] * before_b)) / (hr if counted else 1.0)
        count += m
    return total, count


@vector_kernel
def _renew(
    state: Floats, n: int, v: float, share: float, cum_a: float, cum_b: float, deaths: float, limit: float, step: float
) -> None:
    a, b, hr0, hd0, until = state[RISK_A], state[RISK_B], state[HR0], state[HD0], state[UNTIL]
    wa0, wb0, w = state[WA0], state[WB0], state[W]
    for i in range(n):
        ahead = max(min(until[i], limit) - deaths, 0.0) * step
        new = 1 / (1 + v * (hd0[i] + b[i] * (cum_b + ahead * 0.5) + share * (hr0[i] + a[i] * cum_a)))
        change = w[i] - new
        wa0[i] += change * cum_a
        wb0[i] += change * cum_b
        w[i] = new


@vector_kernel
def _sizes(state: Floats, weight: Floats, n: int) -> tuple[float, float]:
    a, b, w = state[RISK_A], state[RISK_B], state[W]
    size_a = size_b = 0.0
    for i in range(n):
        size_a += weight[i] * w[i] * a[i]
        size_b += weight[i] * w[i] * b[i]
    return size_a, size_b
