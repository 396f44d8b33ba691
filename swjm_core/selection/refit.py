"""Unpenalised fits of chosen variables, pooled over the imputations of any that many patients lack."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE, FrailtyLaw
from swjm_core.models.root import Start
from swjm_core.monitor import Monitor
from swjm_core.selection.evidence import Evidence, between_imputations, p_values
from swjm_core.selection.imputation import IMPUTATIONS, imputed_tables, variables_to_impute
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import Solution, solve
from swjm_core.terms.encoding import Encoding
from swjm_core.words import named

FEW_PATIENTS = 20
POWER_HELD = "These data hardly tell how strongly the frailty acts on death, so its power is held at 1."
AT_LIMIT = f"The frailty variance is at its limit of {MAX_FRAILTY_VARIANCE:g}: a few patients have most of the events."
FAILED = (
    "The solver did not reach a solution, so these coefficients are its last attempt. No variable was removed for "
    "that, and none could be tested. Try fewer variables, or the fit without frailty."
)


@dataclass(frozen=True, eq=False)
class Refit:
    """What is kept of a fit. Coefficients are standardised, and matrices run over those in `mask`."""

    mask: Flags  # (2, terms) the coefficients that were estimated
    theta: Floats  # (2, terms)
    covariance: Floats
    imputation_covariance: Floats  # the part of it that comes from missing values
    frailty: FrailtyLaw
    frailty_errors: tuple[float, float]  # of the variance and the power; NaN where held
    converged: bool
    imputed: tuple[str, ...]

    @property
    def errors(self) -> Floats:
        """(2, terms) standard errors, NaN where nothing was estimated."""
        errors = np.full(self.mask.shape, np.nan)
        errors[self.mask] = np.sqrt(np.diag(self.covariance))
        return errors


@dataclass(frozen=True, eq=False)
class PooledFit:
    """One solution for each imputation, or just one where the fit holds no imputed variable."""

    design: DesignMatrix
    solutions: tuple[Solution, ...]
    imputed: tuple[str, ...]
    solver_notes: tuple[str, ...]
    estimates_power: bool

    @property
    def mask(self) -> Flags:
        return self.solutions[0].mask

    @property
    def converged(self) -> bool:
        return all(solution.root.converged for solution in self.solutions)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self.solver_notes)
        if self.imputed:
            notes.append(
                f"For roles and ratios, missing values of {named(list(self.imputed))} were imputed {IMPUTATIONS} times "
                "from the other variables and the outcomes, and the results pooled."
            )
        variance, power = self._estimates[:, -2:].T
        if self.estimates_power and variance.any() and (power == 1).all() and self.design.cohort.n_deaths:
            notes.append(POWER_HELD)
        if variance.min() > 0.999 * MAX_FRAILTY_VARIANCE:
            notes.append(AT_LIMIT)
        return (*notes, *[FAILED] * (not self.converged))

    @cached_property
    def _estimates(self) -> Floats:
        """(solutions, coefficients + 2) with the variance itself, and not its log."""
        return np.array([np.append(own.theta[self.mask], own.root.frailty) for own in self.solutions])

    @cached_property
    def _sandwich(self) -> Floats:
        total = np.zeros((self._estimates.shape[1],) * 2)
        for solution in self.solutions:
            influence = solution.root.influence()
            influence[-2] *= solution.root.frailty.variance
            total += influence @ influence.T
        return total / len(self.solutions)

    @cached_property
    def evidence(self) -> Evidence:
        between, roots = between_imputations(self._estimates[:, :-2]), [own.root for own in self.solutions]
        outcome, term = np.nonzero(self.mask)
        return Evidence(
            outcome,
            term,
            self._estimates[:, :-2].mean(axis=0),
            least_variances(self.design, self.mask),
            np.mean([root.inverse_slope[:-2, :-2] for root in roots], axis=0),
            self._sandwich[:-2, :-2] + between,
            np.mean([root.model_covariance[:-2, :-2] for root in roots], axis=0) + between,
        )

    def refit(self, encoding: Encoding, cautious: bool = True) -> Refit:
        """Placed among the terms of a wider `encoding`. Unless `cautious`, the covariance is the plain sandwich."""
        evidence, between = self.evidence, between_imputations(self._estimates)
        places = pd.Index(encoding.terms).get_indexer(self.design.encoding.terms)[evidence.term]
        mask, theta = np.zeros((2, len(encoding.terms)), dtype=bool), np.zeros((2, len(encoding.terms)))
        mask[evidence.outcome, places], theta[evidence.outcome, places] = True, evidence.values
        within = np.diag(self._sandwich)[-2:]
        errors = np.where(within > 0, np.sqrt(within + np.diag(between)[-2:]), np.nan)
        return Refit(
            mask,
            theta,
            evidence.sandwich + np.diag(evidence.caution * cautious),
            between[:-2, :-2],
            FrailtyLaw(*self._estimates[:, -2:].mean(axis=0).tolist()),
            (float(errors[0]), float(errors[1])),
            self.converged,
            self.imputed,
        )


class Refitter:
    """Fits to one cohort, each starting from the last."""

    def __init__(self, design: DesignMatrix, settings: Settings, monitor: Monitor, start: Start | None = None) -> None:
        """`start` runs over the design's terms."""
        self._design, self._settings, self._monitor = design, settings, monitor
        self._gappy = variables_to_impute(design.cohort) if settings.impute else []
        self._start = start or Start(np.zeros((2, len(design.scale))), FrailtyLaw(0.0))
        self._start_terms = design.encoding.terms

    @cached_property
    def _tables(self) -> list[pd.DataFrame]:
        return imputed_tables(self._design, self._gappy, self._settings.seed, self._monitor)

    def _versions(self, design: DesignMatrix) -> tuple[tuple[str, ...], list[DesignMatrix]]:
        """The design's imputed variables, and its version under each imputation."""
        imputed = tuple(own.name for own in design.encoding.inputs if own.name in self._gappy)
        return imputed, [design.with_values(table) for table in self._tables] if imputed else [design]

    def fit(self, encoding: Encoding, outcomes: Flags, priority: Mapping[str, float] | None = None) -> PooledFit:
        """Each group of `encoding` in its `outcomes`, (2, groups). Of groups that repeat, the lowest priority stays."""
        design = self._design.with_terms(encoding)
        imputed, versions = self._versions(design)
        mask, order = outcomes[:, encoding.owner], np.array([(priority or {}).get(name, 0) for name in encoding.names])
        earlier = pd.Index(self._start_terms).get_indexer(encoding.terms)
        start = self._start._replace(theta=np.pad(self._start.theta, ((0, 0), (0, 1)))[:, earlier])
        solutions: list[Solution] = []
        notes: list[str] = []
        while len(solutions) < len(versions):
            version, power = versions[len(solutions)], self._settings.frailty_power
            solution = solve(version, mask, start, order[encoding.owner], power=power, monitor=self._monitor)
            if not np.array_equal(solution.mask, mask):
                solutions = []  # every imputation must estimate the same coefficients
            if version is versions[len(solutions)]:
                solutions.append(solution)
            mask, start = solution.mask, solution.start
            notes += solution.notes
        self._start, self._start_terms = start, encoding.terms
        return PooledFit(design, tuple(solutions), imputed, tuple(notes), self._settings.frailty_power is None)

    def score_tests(self, fit: PooledFit, outside: DesignMatrix, test: Ints, n_tests: int) -> Floats:
        """(2, tests) p-values by the sandwich and by the model, for terms that `fit` left out.

        `test`, (2, terms of `outside`), says to which test each coefficient belongs, or -1.
        """
        terms = np.flatnonzero((test >= 0).any(axis=0))
        if not len(terms):
            return np.ones((2, n_tests))
        versions = [own.exact_terms(terms) for own in self._versions(outside)[1]]
        count = max(len(versions), len(fit.solutions))
        scores, variances = [], np.zeros((2, 2 * len(terms), 2 * len(terms)))
        for k in range(count):
            self._monitor.check()
            shares, by_model = fit.solutions[k % len(fit.solutions)].root.outside_scores(versions[k % len(versions)])
            scores.append(shares.sum(axis=1))
            variances += np.array([shares @ shares.T, by_model]) / count
        variances += between_imputations(np.array(scores))
        return p_values(np.mean(scores, axis=0), list(variances), test[:, terms].ravel(), n_tests)


def least_variances(design: DesignMatrix, mask: Flags) -> Floats:
    """The sandwich variance of a flag that few patients inform is far too small: 0 if only one does.

    With an event in c patients on its rarer side, the variance of its log ratio is taken as at least 1 / (c - 1).
    """
    least = np.zeros(mask.shape)
    for term in np.flatnonzero(mask.any(axis=0)):
        values = design.z[term]
        high, low = values == values.max(), values == values.min()
        if not (high | low).all():
            continue
        for outcome, events in enumerate(design.model.events):
            patients = min(len(np.unique(design.model.patient[events & side])) for side in (high, low))
            if patients < FEW_PATIENTS and mask[outcome, term]:
                least[outcome, term] = 1 / max(patients - 1, 0.25) / np.ptp(values) ** 2
    return least[mask]
