"""Timing helpers that the benchmarks share."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd


def best_time(work: Callable[[], object], budget: float = 2.0, most: int = 7) -> float:
    """The shortest of a few runs: as many as fit in `budget` seconds."""
    times: list[float] = []
    while not times or (sum(times) + times[-1] < budget and len(times) < most):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@contextmanager
def serving(*command: str) -> Iterator[str]:
    """Run a server whose last argument is to be its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with subprocess.Popen([sys.executable, "-m", *command, str(address[1])], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(address):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{address[1]}"
        finally:
            process.kill()


def run_r(script: str, *arguments: str) -> str:
    """What one of the scripts beside this file prints. Needs Rscript, on PATH or in $RSCRIPT."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("This benchmark needs R with glmnet. Put Rscript on PATH, or name it in RSCRIPT.")
    command = [rscript, str(Path(__file__).with_name(script)), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def glmnet_time(data: pd.DataFrame) -> float:
    """G: seconds for two cv.glmnet Cox fits on a table in the swjm layout."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(file := Path(folder) / "cohort.csv", index=False)
        return float(run_r("glmnet.R", str(file), "3" if data.size < 50_000 else "1"))
