"""A roster, ranked by risk. Everybody stays on it, with a rank or with the reason for having none."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags
from swjm_core.cohort.hospital.census import Status
from swjm_core.display.forecast import available_measures, recorded_outcomes
from swjm_core.display.horizons import duration_text, horizons_ahead, usual_horizon
from swjm_core.errors import InputError, require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.risks import MEASURES
from swjm_core.prediction.estimate import Estimate
from swjm_core.ward.choices import Choices
from swjm_core.ward.columns import usual_carried
from swjm_core.ward.drivers import drivers, is_never_a_reason
from swjm_core.ward.risks import BEYOND, Outlook, outlook
from swjm_core.ward.roster import Roster
from swjm_core.ward.values import Values, append
from swjm_core.words import counted, listed, named

TITLES = {
    "rank": "Rank",
    "call": "To phone",
    "patient": "Patient",
    "row": "Row",
    "status": "Now",
    "discharged": "Went home",
    "readmissions": "Readmissions so far",
    "readmission_risk": "Readmission risk",
    "death_risk": "Death risk",
    "event_free": "Neither",
    "expected_readmissions": "Expected readmissions",
    "readmission_drivers": "What raises readmission risk",
    "death_drivers": "What raises death risk",
    "question": "No forecast",
    "unreadable": "Could not be read",
    "outside_range": "Outside the cohort's range",
    "unknown": "Unknown",
    "remark": "Remark",
}
FLAGS = ["question", "unreadable", "outside_range", "unknown", "remark"]  # the most pressing first


class Standing(IntEnum):
    """The parts of a list, from the top."""

    TO_CHECK = 0  # no forecast, though the risk may be high
    RANKED = 1
    OUTSIDE = 2  # the rules of the model's cohort leave them out
    DIED = 3


@dataclass(frozen=True, eq=False)
class Ranking:
    table: pd.DataFrame  # those of TITLES that the list and the model can give, the `carried` and the `scores`
    standing: np.ndarray  # (patients,) each row's `Standing`
    carried: list[str]
    scores: list[str]
    time: float
    by: str
    notes: tuple[str, ...]

    def part(self, standing: Standing) -> pd.DataFrame:
        return self.table[self.standing == standing]

    def with_calls(self, calls: int | None) -> "Ranking":
        """With a column that marks the first so many ranked patients."""
        if calls is None:
            return self
        ranked = self.standing == Standing.RANKED
        table = self.table.copy()
        table.insert(1, "call", ranked & (ranked.cumsum() <= calls))
        return replace(self, table=table)


def usual_time(estimate: Estimate, call_list: bool) -> float:
    """A call can prevent only what is near, so a call list looks 30 days ahead, or as near to that as is customary."""
    options = horizons_ahead(estimate)
    return min(options) if call_list and estimate.time_unit else usual_horizon(options)


def rank(estimate: Estimate, roster: Roster, values: Values, choices: Choices) -> Ranking:
    """The highest risk first. `choices.calls` bears only on the horizon here: see `Ranking.with_calls`."""
    outcomes = recorded_outcomes(estimate)
    by = require_choice("The outcome to rank by", choices.by or outcomes[0], outcomes)
    time = _checked_time(estimate, choices.time, call_list=bool(choices.calls or roster.period))
    if values.inputs and len(values.absent) == len(values.inputs):
        raise InputError(
            f"The list has none of the model's variables: {listed(values.absent, 30)}. Say which column holds each. "
            f"Its columns are {listed(roster.table.columns, 12)}."
        )
    standing = _standing(roster, choices.everyone)
    found = outlook(estimate, values.frame, roster.histories, time, wanted=standing == Standing.RANKED)
    risk = found.measures[MEASURES.index(f"{by}_risk")]
    unanswered = (standing == Standing.RANKED) & np.isnan(risk)
    standing[unanswered] = np.where(_is_outside(roster), Standing.OUTSIDE, Standing.TO_CHECK)[unanswered]
    found.questions[unanswered & (found.questions == "")] = BEYOND

    who, carried, scores = _who(roster), _carried(roster, values, choices), _scores(roster)
    flags = _flags(roster, values, found, standing)
    identity = who.filter(["patient", "row"])
    parts = identity, carried, who.drop(columns=identity.columns), _figures(estimate, roster, values, found), scores
    table = pd.concat([*parts, flags], axis=1)
    repeats = _repeats(table, values) if roster.history is None else np.zeros(len(table), bool)
    order = np.lexsort([-found.logs[OUTCOMES.index(by)].sum(axis=1), -np.nan_to_num(risk), standing])
    order = order[~repeats[order]]
    table, standing = table.iloc[order].reset_index(drop=True), standing[order]
    table.insert(0, "rank", table[f"{by}_risk"].rank(method="min", ascending=False).astype("Int64"))
    notes = (*_counts(table, standing, repeats), *values.notes(), *_unsaid(values), *roster.notes)
    return Ranking(table, standing, list(carried), list(scores), time, by, notes)


def _checked_time(estimate: Estimate, time: float | None, call_list: bool) -> float:
    if time is None:
        return usual_time(estimate, call_list)
    if not 0 < time <= estimate.reach():
        raise InputError(
            f"The time must be above 0 and at most {duration_text(estimate.reach(), estimate.time_unit)}: "
            "too few of the cohort's patients were followed for longer."
        )
    return time


def _is_outside(roster: Roster) -> Flags:
    """Where the dates cannot be read, nobody can say that the cohort's rules are not met."""
    if "in_cohort" not in (who := roster.who):
        return np.zeros(len(who), bool)
    return (~who["in_cohort"] & (who["status"] != Status.UNREADABLE)).to_numpy(bool)


def _standing(roster: Roster, everyone: bool) -> np.ndarray:
    """Before any forecast."""
    who, standing = roster.who, np.where(_is_outside(roster) & (not everyone), Standing.OUTSIDE, Standing.RANKED)
    if "status" in who:
        standing[who["status"] == Status.DIED] = Standing.DIED
    return standing


def _who(roster: Roster) -> pd.DataFrame:
    who = roster.who.filter(["patient", "row", "status", "discharged"])
    if "status" in who:
        who["status"] = who["status"].map(str).astype("str")
    if "discharged" in who:
        who["discharged"] = who["discharged"].dt.strftime("%Y-%m-%d").fillna("")
    if roster.history is not None:
        who["readmissions"] = roster.history["readmissions"].astype("Int64")
    return who


def carried_columns(roster: Roster, values: Values, choices: Choices) -> list[str]:
    """The chosen columns, or else those that say who and where a patient is and that have no other use."""
    if choices.carry is not None:
        return list(dict.fromkeys(roster.own_row[name].name for name in choices.carry))
    used = {roster.id_column, *(match.column for match in values.matches.values() if match.guessed)}
    return [name for name in usual_carried(roster.own_row.columns) if name not in used]


def _carried(roster: Roster, values: Values, choices: Choices) -> pd.DataFrame:
    """As text, under names that none of the list's own columns has."""
    taken = {*TITLES, "time", "time_unit", "as_of", *_scores(roster)}
    columns = {}
    for name in carried_columns(roster, values, choices):
        column = roster.own_row[name].unmarked or roster.own_row[name]
        cells = pd.Series(column.labels if column.text is None else column.text).astype("str").fillna("")
        columns[f"{name} (in the file)" if name in taken else name] = cells
    return pd.DataFrame(columns, roster.who.index)


def _scores(roster: Roster) -> pd.DataFrame:
    scores = pd.DataFrame(index=roster.who.index) if roster.scores is None else roster.scores
    return scores.rename(columns=lambda name: f"{name} (in the file)" if name in TITLES else name)


def _figures(estimate: Estimate, roster: Roster, values: Values, found: Outlook) -> pd.DataFrame:
    table = pd.DataFrame({name: found.measures[MEASURES.index(name)] for name in available_measures(estimate)})
    readmissions = roster.histories["readmissions"].to_numpy()
    for outcome in recorded_outcomes(estimate):
        logs = found.logs[OUTCOMES.index(outcome)]
        table[f"{outcome}_drivers"] = drivers(values.inputs, values.frame, readmissions, logs)
    return table


def _flags(roster: Roster, values: Values, found: Outlook, standing: np.ndarray) -> pd.DataFrame:
    flags = values.flags()
    flags[standing > Standing.RANKED] = ""  # nothing was made of their values
    remarks = roster.who.get("remark", pd.Series("", roster.who.index)).to_numpy(object, copy=True)
    append(remarks, found.remarks != "", found.remarks[found.remarks != ""].tolist())
    return flags.assign(question=found.questions, remark=remarks)


def _repeats(table: pd.DataFrame, values: Values) -> Flags:
    """Rows that only say again what an earlier one said. An id like TBC or 000 may be anybody's."""
    if "patient" not in table:
        return np.zeros(len(table), bool)
    said = pd.concat([table.drop(columns="row"), values.frame], axis=1, ignore_index=True)
    return (said.duplicated() & table["patient"].str.contains("[1-9]")).to_numpy()


def _counts(table: pd.DataFrame, standing: np.ndarray, repeats: Flags) -> list[str]:
    ranked, ids = table[standing == Standing.RANKED], table.get("patient", pd.Series(dtype="str"))
    counts = {
        "Listed more than once, because their rows differ": ids[ids.duplicated() & ids.str.contains("[1-9]")].nunique(),
        "Less personal, because a value is unknown": (ranked["unknown"] != "").sum(),
        "With a value outside the cohort's range (check it, and its unit)": (ranked["outside_range"] != "").sum(),
    }
    notes = [f"Left out: {counted(repeats.sum(), 'row')} repeating a patient with the same values."] * bool(
        repeats.any()
    )
    return notes + [f"{text}: {counted(count, 'patient')}." for text, count in counts.items() if count]


def _unsaid(values: Values) -> list[str]:
    names = [own.name for own in values.inputs if is_never_a_reason(own.name)]
    return [f"The risks allow for {named(names)}, but that is never given as a reason."] * bool(names)
