"""What an estimate learns from its cohort for patients with an unknown value or a history, when first asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.risks import BaselineError
from swjm_core.prediction.discharges.at_home import AtHome, learn_at_home
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.discharges.later import LaterDischarges
from swjm_core.prediction.discharges.later_fit import FEWEST_DISCHARGES, LaterFit, thinned
from swjm_core.prediction.discharges.table import Discharges, discharges, readmissions_after
from swjm_core.prediction.engines import Cases, FirstDischarge
from swjm_core.prediction.parameters import Parameters
from swjm_core.prediction.uncertainty import Draws
from swjm_core.prediction.unknowns import Moments, filled_in, unknown_terms

KNOTS = 32


@dataclass(frozen=True, eq=False)
class CohortBackground:
    """See `parameters.Background`."""

    estimate: Parameters  # with no background of its own
    cohort: Cohort

    @cached_property
    def first_moments(self) -> Moments:
        return Moments.of(*self._terms(self._discharges.take(self._discharges.readmissions == 0)))

    @cached_property
    def later_moments(self) -> Moments | None:
        return Moments.of(*self._terms(self._later_fit.later)) if self._later_fit else None

    @cached_property
    def first_at_home(self) -> AtHome:
        first = self._discharges.take((self._discharges.readmissions == 0) & (self._discharges.time == 0))
        scores = self._scores(first)

        def forecast(which: Ints, since: float, times: Floats) -> Floats:
            cases = Cases(which, scores[:, which], scores[:, which], np.zeros((2, len(which))))
            return FirstDischarge(self.estimate, History(since)).measures(cases, times, KNOTS)[0]

        reach = self.estimate.description.reliable_follow_up
        return learn_at_home(first, readmissions_after(self.cohort, first), reach, forecast)

    @property
    def later(self) -> LaterDischarges | None:
        return self._later_fit.model if self._later_fit else None

    @cached_property
    def later_draws(self) -> Draws | None:
        return self._later_fit.draws(self.estimate.settings.seed) if self._later_fit else None

    @cached_property
    def later_at_home(self) -> AtHome | None:
        if (fit := self._later_fit) is None:
            return None
        log_ratios = fit.model.weights @ fit.terms

        def forecast(which: Ints, since: float, times: Floats) -> Floats:
            prognosis = fit.model.prognosis(log_ratios[:, which], np.full(len(which), since), BaselineError())
            return np.array(prognosis.measures(times, KNOTS))

        return learn_at_home(
            fit.later, readmissions_after(self.cohort, fit.later), fit.model.reliable_follow_up, forecast
        )

    @cached_property
    def _discharges(self) -> Discharges:
        return discharges(self.cohort)

    @cached_property
    def _later_fit(self) -> LaterFit | None:
        later = thinned(self._discharges.later)
        if len(later) < FEWEST_DISCHARGES:
            return None
        terms, encoding = filled_in(*self._terms(later)), self.estimate.in_use[0]
        departures, errors = terms - terms.mean(axis=0), []
        for outcome in OUTCOMES:
            pairs = pd.MultiIndex.from_product([[outcome], encoding.terms])
            covariance = self.estimate.covariance.reindex(index=pairs, columns=pairs, fill_value=0.0).to_numpy()
            errors.append((departures @ covariance * departures).sum(axis=1))
        return LaterFit(self.cohort, later, self.estimate.in_use[1][:2] @ terms.T, np.array(errors))

    def _terms(self, some: Discharges) -> tuple[Floats, Flags]:
        encoding, (_, _, means) = self.estimate.in_use
        values = self.cohort.covariates[[own.name for own in encoding.inputs]].iloc[some.row]
        return encoding.encode(values) - means, unknown_terms(encoding, values)

    def _scores(self, some: Discharges) -> Floats:
        return self.estimate.in_use[1][:2] @ filled_in(*self._terms(some)).T
