"""From a file's bytes to its untyped columns. The contents decide the format, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from swjm_core.errors import InputError
from swjm_core.tables.cells import unambiguous
from swjm_core.tables.delimited import read_delimited
from swjm_core.tables.grid import GLANCE, HEAD, Grid, file_mark, find_header, trim
from swjm_core.tables.limits import require_shape, require_within
from swjm_core.tables.notes import Note
from swjm_core.tables.options import Reading
from swjm_core.words import listed

PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


def read_grid(data: bytes, reading: Reading) -> Grid:
    require_within("bytes", len(data), "The file")
    title = "a compressed file"
    try:
        data = _unpack(data)
        title, reader = next((title, reader) for magic, title, reader in FORMATS if re.match(magic, data[:32], re.S))
        return reader(data, reading)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(
            f"The file could not be read as {title}. It may be damaged, cut short or protected by a password. "
            "Export it again, or save it as CSV."
        ) from error


def frame_grid(frame: pd.DataFrame, rows: Any = None) -> Grid:
    """A DataFrame's columns, with any named index among them. Rows count from 1 unless `rows` numbers them."""
    require_shape(*frame.shape)
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    rows = np.arange(1, len(frame) + 1) if rows is None else rows
    return Grid([str(name) for name in frame.columns], [cells for _, cells in frame.items()], rows)


def _unpack(data: bytes) -> bytes:
    packer = next((packer for magic, packer in PACKERS.items() if data.startswith(magic)), None)
    if packer is None:
        return data
    unpacked = io.BytesIO()
    with packer.open(io.BytesIO(data)) as stream:
        while block := stream.read(1 << 24):
            require_within("bytes", unpacked.tell() + len(block), "Once decompressed, the file")
            unpacked.write(block)
    return unpacked.getvalue()


def _choose(sheets: Collection[str], wanted: str | None, size: Callable[[str], int]) -> str:
    """The sheet that was asked for, or else the largest."""
    if wanted is not None and wanted not in sheets:
        raise InputError(f"The file has no sheet or table named '{wanted}'. Choose from: {listed(sheets, 20)}.")
    return wanted or (max(sheets, key=size) if len(sheets) > 1 else next(iter(sheets)))


def _among(grid: Grid, sheet: str, sheets: Collection[str], reading: Reading) -> Grid:
    chosen = [Note(f"Read '{sheet}', the largest of {listed(sheets)}.")] * (len(sheets) > 1 and not reading.sheet)
    return replace(grid, sheet=sheet, sheets=tuple(sheets), notes=[*chosen, *grid.notes])


def _workbook(data: bytes, reading: Reading) -> Grid:
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        _require_small_workbook(data)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:

        def size(name: str) -> int:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            return sheet.height * sheet.width

        sheets = book.sheet_names
        name = _choose(sheets, reading.sheet, size)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    head = [list(map(unambiguous, row)) for row in rows[:HEAD]]
    above = find_header(head, reading.header_row)
    body = rows[above + 1 :]
    require_shape(len(body), len(head[above]))
    cells = [pa.array([unambiguous(row[at]) or None for row in body], pa.string()) for at in range(len(head[above]))]
    grid = trim(head[above], cells, np.arange(len(body)) + above + 2, above)
    mark = file_mark([list(map(unambiguous, row)) for row in body[:GLANCE]])
    return _among(replace(grid, decimal=mark), name, sheets, reading)


def _require_small_workbook(data: bytes) -> None:
    """Check the sizes that a workbook declares, before any of it is unpacked."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("The file is a zip archive. Unzip it, and choose the table inside.")
        require_within("bytes", sum(part.file_size for part in archive.infolist()), "Once decompressed, the file")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as part:
                if corner := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096)):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    require_within("cells", width * int(corner[2]), "A sheet")


def _parquet(data: bytes, reading: Reading) -> Grid:
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(data))
    require_shape(file.metadata.num_rows, file.metadata.num_columns)
    size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    require_within("bytes", size, "Once decompressed, the file")
    return frame_grid(file.read().to_pandas(date_as_object=False, split_blocks=True))


def _statistics_file(kind: str, data: bytes, reading: Reading) -> Grid:
    import pyreadstat

    if kind == "xport" and len(data) % 80:  # it is written in whole records, and does not say how many
        raise EOFError
    read = partial(getattr(pyreadstat, f"read_{kind}"), encoding=reading.encoding)
    _, about = read(io.BytesIO(data), metadataonly=True)
    require_shape(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(data))
    return replace(frame_grid(frame), labels=about.variable_value_labels)


def _r_file(data: bytes, reading: Reading) -> Grid:
    from swjm_core.tables.r_files import read_frames

    frames = read_frames(data)
    if not frames:
        raise InputError("The R file holds no data frame. Save one with saveRDS().")
    name = _choose(frames, reading.sheet, lambda name: frames[name][0].size)
    frame, labels = frames[name]
    return _among(replace(frame_grid(frame), labels=labels), name, frames, reading)


FORMATS: list[tuple[bytes, str, Callable[[bytes, Reading], Grid]]] = [
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "a workbook", _workbook),
    (rb"PAR1", "a Parquet file", _parquet),
    (rb"\$FL[23]", "an SPSS file", partial(_statistics_file, "sav")),
    (rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01", "a Stata file", partial(_statistics_file, "dta")),
    (rb"\x00{12}\xc2\xea\x81\x60", "a SAS file", partial(_statistics_file, "sas7bdat")),
    (rb"HEADER RECORD\*{7}", "a SAS transport file", partial(_statistics_file, "xport")),
    (rb"RD[XA][23]\n|X\n\x00|A\n[23]\n", "an R file", _r_file),
    (rb"", "a text table", read_delimited),
]
