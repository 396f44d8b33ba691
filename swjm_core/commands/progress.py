"""Progress on a terminal, and Ctrl-C, for any long command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from swjm_core.monitor import Monitor

BAR = 24
LINE = 79


@contextmanager
def terminal_monitor() -> Iterator[Monitor]:
    """A monitor that draws a bar on standard error, if that is a terminal. Ctrl-C also stops the job's threads."""
    on_terminal, shown = sys.stderr.isatty(), ""

    def draw(monitor: Monitor) -> None:
        nonlocal shown
        line = f"[{'#' * round(BAR * monitor.fraction):<{BAR}}] {monitor.fraction:4.0%} {monitor.stage}"
        if on_terminal and line != shown:
            shown = line
            print(f"\r{line:<{LINE}.{LINE}}", end="", file=sys.stderr, flush=True)

    def interrupt(*_: object) -> None:
        monitor.cancel()
        raise KeyboardInterrupt

    monitor = Monitor(draw)
    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        draw(monitor)
        yield monitor
    finally:
        signal.signal(signal.SIGINT, previous)
        if on_terminal:
            print(f"\r{'':<{LINE}}\r", end="", file=sys.stderr, flush=True)
