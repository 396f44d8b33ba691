"""What having stayed at home says about death and later readmissions. See (D2) in docs/forecast.md.

The baselines of death and of all readmissions mix patients who are still at home with those who have been back in,
who do worse. So a forecast made some time after the discharge is scaled by what such patients really went on to do.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Floats, Ints
from swjm_core.prediction.discharges.table import Discharges
from swjm_core.terms.privacy import crowd_quantiles

LANDMARKS = np.array([0.1, 0.25, 0.45, 0.65, 0.8, 0.93])  # shares of the readmissions that have come by each
HORIZONS = np.geomspace(0.01, 1, 8)  # as shares of the follow-up
PRIOR_EVENTS = 3  # a factor leans on the previous landmark's as if on so many events
MOST_DISCHARGES = 2000  # whose forecasts are worked out at each landmark


class AtHome(NamedTuple):
    landmarks: Floats  # times at home, rising from 0
    horizons: Floats
    factors: Floats  # (2, landmarks, horizons) observed over expected readmissions, then deaths

    def adjusted(self, measures: Floats, since: Floats, times: Floats) -> Floats:
        """`measures` is (4, cases, times), for cases at home for `since`, (cases, 1)."""
        if not since.any():
            return measures
        readmitted, death, event_free, expected = measures
        more_readmissions, more_deaths = self._at(*np.broadcast_arrays(since, times))
        dying_first = 1 - event_free - readmitted
        death = np.clip(1 - (1 - death) ** more_deaths, np.minimum(dying_first, death), 1 - event_free)
        return np.array([readmitted, death, event_free, np.maximum(expected * more_readmissions, readmitted)])

    def _at(self, since: Floats, times: Floats) -> Floats:
        """Straight between the table's entries, and flat beyond them."""
        row = np.interp(since, self.landmarks, np.arange(len(self.landmarks)))
        column = np.interp(times, self.horizons, np.arange(len(self.horizons)))
        return np.sum(
            [
                self.factors[:, near_row.astype(int), near_column.astype(int)] * row_share * column_share
                for near_row, row_share in ((np.floor(row), 1 - row % 1), (np.ceil(row), row % 1))
                for near_column, column_share in ((np.floor(column), 1 - column % 1), (np.ceil(column), column % 1))
            ],
            axis=0,
        )


def learn_at_home(
    some: Discharges, admissions: tuple[Ints, Floats], reach: float, forecast: Callable[[Ints, float, Floats], Floats]
) -> AtHome:
    """`admissions` is from `readmissions_after`. `forecast(which, since, times)` gives those discharges' measures."""
    gaps = np.sort(some.at_home[some.readmitted])
    landmarks = np.unique(np.append(0.0, crowd_quantiles(gaps, LANDMARKS) if len(gaps) else []))
    horizons = reach * HORIZONS
    factors = np.ones((2, len(landmarks), len(horizons)))
    owner, admitted = admissions
    for k, since in enumerate(landmarks[1:], 1):
        home = some.at_home > since
        seen = admitted[home[owner]] - since, some.followed[home & some.died] - since
        observed = np.array([np.searchsorted(np.sort(times), horizons, side="right") for times in seen])
        # Taken evenly through the order of their outcomes, which the rows' order cannot change.
        waiting = np.flatnonzero(home)[np.lexsort((some.at_home[home], some.followed[home]))]
        sample = waiting[:: len(waiting) // MOST_DISCHARGES + 1]
        expected = _expected(forecast(sample, since, horizons), some.followed[sample] - since, horizons)
        expected *= len(waiting) / max(len(sample), 1)
        factors[:, k] = (observed + PRIOR_EVENTS) / (expected + PRIOR_EVENTS / factors[:, k - 1])
    return AtHome(landmarks, horizons, factors)


def _expected(measures: Floats, followed: Floats, horizons: Floats) -> Floats:
    """(2, horizons) the readmissions and deaths that the forecasts imply, in the time that each was followed."""
    alive = np.pad(np.maximum(1 - measures[1], 1e-12), ((0, 0), (1, 0)), constant_values=1.0)
    readmission_rates = np.diff(measures[3], prepend=0) / ((alive[:, 1:] + alive[:, :-1]) / 2)
    death_rates = -np.diff(np.log(alive))
    edges = np.append(0.0, horizons)
    exposure = np.clip((followed[:, None] - edges[:-1]) / np.diff(edges), 0, 1)
    return (np.array([readmission_rates, death_rates]) * exposure).sum(axis=1).cumsum(axis=1)
