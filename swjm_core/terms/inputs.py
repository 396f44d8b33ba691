"""What a user types about a patient: a measurement, a yes or no, or a category."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import MISSING_LEVEL, OTHER_LEVEL
from swjm_core.errors import InputError
from swjm_core.tables.spelling import MISSING, YES_NO, fold, label
from swjm_core.words import number_text

FARTHEST = 3  # times as far from the median as the cohort's extreme


@dataclass(frozen=True)
class Measurement:
    """A number. `typical` is the patients' median, and `low` to `high` is the cohort's range, short of its extremes.

    A value beyond `least` to `most` is so far from the cohort's that it must be a slip, or in another unit.
    """

    name: str
    typical: float
    low: float
    high: float
    whole: bool
    least: float
    most: float

    is_text: ClassVar[bool] = False
    choices: ClassVar[tuple[int, ...]] = ()  # none to pick from: any number can be typed

    @property
    def stand_in(self) -> float:
        """What the model uses in place of an unknown value."""
        return self.typical

    @property
    def range_text(self) -> str:
        return f"{number_text(self.low, 4)} to {number_text(self.high, 4)}"

    def value_of(self, cell: Any) -> float:
        return float(YES_NO.get(fold(cell), cell) if isinstance(cell, str) else cell)

    def text(self, value: Any) -> str:
        return number_text(value, 6)

    def outside(self, values: Any) -> Flags:
        """Which of these lie beyond the cohort's range."""
        return np.asarray((values < self.low) | (values > self.high))

    def unknown(self, values: pd.Series) -> Flags:
        return np.asarray(pd.isna(values.array))

    def questions(self, values: pd.Series) -> dict[int, str]:
        """By position, a question about each value that cannot be meant."""
        numbers = self.read(values)
        return {
            int(at): self._question(numbers[at])
            for at in np.flatnonzero((numbers < self.least) | (numbers > self.most))
        }

    def _question(self, value: float) -> str:
        said = f"{self.name} is {self.text(value)}"
        if value < 0 <= self.least:
            return f"{said}, but it was never below 0 in the cohort. Is that a slip?"
        return f"{said}, far outside the cohort's {self.range_text}. Is that a slip, or another unit?"

    def read(self, values: pd.Series) -> Floats:
        """A column as finite numbers, with the stand-in where it is empty."""
        if values.dtype == float:  # the usual case, which resampling meets thousands of times
            numbers = values.to_numpy()
        else:
            numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        unusable = ~np.isfinite(numbers)
        if not unusable.any():
            return numbers
        if (wrong := unusable & pd.notna(values.array)).any():
            raise InputError(f"Column '{self.name}' must hold finite numbers, but has '{values[wrong].iloc[0]}'.")
        return np.where(unusable, self.stand_in, numbers)


@dataclass(frozen=True)
class Flag(Measurement):
    """A yes or no, as 1 or 0."""

    choices: ClassVar[tuple[int, ...]] = (0, 1)

    def text(self, value: Any) -> str:
        return {0: "No", 1: "Yes"}.get(value) or super().text(value)

    def _question(self, value: float) -> str:
        return f"{self.name} is {self.text(value)}, but can only be yes (1) or no (0). Which is it?"

    def read(self, values: pd.Series) -> Floats:
        if not pd.api.types.is_numeric_dtype(values):
            values = values.astype(object).map(lambda cell: YES_NO.get(fold(cell), cell))
        return super().read(values)


@dataclass(frozen=True)
class Category:
    """One of several named levels. `typical` is the most frequent."""

    name: str
    typical: str
    levels: tuple[str, ...]
    pooled: tuple[str, ...] = ()  # rare values that count as the level "other"
    rare: tuple[str, ...] = ()  # levels of so few patients that a saved model does not name them

    is_text: ClassVar[bool] = True
    whole: ClassVar[bool] = True  # there is nothing between two levels

    @property
    def choices(self) -> tuple[str, ...]:
        return self.levels

    @property
    def stand_in(self) -> str:
        """The level "missing" where the cohort had one, or else the typical level."""
        return next((level for level in self.levels if fold(level) == MISSING_LEVEL), self.typical)

    @property
    def range_text(self) -> str:
        return ", ".join(self.levels)

    def value_of(self, cell: Any) -> str:
        """The level that a cell means, forgiving letter case."""
        if cell is None:
            return self.stand_in
        if (text := label(cell)) in self.levels:
            return text
        known = {fold(level): level for level in self.levels}
        if fold(text) in MISSING and fold(text) not in known:
            return self.stand_in
        if OTHER_LEVEL in known:
            known = dict.fromkeys(map(fold, self.pooled), known[OTHER_LEVEL]) | known
        if fold(text) not in known:
            raise InputError(
                f"Column '{self.name}' has the value '{text}', which the model has not seen. "
                f"Use one of: {self.range_text}."
            )
        return known[fold(text)]

    def text(self, value: Any) -> str:
        return str(value)

    def outside(self, values: Any) -> Flags:
        """A level has no range to lie beyond."""
        return np.zeros(np.shape(values), dtype=bool)

    def unknown(self, values: pd.Series) -> Flags:
        """Empty cells, and words for one that are not levels. The level "missing" says that nobody recorded it."""
        cells, distinct = pd.factorize(values.array)
        marks = set(MISSING) - set(map(fold, self.levels))
        return np.array([*(fold(label(cell)) in marks for cell in distinct), True])[cells]

    def questions(self, values: pd.Series) -> dict[int, str]:
        """None: a level that the model has not seen is refused outright."""
        return {}

    def read(self, values: pd.Series) -> Ints:
        """A column as positions in `levels`."""
        cells, distinct = pd.factorize(values.array)  # an empty cell gets -1, which picks the None below
        return np.array([self.levels.index(self.value_of(cell)) for cell in [*distinct, None]])[cells]


Input = Measurement | Category


def number_input(
    name: str, typical: float, low: float, high: float, whole: bool, least: float, most: float
) -> Measurement:
    """A flag if only 0 and 1 are possible, or else a measurement."""
    kind = Flag if whole and (least, most) == (0, 1) else Measurement
    return kind(name, typical, low, high, whole, least, most)


def plausible_limits(
    extremes: tuple[float, float], tails: tuple[float, float], median: float, whole: bool
) -> tuple[float, float]:
    """From a cohort's smallest and largest values, and those 1% from either end. Rounded, so as to reveal neither."""
    (smallest, largest), (low_tail, high_tail) = extremes, tails
    if whole and smallest >= 0 and largest <= 1:
        return 0.0, 1.0
    width = largest - smallest
    least = median - max(FARTHEST * (median - smallest), width)
    most = median + max(FARTHEST * (largest - median), width)
    if smallest >= 0:
        # Skewed values spread by factors. One more step of the size that the tail's last step had is no surprise.
        most = max(most, largest * largest / high_tail if high_tail > 0 else 0.0)
        least = max(least, smallest * min(1 / FARTHEST, smallest / low_tail) if smallest > 0 else 0.0)
    return _rounded_away(least, smallest), _rounded_away(most, largest)


def _rounded_away(limit: float, extreme: float) -> float:
    """To the first digit of their distance, and away from the extreme."""
    if limit in (extreme, 0):
        return float(limit)
    step = 10.0 ** np.floor(np.log10(min(abs(limit - extreme), abs(limit))))
    return float((np.ceil if limit > extreme else np.floor)(limit / step) * step)
