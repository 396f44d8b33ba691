"""What loading tells the user: notes on what was done, the patient flow, and questions it cannot answer itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints
from swjm_core.data.ordering import distinct
from swjm_core.errors import InputError


class Note(str):
    """A sentence on one cleaning rule. `rows` are the file rows it touched; `review` asks for a person's look.

    A note that quotes cells must give `shareable`, the same news without them, which is what reports print.
    """

    rows: Ints
    review: bool
    shareable: str

    def __new__(cls, text: str, rows: Any = (), review: bool = False, shareable: str = "") -> "Note":
        note = super().__new__(cls, text)
        note.shareable = shareable or str(text)
        note.rows, note.review = distinct(np.asarray(rows, dtype=np.int64)), review
        return note


class Question(InputError):
    """The file can be read in more than one way. `option` names the choice that settles it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class Flow:
    """Patients in the file, and how many were excluded for each reason."""

    in_file: int
    excluded: tuple[tuple[str, int], ...] = ()

    @property
    def analysed(self) -> int:
        return self.in_file - sum(count for _, count in self.excluded)

    def to_frame(self) -> pd.DataFrame:
        excluded = [(f"Excluded: {reason}", count) for reason, count in self.excluded]
        steps = [("In the file", self.in_file), *excluded, ("Analysed", self.analysed)]
        return pd.DataFrame(steps, columns=["step", "patients"])


def counted(count: Any, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[Any], most: int = 6, quote: str = "'") -> str:
    """The first few of `items`, and how many follow."""
    items = list(items)
    shown = ", ".join(f"{quote}{str(item)[:60]}{quote}" for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")
