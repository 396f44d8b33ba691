"""`swjm predict MODEL FILE`: rank a list of patients by risk."""

import argparse
import sys
from dataclasses import fields

import pandas as pd

import swjm_core as sw
from swjm_core.commands.data_options import HINTS, add_reading
from swjm_core.commands.output import print_json
from swjm_core.display.forecast import recorded_outcomes
from swjm_core.display.horizons import duration_text, horizons_ahead, period_text, usual_horizon
from swjm_core.display.model_card import CAVEATS, cohort_text, validation_text
from swjm_core.display.ranking import TITLES, rank_patients, read_patients, readable
from swjm_core.errors import InputError, require_number
from swjm_core.models.catalog import OUTCOMES
from swjm_core.tables.export import to_csv
from swjm_core.tables.notes import Question
from swjm_core.tables.options import Reading
from swjm_core.words import wrapped


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved by the dashboard or by `swjm fit --save`")
    add(
        "file",
        metavar="FILE",
        help="a table with a row for each patient and a column for each of the model's variables",
    )
    add("--at", type=float, metavar="TIME", help="the horizon, in the model's time unit (default: 1 year if it can)")
    add("--by", choices=OUTCOMES, help="the risk to rank by (default: readmission)")
    add("--id", metavar="COLUMN", help="the column that names each patient (default: one named like an id)")
    add("--top", type=int, metavar="N", help="give only the first N patients")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--csv", action="store_true", help="print CSV, with notes on standard error")
    form("--json", action="store_true", help="print JSON")
    add_reading(parser.add_argument_group("reading the file").add_argument)


def run(args: argparse.Namespace) -> None:
    if args.top is not None:
        require_number("--top", args.top, 1, whole=True)
    estimate = sw.load_model(args.model)
    reading = {part.name: value for part in fields(Reading) if (value := getattr(args, part.name)) is not None}
    try:
        patients = read_patients(estimate, sw.read_table(args.file, **reading), args.id)
    except Question as question:
        raise InputError(f"{question}\n{HINTS[question.option]}") from None
    horizons, unit = horizons_ahead(estimate), estimate.time_unit
    time, by = usual_horizon(horizons) if args.at is None else args.at, args.by or recorded_outcomes(estimate)[0]
    table, notes = rank_patients(estimate, patients, time, by)
    table, notes = table.iloc[: args.top], (*notes, validation_text(estimate), *CAVEATS)
    if args.json:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        print_json({"time": time, "time_unit": unit, "ranked_by": by, "patients": rows, "notes": notes})
        return
    if args.csv:
        sys.stdout.buffer.write(to_csv(table.assign(time=time, time_unit=unit)))
    else:
        period = period_text(time, horizons.get(time) or duration_text(time, unit), unit)
        heading = f"Risks {period}, the highest risk of {by} first."
        print(cohort_text(estimate), heading, "", *_lines(table, by), "", sep="\n")
    print(*wrapped(notes, "Note: "), sep="\n", file=sys.stderr if args.csv else sys.stdout)


def _lines(table: pd.DataFrame, by: str) -> list[str]:
    """The figures, then the drivers of the ranked risk, with any doubts about a patient's values on a line below."""
    shown = readable(table.filter(["rank", "patient", "row", "readmission_risk", "death_risk", f"{by}_drivers"]))
    cells = [list(shown.columns), *shown.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    head, *rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    lines = [head]
    for row, doubts in zip(rows, table[["unknown", "outside_range"]].to_dict("records"), strict=True):
        lines += [row, *(f"      {TITLES[kind]}: {names}" for kind, names in doubts.items() if names)]
    return lines
