"""The choices that reading and cleaning take. Each has a safe default, or is asked for when the file needs it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from swjm_core.errors import InputError, require_choice, require_number

TIME_UNITS = ("hours", "days", "weeks", "months", "years")


@dataclass(frozen=True)
class Reading:
    """How bytes become a typed table. None leaves the choice to the file's own evidence."""

    sheet: str | None = None  # of a workbook, or the data frame in an R workspace
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # counted from 1
    decimal: str | None = None
    day_first: bool | None = None
    missing_marks: Sequence[str] = ()  # besides the usual ones

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing_marks", names("missing_marks", self.missing_marks))
        require_choice("decimal", self.decimal, (None, ".", ","))
        require_choice("day_first", self.day_first, (None, True, False))
        require_choice("separator", self.separator, (None, ",", ";", "\t", "|", " ", ":", "~", "^"))
        if self.header_row is not None:
            require_number("header_row", self.header_row, 1, 200, whole=True)
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"'{self.encoding}' is not a text encoding. Try utf-8, cp1250 or shift_jis.") from None

    def reading(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(Reading)}


@dataclass(frozen=True)
class Options(Reading):
    """Reading, and then how a table becomes a cohort."""

    patients_sheet: str | None = None  # the sheet that holds the patient table
    patients_id: str | None = None  # its id column, where that has another name
    time_unit: str | None = None
    categorical: Sequence[str] = ()  # columns of numbers to treat as categories
    numeric: Sequence[str] = ()  # columns with text in them to treat as numbers
    references: Mapping[str, str] = field(default_factory=dict)
    missing: str = "fill"  # or "drop" the patients who still lack a covariate after carrying values forward
    rare_level: int = 10  # levels in fewer patients than this, and under 5% of them, are pooled
    first_event_only: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("categorical", "numeric"):
            object.__setattr__(self, option, names(option, getattr(self, option)))
        if not isinstance(self.references, Mapping):
            raise InputError("references must map each column to its reference level, as in {'ward': 'North'}.")
        require_choice("time_unit", self.time_unit, (None, *TIME_UNITS))
        require_choice("missing", self.missing, ("fill", "drop"))
        require_choice("first_event_only", self.first_event_only, (None, True, False))
        require_number("rare_level", self.rare_level, 0, whole=True)


def names(option: str, given: Any) -> tuple[str, ...]:
    """One name or several, as a tuple of text."""
    if not isinstance(given, Iterable):
        raise InputError(f"{option} must be a list, not {given!r}.")
    return (given,) if isinstance(given, str) else tuple(map(str, given))
