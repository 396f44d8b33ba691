"""The joint frailty model. Its units are the cohort's rows."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.models.follow_up import Baselines, CumulativeHazard, FollowUp
from swjm_core.models.frailty.cox import CoxEquations, cox_equations, risk_sets, score_residuals
from swjm_core.models.frailty.moves import Moves, moves_of
from swjm_core.models.frailty.walk import FrailtyEquations, frailty_equations, frailty_walk

BLOCKS = {"path": 12, "held out": 12, "resample": 24, "baseline": 512, "exact": sys.maxsize}
REFIT_BLOCKS = (64, 256, 1024, 4096)
EXACT_WORK = 500_000  # patients x death times up to which a refit is exact from the start


class FrailtyModel:
    kernels: ClassVar[dict[type, Any]] = {CoxEquations: cox_equations, FrailtyEquations: frailty_walk}
    smooth = True

    def __init__(self, rows: FollowUp, frailty: bool) -> None:
        self.rows, self.estimates_variance = rows, frailty
        self.patient, self.events = rows.patient, rows.events

    @staticmethod
    def covariate_rows(first_rows: Ints, n_rows: int) -> Ints:
        return np.arange(n_rows)

    @staticmethod
    def unit_order(rows: FollowUp, patient: Ints) -> Ints:
        return np.lexsort((patient, -rows.stop))

    @cached_property
    def _risk_sets(self) -> CoxEquations:
        return CoxEquations(risk_sets(self.rows, 0), risk_sets(self.rows, 1))

    @cached_property
    def _moves(self) -> Moves:
        return moves_of(self.rows)

    @cached_property
    def _first_events(self) -> tuple[Ints, Moves]:
        rows, follow_up = self.rows.before_first_event()
        return rows, moves_of(follow_up)

    def equations(self, weights: Floats, purpose: str) -> CoxEquations | FrailtyEquations:
        if not self.estimates_variance:
            return CoxEquations(*(sets.weighted(weights[self.patient]) for sets in self._risk_sets))
        return frailty_equations(self._moves, weights, BLOCKS[purpose])

    def refinements(self, weights: Floats) -> Iterator[CoxEquations | FrailtyEquations]:
        death_times = len(np.unique(self.rows.stop[self.events[1]]))
        if not self.estimates_variance or death_times * len(weights) <= EXACT_WORK:
            yield self.equations(weights, "exact")
            return
        for blocks in REFIT_BLOCKS:
            yield frailty_equations(self._moves, weights, blocks)
            if blocks >= death_times:
                return

    def score_shares(self, outcome: int, eta: Floats, z: Floats, variance: float) -> Floats | None:
        return None if variance > 0 else score_residuals(self._risk_sets[outcome], eta, z)

    def baselines(self, eta: Floats, variance: float, weights: Floats, purpose: str = "baseline") -> Baselines:
        rows, first_events = self._first_events
        blocks = BLOCKS[purpose] if variance > 0 else 1
        return Baselines(
            *_curves(frailty_equations(self._moves, weights, blocks), eta, variance),
            *_curves(frailty_equations(first_events, weights, 4 * blocks, True), eta.take(rows, axis=1), variance),
        )


def _curves(walk: FrailtyEquations, eta: Floats, variance: float) -> tuple[CumulativeHazard, CumulativeHazard]:
    frailty_walk(walk, eta, variance, 3, np.empty_like(eta))
    moves = walk.moves

    def curve(outcome: int) -> CumulativeHazard:
        steps = walk.counts[outcome] > 0
        followed = np.append(moves.at_risk[outcome], 0)[moves.closes] > 0
        end = float(moves.time[followed].max(initial=0))
        return CumulativeHazard(moves.time[steps], walk.baselines[outcome, steps], end)

    return curve(0), curve(1)
