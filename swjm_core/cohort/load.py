"""From a file or a DataFrame to a cohort: read, follow the layout, then add the covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import firsts
from swjm_core.cohort import covariates as rules
from swjm_core.cohort.checks import check_length_of_follow_up, check_losses, check_outcomes
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.flow import Flow
from swjm_core.cohort.guess.proposal import propose, stated_unit
from swjm_core.cohort.hospital.arrangement import Arrangement, arrange, gather
from swjm_core.cohort.hospital.candidates import eligible_timeline, with_candidates
from swjm_core.cohort.hospital.linking import CODED_READMISSION, Linked, link, with_coded_readmissions
from swjm_core.cohort.kinds import (
    LAYOUT_FIELDS,
    LAYOUTS,
    PARTS,
    Admissions,
    Events,
    Intervals,
    Layout,
    Patients,
    column_of,
)
from swjm_core.cohort.layouts.admissions import from_admissions
from swjm_core.cohort.layouts.elapsed import from_events, from_intervals, from_patients
from swjm_core.cohort.layouts.stays import inpatient_rows
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import Problems
from swjm_core.cohort.recipe import RECIPE_FIELDS, Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.screening.screen import screen, switched_off_notes
from swjm_core.cohort.sifting import check_ids, past_bad_rows, without_repeats
from swjm_core.cohort.spans import Spans, Timeline
from swjm_core.cohort.wild import without_wild_values
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.limits import require_within
from swjm_core.tables.notes import Note, Question
from swjm_core.tables.options import names
from swjm_core.tables.spelling import fold
from swjm_core.tables.table import Source, Table
from swjm_core.words import listed

BUILDERS: dict[type, Any] = {
    Intervals: from_intervals,
    Events: from_events,
    Patients: from_patients,
    Admissions: from_admissions,
}
KEYWORDS = {
    "codes": "Give them in the layout, like readmission=('status', [1]), death=('status', [2, 3]).",
    "day_first": "Give day_first=True or day_first=False.",
    "decimal": "Give decimal='.' or decimal=','.",
    "follow_up": "Give study_end, last_contact or window.",
    "planned": "Give planned=(column, values) in the layout, or planned=False.",
    "inpatient": "Give inpatient=(column, values) in the layout, or inpatient=False.",
    "columns": "Give them like columns={'measurements': {'test': 'analyte', 'value': 'reading'}}.",
    "layout": "Give a layout, such as sw.Admissions(id, admitted, discharged).",
}
EXPECTED_REPEATS = 10  # with none seen where so many are expected, repeats were not recorded


def load_cohort(
    source: Any,
    layout: Layout | None = None,
    covariates: Sequence[str] | None = None,
    *,
    patients: Source | None = None,
    codes: Source | None = None,
    measurements: Source | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> Cohort:
    """A checked cohort from a path or a DataFrame. The layout and the covariates are proposed when not given.

    `patients` is a table with a row for each patient, and `codes` and `measurements` are long tables. Or `source` may
    hold them all, as a folder, a zip, a workbook or a list of paths. `options` are the fields of `Options` and of
    `Recipe`, which docs/data.md and docs/hospital.md list. Without a `layout`, they may also be fields of one, such
    as `study_end`, and only the rest is proposed.
    Raises `Problems` for bad rows or a doubtful result, with the options that would settle them.
    """
    given = {name: options.pop(name) for name in LAYOUT_FIELDS if name in options and layout is None}
    recipe = Recipe.from_dict({name: options.pop(name) for name in RECIPE_FIELDS if name in options})
    known = [option.name for option in fields(Options)]
    if unknown := set(options) - set(known):
        every = ", ".join([*known, *RECIPE_FIELDS])
        raise InputError(f"There is no option {listed(sorted(unknown))}. The options are: {every}.")
    if layout is not None and type(layout) not in BUILDERS:
        raise InputError("The layout must be an Intervals, Events, Patients or Admissions, with its columns named.")
    choices = Options(**options)
    try:
        tables = arrange(*gather(source, choices, patients=patients, codes=codes, measurements=measurements), recipe)
        table = main_table(tables, layout.given() if layout else given, recipe, choices)
        if layout is None:
            table, layout = with_proposed_layout(table, None, given, usual_parts(tables, recipe))
        linked = link(table, layout, choices, tables, recipe, monitor)
        return assemble(follow(linked, recipe, choices), covariates, choices)
    except Question as question:
        raise Question(f"{question}\n{KEYWORDS.get(question.option, '')}".strip(), question.option) from None


def main_table(tables: Arrangement, given: Mapping[str, Any], recipe: Recipe, options: Options) -> Table:
    """With the patient table's columns, and any readmissions that codes give. `given` are fields of the layout."""
    table = tables.table(given.get("id"), options)
    return with_coded_readmissions(table, given, tables, recipe) if recipe.readmission_codes else table


def usual_parts(tables: Arrangement, recipe: Recipe) -> Mapping[str, Any]:
    """The fields of the layout that need no guess."""
    if tables.standard:  # which names every part that it has
        return dict.fromkeys(Admissions.parts()) | dict(tables.layout)
    return CODED_READMISSION if recipe.readmission_codes else {}


def kind_for(given: Mapping[str, Any], usual: str) -> str:
    """The `usual` layout, or else one that has all the given fields."""
    fitting = [name for name, kind in LAYOUTS.items() if set(given) <= {part.name for part in fields(kind)}]
    return usual if usual in fitting or not fitting else fitting[0]


def with_proposed_layout(
    table: Table, kind: str | None, given: Mapping[str, Any], usual: Mapping[str, Any]
) -> tuple[Table, Layout]:
    """The layout with the `given` fields, and the table with a note on the others, for a user who has not seen them."""
    given = {**usual, **given}
    proposal = propose(table, kind, given)
    if (kind := kind or kind_for(given, proposal.kind)) != proposal.kind:
        proposal = propose(table, kind, given)
    if stray := set(given) - {part.name for part in fields(LAYOUTS[kind])}:
        raise InputError(f"The {kind} layout does not take {listed(sorted(stray))}. Choose another layout.")
    layout = proposal.layout(table, **given)
    if proposal.conventional or set(proposal.parts) <= set(given):
        return table, layout
    parts = ", ".join(f"{PARTS[part].lower()} '{column_of(value)}'" for part, value in layout.named().items())
    return replace(table, notes=(*table.notes, Note(f"Read in the {type(layout).__name__} layout: {parts}."))), layout


def follow(linked: Linked, recipe: Recipe, options: Options) -> Timeline:
    """Each patient's checked follow-up, and the columns that are left to be covariates."""
    table, layout = linked.records.table, linked.layout
    used = {table[name].name for name in layout.columns()} - {table[name].name for name in layout.descriptive()}
    as_read = Records(table, linked.records.patient, linked.records.ids, options)
    records = without_repeats(as_read.branch(), layout)
    if isinstance(layout, Admissions):
        records = inpatient_rows(records, layout)
    records.require_patients(len(records.table))

    def build(records: Records) -> Timeline:
        check_ids(records, layout.id)
        timeline = eligible_timeline(records, linked, recipe, lambda rest: BUILDERS[type(layout)](rest, layout))
        timeline = replace(
            timeline, dated=bool(timeline.time_unit), time_unit=timeline.time_unit or stated_unit(layout)
        )
        unit = timeline.time_unit if timeline.dated else options.time_unit or timeline.time_unit
        check_length_of_follow_up(timeline.records, timeline.spans, unit)
        return timeline

    timeline = past_bad_rows(records, build)
    timeline.records.require_patients(len(timeline.spans.stop))
    others = {name: column for name, column in timeline.records.table.columns.items() if name not in used}
    return with_candidates(replace(timeline, candidates=others | timeline.candidates, as_read=as_read), linked, recipe)


def assemble(timeline: Timeline, covariates: Sequence[str] | None, options: Options) -> Cohort:
    """The cohort with these covariates, or with all that pass screening. Raises any doubts about it."""
    records, spans = timeline.records.branch(), timeline.spans
    records.options = options
    if timeline.dated and options.time_unit not in (None, "days"):
        raise InputError(f"Time between dates is counted in days, not {options.time_unit}. Leave the time unit out.")
    values = _values(timeline, records, _chosen(timeline, records, covariates, options))
    if options.missing == "drop":
        spans, values = _complete_patients(records, spans, values)
    check_losses(records, timeline.as_read or records)
    check_outcomes(records, spans)
    if records.doubts:
        raise Problems(records.doubts)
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
        caveats=tuple(records.caveats),
        scores=pd.DataFrame({name: cells[spans.source] for name, cells in timeline.scores.items()}),
        recipe=replace(timeline.recipe, options=options),
        left_out=timeline.left_out,
    )


def _values(timeline: Timeline, records: Records, columns: list[Column]) -> dict[str, Any]:
    """Each covariate's value on each span."""
    values = {}
    for column in columns:
        column = rules.typed(records, column, records.options)
        if column.kind == NUMBER:
            column = without_wild_values(records, timeline, column)
        values[column.name] = rules.at_spans(timeline, records, column)
    return values


def _chosen(timeline: Timeline, records: Records, covariates: Any, options: Options) -> list[Column]:
    candidates = Table(timeline.candidates, records.table.rows)
    wanted = () if covariates is None else names("covariates", covariates)
    for name in (*wanted, *options.categorical, *options.numeric, *options.references):
        if not candidates.find(name):
            why = "has a part in the layout" if records.table.find(name) else "is not in the table"
            why = "is an existing score" if name in timeline.scores else why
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
    records.require_patients(keep.sum())
    return spans.take(keep), {name: cells[keep] for name, cells in values.items()}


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
