"""The joint frailty model's estimating equations: (2) to (5) of docs/method.md, by one walk through time.

Each patient's weight w changes at every death, so the exact walk costs patients x death times. Here w is renewed only
when a row opens and when a block of death times ends, at the value expected halfway to its next renewal. With a block
for each death time, that is exact.

Names ending in _a belong to readmission, and those in _b to death. A and B are the two baselines so far.
"""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.jit import exponentiate, kernel, vector_kernel
from swjm_core.models.frailty.cox import CANCELLATION
from swjm_core.models.frailty.moves import Blocks, Moves, blocks_of, event_counts


class Ledger(NamedTuple):
    """Where each patient stands, all (patients,).

    A patient's sums grow at every event time. Each is kept as an offset plus a slope times a baseline, so it needs
    attention only when its slope changes.
    """

    risk_a: Floats  # exp(alpha'z) of the open row, or 0
    risk_b: Floats
    hr_offset: Floats  # HR = hr_offset + risk_a A
    hd_offset: Floats  # HD = hd_offset + risk_b B
    w: Floats
    exposure_offset_a: Floats  # the open row's sum of w dA = exposure_offset_a + w A
    exposure_offset_b: Floats
    deaths_before_stop: Floats  # the cohort's deaths before the open row stops
    readmissions: Floats  # N


class DeathTally(NamedTuple):
    """The parts of (5), all (blocks + 1,), with e = w HR a patient's expected readmissions."""

    readmissions: Floats  # the sum of N over the block's deaths
    expected: Floats  # the sum of e over them
    earliness: Floats  # the sum of e x the deaths still to come in the block
    survivor_ratios: Floats  # the sum of N / e over those who survive the block's last time
    survivors: Floats  # how many they are


class FrailtyEquations(NamedTuple):
    """One thread's walk. Every count of events takes each patient `copies` times."""

    moves: Moves
    blocks: Blocks
    copies: Floats  # (patients,)
    counts: Floats  # (2, moves) the events at each time, all on its first move
    deaths_before_stop: Floats  # (moves,) the deaths before the opened row stops
    risk: Floats  # (2, rows + 1) scratch
    ledger: Ledger  # scratch
    tally: DeathTally  # scratch


def frailty_equations(moves: Moves, copies: Floats, most_blocks: int) -> FrailtyEquations:
    counts = event_counts(moves, copies)
    deaths_before = np.append(0.0, counts[1].cumsum())
    blocks = blocks_of(moves, counts[1], deaths_before, most_blocks)
    return FrailtyEquations(
        moves,
        blocks,
        copies,
        counts,
        deaths_before[moves.stop_leader],
        risk=np.zeros((2, moves.at_risk.shape[1] + 1)),
        ledger=Ledger(*np.empty((len(Ledger._fields), len(copies)))),
        tally=DeathTally(*np.empty((len(DeathTally._fields), len(blocks.end)))),
    )


@kernel
def frailty_walk(model: FrailtyEquations, eta: Floats, v: float, moved: int, out: Floats) -> float:
    """Fill `out` with the residuals (4), and return the next variance (5), not yet held within its bounds."""
    moves, blocks, copies, risk = model.moves, model.blocks, model.copies, model.risk
    ledger, tally = model.ledger, model.tally
    for outcome in range(2):
        if moved & (1 << outcome):
            exponentiate(eta[outcome], moves.at_risk[outcome], risk[outcome])
    for field in ledger:
        field[:] = 0.0
    for field in tally:
        field[:] = 0.0

    block, followed = 0, len(copies)
    base_a = base_b = 0.0  # A and B
    size_a = size_b = peak_a = peak_b = 0.0  # the denominators of (3), and their highest since last summed afresh
    deaths = rise_per_death = 0.0  # the deaths so far, and what the latest one added to B
    death_block, earlier_base_b = 0, 0.0  # the latest death time's block, and B just before that time

    for move in range(len(moves.patient)):
        # The first move at each time takes the baselines' step (3), before any row closes.
        count_a, count_b = model.counts[0, move], model.counts[1, move]
        cancelled = (size_a < CANCELLATION * peak_a) | (size_b < CANCELLATION * peak_b)
        if cancelled and count_a + count_b > 0:
            peak_a, peak_b = size_a, size_b = _risk_set_sizes(ledger, copies, followed)
        base_a += count_a / max(size_a, 1e-300)
        if count_b > 0:
            deaths += count_b
            death_block, earlier_base_b, rise_per_death = block, base_b, 1 / size_b
            base_b += count_b / size_b

        if move == blocks.end[block]:
            followed = blocks.followed[block]
            ratios, at_risk = _ratios_at_risk(ledger, copies, followed, v, base_a, earlier_base_b)
            tally.survivor_ratios[block], tally.survivors[block] = ratios, at_risk
            block += 1
            next_renewal = blocks.deaths_before[block]
            _renew_weights(ledger, followed, v, base_a, base_b, deaths, next_renewal, rise_per_death)
            peak_a, peak_b = size_a, size_b = _risk_set_sizes(ledger, copies, followed)

        # Close the patient's row, which settles its residuals (4).
        i, closed, opened = moves.patient[move], moves.closes[move], moves.opens[move]
        old_a, old_b, old_w = ledger.risk_a[i], ledger.risk_b[i], ledger.w[i]
        if closed < out.shape[1]:
            exposure_a = ledger.exposure_offset_a[i] + old_w * base_a
            exposure_b = ledger.exposure_offset_b[i] + old_w * base_b
            out[0, closed] = copies[i] * (moves.events[0, move] - old_a * exposure_a)
            out[1, closed] = copies[i] * (moves.events[1, move] - old_b * exposure_b)
        hr, hd = ledger.hr_offset[i] + old_a * base_a, ledger.hd_offset[i] + old_b * base_b

        # Tally the row's events for (5). G was summed before them: a death leaves it, and a readmission adds to it.
        readmitted, died, end = moves.events[0, move], moves.events[1, move], blocks.end[death_block]
        if died or moves.leader[move] == end:
            expected = hr / (1 + v * (ledger.hd_offset[i] + old_b * earlier_base_b))
            if died:
                deaths_to_come = blocks.deaths_before[death_block] + model.counts[1, end] - deaths
                tally.readmissions[death_block] += copies[i] * (ledger.readmissions[i] + readmitted)
                tally.expected[death_block] += copies[i] * expected
                tally.earliness[death_block] += copies[i] * expected * deaths_to_come
            if moves.leader[move] == end and expected > 0:
                change = -ledger.readmissions[i] if died else 1.0 * readmitted
                tally.survivor_ratios[death_block] += copies[i] * change / expected
                tally.survivors[death_block] -= copies[i] * died
        ledger.readmissions[i] += readmitted

        # Open the next row, with the weight (2).
        new_a, new_b, deaths_before_stop = risk[0, opened], risk[1, opened], model.deaths_before_stop[move]
        rise = _rise_ahead(deaths_before_stop, blocks.deaths_before[block], deaths, rise_per_death)
        w = 1 / (1 + v * (hd + new_b * rise / 2))
        ledger.risk_a[i], ledger.risk_b[i], ledger.w[i] = new_a, new_b, w
        ledger.hr_offset[i], ledger.hd_offset[i] = hr - new_a * base_a, hd - new_b * base_b
        ledger.exposure_offset_a[i], ledger.exposure_offset_b[i] = -w * base_a, -w * base_b
        ledger.deaths_before_stop[i] = deaths_before_stop

        size_a += copies[i] * (w * new_a - old_w * old_a)
        size_b += copies[i] * (w * new_b - old_w * old_b)
        peak_a, peak_b = max(peak_a, size_a), max(peak_b, size_b)
    return _next_variance(tally, blocks, model.counts[1])


@kernel
def _rise_ahead(deaths_before_stop: float, next_renewal: float, deaths: float, rise_per_death: float) -> float:
    """How far B is expected to rise before a row's weight is next renewed."""
    return max(min(deaths_before_stop, next_renewal) - deaths, 0.0) * rise_per_death


@vector_kernel
def _renew_weights(
    ledger: Ledger,
    followed: int,
    v: float,
    base_a: float,
    base_b: float,
    deaths: float,
    next_renewal: float,
    rise_per_death: float,
) -> None:
    """Give every patient a new weight (2), and keep the exposure that they have had under the old one."""
    for i in range(followed):
        rise = _rise_ahead(ledger.deaths_before_stop[i], next_renewal, deaths, rise_per_death)
        hd = ledger.hd_offset[i] + ledger.risk_b[i] * (base_b + rise / 2)
        w = 1 / (1 + v * hd)
        fall = ledger.w[i] - w
        ledger.exposure_offset_a[i] += fall * base_a
        ledger.exposure_offset_b[i] += fall * base_b
        ledger.w[i] = w


@vector_kernel
def _risk_set_sizes(ledger: Ledger, copies: Floats, followed: int) -> tuple[float, float]:
    """The denominators of (3), summed afresh."""
    size_a = size_b = 0.0
    for i in range(followed):
        size_a += copies[i] * ledger.w[i] * ledger.risk_a[i]
        size_b += copies[i] * ledger.w[i] * ledger.risk_b[i]
    return size_a, size_b


@vector_kernel
def _ratios_at_risk(
    ledger: Ledger, copies: Floats, followed: int, v: float, base_a: float, base_b: float
) -> tuple[float, float]:
    """The sum of N / (w HR) over the patients at risk with HR > 0, and their number."""
    ratios = at_risk = 0.0
    for i in range(followed):
        hr, hd = ledger.hr_offset[i] + ledger.risk_a[i] * base_a, ledger.hd_offset[i] + ledger.risk_b[i] * base_b
        rounding = 1e-14 * ledger.risk_a[i] * base_a  # what a fused multiply-add can leave of an HR of 0
        counted = (ledger.risk_b[i] > 0) & (hr > rounding)
        count = copies[i] * counted
        ratios += count * ledger.readmissions[i] * (1 + v * hd) / (hr if counted else 1.0)
        at_risk += count
    return ratios, at_risk


@kernel
def _next_variance(tally: DeathTally, blocks: Blocks, death_counts: Floats) -> float:
    """Equation (5). G is known where a block ends, and the deaths inside one take it between its two ends."""
    observed = expected = earlier_ratios = earlier_survivors = earlier_deaths = 0.0
    for block in range(len(blocks.end) - 1):
        deaths = blocks.deaths_before[block] + death_counts[blocks.end[block]]
        early = 0.0  # where the block's deaths lie on average: 1 at its start, and 0 at its end
        if tally.expected[block] > 0:
            early = tally.earliness[block] / tally.expected[block] / (deaths - earlier_deaths)
        ratios = max(early * earlier_ratios + (1 - early) * tally.survivor_ratios[block], 0.0)
        survivors = early * earlier_survivors + (1 - early) * tally.survivors[block]
        if survivors > 0:
            observed += tally.readmissions[block]
            expected += ratios / survivors * tally.expected[block]
        earlier_ratios, earlier_survivors, earlier_deaths = tally.survivor_ratios[block], tally.survivors[block], deaths
    return observed / expected - 1 if expected > 0 else 0.0
