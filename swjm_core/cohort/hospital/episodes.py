"""Whole stays, with their transfers joined, and what the dates say of each: earlier stays and visits, and LACE."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.fields import read_dates, read_outcome
from swjm_core.cohort.hospital.linking import Linked
from swjm_core.cohort.hospital.vocabulary import SCORE
from swjm_core.cohort.kinds import Admissions, Outcome
from swjm_core.cohort.layouts.deaths import last_moment
from swjm_core.cohort.layouts.stays import Stays, day_of, in_order, merged
from swjm_core.cohort.recipe import Candidate
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import time_order
from swjm_core.tables.dates import DAY

PAST_YEAR, SIX_MONTHS = 365 * DAY, 182 * DAY
STAYS, VISITS, LACE = "Stays in the past year", "Emergency visits in the past year", "LACE"
LACE_NIGHTS, LACE_POINTS = (1, 2, 3, 4, 7, 14), np.array([0, 1, 2, 3, 4, 5, 7])


class Calendar:
    """Some moments of some patients, for counting."""

    def __init__(self, patient: Ints, seconds: Floats) -> None:
        self._keys = np.sort(self._key(patient, seconds))

    def before(self, patient: Ints, seconds: Floats) -> Ints:
        """How many moments are earlier than these, or belong to an earlier patient. Differences count a span."""
        return np.searchsorted(self._keys, self._key(patient, seconds))

    @staticmethod
    def _key(patient: Ints, seconds: Floats) -> Ints:
        return (patient.astype(np.int64) << 38) + np.clip(seconds, -(2.0**36), 2.0**36).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Episodes:
    records: Records
    layout: Admissions
    stays: Stays  # by patient and date
    of_row: Ints  # (rows,) the stay that each row is a part of, or -1
    now: float = np.inf

    @property
    def ends(self) -> Floats:
        """Each discharge. For a patient who is still in hospital it is `now`."""
        return np.fmin(self.stays.discharged, self.now)

    def any_part(self, rows: Flags) -> Flags:
        return np.bincount(self.of_row[rows & (self.of_row >= 0)], minlength=len(self.stays.row)) > 0

    def by_row(self, values: Floats | Ints) -> Floats:
        """(rows,) each stay's value, on the row whose covariates stand for it."""
        cells = np.full(len(self.records.table), np.nan)
        cells[self.stays.row] = values
        return cells


def whole_stays(records: Records, layout: Admissions, parts: Stays, now: float = np.inf) -> Episodes:
    """`parts` are rows with usable dates. They are joined just as the cohort's follow-up joins them."""
    parts = in_order(parts)
    stays, whole = merged(records.branch(), layout, parts, time_order(parts.patient, parts.discharged))
    of_row = np.full(len(records.table), -1)
    of_row[parts.row] = whole
    return Episodes(records, layout, stays, of_row, now)


def past_use(episodes: Episodes, linked: Linked) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The candidates that count earlier stays and visits, and LACE if the tables allow it. Each is by row."""
    stays = episodes.stays
    since = Calendar(stays.patient, stays.discharged).before(stays.patient, day_of(stays.admitted) - PAST_YEAR)
    made, scores = {STAYS: episodes.by_row(np.arange(len(since)) - since)}, {}
    if emergency := linked.settled["emergency"]:
        starts, ends = _emergency_visits(linked.records.branch(), episodes.layout, emergency)
        # A visit that runs into the day of admission led to this stay, and is no earlier visit.
        day = day_of(stays.admitted)
        ended = ends.before(stays.patient, day)
        made[VISITS] = episodes.by_row(ended - ends.before(stays.patient, day - PAST_YEAR))
        if linked.coded and linked.coded.indices:
            begun = starts.before(stays.patient, np.fmin(last_moment(day), last_moment(episodes.ends)) + 1)
            acute = ~stays.planned if episodes.layout.planned else begun > ended
            charlson = linked.coded.values(Candidate("", "charlson", SCORE), {})[linked.places(episodes.records)]
            nights, visits = (day_of(episodes.ends) - day) / DAY, ended - ends.before(stays.patient, day - SIX_MONTHS)
            scores[LACE] = episodes.by_row(lace(nights, acute, charlson[stays.row], visits))
    return made, scores


def lace(nights: Floats, acute: Flags, charlson: Floats, visits: Ints) -> Floats:
    """The LACE index of van Walraven et al. (CMAJ 2010), from 0 to 19."""
    length = LACE_POINTS[np.searchsorted(LACE_NIGHTS, nights, side="right")]
    return length + 3 * acute + np.where(charlson >= 4, 5, charlson) + np.minimum(visits, 4)


def _emergency_visits(records: Records, layout: Admissions, emergency: Outcome) -> tuple[Calendar, Calendar]:
    """When they start, and when they end. A visit that is listed twice counts once."""
    start, end = (read_dates(records, name, False) for name in (layout.admitted, layout.discharged))
    marked = read_outcome(records, emergency, "an emergency visit", needed=False) & ~np.isnan(start)
    visits = pd.DataFrame({"patient": records.patient, "start": start, "end": np.fmax(start, end)})[marked]
    patient, start, end = (cells.to_numpy() for _, cells in visits.drop_duplicates(["patient", "start"]).items())
    return Calendar(patient, start), Calendar(patient, end)
