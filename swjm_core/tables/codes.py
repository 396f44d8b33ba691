"""Codes and ids that look like numbers. 0389 is not 389, and diagnosis 4280 is not more than diagnosis 486."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from swjm_core.arrays import Floats
from swjm_core.tables.column import Column
from swjm_core.tables.spelling import matches, words

EXACT = 2.0**53  # larger whole numbers lose digits as floats
KEY_NAME = re.compile(r"(id|key)\b")
CODE_NAME = re.compile(
    r"(.*(code|\bicd ?\d*( ?cm)?|\b(ms|apr)?drg|\bcpt|\bsnomed)"
    r"|((primary|principal|main|secondary|admission|admitting|discharge) )?(diagnosis|diag|dx|procedure))( ?\d+)?"
)
PADDED = r"0\d[\d.]+"
LETTERED = r"[A-Za-z]\d\d[\dA-Za-z.]*"  # V4581, E849.0
SHORTEST = 100  # smaller numbers may be counts or scores


def spelling_matters(name: str, cells: Any, values: Floats) -> bool:
    """Whether cells could differ as text and not as numbers: 007 and 7, 12E3 and 12000, 1.10 and 1.1, or very long."""
    if _named_as_codes(name):
        return True
    glance, large = values[:200], np.abs(values)
    if (np.floor(glance) < glance).any():
        return bool(KEY_NAME.search(words(name)) or matches(cells[:2000], PADDED).any())
    if not (large > 1).any() or pc.max(pc.binary_length(cells)).as_py() == 1:
        return False
    if (large >= EXACT).any():
        return True
    unusual = pc.or_(pc.starts_with(cells, "0"), pc.invert(pc.ascii_is_decimal(cells)))
    suspects = cells.filter(unusual.fill_null(False).to_numpy(zero_copy_only=False) & (values >= 1))
    return bool(matches(suspects, r"0.*|\d+[eE]\d+").any())


def are_codes(column: Column) -> bool:
    """Whether a column of numbers is one of codes, by its name, its leading zeros or its cells with a letter."""
    named = _named_as_codes(column.name)
    if not named and column.text is None:
        return False
    known = column.values[~column.missing]
    if not len(known) or known.min() < 0 or np.median(known) < SHORTEST:
        return False
    return named or (column.text is not None and _written_as_codes(column.text.categories))


def _named_as_codes(name: str) -> bool:
    return bool(CODE_NAME.fullmatch(words(name)))


def _written_as_codes(cells: pd.Index) -> bool:
    """Zeros that fill every number to one width are only padding, and one cell with a letter may be a slip."""
    if matches(cells, LETTERED).sum() > 1:
        return True
    return bool(matches(cells, PADDED).any()) and cells[matches(cells, r"[\d.]+")].str.len().nunique() > 1
