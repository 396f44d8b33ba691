"""A Dask cluster that holds one cohort.

joblib's threads hand it the work and wait. joblib's own Dask backend cannot be cancelled between results, and does not
report back when a task's worker is lost.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.threads import Item, Result

PACKAGE = "swjm-dashboard"
CONNECT_SECONDS, POLL_SECONDS = 5.0, 0.2
MAX_SLOTS = 256


@dataclass(frozen=True)
class Cluster:
    client: Any
    cohort: Any  # a future
    slots: int  # how many calls to keep under way

    def call(self, function: Callable[[Cohort, Item], Result], item: Item, monitor: Monitor) -> Result:
        """`function(cohort, item)` on a worker."""
        from distributed import KilledWorker

        try:
            future = self.client.submit(_apply, self.cohort, _Call(function, item), pure=False)
            while not future.done() and self.client.status == "running":
                monitor.check()
                with suppress(TimeoutError):
                    future.exception(POLL_SECONDS)
            return future.result(CONNECT_SECONDS)
        except (CancelledError, KilledWorker, OSError):
            monitor.check()
            raise InputError("The cluster lost its workers or its scheduler. Restart it, or run without it.") from None


@dataclass(frozen=True)
class _Call:
    """Keeps Dask from looking inside an item, where it would take a tuple or a string for part of its graph."""

    function: Callable[[Cohort, Any], Any]
    item: Any


def _apply(cohort: Cohort, call: _Call) -> Any:
    return call.function(cohort, call.item)


@contextmanager
def connect(address: str, cohort: Cohort) -> Iterator[Cluster]:
    """Send the cohort to the scheduler at `address`, which forgets it again when the block ends."""
    with _client(address) as client:
        threads = _checked_threads(client, address)
        sent = client.scatter(cohort, broadcast=True, direct=False, hash=False)
        yield Cluster(client, sent, min(2 * threads, MAX_SLOTS))


def _client(address: str) -> Any:
    # Given no address, Dask would take one from its own configuration or start a cluster.
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"The scheduler must be an address such as tcp://127.0.0.1:8786, not {address!r}.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f"Running on a cluster needs Dask. Install it with: pip install '{PACKAGE}[dask]'. "
            "Or leave out the scheduler address."
        ) from None
    try:
        return Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Check that it is running, and that the address reads like "
            "tcp://HOST:8786. No data were sent."
        ) from None


def _checked_threads(client: Any, address: str) -> int:
    """The workers' threads, once it is clear that they would compute what this machine would."""
    try:
        client.wait_for_workers(1, CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(f"The scheduler at '{address}' has no workers. Start some. No data were sent.") from None
    try:
        found = {client.run_on_scheduler(version, PACKAGE), *client.run(version, PACKAGE).values()}
    except ImportError:
        found = set()
    if found != {version(PACKAGE)}:
        raise InputError(
            f"The scheduler at '{address}' and all its workers need {PACKAGE} {version(PACKAGE)}. Install it there. "
            "No data were sent."
        )
    return sum(client.nthreads().values())
