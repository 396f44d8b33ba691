"""The joint frailty model, borrowing from an outside model as far as held-out patients support it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.borrowing.equations import BorrowingProblem, held_out_losses, held_out_slopes, solve_borrowed
from swjm_core.companions.borrowing.outside import Aligned, unit_notes
from swjm_core.companions.borrowing.published import OutsideSource, outside_for, read_outside
from swjm_core.companions.frames import chosen_variables
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.fitting import cv_stagewise, unpenalized_estimate
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import Start
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import build_estimate
from swjm_core.prediction.estimate import Estimate, Patients, Risks, Times
from swjm_core.selection.checks import check_fit, usable_folds
from swjm_core.selection.cross_validation import draw_folds
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import estimable
from swjm_core.terms.encoding import encoding_of
from swjm_core.threads import thread_map

ETAS = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.6, 1, 1.5, 2.5, 5, 10, 100])
CAUTION = 0.25  # take the smallest eta within this many standard errors of the best
WORTHWHILE = 0.3  # a smaller eta gains less than the outside model's extra variables cost
DECLINED = "The outside model did not clearly help to predict {} here, so nothing was borrowed for it."


@dataclass(frozen=True, eq=False, repr=False)
class Borrowing:
    estimate: Estimate  # no standard errors where anything was borrowed
    own: Estimate  # from this cohort alone
    outside: pd.DataFrame  # terms by outcome: log hazard ratios on our reference levels; NaN where none was given
    eta: pd.Series  # by outcome
    cv: pd.DataFrame  # a row per outcome and eta: the held-out loss above the best, and its standard error

    @property
    def share(self) -> pd.Series:
        """By outcome, the outside model's weight, from 0 to 1."""
        return (self.eta / (1 + self.eta)).rename("share")

    @property
    def notes(self) -> tuple[str, ...]:
        return self.estimate.notes

    def summary(self) -> pd.DataFrame:
        """Log hazard ratios per unit, for each outcome and term that any of the three models uses."""
        own, borrowed = (pd.concat([e.alpha, e.beta], keys=OUTCOMES) for e in (self.own, self.estimate))
        table = pd.DataFrame({"own": own, "outside": self.outside.unstack(), "borrowed": borrowed}, own.index)
        return table[table.fillna(0).any(axis=1)].rename_axis(["outcome", "term"])

    def predict(self, patients: Patients, times: Times) -> Risks:
        return self.estimate.predict(patients, times)

    def save(self, path: str | PathLike[str]) -> None:
        self.estimate.save(path)

    def __repr__(self) -> str:
        shares = ", ".join(f"{o} {self.share[o]:.0%} (eta {self.eta[o]:g})" for o in OUTCOMES)
        return "\n".join([f"Weight of the outside model: {shares}", repr(self.summary().round(4)), *self.notes])


def borrow(
    cohort: Cohort,
    outside: OutsideSource,
    *,
    covariates: Sequence[str] | None = None,
    eta: float | Mapping[str, float] | None = None,
    frailty: bool = True,
    folds: int = 5,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Borrowing:
    """Fit the joint frailty model, borrowing from published hazard ratios or a saved model (see `read_outside`).

    Each outcome takes the terms to which the outside model gives an effect and those that this cohort confirms alone,
    or else exactly `covariates`. Cross-validation chooses each outcome's eta, unless `eta` is given.
    """
    # Outside ratios are straight, and so is the cohort's own model beside them.
    settings, monitor = Settings(frailty=frailty, folds=folds, seed=seed, shapes="straight"), monitor or Monitor()
    notes, fixed = check_fit(cohort, settings), _fixed_etas(eta)
    aligned = _aligned(cohort, outside)
    table = pd.DataFrame({o: np.nan if a is None else a.given for o, a in aligned.items()}, encoding_of(cohort).terms)
    design, own, own_mask = _own_fit(cohort, settings, covariates, monitor.part(0, 4, "Fitting this cohort alone"))
    target = table.fillna(0).to_numpy().T * design.scale
    lends = table.notna().any().to_numpy() & (design.event_counts.sum(axis=1) > 0)
    if not lends.any():
        raise InputError("The outside model is about an outcome that never occurs in this cohort. Check its columns.")
    wanted = own_mask | (_variable_mask(design, target != 0) & (covariates is None))
    problem = _problem(design, own, wanted, target, notes)
    for outcome, (name, part) in enumerate(aligned.items()):
        terms = list(table.index[problem.mask[outcome]])
        notes += [] if part is None else part.all_notes(terms, name) + unit_notes(part.coef[terms] * own.scale[terms])

    if fixed is None:
        losses = _cross_validate(problem, lends, usable_folds(cohort, settings), seed, monitor)
        cv, etas = _choose(losses, lends, 0.0 if covariates is not None else WORTHWHILE)
        notes += [DECLINED.format(OUTCOMES[o]) for o in np.flatnonzero(lends & (etas == 0))]
    else:
        cv, etas = pd.DataFrame(columns=["outcome", "eta", "share", "loss", "se"]), fixed * lends
    estimate = _estimate(problem, own, etas, notes, monitor.silent())
    monitor.update(1, "Done")
    return Borrowing(estimate, own, table.rename_axis("term"), pd.Series(etas, OUTCOMES, name="eta"), cv)


def _fixed_etas(eta: float | Mapping[str, float] | None) -> Floats | None:
    if eta is None:
        return None
    given = eta if isinstance(eta, Mapping) else dict.fromkeys(OUTCOMES, eta)
    for name, value in given.items():
        require_choice("Each outcome in eta", name, OUTCOMES)
        require_number("eta", value, 0)
    return np.array([given.get(name, 0) for name in OUTCOMES], dtype=float)


def _aligned(cohort: Cohort, source: OutsideSource) -> dict[str, Aligned | None]:
    outside = read_outside(source)
    aligned = {outcome: outside_for(outside, outcome, encoding_of(cohort)) for outcome in OUTCOMES}
    if not any(aligned.values()):
        raise InputError("Say which outcome the ratios are for: name their column 'readmission' or 'death'.")
    return aligned


def _own_fit(
    cohort: Cohort, settings: Settings, covariates: Sequence[str] | None, monitor: Monitor
) -> tuple[DesignMatrix, Estimate, Flags]:
    """The model without borrowing, and the coefficients that it was asked to estimate."""
    if covariates is None:
        fit = cv_stagewise(cohort, monitor=monitor, **asdict(settings))
        own = fit.selected
        return fit.design, own, _variable_mask(fit.design, _theta(fit.design, own) != 0)
    design = DesignMatrix(cohort, settings.model, settings.frailty)
    names, mask = chosen_variables(encoding_of(cohort), covariates), np.zeros((2, len(design.scale)), dtype=bool)
    mask[:, design.terms_of(tuple(names))] = True
    return design, unpenalized_estimate(design, settings, names, [], monitor), mask


def _theta(design: DesignMatrix, estimate: Estimate) -> Floats:
    return np.array([estimate.alpha, estimate.beta]) * design.scale


def _variable_mask(design: DesignMatrix, marked: Flags) -> Flags:
    """All the levels of each variable that has a marked term."""
    owner = design.encoding.owner
    return np.array([np.isin(owner, owner[row]) for row in marked])


def _problem(design: DesignMatrix, own: Estimate, wanted: Flags, target: Floats, notes: list[str]) -> BorrowingProblem:
    """A level without events stays in: the outside model can give it the estimate that this cohort cannot."""
    mask, dropped = estimable(design, wanted, -np.abs(target).max(axis=0), keep_eventless=True)
    notes += dropped
    start = Start(_theta(design, own), FrailtyLaw(own.frailty_variance, own.frailty_power))
    return BorrowingProblem(design, mask, target * mask, start)


def _cross_validate(problem: BorrowingProblem, lends: Flags, n_folds: int, seed: int, monitor: Monitor) -> Floats:
    folds, done = draw_folds(problem.design, n_folds, seed), []
    problem = _own_where(problem, ~lends)

    def one(fold: int) -> Floats:
        slopes = held_out_slopes(problem, (folds != fold).astype(float), ETAS, lends, monitor)
        done.append(fold)
        monitor.update(0.25 + 0.7 * len(done) / n_folds, "Cross-validating how much to borrow")
        return slopes

    return held_out_losses(np.array(thread_map(one, range(n_folds), monitor)))


def _own_where(problem: BorrowingProblem, outcomes: Flags) -> BorrowingProblem:
    """These outcomes keep the terms of the cohort's own model."""
    return problem._replace(mask=np.where(outcomes[:, None], problem.own.theta != 0, problem.mask))


def _choose(losses: Floats, lends: Flags, least: float) -> tuple[pd.DataFrame, Floats]:
    if np.isnan(losses).all():
        raise InputError(
            "No amount of borrowing gave a finite fit in every fold. There may be too few events to cross-validate: "
            "set the outside model's weight (eta) by hand. Also check the units of the outside ratios."
        )
    parts, etas = [], np.zeros(2)
    for outcome in np.flatnonzero(lends):
        own = losses[:, :, outcome]
        excess = own - own[:, [np.nanargmin(own.sum(axis=0))]]
        loss, se = excess.sum(axis=0), excess.std(axis=0, ddof=1) * np.sqrt(len(excess))
        first = np.argmax(loss <= CAUTION * se)
        # At the end of the usable etas the best one may lie lower still, where only the cohort's own model exists.
        at_edge = first > 0 and np.isnan(loss[first - 1]) and first < len(ETAS) // 2
        etas[outcome] = 0.0 if ETAS[first] < least or (at_edge and least) else ETAS[first]
        columns = {"outcome": OUTCOMES[outcome], "eta": ETAS, "share": ETAS / (1 + ETAS), "loss": loss, "se": se}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True), etas


def _estimate(problem: BorrowingProblem, own: Estimate, etas: Floats, notes: list[str], monitor: Monitor) -> Estimate:
    if not etas.any():
        return replace(own, notes=tuple(dict.fromkeys([*own.notes, *notes])))
    found = solve_borrowed(_own_where(problem, etas == 0), etas, monitor)
    if found is None:
        raise InputError("The borrowed fit did not converge. Check the units of the outside ratios, or change eta.")
    shares = " and ".join(f"{e / (1 + e):.0%} for {name}" for name, e in zip(OUTCOMES, etas, strict=True) if e)
    summary = f"An outside model has a weight of {shares}. A borrowed estimate has no intervals or p-values."
    kept = tuple(dict.fromkeys([summary, *notes]))
    return build_estimate(problem.design, own.settings, "borrowed", *found, kept)
