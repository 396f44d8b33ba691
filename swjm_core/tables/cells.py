"""Give a column its type. Plain numbers and dates are cast whole; anything else is read from its distinct cells."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swjm_core.arrays import Flags, Floats, by_code
from swjm_core.tables.clocks import with_offsets
from swjm_core.tables.codes import EXACT, are_codes, spelling_matters
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.dates import parse_dates, parse_moments
from swjm_core.tables.durations import DURATION, IN_DAYS, parse_durations
from swjm_core.tables.levels import distinct_cells, merge_spellings
from swjm_core.tables.notes import Question
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import (
    EITHER,
    MISSING_NUMBER,
    YES_NO,
    fold,
    label,
    matches,
    parse_numbers,
    unambiguous,
)
from swjm_core.words import listed

FEW = 10  # so few distinct numbers may be the levels of a category
BAND = r"\d+ ?(\+|(-|–|to) ?\d+|[A-Da-d])"  # 1-2, 3+, 2a
LETTER = r"[^\W\d_]"
DATE_LIKE = re.compile(
    rf"\d+[-/.]\d+[-/.]\d|\d+.{{0,3}}{LETTER}{{3,}}.{{0,3}}\d\d|{LETTER}{{3,}}\.? \d+{LETTER}*,? \d\d"
)
NUMBER_LIKE = re.compile(r"[\W_]*\d")
MOMENT = re.compile(r"\S*\d{4}\S* \d\d?:\d\d")


def type_column(name: str, cells: Any, reading: Reading) -> Column:
    """`cells` is an Arrow array of text, or a pandas Series of anything."""
    column = _by_contents(name, cells, reading)
    if column.kind != NUMBER or not are_codes(column):
        return column
    text = column.labels if column.text is None else column.text
    remark = "holds codes, so it is a category and not a measurement"
    return Column(
        name, CATEGORY, merge_spellings(text), text, codes=column.values if column.odd is None else None, remark=remark
    )


def _by_contents(name: str, cells: Any, reading: Reading) -> Column:
    if not isinstance(cells, pd.Series):
        return _from_text(name, cells, reading)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _from_levels(name, cells.array, reading)
    if cells.dtype.kind == "M":
        return _from_stamps(name, cells)
    if cells.dtype.kind == "m":
        days = (cells / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
        return Column(name, NUMBER, days, remark=IN_DAYS)
    if cells.dtype.kind in "biuf":
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        if not ((values >= EXACT) | (values <= -EXACT)).any():
            return Column(name, NUMBER, _unmarked(values, reading))
    if cells.dtype == object or cells.dtype.kind == "f":
        cells = cells.map(unambiguous, na_action="ignore")
    return _from_text(name, pa.array(cells.astype("str")), reading)


def _from_stamps(name: str, cells: pd.Series) -> Column:
    if cells.dt.tz is None:
        return Column(name, DATE, _seconds(pa.array(cells)))
    seconds = _seconds(pa.array(cells.dt.tz_convert(None)))
    local = _seconds(pa.array(cells.dt.tz_localize(None)))
    return with_offsets(Column(name, DATE, local), np.rint(local - seconds))


def as_numbers(column: Column, mark: str | None = ".") -> Column:
    """A category read as numbers, however few of its cells are."""
    if column.kind != CATEGORY:
        return column
    if column.codes is not None:
        return Column(column.name, NUMBER, column.codes)
    return _numbers(column.name, column.values, mark)


def _from_text(name: str, cells: Any, reading: Reading) -> Column:
    if column := _cast_whole(name, cells, reading):
        return column
    text = distinct_cells(cells, reading)
    levels = text.categories
    if len(levels) <= FEW * 2 and (flag := _flag(name, text)):
        return flag
    glance = [cell[:60] for cell in levels[:: len(levels) // 200 + 1].tolist()]
    if any(map(DURATION.match, glance)) and (days := parse_durations(name, levels)) is not None:
        durations = replace(_spread(name, NUMBER, text, days, np.isnan(days)), remark=IN_DAYS)
        if _share(durations) >= 0.5:
            return durations
    if any(map(DATE_LIKE.match, glance)):
        dates = read_dates(name, text, reading.day_first)
        if _share(dates) >= 0.5:
            return dates
    remark = ""
    if any(map(NUMBER_LIKE.match, glance)) or all(cell.lower() in MISSING_NUMBER for cell in glance):
        numbers = _numbers(name, text, reading.decimal)
        if _mostly_numbers(numbers, text):
            grouped = by_code(matches(levels, EITHER), text.codes, False) & (np.abs(numbers.values) >= 1000)
            if grouped.any():
                at = int(grouped.argmax())
                return replace(numbers, remark=f"has thousands marks: {text[at]} was read as {numbers.values[at]:g}")
            return numbers
        if numbers.odd is not None and _share(numbers) >= 0.5 and not (numbers.odd | numbers.missing).all():
            remark = f"mixes numbers and text, so it is a category with several levels: {listed(sorted(levels))}"
    return Column(name, CATEGORY, merge_spellings(text), text, remark=remark)


def _cast_whole(name: str, cells: Any, reading: Reading) -> Column | None:
    """The column, if Arrow can read all of it. A glance comes first, because a failing cast is slow."""
    if not re.search(r"^\s*[-+.,\d]", next((cell for cell in cells[:20].to_pylist() if cell), "0")):
        return None
    for tidy in (lambda text: text, pc.ascii_trim_whitespace):
        with suppress(pa.ArrowInvalid):
            _plain_numbers(tidy(cells[:200]), reading.decimal)
            values = _plain_numbers(text := tidy(cells), reading.decimal)
            if np.isinf(values).any():
                return None
            written = distinct_cells(text, reading) if spelling_matters(name, text, values) else None
            return Column(name, NUMBER, _unmarked(values, reading), written)
    return None if reading.missing_marks else _cast_dates(name, cells, reading.day_first)


def _cast_dates(name: str, cells: Any, day_first: bool | None) -> Column | None:
    """Dates that leave no question. Their text is not kept, as finding the distinct cells is most of the work."""
    with suppress(pa.ArrowInvalid):
        pc.cast(cells[:200], pa.timestamp("us"))
        return Column(name, DATE, _seconds(pc.cast(cells, pa.timestamp("us"))))
    glance = cells.drop_null()[:200].to_pylist()
    if glance and all(map(MOMENT.match, glance)):
        with suppress(pa.ArrowInvalid):
            read = parse_moments(cells, day_first)
            if np.isnan(read.seconds).sum() == cells.null_count and not read.doubtful.any():
                return with_offsets(Column(name, DATE, read.seconds, day_first=read.day_first), read.offsets)
    return None


def _plain_numbers(cells: Any, mark: str | None) -> Floats:
    if mark != ".":  # a point may then mark thousands, and must fail the cast
        cells = pc.replace_substring(cells, ".", "?")
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)


def _unmarked(values: Floats, reading: Reading) -> Floats:
    marks = [*map(float, reading.numeric_marks)]
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _seconds(stamps: Any) -> Floats:
    ticks = pc.cast(stamps, pa.timestamp("us"), safe=False).cast(pa.int64())
    return ticks.to_numpy(zero_copy_only=False) / 1e6


def _flag(name: str, text: pd.Categorical) -> Column | None:
    levels = [fold(level) for level in text.categories.tolist()]
    lone_letter = len(set(levels)) == 1 and levels[0].isalpha() and len(levels[0]) == 1  # F may be female
    if not levels or lone_letter or not set(levels) <= set(YES_NO):
        return None
    return Column(name, NUMBER, by_code([*map(YES_NO.get, levels)], text.codes, np.nan), text)


def _spread(name: str, kind: str, text: pd.Categorical, values: Floats, odd: Flags) -> Column:
    """A column from what each distinct cell says."""
    odd = odd.copy()
    odd[odd] = ~text.categories[odd].str.lower().isin(MISSING_NUMBER)
    flagged = by_code(odd, text.codes, False) if odd.any() else None
    return Column(name, kind, by_code(values, text.codes, np.nan), text, flagged)


def _numbers(name: str, text: pd.Categorical, mark: str | None) -> Column:
    read = parse_numbers(pd.Series(text.categories, dtype="str"), mark)
    unread = np.flatnonzero(np.isnan(read.values))
    if len(read.values) <= FEW * 2 and set(read.values[~np.isnan(read.values)]) <= {0, 1}:
        read.values[unread] = [YES_NO.get(fold(level), np.nan) for level in text.categories[unread]]
    column = _spread(name, NUMBER, text, read.values, np.isnan(read.values) | read.limit)
    if read.doubtful.any():
        message = (
            f"Column '{name}' has numbers like {text.categories[read.doubtful][0]}, where the mark could be for "
            "decimals or for thousands. Say which decimal mark the file uses."
        )
        return replace(column, doubt=Question(message, "decimal"))
    return replace(column, remark=f"has the unit '{read.unit}' beside its numbers" if read.unit else "")


def read_dates(name: str, text: pd.Categorical, day_first: bool | None) -> Column:
    read = parse_dates(text.categories, day_first)
    column = replace(_spread(name, DATE, text, read.seconds, np.isnan(read.seconds)), day_first=read.day_first)
    if read.offsets is not None:
        column = with_offsets(column, by_code(read.offsets, text.codes, np.nan))
    if read.doubtful.any():
        message = (
            f"Column '{name}' has dates like {text.categories[read.doubtful][0]}, which could be day-first or "
            "month-first. Say which."
        )
        return replace(column, doubt=Question(message, "day_first"))
    return column


def _share(column: Column) -> float:
    """Of the cells that say something, the share that was read."""
    read = int((~column.missing).sum())
    return 1.0 if column.odd is None else read / (read + int((column.odd & column.missing).sum()))


def _mostly_numbers(column: Column, text: pd.Categorical) -> bool:
    """Measurements with a few cells like <5 are numbers. A short scale like 0, 1-2, 3+ is a category."""
    if column.odd is None:
        return not (column.remark and len(text.categories) <= FEW)
    if len(pd.unique(column.values[~column.odd])) > FEW:
        return _share(column) >= 0.5
    return column.odd.mean() <= 0.25 * (text.codes >= 0).mean() and not matches(text.categories, BAND).any()


def _from_levels(name: str, given: pd.Categorical, reading: Reading) -> Column:
    """A declared category keeps its order, unless it is a yes/no, or measurements that were stored as levels."""
    given = given.remove_unused_categories()
    levels = pa.array(map(label, given.categories), pa.string())
    text = distinct_cells(levels, reading).take(given.codes, allow_fill=True)
    if given.categories.dtype.kind not in "iuf":
        column = _from_text(name, levels, reading)
        if column.kind == DATE or (column.kind == NUMBER and len(levels) > FEW * 2):
            return column.take(given.codes)
        if flag := _flag(name, text):
            return flag
    return Column(name, CATEGORY, merge_spellings(text, keep_order=True), text)
