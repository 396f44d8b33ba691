"""The flag that sends a command's resamples to a cluster."""

import argparse


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    """Sets `args.scheduler`. It has no default from the environment: data leave only when the command says so."""
    parser.add_argument_group("cluster").add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="send the cohort, without ids, to the Dask scheduler at this address and run the resamples there "
        "(default: this machine's threads)",
    )
