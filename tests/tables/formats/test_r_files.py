"""Columns saved by R itself: see fixtures/r_columns.R."""

import numpy as np
import pandas as pd
import pytest
from plain import FIXTURES

import swjm_core as sw


@pytest.fixture(scope="module")
def table():
    return sw.read_table(FIXTURES / "r_columns.RData", sheet="d")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("count", [81, -2, np.nan]),
        ("scaled", [-1, 0, 1]),
        ("pair.low", [1, np.nan, 3]),
        ("pair.high", [4, 5, 6]),
        ("inner.x", [7, 8, 9]),
        ("sodium", [140, np.nan, 135]),
        ("score", [np.nan, 3, np.nan]),
    ],
)
def test_numbers_are_those_that_r_shows(table, name, values):
    np.testing.assert_array_equal(table[name].values, values)


def test_long_ids_keep_every_digit(table):
    assert list(table["long_id"].text) == [str(2**53 + 1), str(2**53), "5"]


def test_a_label_declared_missing_is_no_level(table):
    assert list(table["smoker"].values.categories) == ["Never", "Current"]


def test_dates_saved_without_a_time_zone_keep_their_days(table):
    assert [table["day"].cell(row) for row in range(3)] == ["2021-01-14", "2021-07-01", "2021-12-01"]
    assert table["open"].cell(1) == "9999-12-31"


def test_plain_dates_show_the_time_zone_of_the_times_beside_them():
    frame = sw.read_table(FIXTURES / "r_columns.RData", sheet="moments").to_frame()
    assert frame["born"].iloc[0] == pd.Timestamp("1980-01-15")
    assert frame["admitted"].iloc[0] == pd.Timestamp("2021-03-25 07:30")  # 08:30 in summer time
