"""Durations written with hours and minutes: 36:15, 1 day, 12:15:00."""

import re

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.tables.spelling import words

DURATION = re.compile(
    r"^(?:(?P<days>-?\d+)(?: ?d(?:ays?)?,? \+?| ))?"
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
)
DURATION_NAME = re.compile(r"\b(duration|length|los|wait\w*|elapsed|delay|time (in|to|on|since))\b")
IN_DAYS = "holds durations, which were read as days"


def parse_durations(name: str, cells: pd.Index) -> Floats | None:
    """Each cell in days, or NaN. None if they may as well be times of day: all under 24 hours, and not named so."""
    parts = cells.str.extract(DURATION).astype(float)
    if not (parts["days"].notna().any() or (parts["hours"] > 24).any() or DURATION_NAME.search(words(name))):
        return None
    days = parts.fillna(0).to_numpy() @ [86_400, 3600, 60, 1] / 86_400
    return np.where(parts["hours"].isna(), np.nan, days)
