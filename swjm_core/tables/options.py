"""The choices that reading takes. Each has a safe default, or is asked for when the file needs it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from swjm_core.errors import InputError, require_choice, require_number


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

    @property
    def numeric_marks(self) -> list[str]:
        return [mark for mark in self.missing_marks if re.fullmatch(r"-?\d+(\.\d+)?", mark)]

    def reading(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(Reading)}


def names(option: str, given: Any) -> tuple[str, ...]:
    """One name or several, as a tuple of text."""
    if not isinstance(given, Iterable):
        raise InputError(f"{option} must be a list, not {given!r}.")
    return (given,) if isinstance(given, str) else tuple(map(str, given))
