"""A long table's rows, each tied to a patient and a moment.

DuckDB passes over the table once. It joins each row to its patient and stay, and reads plain dates and numbers.
The odd cells that it cannot place come back as text, and the readers of every other table say what those mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.guess.stay_dates import seconds_of
from swjm_core.cohort.hospital.database import query
from swjm_core.cohort.hospital.export import RawTable
from swjm_core.cohort.ids import positions_among
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.cells import as_numbers, type_column
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import MISSING

LEFT_OUT = ["table", "problem", "patient", "cell", "rows"]
MOST_LISTED = 10_000  # lines for one problem
MOST_ROWS = 200_000_000  # each takes about 30 bytes of memory
NO_ID, STRANGER = -1, -2  # in place of a patient or a stay
PLAIN_NUMBER = "try_cast({0} AS DOUBLE)"
PLAIN_DATE = "CASE WHEN strlen({0}) <= 19 AND {0} LIKE '____-%' THEN epoch_us(try_cast({0} AS TIMESTAMP)) / 1e6 END"


class Anchors(NamedTuple):
    """What a long table's rows are tied to: the rows of the main table."""

    ids: pd.Index  # of the patients
    patient: Ints  # (rows,) position in `ids`, or -1
    known_until: Floats  # (rows,) the last moment whose records inform the row; NaN where none do
    clock: Column | None  # a column of the main table's dates; None where times are elapsed, and not dated
    stay_ids: pd.Index | None = None


@dataclass(frozen=True, eq=False)
class LongTable:
    part: str
    ids: pd.Index  # of the patients
    kinds: pd.DataFrame  # what a row is of: the cells of its code or test and of what describes that, and the `rows`
    # Arrays for some rows at a time: the `kind`, and of `patient`, `stay`, `moment` and `number` those it has.
    batches: list[dict[str, Any]]
    unplaced: dict[str, pd.Series]  # for each of those: the cells that could not be read or found, with their rows

    def column(self, name: str, absent: float) -> Any:
        return np.concatenate([batch.get(name, np.full(len(batch["kind"]), absent)) for batch in self.batches])

    def left_out(self, problem: str, patients: Any = None, cells: Any = None) -> pd.DataFrame:
        """Lines for the list of what was left out, from a count of rows by patient's id or else by cell."""
        rows = cells if patients is None else patients
        by = {"cell" if patients is None else "patient": rows.index.astype("str"), "rows": rows.to_numpy()}
        lines = pd.DataFrame({"table": self.part, "problem": problem, "patient": "", "cell": ""} | by)
        lines = lines[lines["rows"] > 0].sort_values(["rows", "patient", "cell"], ascending=[False, True, True])
        if len(lines) > MOST_LISTED:
            rest = [self.part, problem, "", "(all others)", lines["rows"].iloc[MOST_LISTED:].sum()]
            lines = pd.concat([lines.head(MOST_LISTED), pd.DataFrame([rest], columns=LEFT_OUT)])
        return lines

    def by_patient(self, patient: Ints) -> pd.Series:
        return pd.Series(np.bincount(patient, minlength=len(self.ids)), self.ids)

    def by_kind(self, kind: Ints, names: pd.Series) -> pd.Series:
        return pd.Series(np.bincount(kind, minlength=len(names))).groupby(names).sum()


def read_long(
    part: str, table: RawTable, columns: Mapping[str, str], kind: Sequence[str], anchors: Anchors, monitor: Monitor
) -> LongTable:
    """`kind` names the parts that say what a row is of."""
    kind = [name for name in kind if name in columns]
    known = {"patient": anchors.ids} if "id" in columns else {}
    known |= {"stay": anchors.stay_ids} if "stay" in columns and anchors.stay_ids is not None else {}
    frames = {
        f"known_{name}": pd.DataFrame({"id": ids.astype("str"), "place": np.arange(len(ids), dtype=np.int32)})
        for name, ids in known.items()
    }
    kinds, done, likely = _Kinds(kind), 0, max(table.likely_rows, 1)
    batches: list[dict[str, Any]] = []
    odd: dict[str, dict[int, Any]] = {name: {} for name in ("patient", "stay", "moment", "number")}
    monitor.update(0, f"Joining the {part}")
    for batch in query(table, columns, _sql(columns, kind, known, anchors.clock is not None), **frames):
        arrays = {"kind": kinds.of(batch)}
        for name in (name for name in odd if name in batch.schema.names):
            arrays[name] = batch[name].to_numpy(zero_copy_only=False, writable=True)
            if batch[f"odd_{name}"].null_count < len(batch):
                odd[name][len(batches)] = batch[f"odd_{name}"].dictionary_encode()
        batches.append(arrays)
        if (done := done + len(batch)) > MOST_ROWS:
            raise InputError(f"The {part} have more than {MOST_ROWS:,} rows, the limit. Keep only those you need.")
        monitor.update(0.95 * min(done / likely, 1), f"Joining the {part}")
    if not done:
        raise InputError(f"The table of {part} has no rows. Export it again, or leave it out.")
    readers: dict[str, Any] = {name: partial(_positions, ids=ids) for name, ids in known.items()}
    readers["moment"] = lambda cells: _moments(columns.get("date", ""), cells, table.reading, anchors.clock)
    readers["number"] = lambda cells: _numbers(columns.get("value", ""), cells, table.reading)
    unplaced = {name: _fill_in(batches, name, cells, readers.get(name)) for name, cells in odd.items()}
    return LongTable(part, anchors.ids, kinds.to_frame(batches), batches, unplaced)


def _sql(columns: Mapping[str, str], kind: Sequence[str], known: Mapping[str, Any], dated: bool) -> str:
    """Each thing that a row has comes twice: as what SQL made of it, and as its text if SQL made nothing of it."""
    selected, joins = [*kind, f"hash({', '.join(kind)}) AS kind"], []
    for name in known:
        cell = "cells.id" if name == "patient" else "cells.stay"
        joins.append(f"LEFT JOIN known_{name} ON {cell} = known_{name}.id")
        selected.append(f"coalesce(known_{name}.place, {NO_ID}) AS {name}")
        selected.append(f"CASE WHEN known_{name}.place IS NULL THEN {cell} END AS odd_{name}")
    dates = ", ".join(part for part in ("recorded", "date") if part in columns)
    cells = {"moment": dates and f"coalesce({dates})", "number": "value" in columns and "value"}
    read = ["*"]
    for name, cell in ((name, cell) for name, cell in cells.items() if cell):
        read.append(f"{(PLAIN_DATE if dated and name == 'moment' else PLAIN_NUMBER).format(cell)} AS {name}")
        selected.append(f"{name}, CASE WHEN {name} IS NULL OR NOT isfinite({name}) THEN {cell} END AS odd_{name}")
    return f"SELECT {', '.join(selected)} FROM (SELECT {', '.join(read)} FROM cells) AS cells {' '.join(joins)}"


class _Kinds:
    """Numbers the kinds of row as they turn up. Each is told by a hash of its cells, so that few cells are touched."""

    def __init__(self, parts: Sequence[str]) -> None:
        self.parts, self.hashes = list(parts), pd.Index([], dtype=np.uint64)
        self.cells: list[pd.DataFrame] = []

    def of(self, batch: pa.RecordBatch) -> Ints:
        hashes = batch["kind"].to_numpy()
        if (unknown := np.flatnonzero((found := self.hashes.get_indexer(hashes)) < 0)).size:
            new, first = np.unique(hashes[unknown], return_index=True)
            self.cells.append(batch.select(self.parts).take(unknown[first]).to_pandas())
            self.hashes = self.hashes.append(pd.Index(new))
            found = self.hashes.get_indexer(hashes)
        return found.astype(np.int32)

    def to_frame(self, batches: list[dict[str, Any]]) -> pd.DataFrame:
        rows = sum(np.bincount(batch["kind"], minlength=len(self.hashes)) for batch in batches)
        return pd.concat(self.cells, ignore_index=True).assign(rows=rows)


def _fill_in(batches: list[dict[str, Any]], name: str, odd: Mapping[int, Any], read: Any) -> pd.Series:
    """Give the rows with odd cells what `read` makes of those. Returns the rows of each cell that it cannot place."""
    if not odd:
        return pd.Series(dtype=int)
    chunks = pa.chunked_array(odd.values()).unify_dictionaries().chunks
    cells = tidied(chunks[0].dictionary.to_pandas())
    meanings, rows = read(cells), np.zeros(len(cells), int)
    for batch, chunk in zip(odd, chunks, strict=True):
        codes = chunk.indices.drop_null().to_numpy()
        batches[batch][name][chunk.is_valid().to_numpy(zero_copy_only=False)] = meanings[codes]
        rows += np.bincount(codes, minlength=len(cells))
    lost = (np.isnan(meanings) if meanings.dtype.kind == "f" else meanings < 0) & (cells != "").to_numpy()
    return pd.Series(rows[lost], cells[lost]).groupby(level=0).sum()


def tidied(cells: pd.Series) -> pd.Series:
    """Without stray spaces, and with '' for any mark of a missing value."""
    cells = cells.astype("str").fillna("").str.strip()
    return cells.where(~cells.str.lower().isin(MISSING), "")


def _positions(cells: pd.Series, ids: pd.Index) -> Ints:
    """Where each cell's id is among `ids`, for those that are not spelled just as they are there."""
    own, spellings = pd.factorize(cells.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True))
    found = positions_among(spellings, ids.astype("str"))
    return np.where(spellings == "", NO_ID, np.where(found < 0, STRANGER, found))[own]


def _numbers(name: str, cells: pd.Series, reading: Reading) -> Floats:
    column = as_numbers(type_column(name, pa.array(cells), reading), reading.decimal or ".")
    return np.full(len(cells), np.nan) if column.kind == DATE or column.is_flag else column.settled().values


def _moments(name: str, cells: pd.Series, reading: Reading, clock: Column | None) -> Floats:
    """On the main table's clock. Dates that could be day-first or month-first follow its dates."""
    column = type_column(name, pa.array(cells), reading)
    if clock is None:
        if column.kind == DATE:
            raise InputError(f"Column '{name}' holds dates, but the main table counts time from 0. Use that time.")
        return _numbers(name, cells, reading)
    if column.doubt and clock.day_first is not None:
        column = type_column(name, pa.array(cells), replace(reading, day_first=clock.day_first))
    if column.kind == CATEGORY:
        return np.full(len(cells), np.nan)
    if column.kind != DATE and not (column.values > 1000).any():  # too small to be dates
        return np.full(len(cells), np.nan)
    shift = 0 if column.utc_offset is None or clock.utc_offset is None else clock.utc_offset - column.utc_offset
    return seconds_of(column.settled()) + shift


def names_in(dictionary: RawTable | None, columns: Mapping[str, Any], keys: pd.Series) -> pd.Series:
    """What the dictionary calls each key, or ''."""
    if dictionary is None:
        return pd.Series("", keys.index, "str")
    sql = "SELECT key, min(name) AS name FROM cells SEMI JOIN wanted USING (key) GROUP BY key"
    batches = query(dictionary, columns, sql, wanted=pd.DataFrame({"key": keys}))
    return tidied(keys.map({row["key"]: row["name"] for batch in batches for row in batch.to_pylist()}))


def first_filled(*cells: pd.Series) -> pd.Series:
    chosen = cells[0]
    for other in cells[1:]:
        chosen = chosen.where(chosen != "", other)
    return chosen


def part_of(kinds: pd.DataFrame, part: str) -> pd.Series:
    """A column of `LongTable.kinds`, tidied, or '' throughout. In a standard, concept 0 means none."""
    cells = tidied(kinds[part]) if part in kinds else pd.Series("", kinds.index, "str")
    cells = cells.str.replace(r"^(\d{4,}|0)\.0$", r"\1", regex=True)  # a whole number that was saved as a float
    return cells.where(cells != "0", "") if part.endswith("concept") else cells
