"""The one set of rules that every layout's rows pass through."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, firsts, lasts
from swjm_core.cohort.problems import Check
from swjm_core.cohort.recipe import Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import distinct_times, places_in
from swjm_core.tables.column import Column
from swjm_core.tables.spelling import label

NO_FOLLOW_UP = "no follow-up time"


class Spans(NamedTuple):
    """Stretches (start, stop] of follow-up, grouped by patient and in time order."""

    patient: Ints
    source: Ints  # the table row whose covariates apply
    start: Floats
    stop: Floats
    readmission: Flags
    death: Flags
    can_be_readmitted: Flags

    def take(self, at: Any) -> "Spans":
        return Spans(*(part[at] for part in self))

    def readmissions_before(self) -> Ints:
        """For each span, the patient's readmissions up to its start."""
        first = firsts(self.patient)
        total: Ints = np.cumsum(self.readmission) - self.readmission
        return total - total[first][np.cumsum(first) - 1]


@dataclass(frozen=True, eq=False)
class Timeline:
    """A table's checked follow-up, before any covariate is chosen."""

    records: Records
    spans: Spans
    order: Ints  # table rows by patient and time, for carrying values forward
    candidates: dict[str, Column] = field(default_factory=dict)  # a value for each table row
    time_unit: str | None = None
    first_event_only: bool | None = None
    dated: bool = False  # times were worked out from dates
    applies_backward: bool = False  # a row has one time, and its covariates cover the time before it
    as_read: Records | None = None  # with the rows that were set aside
    made: frozenset[str] = frozenset()  # the candidates that were made from what was known at the time
    scores: dict[str, Floats] = field(default_factory=dict)  # existing scores, for each table row
    recipe: Recipe = field(default_factory=Recipe)
    left_out: pd.DataFrame | None = None  # rows of the long tables

    def suppliers(self, column: Column) -> Ints:
        """The row that gives each span its value: its own, or if that is empty the patient's last with a value."""
        rows = self.spans.source
        if column.name not in self.made and column.missing.any():
            first, place = self._in_order
            empty, rows = np.flatnonzero(column.missing[rows]), rows.copy()
            filled = np.flatnonzero(first | ~column.missing[self.order])
            rows[empty] = self.order[filled[np.searchsorted(filled, place[empty], side="right") - 1]]
        return rows

    def carry_forward(self, column: Column) -> tuple[Any, Ints]:
        """The column's value on each span, and the empty rows that took an earlier value."""
        rows = self.suppliers(column)
        moved = np.flatnonzero(rows != self.spans.source)
        return column.values[rows], self.spans.source[moved[~column.missing[rows[moved]]]]

    @cached_property
    def first_spans(self) -> Ints:
        return np.flatnonzero(firsts(self.spans.patient))

    @cached_property
    def _in_order(self) -> tuple[Flags, Ints]:
        """Which places in `order` are a patient's first, and the place of each span's row."""
        place = np.zeros(len(self.records.table), np.int64)
        place[self.order] = np.arange(len(self.order))
        return firsts(self.records.patient[self.order]), place[self.spans.source]


def starts(patient: Ints, stop: Floats) -> Floats:
    """Each span starts where the patient's previous one stops, and the first at 0."""
    start = np.roll(stop, 1)
    start[np.flatnonzero(firsts(patient))] = 0
    return start


def in_pairs(patient: Ints, source: Ints, stops: Floats, keep: Flags, readmitted: Flags, dies: Flags) -> Spans:
    """For each row, a span open to readmission and then one at risk of death only. `stops` and `keep` have both."""
    kept = np.flatnonzero(keep)
    row, open_ = kept // 2, kept % 2 == 0
    patient, stop = patient[row], stops[kept]
    death = dies[row] & lasts(patient)
    return Spans(patient, source[row], starts(patient, stop), stop, readmitted[row] & open_, death, open_)


def flagged_on_every_row(rows: Ints, deaths: Ints) -> Flags:
    """The patients whose death is marked on each of several rows, if that is how the file marks deaths.

    Both are counts by patient. Where most deaths are marked on one row alone, two marks are a mistake.
    """
    telling = (rows > 1) & (deaths > 0)
    repeated = telling & (deaths == rows)
    return repeated & (2 * repeated.sum() > telling.sum())


def one_death(records: Records, spans: Spans) -> Spans:
    """A death flag on every row of a patient is one death, at the last stop."""
    rows = np.bincount(spans.patient)
    deaths = np.bincount(spans.patient[spans.death], minlength=len(rows))
    repeated, usual = ((rows > 1) & (deaths == rows))[spans.patient], flagged_on_every_row(rows, deaths)[spans.patient]
    records.problem(
        spans.source[repeated & ~usual & ~firsts(spans.patient)],
        lambda _: "the patient dies here, and on an earlier row too",
        "Mark each death once.",
        Check.REPEATED_DEATHS,
    )
    records.note(
        spans.source[repeated], "Death is flagged on every row of {patients}. Each counts once, at the last row's end."
    )
    return spans._replace(death=spans.death & (~repeated | lasts(spans.patient)))


def check_order(records: Records, spans: Spans) -> None:
    """Refuse rows that overlap, or that go on after death."""

    place = places_in(spans.source)  # each row has one span so far

    def overlap(at: int) -> str:
        own = place[at]
        row = records.table.rows[spans.source[own - 1]]
        return (
            f"it starts at {label(spans.start[own])}, "
            f"before row {row} of the same patient ends at {label(spans.stop[own - 1])}"
        )

    records.problem(
        spans.source[~firsts(spans.patient) & (spans.start < np.roll(spans.stop, 1))],
        overlap,
        "Remove repeated rows, and count every time from the same starting point.",
    )
    died = np.full(len(records.ids), np.inf)
    np.minimum.at(died, spans.patient[spans.death], spans.stop[spans.death])
    records.problem(
        spans.source[spans.stop > died[spans.patient]],
        lambda at: f"it runs to {label(spans.stop[place[at]])}, after death at {label(died[records.patient[at]])}",
        "Remove the row, or check which column or code means death.",
    )
    records.check()


def settle(records: Records, spans: Spans) -> Spans:
    """Give every row a length, and note late entry and gaps."""
    if (spans.stop == spans.start).any():
        settled = _settle_ties(records, spans, _finest_step(spans))
        records.exclude(spans.source[~np.isin(spans.patient, settled.patient)], NO_FOLLOW_UP)
        spans = settled
    first = firsts(spans.patient)
    records.note(
        spans.source[first & (spans.start > 0)],
        "Late entry for {patients}: follow-up starts after time 0, and the time before it is not at risk.",
    )
    records.note(
        spans.source[~first & (spans.start > np.roll(spans.stop, 1))],
        "Gaps between the rows of {patients} count as time not at risk.",
    )
    return spans


def _finest_step(spans: Spans) -> float:
    times = distinct_times(spans.start, spans.stop)
    return np.diff(times).min() if len(times) > 1 else 1.0


def _settle_ties(records: Records, spans: Spans, step: float) -> Spans:
    """Rows of no length join the row that ends at their time, or move later if that row cannot take their event."""
    instant = spans.stop == spans.start
    lead = firsts(spans.patient) | firsts(spans.stop)  # of a patient's rows at one time, the only one with a length
    group = np.cumsum(lead) - 1
    readmissions, dies = np.bincount(group, spans.readmission).astype(int), np.bincount(group, spans.death) > 0
    based = ~instant[lead]
    takes = based & spans.can_be_readmitted[lead] & (readmissions > 0)
    extra = np.maximum(readmissions - takes, dies & ~based)
    turn = np.arange(len(group)) - np.flatnonzero(lead)[group] + ~based[group]  # 0 for the row with a length
    moved, keep = instant & (turn <= extra[group]), turn <= extra[group]

    stop = spans.stop + step * turn / (extra[group] + 1)
    records.note(
        spans.source[moved],
        "An event at time 0, or at the same time as another, was kept and moved later by half the finest time step "
        f"({step / 2:.3g}), on {{rows}}.",
    )
    records.note(
        spans.source[~keep & (spans.readmission | spans.death)],
        "An event on a row of no length joined the row that ends at that time, so that a readmission and a death at "
        "one time both count ({rows}).",
    )
    idle = ~keep & ~spans.readmission & ~spans.death
    records.note(spans.source[idle], "Left out {rows} with no length and no event.")
    settled = spans._replace(
        stop=stop,
        readmission=np.where(instant, readmissions[group] > 0, takes[group]),
        death=dies[group] & (turn == extra[group]),
        can_be_readmitted=spans.can_be_readmitted | instant,
    ).take(keep)
    return settled._replace(start=np.maximum(settled.start, starts(settled.patient, settled.stop)))
