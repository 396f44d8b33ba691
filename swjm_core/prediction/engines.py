"""From patients' two scores and their history to their risks, by whichever model serves that history."""

from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import MEASURES, BaselineError, Prognosis, Situation
from swjm_core.models.waiting import AfterWaiting
from swjm_core.prediction.discharges.at_home import AtHome
from swjm_core.prediction.discharges.history import FullHistories, History
from swjm_core.prediction.parameters import Parameters
from swjm_core.prediction.uncertainty import Draws, ResampledBaselines
from swjm_core.prediction.unknowns import Moments


class Cases(NamedTuple):
    """A case is one patient with one guess at whatever is unknown about them."""

    patient: Ints  # (cases,)
    scores: Floats  # (2, cases) log ratios against the average patient
    past_scores: Floats  # the same during the history
    shares: Floats  # (2, cases) the quantiles at which to guess what the history leaves out
    draw: Ints | None = None  # (cases,) the resample of the model to use, if not the fitted one


class FirstDischarge:
    """Patients who have not been readmitted: the joint model's own risks."""

    def __init__(self, estimate: Parameters, history: History | None) -> None:
        self.estimate, self._since = estimate, float(history.alive_at) if history else 0.0
        self.mixing, self.count = np.eye(2), estimate.description.n_patients
        self.ratio_name = MODELS[estimate.model].ratio

    @property
    def moments(self) -> Moments | None:
        return self.estimate.background.first_moments

    def measures(self, cases: Cases, times: Floats, knots: int) -> tuple[Floats, Flags]:
        """Both (MEASURES, cases, times): the values, and where follow-up supports them."""
        estimate, draws, since = self.estimate, self.estimate.draws if cases.draw is not None else None, self._since
        situation = Situation(
            _ratios(cases.scores), estimate.frailty_variance, estimate.frailty_power, since, _ratios(cases.past_scores)
        )
        error = BaselineError()
        if draws and cases.draw is not None:
            situation = situation._replace(
                variance=draws.variance[cases.draw, None], power=draws.power[cases.draw, None]
            )
            error = ResampledBaselines(estimate.baselines, draws, cases.draw[:, None], times)
        prognosis = MODELS[estimate.model].prognosis(estimate.baselines, situation, error)
        at_home = estimate.background.first_at_home if since else None
        values, supported = _measures(prognosis, at_home, np.full((len(cases.patient), 1), since), times, knots)
        return values, supported & (since + times <= estimate.follow_up * (1 + 1e-12))


class LaterDischarge:
    """Patients who have been readmitted: the clock restarts at their latest discharge."""

    ratio_name = "hazard ratio"

    def __init__(self, estimate: Parameters, history: History, n_patients: int) -> None:
        if (later := estimate.background.later) is None:
            raise InputError(estimate.why_not_after_readmission)
        self.estimate, self._later, self._history, self._n_patients = estimate, later, history, n_patients
        self.mixing, self.count = later.weights[:2, :2], later.count

    @property
    def moments(self) -> Moments | None:
        return self.estimate.background.later_moments

    def measures(self, cases: Cases, times: Floats, knots: int) -> tuple[Floats, Flags]:
        later, background = self._later, self.estimate.background
        past = FullHistories.of(self._history, self._n_patients, cases.patient, cases.shares)
        terms = later.scale.terms(cases.scores, past)
        log_ratios, error = later.weights @ terms, BaselineError()
        draws: Draws | None = None if cases.draw is None else background.later_draws
        if draws and cases.draw is not None:
            log_ratios = np.einsum("cej,jc->ec", draws.coefficients[cases.draw], terms)
            error = ResampledBaselines(later.baselines, draws, cases.draw[:, None], times)
        prognosis = later.prognosis(log_ratios, past.since_discharge, error)
        at_home = background.later_at_home if past.since_discharge.any() else None
        return _measures(prognosis, at_home, past.since_discharge[:, None], times, knots)


def _measures(
    prognosis: Prognosis | AfterWaiting, at_home: AtHome | None, since: Floats, times: Floats, knots: int
) -> tuple[Floats, Flags]:
    shape = (len(since), times.shape[-1])
    values = np.array([np.broadcast_to(own, shape) for own in prognosis.measures(times, knots)])
    supported = np.array([np.broadcast_to(own, shape) for own in prognosis.supported(times)])
    return at_home.adjusted(values, since, times) if at_home else values, supported.reshape(len(MEASURES), *shape)


def _ratios(logs: Floats) -> Floats:
    return np.exp(np.clip(logs, -200, 200))
