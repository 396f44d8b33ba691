"""The four shapes that a table may have, and which column plays which part in each."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Literal

from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.tables.spelling import label

Outcome = str | tuple[str, Sequence[Any]]  # a yes/no column, or a column and the codes that mean yes
OUTCOMES = ("readmission", "death", "death_only", "died", "planned", "inpatient")
STAY_KINDS = ("planned", "inpatient")  # parts that are looked for unless they are False
TRANSFERS = ("same day", "next day")
PARTS = {
    "id": "Patient id",
    "start": "Start of the interval",
    "stop": "End of the interval",
    "time": "Time of the event",
    "readmission_time": "Time to first readmission",
    "followup": "Time to death or end of follow-up",
    "readmission": "Readmission",
    "death": "Death",
    "death_only": "At risk of death only",
    "admitted": "Date of admission",
    "discharged": "Date of discharge",
    "death_date": "Date of death",
    "died": "Died in this stay",
    "birth_date": "Date of birth",
    "planned": "Planned stay",
    "inpatient": "Inpatient stay",
    "last_contact": "Date of last contact",
    "hospital": "Hospital",
}


@dataclass(frozen=True)
class _Layout:
    description: ClassVar[str]

    def __post_init__(self) -> None:
        for part in self.parts():
            value = getattr(self, part)
            if value is None and part in self.required():
                raise InputError(f"Choose a column for '{PARTS[part]}'.")
            if isinstance(value, tuple | list):
                if part not in OUTCOMES or len(value) != 2:
                    raise InputError(f"Give '{part}' as a column name{' or (column, codes)' * (part in OUTCOMES)}.")
                several = isinstance(value[1], Iterable) and not isinstance(value[1], str)
                codes = [label(code) for code in (value[1] if several else [value[1]])]
                object.__setattr__(self, part, (str(value[0]), tuple(codes)))
            elif value is False and part not in self.required():
                object.__setattr__(self, part, False if part in STAY_KINDS else None)
            elif value is not None:
                object.__setattr__(self, part, str(value))

    @classmethod
    def parts(cls) -> list[str]:
        """The fields that name a column."""
        return [part.name for part in fields(cls) if part.name in PARTS]

    @classmethod
    def required(cls) -> list[str]:
        return [part.name for part in fields(cls) if part.default is MISSING]

    def columns(self) -> list[str]:
        return [column_of(value) for value in self.named().values()]

    def named(self) -> dict[str, Outcome]:
        """The parts that have a column."""
        return {part: value for part in self.parts() if (value := getattr(self, part))}

    def descriptive(self) -> list[str]:
        """Its columns that may be covariates as well: the type and place of a stay, and where the patient went."""
        parts = self.named().items()
        return [
            column_of(value)
            for part, value in parts
            if part in ("planned", "hospital") or (part == "died" and isinstance(value, tuple))
        ]

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {part.name: value for part in fields(self) if (value := getattr(self, part.name)) != part.default}


@dataclass(frozen=True)
class Intervals(_Layout):
    description = "A row for each stretch of follow-up, with its start, its end and what happened at the end."

    id: str
    start: str
    stop: str
    readmission: Outcome
    death: Outcome
    death_only: Outcome | None = None  # rows, such as time in hospital, on which a readmission cannot happen


@dataclass(frozen=True)
class Events(_Layout):
    description = "A row for each readmission, and one for death or the end of follow-up, with its time."

    id: str
    time: str
    readmission: Outcome
    death: Outcome


@dataclass(frozen=True)
class Patients(_Layout):
    description = "A row for each patient, with the time to a first readmission and to death or the end of follow-up."

    id: str
    readmission_time: str
    readmission: Outcome
    followup: str
    death: Outcome


@dataclass(frozen=True)
class Admissions(_Layout):
    description = "A row for each hospital stay, with its dates. Birth and death dates may be in a patient table."

    id: str
    admitted: str
    discharged: str
    death_date: str | None = None
    died: Outcome | None = None  # died in this stay
    birth_date: str | None = None  # gives the covariate "age"
    planned: Outcome | Literal[False] | None = None  # stays that are no readmissions; None looks for a column
    last_contact: str | None = None  # follow-up ends at the earliest of this and the next two
    study_end: str | None = None  # a date
    window: float | None = None  # days after the first discharge
    inpatient: Outcome | Literal[False] | None = None  # the rows that are stays; None looks for a column
    hospital: str | None = None  # an admission to another one on the day after a discharge is a transfer
    transfers: str | None = None  # or say that every admission on the "same day", or also the "next day", is one

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("transfers", self.transfers, (None, *TRANSFERS))
        if self.study_end is not None:
            object.__setattr__(self, "study_end", str(self.study_end))
        if self.window is not None:
            require_number("window", self.window, 0.001, 100_000)
            object.__setattr__(self, "window", float(self.window))


LAYOUT_FIELDS = (*PARTS, "study_end", "window", "transfers")
Layout = Intervals | Events | Patients | Admissions
LAYOUTS: dict[str, Any] = {kind.__name__.lower(): kind for kind in (Intervals, Events, Patients, Admissions)}


def column_of(outcome: Outcome) -> str:
    return outcome if isinstance(outcome, str) else outcome[0]
