"""The joint frailty model. Its units are the cohort's rows."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.follow_up import Baselines, FollowUp
from swjm_core.models.frailty.baselines import BaselinePair, PairResampler, baseline_pairs, fitted_baselines
from swjm_core.models.frailty.cox import CoxEquations, cox_equations, risk_sets
from swjm_core.models.frailty.event_times import Observed, observed
from swjm_core.models.frailty.likelihood import Maximum, maximize
from swjm_core.models.frailty.moves import Moves, moves_of
from swjm_core.models.frailty.walk import FrailtyEquations, frailty_equations, frailty_walk
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import BaselineResampler, Start

BLOCKS = {"path": 12, "held out": 12, "exact": sys.maxsize}


class FrailtyModel:
    kernels: ClassVar[dict[type, Any]] = {CoxEquations: cox_equations, FrailtyEquations: frailty_walk}
    smooth = True

    def __init__(self, rows: FollowUp, frailty: bool, weights: Floats) -> None:
        self.rows, self.estimates_variance, self.weights = rows, frailty, weights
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
    def _observed(self) -> Observed:
        return observed(self.rows, self.weights)

    @cached_property
    def _pairs(self) -> tuple[BaselinePair, BaselinePair]:
        return baseline_pairs(self.rows, self.weights)

    def equations(self, copies: Floats, purpose: str) -> CoxEquations | FrailtyEquations:
        if not self.estimates_variance:
            return CoxEquations(*(sets.weighted(copies[self.patient]) for sets in self._risk_sets))
        return frailty_equations(self._moves, copies, BLOCKS[purpose])

    def maximize(
        self, z: Floats, mask: Flags, start: Start | None, power: float | None, check: Callable[[], None]
    ) -> Maximum:
        variance = None if self.estimates_variance else 0.0
        return maximize(self._observed, z, mask, start, variance=variance, power=power, check=check)

    def excess_events(self, eta: Floats, frailty: FrailtyLaw) -> tuple[Floats, Floats]:
        return self.events * self.weights[self.patient], self._pairs[0].fitted(eta, frailty).residuals

    def baselines(self, eta: Floats, frailty: FrailtyLaw) -> Baselines:
        return fitted_baselines(self._pairs, eta, frailty)

    def baseline_resampler(
        self, z: Floats, theta: Floats, frailty: FrailtyLaw, times: Sequence[Floats]
    ) -> BaselineResampler:
        every_event = PairResampler(self._pairs[0], z, theta, frailty, times[:2])
        first_event = PairResampler(self._pairs[1], z, theta, frailty, times[2:])
        return lambda *resample: every_event(*resample) + first_event(*resample)
