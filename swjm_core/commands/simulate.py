"""`swjm simulate`: write a cohort with known effects."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS
from swjm_core.models.simulate import SCENARIOS, generate_data

DESIGN = (
    *("n", "p", "scenario", "model", "seed", "correlation", "frailty_variance", "frailty_power"),
    *("alpha", "beta", "rates", "censoring", "updates", "visit_every"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the CSV file to write (default: standard output)")
    add("--truth", type=Path, metavar="FILE", help="also write the true coefficients and roles, as CSV")
    add("--force", action="store_true", help="replace files that exist")
    add = parser.add_argument_group("design").add_argument
    add("--model", choices=list(MODELS), help="joint frailty or joint scale-change model (default: jfm)")
    add("--scenario", type=int, choices=list(SCENARIOS), help="which true effects (default: 1)")
    add("-n", "--n", "--patients", type=int, help="patients (default: 500)")
    add("-p", "--p", "--covariates", type=int, help="covariates, at least 10 in a scenario (default: 10)")
    add("--correlation", type=float, metavar="R", help="between neighbouring covariates (default: 0)")
    add("--frailty-variance", type=float, metavar="V", help="(default: 0 for jfm, 0.25 for jscm)")
    add(
        "--frailty-power",
        type=float,
        metavar="K",
        help="the frailty to this power multiplies the death rate (default: 1)",
    )
    add("--seed", type=int, help="(default: 0)")
    add = parser.add_argument_group("your own design").add_argument
    add("--alpha", type=float, nargs="+", metavar="X", help="readmission coefficients of x1, x2, ...; the rest are 0")
    add("--beta", type=float, nargs="+", metavar="X", help="death coefficients, likewise")
    add("--rates", type=float, nargs=2, metavar=("READMISSION", "DEATH"), help="baseline rates")
    add("--censoring", type=float, nargs=2, metavar=("SHORTEST", "LONGEST"), help="the range of follow-up")
    add(
        "--updates",
        choices=MODELS["jfm"].process.updates,
        help="when covariates change (jfm default: at a readmission)",
    )
    add("--visit-every", type=float, metavar="TIME", help="the time between visits (default: 1)")


def run(args: argparse.Namespace) -> None:
    if args.output and args.truth and args.output.resolve() == args.truth.resolve():
        raise InputError("--output and --truth name the same file. Give each its own.")
    for path in filter(None, (args.output, args.truth)):
        if path.is_file() and not args.force:
            raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
    simulation = generate_data(**{name: getattr(args, name) for name in DESIGN if getattr(args, name) is not None})
    rows = simulation.data
    _write(rows, args.output)
    if args.truth:
        from swjm_core.evaluation.recovery import truth_table

        _write(truth_table(simulation).reset_index(), args.truth)
    counts = rows["id"].nunique(), rows["event"].sum(), rows["status"].sum()
    print("Simulated {:,} patients: {:,} readmissions, {:,} deaths.".format(*counts), file=sys.stderr)


def _write(table: pd.DataFrame, path: Path | None) -> None:
    if path is None:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    if path.suffix.lower() not in ("", ".csv", ".gz", ".txt"):
        raise InputError(f"The table is written as CSV, so name it .csv or .csv.gz, not {path.name}.")
    try:
        table.to_csv(path, index=False, lineterminator="\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
