"""`swjm validate FILE`: score the analysis on held-out patients, or a saved model on an outside cohort."""

import argparse
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

import swjm_core as sw
from swjm_core.cohort.recipe import Recipe
from swjm_core.commands.data_options import add_data_options, cohort_from_options, saved_settings
from swjm_core.commands.model_options import add_model_options, add_scheduler_option, settings_from_options
from swjm_core.commands.output import print_json, require_output
from swjm_core.commands.progress import terminal_monitor
from swjm_core.errors import InputError, require_choice
from swjm_core.evaluation.validation.check_wording import effects_text, residuals_text
from swjm_core.evaluation.validation.outside import recipe_for
from swjm_core.evaluation.validation.refitting import FORECAST
from swjm_core.evaluation.validation.result import APPARENT
from swjm_core.evaluation.validation.wording import readable_subgroups
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.monitor import Monitor
from swjm_core.prediction.scorecard import EVERY, FIRST
from swjm_core.words import wrapped

STARTS = {"every": EVERY, "first": FIRST}


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_model_options(parser, saved=True)
    add = parser.add_argument_group("validation").add_argument
    add("--times", nargs="+", type=float, metavar="T", help="score at these times (default: 20 across the events)")
    add("--horizon", type=float, metavar="T", help="give the verdict at this time (default: a year, or the nearest)")
    add("--discharges", choices=list(STARTS), help="score from these (default: every one, where that is possible)")
    add("--same-units", action="store_true", help="score an outside cohort although its units look different")
    add("--outer-folds", type=int, default=5, metavar="N", help="folds of held-out patients (default: 5)")
    add("--by", metavar="COVARIATE", help="also score within this covariate's subgroups")
    add_scheduler_option(parser)
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--save", metavar="MODEL", help="write the model, with this validation on its scorecard")
    add(
        "--estimate",
        choices=[FORECAST, "confirmed", "penalized"],
        help="the estimate to score and save (default: the forecast)",
    )


def run(args: argparse.Namespace) -> None:
    require_output(args.save, args.file, args.patients, args.settings)
    with terminal_monitor() as monitor:
        result = _nested(args, monitor) if args.model in (None, *MODELS) else _outside(args, monitor)
        checks = result.checks(monitor)
    if args.save:
        if result.sample == APPARENT:
            raise InputError("These are the patients to whom the model was fitted, so there is no validation to save.")
        result.scored().save(args.save)
    if args.json:
        print_json(record(result, args.by, checks))
    else:
        print(report(result, args.by, checks))


def _nested(args: argparse.Namespace, monitor: Monitor) -> sw.Validation:
    settings = asdict(settings_from_options(args, saved_settings(args)))
    folds = {"outer_folds": args.outer_folds, "scheduler": args.scheduler}
    estimates = [args.estimate or FORECAST, FORECAST]
    return sw.validate(_cohort(args), estimates=estimates, monitor=monitor, **_asked(args), **folds, **settings)


def _outside(args: argparse.Namespace, monitor: Monitor) -> sw.Validation:
    if given := [f.name for f in fields(sw.Settings) if f.name != "model" and getattr(args, f.name) is not None]:
        raise InputError(f"A saved model keeps its own settings. Leave out --{given[0].replace('_', '-')}.")
    model = sw.load_model(args.model)
    require_choice("With this saved model, --estimate", args.estimate or model.kind, [model.kind])
    # The model's own levels and columns count, whatever pooling and screening would make of this file.
    args.rare_level = args.rare_level or 0
    args.covariates = args.covariates or [*model.variables, *filter(None, [args.by])]
    return sw.validate(
        _cohort(args, recipe_for(model)), model, same_units=args.same_units, monitor=monitor, **_asked(args)
    )


def _asked(args: argparse.Namespace) -> dict[str, Any]:
    return {"times": args.times, "horizon": args.horizon, "start": STARTS.get(args.discharges)}


def _cohort(args: argparse.Namespace, recipe: Recipe | None = None) -> sw.Cohort:
    cohort = cohort_from_options(args, recipe)
    if args.by is not None:
        require_choice("--by", args.by, cohort.covariates.columns)
    return cohort


def report(result: sw.Validation, by: str | None, checks: tuple[pd.DataFrame, pd.DataFrame] | None) -> str:
    blocks = [repr(result.cohort), repr(result)]
    if by:
        blocks.append(
            readable_subgroups(result.by_subgroup(by, result.horizon), result.time_name).to_string(index=False)
        )
    lines = [effects_text(result.fit.selected, checks[0]), residuals_text(checks[1])] if checks and result.fit else []
    lines += [f"Note: {note}" for note in result.cohort.notes]
    return "\n\n".join([*blocks, "\n".join(wrapped(lines))]).strip()


def record(result: sw.Validation, by: str | None, checks: tuple[pd.DataFrame, pd.DataFrame] | None) -> dict[str, Any]:
    """Calibration and decision curves are at the verdict's `horizon`. What cannot be scored is null."""
    tables = {"metrics": result.metrics, "all_metrics": result.all_metrics, "concordance": result.concordance}
    for name, table in (("calibration", result.calibration), ("decision_curves", result.decision_curve)):
        tables[name] = pd.concat(table(outcome, result.horizon).assign(outcome=outcome) for outcome in OUTCOMES)
    tables |= {"by_discharge": result.by_discharge(), "versus": result.versus()}
    tables |= {"counts": result.counts()} | ({"subgroups": result.by_subgroup(by)} if by else {})
    tables |= dict(zip(("constant_effects", "residuals"), checks or (), strict=False))
    about = {
        "validated_on": result.validated_on,
        "estimate": result.kind,
        "sample": result.sample,
        "start": result.start,
        "recommended": result.recommended,
        "verdict": str(result.verdict()),
        "horizon": result.horizon,
        "time_unit": result.time_unit,
        "notes": [*result.cohort.notes, *result.notes],
    }
    return about | {name: table.to_dict("records") for name, table in tables.items()}
