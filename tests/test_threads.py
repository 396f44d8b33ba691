"""Results that are worked out on demand, or ahead of it."""

import threading
from functools import partial

import pytest

from swjm_core.threads import OnDemand, use_threads


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_each_job_runs_once_whoever_takes_it(threads):
    done = []

    def job(number):
        done.append(number)
        return sum(range(number * 500))

    with use_threads(threads):
        results = OnDemand({number: partial(job, number) for number in range(60)}, ahead=True)
    assert results[59] == sum(range(59 * 500))
    assert dict(results) == {number: sum(range(number * 500)) for number in range(60)}
    assert sorted(done) == list(range(60)) and results.get("absent") is None


def test_the_asker_takes_other_jobs_while_it_waits():
    begun, released = threading.Event(), threading.Event()
    with use_threads(2):
        results = OnDemand({"slow": lambda: begun.set() or released.wait(5), "other": released.set}, ahead=True)
    assert begun.wait(5) and results["slow"]


@pytest.mark.parametrize("ahead", [False, True])
def test_a_failure_reaches_the_asker(ahead):
    with pytest.raises(ZeroDivisionError):
        OnDemand({"bad": lambda: 1 / 0}, ahead)["bad"]
