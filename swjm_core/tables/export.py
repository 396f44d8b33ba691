"""Tables as downloads in which users' text stays text: a spreadsheet never runs it as a formula."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from swjm_core.errors import InputError

# A spreadsheet takes a cell that starts with one of these for a formula, unless it is a plain number.
FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)\s*[-=+@]")
SHEET_ROWS = 1_048_575


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Formula-like text gains a leading apostrophe. A named index is kept."""
    frame = _flat(frame)
    for position, (_, values) in enumerate(frame.items()):
        if values.dtype.kind not in "biufmM":
            codes, distinct = pd.factorize(values)
            frame.isetitem(position, pd.Series([*map(_inert, distinct), None], dtype=object).to_numpy()[codes])
    return frame.rename(columns=_inert).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet per table. Text is stored as text, so it needs no apostrophe. A named index is kept."""
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm", "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        for title, frame in sheets.items():
            if len(frame) > SHEET_ROWS:
                raise InputError(f"'{title}' has more rows than a spreadsheet holds. Download it as CSV.")
            sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", title)[:31])
            sheet.freeze_panes(1, 0)
            for column, (name, values) in enumerate(_flat(frame).items()):
                sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
                sheet.write_string(0, column, name, book.add_format({"bold": True}))
                for row, value in values.dropna().items():
                    (sheet.write_string if isinstance(value, str) else sheet.write)(row + 1, column, value)
    return buffer.getvalue()


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """One row of text headers. The index becomes columns, unless it only numbers the rows."""
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    numbering = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    return frame.set_axis(names, axis=1).reset_index(drop=numbering, allow_duplicates=True).rename(columns=str)


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
