"""Fitting the forecast after a readmission to a cohort's later discharges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.follow_up import Baselines, CumulativeHazard, FollowUp
from swjm_core.models.frailty.event_times import observed
from swjm_core.models.frailty.likelihood import maximize
from swjm_core.prediction.discharges.history import FullHistories
from swjm_core.prediction.discharges.later import EVENT_OF_BASELINE, HistoryScale, LaterDischarges
from swjm_core.prediction.discharges.table import Discharges, readmissions_after
from swjm_core.prediction.population import follow_up_marks
from swjm_core.prediction.smoothing import smooth_curve, smooth_draws
from swjm_core.prediction.uncertainty import N_DRAWS, Draws, curve_times, even_normals
from swjm_core.terms.privacy import crowd_quantiles

FEWEST_DISCHARGES = 20
MOST_PER_PATIENT = 25  # of a patient's discharges; more are thinned evenly, so that nobody decides the fit
# Before the data, a score is expected to act on its own outcome, somewhat weakened, and not on the other.
PRIOR_MEANS = np.array([[0.8, 0, 0, 0, 0], [0, 0.8, 0, 0, 0], [0, 0.8, 0, 0, 0]])
OWN_SCORES = (0, 1, 1)
PRIOR_DEVIATIONS = np.array([0.3, 0.3, 0.2, 0.2, 0.2])  # the history's are per standard deviation


def thinned(some: Discharges, most: int = MOST_PER_PATIENT) -> Discharges:
    stride = np.ceil(np.bincount(some.patient)[some.patient] / most)
    return some.take(np.maximum(some.readmissions - 1, 0) % stride == 0)


@dataclass(frozen=True, eq=False)
class LaterFit:
    cohort: Cohort
    later: Discharges
    scores: Floats  # (2, discharges) the log ratios that the first discharge's model gives their covariates
    score_errors: Floats  # (2, discharges) the variance with which each of those was estimated

    @cached_property
    def model(self) -> LaterDischarges:
        _, reliable, longest = follow_up_marks(self.later.followed)
        pairs = zip(self._raw_baselines, self._events, strict=True)
        baselines = Baselines(*(smooth_curve(curve, events.times, longest) for curve, events in pairs))
        reliable = min(reliable, follow_up_marks(self.later.at_home)[2])
        return LaterDischarges(self._scale, self._posterior[0], baselines, len(self.later), reliable)

    def draws(self, seed: int) -> Draws:
        """Weights from their posterior, each with the baselines of a resample of whole patients."""
        rng, (weights, roots), raw = np.random.default_rng([seed, 1]), self._posterior, self._raw_baselines
        drawn = weights + np.einsum("ejk,dek->dej", roots, even_normals(rng, weights.size).reshape(-1, *weights.shape))
        times, curves = [curve_times(curve) for curve in raw], []
        for own in drawn:
            copies = rng.standard_exponential(self.cohort.n_patients)[self.later.patient]
            curves.append([curve.at(at) for curve, at in zip(self._baselines(own, copies), times, strict=True)])
        whole = Draws(drawn, np.zeros(N_DRAWS), np.ones(N_DRAWS), tuple(map(np.array, zip(*curves, strict=True))))
        return smooth_draws(whole, raw, self.model.baselines)

    @cached_property
    def histories(self) -> FullHistories:
        later = self.later
        return FullHistories(later.readmissions.astype(float), later.time, later.previous_gap, np.zeros(len(later)))

    @cached_property
    def _scale(self) -> HistoryScale:
        ends = [crowd_quantiles(np.sort(part), np.array([0.01, 0.99])) for part in self.histories[:3]]
        low, high = np.maximum(ends, 1e-12).T
        uncentred = HistoryScale(low, high, np.zeros(len(PRIOR_DEVIATIONS)))
        return uncentred._replace(centre=uncentred.terms(self.scores, self.histories).mean(axis=1))

    @cached_property
    def terms(self) -> Floats:
        return self._scale.terms(self.scores, self.histories)

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats]:
        """The weights, (events, terms), and a square root of each event's covariance."""
        later, spread = self.later, self.terms.std(axis=1)
        units = np.append([1.0, 1.0], np.where(spread[2:] > 1e-9, spread[2:], 1.0))
        ends = (
            (later.at_home, later.readmitted),
            (later.followed, later.died),
            (later.at_home, later.died & ~later.readmitted),
        )
        fits = []
        for (stop, event), prior, own_score in zip(ends, PRIOR_MEANS, OWN_SCORES, strict=True):
            # These same events helped to fit the scores, and each raised its own by about that score's variance.
            flattery = np.zeros(len(units))
            flattery[own_score] = self.score_errors[own_score, event].sum()
            fits.append(_shrunken_cox(later.patient, stop, event, self.terms / units[:, None], prior, flattery))
        means, roots = map(np.array, zip(*fits, strict=True))
        return means / units, roots / units[:, None]

    @cached_property
    def _events(self) -> list["_Events"]:
        """For each of the four baselines."""
        later = self.later
        died, readmitted, died_first = map(
            np.flatnonzero, (later.died, later.readmitted, later.died & ~later.readmitted)
        )
        return [
            _Events(later.followed, *readmissions_after(self.cohort, later)),
            _Events(later.followed, died, later.followed[died]),
            _Events(later.at_home, readmitted, later.at_home[readmitted]),
            _Events(later.at_home, died_first, later.at_home[died_first]),
        ]

    @cached_property
    def _raw_baselines(self) -> Baselines:
        return self._baselines(self._posterior[0], np.ones(len(self.later)))

    def _baselines(self, weights: Floats, copies: Floats) -> Baselines:
        risks = np.exp((weights @ self.terms).clip(-50, 50))
        pairs = zip(self._events, EVENT_OF_BASELINE, strict=True)
        return Baselines(*(events.baseline(risks[which], copies) for events, which in pairs))


class _Events:
    """Events at `times` after the discharges numbered `owner`. Each discharge is at risk until its `stop`."""

    def __init__(self, stop: Floats, owner: Ints, times: Floats) -> None:
        self.owner, self.times, self._end = owner, np.sort(times), float(stop.max())
        # Differences of times carry rounding errors, which must not part what is tied.
        self._distinct, self._step = np.unique(times.astype(np.float32), return_inverse=True)
        self._steps_seen = np.searchsorted(self._distinct, stop.astype(np.float32), side="right")
        self._first_of_step = np.unique(self._step, return_index=True)[1]
        self._step_times = times[self._first_of_step]

    def baseline(self, risk: Floats, copies: Floats) -> CumulativeHazard:
        """Breslow's, with each discharge counted `copies` times."""
        leaving = np.bincount(self._steps_seen, risk * copies, len(self._distinct) + 1)
        at_risk = leaving[::-1].cumsum()[::-1][1:]
        counts = np.bincount(self._step, copies[self.owner], len(self._distinct))
        return CumulativeHazard(self._step_times, (counts / at_risk).cumsum(), self._end)


def _shrunken_cox(
    patient: Ints, stop: Floats, event: Flags, z: Floats, prior: Floats, flattery: Floats
) -> tuple[Floats, Floats]:
    """A Cox model's coefficients under a normal prior, and a square root of their covariance.

    One patient's discharges are not independent. So the data count for less, by the factor by which the variance
    between patients (the sandwich) exceeds the model's own. `flattery` is taken off the evidence for each term.
    """
    if not event.any():
        return prior, np.diag(PRIOR_DEVIATIONS)
    flags = np.array([event, np.zeros_like(event)])
    rows = FollowUp(np.unique(patient, return_inverse=True)[1], np.zeros(len(stop)), stop, flags, np.ones_like(flags))
    everything = np.ones((2, len(z)), dtype=bool)
    found = maximize(observed(rows), z, everything, penalty=1.0 * everything, variance=0.0)  # mild: it stays finite
    information, influence = found.information, found.influence()[: len(z)]
    own_variance = np.trace(information @ found.model_covariance[: len(z), : len(z)])
    excess = max(1.0, np.trace(information @ influence @ influence.T) / max(own_variance, 1e-12))

    precision = np.diag(PRIOR_DEVIATIONS**-2.0)
    covariance = np.linalg.inv(information / excess + precision)
    pull = ((information + np.eye(len(z))) @ found.theta[0] - flattery) / excess  # with the mild penalty undone
    return covariance @ (pull + precision @ prior), np.linalg.cholesky(covariance)
