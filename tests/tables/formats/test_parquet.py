"""Parquet as databases and Spark write it."""

import io
from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import swjm_core as sw


def read(cells, decimal=None, **writing):
    file = io.BytesIO()
    parquet.write_table(pa.table({"x": cells}), file, **writing)
    return sw.read_table(file.getvalue(), decimal=decimal).to_frame()["x"]


@pytest.mark.parametrize("moment", [datetime(9999, 12, 31), datetime(2999, 1, 1, 12), datetime(1600, 1, 1)])
def test_far_dates_in_int96_do_not_wrap_round(moment):
    assert read([moment], use_deprecated_int96_timestamps=True).tolist() == [moment]


def test_only_a_declared_order_of_levels_is_kept():
    assert list(read(pa.array(["West", "East"]).dictionary_encode()).cat.categories) == ["East", "West"]
    ordered = pa.DictionaryArray.from_arrays([0, 1], ["low", "high"], ordered=True)
    assert list(read(ordered).cat.categories) == ["low", "high"]
    declared = pd.DataFrame({"x": pd.Categorical(["East", "West"], ["West", "East"])}).to_parquet()
    assert list(sw.read_table(declared)["x"].values.categories) == ["West", "East"]


@pytest.mark.parametrize("mark", [",", ".", None])
@pytest.mark.parametrize("cells", [[Decimal("1.234"), Decimal("250")], [1.234, 250.0]])
def test_stored_numbers_ignore_the_decimal_mark(cells, mark):
    assert read(cells, mark).tolist() == [1.234, 250]
