"""The groups of terms that inputs become. A group is what the results call a variable: it has one role."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.terms.inputs import Category, Input, Measurement


class TermGroup(ABC):
    """Any number of terms, worked out from any number of inputs."""

    reference: str | None = None  # the level that the others are compared with, if there are levels

    @property
    @abstractmethod
    def inputs(self) -> tuple[Input, ...]: ...

    @property
    @abstractmethod
    def terms(self) -> list[str]: ...

    @abstractmethod
    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        """Each term's values for the rows of `frame`, which has a column for each input."""

    @property
    def name(self) -> str:
        return " x ".join(own.name for own in self.inputs)

    @property
    def level_terms(self) -> dict[str, str]:
        """For a group that compares a category's levels, each level's term name, the reference's included."""
        return {}

    @property
    def every_term(self) -> list[str]:
        """The terms, and the reference level's if there is one."""
        return list(self.level_terms.values()) or self.terms

    @property
    def straight_terms(self) -> list[str]:
        """The terms that the group would have if nothing bent."""
        return self.terms

    def straightened(self) -> Floats:
        """(straight terms, terms) from the group's coefficients to those of the nearest straight effect."""
        return np.eye(len(self.terms))

    def contrast(self, term: str) -> str | None:
        """What a term of 0s and 1s compares, in words. None for a term that measures."""
        return None


@dataclass(frozen=True)
class Straight(TermGroup):
    """A measurement or a flag, as it is."""

    number: Measurement

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (self.number,)

    @property
    def terms(self) -> list[str]:
        return [self.number.name]

    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        yield self.number.read(frame[self.number.name])

    def contrast(self, term: str) -> str | None:
        return "yes vs no" if self.number.choices else None


@dataclass(frozen=True)
class Indicators(TermGroup):
    """A category as one 0/1 term for each level but the reference."""

    category: Category
    reference: str = field()  # required here, though other groups have none

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (self.category,)

    @property
    def level_terms(self) -> dict[str, str]:
        return {level: f"{self.category.name}={level}" for level in self.category.levels}

    @property
    def terms(self) -> list[str]:
        return [term for level, term in self.level_terms.items() if level != self.reference]

    def columns(self, frame: pd.DataFrame) -> Iterator[Floats]:
        codes = self.category.read(frame[self.category.name])
        for code, level in enumerate(self.category.levels):
            if level != self.reference:
                yield (codes == code).astype(float)

    def contrast(self, term: str) -> str:
        return f"{term.removeprefix(f'{self.name}=')} vs {self.reference}"
