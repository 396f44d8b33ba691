"""Who is on a list, whichever kind of file it came from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.cohort.hospital.census import Period
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.words import listed

HISTORY = ["alive_at", "readmissions", "since_discharge", "previous_gap"]


@dataclass(frozen=True, eq=False)
class Roster:
    """Each part has a row for each patient, in the same order."""

    # `row` in the file, and where known: `patient`, `status`, `discharged`, `in_cohort` and a `remark`
    who: pd.DataFrame
    table: Table  # the cells that the model may use
    own_row: Table  # the cells of each patient's latest row, none of them taken from an earlier one
    id_column: str | None
    notes: tuple[str, ...]
    history: pd.DataFrame | None = None  # HISTORY in the model's time unit, NaN where unknown
    scores: pd.DataFrame | None = None  # existing scores, such as LACE
    period: Period | None = None  # of a list made from dated stays

    @property
    def readmitted(self) -> bool | None:
        """Which of a validation's findings apply: those before any readmission, or None for those of all."""
        return False if self.history is None else None

    @property
    def histories(self) -> pd.DataFrame:
        return pd.DataFrame(np.nan, self.who.index, HISTORY) if self.history is None else self.history


def with_rows(note: str) -> str:
    """A note from reading a file, with the rows that it is about, so that none is passed over unseen."""
    if not isinstance(note, Note) or not len(note.rows):
        return note
    return f"{note} See row{'s' * (len(note.rows) > 1)} {listed(note.rows, 5, '')}."
