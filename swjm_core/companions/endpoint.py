"""Each patient's time to one event, from a cohort or a plain table: what the standard methods take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, firsts, lasts
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.fields import read_outcome, read_times
from swjm_core.cohort.observed import observed_risks
from swjm_core.companions.frames import PlainTable, Terms, chosen_variables
from swjm_core.companions.spells import Spells
from swjm_core.errors import InputError, require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.checks import levels_without_events
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.options import names
from swjm_core.tables.spelling import label
from swjm_core.tables.table import Source
from swjm_core.terms.encoding import encoding_of
from swjm_core.terms.inputs import Category
from swjm_core.words import counted, listed

Data: TypeAlias = Cohort | Source | Mapping[str, Any]
RUNAWAY = 0.01  # at a finite maximum, one more Newton step moves no patient's linear predictor this far


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One event's follow-up, and the terms that may explain it."""

    name: str  # of the event
    spells: Spells
    terms: Terms  # a row per patient
    notes: tuple[str, ...] = ()

    @property
    def n_patients(self) -> int:
        return len(self.spells.ids)

    @property
    def n_events(self) -> int:
        return int(self.spells.event.sum())

    def subset(self, keep: Flags) -> "Endpoint":
        """These patients, encoded and scaled afresh. A term that no longer varies stays, as zeros."""
        spells = self.spells.subset(keep)
        return Endpoint(self.name, spells, _terms(spells))

    def observed(self, times: Floats, patients: Flags | None = None) -> pd.DataFrame:
        """The `risk` of the event by each time (Kaplan-Meier, or Aalen-Johansen if one competes), and `at_risk`."""
        risks = observed_risks(self.spells.as_cohort(), times, patients)
        return pd.DataFrame({"risk": risks["readmission_risk"], "at_risk": risks["at_risk"]})

    def require_estimable(self, repair: str) -> None:
        """Refuse terms that cannot all be estimated without a penalty."""
        if (size := len(self.terms.encoding.terms)) >= self.n_events:
            raise InputError(
                f"{counted(size, 'term')} cannot be estimated from {counted(self.n_events, 'event')}. {repair}"
            )
        self.terms.checked(independent=True)

    def runaway(self, step: Floats, shift: float = 0.0) -> tuple[Flags, list[str]]:
        """The terms without a finite estimate, and a warning on them, from one more Newton step at the solution."""
        z = self.terms.z
        if (reach := np.abs(z @ step + shift).max()) < RUNAWAY:
            return np.zeros(len(step), bool), []
        lost = np.abs(step) * np.ptp(z, axis=0) > 1e-3 * reach
        cohort = self.spells.as_cohort()
        eventless = levels_without_events(cohort, "jfm", encoding_of(cohort))
        empty = [level.label for level in eventless if level.outcome == 0]
        cause = f"No event occurred where {listed(empty, quote='')}" if empty else "The events are perfectly separated"
        return lost, [
            f"{cause}, so {listed(np.array(self.terms.encoding.terms)[lost])} can have no finite estimate. The other "
            "estimates stand. Merge that group with another, or leave the variable out."
        ]


def _terms(spells: Spells) -> Terms:
    cohort = spells.as_cohort()
    return Terms(cohort.baseline, encoding_of(cohort))


def from_cohort(cohort: Cohort, outcome: Any, covariates: Sequence[str] | None, competing: bool) -> Endpoint:
    """Time to death or to first readmission. If the two are `competing`, follow-up ends at whichever comes first."""
    require_choice("For a cohort, the outcome", outcome, OUTCOMES)
    rows = np.flatnonzero(cohort.not_yet_readmitted | (outcome == "death" and not competing))
    patient, start, stop = cohort.patient[rows], cohort.start[rows], cohort.stop[rows]
    opens = firsts(patient) | (start > np.roll(stop, 1))
    ends = rows[lasts(np.cumsum(opens))]
    readmitted = cohort.readmission[ends]
    died = cohort.death[ends] & ~(readmitted & competing)
    event, other = (readmitted, died) if outcome == "readmission" else (died, readmitted)
    name = "first readmission" if outcome == "readmission" else "death" + " before any readmission" * competing
    if not event.any():
        raise InputError(f"These data hold no {name}, so there are no events to model. Choose the other outcome.")
    baseline, notes = _baseline(cohort, covariates)
    spells = Spells(
        ids=cohort.ids,
        patient=patient[opens],
        start=start[opens],
        stop=cohort.stop[ends],
        event=event,
        competing=other & competing,
        pooled=cohort.pooled,
        covariates=baseline.iloc[patient[opens]].reset_index(drop=True),
        references={own: level for own, level in cohort.references.items() if level in set(baseline.get(own, ()))},
    )
    return Endpoint(name, spells, _terms(spells).checked(), tuple(notes))


def _baseline(cohort: Cohort, covariates: Sequence[str] | None) -> tuple[pd.DataFrame, list[str]]:
    """Each patient's first values. A variable that starts the same for all is left out, unless it was asked for."""
    encoding = encoding_of(cohort)
    wanted = encoding.names if covariates is None else names("covariates", covariates)
    frame, notes = cohort.baseline[chosen_variables(encoding, wanted) if wanted else []], list(cohort.caveats)
    if covariates is None and (constant := [name for name in frame if frame[name].nunique() < 2]):
        frame = frame.drop(columns=constant)
        notes.append(f"Left out, as all patients start with the same value: {listed(constant)}.")
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].astype("category").cat.remove_unused_categories()
    if changing := [name for name in frame if name in cohort.changing]:
        notes.append(f"Each patient's first value is used for what changes during follow-up: {listed(changing)}.")
    return frame, notes


def from_table(
    source: Any, time: Any, event: Any, covariates: Any, entry: Any = None, codes: tuple[Any, Any, Any] | None = None
) -> Endpoint:
    """A row per patient. `event` is yes/no, unless `codes` gives those of the cause, censoring and competing events."""
    table = PlainTable(source)
    ends, status = table.column("time", time), table.column("event", event)
    if covariates is None:
        raise InputError("Name the covariates, as in covariates=['age', 'ward'], or give [] for none.")
    taken = [ends.name, status.name] + ([] if entry is None else [table.column("entry", entry).name])
    stop = read_times(table, ends.name)
    start = np.zeros(len(stop)) if entry is None else read_times(table, taken[2])
    table.problem(
        (stop <= start) & ((start > 0) | (codes is None)),
        lambda at: f"'{ends.name}' is {ends.cell(at)}, but must be above {label(start[at])}",
        "Correct the row, or leave it out.",
    )
    table.problem(status.missing, lambda at: f"'{status.name}' is {status.cell(at) or 'empty'}", "Give a known code.")
    target, other = _coded(table, status, *codes) if codes else (_yes_no(table, status), np.zeros(len(stop), bool))
    terms = table.terms(covariates, taken)
    if not target.any():
        raise InputError(f"Column '{status.name}' holds no events, so there is nothing to model. Check its codes.")
    pooled = {own.name: own.pooled for own in terms.encoding.inputs if isinstance(own, Category)}
    stop = np.maximum(stop, np.finfo(float).tiny)  # an event at time 0 counts
    spells = Spells(table.ids, table.patient, start, stop, target, other, terms.covariates, {}, pooled)
    return Endpoint(f"{status.name} = {label(codes[0])}" if codes else status.name, spells, terms, tuple(table.notes))


def _yes_no(table: PlainTable, status: Column) -> Flags:
    known = np.isin(status.values, (0, 1)) if status.kind == NUMBER else np.zeros(len(status.values), bool)
    table.problem(
        ~known & ~status.missing,
        lambda at: f"'{status.name}' has the unknown code {status.cell(at)}",
        "Use 1 for an event and 0 for censoring.",
    )
    table.check()
    return status.values == 1


def _coded(table: PlainTable, status: Column, cause: Any, censored: Any, competing: Any) -> tuple[Flags, Flags]:
    """With `competing` not given, one further whole number is the competing event. Words are never guessed at."""
    table.check()

    def rows(wanted: Any) -> Flags:
        kept = len(table.notes)
        found = read_outcome(table, (status.name, [label(code) for code in np.ravel(np.array(wanted, object))]), "")
        del table.notes[kept:]
        return found

    target, ended, present = rows(cause), rows(censored), listed(status.labels.categories)
    if not target.any():
        raise InputError(f"Column '{status.name}' holds no events of the cause {cause!r}. Its codes are {present}.")
    other = ~target & ~ended if competing is None else rows(competing)
    if (target & (ended | other) | ended & other).any():
        raise InputError(f"In '{status.name}', the cause, censoring and competing events each need their own code.")
    rest = status.labels[other].unique()
    if competing is None and len(rest) == 1 and (rest[0].isdigit() or (ended.any() and status.kind != NUMBER)):
        table.note(other, f"In '{status.name}', {rest[0]} is the competing event ({counted(other.sum(), 'row')}).")
    elif len(unknown := rest if competing is None else status.labels[~(target | ended | other)].unique()):
        raise InputError(
            f"Column '{status.name}' has codes of unknown meaning: {listed(unknown)}. Correct them, or say which "
            "codes are `censored` and which are `competing`."
        )
    return target, other


def refuse_columns(**arguments: Any) -> None:
    """A cohort knows its own times and outcomes."""
    if given := [name for name, value in arguments.items() if value is not None]:
        raise InputError(f"`{given[0]}` is for a plain table. A cohort has its own, so leave it out.")
