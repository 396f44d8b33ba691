"""The quick ways of ordering rows, against plain Python."""

import numpy as np
import pytest

from swjm_core.tables.ordering import distinct, distinct_times, numbered, snap, time_order

TIMES = {
    "days": lambda rng, size: rng.integers(0, 6, size).astype(float),
    "fractions": lambda rng, size: rng.choice(rng.exponential(1, 40), size),
    "seconds either side of 1970": lambda rng, size: rng.integers(-9, 9, size) * 1e8 + rng.integers(0, 3, size),
    "extremes": lambda rng, size: rng.choice([-np.inf, -1e15, -0.0, 0.0, 5e-324, 1.0, 1e15, np.inf], size),
}


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("already", [None, 0, 1], ids=["shuffled", "by patient", "by time"])
def test_rows_are_ordered_as_a_stable_sort_would(times, already):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        size = rng.integers(1, 200)
        patient = rng.choice(rng.integers(0, 200_000, size // 2 + 1), size)
        keys = [patient, TIMES[times](rng, size), rng.integers(0, seed % 8 + 1, size)]
        if already is not None:
            keys[already].sort()
        assert time_order(*keys).tolist() == sorted(range(size), key=lambda row: [key[row] for key in keys])


@pytest.mark.parametrize("spread", [1, 50, 10**12])
def test_distinct_numbers_close_together_or_far_apart(spread):
    numbers = np.random.default_rng(0).integers(-spread, spread, 60)
    assert distinct(numbers).tolist() == sorted(set(numbers))


@pytest.mark.parametrize("times", ["days", "fractions"])
def test_no_time_is_overlooked(times):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        stop = TIMES[times](rng, 8)
        start = np.where(rng.random(8) < 0.5, np.roll(stop, 1), TIMES[times](rng, 8))
        assert distinct_times(start, stop).tolist() == sorted({0, *start, *stop})


def test_only_times_that_differ_by_rounding_noise_move():
    start, stop = snap(np.array([1e-17, 0.1 + 0.2, 0.7]), np.array([0.3, 0.3001, 0.1 * 7]))
    assert (start.tolist(), stop.tolist()) == ([0, 0.3, 0.7], [0.3, 0.3001, 0.7])


def test_noise_is_found_among_many_times():
    clean = np.random.default_rng(0).random(20_000)
    noisy = np.where(np.arange(len(clean)) % 3, clean, np.nextafter(clean, 2))
    assert all((part == clean).all() for part in snap(noisy, clean))


@pytest.mark.parametrize("ids", [[7, 7, 3, 7, 9, 9], [7, np.nan, np.nan, 3, 7], [1.5, 1, 1.5], [2.0**60, 1]])
def test_patients_are_numbered_as_they_appear(ids):
    patient, found = numbered(np.array(ids, float))
    expected = list(dict.fromkeys(one for one in ids if not np.isnan(one)))
    assert found.tolist() == expected
    assert patient.tolist() == [-1 if np.isnan(one) else expected.index(one) for one in ids]
