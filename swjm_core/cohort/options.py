"""The choices of cleaning. Each has a safe default, or is asked for when the file needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.tables.options import Reading, names

TIME_UNITS = ("hours", "days", "weeks", "months", "years")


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

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("categorical", "numeric"):
            object.__setattr__(self, option, names(option, getattr(self, option)))
        if not isinstance(self.references, Mapping):
            raise InputError("references must map each column to its reference level, as in {'ward': 'North'}.")
        require_choice("time_unit", self.time_unit, (None, *TIME_UNITS))
        require_choice("missing", self.missing, ("fill", "drop"))
        require_choice("first_event_only", self.first_event_only, (None, True, False))
        require_number("rare_level", self.rare_level, 0, whole=True)
