"""The ways people write a number, a yes or no, and a value that is missing."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swjm_core.arrays import Flags, Floats

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "(null)", "[null]", "\\n", ".", "?", "-", "--", "–", "—"),
    *("#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
# Among numbers or dates these mean missing too. Among words they are levels: "None" is a kind of insurance.
MISSING_NUMBER = ("none", "missing", "unknown", "unk", "nd", "n/d", "not done", "not recorded", "refused", "0000-00-00")
# What stands in a cell until its value comes.
AWAITED = ("pending", "awaited", "awaiting", "tbc", "tba", "tbd", "to follow", "requested", "ordered")
YES_NO = {
    **dict.fromkeys(["1", "1.0", "y", "yes", "t", "true", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "sì"], 1.0),
    **dict.fromkeys(["sim", "verdadero", "vero", "waar", "checked"], 1.0),
    **dict.fromkeys(["0", "0.0", "n", "no", "f", "false", "nein", "falsch", "non", "faux", "não", "nee"], 0.0),
    **dict.fromkeys(["nej", "falso", "onwaar", "unchecked"], 0.0),
}
PLAIN = r"[-+]?(\d+{0}?\d*|{0}\d+)([eE][-+]?\d+)?"
GROUPED = r"[-+]?[1-9]\d{{0,2}}({1}\d{{2,3}})*{1}\d{{3}}({0}\d*)?"
STYLES = {".": (r"\.", ","), ",": (",", r"\.")}  # decimal mark: patterns for it and for the thousands mark
EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
UNIT = r"^(?:[$€£] ?)?(?P<number>.*?\d)(?P<unit> ?[%€$£]| [A-Za-zµμ°]\S*|kg|cm|mm|mg|ml|mmHg|yrs?|y|d|)$"


class Numbers(NamedTuple):
    """What each distinct cell says."""

    values: Floats  # NaN where it is not a number
    limit: Flags  # written like <5; the value is the limit
    doubtful: Flags  # written like 1,234, with nothing to say which mark that is
    unit: str  # written beside the numbers


def fold(text: Any) -> str:
    """Text without its letter case and stray spaces, for comparing."""
    return " ".join(str(text).split()).lower()


def label(value: Any) -> str:
    """A cell as text; a whole number has no decimals."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else f"{value:.15g}"
    return str(value)


def unambiguous(value: Any) -> str:
    """A stored value as text that cannot be misread: the number 1.234 must not pass for a thousand."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating | Decimal):
        text = str(value).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(value, timedelta):
        return str(pd.Timedelta(value))  # always with its days, so never taken for a time of day
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def words(name: str) -> str:
    """A column name as lower-case words: 'AdmitDate (UTC)' gives 'admit date utc'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def matches(cells: Any, pattern: str) -> Flags:
    """Which cells match in full. Patterns are Arrow's, in which a digit is an ASCII one."""
    text = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells)
    found = pc.match_substring_regex(text, f"^(?s:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def rewrite(cells: pd.Series, form: str, *changes: tuple[str, str]) -> pd.Series:
    """The cells in a Unicode normal form, after each (pattern, replacement) in turn."""
    text = pa.array(cells.str.normalize(form))
    for pattern, replacement in changes:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pd.Series(text, dtype="str").set_axis(cells.index)


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark that most of the telling cells use: 1,5 and 1.234,5 tell, but 1,234 and 15 do not."""
    cells = cells[matches(cells, r"[-+\d]*[.,][\d.,]*\d")]
    cells = cells[~matches(cells, EITHER)]
    point, comma = (_written_with(cells, mark).sum() for mark in ".,")
    return "." if point > comma else "," if comma > point else None


def parse_numbers(cells: pd.Series, mark: str | None) -> Numbers:
    """Read distinct, trimmed `cells`. `mark` is the file's decimal mark, for cells that the column cannot settle."""
    bare, limit, unit = cells.copy(), np.zeros(len(cells), bool), ""
    dressed = ~matches(cells, r"[-+]?[\d.,]+([eE][-+]?\d+)?")
    if dressed.any():
        bare[dressed], limit[dressed], unit = _undress(cells[dressed])
    either = matches(bare, EITHER)
    mark = (decimal_mark(bare[:: len(bare) // 5000 + 1]) if either.any() else None) or mark
    values, unread = np.full(len(cells), np.nan), np.arange(len(cells))
    for decimal, thousands in (",.", ".,") if mark == "," else (".,", ",."):
        fits = _written_with(bare.iloc[unread], decimal)
        plain = bare.iloc[unread[fits]].str.replace(thousands, "").str.replace(decimal, ".")
        values[unread[fits]] = pc.cast(pa.array(plain), pa.float64()).to_numpy(zero_copy_only=False)
        unread = unread[~fits]
    values[np.isinf(values)] = np.nan
    return Numbers(values, limit & ~np.isnan(values), either & (mark is None), unit)


def _written_with(cells: pd.Series, mark: str) -> Flags:
    return matches(cells, f"({PLAIN}|{GROUPED})".format(*STYLES[mark]))


def _undress(cells: pd.Series) -> tuple[pd.Series, Flags, str]:
    """Take off limit signs, spaces between thousands, accountants' minus signs, and a unit that all cells share."""
    limit = matches(cells, "[<>≤≥].*")
    cells = rewrite(
        cells,
        "NFKC",
        ("^[<>≤≥]=? ?", ""),
        ("^[−–]", "-"),
        (r"(\d)[ '’](\d{3})", r"\1\2"),
        (r"(\d{4})[ '’](\d{3})", r"\1\2"),
        (r"^\(([\d.,]+)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
    )
    parts = pc.extract_regex(pa.array(cells), UNIT)
    number, unit = (pd.Series(part, dtype="str").set_axis(cells.index) for part in parts.flatten())
    units = set(unit[matches(number, r"[-+]?[\d.,]+")].str.strip().str.lower().unique()) - {""}
    return (cells, limit, "") if len(units) > 1 else (number.fillna(cells), limit, "".join(units))
