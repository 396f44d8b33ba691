"""Setting up the top of a path, and running the path loop from there on the whole cohort or on a fold."""

import math
from collections.abc import Callable

import numpy as np

from swjm_core.arrays import Floats, Records
from swjm_core.models.catalog import MODELS
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, residuals
from swjm_core.models.linear import predictors, scores
from swjm_core.selection import stepping
from swjm_core.selection.path import STOP_TEXTS, Path
from swjm_core.selection.penalties import CODES, steepest
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import solve

SCORE_ALL_CELLS = 500_000  # up to this many terms x units, the path that is shown scores every term at every step
CHUNK_WORK = 4_000_000  # units x steps between two looks at the monitor
DEFAULT_RATIO, WIDE_RATIO = 0.01, 0.05


def path_scores(design: DesignMatrix, theta: Floats, variance: float) -> Floats:
    """The standardised scores as the path sees them, (2, terms)."""
    out = np.empty((2, design.z.shape[1]))
    residuals(design.equations("path"), predictors(theta, design.z), variance, BOTH, out)
    return scores(design.z, out, design.n)


class Tracer:
    """The top of the path, which the folds share with the whole cohort: the death scale and the range of lambda."""

    def __init__(self, design: DesignMatrix, settings: Settings) -> None:
        self.design, self.settings = design, settings
        p = len(design.z)
        always = np.zeros((2, p), dtype=bool)
        top = solve(design, always, for_path=True)
        at_top = path_scores(design, top.theta, top.root.frailty.variance)
        sizes = np.linalg.norm(at_top, ord=2 if settings.penalty == "lasso" else np.inf, axis=1)
        # Scaled exactly, the outcomes would tie for the first step and the order of columns would decide it.
        self.death_scale = float(sizes[0] / sizes[1]) * (1 - 1e-6) if sizes.min() > 1e-9 * sizes.max() else 1.0

        self.free = design.terms_of(settings.always)
        self.inverse_slope = np.zeros((2 * len(self.free),) * 2)
        if len(self.free):
            always[:, self.free] = True
            top = solve(design, always, for_path=True)
            at_top = path_scores(design, top.theta, top.root.frailty.variance)
            solved = np.flatnonzero(top.mask[:, self.free])
            self.inverse_slope[np.ix_(solved, solved)] = top.root.inverse_slope[:-2, :-2] * design.n
        self.origin, self.variance, self.penalized = top.theta, top.root.frailty.variance, ~always[0]
        pairs = at_top.T[self.penalized] * [1, self.death_scale]
        self.top_lambda = max((steepest(CODES[settings.penalty], *pair)[0] for pair in pairs), default=0.0)
        self.ratio = settings.lambda_min_ratio or (WIDE_RATIO if p > design.cohort.n_deaths else DEFAULT_RATIO)
        self.max_iter = settings.max_iter

    def run(self, weights: Floats | None, report: Callable[[float, Callable[[], Path]], None]) -> Path:
        """After each chunk, `report` gets the share done and a way to see the path so far. It may raise to stop."""
        design, (p, units) = self.design, self.design.z.shape
        rule = self._rule(design.weights if weights is None else design.weights * weights)
        n_working = p if weights is None and p * units <= SCORE_ALL_CELLS else 4 * max(2, round(math.sqrt(p) / 4))
        n_working = p if p <= 1.5 * n_working else n_working
        state = stepping.initial_state(rule, predictors(self.origin, design.z), self.variance, n_working)
        equations, now = design.equations("path", 1.0 if weights is None else weights), state.progress[0]
        chunks: list[Records] = []

        def so_far() -> Path:
            stop = list(STOP_TEXTS)[now["stop"]]
            log = np.concatenate(list(chunks))
            return Path(log, self.origin, design.scale, design.encoding, self.settings, self.death_scale, stop)

        while now["stop"] == stepping.RUNNING:
            log = np.zeros(min(max(CHUNK_WORK // units, 2), 1000) + len(self.free), stepping.ENTRY)
            chunks.append(log[: stepping.advance(equations, rule, state, log)])
            if np.isfinite(now["lowest"]):
                depth = math.log(max(now["lowest"], 1e-12) / max(self.top_lambda, 1e-12)) / math.log(self.ratio)
                report(min(max(depth, 0.0) ** 2, 1.0), so_far)  # steps crowd towards the end
        return so_far()

    def _rule(self, weights: Floats) -> stepping.Rule:
        design, settings, n = self.design, self.settings, float(weights.sum())
        return stepping.Rule(
            design.z,
            n,
            CODES[settings.penalty],
            self.death_scale,
            (design.event_counts * weights).sum(axis=1) / n,
            float(settings.eps or MODELS[settings.model].eps),
            max(self.ratio * self.top_lambda, 1e-12),
            int(self.max_iter),
            int(settings.patience),
            self.penalized,
            self.free,
            self.inverse_slope,
        )

    def extend(self, path: Path) -> bool:
        """Let the next run go further, if a default limit rather than the user's own ended this one."""
        if path.stop_reason == "max_iter" and self.max_iter == Settings.max_iter:
            self.max_iter *= 4
            return True
        if path.stop_reason == "lambda_min_ratio" and not self.settings.lambda_min_ratio and self.ratio > DEFAULT_RATIO:
            self.ratio = DEFAULT_RATIO
            return True
        return False
