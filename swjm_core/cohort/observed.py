"""What happened to a cohort, with no model: the risks of death and first readmission, and the mean count."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError


class _RiskSet:
    """Some of a cohort's rows. A row is at risk at t when start < t <= stop."""

    def __init__(self, cohort: Cohort, rows: Flags) -> None:
        self._row_stops = cohort.stop
        self._rows = rows
        self._starts, self._stops = np.sort(cohort.start[rows]), np.sort(cohort.stop[rows])
        self.end = self._stops[-1] if len(self._stops) else -np.inf

    def size(self, times: Floats) -> Ints:
        """Time 0 counts those who enter then."""
        times = np.where(times == 0, np.finfo(float).tiny, times)
        return np.searchsorted(self._starts, times) - np.searchsorted(self._stops, times)

    def hazard(self, flags: Flags) -> tuple[Floats, Floats]:
        """The distinct times of the flagged events, and the share of those at risk who had one then."""
        times, counts = np.unique(self._row_stops[flags & self._rows], return_counts=True)
        return times, counts / self.size(times)

    def curves(self, ending: Flags, counted: Flags, times: Floats) -> tuple[Floats, Floats]:
        """The chance of no `ending` event by each time, and the mean number of `counted` events until one."""
        ends, hazard = self.hazard(ending)
        free = np.append(1.0, np.cumprod(1 - hazard))
        events, rate = self.hazard(counted)
        mean = np.append(0.0, np.cumsum(free[np.searchsorted(ends, events)] * rate))
        known = np.where((times <= self.end) | (free[-1] == 0), 1.0, np.nan)
        return (
            known * free[np.searchsorted(ends, times, side="right")],
            known * mean[np.searchsorted(events, times, side="right")],
        )


def observed_risks(cohort: Cohort, times: Sequence[float] | Floats, patients: Flags | None = None) -> pd.DataFrame:
    """Observed counterparts of the predicted risks, a row per time, for all patients or those marked in `patients`.

    `death_risk` is Kaplan-Meier. `readmission_risk` and `event_free` are Aalen-Johansen, with death competing; a
    readmission at the time of death counts. `expected_readmissions` is the mean count, in which the dead add no more.
    Values are NaN once nobody is followed. `at_risk` counts the patients alive and followed, in hospital or not, and
    `at_risk_first` those of them not yet readmitted.
    """
    at = np.atleast_1d(np.asarray(times, dtype=float))
    if not (at >= 0).all():
        raise InputError("Times must be numbers of at least 0.")
    rows = np.ones(cohort.n_rows, bool) if patients is None else patients[cohort.patient]
    alive = _RiskSet(cohort, rows)
    waiting = _RiskSet(cohort, rows & cohort.not_yet_readmitted)
    survival, count = alive.curves(cohort.death, cohort.readmission, at)
    event_free, readmitted = waiting.curves(cohort.death | cohort.readmission, cohort.readmission, at)
    return pd.DataFrame(
        {
            "readmission_risk": readmitted,
            "death_risk": 1 - survival,
            "event_free": event_free,
            "expected_readmissions": np.nan if cohort.first_event_only else count,
            "at_risk": alive.size(at),
            "at_risk_first": waiting.size(at),
        },
        index=pd.Index(at, name="time"),
    )


def observed_curves(cohort: Cohort, groups: pd.Series, points: int = 200) -> pd.DataFrame:
    """`observed_risks` within each level of `groups` (categorical, a value per patient), thinned for drawing.

    The long table has a `group` and a `time` column. `landmark` marks the few round times, common to all groups,
    at which to print the numbers at risk.
    """
    landmarks = round_times(cohort.stop.max())
    codes, parts = groups.cat.codes.to_numpy(), []
    for code, level in enumerate(groups.cat.categories):
        if (patients := codes == code).any():
            rows = patients[cohort.patient]
            end = cohort.stop[rows].max()
            times = np.unique(cohort.stop[rows & (cohort.readmission | cohort.death)])
            times = times if len(times) <= points else np.linspace(0, end, points)
            risks = observed_risks(cohort, np.unique([*times, *landmarks, end]), patients).reset_index()
            parts.append(risks.assign(group=level, landmark=risks["time"].isin(landmarks)))
    return pd.concat(parts, ignore_index=True)


def round_times(end: float, most: int = 8) -> Floats:
    """Up to `most` evenly spaced round times from 0 to `end`."""
    steps = 10 ** np.floor(np.log10(end / most)) * np.array([1, 2, 5, 10, 20])
    step = steps[end / steps < most][0]
    return step * np.arange(int(end / step) + 1)
