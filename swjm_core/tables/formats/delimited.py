"""CSV and its relatives, as spreadsheets and database clients save them."""

import codecs
import csv
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from swjm_core.arrays import Ints
from swjm_core.errors import InputError
from swjm_core.tables.footers import RULE, TOTAL, Body
from swjm_core.tables.grid import GLANCE, HEAD, Grid, empty_rows, file_mark, find_header, trim
from swjm_core.tables.limits import LIMITS, require_shape, require_within
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import MISSING, fold
from swjm_core.words import counted, listed

NULLS = sorted({*MISSING, *map(str.upper, MISSING), "NaN"})
BLOCK = 1 << 20
MOST_RAGGED = 1000


def read_delimited(data: bytes, reading: Reading) -> Grid:
    data = _utf8(data, reading.encoding)
    top = HEAD if reading.header_row else HEAD // 4
    lines = _first_lines(data, top + GLANCE)
    text = [line.decode(errors="replace") for line in lines]
    separator = reading.separator or _separator(text[:top])
    head = [_split(line, separator) for line in text]
    above = find_header(head[:top], reading.header_row)
    # A name may hold a line break, so the header can span several lines.
    reader = csv.reader(text[above:top], delimiter=separator, skipinitialspace=True)
    names = _align(next(reader), head[above + reader.line_num : top])
    glance = head[above + reader.line_num :][:GLANCE]
    mark = reading.decimal or file_mark(glance, None if separator == ";" else ".")
    body = memoryview(data)[sum(map(len, lines[: above + reader.line_num])) :]
    require_within("columns", len(names))
    quoted = data.find(b'"', len(data) - len(body)) >= 0
    likely_rows = len(data) * len(lines) / sum(map(len, lines))
    if not quoted and likely_rows > min(LIMITS["rows"], LIMITS["cells"] / len(names)) / 2:
        require_shape(data.count(b"\n") - above - 1, len(names))
    cells, ragged = _parse(body, len(names), separator)
    require_shape(len(cells[0]), len(names))
    first = above + 2
    rows = np.delete(np.arange(len(cells[0]) + len(ragged)), [row.number - 1 for row in ragged]) + first
    if quoted and len(cells) > 3:
        _require_closed_quotes(cells, rows, separator)
    remarks = _remarks(ragged, first, cells, rows, separator) if ragged else []
    return replace(trim(names, cells, rows, above, remarks), decimal=mark)


def _utf8(data: bytes, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    tried = [codecs.lookup(encoding).name.replace("-", "_")] if encoding else ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(data, cp_isolation=tried, threshold=np.inf, preemptive_behaviour=False)
    # The library ranks by how natural the text looks, which can put Windows-1252 above valid UTF-8.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0\0" in str(match)[:4096] or "\0" in str(match)[:8]:
        raise InputError(
            f"The file is not a table in a known format, nor text in {encoding or 'a usual encoding'}. "
            "Save it as CSV UTF-8 or xlsx, or name its encoding."
        )
    return (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(codecs.BOM_UTF8)


def _first_lines(data: bytes, count: int) -> list[bytes]:
    return [line[0] for line in islice(re.finditer(rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+", data[: 4 * BLOCK]), count)]


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same, large, number of cells."""

    def cuts(separator: str) -> int:
        widths = Counter(len(_split(line, separator)) for line in lines)
        return max(((width - 1) * count for width, count in widths.items() if width), default=0)

    best = max("\t;|,", key=cuts)
    return best if cuts(best) else " " if len(lines) > 1 and cuts(" ") >= 2 * len(lines) else ","


def _align(names: list[str], below: list[list[str]]) -> list[str]:
    """A name for each cell, where only the data or only the header ends in a separator, or rows start with a name."""
    below = [row for row in below if len(row) > 1]
    widths = {len(row) for row in below}
    if widths == {len(names) + 1}:
        return ["", *names] if any(row[-1].strip() for row in below) else [*names, ""]
    return names[:-1] if widths == {len(names) - 1} and not names[-1].strip() else names


def _parse(body: memoryview, width: int, separator: str, threads: bool = True) -> tuple[list, list]:
    """The cells as text, and the rows that have too few or too many.

    Threads stop at an uneven row, or at a line break in a cell. A single thread is slower, and copes with both.
    """
    ragged: list[Any] = []
    names = [str(position) for position in range(width)]
    if not len(body):
        return [pa.array([], pa.string())] * width, []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip" if len(ragged) < MOST_RAGGED else "error"

    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(body),
            arrow_csv.ReadOptions(column_names=names, use_threads=threads, block_size=max(BLOCK, 1024 * width)),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=not threads,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,  # decoding has checked it
                column_types=dict.fromkeys(names, pa.string()),
                null_values=NULLS,
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if threads:
            return _parse(body, width, separator, threads=False)
        if len(ragged) < MOST_RAGGED:
            raise InputError("A quotation mark in the file is never closed. Find it, or save as xlsx.") from None
        return [pa.nulls(ragged[-1].number, pa.string())] * width, ragged
    return table.columns, ragged


def _remarks(ragged: list[Any], first: int, cells: list[Any], rows: Ints, separator: str) -> list[int]:
    """The numbers of the uneven rows that are remarks. Any other uneven row is damaged data, and is refused."""
    filled = np.flatnonzero(~empty_rows(cells, len(rows)))
    body = Body(cells, filled)
    last = rows[np.setdiff1d(filled, body.footer(), assume_unique=True)].max(initial=0) if len(filled) else np.inf
    remarks, damaged = [], []
    for row in ragged:
        number, text = row.number + first - 1, fold(row.text.replace(separator, " "))
        parts = [*map(fold, _split(row.text, separator))] or [""]
        footnote = number > last and (
            (row.actual_columns == 1 and " " in text)
            or TOTAL.fullmatch(parts[0])
            or body.is_remark(parts, set_apart=number > last + 1)
        )
        remark = not text or text[0] == "#" or RULE.fullmatch(text) or TOTAL.fullmatch(text) or footnote
        if remark and len(ragged) < MOST_RAGGED:
            remarks.append(number)
        else:
            damaged.append((number, row))
    if damaged:
        (number, row), others = damaged[0], [number for number, _ in damaged[1:]]
        raise InputError(
            f"Row {number} has {counted(row.actual_columns, 'cell')}, but the header has {row.expected_columns}. "
            + (f"Other uneven rows: {listed(others, quote='')}. " if others else "")
            + "Look for a missing cell, an unclosed quotation mark, or a separator inside text that has no quotes."
        )
    return remarks


def _require_closed_quotes(cells: list[Any], rows: Any, separator: str) -> None:
    """A stray quotation mark swallows the rows after it into one cell, and can leave the table looking whole."""
    swallowed = f"[\\r\\n]([^\\r\\n\\x{ord(separator):02x}]*\\x{ord(separator):02x}){{{min(len(cells) - 1, 50)}}}"
    for column in cells:
        if (pc.max(pc.binary_length(column)).as_py() or 0) >= len(cells):  # shorter cells cannot hold a row
            at = pc.index(pc.match_substring_regex(column, swallowed), True).as_py()
            if at >= 0:
                raise InputError(f"Row {rows[at]} has a quotation mark that is not closed. Remove it or close it.")
