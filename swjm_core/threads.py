"""Running independent pieces of one job side by side. Kernels release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import cpu_count

from swjm_core.monitor import Monitor

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_CORES: int = cpu_count()


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    """Within this block, fits started from this thread use at most `count` threads. The default is every core."""
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    return _limit.get() or _CORES


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], monitor: Monitor | None = None, serial: bool = False
) -> list[Result]:
    """Results in order. Items start in order too, so one may wait for an earlier one."""
    workers = 1 if serial else thread_count()
    if workers == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers, initializer=_limit.set, initargs=(1,)) as pool:
        try:
            return list(pool.map(function, items))
        except KeyboardInterrupt:
            if monitor:
                monitor.cancel()  # leaving the pool waits for the items under way
            raise
