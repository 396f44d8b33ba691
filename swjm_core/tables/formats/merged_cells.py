"""Merged cells. A sheet stores their value once, at the top left, though it stands for them all."""

import re
from collections import Counter
from typing import Any, NamedTuple

from swjm_core.tables.grid import find_header, first_varied

VALUE = re.compile(r"[-+]?\d[-\d.,:/ ]*")  # a number or a date, which a row of names does not hold


class Merge(NamedTuple):
    """The first and last row and column, counted from 0."""

    top: int
    left: int
    bottom: int
    right: int


class Header(NamedTuple):
    position: int  # of its last row
    names: list[str]
    aliases: list[str]  # the names in a single row as it is stored, where the header has merged cells


def merged_header(head: list[list[str]], merges: list[Merge], header_row: int | None) -> Header:
    """The column names, from one row or from several that merged cells tie together."""
    merges = [merge for merge in merges if merge.top < len(head) and merge.left < len(head[0])]
    tiers = {row for merge in merges for row in range(merge.top, min(merge.bottom + 1, len(head)))}
    shown = _as_shown(head, merges)
    stacked = [_stacked_names(shown, row, tiers) for row in range(len(head))]
    position = find_header(stacked, header_row)
    while position in tiers and _names_go_on(head, position):
        position += 1
    names = stacked[position]
    for merge in merges:  # a name may be stretched over empty columns, for looks
        for column in range(merge.left + 1, min(merge.right + 1, len(names))):
            if merge.top <= position <= merge.bottom and not any(row[column] for row in head[position:]):
                names[column] = ""
    stored = head[header_row - 1 if header_row else first_varied(head)]
    return Header(position, names, stored if stored != names else [])


def fill_down(rows: list[list[Any]], merges: list[Merge]) -> None:
    """Give a value that is merged over several rows, such as a patient's id, to each of them."""
    for merge in merges:
        for row in rows[merge.top + 1 : merge.bottom + 1]:
            if merge.left < len(row):
                row[merge.left] = rows[merge.top][merge.left]


def _as_shown(head: list[list[str]], merges: list[Merge]) -> list[list[str]]:
    shown = [list(row) for row in head]
    for top, left, bottom, right in merges:
        for row in shown[top : bottom + 1]:
            row[left : right + 1] = [head[top][left]] * len(row[left : right + 1])
    return shown


def _stacked_names(shown: list[list[str]], row: int, tiers: set[int]) -> list[str]:
    """A row's names. An empty or repeated one takes in the heading above: 'Date' becomes 'Admission Date'."""
    names, above = list(shown[row]), row - 1
    while above in tiers and len(set(shown[above])) > 1 and not _is_title(shown[above], names):
        counts = Counter(names)
        for column, (heading, name) in enumerate(zip(shown[above], names, strict=True)):
            if (not name or counts[name] > 1) and heading != shown[above + 1][column]:
                names[column] = f"{heading} {name}".strip()
        above -= 1
    return names


def _is_title(row: list[str], below: list[str]) -> bool:
    """A title starts at the table's left edge and is alone in its row."""
    edge = next((column for column, name in enumerate(below) if name), 0)
    return bool(row[edge]) and len(set(row) - {""}) == 1


def _names_go_on(head: list[list[str]], position: int) -> bool:
    """Whether the next row has only words, or nothing, above rows that have values."""
    has_values = [any(map(VALUE.fullmatch, row)) for row in head[position + 1 : position + 5]]
    return any(has_values) and not has_values[0]
