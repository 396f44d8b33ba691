"""A flag for every setting of a fit, and for where it runs, for any command that fits."""

import argparse
from dataclasses import fields, replace
from typing import Any

from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS
from swjm_core.selection.settings import PENALTIES, RULES, Settings


def add_model_options(parser: argparse.ArgumentParser, saved: bool = False) -> None:
    """Flags that are not given stay None, so that they override nothing. With `saved`, `--model` may be a file."""
    default, group = Settings(), parser.add_argument_group("model")

    def add(name: str, meaning: str, shown: object = None, **keywords: Any) -> None:
        usual = getattr(default, name) if shown is None else shown
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, help=f"{meaning} (default: {usual})", **keywords)

    switch = argparse.BooleanOptionalAction
    models = "; ".join(f"{name}: {model.title.lower()}" for name, model in MODELS.items())
    add("model", models + "; or the file of a saved model" * saved, choices=None if saved else list(MODELS))
    add("penalty", "how the two outcomes share variables", choices=list(PENALTIES))
    add("frailty", "allow for unrecorded differences between patients, in the jfm", "on", action=switch)
    add("always", "a variable to include unpenalised; repeat for more", "none", action="append", metavar="VARIABLE")
    add(
        "exactly",
        "a variable of a prespecified model, with no path; repeat for more",
        "none",
        action="append",
        metavar="VARIABLE",
    )
    add(
        "shapes",
        "straight or curved, for all measurements or as VARIABLE=SHAPE; repeat for more",
        action="append",
        metavar="SHAPE",
    )
    add("impute", "impute missing values many times, for roles and ratios", "on", action=switch)
    add("frailty_power", "hold the frailty's power on death, in the jfm", "estimated", type=float, metavar="X")
    add("folds", "cross-validation folds", type=int, metavar="N")
    add("seed", "seed for the folds, imputations and resamples", type=int, metavar="N")
    add("rule", "take the best lambda, or the largest within one standard error of it", choices=RULES)
    add("confirm", "refit and test the selected variables", "on", action=switch)
    add("eps", "step size", ", ".join(f"{m.eps} for {name}" for name, m in MODELS.items()), type=float, metavar="X")
    add("max_iter", "most steps on the path", type=int, metavar="N")
    add("lambda_min_ratio", "last lambda as a share of the first", "by the data's size", type=float, metavar="X")
    add("patience", "steps without progress before the path stops", type=int, metavar="N")


def settings_from_options(args: argparse.Namespace, base: Settings | None = None) -> Settings:
    """`base`, or the defaults, changed by whichever flags were given."""
    given = {field.name: value for field in fields(Settings) if (value := getattr(args, field.name)) is not None}
    if "shapes" in given:
        given["shapes"] = _shapes(given["shapes"])
    return replace(base or Settings(), **given)


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    """Sets `args.scheduler`. It has no default from the environment: data leave only when the command says so."""
    parser.add_argument_group("cluster").add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="send the cohort, without ids, to the Dask scheduler at this address and run the resamples there "
        "(default: this machine's threads)",
    )


def _shapes(words: list[str]) -> str | dict[str, str]:
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    if bare := [word for word in words if "=" not in word]:
        raise InputError(f"--shapes {bare[0]} is for all measurements, so give it alone, or write VARIABLE={bare[0]}.")
    return {name: shape for name, _, shape in (word.rpartition("=") for word in words)}
