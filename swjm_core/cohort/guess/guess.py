"""The outcome of looking for one part's column."""

from typing import Any, NamedTuple

from swjm_core.words import listed


class Guess(NamedTuple):
    value: Any  # a column's name; (column, codes), with no codes if only the user knows them; or None if in doubt
    reason: str

    @classmethod
    def between(cls, names: list[str]) -> "Guess":
        return cls(None, f"It could be any of {listed(names)}.")
