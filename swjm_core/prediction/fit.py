"""The result of a cross-validated fit: its path, and the two estimates at one lambda."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd
from scipy.special import ndtr

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import require_number
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import History
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import build_estimate, estimate_from_refit
from swjm_core.prediction.estimate import Estimate, Patients, Risks, Times
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection import roles
from swjm_core.selection.confirmation import Confirmation, confirm
from swjm_core.selection.cross_validation import CrossValidation
from swjm_core.selection.path import Path
from swjm_core.selection.settings import PENALTIES, Settings


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    design: DesignMatrix
    path: Path
    cv: CrossValidation
    lambda_: float
    confirmation: Confirmation | None
    path_notes: tuple[str, ...]

    @property
    def cohort(self) -> Cohort:
        return self.design.cohort

    @property
    def settings(self) -> Settings:
        return self.path.settings

    @property
    def notes(self) -> tuple[str, ...]:
        return self.path_notes + (self.confirmation.notes if self.confirmation else ())

    @cached_property
    def penalized(self) -> Estimate:
        lam = np.array([self.lambda_])
        theta, variance = self.path.standardized(lam)[0], float(self.path.variances(lam)[0])
        return build_estimate(self.design, self.settings, "penalized", theta, variance, self.path_notes)

    @cached_property
    def confirmed(self) -> Estimate | None:
        if self.confirmation is None:
            return None
        return estimate_from_refit(
            self.design, self.settings, "confirmed", self.confirmation.kept, self.notes, self.confirmation.unsure
        )

    @property
    def estimate(self) -> Estimate:
        """The estimate that predictions use."""
        return self.confirmed or self.penalized

    def at(self, lam: float, monitor: Monitor | None = None) -> "Fit":
        """The same path at another lambda, confirmed afresh if this fit was."""
        require_number("lambda", lam, 0)
        lam = float(np.clip(lam, self.path.lambdas[-1], self.path.lambdas[0]))
        confirmation = confirm(self.design, self.path, lam, monitor or Monitor()) if self.settings.confirm else None
        return replace(self, lambda_=lam, confirmation=confirmation)

    def predict(self, patients: Patients, times: Times, history: History | None = None) -> Risks:
        return self.estimate.predict(patients, times, history)

    def save(self, path: str | PathLike[str]) -> None:
        self.estimate.save(path)

    def baseline_hazard(self, times: Times | None = None) -> pd.DataFrame:
        return self.estimate.baseline_hazard(times)

    @cached_property
    def roles(self) -> pd.Series:
        """Every variable's role. Without confirmation, it is only the pattern of the penalised coefficients."""
        encoding = self.design.encoding
        on_path = roles.roles_of(*self.path.at(self.lambda_), encoding)
        if self.confirmation is None:
            return on_path
        alpha, beta = self.confirmation.kept.theta
        found = roles.roles_of(pd.Series(alpha), pd.Series(beta), encoding)
        failed = np.where(self.confirmation.unestimated, roles.NOT_ESTIMABLE, roles.NOT_CONFIRMED)
        candidate = (on_path != roles.NOT_SELECTED) | on_path.index.isin(self.settings.always)
        return found.mask((found == roles.NOT_SELECTED) & candidate, failed)

    def summary(self, steps: pd.Series | None = None) -> pd.DataFrame:
        """A row per term of each candidate, in order of entry. Ratios come with 95% intervals.

        They are per unit, or per `steps` (by term). Where an outcome was not kept, its ratio and interval come from
        the refit with every candidate.
        """
        encoding = self.design.encoding
        order = self.path.entry.set_index("variable")["order"].reindex(encoding.names, fill_value=0)
        columns = {
            "variable": np.array(encoding.names)[encoding.owner],
            "role": self.roles.to_numpy()[encoding.owner],
            "order": order.to_numpy()[encoding.owner],
        }
        penalized = np.array(self.path.at(self.lambda_))
        kept, values, errors = self._evidence(penalized)
        step = 1.0 if steps is None else steps.reindex(encoding.terms, fill_value=1.0).to_numpy()
        penalized, values, errors = penalized * step, values * step, errors * step
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            parts = {
                "penalized": np.exp(penalized),
                "ratio": np.exp(values),
                "low": np.exp(values - Z_95 * errors),
                "high": np.exp(values + Z_95 * errors),
                "p": 2 * ndtr(-np.abs(values / errors)),
                "kept": kept,
            }
        columns |= {f"{name}_{part}": both[k] for k, name in enumerate(OUTCOMES) for part, both in parts.items()}
        table = pd.DataFrame(columns, pd.Index(encoding.terms, name="term"))
        return table[table["role"] != roles.NOT_SELECTED].sort_values("order", kind="stable")

    def _evidence(self, penalized: Floats) -> tuple[Flags, Floats, Floats]:
        if self.confirmation is None:
            return penalized != 0, penalized, np.full_like(penalized, np.nan)
        first, last = self.confirmation.candidates, self.confirmation.kept
        kept = last.mask
        values = np.where(kept, last.theta, np.where(first.mask, first.theta, np.nan))
        return kept, values / self.design.scale, np.where(kept, last.errors, first.errors) / self.design.scale

    def __repr__(self) -> str:
        info, settings = MODELS[self.settings.model], self.settings
        table = self.summary()[["role", "readmission_ratio", "death_ratio"]].round(3)
        head = f"{info.title}, {PENALTIES[settings.penalty].title.lower()} penalty, lambda {self.lambda_:.3g}"
        return "\n".join(
            [head, repr(self.cohort), repr(table) if len(table) else "No variable was selected.", *self.notes]
        )
