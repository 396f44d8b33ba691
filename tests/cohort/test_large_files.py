"""Long files: columns typed side by side, ids by the thousand, and oddities far down."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.tables.columns import THREADED_ROWS
from swjm_core.tables.levels import MANY
from swjm_core.threads import use_threads


@pytest.fixture(scope="module")
def long():
    frame = sw.generate_data(n=THREADED_ROWS // 2, seed=1).data.iloc[:, :8].round({"x1": 2, "x2": 2, "x3": 2})
    assert len(frame) > THREADED_ROWS and frame["id"].nunique() > MANY
    return frame.assign(id="P" + frame["id"].astype("str"), ward=np.where(frame["x1"] > 0, "North", "South"))


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}])
def test_a_long_shuffled_file_gives_back_every_row(long, threads, saved):
    contents = long.sample(frac=1, random_state=0).to_csv(index=False, **saved).encode()
    with use_threads(threads):
        loaded = sw.load_cohort(contents).to_frame().astype({"ward": "str"})
    tables = (table.sort_values(["id", "t.stop"], ignore_index=True) for table in (loaded, long))
    pd.testing.assert_frame_equal(*tables, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_on_the_last_row_alone_is_read(long, encoding):
    contents = long.to_csv(index=False) + "Q,0,1,0,0,1,1,1,Zürich\n"
    assert sw.read_table(contents.encode(encoding))["ward"].cell(len(long)) == "Zürich"


def test_a_point_late_in_a_file_of_decimal_commas_marks_thousands(long):
    contents = long.to_csv(index=False, sep=";", decimal=",") + "Q;0;1;0;0;1.234,5;1.234;1;North\n"
    assert sw.read_table(contents.encode()).to_frame(["x1", "x2"]).iloc[-1].tolist() == [1234.5, 1234]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d%b%y:%H:%M:%S", "%d. %B %Y, %H:%M"])
def test_many_moments_keep_their_own_day_and_time(spelling):
    minutes = np.random.default_rng(0).integers(0, 2_000_000, THREADED_ROWS)
    moments = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(minutes, unit="min"))
    written = moments.dt.strftime(spelling).str.replace("March", "März").rename("at")
    assert (
        sw.read_table(written.to_csv(sep="\t", index_label="id").encode()).to_frame()["at"].to_numpy() == moments
    ).all()


def with_moments(first, last):
    """A long column that ends in `last`."""
    rows = [f"{row},{first}" for row in range(MANY)]
    return "\n".join(["id,at", *rows, f"{MANY},{last}"]).encode()


@pytest.mark.parametrize("last", ["", "NA", "unknown", "not a date", "31/02/2021 10:00", "14/03/2021 25:00"])
def test_the_last_of_many_moments_is_missing_or_pointed_out(last):
    column = sw.read_table(with_moments("14/03/2021 10:30", last))["at"]
    assert np.flatnonzero(column.missing).tolist() == [MANY]
    assert (column.odd is not None) == (last not in ("", "NA", "unknown"))


def test_the_last_of_many_moments_can_settle_which_is_the_day():
    with pytest.raises(sw.InputError, match="day-first or month-first"):
        sw.read_table(with_moments("04/03/2021 10:30", "05/03/2021 10:30")).to_frame()
    for last, first in [("13/03/2021 10:30", "2021-03-04 10:30"), ("03/13/2021 10:30", "2021-04-03 10:30")]:
        assert sw.read_table(with_moments("04/03/2021 10:30", last)).to_frame()["at"].iloc[0] == pd.Timestamp(first)


def test_rare_levels_on_the_last_rows_alone_are_pooled(long):
    contents = long.to_csv(index=False) + "Q,0,1,0,0,1,1,1,East\nR,0,1,0,0,1,1,1,West\n"
    assert sw.load_cohort(contents.encode()).pooled == {"ward": ("East", "West")}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_stray_quotes_that_swallow_rows_far_down_are_refused(long, ending):
    contents = long.to_csv(index=False) + 'Q,0,1,0,0,1,1,1,"East\nR,0,1,0,0,1,1,1,West"\n'
    with pytest.raises(sw.InputError, match=f"Row {len(long) + 2} has a quotation mark"):
        sw.read_table(contents.replace("\n", ending).encode())
