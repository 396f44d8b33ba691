"""`swjm fit FILE`: select variables and print them."""

import argparse
from dataclasses import asdict
from pathlib import Path

import swjm_core as sw
from swjm_core.commands.data_options import add_data_options, cohort_from_options, saved_settings
from swjm_core.commands.model_options import add_model_options, settings_from_options
from swjm_core.commands.output import print_json, require_output
from swjm_core.commands.progress import terminal_monitor
from swjm_core.display.curves import curves_of
from swjm_core.display.effects import STEPS, effects, readable
from swjm_core.display.frailty import frailty_text
from swjm_core.display.results import result_record
from swjm_core.display.wording import describe_fit, table_caption
from swjm_core.errors import InputError, write_file
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.roles import NOT_SELECTED
from swjm_core.words import named, wrapped


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_model_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print JSON instead of a table")
    output.add_argument("--save", metavar="MODEL", help="write the model to this JSON file, without patient rows")
    output.add_argument("--report", metavar="FILE", help="write the analysis report to this HTML file")
    output.add_argument("--at", type=float, metavar="LAMBDA", help="read the path here, whatever cross-validation says")
    output.add_argument(
        "--per",
        choices=list(STEPS),
        help="give ratios per round step, standard deviation or unit (default: round; with --json, unit)",
    )


def run(args: argparse.Namespace) -> None:
    require_output(args.save, args.file, args.patients, args.settings)
    require_output(args.report, args.file, args.patients, args.settings)
    if args.save and args.report and Path(args.save).resolve() == Path(args.report).resolve():
        raise InputError("--save and --report name the same file. Give each its own.")
    settings = settings_from_options(args, saved_settings(args))
    with terminal_monitor() as monitor:
        fit = sw.cv_stagewise(cohort_from_options(args), monitor=monitor, **asdict(settings))
        if args.at is not None:
            fit = fit.at(args.at, monitor)
    if args.save:
        fit.save(args.save)
    if args.report:
        write_file(args.report, sw.analysis_report(fit, per=args.per or "round").encode())
    if args.json:
        print_json(result_record(fit, args.per or "unit"))
    else:
        print(report(fit, args.per or "round"))


def report(fit: sw.Fit, per: str) -> str:
    lines = [repr(fit.cohort), describe_fit(fit), "", *_table(fit, per)]
    if not fit.prespecified:
        lines.append(f"Not selected: {(fit.roles == NOT_SELECTED).sum():,} of {len(fit.roles):,} variables.")
    lines += wrapped(filter(None, [frailty_text(fit.selected)]))
    lines += wrapped([*fit.cohort.notes, *fit.notes], "Note: ")
    return "\n".join(lines)


def _table(fit: sw.Fit, per: str) -> list[str]:
    table = effects(fit, per)
    if table.empty:
        return []
    shown, titles = readable(table), [outcome.capitalize() for outcome in OUTCOMES]
    width, lines = max(table["label"].str.len().max() + 2, shown["Role"].str.len().max()), []
    for role, rows in shown.groupby("Role", sort=False):
        cells = [(role, *titles), *zip("  " + table.loc[rows.index, "label"], *(rows[t] for t in titles), strict=True)]
        lines += [f"{name:<{width}}  {first:<24}  {second}" for name, first, second in cells] + [""]
    lines.append(table_caption(fit))
    if curved := [curve.name for curve in curves_of(fit)]:
        lines += wrapped([f"Curved, so low and high values are compared with the median: {named(curved)}."])
        lines.append("--report draws the curves.")
    return lines
