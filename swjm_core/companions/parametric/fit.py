"""Parametric survival: accelerated failure time models, with their tests and predictions."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.endpoint import RUNAWAY, Data, Endpoint, from_cohort, from_table, refuse_columns
from swjm_core.companions.frames import Terms
from swjm_core.companions.parametric.likelihood import DISTRIBUTIONS, AftLikelihood, maximise
from swjm_core.display.wording import convergence_text
from swjm_core.errors import InputError, require_choice
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Patients, Times, as_frame, checked_times
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.tables.options import names
from swjm_core.words import counted

INTERCEPT, LOG_SCALE = "(Intercept)", "Log(scale)"


class ChiSquare(NamedTuple):
    statistic: float
    df: int
    p: float


def _chi_square(statistic: float, df: int) -> ChiSquare:
    return ChiSquare(float(statistic), df, float(chdtrc(df, np.maximum(statistic, 0))))


class AftFit:
    """`estimate` holds the intercept, the terms and log sigma, on the original scale; NaN where none is finite."""

    def __init__(self, endpoint: Endpoint, distribution: str, monitor: Monitor | None = None) -> None:
        self.endpoint, self.distribution, self.encoding = endpoint, distribution, endpoint.terms.encoding
        self.family, terms = DISTRIBUTIONS[distribution], endpoint.terms
        found, covariance = maximise(AftLikelihood(endpoint.spells, terms.z, self.family), monitor or Monitor())
        self.log_likelihood, self.iterations = found.value, found.iterations
        size = len(terms.scale) + 1
        unscale = np.eye(len(found.x))
        unscale[0, 1:size], unscale[1:size, 1:size] = -terms.centre / terms.scale, np.diag(1 / terms.scale)
        log_sigma = found.x[-1] if self.family.free_scale else 0.0
        self.sigma = float(np.exp(log_sigma)) if found.converged else np.nan
        self._b, self._drift = (unscale @ found.x)[:size], (unscale @ found.last_move)[:size] / self.sigma
        lost = np.full(len(found.x), not found.converged)
        self.warnings = [
            f"The {self.family.title} fit did not converge, so it has no estimates. The events may be too few for so "
            "many covariates, or their times too much alike."
        ]
        if found.converged:
            lost[1:size], self.warnings = endpoint.runaway(
                found.last_move[1:size] / self.sigma, found.last_move[0] / self.sigma
            )
            lost[0] = lost.any() and abs(self._drift[0]) > RUNAWAY
        self.converged, self.solved = not lost.any(), found.converged
        index = pd.Index([INTERCEPT, *self.encoding.terms, LOG_SCALE][: len(lost)], name="term")
        self.estimate = pd.Series(unscale @ found.x, index, name="estimate").mask(lost)
        self.covariance = pd.DataFrame(unscale @ covariance @ unscale.T, index, index).mask(lost | lost[:, None])
        self.se = pd.Series(np.sqrt(np.diag(self.covariance)), index, name="se")
        self.coef = self.estimate.iloc[:size].rename("coef")
        self.notes = (*self.warnings, *endpoint.notes)
        self.n_patients, self.n_events = endpoint.n_patients, endpoint.n_events

    @property
    def aic(self) -> float:
        return 2 * len(self.estimate) - 2 * self.log_likelihood if self.solved else np.nan

    @property
    def shape(self) -> pd.Series:
        """1 / sigma with its 95% interval. A Weibull hazard falls with time below 1, and rises above it."""
        margin = Z_95 * self.se.get(LOG_SCALE, 0.0) * np.array([0, -1, 1])
        return pd.Series(np.exp(margin - self.estimate.get(LOG_SCALE, 0.0)), ["shape", "low", "high"])

    @np.errstate(over="ignore")
    def summary(self, steps: pd.Series | None = None) -> pd.DataFrame:
        """A row per parameter, with 95% intervals. A term's ratios are per unit, or over its entry in `steps`."""
        table = pd.concat([self.estimate, self.se], axis=1).assign(z=self.estimate / self.se)
        table["p"] = 2 * ndtr(-table["z"].abs())
        step = pd.Series(1.0 if steps is None else steps, self.encoding.terms, dtype=float).reindex(table.index)
        ratios = {"time_ratio": (self.estimate, self.se)}
        table["low"], table["high"] = self.estimate - Z_95 * self.se, self.estimate + Z_95 * self.se
        if self.family.proportional:
            variance, b = self.se**2, self.estimate
            if self.family.free_scale:  # the delta method on -b / sigma
                variance += b**2 * self.se[LOG_SCALE] ** 2 - 2 * b * self.covariance[LOG_SCALE]
            ratios["hazard_ratio"] = (-b / self.sigma, np.sqrt(variance.clip(lower=0)) / self.sigma)
        for name, (value, se) in ratios.items():
            for suffix, side in (("", 0), ("_low", -1), ("_high", 1)):
                table[name + suffix] = np.exp(step * (value + side * Z_95 * se))
        return table

    def wald_test(self, variables: str | Sequence[str], null: float = 0.0) -> ChiSquare:
        """Whether all the parameters of these variables, or these single parameters, equal `null`."""
        chosen = []
        for name in names("variables", variables):
            require_choice("Each name", name, dict.fromkeys([*self.encoding.names, *self.estimate.index]))
            chosen += self.encoding.group(name).terms if name in self.encoding.names else [name]
        if not (chosen := list(dict.fromkeys(chosen))):
            raise InputError("Name at least one variable to test.")
        se = self.se[chosen].to_numpy()
        z = (self.estimate[chosen].to_numpy() - null) / se
        correlation = self.covariance.loc[chosen, chosen].to_numpy() / np.outer(se, se)
        return _chi_square(np.nan if np.isnan(z).any() else z @ np.linalg.solve(correlation, z), len(chosen))

    def without(self, variables: str | Sequence[str], monitor: Monitor | None = None) -> "AftFit":
        """The same patients refitted without these variables."""
        dropped = [require_choice("Each variable", name, self.encoding.names) for name in names("variables", variables)]
        kept = self.encoding.only([name for name in self.encoding.names if name not in dropped])
        return AftFit(
            replace(self.endpoint, terms=Terms(self.endpoint.terms.covariates, kept)), self.distribution, monitor
        )

    def likelihood_ratio_test(self, reduced: "AftFit") -> ChiSquare:
        """Against a fit of the same rows with fewer terms, or a Weibull fit against an exponential one."""
        ours, theirs = self.endpoint, reduced.endpoint
        parts = ("patient", "start", "stop", "event")
        if not all(np.array_equal(getattr(ours.spells, part), getattr(theirs.spells, part)) for part in parts):
            raise InputError("A likelihood-ratio test needs two fits of the same rows, times and events. These differ.")
        df = len(self.estimate) - len(reduced.estimate)
        if self.family.pieces is not reduced.family.pieces or reduced.family.free_scale > self.family.free_scale:
            raise InputError(
                f"The {reduced.family.title} model is not nested in the {self.family.title} one. Compare their AICs."
            )
        columns = dict(zip(self.encoding.terms, ours.terms.x.T, strict=True))
        for term, values in zip(reduced.encoding.terms, theirs.terms.x.T, strict=True):
            if term not in columns or not np.array_equal(columns[term], values):
                raise InputError(f"The models are not nested: the full one lacks the reduced one's '{term}'.")
        if not df:
            raise InputError("The two models are the same. Leave something out of the reduced one.")
        gain = self.log_likelihood - reduced.log_likelihood if self.solved and reduced.solved else np.nan
        return _chi_square(2 * gain, df)

    def tests(self, monitor: Monitor | None = None) -> pd.DataFrame:
        """Wald and likelihood-ratio tests of each variable as a whole, and last of all of them together."""
        monitor, rows = monitor or Monitor(), dict[str, tuple[float, ...]]()
        groups = {name: [name] for name in self.encoding.names}
        groups |= {"(All variables)": self.encoding.names} if groups else {}
        for name, group in groups.items():
            monitor.update(len(rows) / len(groups), "Refitting without each variable")
            wald, ratio = self.wald_test(group), self.likelihood_ratio_test(self.without(group, monitor))
            rows[name] = (wald.df, wald.statistic, wald.p, ratio.statistic, ratio.p)
        columns = ["df", "wald", "wald_p", "likelihood_ratio", "likelihood_ratio_p"]
        return pd.DataFrame(rows.values(), pd.Index(rows, name="variable"), columns)

    def under(self, distribution: str, monitor: Monitor | None = None) -> "AftFit":
        """The same data under another distribution."""
        require_choice("distribution", distribution, DISTRIBUTIONS)
        return self if distribution == self.distribution else AftFit(self.endpoint, distribution, monitor)

    @cached_property
    def constant_hazard(self) -> pd.DataFrame:
        """Is the hazard constant? Both tests of a Weibull shape of 1, whichever distribution this fit has."""
        weibull = self.under("weibull")
        tests = [weibull.wald_test(LOG_SCALE), weibull.likelihood_ratio_test(self.under("exponential"))]
        return pd.DataFrame(tests, pd.Index(["wald", "likelihood_ratio"], name="test"))

    def linear_predictor(self, patients: Patients) -> pd.Series:
        """x'b, on the scale of log time. NaN for a patient in a group that has no finite estimate."""
        frame = as_frame(patients)
        x = np.column_stack([np.ones(len(frame)), self.encoding.encode(frame)])
        known = self.converged | (self.solved & (np.abs(x @ self._drift) < RUNAWAY))
        return pd.Series(x @ self._b, frame.index, name="linear_predictor").where(known)

    @np.errstate(over="ignore")
    def median(self, patients: Patients) -> pd.Series:
        return np.exp(self.linear_predictor(patients) + self.sigma * self.family.median).rename("median")

    def survival(self, patients: Patients, times: Times) -> pd.DataFrame:
        """The chance of no event by each time, (patients, times)."""
        centres, at = self.linear_predictor(patients), checked_times(times)
        chances = np.exp(self._log_survival(centres.to_numpy()[:, None], at))
        return pd.DataFrame(chances, centres.index, pd.Index(at, name="time"))

    def fitted_curve(self, times: Floats) -> Floats:
        """Survival at closely spaced `times` from 0, if those at risk at each moment had their fitted hazards.

        Kaplan-Meier estimates this very curve, even with late entry or censoring that depends on the covariates.
        """
        spells = self.endpoint.spells
        centres = (self._b[0] + self.endpoint.terms.x @ self._b[1:])[spells.patient]
        falls = np.zeros(len(times))
        for k, middle in enumerate((times[1:] + times[:-1]) / 2):
            if len(at_risk := centres[(spells.start < middle) & (middle <= spells.stop)]):
                before, after = self._log_survival(at_risk, times[k : k + 2, None]).mean(axis=1)
                falls[k + 1] = after - before
        return np.exp(np.cumsum(falls)) if self.solved else np.full(len(times), np.nan)

    @np.errstate(all="ignore")
    def _log_survival(self, centres: Floats, times: Floats) -> Floats:
        return self.family.log_survival((np.log(times) - centres) / self.sigma)

    def describe(self) -> str:
        state = convergence_text(self.converged, self.iterations)
        return (
            f"{self.family.title} model of the time to {self.endpoint.name} · {counted(self.n_patients, 'patient')} · "
            f"{counted(self.n_events, 'event')} · log-likelihood {self.log_likelihood:,.1f} · AIC {self.aic:,.1f} · "
            f"{state}"
        )

    def __repr__(self) -> str:
        table = self.summary()[["estimate", "se", "p", "time_ratio", "time_ratio_low", "time_ratio_high"]]
        return "\n".join([self.describe(), table.to_string(float_format="{:.4g}".format, na_rep="–"), *self.notes])


def aft_endpoint(
    data: Data,
    time: str | None = None,
    event: str | None = None,
    covariates: Sequence[str] | None = None,
    entry: str | None = None,
) -> Endpoint:
    """The data of `fit_aft`, checked."""
    if isinstance(data, Cohort):
        refuse_columns(time=time, entry=entry)
        endpoint = from_cohort(data, "death" if event is None else event, covariates, competing=False)
    else:
        endpoint = from_table(data, time, event, covariates, entry)
    endpoint.require_estimable("Use fewer covariates.")
    if clash := {INTERCEPT, LOG_SCALE} & set(endpoint.terms.encoding.terms):
        raise InputError(f"Column '{min(clash)}' has the name of a parameter of the model. Rename it.")
    return endpoint


def fit_aft(
    frame: Data,
    time: str | None = None,
    event: str | None = None,
    covariates: Sequence[str] | None = None,
    distribution: str = "weibull",
    *,
    entry: str | None = None,
) -> AftFit:
    """Fit a table with a row per patient, or a cohort, whose `event` is "death" (the default) or "readmission"."""
    require_choice("distribution", distribution, DISTRIBUTIONS)
    fit = AftFit(aft_endpoint(frame, time, event, covariates, entry), distribution)
    for warning in fit.warnings:
        warnings.warn(warning, stacklevel=2)
    return fit
