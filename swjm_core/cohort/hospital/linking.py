"""The long tables, joined to the rows of the main table. This is the slow step, and no rule bears on it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints, firsts
from swjm_core.cohort.fields import read_dates, read_outcome, read_times
from swjm_core.cohort.guess.proposal import propose, with_stay_kinds
from swjm_core.cohort.hospital import codes, proposal, results
from swjm_core.cohort.hospital.arrangement import LONG, Arrangement
from swjm_core.cohort.hospital.codes import Coded, StayKeys
from swjm_core.cohort.hospital.long_table import LEFT_OUT, Anchors, LongTable, names_in, read_long
from swjm_core.cohort.hospital.results import Results
from swjm_core.cohort.hospital.standards import KNOWN
from swjm_core.cohort.ids import identify
from swjm_core.cohort.kinds import Admissions, Events, Intervals, Layout
from swjm_core.cohort.layouts.deaths import last_moment
from swjm_core.cohort.options import Options
from swjm_core.cohort.recipe import COLUMNS, Candidate, Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import time_order
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.notes import Note, Question
from swjm_core.tables.spelling import fold
from swjm_core.tables.table import Table
from swjm_core.threads import thread_map
from swjm_core.words import counted, listed

CODED_READMISSION = {"readmission_time": "time to coded event", "readmission": "coded event"}
SETTLED = ("standard", "tables", "columns", "stay_id", "emergency", "code_system")
READING = 0.75  # of the progress bar
LINKING = (*SETTLED, "lookback", "candidates")  # the fields of a recipe that bear on this step


@dataclass(frozen=True, eq=False)
class Linked:
    """A main table, and what the long tables say about each of its rows."""

    records: Records  # of every row, with visits that are no stays
    layout: Layout
    settled: Mapping[str, Any] = field(default_factory=dict)  # the fields of the recipe that say what the tables are
    coded: Coded | None = None
    results: Results | None = None

    @property
    def is_hospital(self) -> bool:
        return bool(self.settled)

    def places(self, records: Records) -> Ints:
        """Where some of the rows are among them all."""
        return pd.Index(self.records.table.rows).get_indexer(records.table.rows)

    def offers(self, recipe: Recipe) -> list[Candidate]:
        """The recipe's candidates, or all that could be made, under names that nothing else has."""
        lists = [Candidate(name, "list", name) for name in recipe.code_lists]
        if lists and not self.coded:
            raise InputError("Code lists need a table of codes. Add one, or remove the lists.")
        if recipe.candidates is not None:
            made = [*lists, *(one for one in recipe.candidates if one.kind != "list")]
        else:
            made = [
                *lists,
                *(self.results.candidates if self.results else ()),
                *(self.coded.offers() if self.coded else ()),
            ]
        return _named_apart(made, [*self.records.table.columns, "age", "length_of_stay"])

    def values(self, candidate: Candidate, recipe: Recipe) -> Floats:
        """(rows,)"""
        if candidate.kind == "result" and self.results:
            return self.results.values[candidate.key]
        if candidate.kind != "result" and self.coded:
            return self.coded.values(candidate, recipe.code_lists)
        raise InputError(f"'{candidate.name}' is made from a table that was not given. Add that table.")

    def left_out(self) -> pd.DataFrame:
        """The rows of the long tables that could not be used, counted by their problem and their patient or cell."""
        lines = [part.left_out for part in (self.coded, self.results) if part]
        return pd.concat(lines, ignore_index=True) if lines else pd.DataFrame(columns=LEFT_OUT)

    def notes(self) -> list[Note]:
        totals = self.left_out().groupby(["table", "problem"], sort=False)["rows"].sum()
        return [
            Note(f"Left out {counted(rows, 'row')} of the {table} with {problem}.", review=True)
            for (table, problem), rows in totals.items()
        ]


def _named_apart(candidates: list[Candidate], taken: Collection[str]) -> list[Candidate]:
    used, named = set(map(fold, taken)), []
    for candidate in candidates:
        name = candidate.name
        for mark in (candidate.kind, candidate.key):
            name = f"{candidate.name} ({mark})" if fold(name) in used else name
        used.add(fold(name))
        named.append(replace(candidate, name=name))
    return named


def link(
    table: Table,
    layout: Layout,
    options: Options,
    tables: Arrangement | None = None,
    recipe: Recipe | None = None,
    monitor: Monitor | None = None,
) -> Linked:
    """For fitting: every row of `table` as of its own discharge."""
    records = Records(table, *identify(table[layout.id]), options)
    return link_records(records, with_stay_kinds(table, layout), tables, recipe or Recipe(), monitor or Monitor())


def link_records(
    records: Records, layout: Layout, tables: Arrangement | None, recipe: Recipe, monitor: Monitor, now: float = np.inf
) -> Linked:
    """Nothing after `now` counts, and a stay that has not ended by then is taken as it stands."""
    if tables is None or not tables.is_hospital:
        return Linked(records, layout)
    recipe = _settled(recipe, tables, records.table, layout)
    if isinstance(layout, Admissions) and not (layout.transfers or layout.hospital):
        hospital = proposal.propose_hospital(records.table)
        layout = replace(layout, hospital=hospital, transfers=None if hospital else "next day")
    anchors, keys = _anchors(records.branch(), layout, recipe.stay_id, now)
    columns = {part: {role: name for role, name in own.items() if name} for part, own in recipe.columns.items()}
    name = partial(names_in, tables.long.get("dictionary"), columns.get("dictionary", {}))
    long = _read(tables, columns, anchors, monitor)

    def place_codes() -> Coded:
        return codes.place_codes(long["codes"], anchors, keys, recipe.code_system, name).scored()

    def place_results() -> Results:
        return results.last_results(long["measurements"], anchors, recipe, records.options, name)

    monitor.update(READING, "Making the candidates")
    steps: dict[str, Any] = {"codes": place_codes, "measurements": place_results}
    placed = dict(zip(long, thread_map(lambda part: steps[part](), long), strict=True))
    coded: Coded | None = placed.get("codes")
    recipe = replace(recipe, code_system=coded.system if coded else None)
    monitor.update(0.95, "Following the patients")
    return Linked(records, layout, {name: getattr(recipe, name) for name in SETTLED}, coded, placed.get("measurements"))


def _read(tables: Arrangement, columns: Mapping[str, Any], anchors: Anchors, monitor: Monitor) -> dict[str, LongTable]:
    """Each long table has its share of the progress bar, by its rows."""
    rows = {part: tables.long[part].likely_rows for part in LONG if part in tables.long}
    long: dict[str, LongTable] = {}

    def report(part: str, own: Monitor) -> None:
        done = sum(rows[earlier] for earlier in long) + own.fraction * rows[part]
        monitor.update(READING * done / max(sum(rows.values()), 1), own.stage)

    for part in rows:
        kind = codes.KIND if part == "codes" else results.KIND
        long[part] = read_long(part, tables.long[part], columns[part], kind, anchors, Monitor(partial(report, part)))
    return long


def long_columns(tables: Arrangement, recipe: Recipe, main_id: Column | None) -> dict[str, dict[str, str | None]]:
    """The column for each part of each long table: the recipe's, or else the standard's or a proposed one."""
    columns = {}
    for part, table in tables.long.items():
        given = recipe.columns.get(part, {})
        if tables.standard:
            usual = KNOWN[tables.standard].columns.get(part, {})
        elif part == "dictionary":
            usual = dict(zip(COLUMNS[part], table.head.columns, strict=False))
        else:
            usual = proposal.propose_columns(part, table.head, main_id)
        found = {role: name for role, name in usual.items() if table.head.find(name) and name not in given.values()}
        columns[part] = {role: (found | dict(given)).get(role) for role in COLUMNS[part]}
    return columns


def _settled(recipe: Recipe, tables: Arrangement, table: Table, layout: Layout) -> Recipe:
    standard = KNOWN.get(tables.standard or "")
    columns = long_columns(tables, recipe, table[layout.id])
    stay_id, emergency = recipe.stay_id, recipe.emergency
    if standard:
        stay_id, emergency = stay_id or standard.stay_id, emergency or standard.emergency
    elif isinstance(layout, Admissions):
        emergency = emergency or proposal.propose_emergency(table, layout.inpatient or None)
        if key := columns.get("codes", {}).get("stay"):
            stay_id = stay_id or proposal.propose_stay_id(table, tables.long["codes"].head[key])
    for part in (part for part in LONG if part in columns):
        _require_columns(part, tables.long[part].head, columns[part], bool(stay_id), isinstance(layout, Admissions))
    return replace(
        recipe, standard=tables.standard, tables=tables.names, columns=columns, stay_id=stay_id, emergency=emergency
    )


def _require_columns(part: str, head: Table, columns: Mapping[str, str | None], stays: bool, dated: bool) -> None:
    if absent := [name for name in columns.values() if name and not head.find(name)]:
        raise InputError(f"The {part} have no column {listed(absent)}. Their columns are {listed(head.columns, 30)}.")
    by_stay = stays and columns.get("stay")
    needed = [*proposal.NEEDED[part], *(() if by_stay else ("id", "date") if dated or part != "codes" else ("id",))]
    if lacking := [f"{COLUMNS[part][role].lower()} ({role})" for role in needed if not columns[role]]:
        raise Question(
            f"In the {part}, no column is plainly the {listed(lacking, quote='')}. Name each. "
            f"The columns are {listed(head.columns, 30)}.",
            "columns",
        )


def _anchors(records: Records, layout: Layout, stay_id: str | None, now: float) -> tuple[Anchors, StayKeys | None]:
    """Until when each row may be informed: its discharge, or the start of the time that its covariates cover."""
    if not isinstance(layout, Admissions):
        return Anchors(records.ids, records.patient, _starts(records, layout), None), None
    admitted, discharged = (read_dates(records, name, False) for name in (layout.admitted, layout.discharged))
    ends = np.maximum(last_moment(discharged), admitted)
    is_stay = read_outcome(records, layout.inpatient, "an inpatient stay") if layout.inpatient else True
    until = np.where(is_stay & ~(admitted > now), np.fmin(ends, now), np.nan)
    anchors = Anchors(records.ids, records.patient, until, records.table[layout.discharged])
    if stay_id is None:
        return anchors, None
    ends = np.fmax(discharged, admitted)
    stay, ids = identify(records.table[stay_id])
    order, row = np.argsort(ends, kind="stable"), np.full(len(ids) + 1, -1)
    row[stay[order]] = order
    starts = pd.Series(admitted).groupby(stay).transform("min").to_numpy()
    return anchors._replace(stay_ids=ids), StayKeys(row[:-1], starts, ends)


def _starts(records: Records, layout: Layout) -> Floats:
    if isinstance(layout, Intervals):
        return read_times(records, layout.start)
    starts = np.zeros(len(records.table))
    if isinstance(layout, Events):
        times = read_times(records, layout.time)
        order = time_order(records.patient, times)
        starts[order] = np.where(firsts(records.patient[order]), 0, np.roll(times[order], 1))
    return starts


def with_coded_readmissions(table: Table, given: Mapping[str, Any], tables: Arrangement, recipe: Recipe) -> Table:
    """A table with a row for each patient, and the columns of CODED_READMISSION from the recipe's readmission codes."""
    parts = propose(table, "patients", given).parts | dict(given)
    if "codes" not in tables.long or not {"id", "followup"} <= set(parts):
        raise InputError(
            "Readmission codes need a table of codes, and one of patients with an id and a follow-up time."
        )
    records = Records(table, *identify(table[parts["id"]]))
    named = long_columns(tables, recipe, table[parts["id"]])["codes"]
    _require_columns("codes", tables.long["codes"].head, named, False, True)
    columns = {role: name for role, name in named.items() if name}
    anchors = Anchors(records.ids, records.patient, np.zeros(len(table)), None)
    long = read_long("codes", tables.long["codes"], columns, codes.KIND, anchors, Monitor())
    coded = codes.place_codes(long, anchors, None, recipe.code_system, partial(names_in, None, {}))
    first, end = coded.first_after_entry(recipe.readmission_codes), read_times(records, parts["followup"])
    made = zip(CODED_READMISSION.values(), (np.minimum(first, end), (first <= end).astype(float)), strict=True)
    return replace(table, columns={**table.columns, **{name: Column(name, NUMBER, cells) for name, cells in made}})
