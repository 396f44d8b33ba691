"""A table's rows by patient, and a record of what loading finds in them: notes, exclusions, problems and doubts."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints, by_code, distinct
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import LISTING, Answer, BadRows, Check, Finding
from swjm_core.cohort.rows import take_rows
from swjm_core.errors import InputError
from swjm_core.tables.column import Column
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.words import counted, listed

NO_ROWS = np.zeros(0, int)
SHOWN = 3  # rows spelled out for each kind of problem
NUMBERED = 10  # further rows that are given by number
ENOUGH_PATIENTS = 10  # among fewer, no pattern of events is surprising enough to ask about


class Records:
    """Each `at` is positions in the table, or a mask. A `text` may hold {rows}, {patients} and {stays}, for counts."""

    def __init__(self, table: Table, patient: Ints, ids: pd.Index, options: Options | None = None) -> None:
        self.table, self.options = table, options or Options()
        self.patient, self.ids = patient, ids  # each row's place in `ids`, or -1
        self.notes = list(table.notes)
        self.caveats: list[str] = []  # what the records lack, for every model that is fitted to them
        self.excluded: dict[str, Ints] = {}  # patients, by reason
        self.rules: list[str] = []  # those of the reasons that the user chose, which are no loss
        self.events: dict[str, Ints] = {}  # each patient's readmissions and deaths, before any cleaning
        self.problems: list[Finding] = []  # bad rows
        self.doubts: list[Finding] = []  # about the result
        self.checked: set[str] = set()  # columns whose unreadable cells are already among the problems

    def branch(self, keep: Flags | None = None) -> Self:
        """A copy to carry on with, of all the rows or of those in `keep`. Patients keep their numbers."""
        other = copy(self)
        for name in ("notes", "caveats", "excluded", "rules", "problems", "doubts", "checked"):
            setattr(other, name, copy(getattr(self, name)))
        if keep is not None and not keep.all():
            other.table, other.patient = take_rows(self.table, np.flatnonzero(keep)), self.patient[keep]
        return other

    def cell(self, name: str, at: int) -> str:
        return self.table[name].cell(at)

    def rows_of(self, patients: Flags) -> Ints:
        """The positions of these patients' rows."""
        return np.flatnonzero(by_code(patients, self.patient, False) if patients.any() else patients)

    def per_patient(self, rows: Flags) -> Ints:
        """How many of these rows each patient has."""
        return np.bincount(self.patient[rows & (self.patient >= 0)], minlength=len(self.ids))

    def count_events(self, readmissions: Ints, deaths: Ints) -> None:
        """Only the first count stands, since later ones are of fewer rows. All branches share it."""
        if not self.events:
            self.events.update(readmissions=readmissions, deaths=np.minimum(deaths, 1))

    def note(self, at: Any, text: str, review: bool = False, shareable: str = "") -> None:
        """Leave a note if any row is concerned."""
        if len(at := _positions(at)):
            text, shareable = (self._with_counts(at, words) for words in (text, shareable))
            self.notes.append(Note(text, self.table.rows[at], review, shareable))

    def note_remark(self, column: Column) -> None:
        """Say how a column's cells were understood. What follows a colon in a remark quotes them."""
        text, shareable = (f"Column '{column.name}' {part}." for part in (column.remark, column.remark.split(":")[0]))
        self.note(~column.missing, text, shareable=shareable)

    def exclude(self, at: Ints, reason: str) -> None:
        """Record why the patients of these rows are not analysed."""
        if len(at):
            self.excluded[reason] = distinct(self.patient[at])
            self.note(at, f"Excluded {{patients}}: {reason}.")

    def exclude_by_rule(self, patients: Flags, reason: str) -> None:
        """A rule of the user's is a line of the patient flow even if it excludes nobody."""
        self.rules.append(reason)
        self.excluded[reason] = NO_ROWS
        self.exclude(self.rows_of(patients), reason)

    def require_patients(self, rows_left: int) -> None:
        if not rows_left:
            reasons = "; ".join(f"{reason} ({counted(len(who), 'patient')})" for reason, who in self.excluded.items())
            raise InputError(f"No patient is left to analyse: {reasons}. Check the columns and the choices.")

    def accepts(self, check: Check | None) -> bool:
        return check in self.options.accept

    def problem(
        self, at: Any, what: Callable[[int], str], repair: str, check: Check | None = None, column: str = ""
    ) -> None:
        """Record bad rows, unless the user accepts the `check`. `column` is where to mend them, if in just one."""
        if len(at := _positions(at)) and not self.accepts(check):
            answers = [Answer.accepting(check)] if check else []
            self.problems.append(self.finding(at, what, repair, *answers, column=column))

    def check(self) -> None:
        """Raise all the problems found so far."""
        if self.problems:
            raise BadRows(self.problems)

    def doubt(self, check: Check, text: str, repair: str, at: Ints = NO_ROWS) -> None:
        """Record something about the whole result that the user must see first, with any rows that show it."""
        if not self.accepts(check):
            self.doubts.append(self.doubtful(check, text, repair, at))

    def doubtful(self, check: Check, text: str, repair: str, at: Ints) -> Finding:
        text = self._with_counts(at, text)
        rows, listing = distinct(self.table.rows[at]), self.finding(at, lambda _: text, repair).listing
        shown = f" See row{'s' * (len(rows) > 1)} {listed(rows, 5, '')}." if len(rows) else ""
        return Finding(f"{text}{shown} {repair}", rows, listing, (Answer.accepting(check),))

    def finding(self, at: Ints, what: Callable[[int], str], repair: str, *answers: Answer, column: str = "") -> Finding:
        """What is wrong on each of these rows. A `column` of the patient table is placed by its row there."""
        rows = self.table.rows[at]
        title, numbers, where = "main", rows, ""
        found = self.table.find(column)
        if isinstance(self.table, JoinedTable) and found and found.name in self.table.patient_columns:
            numbers, once = np.unique(self.table.patient_rows(at), return_index=True)
            title, where, at = "patients", " of the patient table", at[once]
        lines = [
            f"{self._place(row, number)}{where}: {what(row)}." for row, number in zip(at[:SHOWN], numbers, strict=False)
        ]
        if len(others := numbers[SHOWN:]):
            lines.append(f"Likewise on row{'s' * (len(others) > 1)} {listed(others, NUMBERED, '')}.")

        def listing() -> pd.DataFrame:
            patients = pd.api.extensions.take(self.ids.astype("str").array, self.patient[at], allow_fill=True)
            return pd.DataFrame(dict(zip(LISTING, (title, numbers, patients, [*map(what, at)], repair), strict=True)))

        return Finding("\n".join(lines) + f" {repair}", rows, listing, answers)

    def _place(self, at: int, row: int) -> str:
        return f"Row {row}" if self.patient[at] < 0 else f"Patient {str(self.ids[self.patient[at]])[:60]}, row {row}"

    def _with_counts(self, at: Ints, text: str) -> str:
        patients = len(distinct(self.patient[at])) if "{patients}" in text else 0
        for noun, count in (("row", len(at)), ("stay", len(at)), ("patient", patients)):
            text = text.replace(f"{{{noun}s}}", counted(count, noun))
        return text


def _positions(at: Any) -> Any:
    return np.flatnonzero(at) if at.dtype == bool else distinct(at)
