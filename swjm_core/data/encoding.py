"""Covariates as numeric terms. An encoding is learnt from one table and then applies to any other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.data.spelling import MISSING, YES_NO, fold, label
from swjm_core.errors import InputError

RARE_REFERENCE = 0.05
MISSING_LEVEL, OTHER_LEVEL = "missing", "other"


@dataclass(frozen=True)
class Numeric:
    """A number, or a yes/no flag. `typical` is the patients' median, and stands in for a missing value."""

    name: str
    typical: float
    low: float
    high: float
    whole: bool

    @property
    def terms(self) -> list[str]:
        return [self.name]

    @property
    def is_flag(self) -> bool:
        return self.whole and self.low >= 0 and self.high <= 1

    def encode(self, values: pd.Series) -> Iterator[Floats]:
        if self.is_flag and not pd.api.types.is_numeric_dtype(values):
            values = values.astype(object).map(lambda cell: YES_NO.get(fold(cell), cell))
        if values.dtype == float:  # the usual case, which resampling meets thousands of times
            numbers = values.to_numpy()
        else:
            numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        unusable = ~np.isfinite(numbers)
        if unusable.any():
            if (wrong := unusable & pd.notna(values.array)).any():
                raise InputError(f"Column '{self.name}' must hold finite numbers, but has '{values[wrong].iloc[0]}'.")
            numbers = np.where(unusable, self.typical, numbers)
        yield numbers


@dataclass(frozen=True)
class Categorical:
    """A category. Each level but the `reference` gets an indicator; `typical` is the most frequent level."""

    name: str
    typical: str
    levels: tuple[str, ...]
    reference: str
    pooled: tuple[str, ...] = ()  # rare values that count as the level "other"

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels if level != self.reference]

    def encode(self, values: pd.Series) -> Iterator[Floats]:
        cells, distinct = pd.factorize(values.array)
        codes = np.array([self.levels.index(self.level_of(value)) for value in [*distinct, None]])[cells]
        for code, level in enumerate(self.levels):
            if level != self.reference:
                yield (codes == code).astype(float)

    def level_of(self, value: object) -> str:
        """The level that `value` means, forgiving letter case. None gives the level "missing", or the typical one."""
        if (text := label(value)) in self.levels and value is not None:
            return text
        known = {fold(level): level for level in self.levels}
        if value is None or (fold(text) in MISSING and fold(text) not in known):
            return known.get(MISSING_LEVEL, self.typical)
        if OTHER_LEVEL in known:
            known = dict.fromkeys(map(fold, self.pooled), known[OTHER_LEVEL]) | known
        if fold(text) not in known:
            raise InputError(
                f"Column '{self.name}' has the value '{text}', which the model has not seen. "
                f"Use one of: {', '.join(self.levels)}."
            )
        return known[fold(text)]


Variable = Numeric | Categorical


@dataclass(frozen=True)
class Encoding:
    """The variables in covariate order, and the terms they expand to."""

    variables: tuple[Variable, ...]

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @cached_property
    def terms(self) -> list[str]:
        return [term for variable in self.variables for term in variable.terms]

    @cached_property
    def owner(self) -> Ints:
        """For each term, the position of its variable."""
        return np.repeat(np.arange(len(self.variables)), [len(variable.terms) for variable in self.variables])

    def __getitem__(self, name: str) -> Variable:
        return self.variables[self.names.index(name)]

    def only(self, names: list[str]) -> "Encoding":
        return Encoding(tuple(variable for variable in self.variables if variable.name in names))

    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        """Each term's values in turn, so that a large table is never held twice."""
        if absent := [name for name in self.names if name not in frame.columns]:
            raise InputError(f"The table lacks columns that the model uses: {', '.join(absent)}. Add them.")
        for variable in self.variables:
            yield from variable.encode(frame[variable.name])

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The design matrix on the original scale, (rows, terms)."""
        return np.array(list(self.columns(frame))).reshape(len(self.terms), len(frame)).T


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
            _numeric(name, values, rows)
            if pd.api.types.is_numeric_dtype(values)
            else _categorical(name, values, rows, (references or {}).get(name), (pooled or {}).get(name, ()))
            for name, values in frame.items()
        )
    )


def _numeric(name: str, values: pd.Series, rows: Ints) -> Numeric:
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    seen, first = numbers[np.isfinite(numbers)], numbers[rows][np.isfinite(numbers[rows])]
    if not len(seen):
        return Numeric(name, 0.0, 0.0, 0.0, True)
    whole = bool((seen == np.rint(seen)).all())
    return Numeric(name, float(np.median(first if len(first) else seen)), float(seen.min()), float(seen.max()), whole)


def _categorical(
    name: str, values: pd.Series, rows: Ints, reference: str | None, pooled: tuple[str, ...]
) -> Categorical:
    values = values.astype("category")
    levels = tuple(label(level) for level in values.cat.categories)
    codes = values.cat.codes.to_numpy()[rows]
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    typical = levels[counts.argmax()]
    if reference is None:
        reference = levels[0] if counts[0] >= RARE_REFERENCE * len(rows) else typical
    elif reference not in levels:
        raise InputError(f"'{reference}' is not a level of '{name}'. Choose a reference from: {', '.join(levels)}.")
    return Categorical(name, typical, levels, reference, pooled)
