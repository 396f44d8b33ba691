"""Rounding noise in times, and the numbering of patients."""

import numpy as np
import pytest

from swjm_core.cohort.ids import identify
from swjm_core.cohort.times import snap
from swjm_core.tables.column import NUMBER, Column


def test_only_times_that_differ_by_rounding_noise_move():
    start, stop = snap(np.array([1e-17, 0.1 + 0.2, 0.7]), np.array([0.3, 0.3001, 0.1 * 7]))
    assert (start.tolist(), stop.tolist()) == ([0, 0.3, 0.7], [0.3, 0.3001, 0.7])


def test_noise_is_found_among_many_times():
    clean = np.random.default_rng(0).random(20_000)
    noisy = np.where(np.arange(len(clean)) % 3, clean, np.nextafter(clean, 2))
    assert all((part == clean).all() for part in snap(noisy, clean))


@pytest.mark.parametrize("ids", [[7, 7, 3, 7, 9, 9], [7, np.nan, np.nan, 3, 7], [1.5, 1, 1.5], [2.0**60, 1]])
def test_patients_are_numbered_as_they_appear(ids):
    patient, found = identify(Column("id", NUMBER, np.array(ids, float)))
    expected = list(dict.fromkeys(one for one in ids if not np.isnan(one)))
    assert found.tolist() == expected
    assert patient.tolist() == [-1 if np.isnan(one) else expected.index(one) for one in ids]
