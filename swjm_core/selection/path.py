"""A stagewise path, stored as its steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints, Records
from swjm_core.errors import require_number
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import Encoding

STOP_TEXTS = {
    "running": "The path is still growing.",
    "lambda_min_ratio": "The path reached its smallest lambda.",
    "max_iter": "The path stopped at its limit of steps.",
    "stalled": "The path stopped because even smaller steps no longer lowered lambda.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """The path's points are the steps that set a new low of lambda. Between them it is linear in lambda."""

    log: Records  # stepping.ENTRY records
    origin: Floats  # (2, terms) standardised coefficients before the first entry
    scale: Floats  # (terms,) standard deviations
    encoding: Encoding
    settings: Settings
    death_scale: float
    stop_reason: str

    @property
    def terms(self) -> list[str]:
        return self.encoding.terms

    @property
    def stop_text(self) -> str:
        return STOP_TEXTS[self.stop_reason]

    @cached_property
    def _points(self) -> Ints:
        return np.flatnonzero(self.log["new_low"])

    @cached_property
    def _moves(self) -> Floats:
        return np.array([self.log[f"move_{outcome}"] for outcome in OUTCOMES])

    @cached_property
    def step_entries(self) -> Ints:
        """Where in the log a penalised term moved."""
        return np.flatnonzero(~np.isnan(self.log["lambda"]) & self._moves.any(axis=0))

    @property
    def n_steps(self) -> int:
        return len(self.step_entries)

    @cached_property
    def lambdas(self) -> Floats:
        return self.log["lambda"][self._points]

    @property
    def alpha(self) -> pd.DataFrame:
        """Readmission coefficients, lambdas by terms, on the original scale."""
        return self._table(0)

    @property
    def beta(self) -> pd.DataFrame:
        """Death coefficients, likewise."""
        return self._table(1)

    def _table(self, outcome: int) -> pd.DataFrame:
        values = self.before(self._points)[:, outcome] / self.scale
        return pd.DataFrame(values, pd.Index(self.lambdas, name="lambda"), self.terms)

    def before(self, entries: Ints) -> Floats:
        """Standardised coefficients before each of these entries of the log, (entries, 2, terms)."""
        marks, back = np.unique(entries, return_inverse=True)
        p = len(self.scale)
        cell = np.searchsorted(marks, np.arange(len(self.log)), side="right") * p + self.log["term"]
        sums = [np.bincount(cell, moves, (len(marks) + 1) * p).reshape(-1, p) for moves in self._moves]
        return (self.origin + np.stack(sums, axis=1).cumsum(axis=0))[back]

    def standardized(self, lambdas: Floats) -> Floats:
        """(lambdas, 2, terms). Beyond either end of the path, the coefficients are that end's."""
        place = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        above, below = np.split(self.before(self._points[np.append(np.floor(place), np.ceil(place)).astype(int)]), 2)
        return above + (place % 1)[:, None, None] * (below - above)

    def variances(self, lambdas: Floats) -> Floats:
        return np.interp(-lambdas, -self.lambdas, self.log["variance"][self._points])

    def at(self, lam: float) -> tuple[pd.Series, pd.Series]:
        """alpha and beta at one lambda, on the original scale."""
        require_number("lambda", lam, 0)
        alpha, beta = self.standardized(np.array([lam]))[0] / self.scale
        return pd.Series(alpha, self.terms, name="alpha"), pd.Series(beta, self.terms, name="beta")

    def grid(self, points: int) -> Floats:
        """Falling lambdas, log-spaced over the whole path."""
        return np.geomspace(self.lambdas[0], self.lambdas[-1], points if len(self.lambdas) > 1 else 1)

    def trace(self, points: int = 80) -> pd.DataFrame:
        """A long table for charts, of the terms that are ever non-zero."""
        lambdas = self.grid(points)
        theta = self.standardized(lambdas)
        outcome, term = (np.repeat(index, len(lambdas)) for index in np.nonzero(theta.any(axis=0)))
        point = np.resize(np.arange(len(lambdas)), len(term))
        return pd.DataFrame(
            {
                "lambda": lambdas[point],
                "outcome": np.array(OUTCOMES)[outcome],
                "variable": np.array(self.encoding.names)[self.encoding.owner[term]],
                "term": np.array(self.terms)[term],
                "coefficient": theta[point, outcome, term] / self.scale[term],
                "standardized": theta[point, outcome, term],
            }
        )

    def active(self, lambdas: Floats) -> pd.DataFrame:
        """How many variables are in the model at each lambda."""
        lambdas = np.asarray(lambdas, dtype=float)
        firsts = np.flatnonzero(np.diff(self.encoding.owner, prepend=-1))
        used = np.logical_or.reduceat(self.standardized(lambdas) != 0, firsts, axis=2)
        counts = dict(zip(OUTCOMES, used.sum(axis=2).T, strict=True))
        return pd.DataFrame({"lambda": lambdas, **counts, "either": used.any(axis=1).sum(axis=1)})

    @cached_property
    def entered(self) -> Floats:
        """(2, variables) the log entry at which each first moved: -1 if always included, infinite if never."""
        first = np.full((2, len(self.encoding.names)), np.inf)
        outcome, entry = np.nonzero(self._moves[:, : self._points[-1]])
        np.minimum.at(first, (outcome, self.encoding.owner[self.log["term"][entry]]), entry)
        first[:, [self.encoding.names.index(name) for name in self.settings.always]] = -1
        return first

    @cached_property
    def entry(self) -> pd.DataFrame:
        """Variables in order of entry, with the lambda below which each is in, and the outcome it entered for."""
        first = self.entered.min(axis=0)
        order = np.argsort(first, kind="stable")[: np.isfinite(first).sum()]
        readmission, death = self.entered[:, order] == first[order]
        point = np.maximum(np.searchsorted(self._points, first[order], side="right") - 1, 0)
        return pd.DataFrame(
            {
                "variable": [self.encoding.names[v] for v in order],
                "order": np.arange(1, len(order) + 1),
                "lambda": self.lambdas[point],
                "outcome": np.select([readmission & death, readmission], ["both", OUTCOMES[0]], OUTCOMES[1]),
            }
        )

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row per step, standardised. The death score is already multiplied by `death_scale`."""
        steps = pd.DataFrame(self.log[self.step_entries]).rename_axis("step")
        return steps.assign(term=np.array(self.terms)[steps["term"]])

    def __repr__(self) -> str:
        return (
            f"Path of {self.n_steps:,} steps over {len(self.terms)} terms, lambda {self.lambdas[0]:.3g} to "
            f"{self.lambdas[-1]:.3g}. {self.stop_text}"
        )
