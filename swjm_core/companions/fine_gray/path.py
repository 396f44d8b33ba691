"""Fine-Gray over a path of penalties, with one chosen by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.companions.endpoint import Data, Endpoint
from swjm_core.companions.fine_gray.fit import FineGrayFit, FineGrayProblem, fine_gray_endpoint
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.evaluation.validation.metrics import outer_folds
from swjm_core.monitor import Monitor
from swjm_core.selection.settings import RULES
from swjm_core.threads import thread_map
from swjm_core.words import counted

N_PENALTIES = 40
FEWEST_EVENTS = 5
EVENTS_PER_TERM = 3  # with fewer, the path stops at 2% of its first penalty and not at 0.1%


@dataclass(frozen=True, eq=False, repr=False)
class FineGrayPath:
    """`table` has a row per penalty: the held-out deviance per event, less that of no covariates, and its error."""

    fits: list[FineGrayFit]
    table: pd.DataFrame
    n_folds: int
    rule: str
    path_notes: tuple[str, ...]

    @property
    def penalizer_min(self) -> float:
        return float(self.table["deviance"].idxmin())

    @property
    def penalizer_1se(self) -> float:
        """The strongest penalty within one standard error of the best."""
        best = self.table.loc[self.penalizer_min]
        return float(self.table.index[self.table["deviance"] <= best["deviance"] + best["se"]][0])

    @property
    def fit(self) -> FineGrayFit:
        """The fit that `rule` chooses."""
        return self.fits[self.table.index.get_loc(self.penalizer_min if self.rule == "min" else self.penalizer_1se)]

    @property
    def coef(self) -> pd.Series:
        return self.fit.coef

    @property
    def coefficients(self) -> pd.DataFrame:
        """(penalties, terms) on the original scale."""
        return pd.DataFrame([fit.coef for fit in self.fits], self.table.index)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.path_notes, *self.fit.notes)

    def describe(self) -> str:
        return (
            f"{self.n_folds}-fold cross-validation: best at penalty {self.penalizer_min:.3g}, "
            f"within one standard error up to {self.penalizer_1se:.3g}"
        )

    def __repr__(self) -> str:
        return "\n".join([self.describe(), repr(self.fit), *self.path_notes])


def cv_fine_gray(
    frame: Data,
    time: str | None = None,
    event: str | None = None,
    cause: Any = None,
    covariates: Sequence[str] | None = None,
    l1_ratio: float = 0.5,
    *,
    folds: int = 5,
    seed: int = 0,
    rule: str = "min",
    standardize: bool = True,
    monitor: Monitor | None = None,
    **columns: Any,
) -> FineGrayPath:
    """`fit_fine_gray` with the penalty cross-validated. `columns` are its `censored`, `competing` and `entry`."""
    for name in columns:
        require_choice("Each further option", name, ("censored", "competing", "entry"))
    problem = FineGrayProblem(
        fine_gray_endpoint(frame, time, event, cause, covariates, **columns), l1_ratio, standardize
    )
    return cross_validate(problem, folds, seed, rule, monitor or Monitor())


def cross_validate(problem: FineGrayProblem, folds: int, seed: int, rule: str, monitor: Monitor) -> FineGrayPath:
    require_choice("rule", rule, RULES)
    require_number("folds", folds, 2, 20, whole=True)
    endpoint, penalties = problem.endpoint, _penalties(problem)
    n_folds = min(folds, endpoint.n_events)
    assigned, done = event_folds(endpoint, n_folds, seed), np.zeros(n_folds + 1)

    def trace(fold: int) -> tuple[list[FineGrayFit], Floats]:
        own, fits = problem, list[FineGrayFit]()
        if fold < n_folds:
            own = FineGrayProblem(endpoint.subset(assigned != fold), problem.l1_ratio, problem.standardize)
        for penalty in penalties:
            fits.append(own.fit(penalty, fits[-1].standardized if fits else None, monitor))
            done[fold] += 1 / len(penalties)
            monitor.update(done.mean(), "Cross-validating Fine-Gray")
        if own is problem:
            return fits, penalties
        return [fit for fit in fits if not fit.converged], _deviances(problem, own, fits)

    *held_out, (fits, _) = thread_map(trace, range(n_folds + 1), monitor)
    curves, events = np.array([curve for _, curve in held_out]), np.bincount(assigned, endpoint.spells.event)
    mean = np.average(curves, axis=0, weights=events)
    se = np.sqrt(np.average((curves - mean) ** 2, axis=0, weights=events) / (n_folds - 1))
    table = pd.DataFrame({"deviance": mean, "se": se}, pd.Index(penalties, name="penalizer"))
    table = table.assign(terms=[fit.n_nonzero for fit in fits], variables=[len(fit.selected) for fit in fits])
    notes = [f"With only {endpoint.n_events} events, cross-validation uses {n_folds} folds."] * (n_folds < folds)
    if stuck := sum(len(failed) for failed, _ in held_out):
        notes.append(f"{counted(stuck, 'fit')} within the folds did not converge, so the choice of penalty is rough.")
    return FineGrayPath(fits, table, n_folds, rule, tuple(notes))


def event_folds(endpoint: Endpoint, n_folds: int, seed: int) -> Ints:
    """The product's folds, which spread a cohort's second outcome evenly: so the event takes that place."""
    spells = endpoint.spells
    return outer_folds(replace(spells, event=spells.competing, competing=spells.event).as_cohort(), n_folds, seed)


def _penalties(problem: FineGrayProblem) -> Floats:
    events, terms = problem.endpoint.n_events, problem.z.shape[1]
    if events < FEWEST_EVENTS:
        raise InputError(
            f"Cross-validation needs at least {FEWEST_EVENTS} events of {problem.endpoint.name}; these data hold "
            f"{events}. Set the penalty yourself."
        )
    if not problem.top > 0:
        raise InputError("No covariate goes with the events at all, so there is nothing to select. Add covariates.")
    lowest = 0.001 if events >= EVENTS_PER_TERM * terms else 0.02
    # Near ridge the first penalty is far above those that matter, so the path reaches correspondingly further.
    return problem.top * np.geomspace(1, lowest * min(1, 10 * max(problem.l1_ratio, 0.01)), N_PENALTIES)


def _deviances(whole: FineGrayProblem, training: FineGrayProblem, fits: list[FineGrayFit]) -> Floats:
    """A fold's share of the likelihood is everyone's less the training patients', so that risk sets stay whole."""
    z = fits[0].standardise(whole.endpoint.terms.covariates)
    shares = np.array([whole.sets.at(z @ fit.standardized).log_likelihood - fit.log_likelihood for fit in fits])
    everyone, rest = (own.sets.at(np.zeros(len(own.z))).log_likelihood for own in (whole, training))
    return -2 * (shares - (everyone - rest)) / (whole.endpoint.n_events - training.endpoint.n_events)
