"""Choosing lambda by the held-out patients' share of the score."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.jit import kernel
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, Equations, residuals
from swjm_core.models.linear import add_terms, score_terms
from swjm_core.monitor import Monitor
from swjm_core.selection.path import Path
from swjm_core.selection.tracing import CHUNK_WORK, Tracer
from swjm_core.threads import thread_map

N_LAMBDAS = 100


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """`table` has a row per lambda: the mean held-out score, its standard error, and each outcome's part."""

    table: pd.DataFrame
    lambda_min: float  # at the lowest score; or further down, where one outcome's own curve is clearly still falling
    lambda_1se: float
    n_folds: int

    @property
    def lowest_at_end(self) -> bool:
        return len(self.table) > 1 and self.lambda_min == self.table["lambda"].iloc[-1]

    @property
    def follows_one_outcome(self) -> bool:
        return self.lambda_min != self.table["lambda"][self.table["score"].idxmin()]

    def __repr__(self) -> str:
        return (
            f"{self.n_folds}-fold cross-validation: best at lambda {self.lambda_min:.3g}, "
            f"within one standard error up to {self.lambda_1se:.3g}"
        )


def draw_folds(design: DesignMatrix, n_folds: int, seed: int) -> Ints:
    """Each patient's fold, in the design's order of patients, with the deaths spread evenly."""
    shuffled = np.random.default_rng(seed).permutation(design.n)
    folds = np.empty(design.n, dtype=int)
    folds[shuffled[np.argsort(-design.event_counts[1, shuffled], kind="stable")]] = np.arange(design.n) % n_folds
    return folds


def cross_validate(tracer: Tracer, n_folds: int, monitor: Monitor, share: float) -> tuple[Path, CrossValidation]:
    """Trace the whole cohort's path and the folds' side by side. They take up `share` of the monitor's range."""
    design = tracer.design
    folds, done = draw_folds(design, n_folds, tracer.settings.seed), np.zeros(n_folds + 1)
    whole: Future[Path] = Future()

    def report(task: int, fraction: float, so_far: Callable[[], Path]) -> None:
        done[task] = fraction
        if task == n_folds:
            monitor.preview = so_far
        monitor.update(share * done.mean(), "Cross-validating" if whole.done() else "Growing the path")

    def run(fold: int) -> Floats | None:
        monitor.check()
        training = None if fold == n_folds else (folds != fold).astype(float)
        path = tracer.run(training, lambda fraction, so_far: report(fold, fraction, so_far))
        if training is None:
            whole.set_result(path)
            return None
        return _held_out_norms(design, path, whole.result().grid(N_LAMBDAS), training == 0, monitor)

    def guarded(fold: int) -> Floats | None:
        try:
            return run(fold)
        except BaseException as error:
            if fold == n_folds:
                whole.set_exception(error)  # or the folds would wait for ever
            raise

    norms = np.array(thread_map(guarded, [n_folds, *range(n_folds)], monitor)[1:]) * [1, tracer.death_scale]
    return whole.result(), _summarize(whole.result().grid(N_LAMBDAS), norms)


def _summarize(lambdas: Floats, norms: Floats) -> CrossValidation:
    curves = np.concatenate([np.linalg.norm(norms, axis=2)[None], norms.transpose(2, 0, 1)])
    mean, se = curves.mean(axis=1), curves.std(axis=1, ddof=1) / np.sqrt(len(norms))
    lowest = np.nanargmin(mean, axis=1)
    chosen = best = lowest[0]
    # An outcome that no covariate drives is scaled up until its noise can hide the other outcome's clear gains.
    for curve, errors, own in zip(mean[1:], se[1:], lowest[1:], strict=True):
        if own > best and curve[best] > curve[own] + errors[own]:
            chosen = max(chosen, best + np.argmax(curve[best:] <= curve[own] + errors[own] / 2))
    table = pd.DataFrame({"lambda": lambdas, "score": mean[0], "se": se[0], "readmission": mean[1], "death": mean[2]})
    sparse = lambdas[mean[0] <= mean[0, best] + se[0, best]][0]
    return CrossValidation(table, float(lambdas[chosen]), float(sparse), len(norms))


def _held_out_norms(design: DesignMatrix, path: Path, lambdas: Floats, held_out: Floats, monitor: Monitor) -> Floats:
    """(lambdas, 2) the norm of each outcome's held-out score."""
    units = np.flatnonzero(held_out[design.model.patient])
    z, equations = design.z.take(units, axis=1), design.equations("held out")
    changes, variances = np.diff(path.standardized(lambdas), axis=0, prepend=0), path.variances(lambdas)
    eta, scores = np.zeros((2, design.z.shape[1])), np.empty_like(changes)
    chunk = max(CHUNK_WORK // eta.size, 1)
    for low in range(0, len(lambdas), chunk):
        monitor.check()
        part = slice(low, low + chunk)
        _held_out_scores(equations, design.z, eta, changes[part], variances[part], units, z, scores[part])
    return np.linalg.norm(scores, axis=2) / held_out.sum()


@kernel
def _held_out_scores(
    equations: Equations,
    z: Floats,
    eta: Floats,
    changes: Floats,
    variances: Floats,
    units: Ints,
    z_out: Floats,
    out: Floats,
) -> None:
    whole, share, terms = np.empty_like(eta), np.empty((2, len(units))), np.arange(len(z))
    for k in range(len(changes)):
        moved = add_terms(eta, changes[k], z) | (BOTH if k == 0 else 0)
        residuals(equations, eta, variances[k], moved, whole)
        for i, unit in enumerate(units):
            share[0, i], share[1, i] = whole[0, unit], whole[1, unit]
        score_terms(z_out, terms, share, 1.0, out[k])
