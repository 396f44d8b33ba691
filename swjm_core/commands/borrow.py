"""`swjm borrow FILE --outside MODEL`: the joint frailty model, with help from an outside model."""

import argparse

import swjm_core as sw
from swjm_core.commands.data_options import add_data_options, cohort_from_options
from swjm_core.commands.output import print_json, print_report, require_output
from swjm_core.commands.progress import terminal_monitor
from swjm_core.companions.borrowing.published import Published
from swjm_core.companions.borrowing.wording import joint_ratios, joint_record, readable, weight_text
from swjm_core.errors import InputError
from swjm_core.tables.notes import Question
from swjm_core.terms.encoding import encoding_of


def add_borrowing_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """What `swjm matched` takes too."""
    add_data_options(parser)
    group = parser.add_argument_group("borrowing")
    about = "a saved model (.json), or a table with the columns term, readmission and death (or ratio), and maybe per"
    group.add_argument("--outside", required=True, metavar="FILE", help=about)
    group.add_argument("--outside-decimal", metavar="MARK", help="that table's decimal mark, a point or a comma")
    group.add_argument("--folds", type=int, default=5, metavar="N", help="cross-validation folds (default: 5)")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="seed for all that is drawn (default: 0)")
    group.add_argument("--json", action="store_true", help="print JSON, with coefficients per unit, instead of a table")
    return group


def outside_from_options(args: argparse.Namespace) -> sw.Estimate | Published:
    try:
        return sw.read_outside(args.outside, decimal=args.outside_decimal)
    except Question as question:
        raise InputError(f"{question}\nAdd --outside-decimal . or --outside-decimal ,") from None


def add_options(parser: argparse.ArgumentParser) -> None:
    add = add_borrowing_options(parser).add_argument
    add("--eta", type=float, metavar="X", help="borrow this much, instead of cross-validating")
    add("--no-selection", action="store_true", help="put every covariate in both outcomes")
    add("--frailty", action=argparse.BooleanOptionalAction, default=True, help="estimate the frailty (default: on)")
    add("--save", metavar="MODEL", help="write the model to this JSON file, without patient rows")


def run(args: argparse.Namespace) -> None:
    require_output(args.save, args.file, args.patients, args.settings, args.outside)
    with terminal_monitor() as monitor:
        outside, cohort = outside_from_options(args), cohort_from_options(args)
        options = {name: getattr(args, name) for name in ("eta", "frailty", "folds", "seed")}
        covariates = encoding_of(cohort).names if args.no_selection else None
        result = sw.borrow(cohort, outside, covariates=covariates, monitor=monitor, **options)
    if args.save:
        result.save(args.save)
    notes = [*cohort.notes, *result.notes]
    if args.json:
        print_json(joint_record(result) | {"notes": notes})
        return
    weights = ", ".join(f"{outcome} {weight_text(eta)}" for outcome, eta in result.eta.items())
    table = readable(joint_ratios(result)).to_string(index=False)
    print_report([repr(cohort), f"Weight of the outside model: {weights}. Hazard ratios:", table], notes)
