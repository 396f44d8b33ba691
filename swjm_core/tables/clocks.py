"""Times with offsets from UTC go onto one clock, so that the time between any two is right.

That clock is the file's own and not UTC, so that its times stay on the days that its plain dates mean.
"""

import zoneinfo
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.tables.column import Column
from swjm_core.tables.dates import DAY

HOUR = 3600.0
TELLING = 10  # so many different days, all at one time of day, are dates and not moments


def with_offsets(column: Column, offsets: Floats | None) -> Column:
    """A column of times as written, moved to one clock. `offsets` are in seconds, and NaN where a cell has none."""
    if offsets is None:
        return column
    stated = ~np.isnan(offsets) & ~column.missing
    if not ((column.values[stated] % DAY != 0) | (offsets[stated] == 0)).any():  # local midnights are plain dates
        return column
    clock = _usual(offsets[stated])
    return replace(column, values=column.values + np.where(stated, clock - offsets, 0), utc_offset=clock)


def on_one_clock(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns, with the moments among them on the clock of the first."""
    clocks = {
        name: column.utc_offset
        for name, column in columns.items()
        if column.utc_offset is not None and (column.values[~column.missing] % DAY).any()
    }
    shared = next(iter(clocks.values()), 0.0)
    moved = {
        name: replace(columns[name], values=columns[name].values + shared - own, utc_offset=shared)
        for name, own in clocks.items()
        if own != shared
    }
    return {**columns, **moved}


def _usual(offsets: Floats) -> float:
    """The commonest offset, or its winter time if that occurs too."""
    commonest = float(pd.Series(offsets).mode()[0])
    return commonest - HOUR if (offsets == commonest - HOUR).any() else commonest


def likely_zone(columns: list[pd.Series]) -> str | None:
    """For moments saved without their time zone: one in which those that are plain dates fall at midnight."""
    samples = [cells.dropna().drop_duplicates() for cells in columns]
    dates = [cells for cells in samples if _at_one_hour(cells)]
    if len(dates) < len(samples):
        dates = [cells for cells in dates if len(cells) >= TELLING]
    if not sum(map(len, dates)):
        return None
    moments = pd.DatetimeIndex(pd.concat([cells[:: len(cells) // 100 + 1] for cells in dates]))
    fitting = {}
    for zone in sorted(zoneinfo.available_timezones()):
        first = moments[0].tz_convert(zone)
        if not (first.hour or first.minute) and moments.tz_convert(zone).tz_localize(None).is_normalized:
            fitting[zone] = abs(first.utcoffset().total_seconds() - HOUR)  # of two zones a day apart, the peopled one
    return min(fitting, key=fitting.__getitem__, default=None)


def _at_one_hour(moments: pd.Series) -> bool:
    """Whether they share a time of day, but for summer time."""
    times = (moments - moments.dt.normalize()).dt.total_seconds().unique()
    return len(times) < 2 or (len(times) == 2 and abs(times[0] - times[1]) in (HOUR, DAY - HOUR))
