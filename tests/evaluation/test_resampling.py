import os
import socket
import sys
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import swjm_core as sw
from swjm_core.evaluation import cluster
from swjm_core.evaluation.resampling import map_resamples
from swjm_core.threads import thread_count


@pytest.fixture(scope="module")
def patients():
    data = sw.generate_data(n=120, p=10, scenario=2, seed=3).data
    return sw.load_cohort(data.assign(id="K" + data["id"].astype(str)))


@pytest.fixture(scope="module")
def workers():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as running:
        yield running


def test_results_come_in_order_without_ids_and_on_one_thread(patients):
    seen = []
    monitor = sw.Monitor(lambda own: seen.append(own.fraction))
    results = map_resamples(lambda c, k, _: (k, c.ids[k], thread_count()), patients, range(8), monitor=monitor)
    assert results == [(k, k, 1) for k in range(8)]
    assert seen == [k / 8 for k in range(9)]


def test_cancelling_stops_the_rest(patients):
    started, monitor = [], sw.Monitor(lambda own: own.fraction and own.cancel())
    with pytest.raises(sw.Cancelled):
        map_resamples(lambda _, k, __: started.append(k), patients, range(1000), monitor=monitor)
    assert len(started) < 500


def test_a_missing_extra_is_named(patients, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(sw.InputError, match=r"swjm-dashboard\[dask\]"):
        map_resamples(print, patients, [1], scheduler="never-reached")


def test_an_address_that_does_not_answer_is_named(patients, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(sw.InputError, match="must be an address"):
        map_resamples(print, patients, [1], scheduler=" ")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(sw.InputError, match="No Dask scheduler answers"):
            map_resamples(print, patients, [1], scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}")


def test_a_cluster_gets_the_cohort_once_and_forgets_it(patients, workers, monkeypatch):
    def where(cohort, seed, _):
        time.sleep(0.05)
        return os.getpid(), np.random.default_rng(seed).choice(cohort.stop)

    sent = []
    monkeypatch.setattr(sw.Cohort, "__getstate__", lambda own: sent.append(own.ids) or own.__dict__, raising=False)
    there = map_resamples(where, patients, range(12), scheduler=workers.scheduler_address)
    assert [value for _, value in there] == [value for _, value in map_resamples(where, patients, range(12))]
    assert len({pid for pid, _ in there} - {os.getpid()}) == 2
    # The scheduler runs in this process, and passes the cohort on to the workers as bytes.
    assert len(sent) == 1 and isinstance(sent[0], pd.RangeIndex)
    with Client(workers, set_as_default=False) as client:
        assert any(time.sleep(0.05) or not any(client.has_what().values()) for _ in range(100))


def test_errors_and_cancelling_cross_the_cluster(patients, workers):
    def refuse(*_):
        raise sw.InputError("Too few patients.")

    with pytest.raises(sw.InputError, match="Too few patients"):
        map_resamples(refuse, patients, range(3), scheduler=workers.scheduler_address)
    monitor = sw.Monitor(lambda own: own.fraction and own.cancel())
    with pytest.raises(sw.Cancelled):
        map_resamples(lambda *_: 1, patients, range(10_000), monitor=monitor, scheduler=workers.scheduler_address)


def test_stability_is_the_same_on_a_cluster(patients, workers):
    fit = sw.cv_stagewise(patients)
    here, there = (
        sw.stability(fit, subsamples=4, noise_draws=2, seed=5, scheduler=address)
        for address in (None, workers.scheduler_address)
    )
    assert here.selection["selected"].any()
    pd.testing.assert_frame_equal(here.selection, there.selection)
    pd.testing.assert_frame_equal(here.unselected(), there.unselected(), rtol=1e-9)
    pd.testing.assert_frame_equal(here.partial_dependence("x1", 1), there.partial_dependence("x1", 1), rtol=1e-9)
