"""SPSS, Stata and SAS files. They store a date or a duration as a number, and only its display format tells."""

import io
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.tables.dates import DAY, as_stamps
from swjm_core.tables.grid import Grid, frame_grid
from swjm_core.tables.limits import require_shape
from swjm_core.tables.options import Reading

YEAR = 365.25 * DAY
SINCE_1960, SINCE_1582 = -3653 * DAY, -141_428 * DAY  # where the counting starts, in seconds since 1970

# Families of display formats, without their widths.
SPSS_MOMENT = r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR"
SAS_MOMENT = r"DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|\w+8601(D[NTXZ]|LX)|NLDATM\w*|\w{3}DFDT"
SAS_DAY = (
    r"DATE|(DD|MM|YY){2,3}[BCDNPS]?|YYQR?[CDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]|JULIAN|\w+8601DA"
    r"|NLDATE\w*|\w{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|(JUL|WEEK)?DAY|(DOW|MON)NAME|MONTH|QTRR?|YEAR|MINGUO|NENGO"
)
SAS_CLOCK = r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|\w+8601(T[MXZ]|LZ)|NLTIM\w*"
STATA_MONTHS = {"m": 1, "q": 3, "h": 6}  # in each period that %tm, %tq and %th count


def read_statistics(kind: str, data: bytes, reading: Reading) -> Grid:
    import pyreadstat

    if kind == "xport" and len(data) % 80:  # it is written in whole records, and does not say how many
        raise EOFError
    read = partial(getattr(pyreadstat, f"read_{kind}"), encoding=reading.encoding)
    _, about = read(io.BytesIO(data), metadataonly=True)
    require_shape(about.number_rows or 0, about.number_columns)
    # The library knows only the commonest formats, and cuts the days off a duration.
    frame, about = read(io.BytesIO(data), disable_datetime_conversion=True)
    interpret = {"sav": _spss, "dta": _stata}.get(kind, _sas)
    for name, display in about.original_variable_types.items():
        if display and about.readstat_variable_types[name] != "string":
            meant = interpret(frame[name].to_numpy(float, na_value=np.nan), display)
            if meant is not None:
                frame[name] = meant
    return replace(frame_grid(frame), labels=about.variable_value_labels)


def _spss(seconds: Floats, display: str) -> pd.Series | None:
    family = _family(display)
    if re.fullmatch(SPSS_MOMENT, family):
        return as_stamps(seconds + SINCE_1582)
    if family in ("DTIME", "MTIME"):
        return _durations(seconds)
    return _shown_as_time(seconds, SINCE_1582) if family == "TIME" else None


def _sas(numbers: Floats, display: str) -> pd.Series | None:
    family = _family(display)
    if re.fullmatch(SAS_MOMENT, family):
        return as_stamps(numbers + SINCE_1960)
    if re.fullmatch(SAS_DAY, family):
        return as_stamps(numbers * DAY + SINCE_1960)
    return _shown_as_time(numbers, SINCE_1960) if re.fullmatch(SAS_CLOCK, family) else None


def _stata(numbers: Floats, display: str) -> pd.Series | None:
    """The letter after %t is the unit, and the rest is only for show. %d is the old spelling of %td."""
    found = re.fullmatch(r"%-?(?:t([cCdwmqh])|d)(.*)", display)
    if found is None:
        return None
    unit, shown = found[1] or "d", found[2]
    if unit == "d":
        return as_stamps(numbers * DAY + SINCE_1960)
    if unit in "cC":
        only_time = re.match(r"[Hh]{2}|MM|mm", shown, re.I) and not re.search("DD|YY", shown, re.I)
        return _shown_as_time(numbers / 1000, SINCE_1960) if only_time else as_stamps(numbers / 1000 + SINCE_1960)
    months, days = (numbers // 52 * 12, numbers % 52 * 7) if unit == "w" else (numbers * STATA_MONTHS[unit], 0)
    first = np.datetime64("1960-01") + np.nan_to_num(months).astype("m8[M]")
    return as_stamps(np.where(np.isnan(numbers), np.nan, (first.astype("M8[D]").astype(float) + days) * DAY))


def _family(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _shown_as_time(seconds: Floats, origin: float) -> pd.Series:
    """Hours and minutes may show a time of day, a duration, or a moment without its date. The size tells which."""
    known = seconds[~np.isnan(seconds)]
    if ((known >= 0) & (known < DAY)).all():
        return as_stamps(seconds).dt.time
    return as_stamps(seconds + origin) if known.min() > 30 * YEAR else _durations(seconds)


def _durations(seconds: Floats) -> pd.Series:
    return as_stamps(seconds) - pd.Timestamp(0).as_unit("us")
