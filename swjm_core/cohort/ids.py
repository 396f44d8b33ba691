"""Patients' ids: who each row belongs to, and where the same patient is in another table."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints
from swjm_core.tables.codes import EXACT
from swjm_core.tables.column import CATEGORY, Column


def identify(column: Column) -> tuple[Ints, pd.Index]:
    """Each row's patient, -1 for none, and the patients' ids in order of appearance."""
    column = column.unmarked or column  # a mark for missing values, like 99, is an id like any other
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


def positions_among(ids: pd.Index, among: pd.Index) -> Ints:
    """Where each id is, or -1. One file may have lost its leading zeros or letter case to a spreadsheet."""
    found = among.get_indexer(ids)
    if (found < 0).any():
        loose, loose_among = (index.astype("str").str.lower().str.lstrip("0") for index in (ids, among))
        if loose.is_unique and loose_among.is_unique:
            return loose_among.get_indexer(loose)
    return found
