"""`swjm aft FILE`: a parametric survival model, its tests, and how the other distributions compare."""

import argparse

from swjm_core.commands.output import print_json, print_report
from swjm_core.commands.progress import terminal_monitor
from swjm_core.commands.standard_options import add_standard_options, data_from_options
from swjm_core.companions.parametric.fit import AftFit, aft_endpoint
from swjm_core.companions.parametric.likelihood import DISTRIBUTIONS
from swjm_core.companions.parametric.wording import distributions_table, hazard_verdict
from swjm_core.companions.wording import common_record, ratios, readable_ratios
from swjm_core.errors import InputError
from swjm_core.models.catalog import OUTCOMES


def add_options(parser: argparse.ArgumentParser) -> None:
    model = parser.add_argument_group("model")
    model.add_argument("--outcome", choices=OUTCOMES, help="of a cohort: first readmission, or death (default)")
    model.add_argument("--distribution", choices=list(DISTRIBUTIONS), default="weibull", help="default: weibull")
    add_standard_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.outcome and args.event:
        raise InputError("--outcome is for a cohort, and --event for a plain table. Give only one.")
    with terminal_monitor() as monitor:
        source = {"event": args.outcome} | data_from_options(args)
        fit = AftFit(aft_endpoint(**source), args.distribution, monitor)
        others, tests = distributions_table([fit.under(name, monitor) for name in DISTRIBUTIONS]), fit.tests(monitor)
    notes = [*fit.notes, *(() if args.event else source["data"].notes)]
    if args.json:
        tables = {
            "parameters": fit.summary()[["estimate", "se", "low", "high", "z", "p"]],
            "tests": tests,
            "constant_hazard": fit.constant_hazard,
            "distributions": others,
        }
        own = {"distribution": fit.distribution, "sigma": fit.sigma, "aic": fit.aic}
        own |= {name: table.to_dict("index") for name, table in tables.items()}
        print_json(common_record(fit, args.per or "unit") | own | {"notes": notes})
        return
    effects = [
        readable_ratios(ratios(fit, args.per or "round")).to_string(index=False),
        "Ratios have 95% intervals. A time ratio above 1 means that the event comes later.",
        tests.reset_index().to_string(index=False, float_format="{:.3g}".format),
    ]
    compared = others.reset_index().to_string(index=False, float_format="{:.1f}".format)
    verdict = f"Is the hazard constant? {hazard_verdict(fit)}"
    print_report([fit.describe(), *(effects if len(tests) else []), verdict, compared], notes)
