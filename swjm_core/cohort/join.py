"""A table of patients joined to the table of their rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.arrays import firsts
from swjm_core.cohort.records import Records
from swjm_core.errors import InputError
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.words import counted


def join_patients(table: Table, id_column: str, patients: Table, patients_id: str | None = None) -> Table:
    """`table` with the patient table's columns. A name that both have gains "(patients)"."""
    own = Records(table, id_column)
    try:
        key = patients[patients_id or id_column].name
        theirs = Records(patients, key)
        order = np.argsort(theirs.patient, kind="stable")
        theirs.problem(order[~firsts(theirs.patient[order])], lambda _: "the patient already has a row", "Keep one.")
        theirs.check()
    except InputError as error:
        raise InputError(f"In the patient table:\n{error}") from None
    found = _positions(own.ids, theirs.ids)
    absent = np.append(found < 0, False)[own.patient]
    own.problem(absent, lambda _: "the patient table has no such id", "Add the patient there, or remove the rows.")
    own.check()
    notes = [Note(f"Patient table: {note}", review=note.review) for note in patients.notes]
    if unused := len(theirs.ids) - len(np.unique(found)):
        notes.append(Note(f"Left out {counted(unused, 'patient')} in the patient table with no row in the main table."))
    columns, at = dict(table.columns), found[own.patient]
    for name, column in patients.columns.items():
        if name != key:
            unique = f"{name} (patients)" if table.find(name) else name
            columns[unique] = replace(column.take(at), name=unique)
    return replace(table, columns=columns, notes=(*table.notes, *notes))


def _positions(ids: pd.Index, among: pd.Index) -> np.ndarray:
    """Where each id is, or -1. One file may have lost its leading zeros or letter case to a spreadsheet."""
    found = among.get_indexer(ids)
    if (found < 0).any():
        loose, loose_among = (index.astype("str").str.lower().str.lstrip("0") for index in (ids, among))
        if loose.is_unique and loose_among.is_unique:
            return loose_among.get_indexer(loose)
    return found
