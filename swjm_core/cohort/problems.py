"""What stops loading until the user has looked: bad rows and doubtful results, each with the answers it can take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints, distinct
from swjm_core.errors import InputError


class Check(StrEnum):
    """Something that is usually a mistake, but that the user may `accept`."""

    SHARED_CODE = "shared_code"
    REPEATED_DEATHS = "repeated_deaths"
    UNDATED_DEATHS = "undated_deaths"
    STAYS_AFTER_DEATH = "stays_after_death"
    LONG_STAYS = "long_stays"
    LONG_FOLLOW_UP = "long_follow_up"
    LOSSES = "losses"
    NO_READMISSIONS = "no_readmissions"
    NO_SURVIVORS = "no_survivors"
    ENDS_AT_READMISSION = "ends_at_readmission"
    NO_DEATHS_AT_HOME = "no_deaths_at_home"


ACCEPTING = {
    Check.SHARED_CODE: "count that code as both outcomes",
    Check.REPEATED_DEATHS: "keep only the last of each patient's deaths",
    Check.UNDATED_DEATHS: "count as alive those whose death has no date",
    Check.STAYS_AFTER_DEATH: "trust the deaths and leave out those stays",
    Check.LONG_STAYS: "keep the long stays",
    Check.LONG_FOLLOW_UP: "keep the long follow-up",
    Check.LOSSES: "go on with what is left",
    Check.NO_READMISSIONS: "go on with no readmissions",
    Check.NO_SURVIVORS: "go on with no survivors",
    Check.ENDS_AT_READMISSION: "go on with follow-up that ends at a readmission",
    Check.NO_DEATHS_AT_HOME: "go on without deaths outside hospital",
}
LISTING = ["table", "row", "patient", "problem", "repair"]


class Answer(NamedTuple):
    """A value of one of the `Options` that settles a finding."""

    option: str
    value: Any
    effect: str  # completes "To ..."

    @classmethod
    def accepting(cls, check: Check) -> "Answer":
        return cls("accept", [check.value], ACCEPTING[check])


@dataclass(frozen=True, eq=False)
class Finding:
    """One kind of thing that is wrong."""

    text: str  # the rule, the first few rows and the repair
    rows: Ints  # all the rows concerned, by their numbers in the main table
    listing: Callable[[], pd.DataFrame]  # a line for each, with the columns of LISTING
    answers: tuple[Answer, ...] = ()


def _as_keyword(answer: Answer) -> str:
    return f"give {answer.option}={answer.value!r}"


class Problems(InputError):
    """Everything that was found wrong, at once. `answers` are the ways to go on without mending the file."""

    def __init__(self, findings: Sequence[Finding], *for_all: Answer) -> None:
        self.findings = tuple(findings)
        answers = [*(answer for finding in findings for answer in finding.answers), *for_all]
        self.answers = tuple({answer.effect: answer for answer in answers}.values())
        self.rows = distinct(np.concatenate([finding.rows for finding in findings]))
        super().__init__(self.explain(_as_keyword))

    def explain(self, spell: Callable[[Answer], str]) -> str:
        """The findings, and then each answer as `spell` says to give it."""
        ways = [f"To {answer.effect}, {spell(answer)}." for answer in self.answers]
        return "\n".join([*(finding.text for finding in self.findings), *ways])

    def to_frame(self) -> pd.DataFrame:
        """A line for each problem on each row."""
        lines = pd.concat([finding.listing() for finding in self.findings]).drop_duplicates()
        return lines.sort_values(["table", "row"], kind="stable", ignore_index=True)


class BadRows(Problems):
    """Problems that lie in single rows, so that the other patients could be analysed without them."""
