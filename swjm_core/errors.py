"""The errors that callers are meant to catch."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Something is wrong with the user's data or settings. The message gives the place and the repair."""


class Cancelled(Exception):
    """A long job stopped because its monitor was cancelled."""


def require_choice(name: str, value: T, choices: Collection[T]) -> T:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
    return value


def require_number(name: str, value: float, low: float, high: float = math.inf, *, whole: bool = False) -> None:
    if not isinstance(value, Integral if whole else Real) or not low <= value <= high or math.isinf(value):
        least, most = (f"{limit:,.10f}".rstrip("0").rstrip(".") for limit in (low, high))
        span = f"of at least {least}" if math.isinf(high) else f"from {least} to {most}"
        raise InputError(f"{name} must be a {'whole ' if whole else ''}number {span}, not {value!r}.")


def write_file(path: str | PathLike[str], content: bytes) -> None:
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}. Choose another place.") from None
