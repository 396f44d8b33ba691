"""Choosing one table from a file that holds several."""

from collections.abc import Callable, Collection
from dataclasses import replace

from swjm_core.errors import InputError
from swjm_core.tables.grid import Grid
from swjm_core.tables.notes import Note
from swjm_core.words import listed


def read_sheet(
    sheets: Collection[str],
    wanted: str | None,
    size: Callable[[str], int],
    read: Callable[[str], Grid],
    hidden: Collection[str] = (),
) -> Grid:
    """The sheet that was asked for, hidden or not, or else the largest that can be seen."""
    if wanted is not None and wanted not in sheets:
        raise InputError(f"The file has no sheet or table named '{wanted}'. Choose from: {listed(sheets, 20)}.")
    name, notes = wanted or next(iter(sheets)), []
    if wanted is None and len(sheets) > 1:
        sizes = {sheet: size(sheet) for sheet in sheets}
        offered = [sheet for sheet in sheets if sheet not in hidden and sizes[sheet]] or list(sheets)
        name = max(offered, key=sizes.__getitem__)
        if len(offered) > 1:
            notes.append(Note(f"Read '{name}', the largest of {listed(offered)}."))
        if larger := [sheet for sheet in hidden if sizes[sheet] >= sizes[name] and sheet != name]:
            notes.append(Note(f"Read '{name}', not the hidden {listed(larger)}. Name a sheet to read it.", review=True))
    grid = read(name)
    return replace(grid, sheet=name, sheets=tuple(sheets), hidden=tuple(hidden), notes=[*notes, *grid.notes])
