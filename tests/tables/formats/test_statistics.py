"""Dates, durations and labels in SPSS, Stata and SAS files."""

from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import swjm_core as sw

DAYS = (date(2021, 7, 1) - date(1960, 1, 1)).days
SPSS_SECONDS = (date(2021, 7, 1) - date(1582, 10, 14)).days * 86_400


@pytest.fixture
def saved(tmp_path):
    def saved(kind, values, **keywords):
        getattr(pyreadstat, f"write_{kind}")(pd.DataFrame({"x": values}, dtype=float), tmp_path / "file", **keywords)
        return sw.read_table(tmp_path / "file").to_frame()["x"]

    return saved


@pytest.mark.parametrize(
    ("kind", "display", "stored"),
    [
        *[("dta", display, DAYS) for display in ("%td", "%tdDD/NN/CCYY", "%-tdMon_dd,_CCYY", "%dD_m_Y")],
        *[("dta", display, DAYS * 86_400_000) for display in ("%tc", "%tcCCYY-NN-DD_HH:MM", "%tcHH:MM")],
        ("dta", "%tm", 61 * 12 + 6),
        ("dta", "%tq", 61 * 4 + 2),
        *[("xport", display, DAYS) for display in ("DATE11.", "DDMMYYP10.", "WORDDATX20.", "E8601DA10.", "MONYY7.")],
        *[("xport", display, DAYS * 86_400) for display in ("DATETIME23.3", "DTDATE9.", "E8601DT19.", "NLDATM30.")],
        *[("sav", display, SPSS_SECONDS) for display in ("EDATE10", "SDATE8", "MOYR8", "DATETIME17")],
    ],
)
def test_a_date_is_read_whatever_its_display_format(saved, kind, display, stored):
    assert saved(kind, [stored, np.nan], variable_format={"x": display}).tolist() == [
        pd.Timestamp("2021-07-01"),
        pd.NaT,
    ]


@pytest.mark.parametrize(("kind", "display"), [("dta", "%9.0g"), ("xport", "DAYFMT8."), ("sav", "F8.0")])
def test_other_formats_leave_numbers(saved, kind, display):
    assert saved(kind, [DAYS], variable_format={"x": display}).tolist() == [DAYS]


@pytest.mark.parametrize(
    ("kind", "display", "per_day"),
    [("sav", "DTIME11", 86_400), ("sav", "TIME8", 86_400), ("xport", "TIME9.", 86_400), ("dta", "%tcHH:MM", 864e5)],
)
def test_durations_keep_their_days(saved, kind, display, per_day):
    days = np.array([0.25, 3.5, np.nan])
    np.testing.assert_array_equal(saved(kind, days * per_day, variable_format={"x": display}), days)


@pytest.mark.parametrize(("kind", "code", "label"), [("sav", 0, "None"), ("dta", 0, "NONE"), ("sav", 88, "None")])
def test_a_count_labelled_none_is_zero(saved, kind, code, label):
    read = saved(kind, [code, 1, 2, 5, 9], variable_value_labels={"x": {code: label, 9: "Unknown"}})
    np.testing.assert_array_equal(read, [0, 1, 2, 5, np.nan])


def test_labelled_codes_keep_their_numbers(tmp_path):
    labels = {"outcome_code": {101: "Readmitted", 102: "Died"}}
    pyreadstat.write_sav(pd.DataFrame({"outcome_code": [101, 102]}), tmp_path / "file", variable_value_labels=labels)
    column = sw.read_table(tmp_path / "file")["outcome_code"]
    assert (list(column.values), list(column.codes)) == (["Readmitted", "Died"], [101, 102])
