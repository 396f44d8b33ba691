"""The chosen columns as covariates: typed, carried forward, with rare levels pooled."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints, by_code, distinct, firsts
from swjm_core.cohort.cohort import MISSING_LEVEL, OTHER_LEVEL, RARE_REFERENCE
from swjm_core.cohort.options import Options
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Spans, Timeline
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.levels import SLIPS
from swjm_core.tables.spelling import fold
from swjm_core.words import listed

CODES_FOR_MISSING = (-9999, -999, -99, -9, 999, 9999, 99999)
LARGEST = 1e100


def typed(records: Records, column: Column, options: Options) -> Column:
    """The column as the kind that the user declared, with a note on each cell that was not taken as it stands."""
    name = column.name
    if fold(name) in map(fold, options.categorical):
        worded = column.odd is not None or column.is_flag
        return Column(name, CATEGORY, _sorted(column.text) if worded and column.text is not None else column.labels)
    if fold(name) in map(fold, options.numeric):
        column = as_numbers(column, options.decimal or ".")
    if column.kind == DATE:
        raise InputError(f"Column '{name}' holds dates, which cannot be a covariate. Switch it off, or give an age.")
    if column.settled().remark:
        records.note_remark(column)
    if column.odd is not None:
        for rows, fate in [
            (column.odd & ~column.missing, "read as the limit itself"),
            (column.odd & column.missing, "not numbers, and count as missing"),
        ]:
            examples = listed(dict.fromkeys(column.cell(at) for at in np.flatnonzero(rows)[:3]))
            text, shareable = (
                f"Column '{name}' is numeric. {cells} are {fate} ({{rows}})."
                for cells in (f"Cells like {examples}", "Some cells with text")
            )
            records.note(rows, text, True, shareable)
    if (
        column.kind == CATEGORY
        and column.text is not None
        and len(column.text.categories) > len(column.values.categories)
    ):
        respelled = ~by_code(column.text.categories.isin(column.values.categories), column.text.codes, True)
        records.note(respelled, f"In '{name}', values that differ only in {SLIPS} were merged ({{rows}}).")
    return _without_codes(records, column) if column.kind == NUMBER else column


def _sorted(text: pd.Categorical) -> pd.Categorical:
    return text.reorder_categories(text.categories.sort_values())


def _without_codes(records: Records, column: Column) -> Column:
    """A value like 999 or -99 that stands far from all the others is a code for missing."""
    values = column.values
    for extreme in {np.fmin.reduce(values), np.fmax.reduce(values)}:
        if abs(extreme) > LARGEST:
            at = int(np.flatnonzero(values == extreme)[0])
            raise InputError(f"Row {records.table.rows[at]}: '{column.name}' is {extreme:g}. Correct the cell.")
        if extreme in CODES_FOR_MISSING:
            rest = values[~np.isnan(values) & ~np.isin(values, CODES_FOR_MISSING)]
            if len(rest) < 20 or not np.ptp(rest):
                continue
            if (extreme < 0 <= rest.min()) or max(extreme - rest.max(), rest.min() - extreme) > 3 * np.ptp(rest):
                text = f"In '{column.name}', {extreme:g} is far from the other values and counts as missing ({{rows}})."
                records.note(values == extreme, text, review=True)
                values = np.where(values == extreme, np.nan, values)
    return column if values is column.values else replace(column, values=values)


def at_spans(timeline: Timeline, records: Records, column: Column) -> Any:
    values, carried = timeline.carry_forward(column)
    records.note(carried, f"'{column.name}' is empty on {{rows}} that took the patient's previous value.")
    return values


def fill(records: Records, spans: Spans, name: str, values: Any) -> Any:
    """Note what is still missing. Categories get a level for it; numbers stay empty, for each fit to fill in."""
    empty = np.flatnonzero(pd.isna(values))
    if not len(empty):
        return values
    if len(empty) == len(values):
        raise InputError(f"Column '{name}' has no values for the patients analysed. Switch it off.")
    numeric = not isinstance(values, pd.Categorical)
    fate = "each fit fills these in" if numeric else f"these form the level '{MISSING_LEVEL}'"
    text = f"'{name}' is missing on {{rows}} of {{patients}}; {fate}."
    records.note(spans.source[empty], text, review=len(empty) > 0.3 * len(values))
    return values if numeric else _regroup(values, empty, MISSING_LEVEL)


def pool(records: Records, spans: Spans, name: str, values: Any, options: Options) -> tuple[Any, tuple[str, ...]]:
    """The category with its rare levels as one, and those levels."""
    levels, patients = values.categories, np.count_nonzero(firsts(spans.patient))
    counts = _patients_by_level(spans.patient, values)
    rare = (counts > 0) & (counts < min(options.rare_level, RARE_REFERENCE * patients))
    references = [fold(level) for column, level in options.references.items() if fold(column) == fold(name)]
    if rare.any():
        rare &= ~levels.str.lower().isin([MISSING_LEVEL, *references])
    if rare.sum() < 2:
        return (values if counts.all() else values.remove_unused_categories()), ()
    text = f"In '{name}', rare levels were pooled as '{OTHER_LEVEL}' ({{patients}})"
    records.note(spans.source[rare[values.codes]], f"{text}: {listed(levels[rare])}.", shareable=f"{text}.")
    return _regroup(values, rare[values.codes], OTHER_LEVEL).remove_unused_categories(), tuple(levels[rare])


def _patients_by_level(patient: Ints, values: pd.Categorical) -> Ints:
    changes, size = np.flatnonzero(firsts(patient) | firsts(values.codes)), patient.max() + 1
    pairs: Ints = values.codes[changes].astype(np.int64) * size + patient[changes]
    return np.diff(np.searchsorted(distinct(pairs), np.arange(len(values.categories) + 1) * size))


def _regroup(values: pd.Categorical, rows: Flags | Ints, level: str) -> pd.Categorical:
    """`values` with these rows in `level`, which the column may have already, in any letter case."""
    same = np.flatnonzero(values.categories.str.lower() == level)
    levels = values.categories if len(same) else values.categories.append(pd.Index([level]))
    codes = values.codes.astype(np.int64)
    codes[rows] = same[0] if len(same) else len(levels) - 1
    return pd.Categorical.from_codes(codes, levels)


def changes_within(spans: Spans, covariates: Iterable[Any]) -> Flags:
    """Where any covariate differs from the patient's previous span. Once carried forward, none becomes missing."""
    changed = np.zeros(len(spans.patient), bool)
    for values in covariates:
        changed |= firsts(values.codes if isinstance(values, pd.Categorical) else values) & ~pd.isna(values)
    return changed & ~firsts(spans.patient)
