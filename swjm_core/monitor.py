"""Progress reports and cancellation for long jobs."""

import threading
from collections.abc import Callable
from typing import Any

from swjm_core.errors import Cancelled


class Monitor:
    """Shared between a job and whoever watches it. The job calls `update`; any thread may read it or `cancel`.

    `preview`, once the job sets it, returns the result so far: during a fit, the path as far as it has got.
    """

    def __init__(self, on_update: Callable[["Monitor"], None] | None = None) -> None:
        self.fraction = 0.0
        self.stage = "Starting"
        self.preview: Callable[[], Any] | None = None
        self._on_update = on_update
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if the job should stop."""
        if self._cancelled.is_set():
            raise Cancelled

    def update(self, fraction: float, stage: str) -> None:
        self.check()
        self.fraction, self.stage = max(self.fraction, min(fraction, 1.0)), stage
        if self._on_update:
            self._on_update(self)

    def part(self, done: int, total: int, stage: str) -> "Monitor":
        """A monitor for the next of `total` inner jobs, whose progress shows as its share of this one's."""
        inner = self.silent()
        inner._on_update = lambda own: self.update((done + own.fraction) / total, stage)
        return inner

    def silent(self) -> "Monitor":
        """A monitor for an inner job: cancelled together with this one, but with progress of its own."""
        inner = Monitor()
        inner._cancelled = self._cancelled
        return inner
