"""An export's tables, each in its part."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from swjm_core.cohort.guess.patient_id import guess_join
from swjm_core.cohort.hospital.export import Export, RawTable, for_other_tables, open_export, raw_table
from swjm_core.cohort.hospital.proposal import propose_tables
from swjm_core.cohort.hospital.standards import KNOWN, find, last_day, recognise
from swjm_core.cohort.join import join_patients
from swjm_core.cohort.options import Options
from swjm_core.cohort.recipe import STANDARDS, TABLES, Recipe
from swjm_core.errors import InputError
from swjm_core.tables.notes import Note
from swjm_core.tables.options import Reading
from swjm_core.tables.table import Table
from swjm_core.words import listed

LONG = ("codes", "measurements")


@dataclass(frozen=True, eq=False)
class Arrangement:
    main: Table  # the stays, or a table in another layout
    patients: Table | None = None
    long: Mapping[str, RawTable] = field(default_factory=dict)  # codes, measurements and their dictionary
    standard: str | None = None
    names: Mapping[str, str | None] = field(default_factory=dict)  # by part, where there was a choice of tables
    layout: Mapping[str, Any] = field(default_factory=dict)  # the fields of Admissions that a standard settles

    @property
    def is_hospital(self) -> bool:
        return bool(self.standard or self.long)

    def table(self, id_column: str | None, options: Options) -> Table:
        """The main table, joined to the patient table if there is one."""
        if self.patients is None:
            return self.main
        id_column = id_column or self.layout.get("id")
        theirs = options.patients_id or (KNOWN[self.standard].patients_id if self.standard else None)
        if not (pair := guess_join(self.main, self.patients, id_column, theirs)):
            if id_column is None:
                raise InputError(
                    "No column of the patient table matches one of the main table. "
                    "Say which holds the patient id in each."
                )
            pair = id_column, id_column
        return join_patients(self.main, pair[0], self.patients, pair[1])


def gather(source: Any, options: Options, **apart: Any) -> tuple[Export, dict[str, RawTable]]:
    """The tables in `source`, and those that were given `apart` from it, by their parts."""
    others, reading = for_other_tables(options), Reading(**options.reading())
    sheets = {"patients": replace(others, sheet=options.patients_sheet)}
    given = {part: raw_table(one, sheets.get(part, others), part) for part, one in apart.items() if one is not None}
    if options.patients_sheet is None or "patients" in given or isinstance(source, Mapping | list | tuple):
        return open_export(source, reading), given
    book = raw_table(source, reading, "table")
    return {book.name: book}, given | {"patients": replace(book, reading=sheets["patients"])}


def arrange(export: Export, apart: Mapping[str, RawTable], recipe: Recipe) -> Arrangement:
    first = next(iter(export.values()))
    if len(export) == 1:
        return _checked(_from_parts({"stays": first, **apart}), recipe)
    standard = recipe.standard or (None if recipe.tables else recognise(export))
    # Files are often named for the day of their export, so a table that has gone is looked for afresh.
    names = {part: name for part, name in recipe.tables.items() if name is None or name in export}
    if standard:
        found = {part: find(export, ending) for part, ending in KNOWN[standard].tables.items()}
        names = {part: table.name for part, table in found.items() if table} | names
    else:
        names = propose_tables(export, dict.fromkeys(apart) | names)
    one_workbook = all(table.source is first.source for table in export.values())
    if one_workbook and not (standard or recipe.tables.get("stays") or any(map(names.get, LONG))):
        return _checked(
            _from_parts({"stays": replace(first, reading=replace(first.reading, sheet=None)), **apart}), recipe
        )
    parts = {part: export[name] for part, name in names.items() if name} | dict(apart)
    if absent := [part for part in ("stays", "patients")[: 2 if standard else 1] if part not in parts]:
        raise InputError(f"None of the tables {listed(export, 12)} is the {absent[0]}. Add that table, or name it.")
    tables = _from_parts(parts)
    if standard:
        tables = _to_standard(tables, standard, export)
    used = ", ".join(f"{part} '{names[part]}'" for part in TABLES if names.get(part))
    text = f"Read as {STANDARDS[standard]}: {used}." if standard else f"Tables: {used}."
    if not standard and (unused := [name for name in export if name not in names.values()]):
        text += f" Not used: {listed(unused)}."
    main = replace(tables.main, notes=(Note(text), *tables.main.notes))
    return _checked(replace(tables, main=main, names={p: n for p, n in names.items() if p not in apart}), recipe)


def _from_parts(parts: Mapping[str, RawTable]) -> Arrangement:
    long = {part: parts[part] for part in (*LONG, "dictionary") if part in parts}
    return Arrangement(parts["stays"].whole, parts["patients"].whole if "patients" in parts else None, long)


def _to_standard(tables: Arrangement, name: str, export: Export) -> Arrangement:
    standard = KNOWN[name]
    assert tables.patients is not None
    main, patients = standard.complete(tables.main, tables.patients, export)
    layout = dict(standard.layout)
    if "last_contact" in layout and patients[layout["last_contact"]].missing.all():
        del layout["last_contact"]
    if not {"last_contact", "window"} & set(layout):
        layout["study_end"] = last_day(main, layout["admitted"])
    return replace(tables, main=main, patients=patients, standard=name, layout=layout)


def _checked(tables: Arrangement, recipe: Recipe) -> Arrangement:
    """A recipe that was settled with a long table cannot do without it."""
    for part in LONG:
        if part in recipe.columns and part not in tables.long and recipe.tables.get(part, part) is not None:
            raise InputError(f"These choices were made with a table of {part}, and none was found. Add that table.")
    return tables
