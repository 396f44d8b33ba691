"""The Data page in a browser."""

import csv
import io
from pathlib import Path

import swjm_core as sw

FIRST_BOX = 42, 52  # pixels from the corner of the table of covariates
AWKWARD = ["age.group", "bmi[kg]", "> 65", "<b>x</b>", "![a](b)", "=1+1"]


def download(dashboard, label):
    with dashboard.page.expect_download() as waiting:
        dashboard.page.get_by_role("button", name=label).click()
    return Path(waiting.value.path()).read_bytes()


def test_awkward_names_stay_text_and_the_downloads_repeat_the_cohort(dashboard, tmp_path):
    data = sw.generate_data(n=80).data.iloc[:, :11]
    data.columns = [*data.columns[:5], *AWKWARD]
    data[AWKWARD] = data[AWKWARD].round(2).astype(str)
    data.loc[0, AWKWARD] = "<5"
    data["level"] = [AWKWARD[patient % 6] for patient in data["id"]]
    data.to_csv(file := tmp_path / "awkward.csv", index=False)
    dashboard.upload(file)
    dashboard.page.get_by_role("tab", name="Cleaning notes").click()
    dashboard.settle()
    assert all(f"Column '{name}' is numeric" in dashboard.text for name in AWKWARD)

    dashboard.choose("Cleaned table")
    rows = list(csv.reader(io.StringIO(download(dashboard, "Download the cleaned table").decode("utf-8-sig"))))
    assert len(rows) == len(data) + 1 and "'=1+1" in rows[0]
    assert not any(cell.startswith("=") for row in rows for cell in row)

    dashboard.choose("Save or open analysis settings")
    assert sw.load_analysis(download(dashboard, "Save the settings")).covariates == (*AWKWARD, "level")


def test_the_covariate_table_stays_in_place_as_columns_are_switched_off_and_on(dashboard, tmp_path):
    data = sw.generate_data(n=80).data.round(2).astype({"x1": str})
    data.loc[0, "x1"] = "<0.1"  # a warning that comes and goes with the column
    data.to_csv(file := tmp_path / "cohort.csv", index=False)
    dashboard.upload(file).choose("Covariates and cleaning")
    editor = dashboard.page.locator('[data-testid="stDataFrame"]:visible').first
    box = editor.bounding_box()
    for expected in ("9", "10"):
        dashboard.page.mouse.click(box["x"] + FIRST_BOX[0], box["y"] + FIRST_BOX[1])
        dashboard.settle()
        assert dashboard.page.get_by_test_id("stMetricValue").nth(3).inner_text() == expected
        assert editor.bounding_box() == box
