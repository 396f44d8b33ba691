"""A long table's rows, each tied to a patient and a moment.

DuckDB passes over the rows twice. The first pass finds the different cells; the readers that every other table goes
through then say what those mean; and the second pass joins the rows to their meanings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
NUMBER = "CASE WHEN isfinite(try_cast({0} AS DOUBLE)) THEN try_cast({0} AS DOUBLE) END"
PLAIN_DATE = "CASE WHEN strlen({0}) <= 19 AND {0} LIKE '____-%' THEN epoch_us(try_cast({0} AS TIMESTAMP)) / 1e6 END"


class Anchors(NamedTuple):
    """What a long table's rows are tied to: the rows of the main table."""

    ids: pd.Index  # of the patients
    patient: Ints  # (rows,) position in `ids`, or -1
    known_until: Floats  # (rows,) the last moment whose records inform the row; NaN where none do
    clock: Column | None  # a column of the main table's dates; None where times are elapsed, and not dated


@dataclass(frozen=True, eq=False)
class LongTable:
    """Each frame has the different cells of some columns, and how many `rows` have them."""

    part: str
    table: RawTable
    columns: Mapping[str, str]
    dated: bool
    kinds: pd.DataFrame  # what a row is of: its code or test, and the columns that describe that
    ids: pd.DataFrame  # with the `patient`, or -1, and `undated`, the rows with an empty date
    dates: pd.DataFrame  # only those that SQL cannot read, with their `moment`
    values: pd.DataFrame  # likewise, with their `number`
    stays: pd.DataFrame

    def join(self, sql: str, monitor: Monitor, stage: str, **inputs: Any) -> pd.DataFrame:
        """The result of `sql`, in which `tied` has each row's cells with its `patient`, `moment` and `number`."""
        moment, number, joins = "moment", "number", ""
        inputs["ids"] = self.ids.loc[self.ids["patient"] >= 0, ["id", "patient"]]
        if len(dates := self.dates.dropna(subset="moment")):
            moment, inputs["dates"] = "coalesce(plain.moment, dates.moment)", dates[["odd_date", "moment"]]
            joins += " LEFT JOIN dates USING (odd_date)"
        if len(values := self.values.dropna(subset="number")):
            number, inputs["numbers"] = "coalesce(plain.number, numbers.number)", values[["odd_value", "number"]]
            joins += " LEFT JOIN numbers USING (odd_value)"
        tied = f"""
            SELECT plain.* REPLACE ({moment} AS moment, {number} AS number), ids.patient
            FROM plain LEFT JOIN ids USING (id) {joins}"""
        text = f"{_plain(self.columns, self.dated)}, tied AS ({tied}) {sql}"
        return query(self.table, self.columns, text, monitor, stage, **inputs)

    def left_out(self, problem: str, rows: pd.Series, patient: Any = "", cell: Any = "") -> pd.DataFrame:
        """Lines for the list of what was left out. Past the limit, one line counts the rest."""
        lines = pd.DataFrame(dict(zip(LEFT_OUT, (self.part, problem, patient, cell, rows), strict=True)))
        lines = (
            lines[lines["rows"] > 0].fillna("").sort_values(["rows", "patient", "cell"], ascending=[False, True, True])
        )
        if len(lines) > MOST_LISTED:
            rest = [self.part, problem, "", "(all others)", lines["rows"].iloc[MOST_LISTED:].sum()]
            lines = pd.concat([lines.head(MOST_LISTED), pd.DataFrame([rest], columns=LEFT_OUT)])
        return lines


def _plain(columns: Mapping[str, str], dated: bool) -> str:
    """`cells`, with the moment and number that SQL reads by itself, and the cells that it cannot."""
    absent = "".join(
        f", NULL::VARCHAR AS {part}" for part in ("id", "date", "recorded", "value", "stay") if part not in columns
    )
    moment = (PLAIN_DATE if dated else NUMBER).format("coalesce(recorded, date)")
    return f""",
        parts AS (SELECT *{absent} FROM cells),
        parsed AS (SELECT *, {moment} AS moment, {NUMBER.format("value")} AS number FROM parts),
        plain AS (
            SELECT *,
                CASE WHEN moment IS NULL THEN coalesce(recorded, date) END AS odd_date,
                CASE WHEN number IS NULL THEN value END AS odd_value
            FROM parsed)"""


def survey(
    part: str, table: RawTable, columns: Mapping[str, str], kind: Sequence[str], anchors: Anchors, monitor: Monitor
) -> LongTable:
    """The first pass. `kind` names the parts that say what a row is of."""
    kind = [name for name in kind if name in columns]
    sets = {"kinds": kind, "ids": ["id"], "odd": ["odd_date", "odd_value"]}
    if "stay" in columns:
        sets["stays"] = ["stay"]
    which = " ".join(f"WHEN grouping({own[0]}) = 0 THEN '{name}'" for name, own in sets.items())
    sql = f"""{_plain(columns, anchors.clock is not None)}
        SELECT CASE {which} END AS which, {", ".join(name for own in sets.values() for name in own)},
            count(*) AS rows, count(*) - count(coalesce(recorded, date)) AS undated
        FROM plain GROUP BY GROUPING SETS ({", ".join(f"({', '.join(own)})" for own in sets.values())})"""
    found = query(table, columns, sql, monitor, f"Reading the {part}")
    frames = {name: found.loc[found["which"] == name, [*own, "rows", "undated"]] for name, own in sets.items()}
    dates, values = (frames["odd"].groupby(name, as_index=False)["rows"].sum() for name in sets["odd"])
    date_name = f"{columns.get('date')}' of the {part}, '{table.name}"
    return LongTable(
        part,
        table,
        columns,
        anchors.clock is not None,
        frames["kinds"].sort_values(kind, ignore_index=True),
        frames["ids"].assign(patient=positions_of(frames["ids"]["id"], anchors.ids)),
        dates.assign(moment=_moments(date_name, dates["odd_date"], table.reading, anchors.clock)),
        values.assign(number=_numbers(columns.get("value", ""), values["odd_value"], table.reading)),
        frames.get("stays", pd.DataFrame()),
    )


def tidied(cells: pd.Series) -> pd.Series:
    """Without stray spaces, with '' for any mark of a missing value, and with whole numbers written as such."""
    cells = cells.astype("str").fillna("").str.strip().str.replace(r"^(\d{4,})\.0$", r"\1", regex=True)
    return cells.where(~cells.str.lower().isin(MISSING), "")


def positions_of(cells: pd.Series, ids: pd.Index) -> Ints:
    """Where each cell's id is among `ids`, or -1."""
    own, spellings = pd.factorize(tidied(cells).str.replace(r"^(\d+)\.0$", r"\1", regex=True))
    found = positions_among(spellings, ids.astype("str"))
    return np.where(spellings == "", -1, found)[own]


def _numbers(name: str, cells: pd.Series, reading: Reading) -> Floats:
    if not len(cells):
        return np.zeros(0)
    column = as_numbers(type_column(name, pa.array(cells), reading), reading.decimal or ".")
    return np.full(len(cells), np.nan) if column.kind == DATE or column.is_flag else column.settled().values


def _moments(name: str, cells: pd.Series, reading: Reading, clock: Column | None) -> Floats:
    """On the main table's clock. Dates that could be day-first or month-first follow its dates."""
    if not len(cells):
        return np.zeros(0)
    column = type_column(name, pa.array(cells), reading)
    if clock is None:
        if column.kind == DATE:
            raise InputError(f"Column '{name}' holds dates, but the main table counts time from 0. Use that time.")
        return _numbers(name, cells, reading)
    if column.doubt and clock.day_first is not None:
        column = type_column(name, pa.array(cells), replace(reading, day_first=clock.day_first))
    if column.kind == CATEGORY:
        return np.full(len(cells), np.nan)
    if column.kind != DATE and np.nanmedian(np.append(column.values, 0)) < 1000:  # too small to be a date
        return np.full(len(cells), np.nan)
    shift = 0 if column.utc_offset is None or clock.utc_offset is None else clock.utc_offset - column.utc_offset
    return seconds_of(column.settled()) + shift


def names_in(dictionary: RawTable | None, columns: Mapping[str, Any], keys: pd.Series, monitor: Monitor) -> pd.Series:
    """What the dictionary calls each key, or ''."""
    if dictionary is None:
        return pd.Series("", keys.index, "str")
    sql = "SELECT key, min(name) AS name FROM cells SEMI JOIN wanted USING (key) GROUP BY key"
    found = query(dictionary, columns, sql, monitor.silent(), "", wanted=pd.DataFrame({"key": keys}))
    return tidied(keys.map(found.set_index("key")["name"]))


def first_filled(*cells: pd.Series) -> pd.Series:
    chosen = cells[0]
    for other in cells[1:]:
        chosen = chosen.where(chosen != "", other)
    return chosen


def part_of(kinds: pd.DataFrame, part: str) -> pd.Series:
    """A column of `LongTable.kinds`, tidied, or '' throughout. In a standard, concept 0 means none."""
    cells = tidied(kinds[part]) if part in kinds else pd.Series("", kinds.index, "str")
    return cells.where(~cells.isin(["0", "0.0"]), "") if part.endswith("concept") else cells


def matched(parts: Sequence[str], table: str) -> str:
    """The condition on which a row of `tied` is of a kind in `table`."""
    return " AND ".join(f"tied.{part} IS NOT DISTINCT FROM {table}.{part}" for part in parts)
