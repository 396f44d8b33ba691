"""The rule-release screen: which variables matter in any form, and which of them the joint model missed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.frames import chosen_variables
from swjm_core.companions.screen.dependence import Dependence, forest_dependence
from swjm_core.companions.screen.features import Features, features, martingale_residuals
from swjm_core.companions.screen.selection import Forest, Scores, TermStatus, score, selection_frequency, tuning_curve
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.evaluation.stability.noise import KINDS
from swjm_core.evaluation.stability.subsamples import in_order
from swjm_core.fitting import cv_stagewise
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.selection.checks import check_model
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import encoding_of

MIN_PATIENTS, MAX_PATIENTS, MIN_EVENTS = 60, 20_000, 10
IDLE_Z = 0.8  # the mean absolute t statistic of a term without effect that every tree scores
CLEAR = 0.5  # a lead of this share of the highest noise bar is seldom chance; a category's own bar can be near 0


@dataclass(frozen=True, eq=False, repr=False)
class Screen:
    table: pd.DataFrame  # by (outcome, variable), highest z first
    terms: pd.DataFrame  # by (outcome, term): variable, z, coverage and status, with a term for every level
    tuning: pd.DataFrame  # by outcome: the cross-validation behind the tuned cutoff, if one was asked for
    cohort: Cohort  # the patients screened
    seed: int
    notes: tuple[str, ...]

    @property
    def outcomes(self) -> list[str]:
        return list(self.table.index.unique("outcome"))

    @property
    def missed(self) -> pd.DataFrame:
        """The rows of `table` that beat the noise although the joint model gives them no effect on that outcome."""
        return self.table[self.table["selected"] & ~self.table["in_model"]]

    @property
    def cutoffs(self) -> pd.Series:
        """By outcome, the lowest z that the tuned cutoff keeps; NaN if it keeps none or none was tuned."""
        return self.table["z"].where(self.table.get("tuned", self.table["z"] < 0)).groupby("outcome", sort=False).min()

    def dependence(
        self,
        variable: str,
        outcome: str,
        time: float,
        *,
        local: bool = False,
        refits: int = 20,
        monitor: Monitor | None = None,
    ) -> Dependence:
        """The average risk by `time` if everyone had each value; if `local`, only those for whom it is typical."""
        (name,) = chosen_variables(encoding_of(self.cohort), [variable])
        own = self.table.loc[require_choice("outcome", outcome, self.outcomes)]
        require_number("time", time, 0)
        require_number("refits", refits, 2, 500, whole=True)
        others, rng = list(own.index[own["selected"]]), np.random.default_rng(self.seed)
        which = OUTCOMES.index(outcome)
        return forest_dependence(self.cohort, name, others, which, time, local, refits, rng, monitor or Monitor())

    def __repr__(self) -> str:
        clear = self.missed.index[self.missed["clear"]]
        missed = ", ".join(f"{variable} ({outcome})" for outcome, variable in clear) or "none"
        return "\n".join([repr(self.table.round(2)), f"Clearly missed by the model: {missed}", *self.notes])


def screen(
    cohort: Cohort,
    model: Fit | Estimate | None = None,
    *,
    trees: int = 500,
    trim: float = 0.1,
    guided: bool = False,
    tune: bool = False,
    subsamples: int = 0,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Screen:
    """Screen readmission and death separately, and compare with `model` (by default, the default fit).

    `tune` adds a cutoff chosen by cross-validation, and `subsamples` the selection frequency over that many.
    """
    forest, monitor = Forest(trees, trim, guided), monitor or Monitor()
    check_model(cohort, Settings(seed=seed))
    require_number("subsamples", subsamples, 0, 1000, whole=True)
    patients, outcomes, notes = _prepared(cohort, seed)
    model = model or cv_stagewise(cohort, seed=seed, monitor=monitor.silent())
    estimate, real = model.selected if isinstance(model, Fit) else model, features(patients)
    tables, terms, curves, per_outcome = {}, {}, {}, 1 + tune + bool(subsamples)
    for position, name in enumerate(outcomes):
        which, total = OUTCOMES.index(name), per_outcome * len(outcomes)
        parts = (monitor.part(position * per_outcome + k, total, f"Screening {name}") for k in range(per_outcome))
        y, rngs = martingale_residuals(patients, which), np.random.default_rng([seed, which]).spawn(3)
        scores = score(real, y, forest, rngs[0], next(parts))
        table, terms[name] = _labelled(patients, real, scores)
        table["in_model"] = table.index.isin(_used(estimate, which))
        if tune:
            curves[name] = curve = tuning_curve(real, y, forest, rngs[1], next(parts))
            top = table["z"].rank(ascending=False, method="first") <= curve["variables"][curve["chosen"]].item()
            table["tuned"] = top & (table["status"] == TermStatus.TESTED)
        if subsamples:
            table["frequency"] = selection_frequency(real, y, forest, subsamples, rngs[2], next(parts))
        tables[name] = table.sort_values("z", ascending=False, kind="stable")
        notes += [
            f"For {name}, no {kind} noise copy was tested, so {kind} variables face the other kind's bar, or none. "
            "Treat their selection with caution."
            for kind in scores.barless
        ]
    monitor.update(1, "Done")
    tuning = pd.concat(curves, names=["outcome"]).droplevel(1) if tune else pd.DataFrame()
    by_variable, by_term = (pd.concat(part, names=["outcome"]) for part in (tables, terms))
    return Screen(by_variable, by_term, tuning, patients, seed, tuple(notes))


def _prepared(cohort: Cohort, seed: int) -> tuple[Cohort, list[str], list[str]]:
    """The patients to screen, in the order that their data decide; the outcomes with enough events; and notes."""
    if cohort.n_patients < MIN_PATIENTS:
        raise InputError(f"The screen needs at least {MIN_PATIENTS} patients; these data hold {cohort.n_patients}.")
    patients, notes = in_order(DesignMatrix(cohort, "jfm", False)), []
    if cohort.n_patients > MAX_PATIENTS:
        patients = patients.subset(np.random.default_rng(seed).permutation(cohort.n_patients) < MAX_PATIENTS)
        notes.append(f"The screen used a random {MAX_PATIENTS:,} of the {cohort.n_patients:,} patients.")
    counts = dict(zip(OUTCOMES, (patients.n_readmissions, patients.n_deaths), strict=True))
    if not (outcomes := [name for name, count in counts.items() if count >= MIN_EVENTS]):
        raise InputError(f"The screen needs at least {MIN_EVENTS} readmissions or deaths. Check the outcome columns.")
    notes += [f"With under {MIN_EVENTS} {name}s, {name} was not screened." for name in counts if name not in outcomes]
    if patients.changing:
        notes.append("Some covariates change during follow-up. The screen sees only each patient's first values.")
    return patients, outcomes, notes


def _labelled(cohort: Cohort, real: Features, scores: Scores) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = pd.Index(encoding_of(cohort).names, name="variable")
    table = scores.variables.set_axis(names)
    table.insert(0, "kind", np.take(KINDS, real.kinds))
    table["clear"] = table["selected"] & (table["z"] - table["noise"] > CLEAR * max(table["noise"].max(), IDLE_Z))
    every = pd.Index([term for group in encoding_of(cohort).groups for term in group.every_term], name="term")
    terms = scores.terms.set_axis(every)
    terms.insert(0, "variable", names[real.owner])
    return table, terms


def _used(estimate: Estimate, outcome: int) -> list[str]:
    owners = estimate.encoding.owner[estimate.coefficients[outcome] != 0]
    return [estimate.encoding.names[owner] for owner in owners]
