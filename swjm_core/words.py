"""Numbers, counts and lists as they stand in a sentence."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np


def number_text(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, never in scientific notation."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def counted(count: Any, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def named(names: Iterable[str], most: int = 8) -> str:
    """The first few of some variables' names, whole and without quotes."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def listed(items: Iterable[Any], most: int = 6, quote: str = "'") -> str:
    """The first few of `items`, and how many follow."""
    items = list(items)
    shown = ", ".join(f"{quote}{str(item)[:60]}{quote}" for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def wrapped(sentences: Iterable[str], lead: str = "") -> list[str]:
    """For a terminal: each after its `lead`, broken into lines."""
    return [textwrap.fill(lead + sentence, 110, subsequent_indent="  ") for sentence in sentences]
