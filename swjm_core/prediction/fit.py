"""The result of a fit: its roles and estimates, and the path and cross-validation that led to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_number
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.heavy_users import heavy_users
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import build_estimate, estimate_from_refit
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.estimate import Estimate, Patients, Risks, Times
from swjm_core.prediction.forecast.build import Forecaster
from swjm_core.prediction.summary import log_ratios
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection import roles
from swjm_core.selection.confirmation import Confirmation, confirm
from swjm_core.selection.cross_validation import CrossValidation
from swjm_core.selection.path import Path
from swjm_core.selection.settings import PENALTIES, Settings
from swjm_core.terms.curves import Curve
from swjm_core.words import named


class Search(NamedTuple):
    """How the candidates were found."""

    path: Path
    cv: CrossValidation
    lambda_: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    design: DesignMatrix  # with straight terms, as on the path
    settings: Settings
    search: Search | None  # None for a prespecified model
    confirmation: Confirmation | None
    path_notes: tuple[str, ...]
    forecaster: Forecaster

    @property
    def cohort(self) -> Cohort:
        return self.design.cohort

    @property
    def prespecified(self) -> bool:
        """Whether every variable was forced in. There is then no `path`, `cv` or `lambda_`."""
        return self.search is None

    @property
    def _search(self) -> Search:
        if self.search is None:
            raise InputError("This model was prespecified, so it has no path, no cross-validation and no lambda.")
        return self.search

    @property
    def path(self) -> Path:
        return self._search.path

    @property
    def cv(self) -> CrossValidation:
        return self._search.cv

    @property
    def lambda_(self) -> float:
        return self._search.lambda_

    @property
    def model_notes(self) -> tuple[str, ...]:
        """The notes that name no patient, for whatever is saved or shared."""
        return self.path_notes + (self.confirmation.notes if self.confirmation else ())

    @property
    def notes(self) -> tuple[str, ...]:
        heavy = [f"{who} ({count:,} readmissions)" for who, count in self.heavy_users.items()]
        return self.model_notes + (f"Patients given less weight: {named(heavy)}.",) * bool(heavy)

    @property
    def heavy_users(self) -> pd.Series:
        """By id, the readmissions of the patients who were given less weight."""
        return heavy_users(self.cohort)

    @property
    def forced(self) -> tuple[str, ...]:
        return self.settings.forced

    @property
    def twins(self) -> dict[str, str]:
        """For each variable left out beside a nearly identical one, the kept variable that stands in for it."""
        return dict(self.confirmation.twins) if self.confirmation else {}

    @property
    def imputed(self) -> tuple[str, ...]:
        """The variables whose missing values were multiply imputed for the roles and ratios."""
        return self.confirmation.candidates.imputed if self.confirmation else ()

    @property
    def converged(self) -> bool:
        return self.confirmation is None or self.confirmation.kept.converged

    @property
    def shapes(self) -> pd.Series:
        """By variable, "straight" or "curved"."""
        encoding = (self.confirmation or self).design.encoding
        shapes = ["curved" if isinstance(group, Curve) else "straight" for group in encoding.groups]
        return pd.Series(shapes, pd.Index(encoding.names, name="variable"), name="shape")

    @cached_property
    def penalized(self) -> Estimate:
        """The path's own coefficients. Nothing is penalised in a prespecified model, so there it is `confirmed`."""
        if self.prespecified and self.confirmed:
            return self.confirmed
        lam = np.array([self.lambda_])
        theta, frailty = self.path.standardized(lam)[0], FrailtyLaw(float(self.path.variances(lam)[0]))
        return build_estimate(self.design, self.settings, "penalized", theta, frailty, self.path_notes)

    @cached_property
    def confirmed(self) -> Estimate | None:
        if (found := self.confirmation) is None:
            return None
        return estimate_from_refit(found.design, self.settings, "confirmed", found.kept, self.model_notes, found.unsure)

    @property
    def estimate(self) -> Estimate:
        """The estimate that predictions use: the forecast."""
        return self.forecast

    @property
    def forecast(self) -> Estimate:
        """Every effect curved and shrunken, in the variables that earn a place on the form. It ignores lambda."""
        return self.forecaster.forecast()

    @property
    def selected(self) -> Estimate:
        """The estimate behind the roles: the confirmed one, or without confirmation the penalised one."""
        return self.confirmed or self.penalized

    def at(self, lam: float, monitor: Monitor | None = None) -> "Fit":
        """The same path at another lambda, confirmed afresh if this fit was."""
        require_number("lambda", lam, 0)
        lam = float(np.clip(lam, self.path.lambdas[-1], self.path.lambdas[0]))
        confirmation = confirm(self.design, self.path, lam, monitor or Monitor()) if self.settings.confirm else None
        return replace(self, search=self._search._replace(lambda_=lam), confirmation=confirmation)

    def predict(self, patients: Patients, times: Times, history: History | None = None) -> Risks:
        return self.estimate.predict(patients, times, history)

    def save(self, path: str | PathLike[str]) -> None:
        self.estimate.save(path)

    def baseline_hazard(self, times: Times | None = None) -> pd.DataFrame:
        return self.estimate.baseline_hazard(times)

    @cached_property
    def roles(self) -> pd.Series:
        """Every variable's role. Without confirmation, it is only the pattern of the penalised coefficients."""
        on_path = roles.roles_of(self._on_path[0], self._on_path[1], self.design.encoding)
        forced, found = on_path.index.isin(self.forced), self.confirmation
        if found is None:
            return on_path.mask(forced, roles.FORCED)
        encoding = found.design.encoding
        alpha, beta = found.kept.theta * found.supported[:, encoding.owner]
        earned = roles.roles_of(alpha, beta, encoding)
        in_model = np.bincount(encoding.owner, found.kept.mask.any(axis=0), len(forced)) > 0
        cases = {
            roles.UNTESTED: in_model & (not self.converged),
            roles.FORCED: in_model,
            roles.NOT_ESTIMABLE: found.unestimated,
            roles.NOT_CONFIRMED: forced | (on_path != roles.NOT_SELECTED).to_numpy(),
        }
        return earned.mask(
            earned == roles.NOT_SELECTED, np.select(list(cases.values()), list(cases), roles.NOT_SELECTED)
        )

    @property
    def _on_path(self) -> Floats:
        """(2, terms) the path's coefficients at the chosen lambda."""
        return np.zeros((2, len(self.design.scale))) if self.prespecified else np.array(self.path.at(self.lambda_))

    def summary(self, steps: pd.Series | None = None) -> pd.DataFrame:
        """A row per term of each candidate, in order of entry. Ratios come with 95% intervals.

        They are per unit, or per `steps` (by term). A curve instead has rows such as "potassium=5.2", which compare a
        low and a high value with the median; `confirmed.effect` gives all of it. Where an outcome was not `kept`, its
        ratio comes from the refit with every candidate. A forced variable is kept even where it is not `supported`.
        """
        names, logs = self.design.encoding.names, log_ratios(self.design, self._on_path, self.confirmation)
        entered = list(self.forced if self.prespecified else self.path.entry["variable"])
        order = pd.Series(np.arange(1, len(entered) + 1), entered).reindex(names, fill_value=len(entered) + 1)
        forced = np.isin(names, self.forced)[logs.owner]
        columns = {
            "variable": np.array(names)[logs.owner],
            "role": self.roles.to_numpy()[logs.owner],
            "order": order.to_numpy()[logs.owner],
            "shape": self.shapes.to_numpy()[logs.owner],
            "forced": forced,
        }
        step = 1.0 if steps is None else steps.reindex(logs.names, fill_value=1.0).to_numpy()
        values, errors = logs.values * step, logs.errors * step
        with np.errstate(over="ignore", invalid="ignore"):
            parts = {
                "penalized": np.exp(logs.penalized * (np.nan if self.prespecified else step)),
                "ratio": np.exp(values),
                "low": np.exp(values - Z_95 * errors),
                "high": np.exp(values + Z_95 * errors),
                "p": logs.p,
                "kept": logs.kept,
                "supported": logs.kept & (self.confirmation.supported[:, logs.owner] if self.confirmation else ~forced),
            }
        columns |= {f"{name}_{part}": both[k] for k, name in enumerate(OUTCOMES) for part, both in parts.items()}
        table = pd.DataFrame(columns, pd.Index(logs.names, name="term"))
        return table[table["role"] != roles.NOT_SELECTED].sort_values("order", kind="stable")

    def __repr__(self) -> str:
        info, settings = MODELS[self.settings.model], self.settings
        table = self.summary()[["role", "readmission_ratio", "death_ratio"]].round(3)
        head = f"{info.title}, prespecified"
        if not self.prespecified:
            head = f"{info.title}, {PENALTIES[settings.penalty].title.lower()} penalty, lambda {self.lambda_:.3g}"
        return "\n".join(
            [head, repr(self.cohort), repr(table) if len(table) else "No variable was selected.", *self.notes]
        )
