"""Each patient's risks from today on, given their own history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.display.horizons import duration_text
from swjm_core.models.risks import MEASURES
from swjm_core.prediction.caseload import Caseload
from swjm_core.prediction.discharges.history import MOST_READMISSIONS, History
from swjm_core.prediction.estimate import Estimate
from swjm_core.ward.values import append
from swjm_core.words import number_text

MOST_TIMES = 200  # with more distinct times at home than this, each is taken to two digits
BEYOND = "At so high a risk, this time lies beyond the cohort's follow-up. Choose a shorter one."


class Outlook(NamedTuple):
    measures: Floats  # (MEASURES, patients), NaN where there is no forecast
    logs: Floats  # (2, patients, variables and then the history) log ratios against the average patient
    questions: np.ndarray  # (patients,) why there is no forecast, or ''
    remarks: np.ndarray  # (patients,) where the history was not taken as it stands, or ''


def outlook(estimate: Estimate, values: pd.DataFrame, history: pd.DataFrame, time: float, wanted: Flags) -> Outlook:
    """For the `wanted` patients. `history` is a `Roster`'s, and an unknown one counts as none."""
    count, history = len(values), history.fillna({"alive_at": 0, "readmissions": 0, "since_discharge": 0})
    found = Outlook(
        np.full((len(MEASURES), count), np.nan),
        np.zeros((2, count, values.shape[1] + 1)),
        *(np.full(count, "", object) for _ in range(2)),
    )
    readmitted = ((history["readmissions"] > 0) & (history["alive_at"] > 0)).to_numpy()
    if len(first := np.flatnonzero(wanted & ~readmitted)):
        _not_yet_readmitted(found, first, estimate, values.iloc[first], history.iloc[first], time)
    if len(later := np.flatnonzero(wanted & readmitted)):
        _readmitted(found, later, estimate, values.iloc[later], history.iloc[later], time)
    return found


def _not_yet_readmitted(
    found: Outlook, rows: Ints, estimate: Estimate, values: pd.DataFrame, history: pd.DataFrame, time: float
) -> None:
    caseload = Caseload(estimate, values)
    found.logs[:, rows, :-1] = caseload.contributions(time).swapaxes(1, 2)
    home = _within_reach(found, rows, history["alive_at"].to_numpy(), estimate.reach() - time, estimate)
    for since, alike in _by_time_at_home(home):
        own = Caseload(estimate, values.iloc[alike], History(since) if since else None, trusting=True)
        found.measures[:, rows[alike]] = own.curves(np.array([time]))[..., 0]
    _ask(found, rows, caseload)


def _readmitted(
    found: Outlook, rows: Ints, estimate: Estimate, values: pd.DataFrame, history: pd.DataFrame, time: float
) -> None:
    later = estimate.background.later
    if later is None or later.reliable_follow_up < time:
        too_far = "Too few of the cohort's patients were followed for so long after one. Choose a shorter time."
        found.questions[rows] = f"Has been readmitted. {estimate.why_not_after_readmission or too_far}"
        return
    alive_at, home = history["alive_at"].to_numpy(), history["since_discharge"].to_numpy()
    # The forecast holds the time of the latest discharge within the cohort's, so a longer history loses nothing here.
    longest_home = min(later.reliable_follow_up - time, 0.99 * estimate.follow_up)
    discharged_at = np.maximum(alive_at - home, 1e-6)
    home = _within_reach(found, rows, home, longest_home, estimate)
    discharged_at = np.minimum(discharged_at, estimate.follow_up - home)
    gap = np.fmin(history["previous_gap"].to_numpy().clip(0), discharged_at)
    readmissions = history["readmissions"].to_numpy().clip(max=MOST_READMISSIONS).astype(int)
    past = History(np.minimum(discharged_at + home, estimate.follow_up), readmissions, None, home, gap)
    caseload = Caseload(estimate, values, past)
    found.logs[:, rows] = caseload.contributions(time).swapaxes(1, 2)
    found.measures[:, rows] = caseload.curves(np.array([time]))[..., 0]
    _ask(found, rows, caseload)


def _within_reach(found: Outlook, rows: Ints, home: Floats, longest: float, estimate: Estimate) -> Floats:
    """Times at home, held at the longest from which the cohort can still look so far ahead."""
    taken = duration_text(longest, estimate.time_unit)
    too_long = np.isin(np.arange(len(found.remarks)), rows[home > longest])
    append(found.remarks, too_long, f"home for longer than the model can allow for, so taken as {taken}")
    return home.clip(0, longest)


def _by_time_at_home(home: Floats) -> Iterator[tuple[float, Ints]]:
    times, group = np.unique(home, return_inverse=True)
    if len(times) > MOST_TIMES:
        rounded = np.minimum([float(number_text(time, 2)) for time in times], times[-1])
        times, group = np.unique(rounded[group], return_inverse=True)
    for k, time in enumerate(times):
        yield float(time), np.flatnonzero(group == k)


def _ask(found: Outlook, rows: Ints, caseload: Caseload) -> None:
    for position, questions in caseload.questions.items():
        found.questions[rows[position]] = " ".join(questions)
        found.measures[:, rows[position]], found.logs[:, rows[position]] = np.nan, 0.0
