"""The file, and a flag for every choice of layout and cleaning, for any command that loads a cohort."""

import argparse
from dataclasses import fields, replace
from typing import Any

from swjm_core.analysis import Analysis, load_analysis
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.kinds import LAYOUTS, OUTCOMES, PARTS, Layout
from swjm_core.cohort.layouts.propose import propose
from swjm_core.cohort.load import assemble, follow, read_tables, with_mapping_note
from swjm_core.cohort.options import TIME_UNITS, Options
from swjm_core.cohort.screening import screen
from swjm_core.errors import InputError
from swjm_core.selection.settings import Settings
from swjm_core.tables.notes import Question
from swjm_core.tables.table import Table

HINTS = {
    "codes": "Give them like: --readmission COLUMN=CODE --death COLUMN=CODE,CODE",
    "day_first": "Add --day-first or --month-first.",
    "decimal": "Add --decimal . or --decimal ,",
    "follow_up": "Add --study-end DATE, --last-contact COLUMN or --window DAYS.",
    "layout": "Use --layout and the column flags that --help lists.",
}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Flags that are not given stay None, so that they override neither a proposal nor a settings file."""
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, gzip, xlsx, Parquet, SAS, SPSS, Stata or R file")
    parser.add_argument("--settings", metavar="FILE", help="saved analysis settings; other flags override them")
    _add_reading(parser.add_argument_group("reading the file").add_argument)
    about = "Proposed when not given. An outcome is a yes/no COLUMN, or COLUMN=CODE,CODE."
    _add_layout(parser.add_argument_group("layout and columns", about).add_argument)
    _add_cleaning(parser.add_argument_group("covariates and cleaning").add_argument)


def add_reading(add: Any) -> None:
    """A flag for each field of `Reading`."""
    add("--sheet", metavar="NAME", help="sheet of a workbook, or data frame of an R workspace (default: the largest)")
    add("--encoding", metavar="NAME", help="text encoding, if not UTF-8, UTF-16 or Windows-1252")
    add("--separator", metavar="MARK", type=lambda mark: {"tab": "\t", "\\t": "\t"}.get(mark, mark), help="or 'tab'")
    add("--header-row", type=int, metavar="N", help="the row that holds the column names")
    add("--decimal", metavar="MARK", help="decimal mark, a point or a comma")
    add("--day-first", action="store_true", default=None, help="03/04/2021 is 3 April")
    add("--month-first", dest="day_first", action="store_false", default=None, help="03/04/2021 is 4 March")
    add("--missing-mark", dest="missing_marks", action="append", metavar="TEXT", help="also means missing; repeatable")


def _add_reading(add: Any) -> None:
    add_reading(add)
    add("--patients", metavar="FILE", help="a second table, with a row for each patient")
    add("--patients-sheet", metavar="NAME", help="the sheet that holds it, in either file")
    add("--patients-id", metavar="COLUMN", help="its id column, if that has another name")


def _add_layout(add: Any) -> None:
    add("--layout", choices=list(LAYOUTS))
    for part, title in PARTS.items():
        kinds = [name for name, kind in LAYOUTS.items() if part in kind.parts()]
        where = "" if len(kinds) == len(LAYOUTS) else f" ({', '.join(kinds)})"
        add(_flag(part), metavar="OUTCOME" if part in OUTCOMES else "COLUMN", help=title.lower() + where)
    add("--study-end", metavar="DATE", help="follow-up ends on this date, like 2024-12-31 (admissions)")
    add("--window", type=float, metavar="DAYS", help="follow-up ends so long after the first discharge (admissions)")
    add("--time-unit", choices=TIME_UNITS)


def _add_cleaning(add: Any) -> None:
    columns = {"action": "extend", "nargs": "+", "metavar": "COLUMN"}
    add("--covariates", **columns, help="use exactly these (default: all that do not leak or identify)")
    add("--exclude", **columns, help="switch these off as well")
    add("--categorical", **columns, help="numbers to treat as categories")
    add("--numeric", **columns, help="columns with text in them to treat as numbers")
    add("--reference", action="append", nargs=2, metavar=("COLUMN", "LEVEL"), help="reference level; repeatable")
    add("--missing", choices=["fill", "drop"], help="fill missing covariates (default), or drop those patients")
    add("--rare-level", type=int, metavar="N", help="pool levels in fewer patients (default: 10; 0 never pools)")
    switch = argparse.BooleanOptionalAction
    add("--first-event-only", action=switch, help="only first readmissions were recorded (default: from the data)")


def saved_settings(args: argparse.Namespace) -> Settings | None:
    """The model's part of the `--settings` file, for the model's flags to override."""
    return load_analysis(args.settings).settings if args.settings else None


def cohort_from_options(args: argparse.Namespace) -> Cohort:
    try:
        return _cohort(args, load_analysis(args.settings) if args.settings else None)
    except Question as question:
        raise InputError(f"{question}\n{HINTS[question.option]}") from None


def _cohort(args: argparse.Namespace, saved: Analysis | None) -> Cohort:
    given = {part.name: value for part in fields(Options) if (value := getattr(args, part.name, None)) is not None}
    options = replace(saved.options if saved else Options(), **given)
    options = replace(options, references={**options.references, **dict(args.reference or ())})
    if saved:
        saved.require_patients(args.patients is not None)
    table = read_tables(args.file, args.patients, args.id or (saved.layout.id if saved else None), options)
    layout, proposed = _layout(args, table, saved)
    timeline = follow(with_mapping_note(table, layout) if proposed else table, layout)
    covariates = column_names(table, args.covariates) or (saved.covariates if saved else None)
    if args.exclude:
        known = replace(table, columns={**table.columns, **timeline.candidates})
        off = {known[name].name for name in column_names(known, args.exclude)}
        off |= set(screen(timeline)) if covariates is None else set()
        covariates = [name for name in covariates or timeline.candidates if known[name].name not in off]
    typed = {name: column_names(table, getattr(options, name)) for name in ("categorical", "numeric")}
    return assemble(timeline, covariates, replace(options, categorical=typed["categorical"], numeric=typed["numeric"]))


def _layout(args: argparse.Namespace, table: Table, saved: Analysis | None) -> tuple[Layout, bool]:
    """The layout, and whether any of it was proposed from names outside the swjm convention."""
    given = {part: value for part in (*PARTS, "study_end", "window") if (value := getattr(args, part)) is not None}
    given |= {part: _outcome(table, given[part]) for part in OUTCOMES if part in given}
    fitting = [name for name, kind in LAYOUTS.items() if set(given) <= {part.name for part in fields(kind)}]
    usual = type(saved.layout).__name__.lower() if saved else propose(table).kind
    kind = args.layout or (usual if usual in fitting or not fitting else fitting[0])
    if stray := set(given) - {part.name for part in fields(LAYOUTS[kind])}:
        raise InputError(f"The {kind} layout does not take {', '.join(map(_flag, sorted(stray)))}. Check --layout.")
    if saved and kind == usual:
        return replace(saved.layout, **given), False
    proposal = propose(table, kind)
    return proposal.layout(table, **given), not proposal.conventional and bool(set(proposal.parts) - set(given))


def _outcome(table: Table, text: str) -> Any:
    column, _, codes = text.rpartition("=")
    return text if table.find(text) or not column else (column, [code.strip() for code in codes.split(",") if code])


def column_names(table: Table, given: Any) -> list[str]:
    """Names may also be joined by commas, unless a column has that very name."""
    return [name.strip() for text in given or () for name in ([text] if table.find(text) else text.split(","))]


def _flag(part: str) -> str:
    return f"--{part.replace('_', '-')}"
