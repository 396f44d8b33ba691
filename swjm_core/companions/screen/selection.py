"""From the terms' scores to selected variables: by the noise bar, by a tuned cutoff, and over subsamples."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.companions.screen.features import Features, with_copies
from swjm_core.companions.screen.rules import IN_BAG, grow_tree, guided_terms, importance
from swjm_core.errors import require_number
from swjm_core.evaluation.stability.noise import KINDS
from swjm_core.monitor import Monitor

INNER_TREES, JUDGING_TREES, FOLDS = 100, 25, 5
SIZES = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])


class TermStatus(StrEnum):
    """How far the trees got with a term. A variable has the furthest of its terms'."""

    NOT_ELIGIBLE = "not eligible"
    UNTESTED = "untested"
    TESTED = "tested"


@dataclass(frozen=True)
class Forest:
    trees: int
    trim: float
    guided: bool

    def __post_init__(self) -> None:
        require_number("trees", self.trees, 20, 10_000, whole=True)
        require_number("trim", self.trim, 0, 0.4)


class Scores(NamedTuple):
    """The real terms and variables, each with z, coverage and status. Variables also have `noise` and `selected`."""

    terms: pd.DataFrame
    variables: pd.DataFrame
    barless: list[str]  # the kinds of which no copy was tested


def score(real: Features, y: Floats, forest: Forest, rng: np.random.Generator, monitor: Monitor) -> Scores:
    x, owner, kinds = with_copies(real, rng)
    n_real = len(real.kinds)
    offered: Flags = guided_terms(x, y, owner >= n_real, rng) if forest.guided else np.ones(len(owner), dtype=bool)
    z, coverage = np.zeros((2, len(owner)))
    eligible = np.ascontiguousarray(x[:, offered])
    z[offered], coverage[offered] = importance(eligible, y, forest.trees, forest.trim, rng, monitor)
    terms = pd.DataFrame({"z": z, "coverage": coverage, "status": offered * (1 + (coverage > forest.trim))})
    variables = terms.groupby(owner).max()
    copies = variables[n_real:][variables["status"][n_real:] == list(TermStatus).index(TermStatus.TESTED)]
    bars = copies["z"].groupby(kinds[copies.index]).max().reindex(range(len(KINDS)))
    barless = [KINDS[kind] for kind in np.unique(real.kinds) if np.isnan(bars[kind])]
    terms, variables = (
        part.assign(status=np.take(list(TermStatus), part["status"]))
        for part in (terms[owner < n_real], variables[:n_real])
    )
    variables["noise"] = bars.fillna(bars.max()).fillna(0.0).to_numpy()[real.kinds]
    variables["selected"] = (variables["status"] == TermStatus.TESTED) & (variables["z"] > variables["noise"])
    return Scores(terms, variables, barless)


def _inner_score(
    real: Features, y: Floats, keep: Flags, forest: Forest, rng: np.random.Generator, monitor: Monitor
) -> pd.DataFrame:
    smaller = Forest(min(forest.trees, INNER_TREES), forest.trim, forest.guided)
    return score(real._replace(x=real.x[keep]), y[keep], smaller, rng, monitor).variables


def selection_frequency(
    real: Features, y: Floats, forest: Forest, subsamples: int, rng: np.random.Generator, monitor: Monitor
) -> Floats:
    """(variables,) the share of 63% subsamples, each with fresh copies, in which each beats the noise."""
    selected = []
    for done in range(subsamples):
        keep = rng.permutation(len(y)) < IN_BAG * len(y)
        selected.append(_inner_score(real, y, keep, forest, rng, monitor.part(done, subsamples, ""))["selected"])
    return np.mean(selected, axis=0)


def tuning_curve(real: Features, y: Floats, forest: Forest, rng: np.random.Generator, monitor: Monitor) -> pd.DataFrame:
    """Held-out error of a forest on the top few variables, as a share of that with none, and the `chosen` number.

    Each fold screens afresh. A value of z does not carry between fits, so what is tuned is the number above the cutoff.
    """
    sizes, folds = np.unique(np.minimum(SIZES, len(real.kinds))), rng.permutation(len(y)) % FOLDS
    errors = np.empty((len(sizes), len(y)))
    for fold in range(FOLDS):
        train = folds != fold
        found = _inner_score(real, y, train, forest, rng, monitor.part(fold, FOLDS, ""))
        ranked = found[found["status"] == TermStatus.TESTED].sort_values("z", ascending=False, kind="stable").index
        for size, row in zip(sizes, errors, strict=True):
            monitor.check()
            x, guess = real.x[:, np.isin(real.owner, ranked[:size])], y[train].mean()
            if x.shape[1]:
                trees = (grow_tree(x[train], y[train], rng).model for _ in range(JUDGING_TREES))
                guess = np.mean([tree.tree_.predict(np.ascontiguousarray(x[~train])).ravel() for tree in trees], axis=0)
            row[~train] = np.square(y[~train] - guess)
    errors /= errors[0].mean() or 1.0
    excess = errors - errors[errors.mean(axis=1).argmin()]
    se = excess.std(axis=1, ddof=1) / np.sqrt(len(y))
    chosen = sizes[np.argmax(excess.mean(axis=1) <= se)]
    return pd.DataFrame({"variables": sizes, "error": errors.mean(axis=1), "se": se, "chosen": sizes == chosen})
