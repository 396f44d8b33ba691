"""Data frames in R's own files, with their dates, factors and value labels. Nothing in the file is run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, parser

Labelled = tuple[pd.DataFrame, dict[str, Mapping[Any, str]]]
SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def read_frames(data: bytes) -> dict[str, Labelled]:
    """Each data frame by name, with its value labels by column."""
    workspace = data.startswith(b"RD")
    parsed = parser.parse_data(data, extension=".rda" if workspace else ".rds")
    found = conversion.convert(parsed, _Constructors(), default_encoding="utf-8")
    objects = found if workspace else {"data": found}
    return {str(name): value for name, value in objects.items() if isinstance(value, tuple)}


def _floats(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values).astype(float), np.nan)


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Labelled:
    labels = {
        str(name): cells.attrs["labels"] for name, cells in columns.items() if "labels" in getattr(cells, "attrs", ())
    }
    plain = {
        str(name): _floats(cells) if np.ma.isMaskedArray(cells) and cells.dtype.kind in "bif" else cells
        for name, cells in columns.items()
        if getattr(cells, "ndim", 0) == 1
    }
    return pd.DataFrame({name: pd.Series(cells).array for name, cells in plain.items()}), labels


def _labelled(values: Any, attributes: Mapping[str, Any]) -> pd.Series:
    cells, labels = pd.Series(_floats(values) if values.dtype.kind in "bif" else values), attributes.get("labels")
    if labels is not None and hasattr(labels, "coords"):
        cells.attrs["labels"] = dict(zip(labels.values.tolist(), labels[labels.dims[0]].values.tolist(), strict=True))
    return cells


def _moments(values: Any, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return pd.to_datetime(_floats(values), unit="s", utc=True).tz_convert(zone)


def _construct(values: Any, attributes: Mapping[str, Any]) -> Any:
    known = [CLASSES[name] for name in attributes["class"] if name in CLASSES]
    return known[0](values, attributes) if known else values


class _Constructors(dict):
    """Answers for every R class, so that one like a tibble is read as what lies beneath it, with no warning."""

    def get(self, name: Any, default: Any = None) -> Any:
        return _construct


CLASSES = {
    "data.frame": _frame,
    "factor": conversion.DEFAULT_CLASS_MAP["factor"],
    "Date": lambda values, attributes: pd.to_datetime(_floats(values), unit="D"),
    "POSIXct": _moments,
    "difftime": lambda values, attributes: pd.to_timedelta(_floats(values) * SECONDS[attributes["units"][0]], unit="s"),
    "haven_labelled": _labelled,
}
