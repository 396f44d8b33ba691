"""The file, and a flag for every choice of layout and cleaning, for any command that loads a cohort."""

import argparse
import shlex
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import fields, replace
from typing import Any

from swjm_core.analysis import Analysis, load_analysis
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.hospital.arrangement import arrange, gather
from swjm_core.cohort.hospital.linking import link
from swjm_core.cohort.kinds import LAYOUT_FIELDS, LAYOUTS, OUTCOMES, PARTS, TRANSFERS, Layout
from swjm_core.cohort.load import assemble, follow, kind_for, main_table, usual_parts, with_proposed_layout
from swjm_core.cohort.options import TIME_UNITS, WILD_ANSWERS, Options
from swjm_core.cohort.problems import Answer, Check, Problems
from swjm_core.cohort.recipe import Recipe
from swjm_core.cohort.screening.screen import screen
from swjm_core.commands.progress import terminal_monitor
from swjm_core.commands.recipe_options import add_long_tables, add_recipe_options, recipe_from_options
from swjm_core.errors import InputError, write_file
from swjm_core.selection.settings import Settings
from swjm_core.tables.export import to_csv
from swjm_core.tables.notes import Question
from swjm_core.tables.table import Table

HINTS = {
    "codes": "Give them like: --readmission COLUMN=CODE --death COLUMN=CODE,CODE",
    "day_first": "Add --day-first or --month-first.",
    "decimal": "Add --decimal . or --decimal ,",
    "follow_up": "Add --study-end DATE, --last-contact COLUMN or --window DAYS.",
    "planned": "Add --planned COLUMN=VALUE,VALUE or --planned none.",
    "inpatient": "Add --inpatient COLUMN=VALUE,VALUE or --inpatient none.",
    "columns": "Add them like: --column measurements.test=COLUMN",
    "layout": "Use --layout and the column flags that --help lists.",
}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Flags that are not given stay None, so that they override neither a proposal nor a settings file."""
    parser.add_argument(
        "file", metavar="FILE", help="CSV, TSV, gzip, xlsx, Parquet, SAS, SPSS, Stata or R file; or a folder or zip"
    )
    parser.add_argument("--settings", metavar="FILE", help="saved analysis settings; other flags override them")
    _add_reading(parser.add_argument_group("reading the file").add_argument)
    about = "Proposed when not given. An outcome is a yes/no COLUMN, or COLUMN=CODE,CODE. 'none' means no column."
    _add_layout(parser.add_argument_group("layout and columns", about).add_argument)
    add_recipe_options(parser)
    _add_cleaning(parser.add_argument_group("covariates and cleaning").add_argument)
    _add_answers(parser.add_argument_group("answers, for when loading stops to ask").add_argument)


def add_reading(add: Any) -> None:
    """A flag for each field of `Reading`."""
    add("--sheet", metavar="NAME", help="of a workbook, or an R data frame (default: the largest visible one)")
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
    add_long_tables(add)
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
    add("--transfers", choices=TRANSFERS, help="an admission so soon after a discharge joins that stay (admissions)")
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
    add("--repeated-rows", choices=["once", "keep"], help="identical rows count once (default), or are all kept")
    add("--late-deaths", choices=["count", "ignore"], help="a death after the last contact counts (default), or not")


def _add_answers(add: Any) -> None:
    add("--problems", metavar="FILE", help="write every problem found to this CSV file, which names patients")
    add("--bad-rows", choices=["ask", "exclude"], help="exclude: leave out the patients who have a bad row")
    about = f"one of {', '.join(WILD_ANSWERS)}, for values far from all the others; or COLUMN=ANSWER, repeatable"
    add("--wild-values", dest="wild", action="append", metavar="ANSWER", help=about)
    about = "for a test in several units: TEST=UNIT, 'TEST=UNIT; OTHER x FACTOR' or TEST=none, repeatable; or commonest"
    add("--units", dest="unit_answers", action="append", metavar="ANSWER", help=about)
    add("--left-out", metavar="FILE", help="list the codes and results that were not used in this CSV file")
    checks = [check.value for check in Check]
    about = f"go on despite this check; repeatable. The checks are: {', '.join(checks)}"
    add("--accept", dest="accepted", action="append", choices=checks, metavar="CHECK", help=about)


def saved_settings(args: argparse.Namespace) -> Settings | None:
    """The model's part of the `--settings` file, for the model's flags to override."""
    return load_analysis(args.settings).settings if args.settings else None


def cohort_from_options(args: argparse.Namespace, recipe: Recipe | None = None) -> Cohort:
    """The flags change the recipe of any saved settings, or else this `recipe`."""
    try:
        cohort = _cohort(args, load_analysis(args.settings) if args.settings else None, recipe or Recipe())
    except Question as question:
        raise InputError(f"{question}\n{HINTS[question.option]}") from None
    except Problems as problems:
        if args.problems:
            write_file(args.problems, to_csv(problems.to_frame()))
        where = (
            f"Every row is listed in {args.problems}." if args.problems else "To list every row, add --problems FILE."
        )
        raise InputError(problems.explain(_as_flag) + (f"\n{where}" if len(problems.rows) else "")) from None
    if args.left_out and cohort.left_out is not None:
        write_file(args.left_out, to_csv(cohort.left_out))
    return cohort


def _as_flag(answer: Answer) -> str:
    value = answer.value
    if isinstance(value, dict):
        value = [f"{column}={choice}" for column, choice in value.items()]
    return f"add {_flag(answer.option)} {shlex.quote(value if isinstance(value, str) else value[0])}"


def _options(args: argparse.Namespace, saved: Analysis | None) -> Options:
    given = {part.name: value for part in fields(Options) if (value := getattr(args, part.name, None)) is not None}
    options = replace(saved.options if saved else Options(), **given)
    options = replace(options, references={**options.references, **dict(args.reference or ())})
    for option, answers in (("wild_values", args.wild), ("units", args.unit_answers)):
        for column, _, choice in (text.rpartition("=") for text in answers or ()):
            options = options.answered(Answer(option, {column: choice} if column else choice, ""))
    return replace(options, accept=[*options.accept, *(args.accepted or ())])


def _cohort(args: argparse.Namespace, saved: Analysis | None, recipe: Recipe) -> Cohort:
    options = _options(args, saved)
    if saved:
        saved.require_patients(args.patients is not None)
    recipe = recipe_from_options(args, saved.recipe if saved else recipe)
    apart = {part: getattr(args, part) for part in ("patients", "codes", "measurements")}
    tables = arrange(*gather(args.file, options, **apart), recipe)
    named = (saved.layout.given() if saved else {}) | {
        part: getattr(args, part) for part in ("id", "followup") if getattr(args, part)
    }
    table, layout = _layout(args, main_table(tables, named, recipe, options), saved, usual_parts(tables, recipe))
    with terminal_monitor() if tables.long else nullcontext() as monitor:
        timeline = follow(link(table, layout, options, tables, recipe, monitor), recipe, options)
    known = replace(table, columns={**table.columns, **timeline.candidates})
    covariates = column_names(known, args.covariates) or (saved.covariates if saved else None)
    if args.exclude:
        off = {known[name].name for name in column_names(known, args.exclude)}
        off |= set(screen(timeline)) if covariates is None else set()
        covariates = [name for name in covariates or timeline.candidates if known[name].name not in off]
    typed = {name: column_names(table, getattr(options, name)) for name in ("categorical", "numeric")}
    return assemble(timeline, covariates, replace(options, categorical=typed["categorical"], numeric=typed["numeric"]))


def _layout(
    args: argparse.Namespace, table: Table, saved: Analysis | None, known: Mapping[str, Any]
) -> tuple[Table, Layout]:
    """The layout, and the table with a note on any columns that were proposed."""
    given = {part: value for part in LAYOUT_FIELDS if (value := getattr(args, part)) is not None}
    given |= {part: _outcome(table, given[part]) for part in OUTCOMES if part in given}
    given |= {part: False for part in PARTS if given.get(part) == "none" and not table.find("none")}
    usual = type(saved.layout).__name__.lower() if saved else None
    kind = args.layout or (usual and kind_for(given, usual))
    if kind and (stray := set(given) - {part.name for part in fields(LAYOUTS[kind])}):
        raise InputError(f"The {kind} layout does not take {', '.join(map(_flag, sorted(stray)))}. Check --layout.")
    if saved and kind == usual:
        return table, replace(saved.layout, **given)
    return with_proposed_layout(table, kind, given, known)


def _outcome(table: Table, text: str) -> Any:
    column, _, codes = text.rpartition("=")
    return text if table.find(text) or not column else (column, [code.strip() for code in codes.split(",") if code])


def column_names(table: Table, given: Any) -> list[str]:
    """Names may also be joined by commas, unless a column has that very name."""
    return [name.strip() for text in given or () for name in ([text] if table.find(text) else text.split(","))]


def _flag(part: str) -> str:
    return f"--{part.replace('_', '-')}"
