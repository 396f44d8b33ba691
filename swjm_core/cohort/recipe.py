"""How a hospital's tables become a cohort, as plain data. It holds no patient's values, so it can travel in a model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from swjm_core.cohort.kinds import LAYOUTS, Layout, Outcome
from swjm_core.cohort.options import Options
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.tables.options import names
from swjm_core.tables.spelling import label
from swjm_core.words import listed

TABLES = ("stays", "patients", "codes", "measurements", "dictionary")
STANDARDS = {"omop": "OMOP", "mimic3": "MIMIC-III", "mimic4": "MIMIC-IV", "synthea": "Synthea"}
SYSTEMS = ("icd9", "icd10", "both", "other")
KINDS = ("charlson", "elixhauser", "group", "list", "result")
LIMITS = ("min", "max", "above", "below")
# The parts that a column of each long table can play.
COLUMNS = {
    "codes": {
        "id": "Patient id",
        "code": "Code",
        "date": "Date or time",
        "stay": "Stay id",
        "version": "ICD version",
        "description": "Description",
        "concept": "Standard concept",
    },
    "measurements": {
        "id": "Patient id",
        "test": "Test",
        "value": "Result",
        "date": "Date or time",
        "unit": "Unit",
        "description": "Description",
        "recorded": "Exact time, where known",
        "concept": "Standard concept",
        "unit_concept": "Standard unit",
    },
    "dictionary": {"key": "Code or test", "name": "Its name"},
}
Condition = tuple[str, ...] | Mapping[str, float]  # the values that meet it, or some of LIMITS


@dataclass(frozen=True)
class Candidate:
    """A covariate that is made from a long table."""

    name: str
    kind: str  # one of KINDS
    key: str  # the condition, group, list or test, as its kind knows it
    unit: str = ""  # for a result: the units that count, in the form of `Options.units`

    def __post_init__(self) -> None:
        require_choice("A candidate's kind", self.kind, KINDS)


@dataclass(frozen=True)
class Recipe:
    """What is empty or None is proposed. A cohort carries its recipe with everything settled."""

    # Who is in the cohort
    index_codes: Sequence[str] = ()  # the index stay has one of these: "I50", or a range like "I20-I25"
    min_age: float | None = None
    max_age: float | None = None  # in completed years
    discharged_from: str | None = None
    discharged_until: str | None = None
    where: Mapping[str, Condition] = field(default_factory=dict)
    # What is made
    code_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lookback: float | None = None  # a result this old or older is missing, in the cohort's time unit
    existing_score: str | None = None  # a column to compare the model with, which is then no covariate
    readmission_codes: Sequence[str] = ()  # for a row per patient: the first of these after time 0 is the readmission
    # What the tables are
    standard: str | None = None  # a key of STANDARDS
    tables: Mapping[str, str | None] = field(default_factory=dict)  # a table's name for each of TABLES; None for none
    columns: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)  # by table and part, as in COLUMNS
    stay_id: str | None = None  # the column of the stays that codes refer to
    emergency: Outcome | None = None  # the rows of the stays that are emergency visits
    code_system: str | None = None  # one of SYSTEMS
    # Filled in by loading
    candidates: tuple[Candidate, ...] | None = None
    layout: Layout | None = None
    options: Options | None = None

    def __post_init__(self) -> None:
        for name in ("where", "code_lists", "tables", "columns"):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must be a mapping from names, not {getattr(self, name)!r}.")
        for name in ("min_age", "max_age", "lookback"):
            if getattr(self, name) is not None:
                require_number(name, getattr(self, name), 0)
                self._set(name, float(getattr(self, name)))
        for name in ("discharged_from", "discharged_until"):
            self._set(name, None if getattr(self, name) is None else str(getattr(self, name)))
        for name in ("index_codes", "readmission_codes"):
            self._set(name, names(name, getattr(self, name)))
        self._set("code_lists", {str(name): names(str(name), codes) for name, codes in self.code_lists.items()})
        self._set("where", {str(name): _condition(name, wanted) for name, wanted in self.where.items()})
        if isinstance(self.emergency, tuple | list):
            self._set("emergency", (str(self.emergency[0]), _values(self.emergency[1])))
        require_choice("standard", self.standard, (None, *STANDARDS))
        require_choice("code_system", self.code_system, (None, *SYSTEMS))
        for part in self.tables:
            require_choice("A table's part", part, TABLES)
        for table, columns in self.columns.items():
            for part in columns:
                require_choice(f"A column of the {table}", part, COLUMNS[require_choice("columns", table, COLUMNS)])

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def choices(self) -> dict[str, Any]:
        """The fields that are set, as plain data and without the layout and options."""
        bare, usual = asdict(replace(self, layout=None, options=None)), asdict(Recipe())
        return {name: value for name, value in bare.items() if value != usual[name]}

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        record = self.choices()
        if self.layout is not None:
            record["layout"] = {"kind": type(self.layout).__name__.lower(), **self.layout.given()}
        return record | ({} if self.options is None else {"options": asdict(self.options)})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        try:
            given = dict(record)
            if unknown := set(given) - set(RECIPE_FIELDS) - {"layout", "options"}:
                raise InputError(f"A recipe has no {listed(sorted(unknown))}. It has: {', '.join(RECIPE_FIELDS)}.")
            if "layout" in given:
                columns = dict(given["layout"])
                given["layout"] = LAYOUTS[require_choice("layout", columns.pop("kind"), LAYOUTS)](**columns)
            if "options" in given:
                given["options"] = Options(**given["options"])
            if given.get("candidates") is not None:
                given["candidates"] = tuple(Candidate(**one) for one in given["candidates"])
            return cls(**given)
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"The recipe is incomplete or damaged ({error}). Save it again.") from None


RECIPE_FIELDS = tuple(part.name for part in fields(Recipe) if part.name not in ("layout", "options"))


def _values(given: Any) -> tuple[str, ...]:
    return tuple(map(label, given if isinstance(given, list | tuple | set | range) else [given]))


def _condition(column: str, wanted: Any) -> Condition:
    if not isinstance(wanted, Mapping):
        return _values(wanted)
    for limit, number in wanted.items():
        require_number(f"The {require_choice('A limit', limit, LIMITS)} of '{column}'", number, -1e300)
    return {limit: float(number) for limit, number in wanted.items()}
