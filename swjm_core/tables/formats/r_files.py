"""Data frames in R's own files, with their dates, factors and value labels. Nothing in the file is run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import InputError
from swjm_core.tables.clocks import likely_zone
from swjm_core.tables.dates import DAY, as_stamps
from swjm_core.tables.formats.sheets import read_sheet
from swjm_core.tables.grid import Grid, frame_grid
from swjm_core.tables.notes import Note
from swjm_core.tables.options import Reading
from swjm_core.words import listed

SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


@dataclass(frozen=True)
class _Frame:
    columns: Mapping[str, Any]


def read_r(data: bytes, reading: Reading) -> Grid:
    from rdata import conversion, parser

    workspace = data.startswith(b"RD")
    parsed = parser.parse_data(data, extension=".rda" if workspace else ".rds")
    found = conversion.convert(parsed, _Constructors(), default_encoding="utf-8")
    objects = found if workspace else {"data": found}
    frames = {str(name): dict(_columns(value)) for name, value in objects.items() if isinstance(value, _Frame)}
    if not frames:
        raise InputError("The R file holds no data frame. Save one with saveRDS().")
    return read_sheet(
        frames, reading.sheet, lambda name: sum(map(len, frames[name].values())), lambda name: _grid(frames[name])
    )


def _columns(frame: _Frame, prefix: str = "") -> Iterator[tuple[str, pd.Series]]:
    """Each column. A matrix, as scale() makes, or a data frame within the frame gives a column for each of its own."""
    for own, cells in frame.columns.items():
        name, dimensions = f"{prefix}{own}", getattr(cells, "ndim", 0)
        if isinstance(cells, _Frame):
            yield from _columns(cells, f"{name}.")
        elif dimensions == 1:
            yield name, _series(cells)
        elif dimensions == 2:
            named = hasattr(cells, "coords") and cells.dims[1] in cells.coords
            parts = cells[cells.dims[1]].values if named else range(1, cells.shape[1] + 1)
            for at, part in enumerate(parts):
                yield name if len(parts) == 1 else f"{name}.{part}", _series(cells[:, at])


def _grid(columns: dict[str, pd.Series]) -> Grid:
    labels = {name: cells.attrs["labels"] for name, cells in columns.items() if "labels" in cells.attrs}
    notes = []
    if unzoned := {name: cells for name, cells in columns.items() if cells.attrs.get("unzoned")}:
        zone = likely_zone(list(unzoned.values()))
        columns = columns | {name: cells.dt.tz_convert(zone or "tzlocal()") for name, cells in unzoned.items()}
        clock = "the clock that puts its dates at midnight" if zone else "this computer's clock, as R does"
        notes.append(Note(f"The file gives no time zone for {listed(unzoned)}. Read on {clock}.", review=not zone))
    frame = pd.DataFrame({name: cells.array for name, cells in columns.items()})
    return replace(frame_grid(frame), labels=labels, notes=notes)


def _floats(values: Any) -> Floats:
    """R's NA is a kind of NaN on which arithmetic warns. It becomes a plain one."""
    floats = np.ma.filled(np.ma.asarray(values).astype(float), np.nan)
    return np.where(np.isnan(floats), np.nan, floats)


def _series(cells: Any) -> pd.Series:
    if isinstance(cells, pd.Series):
        return cells
    numeric = cells.dtype.kind == "f" or (np.ma.isMaskedArray(cells) and cells.dtype.kind in "bi")
    return pd.Series(_floats(cells) if numeric else cells)


def _factor(values: Any, attributes: Mapping[str, Any]) -> pd.Categorical:
    codes = np.nan_to_num(_floats(values)).astype(int) - 1
    return pd.Categorical(attributes["levels"], pd.Index(attributes["levels"]).dropna()).take(codes, allow_fill=True)


def _labelled(values: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """A column from haven, without the codes that it declares missing."""
    cells, labels = _series(values), attributes.get("labels")
    cells = cells.mask(cells.isin(np.asarray(attributes.get("na_values", []))))
    if "na_range" in attributes:
        cells = cells.mask(cells.between(*_floats(attributes["na_range"])))
    if labels is not None and hasattr(labels, "coords"):
        cells.attrs["labels"] = dict(zip(labels.values.tolist(), labels[labels.dims[0]].values.tolist(), strict=True))
    return cells


def _moments(values: Any, attributes: Mapping[str, Any]) -> pd.Series:
    zone = str(attributes.get("tzone", [""])[0])
    cells = as_stamps(_floats(values)).dt.tz_localize("UTC").dt.tz_convert(zone or "UTC")
    cells.attrs["unzoned"] = not zone
    return cells


def _integer64(values: Any, attributes: Mapping[str, Any]) -> Any:
    """bit64 keeps whole numbers in the bytes of doubles, and the lowest of them means missing."""
    whole = np.asarray(values, dtype=float).view(np.int64)
    return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)


def _construct(values: Any, attributes: Mapping[str, Any]) -> Any:
    known = [CLASSES[name] for name in attributes["class"] if name in CLASSES]
    return known[0](values, attributes) if known else values


class _Constructors(dict):
    """Answers for every R class, so that one like a tibble is read as what lies beneath it, with no warning."""

    def get(self, name: Any, default: Any = None) -> Any:
        return _construct


CLASSES = {
    "data.frame": lambda columns, attributes: _Frame(columns or {}),
    "factor": _factor,
    "Date": lambda values, attributes: as_stamps(_floats(values) * DAY),
    "POSIXct": _moments,
    "difftime": lambda values, attributes: pd.to_timedelta(_floats(values) * SECONDS[attributes["units"][0]], unit="s"),
    "haven_labelled": _labelled,
    "haven_labelled_spss": _labelled,
    "integer64": _integer64,
}
