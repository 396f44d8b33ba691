"""Every benchmark in turn: `python -m benchmarks`, or only its `speed` or `accuracy` half. Each also runs alone."""

import argparse
import subprocess
import sys

HALVES = {
    "speed": ["fitting --large", "loading", "hospital", "features", "browser", "what_if", "companions", "stability"],
    "accuracy": ["selection", "forecasts", "real_cohorts", "validation", "borrowing", "screen"],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("half", nargs="?", choices=list(HALVES))
chosen = parser.parse_args().half
for command in HALVES[chosen] if chosen else [command for half in HALVES.values() for command in half]:
    print(f"\n## {command}\n", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{command}".split()], check=True)
