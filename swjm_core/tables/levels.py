"""Text as the levels of a category: tidied, without missing-value marks, and with slips of spelling merged."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swjm_core.arrays import by_code
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import MISSING, fold, matches, rewrite

MANY = 5000  # so many levels are ids or free text, and are not worth sorting
SLIPS = "letter case, width or a final full stop"


def distinct_cells(cells: Any, reading: Reading) -> pd.Categorical:
    """The cells without stray spaces or missing-value marks, as codes into their distinct values."""
    coded = cells.dictionary_encode()
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    levels, codes = coded.dictionary, coded.indices.fill_null(-1).to_numpy()
    untidy = ~pc.ascii_is_alnum(levels).to_numpy(zero_copy_only=False)
    if untidy.any():
        untidy[untidy] = ~matches(levels.filter(untidy), r"[\w<>]([!-~]| [!-~])*")
    if untidy.any():
        tidied = tidy_text(pd.Series(levels.filter(untidy), dtype="str"))
        levels = pc.replace_with_mask(levels, untidy, pa.array(tidied.tolist(), levels.type))
    marks = pa.array([*MISSING, *map(fold, reading.missing_marks)], levels.type)
    absent = pc.is_in(pc.utf8_lower(levels), marks)
    if untidy.any() or absent.true_count:
        merged = pc.if_else(absent, None, levels).dictionary_encode()
        levels, codes = merged.dictionary, by_code(merged.indices.fill_null(-1).to_numpy(), codes, -1)
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), validate=False)


def tidy_text(text: pd.Series) -> pd.Series:
    """Without stray spaces, left-over quotes, or the apostrophe that keeps a spreadsheet from running a formula."""
    spaces = (r"[\s\pZ\x00\x{feff}\x{200b}]+", " "), ("^ | $", "")
    return rewrite(text, "NFC", *spaces, ('^=?" ?([^"]*?) ?"$', r"\1"), ("^'([-=+@])", r"\1"))


def merge_spellings(text: pd.Categorical, keep_order: bool = False) -> pd.Categorical:
    """Levels that differ only in `SLIPS` take their most frequent spelling. Levels sort as people sort them."""
    levels = text.categories
    many = len(levels) > MANY
    if many and (levels.equals(levels.str.upper()) or levels.equals(levels.str.lower())):
        return text
    plain = levels if many else levels.str.normalize("NFKC").str.removesuffix(".")
    group, folded = pd.factorize(plain.str.lower())
    kept = np.arange(len(levels))
    if len(folded) < len(levels):
        counts = np.bincount(text.codes + np.int64(1), minlength=len(levels) + 1)[1:]
        spellings = pd.DataFrame({"group": group, "rarity": -counts, "level": levels})
        kept = spellings.sort_values(list(spellings)).drop_duplicates("group").index.to_numpy()
    if not keep_order and len(kept) <= MANY:
        keys = [re.sub(r"\d+", lambda run: run[0].zfill(20), level) for level in folded]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        kept, group = kept[order], np.argsort(order)[group]
    codes = by_code(group.astype(text.codes.dtype), text.codes, -1)
    return pd.Categorical.from_codes(codes, levels.take(kept), validate=False)
