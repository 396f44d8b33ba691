"""Each test's last result at every discharge."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code, firsts
from swjm_core.cohort.hospital.long_table import NO_ID, Anchors, LongTable, first_filled, part_of
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import LISTING, Answer, Finding, Problems
from swjm_core.cohort.recipe import Candidate, Recipe
from swjm_core.cohort.times import places_in, time_order
from swjm_core.errors import InputError
from swjm_core.tables.dates import DAY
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


def _describe_tests(long: LongTable, name: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    """For each of the table's kinds of row: the test's `key` and `name`, the `unit`, and how many `rows`."""
    kinds = long.kinds
    test, unit_concept = part_of(kinds, "test"), part_of(kinds, "unit_concept")
    key = first_filled(part_of(kinds, "concept"), test)
    title = first_filled(name(key), part_of(kinds, "description"), test, key)
    unit = first_filled(name(unit_concept), part_of(kinds, "unit"), unit_concept)
    return pd.DataFrame({"key": key.map(fold), "name": title, "unit": unit, "rows": kinds["rows"]})


def _choose_tests(tests: pd.DataFrame, options: Options) -> tuple[Candidate, ...]:
    """The commonest tests, each with the units that count. Asks about those that have several."""
    tests = tests[tests["key"] != ""].sort_values(["rows", "name", "unit"], ascending=[False, True, True])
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
    long: LongTable, anchors: Anchors, recipe: Recipe, options: Options, name: Callable[[pd.Series], pd.Series]
) -> Results:
    """Of the recipe's tests, or else the commonest. `name` looks up tests and units in the dictionary."""
    tests = _describe_tests(long, name)
    if recipe.candidates is None:
        wanted = _choose_tests(tests, options)
    else:
        wanted = tuple(one for one in recipe.candidates if one.kind == "result")
    lookback = np.inf if recipe.lookback is None else recipe.lookback * (DAY if anchors.clock else 1)
    which, factor = np.full(len(tests), -1), np.full(len(tests), np.nan)
    for at, candidate in enumerate(wanted):
        own = (tests["key"] == candidate.key).to_numpy()
        which[own], factor[own] = at, tests["unit"][own].map(_unit_key).map(_factors(candidate.unit))
    windows, marks = _Windows(anchors), [float(mark) for mark in options.numeric_marks]
    moments, numbers = np.full((2, len(wanted), len(windows.until)), -np.inf)
    for batch in long.batches:
        number = batch["number"] * factor[batch["kind"]]
        usable = (batch["patient"] >= 0) & ~np.isnan(batch["moment"] + number) & ~np.isin(batch["number"], marks)
        patient, moment, kind = (batch[part][usable] for part in ("patient", "moment", "kind"))
        cell = which[kind] * len(windows.until) + windows.holding(patient, moment)
        _keep_latest(moments.reshape(-1), numbers.reshape(-1), cell, moment, number[usable])
    values = {
        candidate.key: windows.carried(moment, number, lookback)
        for candidate, moment, number in zip(wanted, moments, numbers, strict=True)
    }
    return Results(wanted, values, _left_out(long, tests, (which >= 0) & np.isnan(factor)))


class _Windows:
    """Each patient's time, cut at every discharge. The last window has no end, and informs nothing."""

    def __init__(self, anchors: Anchors) -> None:
        rows = np.flatnonzero(np.isfinite(anchors.known_until) & (anchors.patient >= 0))
        everyone = np.arange(len(anchors.ids))
        patient = np.concatenate([anchors.patient[rows], everyone])
        until = np.concatenate([anchors.known_until[rows], np.full(len(everyone), np.inf)])
        order = time_order(patient, until)
        self.until, self.is_first = until[order], firsts(patient[order])
        self.first, self.of_row = np.flatnonzero(self.is_first), np.full(len(anchors.patient), -1)
        self.of_row[rows] = places_in(order)[: len(rows)]

    def holding(self, patient: Ints, moment: Floats) -> Ints:
        window = self.first[patient]
        later = np.flatnonzero(moment > self.until[window])
        while len(later):
            window[later] += 1
            later = later[moment[later] > self.until[window[later]]]
        return window

    def carried(self, moment: Floats, number: Floats, lookback: float) -> Floats:
        """(rows,) the number of each row's window, or else of the patient's last window that has one."""
        supplier = np.maximum.accumulate(np.where(np.isfinite(moment) | self.is_first, np.arange(len(moment)), 0))
        return by_code(
            np.where(self.until - moment[supplier] < lookback, number[supplier], np.nan), self.of_row, np.nan
        )


def _keep_latest(moments: Floats, numbers: Floats, cell: Ints, moment: Floats, number: Floats) -> None:
    """Update each cell's last moment and result. Of several results at one moment, the highest stands."""
    numbers[cell[moment > moments[cell]]] = -np.inf
    np.maximum.at(moments, cell, moment)
    is_last = moment == moments[cell]
    np.maximum.at(numbers, cell[is_last], number[is_last])


def _left_out(long: LongTable, tests: pd.DataFrame, in_other_units: Flags) -> pd.DataFrame:
    undated = [batch["patient"][np.isnan(batch["moment"]) & (batch["patient"] >= 0)] for batch in long.batches]
    nameless = [batch["kind"][batch["patient"] == NO_ID] for batch in long.batches]
    with_unit = tests["name"] + " in " + tests["unit"].replace("", "no unit")
    return pd.concat(
        [
            long.left_out("no such patient", long.unplaced["patient"]),
            long.left_out("no patient id", cells=long.by_kind(np.concatenate(nameless), tests["name"])),
            long.left_out("no readable date", long.by_patient(np.concatenate(undated))),
            long.left_out("a result that is no number", cells=long.unplaced["number"]),
            long.left_out("no test", cells=tests["rows"][tests["key"] == ""].groupby(tests["key"]).sum()),
            long.left_out("another unit", cells=tests["rows"][in_other_units].groupby(with_unit).sum()),
        ]
    )
