"""Rule-release importance: how much a leaf's outcome changes once its conditions on one term are dropped."""

from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import kernel
from swjm_core.monitor import Monitor
from swjm_core.threads import thread_map

IN_BAG = 0.632
SMALLEST_LEAF, MOST_LEAVES = 10, 60
OFFERED = 0.5  # the share of terms that each split may choose from
BATCH = 25


class Tree(NamedTuple):
    model: Any  # scikit-learn's
    out_of_bag: Ints


def grow_tree(x: Floats, y: Floats, rng: np.random.Generator, **shape: Any) -> Tree:
    """On 63% of the patients, without replacement. `x` is single precision, (patients, terms)."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    order, size = rng.permutation(len(y)), round(IN_BAG * len(y))
    shape = {"min_samples_leaf": max(SMALLEST_LEAF, size // MOST_LEAVES), "max_features": OFFERED} | shape
    with config_context(skip_parameter_validation=True):
        model = DecisionTreeRegressor(random_state=int(rng.integers(2**31)), **shape)
        return Tree(model.fit(x[order[:size]], y[order[:size]], check_input=False), order[size:])


def tree_scores(tree: Tree, x: Floats, y: Floats) -> Floats:
    """(terms,) the mean absolute t statistic over the tree's rules, weighted by their size; NaN where it has none."""
    nodes, held = tree.model.tree_, tree.out_of_bag
    parts = (nodes.children_left, nodes.children_right, nodes.feature, nodes.threshold)
    count, total, squares = _released_sums(*map(np.ascontiguousarray, parts), x[held], y[held])
    mean = total / np.maximum(count, 1)
    scatter = squares - total * mean
    inside, added = count[:, -1:], count[:, :-1]
    variance = (scatter[:, -1:] + scatter[:, :-1]) / np.maximum(inside + added - 2, 1)
    weight = inside * ((inside > 1) & (added > 1) & (variance > 1e-12))
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.abs(mean[:, -1:] - mean[:, :-1]) / np.sqrt(variance * (1 / inside + 1 / added))
        return np.where(weight > 0, weight * t, 0).sum(axis=0) / weight.sum(axis=0)


@kernel
def _released_sums(left: Ints, right: Ints, term: Ints, threshold: Floats, x: Floats, y: Floats) -> Floats:
    """(3, nodes, terms + 1): count, sum and sum of squares of the patients who miss a leaf by that one term alone.

    The last column holds those who reach it.
    """
    none = x.shape[1]
    sums, stack = np.zeros((3, len(left), none + 1)), np.empty((len(left), 2), dtype=np.int64)
    for i in range(len(y)):
        stack[0, 0], stack[0, 1], size = 0, none, 1
        while size:
            size -= 1
            node, broken = stack[size, 0], stack[size, 1]
            while left[node] >= 0:
                goes_left = x[i, term[node]] <= threshold[node]
                if broken == none or broken == term[node]:
                    stack[size, 0], stack[size, 1] = right[node] if goes_left else left[node], term[node]
                    size += 1
                node = left[node] if goes_left else right[node]
            sums[0, node, broken] += 1
            sums[1, node, broken] += y[i]
            sums[2, node, broken] += y[i] * y[i]
    return sums


def importance(
    x: Floats, y: Floats, trees: int, trim: float, rng: np.random.Generator, monitor: Monitor
) -> tuple[Floats, Floats]:
    """Each term's z, the mean tree score clamped to the `trim` quantiles, and its coverage."""
    generators = rng.spawn(trees)
    done: list[int] = []

    def batch(first: int) -> list[Floats]:
        monitor.update(len(done) * BATCH / trees, "Growing trees")
        done.append(first)
        return [tree_scores(grow_tree(x, y, own), x, y) for own in generators[first : first + BATCH]]

    scores = np.concatenate(thread_map(batch, range(0, trees, BATCH), monitor))
    filled = np.nan_to_num(scores)
    clamped = np.clip(filled, *np.quantile(filled, [trim, 1 - trim], axis=0))
    return clamped.mean(axis=0), np.isfinite(scores).mean(axis=0)


def guided_terms(x: Floats, y: Floats, is_copy: Flags, rng: np.random.Generator) -> Flags:
    """The top third of the terms, by a lasso or a shallow forest. Copies compete among themselves, for a fair bar."""
    from sklearn.linear_model import lars_path

    z = (x - x.mean(axis=0, dtype=float)) / np.maximum(x.std(axis=0, dtype=float), 1e-12)
    # A category's indicators are collinear, which the lasso's path cannot take.
    z += 1e-4 * rng.standard_normal(z.shape)
    lasso = np.abs(lars_path(z, y, method="lasso", max_iter=min(z.shape[1], len(y) // 2, 200))[2]).sum(axis=1)
    forest = np.sum([grow_tree(x, y, rng, max_depth=3).model.feature_importances_ for _ in range(100)], axis=0)
    offered = np.zeros(len(is_copy), dtype=bool)
    for group in (np.flatnonzero(is_copy), np.flatnonzero(~is_copy)):
        ranks = np.array([(-score[group]).argsort(kind="stable").argsort() for score in (lasso, forest)])
        offered[group[np.lexsort((ranks[1], ranks.min(axis=0)))[: max(10, len(group) // 3)]]] = True
    return offered
