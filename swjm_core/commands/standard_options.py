"""What `swjm aft` and `swjm fine-gray` share: a cohort or a plain table in, and a table or JSON out."""

import argparse
from dataclasses import fields
from typing import Any

from swjm_core.commands.data_options import add_data_options, cohort_from_options, column_names
from swjm_core.display.effects import STEPS
from swjm_core.errors import InputError
from swjm_core.tables.options import Reading
from swjm_core.tables.table import Table, read_table


def add_standard_options(parser: argparse.ArgumentParser) -> Any:
    """Returns the group for a plain table, to which a command may add."""
    add_data_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print JSON instead of a table")
    output.add_argument("--per", choices=list(STEPS), help="the step of each ratio (default: round; with --json, unit)")
    plain = parser.add_argument_group("a plain table", "For a row per patient, give --time, --event and --covariates.")
    plain.add_argument("--event", metavar="COLUMN", help="how follow-up ended")
    plain.add_argument("--entry", metavar="COLUMN", help="when follow-up began, if not at 0")
    return plain


def data_from_options(args: argparse.Namespace) -> dict[str, Any]:
    """The `data`, and for a plain table the names of its columns."""
    if args.event is None:
        return {"data": cohort_from_options(args), "entry": args.entry}
    if not (args.time and args.covariates):
        raise InputError("With --event, also give --time COLUMN and --covariates COLUMN ...")
    table = plain_table(args, "--event")
    columns = {name: getattr(args, name) for name in ("time", "event", "entry")}
    return {"data": table, "covariates": column_names(table, args.covariates), **columns}


def plain_table(args: argparse.Namespace, switch: str) -> Table:
    """The file as it stands. `switch` names the flags that said it is no cohort."""
    reading = {part.name: value for part in fields(Reading) if (value := getattr(args, part.name)) is not None}
    add_data_options(probe := argparse.ArgumentParser())
    for name in vars(probe.parse_args(["file"])).keys() - {"file", "time", "covariates", *reading}:
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} is for a cohort. Leave it out, or leave out {switch}.")
    return read_table(args.file, **reading)
