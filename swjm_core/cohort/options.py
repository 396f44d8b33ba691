"""The choices of cleaning. Each has a safe default, or is asked for when the file needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from swjm_core.cohort.problems import Answer, Check
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.tables.options import Reading, names
from swjm_core.tables.spelling import fold

PER_YEAR = {"hours": 365.25 * 24, "days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
TIME_UNITS = tuple(PER_YEAR)
WILD_ANSWERS = ("ask", "missing", "keep")


@dataclass(frozen=True)
class Options(Reading):
    """Reading, and then how a table becomes a cohort."""

    patients_sheet: str | None = None  # the sheet that holds the patient table
    patients_id: str | None = None  # its id column, where that has another name
    time_unit: str | None = None
    categorical: Sequence[str] = ()  # columns of numbers to treat as categories
    numeric: Sequence[str] = ()  # columns with text in them to treat as numbers
    references: Mapping[str, str] = field(default_factory=dict)
    missing: str = "fill"  # or "drop" the patients who still lack a covariate after carrying values forward
    rare_level: int = 10  # levels in fewer patients than this, and under 5% of them, are pooled
    first_event_only: bool | None = None
    repeated_rows: str = "once"  # or "keep" every one of several identical rows
    late_deaths: str = "count"  # or "ignore" a death that comes after the last contact
    bad_rows: str = "ask"  # or "exclude" the patients who have one
    wild_values: str | Mapping[str, str] = "ask"  # one of WILD_ANSWERS, for all columns or by column
    units: str | Mapping[str, str] = "ask"  # for tests with several: "commonest", or by test those that count
    accept: Sequence[str] = ()  # each a `Check` that the user has looked into

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("categorical", "numeric", "accept"):
            object.__setattr__(self, option, names(option, getattr(self, option)))
        if not isinstance(self.references, Mapping):
            raise InputError("references must map each column to its reference level, as in {'ward': 'North'}.")
        require_choice("time_unit", self.time_unit, (None, *TIME_UNITS))
        require_choice("missing", self.missing, ("fill", "drop"))
        require_choice("first_event_only", self.first_event_only, (None, True, False))
        require_number("rare_level", self.rare_level, 0, whole=True)
        require_choice("repeated_rows", self.repeated_rows, ("once", "keep"))
        require_choice("late_deaths", self.late_deaths, ("count", "ignore"))
        require_choice("bad_rows", self.bad_rows, ("ask", "exclude"))
        for answer in self.wild_values.values() if isinstance(self.wild_values, Mapping) else [self.wild_values]:
            require_choice("wild_values", answer, WILD_ANSWERS)
        if isinstance(self.units, Mapping):
            object.__setattr__(self, "units", {str(test): str(units) for test, units in self.units.items()})
        else:
            require_choice("units", self.units, ("ask", "commonest"))
        for check in self.accept:
            require_choice("accept", check, [known.value for known in Check])

    def wild_answer(self, column: str) -> str:
        if isinstance(self.wild_values, str):
            return self.wild_values
        return next((answer for name, answer in self.wild_values.items() if fold(name) == fold(column)), "ask")

    def unit_answer(self, test: str) -> str | None:
        if isinstance(self.units, str):
            return None if self.units == "ask" else self.units
        return next((units for name, units in self.units.items() if fold(name) == fold(test)), None)

    def answered(self, answer: Answer) -> Self:
        """These options with one more answer, which adds to any earlier ones of its kind."""
        earlier, value = getattr(self, answer.option), answer.value
        if isinstance(value, list):
            value = list(dict.fromkeys([*earlier, *value]))
        elif isinstance(value, Mapping) and isinstance(earlier, Mapping):
            value = {**earlier, **value}
        return replace(self, **{answer.option: value})

    def for_follow_up(self) -> "Options":
        """Only the choices that bear on patients' follow-up, which is settled before any covariate."""
        kept = ("time_unit", "first_event_only", "repeated_rows", "late_deaths", "bad_rows", "accept")
        return Options(**{name: getattr(self, name) for name in kept})


# For rows that are known to be right, such as simulated ones.
AS_GIVEN: dict[str, Any] = {"accept": tuple(Check), "wild_values": "keep", "repeated_rows": "keep"}
