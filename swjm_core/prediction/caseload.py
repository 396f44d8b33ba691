"""Some patients under one estimate, read once and answered in plain arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import MEASURES
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.engines import Cases, FirstDischarge, LaterDischarge
from swjm_core.prediction.guesses import GUESSES, Guesses, guesses
from swjm_core.prediction.parameters import Parameters
from swjm_core.prediction.uncertainty import Z_95, limits
from swjm_core.prediction.unknowns import Guesser, unknown_terms

INTERVAL_PARTS = ("estimate", "low", "high", "difference", "difference_low", "difference_high")
HISTORY_BAR = "History so far"
KNOTS = 512  # sums over more readmission times than this take neighbouring times together
GUESSED_KNOTS = 64  # the same, where the result is an average over guesses
DRAWN_KNOTS = 16  # and where only the spread of resampled results counts
BATCH_CELLS = 100_000  # cases x knots at a time


class Caseload:
    """An unknown value is averaged over. A doubtful one gets a question in `questions`, and no forecast.

    A `trusting` caseload asks nothing, as befits a cohort's own checked values.
    """

    def __init__(
        self, estimate: Parameters, patients: pd.DataFrame, history: History | None = None, *, trusting: bool = False
    ) -> None:
        self.estimate, self.history, self.n_patients = estimate, history, len(patients)
        if history:
            history.check(estimate.follow_up, len(patients))
        later = history is not None and history.readmitted
        self._engine = (
            LaterDischarge(estimate, history, self.n_patients)
            if history and later
            else FirstDischarge(estimate, history)
        )
        self._encoding, table = estimate.in_use
        self._coefficients, self._means = table[:2], table[2]
        self._terms, self._doubt = self._read(patients)
        self._past_terms = self._terms
        if history and history.values and not later:
            self._past_terms = np.broadcast_to(self._read(pd.DataFrame([history.values]))[0], self._terms.shape)
        self.questions: dict[int, list[str]] = {}  # by position
        for own in () if trusting else self._encoding.inputs:
            for position, question in own.questions(patients[own.name]).items():
                self.questions.setdefault(position, []).append(question)

    @property
    def ratio_name(self) -> str:
        """What the bars multiply to."""
        return self._engine.ratio_name

    @property
    def bars(self) -> list[str]:
        return [*self._encoding.names, *([HISTORY_BAR] if self.history else [])]

    def contributions(self, time: float) -> Floats:
        """(2, bars, patients) log ratios against the average patient going home for the first time.

        A history has no one ratio for all times, so its bar is the one that holds over the next `time`.
        """
        parts = np.einsum("ok,kvp->ovp", self._engine.mixing, self._by_variable(self._terms))
        if self.history:
            parts = np.concatenate([parts, self._history_bar(time)[:, None]], axis=1)
        return np.where(self._questioned, np.nan, parts)

    def measures(self, times: Floats) -> tuple[Floats, Flags]:
        """Both (MEASURES, patients, times). Where follow-up does not support a value, the last supported one stands."""
        return self._averaged(self._scores, self._past_scores, self._doubt, times)

    def curves(self, times: Floats) -> Floats:
        """(MEASURES, patients, times), NaN where there is no answer."""
        values, supported = self.measures(times)
        curves = np.where(supported & ~self._questioned[:, None], values, np.nan)
        if self.estimate.first_event_only:
            curves[MEASURES.index("expected_readmissions")] = np.nan
        return curves

    def intervals(self, times: Floats) -> Floats:
        """(MEASURES, patients, times, INTERVAL_PARTS). Differences are from the first patient."""
        values = self.curves(times)
        low = high = margin = np.full_like(values, np.nan)
        if (resampled := self._resampled(times)) is not None:
            # The rule of three: no event among n patients leaves a cumulative hazard of up to 3 / n.
            ratios = np.exp(np.clip(self._engine.mixing @ self._scores, -200, 200))
            a, b = 3 / self._engine.count * ratios[:, :, None] * (times > 0)
            low, high = limits(values, resampled, np.array([a, b, a + b, a]), self._unsure(self._doubt))
            margin = Z_95 * (resampled - resampled[:, :1]).std(axis=-1, ddof=1)
        difference = values - values[:, :1]
        return np.stack([values, low, high, difference, difference - margin, difference + margin], axis=-1)

    def percentiles(self, time: float) -> Floats:
        """(patients, 2) within the cohort, at the nearest time for which its risks were kept. NaN after a history."""
        if self.history:
            return np.full((self.n_patients, 2), np.nan)
        spread = self.estimate.risk_spread
        column = int(np.abs(spread.times[1:] - time).argmin()) + 1
        return spread.percentiles(self.curves(spread.times[[column]])[:2, :, 0], column).T

    def _read(self, patients: pd.DataFrame) -> tuple[Floats, Floats]:
        """The terms less the average patient's, (patients, terms), and the `Guesser.doubt` in their scores."""
        centred = self._encoding.encode(patients) - self._means
        unknown = unknown_terms(self._encoding, patients)
        if not unknown.any() or (moments := self._engine.moments) is None:
            return centred, np.zeros((len(patients), 2, 2))
        guesser = Guesser(moments)
        return guesser.filled(centred, unknown), guesser.doubt(self._coefficients, unknown)

    def _by_variable(self, terms: Floats) -> Floats:
        parts = np.zeros((2, len(self._encoding.names), len(terms)))
        for term, variable in enumerate(self._encoding.owner):  # one by one, so that the batch has no say in a sum
            parts[:, variable] += self._coefficients[:, term, None] * terms[:, term]
        return parts

    @cached_property
    def _scores(self) -> Floats:
        return sum(self._by_variable(self._terms).swapaxes(0, 1), np.zeros((2, self.n_patients)))

    @cached_property
    def _past_scores(self) -> Floats:
        return self._scores if self._past_terms is self._terms else self._by_variable(self._past_terms).sum(axis=1)

    @cached_property
    def _questioned(self) -> Flags:
        return np.isin(np.arange(self.n_patients), list(self.questions))

    def _unsure(self, doubt: Floats) -> Flags:
        return np.asarray(doubt.any(axis=(1, 2)) | bool(self.history and not self.history.complete))

    def _averaged(self, scores: Floats, past_scores: Floats, doubt: Floats, times: Floats) -> tuple[Floats, Flags]:
        shape = (len(MEASURES), len(doubt), len(times))
        values, supported = np.empty(shape), np.empty(shape, dtype=bool)
        unsure = self._unsure(doubt)
        for wanted, tried, knots in ((~unsure, guesses(1), KNOTS), (unsure, guesses(GUESSES), GUESSED_KNOTS)):
            count = tried.shares.shape[1]
            for rows in _batches(np.flatnonzero(wanted), count * max(knots, 25 * len(times))):
                patient, guess = np.repeat(rows, count), np.tile(np.arange(count), len(rows))
                cases = _cases(patient, scores[:, patient], past_scores[:, patient], doubt, tried, guess)
                own, reached = (
                    part.reshape(len(MEASURES), len(rows), count, len(times)).mean(axis=2)
                    for part in self._engine.measures(cases, times, knots)
                )
                values[:, rows], supported[:, rows] = own, reached >= 0.5
        return values, supported

    def _resampled(self, times: Floats) -> Floats | None:
        """(MEASURES, patients, times, draws). Each draw also makes a guess of its own at what is unknown."""
        if (draws := self.estimate.draws) is None:
            return None
        shape = (self.n_patients, len(times), len(draws.variance))
        coefficients = draws.coefficients.transpose(1, 2, 0)
        offsets = 0.0 if draws.offsets is None else draws.offsets.T[:, None]
        scores, past_scores = self._terms @ coefficients + offsets, self._past_terms @ coefficients + offsets
        out, tried = np.empty((len(MEASURES), int(np.prod(shape)))), guesses(shape[2])
        for numbers in _batches(np.arange(out.shape[1]), DRAWN_KNOTS):
            patient, time, draw = np.unravel_index(numbers, shape)
            cases = _cases(patient, scores[:, patient, draw], past_scores[:, patient, draw], self._doubt, tried, draw)
            out[:, numbers] = self._engine.measures(cases._replace(draw=draw), times[time, None], DRAWN_KNOTS)[0][
                ..., 0
            ]
        return out.reshape(len(MEASURES), *shape)

    def _history_bar(self, time: float) -> Floats:
        """(2, patients) how the history alone changes an average patient's risks by `time`, as log ratios."""
        assert self.history is not None
        count = self.n_patients if self.history.per_patient else 1
        time = min(time, self.estimate.description.reliable_follow_up) or self.estimate.description.median_follow_up
        average, sure = np.zeros((2, count)), np.zeros((count, 2, 2))
        now = self._averaged(average, average, sure, np.array([time]))[0][:2, :, 0]
        speeds = np.geomspace(0.01, 100, 201)  # the middle one is 1
        plain = Cases(np.zeros(1, dtype=int), np.zeros((2, 1)), np.zeros((2, 1)), np.zeros((2, 1)))
        first = FirstDischarge(self.estimate, None).measures(plain, time * speeds, KNOTS)[0][:2, 0]
        if self.history.readmitted or MODELS[self.estimate.model].can.give_hazard_ratios:
            hazard_now, hazard_first = (-np.log1p(-risks.clip(0, 1 - 1e-12)) for risks in (now, first[:, [100]]))
            ratios = np.divide(hazard_now, hazard_first, np.ones_like(now), where=hazard_first > 0)
        else:  # the speed at which a first discharge would reach the same risk
            ratios = np.array(
                [
                    np.interp(own, risks, speeds) if risks.any() else own * 0 + 1
                    for own, risks in zip(now, first, strict=True)
                ]
            )
        return np.broadcast_to(np.log(ratios.clip(speeds[0])), (2, self.n_patients))


def _cases(patient: Ints, scores: Floats, past_scores: Floats, doubt: Floats, tried: Guesses, guess: Ints) -> Cases:
    shift = np.einsum("cjk,kc->jc", doubt[patient], tried.normals[:, guess])
    return Cases(patient, scores + shift, past_scores + shift, tried.shares[:, guess])


def _batches(numbers: Ints, cells_each: int) -> Iterator[Ints]:
    size = BATCH_CELLS // cells_each + 1
    for low in range(0, len(numbers), size):
        yield numbers[low : low + size]
