"""`swjm stability FILE`: how often refits on half the patients select each variable."""

import argparse
from dataclasses import asdict

import pandas as pd

import swjm_core as sw
from swjm_core.commands.data_options import add_data_options, cohort_from_options, saved_settings
from swjm_core.commands.model_options import add_model_options, add_scheduler_option, settings_from_options
from swjm_core.commands.output import print_json, require_output
from swjm_core.commands.progress import terminal_monitor
from swjm_core.display.wording import describe_fit, percent_text
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.evaluation.stability.power import MATTERS, with_verdicts
from swjm_core.evaluation.stability.run import NOISE_DRAWS, SUBSAMPLES
from swjm_core.evaluation.stability.wording import selection_text, stability_record, unselected_text
from swjm_core.models.catalog import MODELS
from swjm_core.terms.encoding import encoding_of
from swjm_core.words import number_text, wrapped


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_model_options(parser)
    add = parser.add_argument_group("stability").add_argument
    for flag, default, meaning in (
        ("--subsamples", SUBSAMPLES, "refits on half the patients"),
        ("--noise-draws", NOISE_DRAWS, "sets of noise copies to race the variables against"),
        ("--matters", MATTERS, "the smallest ratio that would matter"),
    ):
        add(flag, type=type(default), default=default, metavar="N", help=f"{meaning} (default: {default})")
    add(
        "--dependence",
        action="append",
        default=[],
        metavar="VARIABLE",
        help="give the risks by --horizon across this variable's values; repeat for more",
    )
    add("--horizon", type=float, metavar="TIME", help="the time for --dependence, in the cohort's unit")
    add_scheduler_option(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print JSON instead of tables")
    output.add_argument("--save", metavar="MODEL", help="write the model, with its selection shares, to this JSON file")


def run(args: argparse.Namespace) -> None:
    require_output(args.save, args.file, args.patients, args.settings)
    settings = settings_from_options(args, saved_settings(args))
    with terminal_monitor() as monitor:
        cohort = cohort_from_options(args)
        _check_requests(args, cohort)
        repeats = {"subsamples": args.subsamples, "noise_draws": args.noise_draws, "scheduler": args.scheduler}
        result = sw.stability(cohort, monitor=monitor, **repeats, **asdict(settings))
    dependence = {name: result.partial_dependence(name, args.horizon) for name in args.dependence}
    if args.save:
        result.estimate.save(args.save)
    if args.json:
        print_json(stability_record(result, args.matters, dependence) | {"horizon": args.horizon})
    else:
        print(report(result, args.matters))
        for name, table in dependence.items():
            print(f"\nAverage risk by time {number_text(args.horizon, 6)}, with {name} set to each value:")
            print(_dependence_text(table))


def _check_requests(args: argparse.Namespace, cohort: sw.Cohort) -> None:
    """Refuse before the refits what would fail after them."""
    with_verdicts((), args.matters)
    if bool(args.dependence) != (args.horizon is not None):
        raise InputError("--dependence and --horizon go together, as in: --dependence age --horizon 365")
    for name in args.dependence:
        require_choice("--dependence", name, encoding_of(cohort).names)
        require_number("--horizon", args.horizon, 0, float(cohort.stop.max()))


def report(result: sw.Stability, matters: float) -> str:
    fit = result.fit
    lines = [repr(fit.cohort), describe_fit(fit), f"{result.subsamples:,} subsamples of half the patients", ""]
    lines += wrapped(result.verdict)
    if len(selection := selection_text(result)):
        lines += ["", selection.to_string(index=False)]
    if len(unselected := result.unselected(matters)):
        title = f"Outside the model. A {MODELS[fit.settings.model].ratio} of {matters:g} is taken to matter."
        lines += ["", title, unselected_text(unselected).to_string(index=False)]
    notes = (*fit.cohort.notes, *fit.notes, *result.notes)
    return "\n".join(lines + wrapped(notes, "Note: "))


def _dependence_text(table: pd.DataFrame) -> str:
    formats = dict.fromkeys(["risk", "low", "high"], percent_text)
    header = ["Outcome", "Value", "Risk", "Refits from", "to"]
    return table.to_string(index=False, header=header, formatters=formats, float_format=number_text, na_rep="n/a")
