"""The result of a validation: every patient's predictions, and the scores and tables that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.display.describe import patient_groups
from swjm_core.display.horizons import duration_text, horizons, usual_horizon
from swjm_core.errors import InputError, require_choice
from swjm_core.evaluation.validation import wording
from swjm_core.evaluation.validation.calibration import calibration_table, count_table, decision_table, risk_groups
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.concordance import concordance
from swjm_core.evaluation.validation.forecasts import MEASURES, Forecasts
from swjm_core.evaluation.validation.metrics import SCORES, score_risks
from swjm_core.evaluation.validation.model_checks import constant_effects, residual_groups
from swjm_core.evaluation.validation.verdict import FLATTERED, SLIGHT_SKILL, Verdict, advice, finding
from swjm_core.models.catalog import OUTCOMES
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import HELD_OUT, Metric, Validated, worst
from swjm_core.words import counted, wrapped

APPARENT = "apparent"
MOST_CARRIED = 0.25  # with more of the patients past the model's follow-up, a time is not scored
CLEAR_GAIN = 0.002  # in mean skill, for the penalised estimate to be recommended


class Asked(NamedTuple):
    """The times that the user named, if any."""

    times: Floats | None
    horizon: float | None

    @property
    def all(self) -> list[float]:
        return ([] if self.times is None else self.times.tolist()) + ([] if self.horizon is None else [self.horizon])


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """In methods, `kind` names an estimate and `sample` the patients; each defaults to the first in `forecasts`."""

    cohort: Cohort
    fit: Fit | None  # None where only a saved model was scored
    estimates: dict[str, Estimate]  # by kind, the default first
    forecasts: dict[tuple[str, str], Forecasts]  # by kind and sample, at `grid`
    grid: Floats  # `times`, and the customary horizons
    times: Floats
    asked: Asked
    folds: Ints | None
    validated_on: str
    remarks: tuple[str, ...]  # those `notes` that hold for any subgroup
    patients: Flags  # those who are scored: all, or a subgroup

    @property
    def kind(self) -> str:
        return next(iter(self.estimates))

    @property
    def sample(self) -> str:
        return next(iter(self.forecasts))[1]

    @property
    def time_unit(self) -> str | None:
        return self.estimates[self.kind].time_unit or self.cohort.time_unit

    @property
    def notes(self) -> tuple[str, ...]:
        rows = self.rows().dropna(subset="brier")
        if not rows["carried"].any():
            return self.remarks
        return (
            *self.remarks,
            f"At late times, the predictions of up to {counted(rows['carried'].max(), 'patient')} run past the model's "
            "follow-up. They keep their last supported risk, which may be too low: leaving them out would bias the "
            "scores.",
        )

    def checks(self, monitor: Monitor | None = None) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        """`constant_effects` and `residual_groups` of the fit. None for an outside cohort."""
        return None if self.fit is None else (constant_effects(self.fit, monitor), residual_groups(self.fit))

    @property
    def scored_on(self) -> str:
        return ("" if self.patients.all() else f"a subgroup of {self.patients.sum():,} among ") + self.validated_on

    @cached_property
    def horizons(self) -> dict[float, str]:
        """The times at which the clinician's page gives risks."""
        model = self.estimates[self.kind]
        return horizons(model.follow_up, model.time_unit)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for every estimate, sample, outcome and time, the customary horizons included."""
        parts = (self._score(*key, outcome, self.grid) for key in self.forecasts for outcome in OUTCOMES)
        return pd.concat(parts, ignore_index=True)

    @property
    def all_metrics(self) -> pd.DataFrame:
        """`metrics` for every estimate and sample."""
        return self.scores[self.scores["time"].isin(self.times)].reset_index(drop=True)

    @property
    def metrics(self) -> pd.DataFrame:
        """A row per outcome and time, for the default estimate on patients it had not seen. See `score_risks`."""
        rows = self.rows()
        return rows[rows["time"].isin(self.times)].reset_index(drop=True)

    def rows(self, kind: str | None = None, sample: str | None = None) -> pd.DataFrame:
        """One estimate's and sample's part of `scores`."""
        kind, sample = self._key(kind, sample)
        return self.scores[(self.scores["estimate"] == kind) & (self.scores["sample"] == sample)]

    @cached_property
    def headline_times(self) -> list[float]:
        """The times that were asked for, and the customary ones."""
        return sorted({*self.horizons, *self.asked.all})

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
                seen, risk = Outcome(self.cohort, outcome, self.patients), self._values(outcome, until, kind, sample)
                row |= concordance(seen, risk, until, self._folds(sample))
            rows.append(row)
        return pd.DataFrame(rows, columns=[*list(rows[0])[:4], "concordance", "concordance_low", "concordance_high"])

    @cached_property
    def skill(self) -> pd.Series:
        """Each estimate's mean skill on unseen patients, over the outcomes and times at which all have one."""
        own = self.all_metrics[self.all_metrics["sample"] == self.sample]
        return own.pivot(index=["outcome", "time"], columns="estimate", values="skill").dropna().mean()

    @property
    def recommended(self) -> str:
        """The default estimate, unless the penalised one predicts better."""
        rival = self.skill.get("penalized", np.nan)
        return "penalized" if rival >= SLIGHT_SKILL and rival > self.skill[self.kind] + CLEAR_GAIN else self.kind

    def verdict(self, kind: str | None = None, time: float | None = None) -> Verdict:
        rows, model = self.rows(kind), self.estimates[kind or self.kind]
        varies = {"readmission": model.alpha.any() or model.beta.any(), "death": model.beta.any()}
        apparent, findings = self.sample == APPARENT, []
        for row in rows[rows["time"] == (self.horizon if time is None else time)].itertuples():
            title = f"{wording.OUTCOME_TITLES[row.outcome]} within {self.time_name(row.time)}"
            groups = partial(self.calibration, row.outcome, row.time, kind)
            findings.append(finding(title, row, groups, varies[row.outcome], apparent))
        return Verdict(findings, FLATTERED if apparent else advice(self.skill, self.kind, self.recommended))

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
        groups = risk_groups(values, self.patients, self._folds(sample)) if np.isfinite(values).all() else []
        if outcome != "count" or not groups:
            return calibration_table(self.cohort, outcome, values, time, groups)
        parts = (count_table(self.cohort, values[:, None], np.array([time]), group) for group in groups)
        return pd.concat(parts, ignore_index=True).drop(columns="time").assign(group=np.arange(len(groups)) + 1)

    def counts(self, kind: str | None = None, sample: str | None = None) -> pd.DataFrame:
        """Predicted and observed readmissions per patient by each time. Empty if only first ones were recorded."""
        expected = np.array([self._values("count", time, kind, sample) for time in self.grid]).T
        return count_table(self.cohort, expected, self.grid, self.patients).dropna(subset="predicted")

    def decision_curve(
        self, outcome: str, time: float, kind: str | None = None, sample: str | None = None
    ) -> pd.DataFrame:
        """The net benefit at each threshold. Empty at a time that cannot be scored."""
        table = decision_table(
            Outcome(self.cohort, outcome, self.patients), self._values(outcome, time, kind, sample), time
        )
        scored = self._score(*self._key(kind, sample), outcome, np.array([time]))["brier"].notna().all()
        return table if scored else table[:0]

    def subgroups(self, by: str) -> dict[str, "Validation"]:
        """The same validation within each level of a covariate, or each third of a continuous one."""
        groups = patient_groups(self.cohort, by)
        members = {str(level): self.patients & (groups == level).to_numpy() for level in groups.cat.categories}
        return {level: replace(self, patients=own) for level, own in members.items() if own.any()}

    def by_subgroup(self, by: str, times: Any = None, kind: str | None = None) -> pd.DataFrame:
        """`metrics` with a `group` and its number of `patients` in front."""
        at = self.times if times is None else np.atleast_1d(times)
        parts = {
            (level, part.patients.sum()): pd.concat(part._score(*self._key(kind, None), name, at) for name in OUTCOMES)
            for level, part in self.subgroups(by).items()
        }
        return pd.concat(parts, names=["group", "patients"]).reset_index([0, 1]).reset_index(drop=True)

    def headlines(self, kind: str | None = None) -> dict[str, Any]:
        """The keywords for `Estimate.scored`. Apparent performance is no validation, and gives none."""
        if self.sample == APPARENT:
            return {}
        rows = self.rows(kind).dropna(subset="brier")
        rows = rows[rows["time"].isin([*self.headline_times, self.horizon])][list(Metric._fields[:9])]
        metrics = tuple(Metric(*row) for row in rows.astype(object).where(rows.notna(), None).to_numpy().tolist())
        verdict = self.verdict(kind)
        grade = worst(own.grade for own in verdict.findings)
        return {"validations": (Validated(self.sample, self.scored_on, str(verdict), grade, metrics),)}

    def scored(self, kind: str | None = None) -> Estimate:
        """The estimate with this validation on its scorecard, ready to save."""
        return self.estimates[self._key(kind, None)[0]].scored(**self.headlines(kind))

    def _key(self, kind: str | None, sample: str | None) -> tuple[str, str]:
        samples = dict.fromkeys(own for _, own in self.forecasts)
        kind = require_choice("The estimate", kind or self.kind, self.estimates)
        return kind, require_choice("The sample", sample or self.sample, samples)

    def _folds(self, sample: str | None) -> Ints | None:
        return self.folds if (sample or self.sample) == HELD_OUT else None

    def _values(self, measure: str, time: float, kind: str | None, sample: str | None) -> Floats:
        """Every patient's prediction, or NaN for all if the model cannot speak for most of them."""
        if not len(column := np.flatnonzero(self.grid == time)):
            raise InputError(f"Time {time} was not validated. Pass it to validate in `times`.")
        which = MEASURES.index(require_choice("outcome", measure, MEASURES))
        own, place = self.forecasts[self._key(kind, sample)], (which, slice(None), column[0])
        values, carried = own.values[place], own.carried[place]
        unknown = carried[self.patients].mean() > MOST_CARRIED or (measure == "count" and self.cohort.first_event_only)
        return np.full_like(values, np.nan) if unknown else values

    def _score(self, kind: str, sample: str, outcome: str, times: Floats) -> pd.DataFrame:
        risks = np.array([self._values(outcome, time, kind, sample) for time in times]).T
        table = score_risks(self.cohort, outcome, risks, times, self._folds(sample), self.patients)
        table[SCORES] = table[SCORES].astype(float)
        table.loc[np.isnan(risks[0]), "note"] = "Beyond the follow-up that supports the model"
        carried = self.forecasts[kind, sample].carried[OUTCOMES.index(outcome)][self.patients].sum(axis=0)
        return table.assign(carried=carried[np.searchsorted(self.grid, times)], estimate=kind, sample=sample)

    def __repr__(self) -> str:
        """The verdict and the main figures."""
        heading, rows = f"{wording.KIND_TITLES[self.kind]} estimate, scored on {self.scored_on}.", self.rows()
        shown = rows[rows["time"].isin(self.asked.all or list(self.horizons))]
        estimates = wording.readable_estimates(self.side_by_side(self.horizon))
        blocks = [
            "\n".join(wrapped([heading, *str(self.verdict()).splitlines()])),
            wording.readable_metrics(shown, self.time_name).to_string(index=False),
            f"Within {self.time_name(self.horizon)}:\n{estimates.to_string(index=False)}",
            "\n".join(wrapped(self.notes, "Note: ")),
        ]
        return "\n\n".join(filter(None, blocks))
