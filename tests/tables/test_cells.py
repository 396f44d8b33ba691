"""Codes, durations, offsets from UTC and missing marks, cell by cell."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


def read(columns, **options):
    return sw.read_table(pd.DataFrame(columns).to_csv(index=False, sep="\t").encode(), **options)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("reason", ["0389", "389", "4280", "42731"]),
        ("reason", ["038.9", "250.00", "250.0", "486"]),
        ("reason", [*map(str, range(4280, 4300)), "V4581", "E8490"]),
        ("ICD9_CODE", ["4280", "486", "42731"]),
        ("Primary diagnosis", ["428.0", "250.00", "250.0"]),
    ],
)
def test_codes_are_levels_as_written(name, cells):
    column = read({"id": range(len(cells)), name: cells})[name]
    assert (column.kind, list(column.values)) == ("category", cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("sodium", ["098", "135", "140"]), ("days since diagnosis", ["120", "3650", "400"]), ("age", ["07", "65", "101"])],
)
def test_measurements_stay_numbers(name, cells):
    assert read({"id": range(3), name: cells})[name].values.tolist() == [*map(float, cells)]


@pytest.mark.parametrize("ids", [("12E3", "12000"), ("1e2", "100"), ("0389", "389")])
def test_ids_that_are_equal_as_numbers_stay_apart(ids):
    rows = "".join(f"{one},0,5,0,1\n" for one in ids)
    assert tuple(sw.load_cohort(f"id,t.start,t.stop,event,status\n{rows}".encode()).ids) == ids


def test_a_numeric_missing_mark_can_be_undone():
    table = read({"id": ["98", "99", "lost"], "x": [1, 2, None]}, missing_marks=["99", "lost"])
    np.testing.assert_array_equal(table["id"].values, [98, np.nan, np.nan])
    np.testing.assert_array_equal(table["id"].take(np.array([1, 2])).unmarked.values, [99, np.nan])
    assert table["x"].unmarked is None


@pytest.mark.parametrize(
    ("name", "cells", "days"),
    [
        ("x", ["36:00", "6:00"], [1.5, 0.25]),
        ("x", ["1 day, 12:00:00", "6:00:00"], [1.5, 0.25]),
        ("ED wait", ["12:00", "06:00"], [0.5, 0.25]),
    ],
)
def test_written_durations_are_days(name, cells, days):
    assert read({"id": ["A", "B"], name: cells})[name].values.tolist() == days


def test_times_of_day_are_not_durations():
    assert read({"id": ["A", "B"], "arrival": ["12:00", "06:00"]})["arrival"].kind == "category"


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("2021-03-27T22:00:00+01:00", "2021-03-28T09:00:00+02:00"),
        ("2021-03-27T21:00:00Z", "2021-03-28T02:00:00-0500"),
        ("27/03/2021 21:00 UTC", "28/03/2021 12:30 +05:30"),
        ("2021-03-27 22:00:00+01", "2021-03-28 07:00:00+00"),
    ],
)
def test_elapsed_time_allows_for_offsets_from_utc(first, last):
    frame = read({"both": [first, last], "first": first, "last": last}).to_frame()
    assert frame["both"].diff().iloc[1] == (frame["last"] - frame["first"]).iloc[0] == pd.Timedelta(hours=10)


def test_stored_times_in_two_zones_go_onto_one_clock():
    moment = pd.Series([pd.Timestamp("2021-03-27 21:00", tz="UTC")])
    frame = sw.read_table(pd.DataFrame({"a": moment.dt.tz_convert("Asia/Tokyo"), "b": moment})).to_frame()
    assert frame.iloc[0].tolist() == [pd.Timestamp("2021-03-28 06:00")] * 2


def test_midnights_with_offsets_keep_their_days():
    column = read({"id": ["A", "B"], "x": ["2021-01-05T00:00:00+01:00", "2021-07-05T00:00:00+02:00"]})["x"]
    assert pd.Series(column.to_array()).tolist() == [pd.Timestamp("2021-01-05"), pd.Timestamp("2021-07-05")]


@pytest.mark.parametrize("late", ["31/02/2021 10:00", "14/03/2021", "14/03/2021 25:00", "soon", "", "5/3/2021 1:05 pm"])
def test_a_moment_spelled_oddly_far_down_is_read_as_at_the_top(late):
    cells = list(pd.date_range("2021-03-01", periods=300, freq="187min").strftime("%d/%m/%Y %H:%M"))
    below, above = (read({"id": range(301), "x": order})["x"] for order in ([*cells, late], [late, *cells]))
    np.testing.assert_array_equal(below.values, np.roll(above.values, -1))
    assert below.values[1] - below.values[0] == 187 * 60
