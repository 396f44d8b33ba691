"""Everything that decides a fit except the data, as a small file and as Python. It holds no patient's values."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swjm_core.cohort.kinds import LAYOUTS, Layout
from swjm_core.cohort.load import load_cohort
from swjm_core.cohort.options import AS_GIVEN, Options
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError, require_choice
from swjm_core.selection.settings import Settings
from swjm_core.tables.options import names
from swjm_core.words import listed

if TYPE_CHECKING:
    from swjm_core.cohort.cohort import Cohort
    from swjm_core.monitor import Monitor
    from swjm_core.prediction.fit import Fit
    from swjm_core.tables.table import Source

FORMAT, VERSION = "swjm-analysis", 2
MAX_BYTES = 2_000_000


@dataclass(frozen=True)
class Analysis:
    layout: Layout
    covariates: tuple[str, ...] | None = None  # None leaves them to be proposed
    options: Options = field(default_factory=Options)
    settings: Settings = field(default_factory=Settings)
    patient_file: bool = False  # a second file, of patients, goes with the data
    recipe: Recipe = field(default_factory=Recipe)  # the other tables, who is in the cohort, and what is made

    def cohort(self, source: Any, patients: Source | None = None, **long_tables: Source) -> Cohort:
        """`long_tables` are `codes` and `measurements`, where `source` does not hold them."""
        self.require_patients(patients is not None)
        choices: dict[str, Any] = asdict(self.options) | self.recipe.choices() | long_tables
        return load_cohort(source, self.layout, self.covariates, patients=patients, **choices)

    def fit(
        self, source: Any, patients: Source | None = None, monitor: Monitor | None = None, **long_tables: Source
    ) -> Fit:
        from swjm_core.fitting import cv_stagewise

        return cv_stagewise(self.cohort(source, patients, **long_tables), monitor=monitor, **asdict(self.settings))

    def require_patients(self, given: bool) -> None:
        if self.patient_file and not given:
            raise InputError("These settings were made with a second table, of patients. Add that table too.")

    def to_json(self) -> str:
        """Every choice is written out, so that a later change of default cannot change the fit."""
        record = {
            "format": FORMAT,
            "version": VERSION,
            "layout": type(self.layout).__name__.lower(),
            "columns": self.layout.given(),
            "patient_file": self.patient_file,
            "recipe": self.recipe.choices(),
            "covariates": self.covariates,
            "data": asdict(self.options),
            "model": asdict(self.settings),
        }
        return json.dumps(record, indent=2, ensure_ascii=False, default=lambda number: number.item()) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    def to_python(self, file: str | list[str], patients: str = "patients.csv") -> str:
        """A script that makes the same fit from the data in `file`."""
        loading: dict[str, Any] = {"covariates": None if self.covariates is None else list(self.covariates)}
        loading |= ({"patients": patients} if self.patient_file else {}) | _changed(self.options)
        loading |= replace(self.recipe, candidates=None).choices()  # the same tables give the same candidates
        shown = {name: getattr(self.settings, name) for name in ("model", "penalty", "folds", "seed")}
        return "\n".join(
            [
                "import swjm_core as sw\n",
                _call(f"layout = sw.{type(self.layout).__name__}", [], self.layout.given()),
                _call("cohort = sw.load_cohort", [repr(file), "layout"], loading),
                _call("fit = sw.cv_stagewise", ["cohort"], shown | _changed(self.settings)),
                "print(fit.summary())\n",
            ]
        )


def load_analysis(source: str | os.PathLike[str] | bytes) -> Analysis:
    """Open a settings file, from its path or its contents."""
    record = _record(source)
    try:
        record = _from_version_1(record) if record["version"] == 1 else record
        layout = LAYOUTS[require_choice("layout", record["layout"], LAYOUTS)]
        covariates = record.get("covariates")
        return Analysis(
            _build(layout, record["columns"]),
            None if covariates is None else names("covariates", covariates),
            _build(Options, record.get("data", {})),
            _build(Settings, record.get("model", {})),
            bool(record.get("patient_file")),
            Recipe.from_dict(record.get("recipe", {})),
        )
    except InputError as error:
        raise InputError(f"In the settings file: {error}") from None
    except (KeyError, TypeError) as error:
        raise InputError(f"The settings file is incomplete or damaged ({error}). Save it again.") from None


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 asked nothing about the result, and did only what it was told. Each of those habits is now a choice."""
    columns = record["columns"]
    if record["layout"] == "admissions":
        columns = {"planned": False, "inpatient": False} | columns
    data = AS_GIVEN | {"late_deaths": "ignore"} | record.get("data", {})
    model = {"shapes": "straight", "impute": False, "frailty_power": 1.0} | record.get("model", {})
    recipe = {"tables": {"codes": None, "measurements": None}}
    return record | {"columns": columns, "data": data, "model": model, "recipe": recipe}


def _record(source: Any) -> dict[str, Any]:
    try:
        if not isinstance(source, bytes):
            with open(source, "rb") as file:
                source = file.read(MAX_BYTES + 1)
        record = json.loads(source) if len(source) <= MAX_BYTES else None
    except OSError as error:
        raise InputError(f"Cannot open '{source}': {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The settings file is not valid JSON: {error}. Save it again from the Data page.") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError("This is not an analysis settings file. Save one from the Data page.")
    if (version := record.get("version")) not in range(1, VERSION + 1):
        raise InputError(
            f"The settings file has version {version}, and this release reads up to version {VERSION}. Upgrade swjm."
            if isinstance(version, int) and version > VERSION
            else f"The settings file's version must be a whole number like 1, not {version!r}. Correct it."
        )
    return record


def _build(kind: Any, given: Any) -> Any:
    known = [part.name for part in fields(kind)]
    if unknown := set(given) - set(known):
        raise InputError(f"there is no setting {listed(sorted(unknown))}. Use: {', '.join(known)}.")
    return kind(**given)


def _changed(choices: Any) -> dict[str, Any]:
    usual = asdict(type(choices)())
    return {name: value for name, value in asdict(choices).items() if value != usual[name]}


def _call(head: str, positional: list[str], keywords: dict[str, Any]) -> str:
    parts = [*positional, *(f"{name}={value!r}" for name, value in keywords.items() if value is not None)]
    line = f"{head}({', '.join(parts)})"
    return line if len(line) <= 100 else f"{head}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
