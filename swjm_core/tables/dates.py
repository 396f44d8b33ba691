"""The ways people write a date."""

from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swjm_core.arrays import Flags, Floats, Ints, by_code

DAY = 86_400.0
CLOCK = (
    r"^(?:(?:t|:|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>am|pm)?"
    r" ?(?P<zone>(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?)?))?$"
)
END_OF_DAY = r"\d(?:[tT]|:|,? )\d\d?:\d\d"  # the last digit of a date, and the time that follows it
LONGEST = 2**30  # bytes: a slice to here runs to the end of any cell
NAME, YEAR = r"(?P<month>\pL{3,10})\.?", r"(?P<year>\d{4}|\d\d)"
FORMS = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"^(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{YEAR}",  # or month first
    rf"^(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{NAME}[-/, ]*{YEAR}",
    rf"^{NAME} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {YEAR}",
)
MONTHS = (
    *("jan ene gen", "feb fév fev", "mar mär mrz mrt", "apr avr abr", "may mai mei mag", "jun juin giu"),
    *("jul juil lug", "aug aoû ago", "sep set", "oct okt ott out", "nov", "dec dez déc dic"),
)
MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}


class Dates(NamedTuple):
    """What each cell says."""

    seconds: Floats  # since 1970, NaN where it is not a date
    day_first: bool | None  # what the cells themselves prove
    doubtful: Flags  # written like 03/04/2021, with nothing to say which is the day
    offsets: Floats | None = None  # from UTC in seconds, NaN where a cell has none; None if no cell has one


def parse_dates(cells: pd.Index, day_first: bool | None) -> Dates:
    """Read trimmed text. Unless `day_first` says, a number above 12 shows which place the day has."""
    return _join(*_cut_at_clock(pa.array(cells)), day_first)


def parse_moments(cells: Any, day_first: bool | None) -> Dates:
    """The quick way for an Arrow array in which each cell is empty, or a day, a space and a time. Else ArrowInvalid."""
    parts = pc.split_pattern(cells, " ", max_splits=1)
    return _join(pc.list_element(parts, 0), pc.list_element(parts, 1), day_first, " ")


def _join(days: Any, clocks: Any, day_first: bool | None, between: str = "") -> Dates:
    """Read each different day and time of day once. A million moments have only thousands of either."""
    (day, distinct_days), (clock, distinct_clocks) = _coded(days), _coded(clocks)
    read = _parse_days(distinct_days, day_first)
    time_of_day, offsets = _time_of_day(pc.binary_join_element_wise(between, distinct_clocks, ""))
    return Dates(
        by_code(read.seconds, day, np.nan) + by_code(time_of_day, clock, np.nan),
        read.day_first,
        by_code(read.doubtful, day, False),
        None if np.isnan(offsets).all() else by_code(offsets, clock, np.nan),
    )


def _coded(cells: Any) -> tuple[Ints, Any]:
    """Each cell's position among the different cells, -1 if it is empty, and those cells in lower case."""
    coded = cells.dictionary_encode()
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.indices.fill_null(-1).to_numpy(), pc.utf8_lower(coded.dictionary).cast(pa.string())


def _cut_at_clock(text: Any) -> tuple[Any, Any]:
    """Each cell's day and its time of day."""
    cuts = pc.find_substring_regex(text, END_OF_DAY).to_numpy() + 1  # in bytes; 0 where there is no time of day
    parts = []
    for cut in np.unique(cuts).tolist():
        alike = text.filter(cuts == cut).cast(pa.binary())
        day, clock = pc.binary_slice(alike, 0, cut or LONGEST), pc.binary_slice(alike, cut or LONGEST, LONGEST)
        part = pa.table({"day": day.cast(pa.string()), "clock": clock.cast(pa.string())}).to_pandas()
        parts.append(part.set_axis(np.flatnonzero(cuts == cut)))
    both = pd.concat(parts).sort_index()
    return pa.array(both["day"]), pa.array(both["clock"])


def _parse_days(cells: Any, day_first: bool | None) -> Dates:
    seconds, doubtful, proven = np.full(len(cells), np.nan), np.zeros(len(cells), bool), None
    unread = np.arange(len(cells))
    for form in FORMS:
        if not len(unread):
            break
        parts = pc.extract_regex(cells.take(unread), form + "$")
        fits = parts.is_valid().to_numpy(zero_copy_only=False)
        at, unread, parts = unread[fits], unread[~fits], parts.drop_null()
        if not len(at):
            continue
        day, month = _part(parts, "day"), _part(parts, "month")
        if form == FORMS[1]:
            lead = int((day > 12).sum() - (month > 12).sum())
            dotted = pc.all(pc.match_substring_regex(cells.take(at), r"^\d+\.")).as_py()
            proven = lead > 0 if lead else True if dotted else None
            order = proven if day_first is None else day_first
            doubtful[at] = (order is None) & (day != month)
            day, month = (month, day) if order is False else (day, month)
        seconds[at] = _midnight(_part(parts, "year"), month, day)
    return Dates(seconds, proven, doubtful)


def from_numbers(numbers: Floats) -> tuple[Floats, str]:
    """Seconds since 1970 for dates that were saved as numbers, and how those were understood."""
    typical = np.nanmedian(np.unique(numbers))  # most rows may hold one placeholder
    if 18_000_000 < typical < 23_000_000:
        return _midnight(numbers // 10_000, numbers // 100 % 100, numbers % 100), "year, month and day"
    if typical > 1e8:
        return (numbers / 1000, "milliseconds since 1970") if typical > 1e11 else (numbers, "seconds since 1970")
    return np.rint((numbers - 25_569) * DAY), "days, counted as a spreadsheet counts them"


def as_stamps(seconds: Floats) -> pd.Series:
    """Seconds since 1970 as pandas' dates. NaN, and what no calendar holds, are empty."""
    known = np.abs(seconds) < 9e12
    ticks = np.rint(np.where(known, seconds, 0) * 1e6).astype(np.int64)
    return pd.Series(np.where(known, ticks, np.iinfo(np.int64).min).view("M8[us]"))


def show_date(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s").astype("M8[m]")).replace("T00:00", "").replace("T", " ")


def _part(parts: Any, name: str) -> Floats:
    """One field of each date as a number. An absent field is 0, and a word that names no month is NaN."""
    coded = pc.struct_field(parts, name).fill_null("").dictionary_encode()
    words = {"": 0, "am": 1, "pm": 2} | MONTH_NUMBERS
    numbers = [
        float(text) if text[:1].isdigit() else words.get(text[:4], words.get(text[:3], np.nan))
        for text in coded.dictionary.to_pylist()
    ]
    return np.array(numbers, dtype=float)[coded.indices.to_numpy()]


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    year = np.where(year >= 100, year, year + np.where(year <= date.today().year % 100 + 1, 2000, 1900))
    valid = (year >= 1000) & (year < 10_000) & (month >= 1) & (month <= 12) & (day >= 1)
    first = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("M8[M]")
    begins, ends = (edge.astype("M8[D]").astype(float) for edge in (first, first + np.timedelta64(1, "M")))
    return np.where(valid & (day <= ends - begins), (begins + day - 1) * DAY, np.nan)


def _time_of_day(clocks: Any) -> tuple[Floats, Floats]:
    """Seconds since midnight, and the offset from UTC."""
    parts = pc.extract_regex(clocks, CLOCK)
    hour, minute, second, half = (_part(parts, name) for name in ("hour", "minute", "second", "half"))
    hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
    valid = parts.is_valid().to_numpy(zero_copy_only=False) & (hour <= 24) & (minute < 60) & (second < 61)
    zone, sign = (
        pc.struct_field(parts, name).fill_null("").to_numpy(zero_copy_only=False) for name in ("zone", "sign")
    )
    offset = np.where(sign == "-", -1, 1) * (_part(parts, "zone_hour") * 3600 + _part(parts, "zone_minute") * 60)
    return np.where(valid, hour * 3600 + minute * 60 + second, np.nan), np.where(zone != "", offset, np.nan)
