"""The result of a validation: its verdict, and the tables behind it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.display.describe import patient_groups
from swjm_core.display.horizons import duration_text, horizons, usual_horizon
from swjm_core.evaluation.validation import calibration, verdict, wording
from swjm_core.evaluation.validation.card import metric_of, with_verdict
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.concordance import concordance
from swjm_core.evaluation.validation.model_checks import constant_effects, residual_groups
from swjm_core.evaluation.validation.predictions import Predictions
from swjm_core.evaluation.validation.refitting import FORECAST
from swjm_core.evaluation.validation.rivals import RIVAL_COLUMNS, paired_auc, score_as_risk
from swjm_core.evaluation.validation.verdict import Finding, Verdict
from swjm_core.models.catalog import OUTCOMES
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import EVERY, FIRST, LATER, Grade, Metric, Validated
from swjm_core.words import counted, wrapped

APPARENT = "apparent"
CLEAR_GAIN = 0.002  # in mean skill, for another estimate to be recommended over the main one


class Asked(NamedTuple):
    """What the user named, if anything."""

    times: Floats | None
    horizon: float | None
    start: str | None

    @property
    def all(self) -> list[float]:
        return ([] if self.times is None else self.times.tolist()) + ([] if self.horizon is None else [self.horizon])


def clinic_horizons(estimate: Estimate) -> list[float]:
    """Every time at which the clinician's pages give a risk on the day of a discharge."""
    later = estimate.background.later
    reaches = [estimate.follow_up, estimate.reach(), *([later.reliable_follow_up] if later else [])]
    return sorted({time for reach in reaches for time in horizons(reach, estimate.time_unit)})


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Predictions):
    """In methods, `kind` names an estimate and `sample` the patients; each defaults to the first in `forecasts`."""

    fit: Fit | None  # None where only a saved model was scored
    times: Floats
    asked: Asked
    validated_on: str
    remarks: tuple[str, ...]  # those `notes` that hold for any subgroup
    lambda_by_hand: bool = False

    @cached_property
    def apart(self) -> dict[str, "Validation"]:
        """The same validation at first and at later discharges alone. Empty unless it is at every discharge."""
        parts = {only: replace(self, only=only) for only in (FIRST, LATER) if self.start == EVERY}
        return {only: part for only, part in parts.items() if part.chosen.any()}

    @property
    def time_unit(self) -> str | None:
        return self.estimates[self.kind].time_unit or self.cohort.time_unit

    @property
    def notes(self) -> tuple[str, ...]:
        rows = self.rows().dropna(subset="brier").query("carried > 0")
        if rows.empty:
            return self.remarks
        return (
            *self.remarks,
            f"From {self.time_name(rows['time'].min())} on, the predictions for up to "
            f"{counted(rows['carried'].max(), 'discharge')} run past the model's follow-up. They keep their last "
            "supported risk, which may be too low: leaving them out would bias the scores.",
        )

    def checks(self, monitor: Monitor | None = None) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        """`constant_effects` and `residual_groups` of the fit. None for an outside cohort."""
        return None if self.fit is None else (constant_effects(self.fit, monitor), residual_groups(self.fit))

    def scored_on(self, kind: str | None = None) -> str:
        """The patients and their discharges, in words."""
        subgroup = "" if self.patients.all() else f"a subgroup of {self.patients.sum():,} among "
        count = f"{self.chosen.sum():,}"
        when = {EVERY: f"{count} first and later discharges", FIRST: "the first discharge"}
        text = f"{subgroup}{self.validated_on}, from {when.get(self.start, f'{count} discharges after a readmission')}"
        if self.lambda_by_hand and (kind or self.kind) != FORECAST:
            return f"{text}, at a lambda chosen by hand on all of them, which may flatter the model"
        return text

    @cached_property
    def horizons(self) -> dict[float, str]:
        """The customary times within the model's follow-up, with their names."""
        model = self.estimates[self.kind]
        return horizons(model.follow_up, model.time_unit)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for every estimate, sample, outcome and time, the customary horizons included."""
        return pd.concat((self.rows(*key) for key in self.forecasts), ignore_index=True)

    @property
    def all_metrics(self) -> pd.DataFrame:
        """`metrics` for every estimate and sample."""
        return self.scores[self.scores["time"].isin(self.times)].reset_index(drop=True)

    @property
    def metrics(self) -> pd.DataFrame:
        """A row per outcome and time, for the main estimate on patients it had not seen. See `score_risks`."""
        rows = self.rows()
        return rows[rows["time"].isin(self.times)].reset_index(drop=True)

    @cached_property
    def verdict_times(self) -> list[float]:
        """The times that were asked for, and the customary ones. Each has a verdict of its own on the scorecard."""
        return sorted({*clinic_horizons(self.estimates[self.kind]), *self.asked.all, self.horizon})

    @cached_property
    def horizon(self) -> float:
        """The time of the verdict: of those that can be scored best, the nearest to the usual one."""
        if self.asked.horizon is not None:
            return float(self.asked.horizon)
        ranked = self.rows().groupby("time")["auc"].count()
        wanted = ranked[self.asked.all or list(self.horizons)]
        wanted = wanted if wanted.any() or self.asked.all else ranked
        best = wanted.index[wanted == wanted.max()].to_numpy()
        return float(best[np.abs(best - usual_horizon(self.horizons)).argmin()])

    @cached_property
    def concordance(self) -> pd.DataFrame:
        """A row per estimate, sample and outcome, up to the last of `times` that has an AUC."""
        rows = []
        for (kind, sample, outcome), own in self.all_metrics.groupby(["estimate", "sample", "outcome"], sort=False):
            row = {
                "estimate": kind,
                "sample": sample,
                "outcome": outcome,
                "until": own["time"][own["auc"].notna()].max(),
            }
            if np.isfinite(until := row["until"]):
                seen, risk = self._seen(outcome), self._values(outcome, until, kind, sample)
                row |= concordance(seen, risk, until, self._folds(sample))
            rows.append(row)
        return pd.DataFrame(rows, columns=[*list(rows[0])[:4], "concordance", "concordance_low", "concordance_high"])

    @cached_property
    def skill(self) -> pd.Series:
        """Each estimate's mean skill on unseen patients, over the outcomes and times at which all have one."""
        own = pd.concat(self.rows(kind) for kind in self.estimates)
        own = own[own["time"].isin(self.times)]
        return (
            own.pivot(index=["outcome", "time"], columns="estimate", values="skill")
            .dropna()
            .mean()[list(self.estimates)]
        )

    @property
    def recommended(self) -> str:
        """The main estimate, unless another predicts better."""
        bar = max(verdict.SLIGHT_SKILL, self.skill[self.kind] + CLEAR_GAIN)
        return str(self.skill.idxmax()) if self.skill.max() > bar else self.kind

    def verdict(self, kind: str | None = None, time: float | None = None) -> Verdict:
        """At `time`, or else at the `horizon`."""
        time = self.horizon if time is None else time
        findings = [self.finding(outcome, time, kind) for outcome in OUTCOMES]
        if self.sample == APPARENT:
            return Verdict(findings, verdict.FLATTERED)
        return Verdict(findings, verdict.advice(self.skill, self.kind, self.recommended))

    def finding(self, outcome: str, time: float, kind: str | None = None) -> Finding:
        """One outcome's part of the verdict."""
        if (key := (outcome, time, self._key(kind, None)[0])) not in self._findings:
            self._findings[key] = self._judge(*key)
        return self._findings[key]

    def _judge(self, outcome: str, time: float, kind: str) -> Finding:
        title = f"{wording.OUTCOME_TITLES[outcome]} within {self.time_name(time)}"
        coefficients = self.estimates[kind].coefficients[OUTCOMES.index(outcome) :]
        varies = bool(coefficients.any()) or self.start != FIRST  # death competes with readmission; a history counts
        row, groups = self._row(outcome, time, kind), partial(self.calibration, outcome, time, kind)
        found = Finding(title, *verdict.judge(row, groups, varies))
        for only, part in self.apart.items():
            found = verdict.with_part(found, only, part.finding(outcome, time, kind), part._row(outcome, time, kind))
        return found._replace(grade=Grade.UNKNOWN) if self.sample == APPARENT else found

    def time_name(self, time: float) -> str:
        if self.estimates[self.kind].time_unit and time in self.horizons:
            return self.horizons[time]
        return duration_text(time, self.time_unit)

    def side_by_side(self, time: float) -> pd.DataFrame:
        """Every estimate's and sample's scores at one time, with their concordance."""
        return self.scores[self.scores["time"] == time].merge(self.concordance)

    def calibration(
        self, outcome: str, time: float, kind: str | None = None, sample: str | None = None
    ) -> pd.DataFrame:
        """Predicted and observed risk in each risk group; or, for the outcome "count", readmissions per patient."""
        values = self._values(outcome, time, kind, sample)
        follow_up, owners = self.starts.follow_up, self.starts.patient
        groups = calibration.risk_groups(values, self.chosen, self._folds(sample)) if np.isfinite(values).all() else []
        if outcome != "count" or not groups:
            return calibration.calibration_table(follow_up, outcome, values, time, groups, owners)
        parts = (calibration.count_table(follow_up, values[:, None], np.array([time]), own, owners) for own in groups)
        return pd.concat(parts, ignore_index=True).drop(columns="time").assign(group=np.arange(len(groups)) + 1)

    def counts(self, kind: str | None = None, sample: str | None = None) -> pd.DataFrame:
        """Predicted and observed readmissions per patient by each time. Empty if only first ones were recorded."""
        expected = np.array([self._values("count", time, kind, sample) for time in self.grid]).T
        table = calibration.count_table(self.starts.follow_up, expected, self.grid, self.chosen, self.starts.patient)
        return table.dropna(subset="predicted")

    def decision_curve(
        self, outcome: str, time: float, kind: str | None = None, sample: str | None = None
    ) -> pd.DataFrame:
        """The net benefit at each threshold, with a column "score NAME" for each existing score.

        It is empty at a time that cannot be scored.
        """
        seen = self._seen(outcome)
        table = calibration.decision_table(seen, self._values(outcome, time, kind, sample), time)
        if np.isnan(self._row(outcome, time, kind, sample).brier):
            return table[:0]
        for name, score in self._existing.items():
            risk = score_as_risk(seen.at(time), score, self._calibrating_folds)
            table[f"score {name}"] = calibration.decision_table(seen, risk, time)["model"]
        return table

    def caught(self, outcome: str, time: float, kind: str | None = None) -> pd.DataFrame:
        """The share of the events `caught` by each share of the discharges `called`. Empty where there is no AUC."""
        if np.isnan(self._row(outcome, time, kind).auc):
            return pd.DataFrame(columns=["called", "caught"])
        risk = self._values(outcome, time, kind, None)
        return calibration.caught_table(self._seen(outcome).at(time), risk, self.chosen, self._folds(None))

    def versus(self, times: Any = None, kind: str | None = None) -> pd.DataFrame:
        """A row per existing score, outcome and time, on the discharges that have the score. See `paired_auc`."""
        rows = []
        for name, score in self._existing.items():
            for outcome in OUTCOMES:
                seen = Outcome(self.starts.follow_up, outcome, self.chosen & np.isfinite(score), self.starts.patient)
                for time in self._times(times):
                    if np.isfinite(self._row(outcome, time, kind).auc):
                        risk = self._values(outcome, time, kind, None)
                        paired = paired_auc(seen, time, risk, name, score, self._folds(None))
                        rows += [paired | {"outcome": outcome, "time": time}] * bool(paired)
        return pd.DataFrame(rows, columns=RIVAL_COLUMNS)

    def by_discharge(self, times: Any = None, kind: str | None = None) -> pd.DataFrame:
        """`metrics` at every discharge and at first and later ones apart, with their `start`, number and `grade`."""
        rows = []
        for start, part in ({self.start: self} | self.apart).items():
            for outcome, time in product(OUTCOMES, self._times(times)):
                about = {
                    "start": start,
                    "discharges": part.chosen.sum(),
                    "grade": part.finding(outcome, time, kind).grade,
                }
                rows.append(about | part._row(outcome, time, kind).to_dict())
        return pd.DataFrame(rows)

    def subgroups(self, by: str) -> dict[str, "Validation"]:
        """The same validation within each level of a covariate, or each third of a continuous one."""
        groups = patient_groups(self.cohort, by)
        members = {str(level): self.patients & (groups == level).to_numpy() for level in groups.cat.categories}
        return {level: replace(self, patients=own) for level, own in members.items() if own.any()}

    def by_subgroup(self, by: str, times: Any = None, kind: str | None = None) -> pd.DataFrame:
        """`metrics` with a `group` and its number of `patients` in front."""
        at = self._times(times)
        parts = {
            (level, part.patients.sum()): pd.concat(part._score(*self._key(kind, None), name, at) for name in OUTCOMES)
            for level, part in self.subgroups(by).items()
        }
        return pd.concat(parts, names=["group", "patients"]).reset_index([0, 1]).reset_index(drop=True)

    def card(self, kind: str | None = None) -> Validated | None:
        """This validation for a scorecard. Apparent performance is no validation, and gives None."""
        if self.sample == APPARENT:
            return None
        if self.only:
            return replace(self, only=None).card(kind)
        rows = self.patients[self.cohort.patient]
        counts = tuple(
            int(own.sum()) for own in (self.patients, self.cohort.readmission[rows], self.cohort.death[rows])
        )
        metrics = tuple(metric for part in (self, *self.apart.values()) for metric in part._kept_metrics(kind))
        card = Validated(self.sample, self.scored_on(kind), metrics=metrics, start=self.start, counts=counts)
        return with_verdict(card, self.verdict(kind))

    def _kept_metrics(self, kind: str | None) -> Iterator[Metric]:
        rivals = self.versus(self.verdict_times, kind)
        for outcome, time in product(OUTCOMES, self.verdict_times):
            finding, caught = self.finding(outcome, time, kind), self.caught(outcome, time, kind)
            yield metric_of(self._row(outcome, time, kind), self.start, finding, caught, rivals)

    def scored(self, kind: str | None = None) -> Estimate:
        """The estimate with this validation beside any others on its scorecard, ready to save."""
        estimate, card = self.estimates[self._key(kind, None)[0]], self.card(kind)
        return estimate.scored(validations=estimate.scorecard.beside(card)) if card else estimate

    def _times(self, times: Any) -> Floats:
        return self.times if times is None else np.atleast_1d(times)

    @cached_property
    def _findings(self) -> dict[tuple[str, float, str], Finding]:
        """Those that have been asked for."""
        return {}

    def __repr__(self) -> str:
        """The verdict and the main figures."""
        heading, rows = f"{wording.KIND_TITLES[self.kind]} estimate, scored on {self.scored_on()}.", self.rows()
        shown = rows[rows["time"].isin(self.asked.all or list(self.horizons))]
        tables = [wording.readable_estimates(self.side_by_side(self.horizon))]
        if self.apart:
            tables.append(wording.readable_discharges(self.by_discharge(self.horizon)))
        if len(rivals := self.versus(self.horizon)):
            tables.append(wording.readable_rivals(rivals))
        blocks = [
            "\n".join(wrapped([heading, *str(self.verdict()).splitlines()])),
            wording.readable_metrics(shown, self.time_name).to_string(index=False),
            f"Within {self.time_name(self.horizon)}:",
            *(table.to_string(index=False) for table in tables),
            "\n".join(wrapped(self.notes, "Note: ")),
        ]
        return "\n\n".join(filter(None, blocks))
