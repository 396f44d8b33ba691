"""Values so far from all the others that a few patients could decide a result."""

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.problems import Answer
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Timeline
from swjm_core.tables.column import Column
from swjm_core.tables.spelling import label

FEW = 0.02  # of the patients. More than that, and the far values are a group of their own.
ENOUGH = 20  # other patients, to show what is usual
GAP = 3  # times the range of the others
LOG_GAP = 0.5  # times their range on a log scale, where skewed measurements have no gaps
SAMPLE = 2000  # patients who usually show that no value can be wild


def most_wild(patients: int) -> int:
    return max(2, int(FEW * patients))


def without_wild_values(records: Records, timeline: Timeline, column: Column) -> Column:
    """Ask about the column's wild values, or follow the answer."""
    first = timeline.first_spans
    if _plainly_tame(column.values, timeline.spans.source[first[:: len(first) // SAMPLE + 1]]):
        return column
    source = timeline.suppliers(column)
    low, high = _usual_range(column.values[source], first)
    wild = source[_outside(column.values[source], low, high)]
    if not len(wild):
        return column
    name, answer = column.name, records.options.wild_answer(column.name)
    if answer == "keep":
        records.note(wild, f"In '{name}', values far from all the others were kept, as asked ({{rows}}).", review=True)
        return column
    values = np.where(_outside(column.values, low, high), np.nan, column.values)
    if answer == "missing":
        records.note(wild, f"In '{name}', values far from all the others count as missing, as asked ({{rows}}).")
        return Column(name, column.kind, values)
    others = f"{label(np.nanmin(values[source]))} to {label(np.nanmax(values[source]))}"
    finding = records.finding(
        np.unique(wild),
        lambda at: f"'{name}' is {column.cell(at)}, while other patients have {others}",
        "One such value can decide a result. Correct it, or check its unit.",
        Answer("wild_values", {name: "missing"}, f"count the wild values of '{name}' as missing"),
        Answer("wild_values", {name: "keep"}, f"keep the wild values of '{name}'"),
        column=name,
    )
    records.doubts.append(finding)
    return column


def _outside(values: Floats, low: float, high: float) -> Flags:
    return (values < low) | (values > high)


def _plainly_tame(values: Floats, some_rows: Ints) -> bool:
    """A quick look that clears most columns: no value is far even beside the middle of some patients' values."""
    sample = np.sort(values[some_rows])
    sample = sample[~np.isnan(sample)]
    if len(sample) < 10 * ENOUGH:
        return False
    low, high = sample[len(sample) // 10], sample[-len(sample) // 10]
    return bool(max(np.fmax.reduce(values) - high, low - np.fmin.reduce(values)) <= GAP * (high - low))


def _usual_range(values: Floats, first: Ints) -> tuple[float, float]:
    """The lowest and highest value that is not wild, or infinity. `first` is where each patient's values begin."""
    lows, highs = (np.sort(extreme.reduceat(values, first)) for extreme in (np.fmin, np.fmax))
    lows, highs = lows[~np.isnan(lows)], highs[~np.isnan(highs)]
    few = most_wild(len(highs))
    if len(highs) < ENOUGH + few:
        return -np.inf, np.inf
    top, bottom = highs[-few - 1 :], lows[: few + 1]
    above = _gaps(top, bottom[-1])
    if bottom[-1] >= 0 and above.any():
        smallest = np.fmin.reduce(values, where=values > 0, initial=np.inf)
        logs = np.log(np.maximum(top, smallest) / smallest)
        above &= np.diff(logs) > LOG_GAP * logs[:-1]
    below = _gaps(-bottom[::-1], -top[0])
    return (
        bottom[::-1][below.argmax()] if below.any() else -np.inf,
        top[above.argmax()] if above.any() else np.inf,
    )


def _gaps(rising: Floats, least: float) -> Flags:
    """After which of these values the next is far off, beside the range from `least` up to it."""
    ranges = rising[:-1] - least
    return (np.diff(rising) > GAP * ranges) & (ranges > 0)
