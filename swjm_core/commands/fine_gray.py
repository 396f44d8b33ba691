"""`swjm fine-gray FILE`: elastic-net Fine-Gray, cross-validated or at one penalty."""

import argparse
from dataclasses import asdict

import pandas as pd

import swjm_core as sw
from swjm_core.commands.data_options import saved_settings
from swjm_core.commands.output import print_json, print_report
from swjm_core.commands.progress import terminal_monitor
from swjm_core.commands.standard_options import add_standard_options, data_from_options
from swjm_core.companions.fine_gray.fit import FineGrayFit, FineGrayProblem, fine_gray_endpoint
from swjm_core.companions.fine_gray.path import cross_validate
from swjm_core.companions.fine_gray.versus import ChosenBy, selection_beside
from swjm_core.companions.wording import common_record, ratios, readable_ratios
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.selection.settings import RULES

SCORES = ["model", "time", "auc", "auc_low", "auc_high", "brier", "skill", "observed", "predicted", "note"]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--cause", help="readmission (default) or death; in a plain table, the event's code (default: 1)")
    add("--penalizer", type=float, metavar="LAMBDA", help="fit at this penalty (default: cross-validate it)")
    add("--l1-ratio", type=float, default=0.5, metavar="SHARE", help="1 is the lasso and 0 ridge (default: 0.5)")
    add("--no-standardize", dest="standardize", action="store_false", help="penalise on the original scale")
    add("--folds", type=int, default=5, metavar="N", help="default: 5")
    add("--seed", type=int, default=0, metavar="N", help="draws the folds (default: 0)")
    add("--rule", choices=RULES, default="min", help="the best penalty (default), or the simplest close to it")
    add("--compare", type=float, nargs="+", metavar="TIME", help="set it beside the joint model, scored at these times")
    plain = add_standard_options(parser)
    plain.add_argument("--censored", nargs="+", metavar="CODE", help="default: 0")
    plain.add_argument("--competing", nargs="+", metavar="CODE", help="default: the one code that is left")


def run(args: argparse.Namespace) -> None:
    if args.compare and args.event:
        raise InputError("--compare needs a cohort, for the joint model. Leave out --event.")
    with terminal_monitor() as monitor:
        source = data_from_options(args)
        endpoint = fine_gray_endpoint(**source, cause=args.cause, censored=args.censored, competing=args.competing)
        problem, path = FineGrayProblem(endpoint, args.l1_ratio, args.standardize), None
        if args.penalizer is None:
            inner = monitor.silent() if args.compare else monitor
            path = cross_validate(problem, args.folds, args.seed, args.rule, inner)
        fit = path.fit if path else problem.fit(args.penalizer, monitor=monitor)
        versus = _versus(args, source["data"], fit, monitor) if args.compare else {}
    notes = [*(path or fit).notes, *(() if args.event else source["data"].notes)]
    if args.json:
        own = {name: getattr(fit, name) for name in ("penalizer", "l1_ratio", "standardize", "selected")}
        tables = versus | ({"cross_validation": path.table.reset_index()} if path else {})
        own |= {name: table.to_dict("records") for name, table in tables.items()}
        print_json(common_record(fit, args.per or "unit") | own | {"competing": fit.n_competing, "notes": notes})
        return
    parts = [fit.describe(), *([path.describe()] if path else [])]
    if fit.n_nonzero:
        parts.append(readable_ratios(ratios(fit, args.per or "round").query("selected")).to_string(index=False))
        parts.append("Each figure is a subdistribution hazard ratio: above 1, more patients have this event first.")
    if versus:
        chosen = versus["selection"].loc[lambda table: table["chosen_by"] != ChosenBy.NEITHER].drop(columns="fine_gray")
        parts.append(chosen.to_string(index=False) if len(chosen) else "Neither model selects any variable.")
        parts.append(versus["held_out"][SCORES].to_string(index=False, float_format="{:.3f}".format, na_rep="–"))
    print_report(parts, notes)


def _versus(args: argparse.Namespace, cohort: sw.Cohort, fit: FineGrayFit, monitor: Monitor) -> dict[str, pd.DataFrame]:
    settings = saved_settings(args) or sw.Settings(seed=args.seed)
    options = {name: getattr(args, name) for name in ("penalizer", "l1_ratio", "rule", "standardize", "folds", "seed")}
    cause = args.cause or "readmission"
    scores = sw.compare_fine_gray(cohort, args.compare, cause, settings=settings, monitor=monitor, **options)
    joint = sw.cv_stagewise(cohort, monitor=monitor.silent(), **asdict(settings))
    return {"selection": selection_beside(fit, joint).reset_index(), "held_out": scores}
