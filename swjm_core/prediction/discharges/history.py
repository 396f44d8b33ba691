"""What has happened to a patient since the first discharge."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.errors import InputError, require_number

MOST_READMISSIONS = 1000


class History(NamedTuple):
    """The patient is at home now, `alive_at` after the first discharge. Forecast times count from now.

    After a readmission, `since_discharge` is how long they have been home (0 if going home today), and `previous_gap`
    how long they were home before the last readmission. The forecast is averaged over whichever is not given.
    Where every patient has been readmitted, each number may be an array with a value per patient.
    """

    alive_at: Any
    readmissions: Any = 0
    values: Mapping[str, Any] | None = None  # the covariates until now, where they differ from those forecast with
    since_discharge: Any = None
    previous_gap: Any = None

    @property
    def readmitted(self) -> bool:
        return bool(np.any(self.readmissions))

    @property
    def per_patient(self) -> bool:
        return any(np.ndim(own) for own in self._numbers)

    @property
    def _numbers(self) -> tuple[Any, ...]:
        return self.alive_at, self.readmissions, self.since_discharge, self.previous_gap

    @property
    def complete(self) -> bool:
        """Whether there is nothing to average over."""
        gap_known = self.previous_gap is not None or np.all(np.equal(self.readmissions, 1))
        return not self.readmitted or (self.since_discharge is not None and bool(gap_known))

    def check(self, follow_up: float, n_patients: int) -> None:
        """Refuse a history that cannot have happened, or that ends after the cohort's follow-up."""
        if any(np.shape(own) not in ((), (n_patients,)) for own in self._numbers):
            raise InputError("Each part of a history must be one number, or have one for each patient.")
        for value in _extremes(self.alive_at):
            require_number("The time since the first discharge", value, 0, follow_up)
        for value in _extremes(self.readmissions):
            require_number("The number of readmissions so far", value, 0, MOST_READMISSIONS, whole=True)
        if not self.readmitted:
            if self.per_patient:
                raise InputError("Without readmissions, give one time since discharge for all the patients.")
            return
        if not np.all(self.readmissions):
            raise InputError("Forecast the patients who have been readmitted apart from those who have not.")
        if not np.all(self.alive_at):
            raise InputError("A patient cannot have readmissions by time 0. Give the time since the first discharge.")
        home, gap = (0 if own is None else own for own in (self.since_discharge, self.previous_gap))
        for name, given in (("The time at home now", home), ("The time at home before the last readmission", gap)):
            for value in _extremes(given):
                require_number(name, value, 0)
        if np.any(np.add(home, gap) > np.multiply(self.alive_at, 1 + 1e-9)) or np.any(np.equal(home, self.alive_at)):
            raise InputError(
                "The time at home now, and before the last readmission, must fit within the time since the first "
                "discharge. Check all three."
            )


def _extremes(numbers: Any) -> list[Any]:
    return [np.min(numbers).item(), np.max(numbers).item()] if np.ndim(numbers) else [numbers]


class FullHistories(NamedTuple):
    """Readmitted patients' histories in full, all (cases,)."""

    readmissions: Floats
    discharged_at: Floats  # the latest discharge, counted from the first
    previous_gap: Floats
    since_discharge: Floats

    @classmethod
    def of(cls, history: History, n_patients: int, patient: Any, shares: Floats) -> "FullHistories":
        """A case for each `patient`. What the history leaves out is put at the quantiles `shares`, (2, cases).

        Those are quantiles as they would be if the readmissions had fallen at random since the first discharge.
        """

        def by_case(numbers: Any) -> Floats:
            return np.broadcast_to(np.asarray(numbers, dtype=float), n_patients)[patient]

        count, now = by_case(history.readmissions), by_case(history.alive_at)
        if history.since_discharge is None:
            room = now - by_case(0 if history.previous_gap is None else history.previous_gap)
            home = room * (1 - shares[0] ** (1 / count))
        else:
            home = by_case(history.since_discharge)
        if history.previous_gap is None:
            share_of_past = np.where(count > 1, 1 - shares[1] ** (1 / np.maximum(count - 1, 1)), 1.0)
            gap = (now - home) * share_of_past
        else:
            gap = by_case(history.previous_gap)
        return cls(count, now - home, gap, home)
