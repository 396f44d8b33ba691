"""`swjm predict MODEL FILE`: rank a list of patients, or a hospital's recent discharges, by risk."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import pandas as pd

import swjm_core as sw
from swjm_core.commands.data_options import HINTS, add_reading, column_names
from swjm_core.commands.output import print_json
from swjm_core.commands.progress import terminal_monitor
from swjm_core.commands.recipe_options import add_long_tables
from swjm_core.display.frequencies import value_text
from swjm_core.display.model_card import CAVEATS, cohort_text, validation_text
from swjm_core.errors import InputError, require_number
from swjm_core.models.catalog import OUTCOMES
from swjm_core.tables.dates import show_date
from swjm_core.tables.export import to_csv
from swjm_core.tables.notes import Question
from swjm_core.tables.options import Reading
from swjm_core.tables.spelling import label
from swjm_core.ward import wording
from swjm_core.ward.choices import Choices, Scope
from swjm_core.ward.ranking import FLAGS, TITLES, Ranking, Standing, rank
from swjm_core.ward.roster import Roster
from swjm_core.ward.sources import read_roster
from swjm_core.ward.values import Values, read_values
from swjm_core.words import wrapped


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved by the dashboard or by `swjm fit --save`")
    about = "a table with a row for each patient, rows like those the model was fitted to, or an export's folder or zip"
    add("file", metavar="FILE", help=about)
    about = "the horizon, in the model's time unit (default: 30 days with --calls or dated stays, or else 1 year)"
    add("--at", type=float, metavar="TIME", help=about)
    add("--by", choices=OUTCOMES, help="the risk to rank by (default: readmission)")
    add("--calls", type=int, metavar="N", help="mark the first N to phone, and say what that caught in validation")
    add("--top", type=int, metavar="N", help="give only the first N patients")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--csv", action="store_true", help="print CSV, with notes on standard error")
    form("--json", action="store_true", help="print JSON")
    _add_columns(parser.add_argument_group("columns and values").add_argument)
    _add_export(parser.add_argument_group("a hospital's export").add_argument)
    add_reading(parser.add_argument_group("reading the file").add_argument)


def _add_columns(add: Any) -> None:
    add("--id", metavar="COLUMN", help="the column that names each patient (default: one named like an id)")
    about = "show these as written, or 'none' (default: any name, number, ward, bed and phone)"
    add("--carry", action="extend", nargs="+", metavar="COLUMN", help=about)
    about = "the column that holds a variable, or 'none'; repeatable"
    add("--column", action="append", nargs=2, metavar=("VARIABLE", "COLUMN"), help=about)
    about = "what a cell means, or 'unknown'; repeatable"
    add("--value", action="append", nargs=3, metavar=("VARIABLE", "CELL", "MEANING"), help=about)
    add("--no-history", action="store_true", help="take each row as a patient going home for the first time")


def _add_export(add: Any) -> None:
    add("--patients", metavar="FILE", help="a second table, with a row for each patient")
    add_long_tables(add)
    add("--as-of", metavar="DATE", help="the date of the list, like 2024-12-31 (default: the last date of the stays)")
    add("--since", metavar="DATE", help="list those who went home from this date (default: the last 30 days)")
    add("--until", metavar="DATE", help="and until this one (default: the date of the list)")
    add("--everyone", action="store_true", help="also rank those whom the rules of the model's cohort leave out")


def run(args: argparse.Namespace) -> None:
    if args.top is not None:
        require_number("--top", args.top, 1, whole=True)
    estimate = sw.load_model(args.model)
    roster = _roster(estimate, args)
    choices = _choices(args, roster)
    values = read_values(estimate, roster.table, choices)
    ranking = rank(estimate, roster, values, choices).with_calls(choices.calls)
    table = ranking.table.iloc[: args.top]
    summary = [wording.who_text(roster, ranking), wording.start_text(roster)]
    summary += filter(None, [wording.calls_text(estimate, roster, ranking)])
    notes = [*ranking.notes, *_repairs(values), validation_text(estimate, ranking.time, roster.readmitted), *CAVEATS]
    if args.json:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        dated = {"as_of": show_date(roster.period.as_of)} if roster.period else {}
        about = {"time": ranking.time, "time_unit": estimate.time_unit, "ranked_by": ranking.by, **dated}
        print_json(about | {"summary": summary, "patients": rows, "notes": notes})
    elif args.csv:
        sys.stdout.buffer.write(to_csv(wording.to_file(estimate, roster, table, ranking.time)))
        print(*wrapped([*summary, *notes], "Note: "), sep="\n", file=sys.stderr)
    else:
        heading = f"Risks {wording.horizon_text(estimate, roster, ranking)}, the highest risk of {ranking.by} first."
        print(cohort_text(estimate), *wrapped([heading, *summary]), "", *_lines(ranking, table), "", sep="\n")
        print(*wrapped(notes, "Note: "), sep="\n")


def _roster(estimate: sw.Estimate, args: argparse.Namespace) -> Roster:
    reading = {part.name: value for part in fields(Reading) if (value := getattr(args, part.name)) is not None}
    scope = Scope(reading, args.id, not args.no_history, args.as_of, args.since, args.until)
    apart = {"patients": args.patients, "codes": args.codes, "measurements": args.measurements}
    try:
        with terminal_monitor() as monitor:
            return read_roster(estimate, args.file, scope, monitor, **apart)
    except Question as question:
        raise InputError(f"{question}\n{HINTS.get(question.option, '')}".strip()) from None


def _choices(args: argparse.Namespace, roster: Roster) -> Choices:
    def column(name: str) -> str | None:
        return None if name == "none" and not roster.table.find(name) else name

    meanings: dict[str, dict[str, str]] = {}
    for variable, cell, meaning in args.value or ():
        meanings.setdefault(variable, {})[cell] = meaning
    columns = {variable: column(name) for variable, name in args.column or ()}
    carry = args.carry and tuple(filter(None, map(column, column_names(roster.own_row, args.carry))))
    return Choices(columns, meanings, carry, args.at, args.by, args.calls, args.everyone)


def _repairs(values: Values) -> Iterable[str]:
    if values.absent:
        yield "To say which column holds a variable, add --column VARIABLE COLUMN."
    if values.question:
        yield f"{values.question} {HINTS[values.question.option]}"
    if any(own.unreadable.any() for own in values.cells.values()):
        yield "To say what a cell means, add --value VARIABLE CELL MEANING."


def _lines(ranking: Ranking, table: pd.DataFrame) -> list[str]:
    """Who each patient is, the risks and their drivers, with any flags on lines below and a line at the cut."""
    who = ["rank", "patient", "row", *ranking.carried, "status", "discharged"]
    shown = table.filter([*who, "readmission_risk", "death_risk", *ranking.scores, f"{ranking.by}_drivers"])
    columns = [[TITLES.get(name, name), *texts] for name, cells in shown.items() if any(texts := _texts(name, cells))]
    widths = [max(map(len, cells)) for cells in columns]
    rows = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    lines, standing = rows[:1], ranking.standing
    called = table["call"].tolist() if "call" in table else [False] * len(table)
    for k, (row, flags) in enumerate(zip(rows[1:], table[FLAGS].to_dict("records"), strict=True)):
        if standing[k] != (standing[k - 1] if k else Standing.RANKED):
            lines.append(f"--- {wording.HEADINGS[standing[k]]} ---")
        elif k and called[k - 1] and not called[k]:
            lines.append("--- Phone those above this line ---")
        lines += [row, *(f"      {TITLES[kind]}: {text}" for kind, text in flags.items() if text)]
    return lines


def _texts(name: str, cells: pd.Series) -> list[str]:
    if name in ("readmission_risk", "death_risk"):
        return ["" if pd.isna(risk) else value_text(name, risk) for risk in cells]
    return ["" if pd.isna(cell) else " ".join(label(cell).split()) for cell in cells.astype(object)]
