"""Each test's last result at every discharge."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, by_code, firsts
from swjm_core.cohort.hospital.long_table import Anchors, LongTable, first_filled, matched, part_of
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import LISTING, Answer, Finding, Problems
from swjm_core.cohort.recipe import Candidate
from swjm_core.cohort.times import time_order
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.spelling import fold
from swjm_core.words import counted, listed

KIND = ("test", "concept", "description", "unit", "unit_concept")
MOST_TESTS = 100
MOST_OFFERED = 3  # units of one test that are offered as answers
LEAVE_OUT, COMMONEST = "none", "commonest"
CONVERSION = re.compile(r"(?P<unit>.*?)(?: x (?P<factor>\d*\.?\d+(?:e-?\d+)?))?")


@dataclass(frozen=True, eq=False)
class Results:
    candidates: tuple[Candidate, ...]
    values: dict[str, Floats]  # by test: (rows,) of the main table
    left_out: pd.DataFrame


def describe_tests(long: LongTable, name: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    """For each of the table's kinds of row: the test's `key` and `name`, the `unit`, and how many `rows`."""
    kinds = long.kinds
    test, unit_concept = part_of(kinds, "test"), part_of(kinds, "unit_concept")
    key = first_filled(part_of(kinds, "concept"), test)
    title = first_filled(name(key), part_of(kinds, "description"), test, key)
    unit = first_filled(name(unit_concept), part_of(kinds, "unit"), unit_concept)
    return pd.DataFrame({"key": key.map(fold), "name": title, "unit": unit, "rows": kinds["rows"]})


def choose_tests(tests: pd.DataFrame, options: Options) -> tuple[Candidate, ...]:
    """The commonest tests, each with the units that count. Asks about those that have several."""
    tests = tests[tests["key"] != ""].sort_values("rows", ascending=False, kind="stable")
    totals = tests.groupby("key")["rows"].sum().sort_values(ascending=False, kind="stable")
    chosen, findings = [], []
    for key in totals.index[:MOST_TESTS]:
        own = tests[tests["key"] == key]
        name, stated = own["name"].iloc[0], own[own["unit"] != ""]
        units = stated.groupby(stated["unit"].map(_unit_key)).agg(unit=("unit", "first"), rows=("rows", "sum"))
        units = units.sort_values("rows", ascending=False, kind="stable").set_index("unit")["rows"]
        answer = options.unit_answer(name)
        if answer is None and len(units) > 1:
            findings.append(_mixed_units(name, units))
        elif answer in (None, COMMONEST):  # where only one unit is ever stated, results with none are in it too
            chosen.append(Candidate(name, "result", key, "".join(units.index[:1]) + ";" * (len(units) == 1)))
        elif answer != LEAVE_OUT:
            if not set(_factors(answer)) & {*map(_unit_key, own["unit"])}:
                raise InputError(f"'{name}' has no results in '{answer}'. Its units are {listed(units.index)}.")
            chosen.append(Candidate(name, "result", key, answer))
    if findings:
        commonest = Answer("units", COMMONEST, "use only the commonest unit of each test")
        raise Problems(findings, *[commonest] * (len(findings) > 1))
    return tuple(chosen)


def _mixed_units(name: str, units: pd.Series) -> Finding:
    found = ", ".join(f"{unit} ({counted(rows, 'result')})" for unit, rows in units.head(6).items())
    first, second = units.index[:2]
    text = (
        f"'{name}' is measured in several units: {found}. Use one of them, or convert the others with a factor, "
        f"written like '{first}; {second} x 10'."
    )
    answers = [Answer("units", {name: unit}, f"use '{name}' in {unit} only") for unit in units.index[:MOST_OFFERED]]
    answers.append(Answer("units", {name: LEAVE_OUT}, f"leave out '{name}'"))
    return Finding(text, np.zeros(0, int), lambda: pd.DataFrame(columns=LISTING), tuple(answers))


def _unit_key(unit: str) -> str:
    return re.sub(r"[µμ]", "u", unit.lower()).replace(" ", "")


def _factors(answer: str) -> dict[str, float]:
    """'umol/L; mg/dL x 88.4' as what to multiply each unit's results by. An empty entry is for results with no unit."""
    entries = (CONVERSION.fullmatch(entry.strip()) for entry in answer.split(";"))
    return {_unit_key(entry["unit"]): float(entry["factor"] or 1) for entry in entries if entry}


def last_results(
    long: LongTable,
    tests: pd.DataFrame,
    wanted: Sequence[Candidate],
    anchors: Anchors,
    lookback: float,
    options: Options,
    monitor: Monitor,
) -> Results:
    """The second pass. `lookback` is in the unit of the moments."""
    number, factor = np.full(len(tests), -1), np.full(len(tests), np.nan)
    for at, candidate in enumerate(wanted):
        own = (tests["key"] == candidate.key).to_numpy()
        number[own], factor[own] = at, tests["unit"][own].map(_unit_key).map(_factors(candidate.unit))
    parts = [part for part in KIND if part in long.kinds]
    kinds = long.kinds[parts].assign(which=number.astype(np.int16), factor=factor)[~np.isnan(factor)]

    usable = np.flatnonzero(np.isfinite(anchors.known_until) & (anchors.patient >= 0))
    rows = usable[time_order(anchors.patient[usable], anchors.known_until[usable])]
    patient, until = anchors.patient[rows], anchors.known_until[rows]
    since = np.where(firsts(patient), -np.inf, np.roll(until, 1))
    windows = pd.DataFrame(
        {"patient": patient, "since": since, "until": until, "place": np.arange(len(rows), dtype=np.int32)}
    )
    # The windows of a patient do not overlap, so each result falls in one at most: that of the next discharge.
    found = long.join(
        f"""SELECT which, place, latest.moment AS moment, latest.number AS number FROM (
                SELECT which, place, max({{'moment': moment, 'number': number * factor}}) AS latest
                FROM tied JOIN kinds ON {matched(parts, "kinds")}
                JOIN windows ON tied.patient = windows.patient AND moment > since AND moment <= until
                WHERE number IS NOT NULL AND NOT list_contains($marks::DOUBLE[], number)
                GROUP BY which, place)""",
        monitor,
        "Joining the measurements",
        kinds=kinds,
        windows=windows,
        marks=[float(mark) for mark in options.numeric_marks],
    )
    values = {candidate.key: np.full(len(anchors.patient), np.nan) for candidate in wanted}
    for at, own in found.groupby("which"):
        entry = np.full(len(rows), -1)
        entry[own["place"]] = np.arange(len(own))
        supplier = np.maximum.accumulate(np.where((entry >= 0) | firsts(patient), np.arange(len(rows)), 0))
        moment, result = (by_code(own[part], entry[supplier], np.nan) for part in ("moment", "number"))
        values[wanted[at].key][rows] = np.where(until - moment < lookback, result, np.nan)
    other_units = tests[(number >= 0) & np.isnan(factor)]
    return Results(tuple(wanted), values, _left_out(long, other_units, tests[tests["key"] == ""]))


def _left_out(long: LongTable, other_units: pd.DataFrame, nameless: pd.DataFrame) -> pd.DataFrame:
    strangers, known = long.ids[long.ids["patient"] < 0], long.ids[long.ids["patient"] >= 0]
    dates, values = long.dates[long.dates["moment"].isna()], long.values[long.values["number"].isna()]
    in_unit = other_units["name"] + " in " + other_units["unit"].replace("", "no unit")
    return pd.concat(
        [
            long.left_out("no such patient", strangers["rows"], strangers["id"]),
            long.left_out("no date", known["undated"], known["id"]),
            long.left_out("a date that cannot be read", dates["rows"], cell=dates["odd_date"]),
            long.left_out("a result that is no number", values["rows"], cell=values["odd_value"]),
            long.left_out("no test", nameless["rows"]),
            long.left_out("another unit", other_units["rows"], cell=in_unit),
        ]
    )
