import gc
import threading
import weakref

import numpy as np

from _ui.job import Job
from swjm_core import InputError


def finished(work):
    job = Job(work, print)
    job.wait(30)
    assert not job.running
    return job


def test_a_result_is_kept():
    job = finished(lambda monitor: 42)
    assert (job.result, job.error, job.cancelled) == (42, None, False)


def test_bad_input_is_explained():
    def work(monitor):
        raise InputError("Too few deaths.")

    assert finished(work).error == "Too few deaths."


def test_a_fault_is_reported_without_its_message():
    job = finished(lambda monitor: {}["K017"])
    assert "KeyError" in job.error
    assert "K017" not in job.error


def test_a_cancelled_job_stops_and_frees_its_memory():
    started, held = threading.Event(), []

    def work(monitor):
        block = np.zeros(1000)
        held.append(weakref.ref(block))
        monitor.preview = lambda: block
        started.set()
        while True:
            monitor.update(0.5, "Working")

    job = Job(work, print)
    assert started.wait(30)
    assert job.running
    job.cancel()
    job.wait(30)
    gc.collect()
    assert job.cancelled
    assert held[0]() is None
