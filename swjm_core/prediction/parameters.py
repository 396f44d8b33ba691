"""Everything that a fitted model knows, as plain data. `Estimate` adds what can be asked of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.follow_up import Baselines
from swjm_core.prediction.population import Description, RiskSpread
from swjm_core.prediction.scorecard import Scorecard
from swjm_core.prediction.uncertainty import Draws
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import Encoding


class Details(Protocol):
    """The parts that cost more than the fit itself. A fresh fit works them out when first asked."""

    @property
    def draws(self) -> Draws | None: ...

    @property
    def risk_spread(self) -> RiskSpread: ...


class StoredDetails(NamedTuple):
    draws: Draws | None
    risk_spread: RiskSpread


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """Coefficients are Series over all terms, on the original scale, 0 where a term is left out."""

    settings: Settings
    kind: str  # "confirmed", "penalized", "unpenalized" or "borrowed"
    encoding: Encoding
    alpha: pd.Series
    beta: pd.Series
    covariance: pd.DataFrame  # over the (outcome, term) pairs that were estimated without penalty
    frailty_variance: float
    means: pd.Series  # the average patient
    scale: pd.Series  # standard deviations
    baselines: Baselines
    description: Description
    details: Details
    notes: tuple[str, ...] = ()
    scorecard: Scorecard = field(default_factory=Scorecard)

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

    @cached_property
    def variables(self) -> list[str]:
        """The variables that the model uses."""
        used = (self.alpha != 0) | (self.beta != 0)
        return [self.encoding.names[v] for v in np.unique(self.encoding.owner[used.to_numpy()])]

    @cached_property
    def in_use(self) -> tuple[Encoding, Floats]:
        """The encoding of `variables`, and its terms' alpha, beta and means, (3, terms)."""
        used = self.encoding.only(self.variables)
        return used, np.array([self.alpha, self.beta, self.means])[:, self.alpha.index.get_indexer(used.terms)]


def covariance_table(values: Floats, outcome: Ints, term: Ints, terms: pd.Index) -> pd.DataFrame:
    pairs = pd.MultiIndex([OUTCOMES, terms], [outcome, term], names=["outcome", "term"], verify_integrity=False)
    return pd.DataFrame(values, pairs, pairs)
