"""Columns that carry another outcome of the same follow-up, as a trial's file does: its time, and its flag."""

import re
from collections.abc import Iterator

import numpy as np

from swjm_core.arrays import Flags, Floats, firsts, lasts
from swjm_core.cohort.guess.names import TIME
from swjm_core.cohort.screening.leaks import GLANCE, numbers
from swjm_core.cohort.spans import Spans
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.spelling import words

FEWEST = 10  # different times
ROUNDING = 0.015  # of the longest follow-up, which allows for whole months
CENSORED = 0.3  # at least this share of patients must be without the other outcome, for its time to show by equality
CHANCE, CHANCE_IF_NAMED = 1e-6, 1e-3  # that unrelated values, or ones named like a time, are all within follow-up
ALIKE = 0.8  # the correlation of a flag with an outcome that it marks
FILLER = re.compile(rf"\b({TIME}|to|until|first|of|flag|event|status|ind|yn|cnsr)\b|(days?|time)\b")


def other_endpoints(columns: list[Column], spans: Spans) -> Iterator[tuple[str, str]]:
    """Each such column's name, and the reason. The first patients are enough to show it."""
    first, last = np.flatnonzero(firsts(spans.patient))[:GLANCE], np.flatnonzero(lasts(spans.patient))[:GLANCE]
    end = spans.stop[last]
    values = {column.name: numbers(column, spans.source[first]) for column in columns}
    happened = {}
    for column in columns:
        if column.kind == NUMBER and (early := _ends_early(column.name, values[column.name], end)) is not None:
            happened[column.name] = early
            yield column.name, "is the time to another outcome, which is not known in advance"
    for name in (name for name in values if name not in happened):
        for time, early in happened.items():
            if _subject(name) == _subject(time) != "" or _marks(values[name], early):
                yield name, f"marks the outcome that '{time}' times, which is not known in advance"
                break


def _ends_early(name: str, times: Floats, end: Floats) -> Flags | None:
    """Who had the outcome, if these are the times to one: they never pass the end of follow-up."""
    known = ~np.isnan(times)
    if not known.any() or np.nanmin(times) < 0 or len(np.unique(times[known])) < FEWEST:
        return None
    slack = ROUNDING * end.max()
    unit = np.quantile(times[known] / end[known], 1 - CENSORED / 2)
    if unit > 0 and _often_equal(times[known] / unit, end[known], slack):
        return times / unit < end - slack
    chance = CHANCE_IF_NAMED if re.search(rf"\b{TIME}\b", words(name)) else CHANCE
    return known if _always_within(times[known], end[known], end, chance) else None


def _often_equal(times: Floats, end: Floats, slack: float) -> bool:
    """Without the outcome, its time is the follow-up. Follow-up that is the same for everybody shows nothing."""
    _, once = np.unique(end, return_index=True)
    times, end = times[once], end[once]
    equal = np.abs(times - end) <= slack
    if equal.sum() < max(FEWEST, CENSORED * len(end)) or (times > end + slack).mean() > 0.05:
        return False
    low, high = np.quantile(end[equal], [0.1, 0.9])
    return bool(high - low > 10 * slack)


def _always_within(times: Floats, own_end: Floats, end: Floats, chance: float) -> bool:
    """Whether every time is within its patient's follow-up, where by chance many would not be."""
    if (times > own_end).any():
        return False
    share_followed = 1 - np.searchsorted(np.sort(end), times) / len(end)
    return bool(np.log(share_followed).sum() < np.log(chance))


def _marks(values: Floats, early: Flags) -> bool:
    """Whether being above the least value goes with the outcome, as for a flag or a count."""
    above = values > np.fmin.reduce(values)
    return bool(above.std() and early.std() and abs(np.corrcoef(above, early)[0, 1]) > ALIKE)


def _subject(name: str) -> str:
    """'stroke' for stroke_days, 'Time to stroke' and 'Stroke flag' alike."""
    return " ".join(FILLER.sub("", words(name)).split())
