"""The result of a fit: its roles and estimates, and the path and cross-validation that led to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from swjm_core.arrays import Flags, Floats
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
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection import roles
from swjm_core.selection.confirmation import Confirmation, confirm
from swjm_core.selection.cross_validation import CrossValidation
from swjm_core.selection.path import Path
from swjm_core.selection.refit import Refit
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

        They are per unit, or per `steps` (by term). Where an outcome was not kept, its ratio and interval come from
        the refit with every candidate. A curve has one row: the ratios of the straight line nearest to it, and the
        p-values of the whole curve. `confirmed.effect` gives the curve itself.
        """
        encoding, owner = self.design.encoding, self.design.encoding.owner
        entered = list(self.forced if self.prespecified else self.path.entry["variable"])
        order = pd.Series(np.arange(1, len(entered) + 1), entered).reindex(encoding.names, fill_value=len(entered) + 1)
        columns = {
            "variable": np.array(encoding.names)[owner],
            "role": self.roles.to_numpy()[owner],
            "order": order.to_numpy()[owner],
            "shape": self.shapes.to_numpy()[owner],
            "forced": np.isin(encoding.names, self.forced)[owner],
        }
        kept, values, errors, p = self._evidence()
        penalized = values if self.prespecified else self._on_path
        step = 1.0 if steps is None else steps.reindex(encoding.terms, fill_value=1.0).to_numpy()
        penalized, values, errors = penalized * step, values * step, errors * step
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            parts = {
                "penalized": np.exp(penalized),
                "ratio": np.exp(values),
                "low": np.exp(values - Z_95 * errors),
                "high": np.exp(values + Z_95 * errors),
                "p": p,
                "kept": kept,
            }
        columns |= {f"{name}_{part}": both[k] for k, name in enumerate(OUTCOMES) for part, both in parts.items()}
        table = pd.DataFrame(columns, pd.Index(encoding.terms, name="term"))
        return table[table["role"] != roles.NOT_SELECTED].sort_values("order", kind="stable")

    def _evidence(self) -> tuple[Flags, Floats, Floats, Floats]:
        """Over the straight terms, all (2, terms): whether kept, the coefficient, its standard error, and its p."""
        if (found := self.confirmation) is None:
            unknown = np.full_like(self._on_path, np.nan)
            return self._on_path != 0, self._on_path, unknown, unknown
        last, first = (_straightened(refit, found.design) for refit in (found.kept, found.candidates))
        kept = ~np.isnan(last[0])
        values, errors = np.where(kept, last, first)
        owner = self.design.encoding.owner
        with np.errstate(divide="ignore", invalid="ignore"):
            p = 2 * ndtr(-np.abs(values / errors))
        whole_curve = (self.shapes == "curved").to_numpy()[owner] & ~np.isnan(values)
        return kept, values, errors, np.where(whole_curve, found.outcome_p[:, owner], p)

    def __repr__(self) -> str:
        info, settings = MODELS[self.settings.model], self.settings
        table = self.summary()[["role", "readmission_ratio", "death_ratio"]].round(3)
        head = f"{info.title}, prespecified"
        if not self.prespecified:
            head = f"{info.title}, {PENALTIES[settings.penalty].title.lower()} penalty, lambda {self.lambda_:.3g}"
        return "\n".join(
            [head, repr(self.cohort), repr(table) if len(table) else "No variable was selected.", *self.notes]
        )


def _straightened(refit: Refit, design: DesignMatrix) -> Floats:
    """Coefficients and standard errors on the original scale, (2, 2, straight terms). NaN where not estimated."""
    place, parts = np.cumsum(refit.mask).reshape(refit.mask.shape) - 1, []
    for group in design.encoding.groups:
        own = design.encoding.terms_of(group.name)
        part = np.full((2, 2, len(group.straight_terms)), np.nan)
        for outcome in np.flatnonzero(refit.mask[:, own].any(axis=1)):
            estimated = refit.mask[outcome, own]
            weights, places = (group.straightened() / design.scale[own])[:, estimated], place[outcome, own][estimated]
            variances = (weights @ refit.covariance[np.ix_(places, places)] * weights).sum(axis=1)
            both = weights @ refit.theta[outcome, own][estimated], np.sqrt(np.maximum(variances, 0))
            part[:, outcome] = np.where(weights.any(axis=1), both, np.nan)
        parts.append(part)
    return np.concatenate(parts, axis=2)
