"""The four shapes that a table may have, and which column plays which part in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Outcome = str | tuple[str, Sequence[Any]]  # a yes/no column, or a column and the codes that mean yes


@dataclass(frozen=True)
class Intervals:
    """A row per stretch of follow-up (start, stop], with what happened at its end."""

    id: str
    start: str
    stop: str
    readmission: Outcome
    death: Outcome
