"""A model's groups of terms. An encoding is learnt from one table and then applies to any other."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, firsts
from swjm_core.cohort.cohort import RARE_REFERENCE, Cohort
from swjm_core.errors import InputError
from swjm_core.tables.spelling import label
from swjm_core.terms.groups import Indicators, Straight, TermGroup
from swjm_core.terms.inputs import Category, Input, Measurement, number_input, plausible_limits
from swjm_core.terms.privacy import CROWD, crowd_quantiles


@dataclass(frozen=True)
class Encoding:
    """`encoding[name]` is an input, and `encoding.group(name)` a group of terms."""

    groups: tuple[TermGroup, ...]

    @cached_property
    def names(self) -> list[str]:
        """Of the groups."""
        return [group.name for group in self.groups]

    @cached_property
    def terms(self) -> list[str]:
        return [term for group in self.groups for term in group.terms]

    @cached_property
    def owner(self) -> Ints:
        """For each term, the position of its group."""
        return np.repeat(np.arange(len(self.groups)), [len(group.terms) for group in self.groups])

    @cached_property
    def _inputs(self) -> dict[str, Input]:
        return {own.name: own for group in self.groups for own in group.inputs}

    @property
    def inputs(self) -> list[Input]:
        """What must be known about a patient, each once."""
        return list(self._inputs.values())

    def __getitem__(self, name: str) -> Input:
        return self._inputs[name]

    def group(self, name: str) -> TermGroup:
        return self.groups[self.names.index(name)]

    def only(self, names: Collection[str]) -> "Encoding":
        wanted = set(names)
        return Encoding(tuple(group for group, name in zip(self.groups, self.names, strict=True) if name in wanted))

    def replacing(self, *groups: TermGroup) -> "Encoding":
        """With these groups in place of the ones of the same names."""
        new = {group.name: group for group in groups}
        return Encoding(tuple(new.get(group.name, group) for group in self.groups))

    def terms_of(self, name: str) -> slice:
        """Where a group's terms stand among all."""
        return self._spans[name]

    @cached_property
    def _spans(self) -> dict[str, slice]:
        edges = np.cumsum([0, *(len(group.terms) for group in self.groups)]).tolist()
        return {name: slice(*span) for name, span in zip(self.names, pairwise(edges), strict=True)}

    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        """Each term's values in turn, so that a large table is never held twice."""
        if absent := [name for name in self._inputs if name not in frame.columns]:
            raise InputError(f"The table lacks columns that the model uses: {', '.join(absent)}. Add them.")
        for group in self.groups:
            yield from group.columns(frame)

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The design matrix on the original scale, (rows, terms)."""
        return np.array(list(self.columns(frame))).reshape(len(self.terms), len(frame)).T


_learnt: WeakKeyDictionary[Cohort, Encoding] = WeakKeyDictionary()


def encoding_of(cohort: Cohort) -> Encoding:
    """A straight term for each number and indicators for each category. It is learnt once, and goes with the cohort."""
    if cohort not in _learnt:
        _learnt[cohort] = learn_encoding(cohort.covariates, cohort.first_rows, cohort.references, cohort.pooled)
    return _learnt[cohort]


def plain_encoding(names: list[str]) -> Encoding:
    """For columns that are terms already."""
    return Encoding(tuple(Straight(Measurement(name, 0.0, 0.0, 0.0, False, -np.inf, np.inf)) for name in names))


def learn_encoding(
    frame: pd.DataFrame,
    first_rows: Ints | None = None,
    references: Mapping[str, str] | None = None,
    pooled: Mapping[str, tuple[str, ...]] | None = None,
) -> Encoding:
    """Encode every column of `frame`. Typical values and references count `first_rows`: one row per patient."""
    rows = np.arange(len(frame)) if first_rows is None else first_rows
    return Encoding(
        tuple(
            _straight(name, values, rows)
            if pd.api.types.is_numeric_dtype(values)
            else _indicators(name, values, rows, (references or {}).get(name), (pooled or {}).get(name, ()))
            for name, values in frame.items()
        )
    )


def _straight(name: str, values: pd.Series, rows: Ints) -> Straight:
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    seen, first = numbers[np.isfinite(numbers)], numbers[rows][np.isfinite(numbers[rows])]
    if not len(seen):
        return Straight(number_input(name, 0.0, 0.0, 0.0, True, 0.0, 1.0))
    typical, whole = float(np.median(first if len(first) else seen)), bool((seen == np.rint(seen)).all())
    extremes = float(seen.min()), float(seen.max())
    if whole and extremes[0] >= 0 and extremes[1] <= 1:
        return Straight(number_input(name, typical, *extremes, True, 0.0, 1.0))
    ordered = np.sort(seen[firsts(seen)] if len(seen) > len(rows) else seen)  # a patient's repeats count once
    low, *tails, high = crowd_quantiles(ordered, np.array([0, 0.01, 0.99, 1])).tolist()
    low, high = (float(np.floor(low)), float(np.ceil(high))) if whole else (low, high)
    limits = plausible_limits(extremes, (tails[0], tails[1]), typical, whole)
    return Straight(number_input(name, typical, low, high, whole, *limits))


def _indicators(name: str, values: pd.Series, rows: Ints, reference: str | None, pooled: tuple[str, ...]) -> Indicators:
    values = values.astype("category")
    levels = tuple(label(level) for level in values.cat.categories)
    codes = values.cat.codes.to_numpy()[rows]
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    typical = levels[counts.argmax()]
    if reference is None:
        reference = levels[0] if counts[0] >= RARE_REFERENCE * len(rows) else typical
    elif reference not in levels:
        raise InputError(f"'{reference}' is not a level of '{name}'. Choose a reference from: {', '.join(levels)}.")
    rare = tuple(
        level
        for code, level in enumerate(levels)
        if counts[code] < CROWD and _patients_with(values.cat.codes.to_numpy() == code, rows) < CROWD
    )
    return Indicators(Category(name, typical, levels, pooled, rare), reference)


def _patients_with(marked: Flags, first_rows: Ints) -> int:
    return int(np.logical_or.reduceat(marked, first_rows).sum())
