"""From a file or a DataFrame to a cohort: read, follow the layout, then add the covariates."""

from collections.abc import Sequence
from copy import copy
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import firsts
from swjm_core.cohort import covariates as rules
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.flow import Flow
from swjm_core.cohort.join import join_patients
from swjm_core.cohort.kinds import PARTS, Admissions, Events, Intervals, Layout, Patients, column_of
from swjm_core.cohort.layouts.admissions import from_admissions
from swjm_core.cohort.layouts.elapsed import from_events, from_intervals, from_patients
from swjm_core.cohort.layouts.propose import propose, propose_id, stated_unit
from swjm_core.cohort.options import Options
from swjm_core.cohort.records import Records
from swjm_core.cohort.screening import screen, switched_off_notes
from swjm_core.cohort.spans import Spans, Timeline
from swjm_core.errors import InputError
from swjm_core.tables.column import Column
from swjm_core.tables.limits import require_within
from swjm_core.tables.notes import Note
from swjm_core.tables.options import names
from swjm_core.tables.spelling import fold
from swjm_core.tables.table import Source, Table, read_table
from swjm_core.words import counted, listed

BUILDERS: dict[type, Any] = {
    Intervals: from_intervals,
    Events: from_events,
    Patients: from_patients,
    Admissions: from_admissions,
}
EXPECTED_REPEATS = 10  # with none seen where so many are expected, repeats were not recorded


def load_cohort(
    source: Source,
    layout: Layout | None = None,
    covariates: Sequence[str] | None = None,
    *,
    patients: Source | None = None,
    **options: Any,
) -> Cohort:
    """A checked cohort from a path or a DataFrame. The layout and the covariates are proposed when not given.

    `patients` is a second table with a row for each patient. `options` are the fields of `Options`: sheet, encoding,
    separator, header_row, decimal, day_first, missing_marks, patients_sheet, patients_id, time_unit, categorical,
    numeric, references, missing, rare_level and first_event_only.
    """
    known = [option.name for option in fields(Options)]
    if unknown := set(options) - set(known):
        raise InputError(f"There is no option {listed(sorted(unknown))}. The options are: {', '.join(known)}.")
    if layout is not None and type(layout) not in BUILDERS:
        raise InputError("The layout must be an Intervals, Events, Patients or Admissions, with its columns named.")
    choices = Options(**options)
    table = read_tables(source, patients, layout.id if layout else None, choices)
    if layout is None:
        proposal = propose(table)
        layout = proposal.layout(table)
        table = table if proposal.conventional else with_mapping_note(table, layout)
    return assemble(follow(table, layout), covariates, choices)


def read_tables(source: Source, patients: Source | None, id_column: str | None, options: Options) -> Table:
    """The main table, joined to the patient table if there is one: a second file, or another sheet of the first."""
    table = read_table(source, **options.reading())
    if patients is None and options.patients_sheet is None:
        return table
    second = read_patients(source if patients is None else patients, options)
    return joined(table, id_column, second, options)


def read_patients(source: Source, options: Options) -> Table:
    """The patient table. Only its own cells, or the user, settle how it is read."""
    return read_table(
        source, **options.reading() | {"sheet": options.patients_sheet, "header_row": None, "separator": None}
    )


def joined(table: Table, id_column: str | None, patients: Table, options: Options) -> Table:
    if (id_column := id_column or propose_id(table)) is None:
        raise InputError("Say which column holds the patient id, so that the patient table can be joined.")
    key = options.patients_id or (id_column if patients.find(id_column) else propose_id(patients))
    return join_patients(table, id_column, patients, key)


def with_mapping_note(table: Table, layout: Layout) -> Table:
    """The table with a note on the columns that were proposed, for a user who has not seen them."""
    given = {part: value for part, value in layout.given().items() if part in PARTS}
    parts = ", ".join(f"{PARTS[part].lower()} '{column_of(value)}'" for part, value in given.items())
    return replace(table, notes=(*table.notes, Note(f"Read in the {type(layout).__name__} layout: {parts}.")))


def follow(table: Table, layout: Layout) -> Timeline:
    """Each patient's checked follow-up, and the columns that are left to be covariates."""
    used = {table[name].name for name in layout.columns()}
    if isinstance(layout, Admissions) and layout.planned is not None:
        used.discard(table[column_of(layout.planned)].name)
    timeline = BUILDERS[type(layout)](Records(table, layout.id), layout)
    _require_patients(timeline.records, timeline.spans)
    candidates = {name: column for name, column in table.columns.items() if name not in used} | timeline.candidates
    unit = timeline.time_unit
    return replace(timeline, candidates=candidates, dated=unit is not None, time_unit=unit or stated_unit(layout))


def assemble(timeline: Timeline, covariates: Sequence[str] | None, options: Options) -> Cohort:
    """The cohort with these covariates, or with all that pass screening."""
    records = copy(timeline.records)
    records.notes, records.excluded = list(records.notes), dict(records.excluded)
    if timeline.dated and options.time_unit not in (None, "days"):
        raise InputError(f"Time between dates is counted in days, not {options.time_unit}. Leave the time unit out.")
    chosen = {column.name: column for column in _chosen(timeline, records, covariates, options)}
    values = {
        name: rules.at_spans(timeline, records, rules.typed(records, column, options))
        for name, column in chosen.items()
    }
    spans = timeline.spans
    if options.missing == "drop":
        spans, values = _complete_patients(records, spans, values)
    if timeline.applies_backward and values:
        changed = rules.changes_within(spans, values.values())
        text = "Covariates change on {rows}. Each row's values apply to the time leading up to it, so they must have "
        records.note(spans.source[changed], text + "been known at the patient's previous row.", review=True)
    pooled = {}
    for name in values:
        values[name] = rules.fill(records, spans, name, values[name])
        if isinstance(values[name], pd.Categorical):
            values[name], pooled[name] = rules.pool(records, spans, name, values[name], options)
    _check_terms(values, len(spans.stop))
    spans, first_event_only = _first_event_rule(records, spans, timeline.first_event_only or options.first_event_only)
    first = firsts(spans.patient)
    return Cohort(
        records.ids.take(spans.patient[np.flatnonzero(first)]),
        np.cumsum(first) - 1,
        *spans[2:],
        pd.DataFrame(values, index=pd.RangeIndex(len(first)), copy=False),
        first_event_only=first_event_only,
        time_unit=options.time_unit or timeline.time_unit,
        references=_references(values, options),
        notes=tuple(records.notes),
        pooled={name: levels for name, levels in pooled.items() if levels},
        flow=Flow(len(records.ids), tuple((reason, len(who)) for reason, who in records.excluded.items())),
    )


def _chosen(timeline: Timeline, records: Records, covariates: Any, options: Options) -> list[Column]:
    candidates = Table(timeline.candidates, records.table.rows)
    wanted = () if covariates is None else names("covariates", covariates)
    for name in (*wanted, *options.categorical, *options.numeric, *options.references):
        if not candidates.find(name):
            why = "has a part in the layout" if records.table.find(name) else "is not in the table"
            raise InputError(f"Column '{name}' {why}. Choose covariates from: {listed(timeline.candidates, 30)}.")
    if covariates is not None:
        return list({candidates[name].name: candidates[name] for name in wanted}.values())
    off = screen(timeline)
    records.notes += switched_off_notes(off)
    return [column for name, column in timeline.candidates.items() if name not in off]


def _check_terms(values: dict[str, Any], rows: int) -> None:
    levels = {name: cells.categories for name, cells in values.items() if isinstance(cells, pd.Categorical)}
    terms = len(values) + sum(len(own) - 2 for own in levels.values())
    require_within("terms", terms, "The model")
    require_within("cells", terms * rows, "With its categories expanded, the table")
    for name, own in levels.items():
        if clash := next((term for level in own if (term := f"{name}={level}") in values), None):
            raise InputError(f"Column '{clash}' has the name of a level of '{name}'. Rename it, or switch one off.")


def _complete_patients(records: Records, spans: Spans, values: dict[str, Any]) -> tuple[Spans, dict[str, Any]]:
    lacking = np.zeros(len(spans.stop), bool)
    for cells in values.values():
        lacking |= pd.isna(cells)
    records.exclude(spans.source[lacking], "a covariate is missing")
    keep = ~np.isin(spans.patient, spans.patient[lacking])
    _require_patients(records, spans.take(keep))
    return spans.take(keep), {name: cells[keep] for name, cells in values.items()}


def _require_patients(records: Records, spans: Spans) -> None:
    if not len(spans.stop):
        reasons = "; ".join(f"{reason} ({counted(len(who), 'patient')})" for reason, who in records.excluded.items())
        raise InputError(f"No patient is left to analyse: {reasons}. Check the columns and the choices.")


def _first_event_rule(records: Records, spans: Spans, declared: bool | None) -> tuple[Spans, bool]:
    """Where only first readmissions were recorded, the time after one is at risk of death only."""
    if declared is False or (declared is None and not firsts(spans.patient[np.flatnonzero(spans.readmission)]).all()):
        return spans, False
    after = spans.readmissions_before() > 0
    repeats = after & spans.readmission
    if declared is None:
        exposure, events = (spans.stop - spans.start) * spans.can_be_readmitted, spans.readmission.sum()
        later = exposure[after].sum()
        expected = events * later / max(exposure[~after].sum(), 1e-300) if later else events / 2
        if expected < EXPECTED_REPEATS:
            return spans, False
    records.note(spans.source[repeats], "Only first readmissions count, so later ones were left out ({rows}).")
    found = "" if declared else "No patient has a second readmission, so only first ones seem to have been recorded. "
    records.note(spans.source[after], found + "After a readmission, {patients} are at risk of death only.")
    return spans._replace(
        readmission=spans.readmission & ~after, can_be_readmitted=spans.can_be_readmitted & ~after
    ), True


def _references(values: dict[str, Any], options: Options) -> dict[str, str]:
    chosen = {fold(name): str(level) for name, level in options.references.items()}
    references = {}
    for name in (name for name in values if fold(name) in chosen):
        wanted = chosen[fold(name)]
        if not isinstance(values[name], pd.Categorical):
            raise InputError(f"Column '{name}' is numeric, so it has no reference level. Declare it categorical.")
        levels = {fold(level): level for level in values[name].categories}
        if fold(wanted) not in levels:
            raise InputError(f"'{wanted}' is not a level of '{name}'. Choose from: {listed(levels.values(), 20)}.")
        references[name] = levels[fold(wanted)]
    return references
