"""Who is in the cohort, and from which stay. Each rule becomes a line of the patient flow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code, firsts
from swjm_core.cohort.fields import has_code, parse_date, read_dates, read_times
from swjm_core.cohort.hospital import vocabulary
from swjm_core.cohort.hospital.episodes import Episodes
from swjm_core.cohort.hospital.linking import Linked
from swjm_core.cohort.hospital.proposal import diagnosis_columns
from swjm_core.cohort.kinds import Events, Intervals, Layout
from swjm_core.cohort.layouts.admissions import MASKED, MASKED_AGE, read_births
from swjm_core.cohort.layouts.deaths import last_moment
from swjm_core.cohort.recipe import Condition, Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.times import time_order
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import DATE, NUMBER, Column
from swjm_core.tables.dates import DAY, as_stamps
from swjm_core.tables.spelling import fold, label, words
from swjm_core.words import listed

COMPARISONS = {
    "min": (np.greater_equal, "at least"),
    "above": (np.greater, "above"),
    "max": (np.less_equal, "at most"),
    "below": (np.less, "below"),
}
AGE_NAMES = ("age", "age years", "age in years", "age at discharge", "age at admission")


class Entry(NamedTuple):
    """By patient."""

    first: Ints  # the first stay that meets every rule, or -1
    failed: Ints  # the rule after which no stay was left, or -1
    reasons: list[str]  # by rule


def has_rules(recipe: Recipe) -> bool:
    limits = (recipe.min_age, recipe.max_age, recipe.discharged_from, recipe.discharged_until)
    return bool(recipe.index_codes or recipe.where) or any(limit is not None for limit in limits)


def meets(column: Column, condition: Condition) -> Flags:
    """Which rows have one of the values, or lie within the limits. An empty cell never does."""
    if not isinstance(condition, Mapping):
        return has_code(column, condition)
    numbers = as_numbers(column).settled()
    if column.kind == DATE or (numbers.missing.all() and not column.missing.all()):
        raise InputError(f"Column '{column.name}' does not hold numbers, so it has no limits. List its values instead.")
    within = [COMPARISONS[limit][0](numbers.values, number) for limit, number in condition.items()]
    return np.all([~numbers.missing, *within], axis=0)


def describe(name: str, condition: Condition) -> str:
    """'sex = F', 'age at least 65'."""
    if isinstance(condition, Mapping):
        return f"{name} " + " and ".join(f"{COMPARISONS[limit][1]} {label(at)}" for limit, at in condition.items())
    return f"{name} = {_either(condition)}"


def _either(values: Sequence[str]) -> str:
    return listed(values, 8, "").replace(", ", " or ")


def entry_by_stay(episodes: Episodes, recipe: Recipe, linked: Linked, made: Mapping[str, Floats]) -> Entry:
    """Of dated stays, the index stay is each patient's first that meets every rule."""
    rules = [(f"no stay {wanted}", met) for wanted, met in _stay_rules(episodes, recipe, linked, made)]
    return _entry(episodes.stays.patient, rules, len(episodes.records.ids))


def _stay_rules(
    episodes: Episodes, recipe: Recipe, linked: Linked, made: Mapping[str, Floats]
) -> Iterator[tuple[str, Flags]]:
    records, layout, stays, ends = episodes.records.branch(), episodes.layout, episodes.stays, episodes.ends
    if recipe.index_codes:
        admitted = read_dates(linked.records.branch(), layout.admitted, False)
        coded = linked.coded.in_stay(recipe.index_codes, admitted) if linked.coded else None
        yield f"with code {_either(recipe.index_codes)}", episodes.any_part(_coded(records, recipe, linked, coded))
    if recipe.discharged_from:
        yield f"that ended from {recipe.discharged_from}", ends >= parse_date(recipe.discharged_from, "the first date")
    if recipe.discharged_until:
        last = last_moment(np.array(parse_date(recipe.discharged_until, "the last date")))
        yield f"that ended by {recipe.discharged_until}", ends <= last
    derived = {"length_of_stay": episodes.by_row((ends - stays.admitted) / DAY)}
    if layout.birth_date:
        born = read_births(records, layout.birth_date, read_dates(records, layout.discharged, False))
        derived["age"] = episodes.by_row(_completed_years(born[stays.patient], ends))
    for wanted, met in _column_rules(records, recipe, linked, {**made, **derived}):
        yield f"with {wanted}", met[stays.row]


def rows_by_first(records: Records, layout: Layout, recipe: Recipe, linked: Linked) -> Entry:
    """In the other layouts, a patient's first row must meet every rule."""
    if recipe.discharged_from or recipe.discharged_until:
        raise InputError("Dates of discharge can choose patients only in the Admissions layout. Remove them.")
    name = layout.start if isinstance(layout, Intervals) else layout.time if isinstance(layout, Events) else None
    times = read_times(records.branch(), name) if name else np.zeros(len(records.table))
    order = time_order(records.patient, times)
    first = order[firsts(records.patient[order]) & (records.patient[order] >= 0)]
    rules = list(_column_rules(records, recipe, linked, {}))
    if recipe.index_codes:
        coded = linked.coded.known(vocabulary.among(recipe.index_codes, linked.coded.kinds)) if linked.coded else None
        rules.insert(0, (f"code {_either(recipe.index_codes)}", _coded(records, recipe, linked, coded)))
    return _entry(records.patient[first], [(f"not with {text}", met[first]) for text, met in rules], len(records.ids))


def _entry(patient: Ints, rules: list[tuple[str, Flags]], patients: int) -> Entry:
    left, failed = np.ones(len(patient), bool), np.full(patients, -1)
    for number, (_, met) in enumerate(rules):
        had = np.bincount(patient[left], minlength=patients) > 0
        left &= met
        failed[had & (np.bincount(patient[left], minlength=patients) == 0)] = number
    eligible, first = np.flatnonzero(left), np.full(patients, -1)
    earliest = eligible[firsts(patient[eligible])]
    first[patient[earliest]] = earliest
    return Entry(first, failed, [reason for reason, _ in rules])


def _coded(records: Records, recipe: Recipe, linked: Linked, in_codes: Flags | None) -> Flags:
    """The rows with an index code: by the table of codes, or else by their own columns of diagnoses."""
    if in_codes is not None:
        return in_codes[linked.places(records)]
    if not (columns := diagnosis_columns(records.table)):
        raise InputError("Index codes need a table of codes, or a column of diagnoses. Add one, or remove the codes.")
    found = np.zeros(len(records.table), bool)
    for column in columns:
        cells = column.labels if column.text is None else column.text
        codes = pd.Series(cells.categories)
        kinds = pd.DataFrame({"code": codes, "concept": "", "name": codes})
        kinds["icd"] = vocabulary.versions(codes, kinds["concept"], "both")
        found |= by_code(vocabulary.among(recipe.index_codes, kinds), cells.codes, False)
    return found


def _column_rules(
    records: Records, recipe: Recipe, linked: Linked, made: Mapping[str, Floats]
) -> Iterator[tuple[str, Flags]]:
    """The rules on age and on columns, by row."""
    numbers = {fold(name): Column(name, NUMBER, values) for name, values in made.items()}
    ages = {limit: age for limit, age in (("min", recipe.min_age), ("max", recipe.max_age)) if age is not None}
    if ages:
        named = (column for name, column in records.table.columns.items() if words(name) in AGE_NAMES)
        if not (age := numbers.get("age") or next(named, None)):
            raise InputError(
                "A rule on age needs a date of birth, or a column named age. Name one, or remove the rule."
            )
        yield describe("age", ages), meets(Column(age.name, NUMBER, np.floor(as_numbers(age).values)), ages)
    for name, condition in recipe.where.items():
        column = records.table.find(name) or numbers.get(fold(name)) or _candidate(name, records, recipe, linked)
        if column is records.table[linked.layout.id]:
            raise InputError("A rule cannot list patients' ids, which would then be saved with it. Use another column.")
        met = meets(column, condition)
        if not (isinstance(condition, Mapping) or met.any() or recipe.layout):  # a day's export may well have none
            has = listed(column.labels.categories, 12)
            raise InputError(f"No row of '{column.name}' has {listed(condition)}. It has {has}. Correct the rule.")
        yield describe(column.name, condition), met


def _candidate(name: str, records: Records, recipe: Recipe, linked: Linked) -> Column:
    for offer in linked.offers(recipe):
        if fold(offer.name) == fold(name):
            return Column(offer.name, NUMBER, linked.values(offer, recipe)[linked.places(records)])
    return records.table[name]  # says which columns there are


def _completed_years(born: Floats, at: Floats) -> Floats:
    birth, then = as_stamps(born).dt, as_stamps(at).dt
    years = (then.year - birth.year - (then.month * 100 + then.day < birth.month * 100 + birth.day)).to_numpy(float)
    return np.where((years > MASKED[0]) & (years < MASKED[1]), MASKED_AGE, years)
