"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from swjm_core.errors import InputError
from swjm_core.tables.formats.merged_cells import Merge, fill_down, merged_header
from swjm_core.tables.formats.sheets import read_sheet
from swjm_core.tables.grid import GLANCE, HEAD, Grid, file_mark, trim
from swjm_core.tables.limits import LIMITS, require_shape, require_within
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import unambiguous

DECLARED_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
CELL_WITH_VALUE = re.compile(rb'\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>\s*<(?:\w+:)?(?:v|is|f)\b')
DAY_ZERO = pd.Timestamp("1899-12-31")  # a spreadsheet counts from here


def read_workbook(data: bytes, reading: Reading) -> Grid:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    if data.startswith(b"PK"):
        _require_small(data)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:

        def size(name: str) -> int:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            return sheet.height * sheet.width

        def read(name: str) -> Grid:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges]
            except MergedCellsNotSupported:  # ods
                sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
            return _grid(sheet.to_python(skip_empty_area=False), merges, reading.header_row)

        hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
        return read_sheet(book.sheet_names, reading.sheet, size, read, hidden)


def _grid(rows: list[list[Any]], merges: list[Merge], header_row: int | None) -> Grid:
    header = merged_header([list(map(unambiguous, row)) for row in rows[:HEAD]], merges, header_row)
    fill_down(rows, [merge for merge in merges if merge.top > header.position])
    body = rows[header.position + 1 :]
    require_shape(len(body), len(header.names))
    cells = [_as_text([row[at] for row in body]) for at in range(len(header.names))]
    grid = trim(header.names, cells, np.arange(len(body)) + header.position + 2, header.position)
    mark = file_mark([list(map(unambiguous, row)) for row in body[:GLANCE]])
    return replace(grid, decimal=mark, aliases=header.aliases)


def _as_text(cells: list[Any]) -> Any:
    """A duration shown as h:mm comes as a time of day while under 24 hours, and as a date in 1900 from then on."""
    if {time, timedelta} & set(map(type, cells)):
        cells = [
            pd.Timestamp(cell) - DAY_ZERO if isinstance(cell, date) and cell.year <= 1900 else cell for cell in cells
        ]
    return pa.array([unambiguous(cell) or None for cell in cells], pa.string())


def _require_small(data: bytes) -> None:
    """Check a workbook's size before it is loaded, which takes memory for every cell up to the farthest value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("The file is a zip archive. Unzip it, and choose the table inside.")
        require_within("bytes", sum(part.file_size for part in archive.infolist()), "Once decompressed, the file")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                corner = DECLARED_CORNER.search(sheet.read(4096))
                if corner and _column_number(corner[1]) * int(corner[2]) > LIMITS["cells"]:
                    sheet.seek(0)
                    _require_near_values(sheet)


def _require_near_values(sheet: IO[bytes]) -> None:
    """The size that a sheet declares takes in cells that are only formatted, which cost nothing."""
    width = height = 0
    for letters, row in _cells_with_values(sheet):
        width, height = max(width, _column_number(letters)), max(height, int(row))
        if width * height > LIMITS["cells"]:
            raise InputError(
                f"A sheet has a value in {(letters + row).decode()}, and so more than {LIMITS['cells']:,} cells, "
                "the limit. Delete what lies outside the table, or keep only the columns you need."
            )


def _cells_with_values(sheet: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    overlap = b""  # a cell may straddle two blocks
    while block := sheet.read(1 << 22):
        yield from CELL_WITH_VALUE.findall(overlap + block)
        overlap = block[-1024:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
