"""One typed column of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code
from swjm_core.tables.dates import as_stamps, show_date
from swjm_core.tables.notes import Question
from swjm_core.tables.spelling import label

NUMBER, CATEGORY, DATE = "number", "category", "date"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str
    values: Any  # (rows,) floats for numbers and for dates (seconds since 1970); a pd.Categorical for categories
    text: pd.Categorical | None = None  # the cells as written, unless they were all plain numbers or dates
    odd: Flags | None = None  # cells that are not of the column's kind: NaN in `values`, or the limit in <5
    codes: Floats | None = None  # the numbers beneath value labels, or those that codes like 0389 look like
    remark: str = ""  # how the cells were understood, where that is worth a note
    doubt: Question | None = None  # raised if the column is used
    day_first: bool | None = None  # what its dates prove
    utc_offset: float | None = None  # in seconds, of the clock that its times are on, if the file says
    unmarked: "Column | None" = None  # with the cells that the user's numeric missing marks took, if they took any
    alias: str | None = None  # a second name that finds it: what its cell holds in a header with merged cells

    @cached_property
    def missing(self) -> Flags:
        return self.values.codes < 0 if self.kind == CATEGORY else np.isnan(self.values)

    @cached_property
    def labels(self) -> pd.Categorical:
        """The values as categories, whatever their kind."""
        if self.kind == CATEGORY:
            return self.values
        codes, distinct = pd.factorize(self.values, sort=True)
        merged, levels = pd.factorize(pd.Index(map(show_date if self.kind == DATE else label, distinct), dtype="str"))
        return pd.Categorical.from_codes(by_code(merged, codes, -1), levels, validate=False)

    @property
    def is_flag(self) -> bool:
        return self.kind == NUMBER and bool(((self.values == 0) | (self.values == 1) | self.missing).all())

    def settled(self) -> "Column":
        if self.doubt:
            raise self.doubt
        return self

    def cell(self, row: int) -> str:
        """One cell as the user would know it, or '' if it is empty."""
        value = (self.values if self.text is None else self.text)[row]
        if pd.isna(value):
            return ""
        return (show_date(value) if self.kind == DATE and self.text is None else label(value))[:60]

    def take(self, rows: Ints) -> "Column":
        """The cells at `rows`, where -1 gives a missing one."""
        parts = {"values": self.values, "text": self.text, "odd": self.odd, "codes": self.codes}
        taken = {
            name: pd.api.extensions.take(part, rows, allow_fill=True, fill_value=False if name == "odd" else np.nan)
            for name, part in parts.items()
            if part is not None
        }
        return replace(self, **taken, unmarked=self.unmarked and self.unmarked.take(rows))

    def to_array(self) -> Any:
        return as_stamps(self.values).to_numpy() if self.kind == DATE else self.values
