"""Running independent pieces of one job side by side. Kernels release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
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


class OnDemand(Mapping[Item, Result]):
    """The result of each job, worked out once, when first asked for. Only one thread may ask.

    With `ahead`, the other cores start on the jobs at once, in order.
    """

    def __init__(self, jobs: Mapping[Item, Callable[[], Result]], ahead: bool = False) -> None:
        self._keys, self._jobs = dict.fromkeys(jobs), dict(jobs)
        self._results: dict[Item, Result] = {}
        self._queued: dict[Item, Future[Result]] = {}
        if ahead and thread_count() > 1:
            pool = ThreadPoolExecutor(thread_count() - 1, initializer=_limit.set, initargs=(1,))
            self._queued = {key: pool.submit(job) for key, job in jobs.items()}
            pool.shutdown(wait=False)

    def __getitem__(self, key: Item) -> Result:
        if key not in self._results and not self._claim(key):
            for other in list(self._jobs):  # rather than wait for the core that has it
                if self._queued[key].done():
                    break
                self._claim(other)
            self._keep(key, self._queued[key].result())
        return self._results[key]

    def _claim(self, key: Item) -> bool:
        """Do the job here, unless another core has begun it."""
        free = key not in self._queued or self._queued[key].cancel()
        if free:
            self._keep(key, self._jobs[key]())
        return free

    def _keep(self, key: Item, result: Result) -> None:
        self._results[key] = result
        del self._jobs[key]  # and with it whatever the job was given

    def __iter__(self) -> Iterator[Item]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
