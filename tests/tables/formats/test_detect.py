"""Binary formats, with their sheets, dates and value labels."""

import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from plain import FIXTURES

import swjm_core as sw
from swjm_core.cohort.layouts.templates import TEMPLATES
from swjm_core.terms.encoding import encoding_of

LAYOUT = sw.Intervals("id", "t_start", "t_stop", "event", "status")
WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "old.dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sas7bdat": lambda frame, path: pyreadstat.write_sas7bdat(frame, path),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame, path),
    "rds": lambda frame, path: rdata.write_rds(path, frame.astype({"id": object, "ward": object})),
    "rda": lambda frame, path: rdata.write_rda(path, {"d": frame.astype({"id": object, "ward": object})}),
}


@pytest.fixture
def write(clean, tmp_path):
    def write(kind):
        WRITERS[kind](clean.rename(columns=lambda name: name.replace(".", "_")), tmp_path / f"cohort.{kind}")
        return tmp_path / f"cohort.{kind}"

    return write


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_gives_the_same_cohort(kind, write, assert_same):
    assert_same(sw.load_cohort(write(kind), LAYOUT))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_short_is_refused(kind, write):
    contents = write(kind).read_bytes()
    with pytest.raises(sw.InputError):
        sw.load_cohort(contents[: len(contents) // 2 + 7], LAYOUT)


@pytest.mark.parametrize("writer", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_name_levels_and_outcomes(writer, clean, tmp_path):
    coded = clean[["id", "t.stop"]].set_axis(["id", "time"], axis=1)
    coded["outcome"] = clean["event"] + 2 * clean["status"]
    coded["ward"] = clean["ward"].map({"West": 1, "Nörd": 2, "South wing": 3})
    coded["age"] = np.where(clean.index == 0, 98, 40 + clean["id"].str[1:].astype(int) % 50)
    labels = {
        "outcome": {0: "Censored", 1: "Readmitted", 2: "Died"},
        "ward": {1: "W", 2: "N", 3: "S"},
        "age": {98: "Unknown"},
    }
    writer(coded, tmp_path / "coded", variable_value_labels=labels)
    by_number = sw.Events("id", "time", ("outcome", [1]), ("outcome", [2]))
    for cohort in (sw.load_cohort(tmp_path / "coded"), sw.load_cohort(tmp_path / "coded", by_number)):
        assert (cohort.n_readmissions, cohort.n_deaths) == (clean["event"].sum(), clean["status"].sum())
        assert encoding_of(cohort).terms == ["ward=N", "ward=S", "age"]
        assert np.isnan(cohort.covariates["age"][0])


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_open_workbooks_keep_their_dates(kind):
    """The fixtures are the Admissions template, opened and saved by LibreOffice."""
    saved, typed = (sw.load_cohort(file) for file in (FIXTURES / f"stays.{kind}", TEMPLATES["admissions"].encode()))
    pd.testing.assert_frame_equal(saved.to_frame(), typed.to_frame())


def test_a_tibble_saved_by_r_keeps_its_dates_factors_and_labels():
    frame = sw.read_table(FIXTURES / "tibble.rds").to_frame()
    assert frame["day"].tolist()[:2] == [pd.Timestamp("2021-03-14"), pd.Timestamp("2021-12-01")]
    assert frame["moment"][1] == pd.Timestamp("2021-03-14 23:30")
    assert list(frame["stage"].cat.categories) == ["low", "high"]
    assert frame["sex"].tolist() == ["Female", "Male", "Male"]
    np.testing.assert_array_equal(frame[["count", "flag", "wait"]].T, [[1, np.nan, 3], [1, 0, np.nan], [7, 14, 21]])


def test_sheets_can_be_chosen_and_joined(clean, tmp_path, assert_same, note):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes", index=False)
        clean.iloc[:, :-1].to_excel(book, sheet_name="Rows", index=False)
        clean[["id", "ward"]].drop_duplicates().to_excel(book, sheet_name="People", index=False)
    assert "'Rows'" in note(sw.load_cohort(path), "the largest")
    assert_same(sw.load_cohort(path, sheet="Rows", patients_sheet="People"))
    with pytest.raises(sw.InputError, match="'Notes', 'Rows', 'People'"):
        sw.load_cohort(path, sheet="Stays")


def test_a_sheet_with_a_far_away_cell_is_refused_unread(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "far.xlsx", engine="xlsxwriter") as book:
        sheet = book.book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)
    with pytest.raises(sw.InputError, match="cells, the limit"):
        sw.read_table(path)


def test_a_zip_archive_says_to_unzip(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "id\n1")
    with pytest.raises(sw.InputError, match="Unzip"):
        sw.read_table(path)
