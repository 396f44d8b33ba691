"""A table of patients joined to the table of their rows."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints, by_code, distinct
from swjm_core.cohort.ids import identify, positions_among
from swjm_core.cohort.rows import repeated_rows
from swjm_core.errors import InputError
from swjm_core.tables.clocks import on_one_clock
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.words import counted


@dataclass(frozen=True, eq=False)
class JoinedTable(Table):
    """A main table with the columns of a patient table. A patient who is not there just once is a later problem."""

    id_column: str = ""
    patient_columns: frozenset[str] = frozenset()
    # By row number in the main table: the patient's `row` in the patient table, and a `second` that differs, or -1.
    matches: pd.DataFrame = field(default_factory=pd.DataFrame)

    def patient_rows(self, at: Ints | slice, which: str = "row") -> Ints:
        return self.matches[which].reindex(self.rows[at]).to_numpy()


def join_patients(table: Table, id_column: str, patients: Table, patients_id: str | None = None) -> JoinedTable:
    """`table` with the patient table's columns. A name that both have gains "(patients)"."""
    patient, ids = identify(table[id_column])
    try:
        key = patients[patients_id or id_column]
    except InputError as error:
        raise InputError(f"In the patient table:\n{error}") from None
    theirs, their_ids = identify(key)
    repeated = repeated_rows(theirs, patients.columns.values())
    first = _first_rows(theirs, np.flatnonzero(~repeated), len(their_ids))
    second = _first_rows(theirs, np.setdiff1d(np.flatnonzero(~repeated), first, assume_unique=True), len(their_ids))
    found = positions_among(ids, their_ids)
    at, again = (by_code(rows, by_code(found, patient, -1), -1) for rows in (first, second))

    notes = [Note(f"Patient table: {note}", review=note.review) for note in patients.notes]
    if repeated.any():
        notes.append(Note(f"Patient table: left out {counted(repeated.sum(), 'row')} identical to an earlier one."))
    if unused := len(their_ids) - len(distinct(found[found >= 0])):
        notes.append(Note(f"Left out {counted(unused, 'patient')} in the patient table with no row in the main table."))
    added = {}
    for name, column in patients.columns.items():
        if name != key.name:
            unique = f"{name} (patients)" if table.find(name) else name
            added[unique] = replace(column.take(at), name=unique)
    matches = {"row": by_code(patients.rows, at, -1), "second": by_code(patients.rows, again, -1)}
    return JoinedTable(
        on_one_clock({**table.columns, **added}),
        table.rows,
        (*table.notes, *notes),
        table.sheet,
        table.sheets,
        id_column=table[id_column].name,
        patient_columns=frozenset(added),
        matches=pd.DataFrame(matches, table.rows),
    )


def _first_rows(patient: Ints, among: Ints, patients: int) -> Ints:
    """Each patient's first position of those `among`, or -1."""
    among = among[patient[among] >= 0]
    first = among[~pd.Index(patient[among]).duplicated()]
    positions = np.full(patients, -1)
    positions[patient[first]] = first
    return positions
