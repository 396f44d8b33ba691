"""`swjm screen FILE`: variables that matter in any form, and those that the joint model missed."""

import argparse
from dataclasses import asdict

import swjm_core as sw
from swjm_core.commands.data_options import add_data_options, cohort_from_options, saved_settings
from swjm_core.commands.model_options import add_model_options, settings_from_options
from swjm_core.commands.output import print_json, print_report
from swjm_core.commands.progress import terminal_monitor
from swjm_core.companions.frames import chosen_variables
from swjm_core.companions.screen.wording import missed_text, readable, untested_text
from swjm_core.errors import InputError
from swjm_core.terms.encoding import encoding_of


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("screen").add_argument
    add("--trees", type=int, default=500, metavar="N", help="default: 500")
    add("--trim", type=float, default=0.1, metavar="X", help="share of tree scores clamped at each end (default: 0.1)")
    add("--guided", action="store_true", help="offer only the terms that a lasso or a shallow forest ranks high")
    add("--tune", action="store_true", help="also choose a cutoff by cross-validation")
    add("--subsamples", type=int, default=0, metavar="N", help="also give the selection frequency over so many")
    add("--dependence", metavar="VARIABLE", help="give its partial dependence at --horizon")
    add("--horizon", type=float, metavar="TIME", help="the time by which that risk is taken")
    add("--local", action="store_true", help="average only the altered patients who stay typical")
    add("--json", action="store_true", help="print JSON instead of a table")
    add_data_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if (args.dependence is None) != (args.horizon is None) or (args.local and not args.dependence):
        raise InputError("Partial dependence needs both --dependence VARIABLE and --horizon TIME.")
    settings = settings_from_options(args, saved_settings(args))
    options = {name: getattr(args, name) for name in ("trees", "trim", "guided", "tune", "subsamples")}
    with terminal_monitor() as monitor:
        cohort = cohort_from_options(args)
        asked = chosen_variables(encoding_of(cohort), [args.dependence]) if args.dependence else []
        fit = sw.cv_stagewise(cohort, monitor=monitor.silent(), **asdict(settings))
        found = sw.screen(cohort, fit, seed=settings.seed, monitor=monitor, **options)
        curves = {
            outcome: found.dependence(name, outcome, args.horizon, local=args.local, monitor=monitor.silent())
            for outcome in found.outcomes
            for name in asked
        }
    notes = list(dict.fromkeys([*cohort.notes, *found.notes, *(n for curve in curves.values() for n in curve.notes)]))
    if args.json:
        tables = {"variables": found.table, "terms": found.terms, "missed": found.missed, "tuning": found.tuning}
        record = {name: table.reset_index().to_dict("records") for name, table in tables.items()}
        record["dependence"] = [row for curve in curves.values() for row in curve.table.to_dict("records")]
        print_json(record | {"notes": notes})
        return
    parts = [repr(cohort)]
    for outcome in found.outcomes:
        parts += [f"{outcome.capitalize()}\n{readable(found.table.loc[outcome]).to_string(index=False)}"]
        parts += [*missed_text(found, outcome), *untested_text(found, outcome)]
        if outcome in curves:
            table = curves[outcome].table.drop(columns="outcome").round(3).to_string(index=False)
            parts.append(f"Average risk of {outcome} by time {args.horizon:g}, for each value of {asked[0]}\n{table}")
    print_report(parts, notes)
