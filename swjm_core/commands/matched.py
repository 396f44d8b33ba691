"""`swjm matched FILE --outside MODEL`: conditional logistic regression with borrowing."""

import argparse
from typing import Any

import swjm_core as sw
from swjm_core.commands.borrow import add_borrowing_options, outside_from_options
from swjm_core.commands.data_options import cohort_from_options, column_names
from swjm_core.commands.output import print_json, print_report
from swjm_core.commands.progress import terminal_monitor
from swjm_core.commands.standard_options import plain_table
from swjm_core.companions.borrowing.matched import CRITERIA
from swjm_core.companions.borrowing.wording import matched_ratios, matched_record, readable, weight_text
from swjm_core.errors import InputError
from swjm_core.models.catalog import OUTCOMES


def add_options(parser: argparse.ArgumentParser) -> None:
    add = add_borrowing_options(parser).add_argument
    add("--etas", type=float, nargs="+", metavar="X", help="the etas to try (default: 10 from 0 to 5)")
    add("--criterion", choices=list(CRITERIA), default="loss", help="what chooses among them (default: loss)")
    add("--outcome", choices=OUTCOMES, help="what the cases had (for a cohort, default: death)")
    add = parser.add_argument_group("a matched file", "Without these two, sets are drawn from a cohort.").add_argument
    add("--case", metavar="COLUMN", help="yes for a case, no for a control")
    add("--set", metavar="COLUMN", help="the label of the matched set")
    add = parser.add_argument_group("sets drawn from a cohort").add_argument
    add("--controls", type=int, metavar="N", help="controls for each case (default: 4)")
    add("--match-on", nargs="+", metavar="COLUMN", help="covariates that controls must share with their case")


def run(args: argparse.Namespace) -> None:
    if bool(args.case) != bool(args.set):
        raise InputError("A matched file needs both --case COLUMN and --set COLUMN.")
    drawing = {name: value for name in ("controls", "match_on") if (value := getattr(args, name)) is not None}
    if args.case and drawing:
        raise InputError("--controls and --match-on draw sets from a cohort. Leave them out for a matched file.")
    with terminal_monitor() as monitor:
        options: dict[str, Any] = {"etas": args.etas, "criterion": args.criterion, "folds": args.folds}
        outside, options["monitor"] = outside_from_options(args), monitor
        if args.case:
            table = plain_table(args, "--case and --set")
            covariates = column_names(table, args.covariates) or None
            result = sw.cv_matched_kl(table, args.case, args.set, covariates, outside, outcome=args.outcome, **options)
            notes = [*result.notes]
        else:
            cohort = cohort_from_options(args)
            result = sw.cv_nested_kl(cohort, outside, args.outcome or "death", seed=args.seed, **drawing, **options)
            notes = [*cohort.notes, *result.notes]
    if args.json:
        print_json(matched_record(result) | {"notes": notes})
        return
    heading = (
        f"{result.n_sets:,} matched sets. Weight of the outside model: {weight_text(result.best_eta)}. Odds ratios:"
    )
    curve = result.criteria.assign(converged=result.converged).reset_index()
    tables = readable(matched_ratios(result)).to_string(index=False), curve.round(4).to_string(index=False)
    print_report([heading, *tables], notes)
