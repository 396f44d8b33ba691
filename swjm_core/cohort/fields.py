"""The columns that a layout names, read as times, dates and outcomes. A cell that is none is a problem on its row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code
from swjm_core.cohort.kinds import Outcome, column_of
from swjm_core.cohort.records import Records
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers, type_column
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.dates import DAY, from_numbers, show_date
from swjm_core.tables.notes import Note, Question
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import YES_NO, fold
from swjm_core.words import counted, listed

LONGEST = 1e15
YEAR = 365.25 * DAY
LAST_DATE = 8030 * YEAR  # the year 10,000
ANY_RECORD = (-69 * YEAR, 530 * YEAR)  # 1901 to 2500, which allows for dates shifted to hide who the patients are


def read_times(records: Records, name: str, needed: Flags | bool = True, ends: Floats | None = None) -> Floats:
    """A column of elapsed times. `ends` is each row's end, if another column gives that."""
    column = as_numbers(records.table[name]).settled()
    if column.kind == DATE:
        raise InputError(
            f"Column '{column.name}' holds dates, but this layout needs the time since follow-up began. "
            "Use the Admissions layout for dated stays, or give the times as numbers."
        )
    times = column.values
    if unmarked := records.table[name].unmarked:  # 99 may mark missing values elsewhere, and still be day 99
        written = as_numbers(unmarked).values
        latest = np.fmax.reduce(times) if ends is None else ends
        times = np.where(needed & (written >= 0) & (written <= latest), written, times)
    _require(records, column, np.isnan(times), needed, "a number")
    records.problem(
        ((times < -1e-9) | (times > LONGEST)) & needed,
        lambda at: f"'{column.name}' is {column.cell(at)}, which is not a time since follow-up began",
        "Correct the row: times start from 0.",
        column=name,
    )
    return np.maximum(times, 0.0)


def read_dates(
    records: Records, name: str, needed: Flags | bool = True, possible: tuple[float, float] | None = ANY_RECORD
) -> Floats:
    """A column of dates, as seconds since 1970. One outside the `possible` span is a placeholder or a problem."""
    column = records.table[name].settled()
    if column.kind == CATEGORY:
        raise InputError(
            f"Column '{column.name}' should hold dates, but has values like {listed(column.labels.categories[:3])}"
            ". Choose another column, or write the dates like 2024-01-31."
        )
    seconds = column.values
    if column.kind == NUMBER and not column.missing.all():
        seconds, meaning = from_numbers(column.values)
        seconds = np.where(np.abs(seconds) < LAST_DATE, seconds, np.nan)
        records.note(~column.missing, f"Column '{column.name}' holds numbers, which were read as {meaning}.", True)
    _require(records, column, np.isnan(seconds), needed, "a date")
    return seconds if possible is None else _without_placeholders(records, column, seconds, needed, possible)


def shared_dates(patient: Ints, seconds: Floats, among: Flags) -> Flags:
    """The rows `among` whose date is also another patient's."""
    shared = np.zeros(len(seconds), bool)
    if among.any():
        shared[among] = pd.Series(patient[among]).groupby(seconds[among]).transform("nunique") > 1
    return shared


def _without_placeholders(
    records: Records, column: Column, seconds: Floats, needed: Flags | bool, possible: tuple[float, float]
) -> Floats:
    """Systems write "no date" as an impossible one, the same for everybody and usually at the turn of a year."""
    impossible = (seconds < possible[0]) | (seconds > possible[1])
    if not impossible.any():
        return seconds
    days = (seconds[impossible] // DAY).astype(np.int64).astype("M8[D]")
    placeholder = shared_dates(records.patient, seconds, impossible)
    placeholder[impossible] |= (days - 1).astype("M8[Y]") != (days + 2).astype("M8[Y]")

    def says(at: int) -> str:
        return f"'{column.name}' is {show_date(seconds[at])}"

    records.problem(
        impossible & ~placeholder,
        lambda at: f"{says(at)}, far {'before' if seconds[at] < possible[0] else 'after'} any possible date",
        "Correct the year.",
        column=column.name,
    )
    blank = placeholder & needed
    records.problem(blank, lambda at: f"{says(at)}, which stands for no date", "Fill it in.", column=column.name)
    examples = listed(map(show_date, np.unique(seconds[placeholder])), 3, "")
    records.note(placeholder, f"In '{column.name}', {examples} stands for no date, and counts as empty ({{rows}}).")
    return np.where(impossible, np.nan, seconds)


def _require(records: Records, column: Column, unread: Flags, needed: Flags | bool, kind: str) -> None:
    name = column.name
    records.checked.add(name)
    odd = unread & ~column.missing
    if column.odd is not None:
        odd |= column.odd
    records.problem(odd, lambda at: f"'{name}' is '{column.cell(at)}', not {kind}", "Correct the cell.", column=name)
    records.problem(unread & ~odd & needed, lambda _: f"'{name}' is empty", "Fill it in.", column=name)
    if column.remark:
        records.note_remark(column)


def read_outcome(records: Records, outcome: Outcome, meaning: str, needed: bool = True) -> Flags:
    """Where a yes/no column says yes, or a coded column has one of the codes."""
    column = records.table[column_of(outcome)]
    coded = not isinstance(outcome, str)
    if not coded and column.kind == CATEGORY and any(fold(level) in YES_NO for level in column.values.categories):
        column = as_numbers(column) if column.codes is None else column
    if column.name not in records.checked:  # one column of codes may give both outcomes
        _require(records, column, column.missing, needed, "a known code")
    if coded:
        found = has_code(column, outcome[1])
        if outcome[1] and not found.any():
            text = f"No row of '{column.name}' has {listed(outcome[1])}, the code for {meaning}."
            has = f"It has {listed(column.labels.categories)}."
            records.notes.append(Note(f"{text} {has}", review=True, shareable=text))
        return found
    if not column.is_flag:
        raise Question(
            f"Column '{column.name}' is not a yes/no column. Say which of its codes mean {meaning}.\n"
            + describe_codes(column, records.patient),
            "codes",
        )
    return column.values == 1


def has_code(column: Column, codes: Sequence[str]) -> Flags:
    """The rows with one of these codes: as written, as a number, or as the number beneath a label."""
    wanted = {fold(code) for code in codes}
    views = [column.labels, column.text]
    if column.codes is not None:
        views.append(Column("", NUMBER, column.codes).labels)
    found = np.zeros(len(column.values), bool)
    for view in (view for view in views if view is not None):
        found |= by_code(view.categories.str.lower().isin(wanted), view.codes, False)
    if column.is_flag and column.codes is None:
        found |= np.isin(column.values, [YES_NO[code] for code in wanted if code in YES_NO])
    return found


def code_counts(column: Column, patient: Ints, times: Floats | None = None) -> pd.DataFrame:
    """Each code, its rows, and how many of those are a patient's last row. A code for death always is."""
    times = np.arange(len(patient), dtype=float) if times is None else times
    last = pd.Series(times).groupby(patient).transform("max").to_numpy() == times
    codes, size = column.labels.codes.astype(np.int64) + 1, len(column.labels.categories) + 1
    counts = {"rows": np.bincount(codes, minlength=size), "last rows": np.bincount(codes[last], minlength=size)}
    return pd.DataFrame({name: count[1:] for name, count in counts.items()}, column.labels.categories.rename("code"))


def describe_codes(column: Column, patient: Ints, times: Floats | None = None) -> str:
    return "\n".join(
        f"Code {code}: {counted(rows, 'row')}, {last:,} of them the patient's last."
        for code, rows, last in code_counts(column, patient, times).head(12).itertuples()
    )


def parse_date(text: str, what: str) -> float:
    column = type_column(what, pd.Series([text], dtype="str"), Reading())
    if column.kind != DATE or column.doubt:
        raise InputError(f"Write {what} like 2024-01-31, not '{text}'.")
    return float(column.values[0])
