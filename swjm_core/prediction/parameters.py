"""Everything that a fitted model knows, as plain data. `Estimate` adds what can be asked of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.follow_up import Baselines
from swjm_core.prediction.discharges.at_home import AtHome
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.discharges.later import LaterDischarges
from swjm_core.prediction.population import Description, RiskSpread
from swjm_core.prediction.scorecard import Scorecard
from swjm_core.prediction.uncertainty import Draws
from swjm_core.prediction.unknowns import Moments
from swjm_core.selection.settings import Settings
from swjm_core.terms.curves import Curve
from swjm_core.terms.encoding import Encoding
from swjm_core.terms.groups import TermGroup

KINDS = ("forecast", "confirmed", "penalized", "unpenalized", "borrowed")


class Frailty(NamedTuple):
    """The hidden multiplier of a patient's readmission rate. A standard error is NaN where its value was held."""

    variance: float = 0.0
    power: float = 1.0  # the death rate is multiplied by the frailty to this power
    variance_se: float = np.nan
    power_se: float = np.nan


class Details(Protocol):
    """The parts that cost more than the fit itself. A fresh fit works them out when first asked."""

    @property
    def draws(self) -> Draws | None: ...

    @property
    def risk_spread(self) -> RiskSpread: ...


class StoredDetails(NamedTuple):
    draws: Draws | None
    risk_spread: RiskSpread


class Background(Protocol):
    """What serves patients with an unknown value or a history. A model saved in format 1 has none of it."""

    @property
    def first_moments(self) -> Moments | None:
        """Of the terms in use at first discharges, less the average patient's."""

    @property
    def later_moments(self) -> Moments | None: ...

    @property
    def first_at_home(self) -> AtHome | None: ...

    @property
    def later(self) -> LaterDischarges | None:
        """None also where the cohort has too few discharges after a readmission."""

    @property
    def later_draws(self) -> Draws | None: ...

    @property
    def later_at_home(self) -> AtHome | None: ...


class StoredBackground(NamedTuple):
    first_moments: Moments | None = None
    later_moments: Moments | None = None
    first_at_home: AtHome | None = None
    later: LaterDischarges | None = None
    later_draws: Draws | None = None
    later_at_home: AtHome | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """Arrays run over the encoding's terms, on the original scale. A term that is left out has coefficients of 0.

    The Series (`alpha`, `beta`, `means`, `scale` and the standard errors) run over straight terms instead: a curve has
    one entry there, for the straight line nearest to it.
    """

    settings: Settings
    kind: str  # one of KINDS
    encoding: Encoding
    coefficients: Floats  # (2, terms) readmission, then death
    covariance: pd.DataFrame  # over the (outcome, term) pairs that were estimated
    frailty: Frailty
    term_means: Floats  # (terms,) the average patient
    term_scale: Floats  # (terms,) standard deviations
    baselines: Baselines
    description: Description
    details: Details
    notes: tuple[str, ...] = ()
    scorecard: Scorecard = field(default_factory=Scorecard)
    background: Background = field(default_factory=StoredBackground)
    smooth: bool = False  # whether the baselines hide the times of events
    recipe: Recipe | None = None  # how its cohort was made from tables, so that later tables can be read alike

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def follow_up(self) -> float:
        return self.description.longest_follow_up

    @property
    def time_unit(self) -> str | None:
        return self.description.time_unit

    @property
    def first_event_only(self) -> bool:
        return self.description.first_event_only

    @property
    def draws(self) -> Draws | None:
        return self.details.draws

    @property
    def risk_spread(self) -> RiskSpread:
        return self.details.risk_spread

    @property
    def why_not_after_readmission(self) -> str:
        """Empty if the model can forecast for a patient who has been readmitted."""
        if self.first_event_only:
            return "The cohort recorded only first readmissions, so it cannot forecast after one."
        if self.background.later:
            return ""
        if self.background.first_moments is None:
            return (
                "This model was saved by an earlier release, whose forecasts after a readmission were far too low. "
                "It needs refitting before it can make one."
            )
        return "Too few of the cohort's patients went home after a readmission to forecast from then."

    def reach(self, history: History | None = None) -> float:
        """How far ahead of this history the cohort's follow-up is reliable."""
        if history is None or not history.readmitted:
            return self.description.reliable_follow_up - (history.alive_at if history else 0)
        if (later := self.background.later) is None:
            raise InputError(self.why_not_after_readmission)
        # Without a time at home, the usual one is taken: that of readmissions falling at random.
        home = (
            history.alive_at / (history.readmissions + 1)
            if history.since_discharge is None
            else history.since_discharge
        )
        return later.reliable_follow_up - float(np.max(home))

    @property
    def frailty_variance(self) -> float:
        return self.frailty.variance

    @property
    def frailty_power(self) -> float:
        return self.frailty.power

    @property
    def frailty_variance_se(self) -> float:
        return self.frailty.variance_se

    @property
    def frailty_power_se(self) -> float:
        return self.frailty.power_se

    @cached_property
    def variables(self) -> list[str]:
        """The variables that the model uses."""
        return [self.encoding.names[v] for v in np.unique(self.encoding.owner[self.coefficients.any(axis=0)])]

    @cached_property
    def in_use(self) -> tuple[Encoding, Floats]:
        """The encoding of `variables`, and its terms' two coefficients and means, (3, terms)."""
        used = np.isin(self.encoding.owner, self.encoding.owner[self.coefficients.any(axis=0)])
        return self.encoding.only(self.variables), np.vstack([self.coefficients, self.term_means])[:, used]

    @cached_property
    def alpha(self) -> pd.Series:
        return self._straight("alpha", lambda group, own: group.straightened() @ self.coefficients[0, own])

    @cached_property
    def beta(self) -> pd.Series:
        return self._straight("beta", lambda group, own: group.straightened() @ self.coefficients[1, own])

    @cached_property
    def alpha_se(self) -> pd.Series:
        return self._straight("alpha_se", lambda group, _: self.errors(0, group, group.straightened()))

    @cached_property
    def beta_se(self) -> pd.Series:
        return self._straight("beta_se", lambda group, _: self.errors(1, group, group.straightened()))

    @cached_property
    def means(self) -> pd.Series:
        return self._straight("mean", lambda g, own: [g.mean] if isinstance(g, Curve) else self.term_means[own])

    @cached_property
    def scale(self) -> pd.Series:
        return self._straight("scale", lambda g, own: [g.deviation] if isinstance(g, Curve) else self.term_scale[own])

    def errors(self, outcome: int, group: TermGroup, weights: Floats) -> Floats:
        """Standard errors of sums of a group's coefficients, a row of `weights` each. NaN if none was estimated."""
        places = np.array([self._places.get((OUTCOMES[outcome], term), -1) for term in group.terms], dtype=int)
        estimated = places >= 0
        block, own = self.covariance.to_numpy()[np.ix_(places[estimated], places[estimated])], weights[:, estimated]
        unknown = ~own.any(axis=1) & (weights.any(axis=1) | ~estimated.any())
        return np.where(unknown, np.nan, np.sqrt(np.maximum((own @ block * own).sum(axis=1), 0)))

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        return {pair: place for place, pair in enumerate(self.covariance.index)}

    def _straight(self, name: str, values: Callable[[TermGroup, slice], Iterable[float]]) -> pd.Series:
        groups = self.encoding.groups
        numbers = [value for group in groups for value in values(group, self.encoding.terms_of(group.name))]
        return pd.Series(numbers, [term for group in groups for term in group.straight_terms], float, name)


def covariance_table(values: Floats, outcome: Ints, term: Ints, terms: pd.Index) -> pd.DataFrame:
    pairs = pd.MultiIndex([OUTCOMES, terms], [outcome, term], names=["outcome", "term"], verify_integrity=False)
    return pd.DataFrame(values, pairs, pairs)
