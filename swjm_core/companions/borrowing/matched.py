"""Conditional logistic regression for 1:m matched sets, borrowing external coefficients."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.fields import read_outcome
from swjm_core.cohort.ids import identify
from swjm_core.companions.borrowing.kl import BorrowedPath, Etas, PartialLikelihood, checked_etas, fit_etas, fit_path
from swjm_core.companions.borrowing.outside import Aligned, External, align
from swjm_core.companions.borrowing.published import Published, single_outcome
from swjm_core.companions.frames import PlainTable
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.table import Source
from swjm_core.terms.encoding import Encoding
from swjm_core.words import counted

CRITERIA = {"loss": "Held-out loss", "AUC": "AUC", "CIndex": "C-index", "Brier": "Brier score"}
MAXIMISED = ("AUC", "CIndex")
TIE = 1e-12  # scores and criteria closer than this are equal


class Sets(NamedTuple):
    x: Floats  # (rows, terms)
    encoding: Encoding
    case: Flags  # (rows,)
    member: Ints  # (rows,) each row's set, numbered in the order of the sorted labels
    index: pd.Index  # (rows,)
    notes: tuple[str, ...]

    def likelihood(self, rows: Flags | slice = slice(None)) -> PartialLikelihood:
        member = self.member[rows]
        return PartialLikelihood(self.x[rows], np.zeros(len(member)), np.ones(len(member)), self.case[rows], member)


@dataclass(frozen=True, eq=False, repr=False)
class MatchedBorrowing(BorrowedPath):
    criteria: pd.DataFrame  # etas by criterion, from held-out sets
    criterion: str
    folds: pd.Series  # each row's fold, from 1
    n_sets: int

    @property
    def cv(self) -> pd.Series:
        return self.criteria[self.criterion]

    @property
    def best_eta(self) -> float:
        """The smallest of the best, among those with a finite fit if there are any."""
        losses = self.cv * (-1 if self.criterion in MAXIMISED else 1)
        losses = losses[self.converged] if self.converged.any() else losses
        return float((losses <= losses.min() + TIE).idxmax())

    @property
    def best_coef(self) -> pd.Series:
        return self.coef.loc[self.best_eta]

    def summary(self) -> pd.DataFrame:
        """Log odds ratios per unit: at the smallest eta, in the outside model, and at the best eta."""
        own = self.coef.iloc[0] if self.coef.index[0] == 0 and self.converged.iloc[0] else np.nan
        return pd.DataFrame({"own": own, "outside": self.external, "borrowed": self.best_coef})

    def __repr__(self) -> str:
        chosen = f"{self.n_sets:,} matched sets. Best eta by {self.criterion}: {self.best_eta:.4g}"
        return "\n".join([chosen, repr(self.summary().round(4)), *self.notes])


def cv_matched_kl(
    frame: Source,
    case: str,
    matched_set: str,
    covariates: Sequence[str] | None = None,
    external: External | Published | Estimate | None = None,
    etas: Etas | None = None,
    criterion: str = "loss",
    *,
    folds: int = 5,
    outcome: str | None = None,
    monitor: Monitor | None = None,
) -> MatchedBorrowing:
    """Fit every eta, and choose one by cross-validation over whole sets.

    `external` holds log odds ratios on the covariates' own scale, by term name or in order. It may also come from
    `read_outside`; `outcome` then says which part to use. `etas` default to `eta_grid()`.
    """
    sets = read_sets(frame, case, matched_set, covariates)
    whole = isinstance(external, Published | Estimate)
    aligned = single_outcome(external, outcome, sets.encoding) if whole else align(external, sets.encoding)  # type: ignore[arg-type]
    return cross_validate_sets(sets, aligned, etas, criterion, folds, monitor or Monitor())


def read_sets(frame: Source, case: str, matched_set: str, covariates: Sequence[str] | None) -> Sets:
    table = PlainTable(frame)
    labels, cases = table.column("matched_set", matched_set), table.column("case", case)
    member, names = identify(labels)
    table.problem(member < 0, lambda _: f"the set label '{labels.name}' is empty", "Fill it in, or delete the row.")
    if not cases.is_flag and cases.odd is None:
        raise InputError(f"Column '{cases.name}' must be 1 (or yes) for a case and 0 (or no) for a control. Recode it.")
    is_case = read_outcome(table, cases.name, "a case")
    table.check()
    if len(names) == len(member):
        raise InputError(f"Every row has its own value of '{labels.name}'. Choose the column that names the sets.")
    counts = np.bincount(member, is_case).astype(int)
    if len(wrong := np.flatnonzero(counts != 1)):
        raise InputError(
            f"Set {names[wrong[0]]} of '{labels.name}' has {counted(counts[wrong[0]], 'case')} in '{cases.name}', but "
            f"each set needs exactly one. Correct or remove {counted(len(wrong), 'such set')}."
        )
    terms = table.terms(covariates, [cases.name, labels.name])
    table.note(np.bincount(member)[member] == 1, "A case without a control adds no information ({rows}).")
    return Sets(terms.x, terms.encoding, is_case, names.argsort().argsort()[member], table.ids, tuple(table.notes))


def cross_validate_sets(
    sets: Sets, external: Aligned, etas: Etas | None, criterion: str, n_folds: int, monitor: Monitor
) -> MatchedBorrowing:
    require_choice("criterion", criterion, CRITERIA)
    grid, sizes = checked_etas(etas), np.bincount(sets.member)
    if len(sizes) < 2:
        raise InputError("Cross-validation needs at least 2 matched sets, but there is only one.")
    require_number("folds", n_folds, 2, len(sizes), whole=True)
    path = fit_path(sets.likelihood(), sets.x, sets.encoding, sets.index, external, grid, "set", sets.notes, monitor)
    folds, scores = assign_folds(sizes, n_folds)[sets.member], np.zeros((len(grid), len(sets.case)))
    unsettled = np.zeros(len(grid), dtype=bool)
    for fold in range(n_folds):
        monitor.update((fold + 1) / (n_folds + 1), "Cross-validating how much to borrow")
        if (sizes[sets.member[folds != fold]] > 1).any():
            fits = fit_etas(sets.likelihood(folds != fold), external.coef.to_numpy(), grid, monitor)
            scores[:, folds == fold] = fits.coef @ (sets.x[folds == fold] - sets.x.mean(axis=0)).T
            unsettled |= ~fits.converged
    notes = path.notes
    if (unsettled := unsettled & path.converged.to_numpy()).any():
        where = ", ".join(f"{eta:.3g}" for eta in grid[unsettled])
        notes += (f"At eta {where}, some folds had no finite fit (separation), so the criteria there are rough.",)
    criteria = pd.DataFrame([_criteria(row, sets, folds) for row in scores], path.coef.index)
    numbers, shared = pd.Series(folds + 1, sets.index, name="fold"), vars(replace(path, notes=notes))
    return MatchedBorrowing(**shared, criteria=criteria, criterion=criterion, folds=numbers, n_sets=len(sizes))


def assign_folds(sizes: Ints, n_folds: int) -> Ints:
    """Each set's fold: largest set first, to the fold with fewest cases, then fewest rows, then lowest number."""
    loads, folds = [(0, 0, fold) for fold in range(n_folds)], np.empty(len(sizes), dtype=int)
    for which in np.argsort(-sizes, kind="stable"):
        cases, rows, folds[which] = loads[0]
        heapq.heapreplace(loads, (cases + 1, rows + sizes[which], loads[0][2]))
    return folds


def _criteria(scores: Floats, sets: Sets, folds: Ints) -> dict[str, float]:
    by_set = pd.Series(scores).groupby(sets.member)
    scores = scores - by_set.transform("max").to_numpy()
    log_p = scores - np.log(np.bincount(sets.member, np.exp(scores)))[sets.member]
    lead = (np.bincount(sets.member, scores * sets.case)[sets.member] - scores)[~sets.case]
    auc = float(np.where(np.abs(lead) <= TIE * 100, 0.5, lead > 0).mean())
    loss = float((np.bincount(folds, -log_p * sets.case) / np.bincount(folds)).mean())
    return {"loss": loss, "AUC": auc, "CIndex": auc, "Brier": float(np.square(sets.case - np.exp(log_p)).mean())}
