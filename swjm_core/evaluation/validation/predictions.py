"""The predictions that a validation made, and their scores among the chosen discharges."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_choice
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.forecasts import MEASURES, MOST_CARRIED, Forecasts
from swjm_core.evaluation.validation.metrics import OUTER_FOLDS, SCORES, outer_folds, score_risks
from swjm_core.evaluation.validation.starts import Starts
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.scorecard import HELD_OUT


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """What `Validation` builds its tables from."""

    starts: Starts
    estimates: dict[str, Estimate]  # by kind, the main one first
    forecasts: dict[tuple[str, str], Forecasts]  # by kind and sample, for `starts` at `grid`
    grid: Floats  # the times that were asked for, and the customary horizons
    folds: Ints | None  # (patients,)
    patients: Flags  # those who are scored: all, or a subgroup
    only: str | None = field(default=None, kw_only=True)  # FIRST or LATER, in a part of one at every discharge

    @property
    def cohort(self) -> Cohort:
        return self.starts.cohort

    @property
    def kind(self) -> str:
        return next(iter(self.estimates))

    @property
    def sample(self) -> str:
        return next(iter(self.forecasts))[1]

    @property
    def start(self) -> str:
        """The discharges that are scored: EVERY, FIRST or LATER."""
        return self.only or self.starts.start

    @cached_property
    def chosen(self) -> Flags:
        """Which of `starts` are scored."""
        return self.starts.among(self.patients, self.start)

    def rows(self, kind: str | None = None, sample: str | None = None) -> pd.DataFrame:
        """One estimate's and sample's scores, a row per outcome and time of the `grid`."""
        if (key := self._key(kind, sample)) not in self._tables:
            parts = (self._score(*key, outcome, self.grid) for outcome in OUTCOMES)
            self._tables[key] = pd.concat(parts, ignore_index=True)
        return self._tables[key].copy()

    def _key(self, kind: str | None, sample: str | None) -> tuple[str, str]:
        samples = dict.fromkeys(own for _, own in self.forecasts)
        if (kind := kind or self.kind) not in self.estimates:
            raise InputError(f"The estimate {kind!r} was not validated. Pass it to validate in `estimates`.")
        return kind, require_choice("The sample", sample or self.sample, samples)

    def _column(self, time: float) -> int:
        if not len(columns := np.flatnonzero(self.grid == time)):
            raise InputError(f"Time {time} was not validated. Pass it to validate in `times`.")
        return int(columns[0])

    def _row(self, outcome: str, time: float, kind: str | None, sample: str | None = None) -> Any:
        place = OUTCOMES.index(require_choice("outcome", outcome, OUTCOMES)) * len(self.grid) + self._column(time)
        return self.rows(kind, sample).iloc[place]

    @cached_property
    def _tables(self) -> dict[tuple[str, str], pd.DataFrame]:
        """The `rows` that have been asked for."""
        return {}

    def _seen(self, outcome: str) -> Outcome:
        return self._outcomes[require_choice("outcome", outcome, OUTCOMES)]

    @cached_property
    def _outcomes(self) -> dict[str, Outcome]:
        return {name: Outcome(self.starts.follow_up, name, self.chosen, self.starts.patient) for name in OUTCOMES}

    def _folds(self, sample: str | None) -> Ints | None:
        """(discharges,), where they were held out."""
        held_out = self.folds is not None and (sample or self.sample) == HELD_OUT
        return self._calibrating_folds if held_out else None

    @cached_property
    def _calibrating_folds(self) -> Ints:
        """(discharges,). An outside cohort has no folds of the model's, so an existing score gets its own."""
        folds = outer_folds(self.cohort, OUTER_FOLDS) if self.folds is None else self.folds
        return folds[self.starts.patient]

    @cached_property
    def _existing(self) -> dict[str, Floats]:
        """Each existing score at each of `starts`, NaN where it is not known."""
        columns = self.cohort.scores.items()
        scores = {str(name): own.to_numpy(float, na_value=np.nan)[self.starts.row] for name, own in columns}
        return {name: score for name, score in scores.items() if np.isfinite(score[self.chosen]).any()}

    def _values(self, measure: str, time: float, kind: str | None, sample: str | None) -> Floats:
        """The prediction at each of `starts`, or NaN for all if the model cannot speak for most of them."""
        which = MEASURES.index(require_choice("outcome", measure, MEASURES))
        own, place = self.forecasts[self._key(kind, sample)], (which, slice(None), self._column(time))
        values, carried = own.values[place], own.carried[place]
        unknown = carried[self.chosen].mean() > MOST_CARRIED or (measure == "count" and self.cohort.first_event_only)
        return np.full_like(values, np.nan) if unknown else values

    def _score(self, kind: str, sample: str, outcome: str, times: Floats) -> pd.DataFrame:
        risks, starts = np.array([self._values(outcome, time, kind, sample) for time in times]).T, self.starts
        table = score_risks(starts.follow_up, outcome, risks, times, self._folds(sample), self.chosen, starts.patient)
        table[SCORES] = table[SCORES].astype(float)
        table.loc[np.isnan(risks[0]), "note"] = "Beyond the follow-up that supports the model"
        carried = self.forecasts[kind, sample].carried[OUTCOMES.index(outcome)][self.chosen].sum(axis=0)
        return table.assign(carried=carried[np.searchsorted(self.grid, times)], estimate=kind, sample=sample)
