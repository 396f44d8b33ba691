"""The frailty's variance and power, with their intervals and in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import gammaincc, gammainccinv

from swjm_core.models.catalog import MODELS
from swjm_core.prediction.uncertainty import Z_95

if TYPE_CHECKING:
    from swjm_core.prediction.parameters import Parameters

NEGLIGIBLE = 0.005  # a variance that rounds to 0.00


class Limits(NamedTuple):
    """An estimate with its 95% interval, which is NaN where the value was held or is a penalised fit's."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = "" if np.isnan(self.low) else f", 95% interval {self.low:z.2f} to {self.high:z.2f}"
        return f"{self.value:z.2f}{interval}"


def estimates_frailty(estimate: Parameters) -> bool:
    """It takes a model with a frailty variance, repeated readmissions, and deaths."""
    events = estimate.description
    possible = events.n_deaths > 0 and events.n_readmissions > 0 and not events.first_event_only
    return MODELS[estimate.model].can.estimate_frailty and estimate.settings.frailty and possible


def variance_limits(estimate: Parameters) -> Limits:
    """On the log scale, except near 0, where that would give an enormous upper limit."""
    variance, margin = estimate.frailty_variance, Z_95 * estimate.frailty_variance_se
    if np.isnan(margin):
        return Limits(variance, np.nan, np.nan)
    if margin >= variance:
        return Limits(variance, 0.0, variance + margin)
    factor = float(np.exp(margin / variance))
    return Limits(variance, variance / factor, variance * factor)


def power_limits(estimate: Parameters) -> Limits:
    power, margin = estimate.frailty_power, Z_95 * estimate.frailty_power_se
    return Limits(power, power - margin, power + margin)


def frailest_tenth(variance: float) -> float:
    """The mean of a gamma frailty of mean 1, above its 90th centile."""
    shape = 1 / variance
    return float(gammaincc(shape + 1, gammainccinv(shape, 0.1)) / 0.1)


def frailty_text(estimate: Parameters) -> str:
    """Empty where no frailty was estimated."""
    if not estimates_frailty(estimate):
        return ""
    variance = variance_limits(estimate)
    if variance.value < NEGLIGIBLE or variance.low == 0:
        return (
            f"There is no clear sign that patients differ beyond the model's variables (frailty variance {variance})."
        )
    return (
        f"Among patients alike in the model's variables, the frailest tenth are readmitted at "
        f"{frailest_tenth(variance.value):.1f} times the average rate (frailty variance {variance}). "
        + _power_text(estimate)
    )


def _power_text(estimate: Parameters) -> str:
    power = power_limits(estimate)
    rate = f"{2**power.value:.1f} times the death rate"
    if np.isnan(power.low):
        why = "since these data cannot tell it" if estimate.settings.frailty_power is None else "as asked"
        why = "as it is on the path" if estimate.kind == "penalized" else why
        return f"Twice the frailty is taken to mean {rate} (power held at {power.value:g}, {why})."
    if power.low <= 0 <= power.high:
        return f"There is no clear sign that they also die sooner (power {power})."
    return f"Twice the frailty goes with {rate} (power {power})."
