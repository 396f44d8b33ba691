"""Some patients under one estimate, encoded once and answered in plain arrays."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import InputError, require_number
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import History, Situation
from swjm_core.prediction.curves import risk_curves
from swjm_core.prediction.parameters import Parameters
from swjm_core.prediction.uncertainty import Z_95, limits, resampled_measures

INTERVAL_PARTS = ("estimate", "low", "high", "difference", "difference_low", "difference_high")


class Caseload:
    """`contributions` is (2, variables, patients). `ratios` is their totals, (2, patients)."""

    def __init__(self, estimate: Parameters, patients: pd.DataFrame, history: History | None = None) -> None:
        self.estimate, self.history = estimate, history
        if history:
            self._check(history)
        encoding, (*coefficients, means) = estimate.in_use
        self._centred = [encoding.encode(patients) - means]
        if history and history.values:
            past = encoding.encode(pd.DataFrame([history.values])) - means
            self._centred.append(np.broadcast_to(past, self._centred[0].shape))
        parts = np.zeros((len(self._centred), 2, len(encoding.names), len(patients)))
        totals = np.zeros((len(self._centred), 2, len(patients)))
        values, slopes = np.array(self._centred)[:, None], np.array(coefficients)[:, None]
        for term, variable in enumerate(encoding.owner):  # one by one, so that the batch has no say in a sum
            parts[:, :, variable] += (part := slopes[..., term] * values[..., term])
            totals += part
        self.contributions, self.ratios, self._past_ratios = parts[0], _ratios(totals[0]), _ratios(totals[-1])

    def curves(self, times: Floats) -> Floats:
        """(measures, patients, times), NaN where follow-up gives no answer."""
        estimate = self.estimate
        situation = Situation(
            self.ratios, estimate.frailty_variance, estimate.frailty_power, self.history, self._past_ratios
        )
        curves = risk_curves(estimate.model, estimate.baselines, situation, times)
        curves[:, :, times > estimate.follow_up * (1 + 1e-12)] = np.nan
        if estimate.first_event_only:
            curves[3] = np.nan
        return curves

    def intervals(self, times: Floats) -> Floats:
        """(measures, patients, times, INTERVAL_PARTS). Differences are from the first patient."""
        estimate, values = self.estimate, self.curves(times)
        low = high = margin = np.full_like(values, np.nan)
        if (draws := estimate.draws) is not None:
            drawn = [_ratios(rows @ draws.coefficients.transpose(1, 2, 0)) for rows in self._centred]
            resampled = resampled_measures(estimate.model, draws, estimate.baselines, drawn, times, self.history)
            # The rule of three: no event among n patients leaves a cumulative hazard of up to 3 / n.
            a, b = 3 / estimate.description.n_patients * self.ratios[:, :, None] * (times > 0)
            low, high = limits(values, resampled, np.array([a, b, a + b, a]))
            margin = Z_95 * (resampled - resampled[:, :1]).std(axis=-1, ddof=1)
        difference = values - values[:, :1]
        return np.stack([values, low, high, difference, difference - margin, difference + margin], axis=-1)

    def percentiles(self, time: float) -> Floats:
        """(patients, 2) within the cohort, at the nearest time for which its risks were kept. NaN after a history."""
        if self.history:
            return np.full((self.ratios.shape[1], 2), np.nan)
        spread = self.estimate.risk_spread
        column = int(np.abs(spread.times[1:] - time).argmin()) + 1
        return spread.percentiles(self.curves(spread.times[[column]])[:2, :, 0], column).T

    def _check(self, history: History) -> None:
        if not MODELS[self.estimate.model].can.use_history:
            raise InputError("A history can update only a joint frailty model (JFM). Predict without one.")
        require_number("The time at which the patient is alive", history.alive_at, 0, self.estimate.follow_up)
        require_number("The number of readmissions so far", history.readmissions, 0, 1000, whole=True)
        if history.readmissions and not history.alive_at:
            raise InputError("A patient cannot have readmissions by time 0. Give the time that has passed.")
        if history.readmissions and self.estimate.first_event_only:
            raise InputError("The cohort recorded only first readmissions, so it cannot forecast after one.")


def _ratios(logs: Floats) -> Floats:
    return np.exp(np.clip(logs, -200, 200))
