"""Some of a table's rows, and the rows that only repeat an earlier one."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints
from swjm_core.tables.column import CATEGORY, Column
from swjm_core.tables.table import Table


def take_rows(table: Table, at: Ints) -> Table:
    """The rows at these positions, which keep their numbers."""
    columns = {name: column.take(at) for name, column in table.columns.items()}
    return replace(table, columns=columns, rows=table.rows[at])


def repeated_rows(patient: Ints, columns: Iterable[Column]) -> Flags:
    """The rows that equal an earlier row of their patient in all these columns. Give the most telling first."""
    suspects, kind = np.arange(len(patient)), patient.astype(np.int64)  # suspects of one kind are equal so far
    for column in columns:
        written = column.values if column.text is None else column.text
        cells = written.codes if column.kind == CATEGORY or column.text is not None else written
        codes, found = pd.factorize(cells[suspects], use_na_sentinel=False)
        kind = pd.factorize(kind * len(found) + codes)[0]
        alike = np.bincount(kind)[kind] > 1
        suspects, kind = suspects[alike], kind[alike]
        if not len(suspects):
            break
    repeated = np.zeros(len(patient), bool)
    repeated[suspects] = pd.Index(kind).duplicated()
    return repeated
