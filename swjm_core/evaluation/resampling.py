"""Running one function over many resamples of a cohort, on this machine's threads or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from joblib import Parallel, delayed

from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.cluster import connect
from swjm_core.monitor import Monitor
from swjm_core.threads import Item, Result, thread_count, use_threads


def map_resamples(
    function: Callable[[Cohort, Item, Monitor], Result],
    cohort: Cohort,
    items: Iterable[Item],
    *,
    monitor: Monitor | None = None,
    stage: str = "Resampling",
    scheduler: str | None = None,
) -> list[Result]:
    """`function(cohort, item, monitor)` for each item, in order. An error in any one is raised here.

    `function` must be importable, or a `partial` of such a function over small values, and must take all its
    randomness from its item: then threads and a cluster give the same answer. It sees the cohort without its ids
    and notes. Only with a `scheduler` address does the cohort leave this machine, and then once.
    """
    pieces, watcher = list(items), monitor or Monitor()
    nameless = replace(cohort, ids=pd.RangeIndex(cohort.n_patients), notes=(), flow=None, left_out=None, recipe=None)
    task = partial(_on_one_thread, function)
    if scheduler is None:
        return _run(partial(task, nameless), pieces, thread_count(), watcher, stage)
    watcher.update(0, "Sending the cohort to the cluster")
    with connect(scheduler, nameless) as cluster:
        return _run(partial(cluster.call, task), pieces, cluster.slots, watcher, stage)


def _on_one_thread(
    function: Callable[[Cohort, Item, Monitor], Result], cohort: Cohort, item: Item, monitor: Monitor | None = None
) -> Result:
    with use_threads(1):
        return function(cohort, item, monitor or Monitor())


def _run(
    call: Callable[[Item, Monitor], Result], items: list[Item], threads: int, monitor: Monitor, stage: str
) -> list[Result]:
    lock, done = threading.Lock(), 0

    def report(finished: int) -> None:
        nonlocal done
        with lock:
            done += finished
            monitor.update(done / max(len(items), 1), f"{stage}: {done:,} of {len(items):,}")

    def one(item: Item) -> Result:
        monitor.check()
        result = call(item, monitor.silent())
        report(1)
        return result

    report(0)
    try:
        return Parallel(max(min(threads, len(items)), 1), backend="threading")(delayed(one)(item) for item in items)
    except KeyboardInterrupt:
        monitor.cancel()  # stops the resamples under way
        raise
