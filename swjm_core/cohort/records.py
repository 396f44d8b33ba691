"""A table read as patients' records: ids, times and outcomes, with each problem placed by patient and row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, distinct
from swjm_core.cohort.kinds import Outcome, column_of
from swjm_core.errors import InputError
from swjm_core.tables.cells import EXACT, as_numbers, type_column
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.dates import from_numbers
from swjm_core.tables.levels import SLIPS
from swjm_core.tables.notes import Note, Question
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import YES_NO, fold
from swjm_core.tables.table import Table
from swjm_core.words import counted, listed

SHOWN = 3  # rows spelled out for each kind of problem
LONGEST = 1e15


class Problems(InputError):
    """Several things wrong with a table, a line each. `rows` are all the file rows concerned."""

    def __init__(self, message: str, rows: Any = ()) -> None:
        super().__init__(message)
        self.rows = np.unique(rows)


class Records:
    """Collects notes and problems as columns are read. Each `at` is positions in the table, or a mask."""

    def __init__(self, table: Table, id_column: str) -> None:
        self.table, self.notes = table, list(table.notes)
        self.excluded: dict[str, Ints] = {}  # patients, by reason
        self._problems: list[tuple[str, Ints]] = []
        self._checked: set[str] = set()  # columns whose unreadable cells are already among the problems
        column = table[id_column]
        self.patient, self.ids = identify(column)
        self.problem(self.patient < 0, lambda _: f"'{column.name}' is empty", "Fill in the id, or delete the row.")
        if self.ids.empty:
            self.check()
        if column.text is not None and self.ids.dtype == "str" and len(self.ids) < len(column.text.categories):
            respelled = np.flatnonzero((self.patient >= 0) & (self.ids[self.patient] != column.text.astype("str")))
            self.note(respelled, f"Ids that differ only in {SLIPS} were taken as one patient ({{rows}}).", True)

    def note(self, at: Any, text: str, review: bool = False, shareable: str = "") -> None:
        """Leave a note if any row is concerned. `text` may hold {rows}, {patients} and {stays}, for their counts."""
        at = _positions(at)
        if len(at):
            rows = distinct(self.table.rows[at])
            patients = len(distinct(self.patient[at])) if "{patients}" in text else 0
            for noun, count in (("row", len(rows)), ("stay", len(rows)), ("patient", patients)):
                text, shareable = (words.replace(f"{{{noun}s}}", counted(count, noun)) for words in (text, shareable))
            self.notes.append(Note(text, rows, review, shareable))

    def note_remark(self, column: Column) -> None:
        """Say how a column's cells were understood. What follows a colon in a remark quotes them."""
        text, shareable = (f"Column '{column.name}' {part}." for part in (column.remark, column.remark.split(":")[0]))
        self.note(~column.missing, text, shareable=shareable)

    def rows_of(self, patients: Flags) -> Ints:
        """The positions of these patients' rows."""
        return np.flatnonzero(patients[self.patient])

    def exclude(self, at: Ints, reason: str) -> None:
        """Record why the patients of these rows are not analysed."""
        if len(at):
            self.excluded[reason] = distinct(self.patient[at])
            self.note(at, f"Excluded {{patients}}: {reason}.")

    def problem(self, at: Any, what: Callable[[int], str], repair: str) -> None:
        at = _positions(at)
        if not len(at):
            return
        rows = self.table.rows[at]
        lines = [f"{self._place(row)}: {what(row)}." for row in at[:SHOWN]]
        if len(at) > SHOWN:
            more = f" and {len(at) - SHOWN - 10:,} more" if len(at) > SHOWN + 10 else ""
            lines.append(f"Likewise on row{'s' * (len(at) > SHOWN + 1)} {listed(rows[SHOWN:][:10], 10, '')}{more}.")
        self._problems.append(("\n".join(lines) + f" {repair}", rows))

    def check(self) -> None:
        """Raise all the problems found so far."""
        if self._problems:
            lines, rows = zip(*self._problems, strict=True)
            raise Problems("\n".join(lines), np.concatenate(rows))

    def _place(self, at: int) -> str:
        row = self.table.rows[at]
        return f"Row {row}" if self.patient[at] < 0 else f"Patient {str(self.ids[self.patient[at]])[:60]}, row {row}"

    def cell(self, name: str, at: int) -> str:
        return self.table[name].cell(at)

    def times(self, name: str, needed: Flags | bool = True) -> Floats:
        """A column of elapsed times."""
        column = as_numbers(self.table[name]).settled()
        if column.kind == DATE:
            raise InputError(
                f"Column '{column.name}' holds dates, but this layout needs the time since follow-up began. "
                "Use the Admissions layout for dated stays, or give the times as numbers."
            )
        self._require(column, column.missing, needed, "a number")
        unusable = (column.values < -1e-9) | (column.values > LONGEST)
        self.problem(
            unusable & needed,
            lambda at: f"'{column.name}' is {column.cell(at)}, which is not a time since follow-up began",
            "Correct the row: times start from 0.",
        )
        return np.maximum(column.values, 0.0)

    def dates(self, name: str, needed: Flags | bool = True) -> Floats:
        """A column of dates, as seconds since 1970."""
        column = self.table[name].settled()
        if column.kind == CATEGORY:
            raise InputError(
                f"Column '{column.name}' should hold dates, but has values like {listed(column.labels.categories[:3])}"
                ". Choose another column, or write the dates like 2024-01-31."
            )
        seconds = column.values
        if column.kind == NUMBER and not column.missing.all():
            seconds, meaning = from_numbers(column.values)
            seconds = np.where(np.abs(seconds) < 2.5e11, seconds, np.nan)
            self.note(~column.missing, f"Column '{column.name}' holds numbers, which were read as {meaning}.", True)
        self._require(column, np.isnan(seconds), needed, "a date")
        return seconds

    def _require(self, column: Column, unread: Flags, needed: Flags | bool, kind: str) -> None:
        self._checked.add(column.name)
        odd = unread & ~column.missing
        if column.odd is not None:
            odd |= column.odd
        self.problem(odd, lambda at: f"'{column.name}' is '{column.cell(at)}', not {kind}", "Correct the cell.")
        if column.missing.any():
            self.problem(column.missing & ~odd & needed, lambda _: f"'{column.name}' is empty", "Fill it in.")
        if column.remark:
            self.note_remark(column)

    def outcome(self, outcome: Outcome, meaning: str, needed: bool = True) -> Flags:
        """Where a yes/no column says yes, or a coded column has one of the codes."""
        column = self.table[column_of(outcome)]
        coded = not isinstance(outcome, str)
        if not coded and column.kind == CATEGORY and any(fold(level) in YES_NO for level in column.values.categories):
            column = as_numbers(column) if column.codes is None else column
        if column.name not in self._checked:  # one column of codes may give both outcomes
            self._require(column, column.missing, needed, "a known code")
        if coded:
            return self._coded(column, list(outcome[1]), meaning)
        if not column.is_flag:
            raise Question(
                f"Column '{column.name}' is not a yes/no column. Say which of its codes mean {meaning}.\n"
                + describe_codes(column, self.patient),
                "codes",
            )
        return column.values == 1

    def _coded(self, column: Column, codes: list[str], meaning: str) -> Flags:
        wanted = {fold(code) for code in codes}
        views = [column.labels, column.text]
        if column.codes is not None:
            views.append(Column("", NUMBER, column.codes).labels)
        found = np.zeros(len(self.table), bool)
        for view in (view for view in views if view is not None):
            for code in np.flatnonzero(view.categories.str.lower().isin(wanted)).tolist():
                found |= view.codes == code
        if column.is_flag and column.codes is None:
            found |= np.isin(column.values, [YES_NO[code] for code in wanted if code in YES_NO])
        if codes and not found.any():
            text = f"No row of '{column.name}' has {listed(codes)}, the code for {meaning}."
            self.notes.append(Note(f"{text} It has {listed(column.labels.categories)}.", review=True, shareable=text))
        return found


def _positions(at: Any) -> Any:
    return np.flatnonzero(at) if at.dtype == bool else distinct(at)


def identify(column: Column) -> tuple[Ints, pd.Index]:
    """Each row's patient, -1 for none, and the patients' ids in order of appearance."""
    if column.text is None:
        patient, ids = pd.factorize(column.values)
        whole = (ids == np.rint(ids)).all() and (np.abs(ids) < EXACT).all()
        return patient, pd.Index(ids.astype(np.int64) if whole else ids)
    text = column.text
    if column.kind == CATEGORY and len(column.values.categories) < len(text.categories):
        # A few ids in another case are slips. Where both cases are common, case is part of the id.
        text = column.values if len(column.values.categories) > 0.6 * len(text.categories) else text
    used = pd.unique(text.codes[text.codes >= 0])
    position = np.full(len(text.categories) + 1, -1)
    position[used] = np.arange(len(used))
    return position[text.codes], text.categories[used]


def code_counts(column: Column, patient: Ints, times: Floats | None = None) -> pd.DataFrame:
    """Each code, its rows, and how many of those are a patient's last row. A code for death always is."""
    times = np.arange(len(patient), dtype=float) if times is None else times
    last = pd.Series(times).groupby(patient).transform("max").to_numpy() == times
    codes, size = column.labels.codes.astype(np.int64) + 1, len(column.labels.categories) + 1
    counts = {"rows": np.bincount(codes, minlength=size), "last rows": np.bincount(codes[last], minlength=size)}
    return pd.DataFrame({name: count[1:] for name, count in counts.items()}, column.labels.categories.rename("code"))


def describe_codes(column: Column, patient: Ints, times: Floats | None = None) -> str:
    return "\n".join(
        f"Code {code}: {counted(rows, 'row')}, {last:,} of them the patient's last."
        for code, rows, last in code_counts(column, patient, times).head(12).itertuples()
    )


def read_date(text: str, what: str) -> float:
    column = type_column(what, pd.Series([text], dtype="str"), Reading())
    if column.kind != DATE or column.doubt:
        raise InputError(f"Write {what} like 2024-01-31, not '{text}'.")
    return float(column.values[0])
