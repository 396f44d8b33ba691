"""What a user can say about a list. Whatever is left at None is worked out from the list and the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from swjm_core.errors import require_number


@dataclass(frozen=True)
class Scope:
    """Who is on the list, and as of when. A change means that the files are read again."""

    reading: Mapping[str, Any] = field(default_factory=dict)  # fields of `Reading`
    id: str | None = None  # the column that names each patient
    history: bool = True  # whether rows in the model's own layout give each patient's history
    as_of: str | None = None  # these three are dates, for dated stays
    since: str | None = None
    until: str | None = None


@dataclass(frozen=True)
class Choices:
    """How the list's cells are read, ranked and shown."""

    columns: Mapping[str, str | None] = field(default_factory=dict)  # by variable: its column, or None for unknown
    values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by variable and cell: its meaning, or None
    carry: tuple[str, ...] | None = None  # columns that are shown as written
    time: float | None = None  # the horizon
    by: str | None = None  # the outcome to rank by
    calls: int | None = None  # how many patients can be phoned
    everyone: bool = False  # also rank those whom the rules of the model's cohort leave out

    def __post_init__(self) -> None:
        if self.calls is not None:
            require_number("The number of calls", self.calls, 1, whole=True)
