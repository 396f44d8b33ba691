"""The `swjm` command: finds the subcommand, and turns what goes wrong into a message and an exit status.

Each command is a module in `swjm_core.commands` with `add_options(parser)` and `run(args)`.
Only the one that is asked for is imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from swjm_core.errors import Cancelled, InputError

COMMANDS = {
    "dashboard": "open the dashboard (the default)",
    "fit": "select the variables that drive readmission and death in a file",
    "predict": "rank a list of patients by risk, from a saved model",
    "validate": "score the analysis on held-out patients, or a saved model on an outside cohort",
    "stability": "refit on subsamples, and see how often each variable is selected",
    "aft": "fit a Weibull or another parametric survival model",
    "fine-gray": "fit an elastic-net Fine-Gray model of one event with the other competing",
    "borrow": "fit the joint frailty model with help from published ratios or another site's model",
    "matched": "fit matched case-control sets with help from an outside model",
    "screen": "look for effects of any shape that the joint model missed",
    "simulate": "write a simulated cohort with known effects",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "dashboard")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold a character that the output's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser(words[0]).parse_args(words)
        args.run(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"swjm: {error}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, Cancelled):
        print("swjm: cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="swjm",
        description="Which factors drive readmission, death or both, and what that means for one patient.",
        epilog="`swjm COMMAND --help` lists a command's options. `swjm` alone takes those of `swjm dashboard`.",
    )
    parser.add_argument("--version", action="version", version=f"swjm {version('swjm-dashboard')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = import_module(f"swjm_core.commands.{name.replace('-', '_')}")
            module.add_options(command)
            command.set_defaults(run=module.run)
    return parser
