"""Partial dependence from the screen's trees, as a risk at a horizon.

Altered patients give weight to the out-of-bag patients who share their leaves. The risk is the Aalen-Johansen
estimate under those weights, so it allows for censoring and always lies between 0 and 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.screen.features import features, martingale_residuals, tree_terms
from swjm_core.companions.screen.rules import IN_BAG, grow_tree
from swjm_core.errors import InputError
from swjm_core.evaluation.stability.dependence import altered, dependence_grid, dependence_table
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import follow_up
from swjm_core.models.follow_up import FollowUp
from swjm_core.monitor import Monitor
from swjm_core.terms.encoding import encoding_of

TREES, REFIT_TREES = 150, 30
ALTERED_PATIENTS = 300
ATYPICAL = 0.05  # an altered patient is dropped if stranger than all but this share of the real ones
FEWEST_KEPT = 10
NEIGHBOURS = 3  # the variables most correlated with the altered one also decide what is typical


class Dependence(NamedTuple):
    table: pd.DataFrame  # a row per value: risk, the refits' low and high, and the share of altered patients kept
    notes: tuple[str, ...]


def forest_dependence(
    cohort: Cohort,
    variable: str,
    others: list[str],
    outcome: int,
    time: float,
    local: bool,
    refits: int,
    rng: np.random.Generator,
    monitor: Monitor,
) -> Dependence:
    """Trees on `variable` and the `others`. The cohort's patients must be in the order that their data decide."""
    rows = follow_up(cohort) if outcome else follow_up(cohort).before_first_event()[1]
    if time > rows.stop.max():
        raise InputError(f"Follow-up for {OUTCOMES[outcome]} ends at {rows.stop.max():g}. Choose an earlier time.")
    grid = dependence_grid(encoding_of(cohort)[variable], cohort.baseline[variable])
    patients = altered(cohort.baseline.iloc[rng.permutation(cohort.n_patients)[:ALTERED_PATIENTS]], grid)
    value = np.arange(len(patients)) // (len(patients) // len(grid))
    kept = _typical(cohort, variable, patients, rng) if local else np.ones(len(patients), dtype=bool)
    counts = np.bincount(value, kept)
    kept &= counts[value] >= FEWEST_KEPT
    encoding = encoding_of(cohort).only([variable, *others])
    x, new = tree_terms(encoding, cohort.baseline), tree_terms(encoding, patients)[kept]
    y, curves = martingale_residuals(cohort, outcome), []
    for done in range(refits + 1):
        monitor.update(done / (refits + 1), "Refitting on subsamples")
        used = rng.permutation(len(y)) < (IN_BAG if done else 1) * len(y)
        weights = np.zeros((len(grid), len(y)))
        weights[:, used] = _weights(x[used], y[used], new, value[kept], len(grid), REFIT_TREES if done else TREES, rng)
        curves.append([weighted_risk(rows, own, outcome, time) for own in weights])
    table = dependence_table(grid, np.array(curves[:1]), np.array(curves[1:])[:, None], [OUTCOMES[outcome]])
    notes = []
    if time < (first := rows.stop[rows.events[outcome]].min()):
        notes.append(f"The horizon comes before the first {OUTCOMES[outcome]}, at {first:g}, so every risk is 0.")
    if (counts < FEWEST_KEPT).any():
        notes.append("Values that almost no patient could typically have are left blank.")
    if not isinstance(grid.index[0], float) and cohort.baseline[variable].value_counts().min() < 40:
        notes.append("The trees can hardly split off a level with under 40 patients, so its risk looks like the rest.")
    return Dependence(table.assign(kept=counts / np.bincount(value)), tuple(notes))


def _typical(cohort: Cohort, variable: str, patients: pd.DataFrame, rng: np.random.Generator) -> Flags:
    """Judged on the variable and its closest correlates: among many unrelated ones, any value would pass."""
    from sklearn.ensemble import IsolationForest

    x, owner, _ = features(cohort)
    z = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-12)
    own = owner == encoding_of(cohort).names.index(variable)
    closeness = pd.Series(np.abs(z.T @ z[:, own]).max(axis=1) / len(z)).groupby(owner).max().nlargest(NEIGHBOURS + 1)
    related = closeness.index[closeness > 0.2]
    encoding = encoding_of(cohort).only([variable, *(encoding_of(cohort).names[at] for at in related)])
    real = tree_terms(encoding, cohort.baseline)
    forest = IsolationForest(random_state=int(rng.integers(2**31))).fit(real)
    least = np.quantile(forest.score_samples(real), ATYPICAL, method="lower")
    return forest.score_samples(tree_terms(encoding, patients)) >= least


def _weights(
    x: Floats, y: Floats, new: Floats, value: Ints, n_values: int, trees: int, rng: np.random.Generator
) -> Floats:
    """(values, patients): how much each patient stands for the altered ones who were given that value."""
    weights = np.zeros((n_values, len(y)))
    for _ in range(trees):
        model, held = grow_tree(x, y, rng, max_features=0.7)
        nodes, leaves = model.tree_.node_count, model.tree_.apply(x[held])
        arrivals = np.bincount(value * nodes + model.tree_.apply(new), minlength=n_values * nodes).reshape(-1, nodes)
        weights[:, held] += arrivals[:, leaves] / np.bincount(leaves)[leaves]
    return weights


def weighted_risk(rows: FollowUp, weights: Floats, outcome: int, time: float) -> float:
    """The chance of the outcome by `time`, with death competing against readmission. NaN without any weight."""
    ending = rows.events[outcome:].any(axis=0) & (rows.stop <= time)
    times, weight = np.unique(rows.stop[ending]), weights[rows.patient]
    first, last = np.searchsorted(times, [rows.start, rows.stop], side="right")
    enter, leave, ended, counted = (
        np.bincount(edge, weight * flags, len(times) + 1)
        for edge, flags in ((first, 1), (last, 1), (last, ending), (last, ending & rows.events[outcome]))
    )
    size = np.maximum((enter - leave).cumsum()[:-1], np.maximum(ended[1:], 1e-300))
    free = np.append(1.0, np.cumprod(1 - ended[1:] / size))[:-1]
    return min(float(free @ (counted[1:] / size)), 1.0) if weights.any() else np.nan
