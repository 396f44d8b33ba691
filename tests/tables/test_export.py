"""Downloads keep users' text as text."""

import csv
import io
import zipfile

import pandas as pd
from python_calamine import CalamineWorkbook

import swjm_core as sw
from swjm_core.tables.export import to_csv, to_xlsx
from swjm_core.terms.encoding import encoding_of

AWKWARD = ["age.group", "bmi[kg]", "> 65", "<b>x</b>", "![a](b)", "=1+1"]


def test_csv_disarms_formulas_in_names_cells_and_index_but_not_numbers():
    frame = pd.DataFrame(
        {"=a": ["@x", " +y", "-3", None], "n": [-1.5, 2, 3, 4]}, pd.Index(["=i", "b", "c", "d"], name="k")
    )
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"))))
    assert rows == [
        ["k", "'=a", "n"],
        ["'=i", "'@x", "-1.5"],
        ["b", "' +y", "2.0"],
        ["c", "-3", "3.0"],
        ["d", "", "4.0"],
    ]


def test_xlsx_stores_text_as_text():
    contents = to_xlsx({"a/b": pd.DataFrame({"=1+1": pd.Categorical(AWKWARD), "n": range(6)})})
    rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(contents)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert rows == [["=1+1", "n"], *([text, at] for at, text in enumerate(AWKWARD))]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(contents)).read("xl/worksheets/sheet1.xml")


def test_awkward_names_and_levels_survive_a_download_and_reload(clean):
    clean["=1+1"] = [AWKWARD[at % 6] for at in range(len(clean))]
    cohort = sw.load_cohort(clean.rename(columns=dict(zip(clean.columns[5:9], AWKWARD, strict=False))))
    assert set(encoding_of(cohort)["=1+1"].levels) == set(AWKWARD)
    assert encoding_of(sw.load_cohort(to_csv(cohort.to_frame()))) == encoding_of(cohort)
