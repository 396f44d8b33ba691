"""Workbooks laid out for people to read."""

import io
import json
from datetime import date

import pytest
import xlsxwriter

import swjm_core as sw

STAYS = [[f"P{at}", date(2021, 3, at), date(2021, 4, at), 130 + at, at / 2] for at in range(1, 13)]
NAMES = ["ID", "Admitted", "Discharged", "Sodium", "Urea"]


def workbook(rows, finish=lambda book, sheet: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("Stays")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        finish(book, sheet)
    return file.getvalue()


def merging(cells):
    return lambda book, sheet: [sheet.merge_range(where, text) for where, text in cells.items()]


@pytest.mark.parametrize("hide", ["hide", "very_hidden"])
def test_a_hidden_sheet_is_read_only_by_name(hide):
    def add(book, sheet):
        old = book.add_worksheet("Old")
        old.write_column(0, 0, ["x", *range(500)])
        getattr(old, hide)()

    file = workbook([NAMES, *STAYS], add)
    assert sw.read_table(file).sheet == "Stays"
    assert "hidden 'Old'" in sw.read_table(file).notes[0]
    assert len(sw.read_table(file, sheet="Old")) == 500


FOOTERS = [
    [[], ["Report run on 05/01/2024 by Information Services"]],
    [["Source: patient administration system"], ["* provisional figures"]],
    [[], ["Printed:", date(2024, 1, 5)], ["", "", "Page 1 of 1"]],
    [["Total", "", "", 1638], [], ["Confidential"]],
    [["Number of stays:", 12], []],
    [[], ["Run by", "J Smith", "on", "Monday"]],
]


@pytest.mark.parametrize("footer", FOOTERS)
def test_a_footer_is_not_a_patient(footer):
    rows = [NAMES, *STAYS, *footer]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows).encode()
    for file in (workbook(rows), text):
        assert list(sw.read_table(file)["ID"].values) == [stay[0] for stay in STAYS]


@pytest.mark.parametrize("last", [[["P13"]], [[], ["P13"]], [["TBC"]], [["not known", date(2021, 5, 1)]]])
def test_an_unfinished_last_record_is_kept(last):
    assert len(sw.read_table(workbook([NAMES, *STAYS, *last]))) == 13


@pytest.mark.parametrize(
    ("top", "merged", "names"),
    [
        (
            [[], ["", "", "", "Sodium", "Urea"]],
            {"A1:A2": "ID", "B1:B2": "Admitted", "C1:C2": "Discharged", "D1:E1": "Bloods"},
            NAMES,
        ),
        ([["ID"], ["", *NAMES[1:]]], {"B1:C1": "Stay", "D1:E1": "Bloods"}, NAMES),
        ([NAMES[:3], ["", "", "", "Sodium", "Urea"]], {"D1:E1": "Bloods"}, NAMES),
        ([[], NAMES], {"A1:E1": "Stays in 2021"}, NAMES),
        (
            [[], [], ["", "First", "Last", "First", "Last"]],
            {"A1:E1": "Stays in 2021", "A2:A3": "ID", "B2:C2": "Day", "D2:E2": "Urea"},
            ["ID", "Day First", "Day Last", "Urea First", "Urea Last"],
        ),
    ],
)
def test_merged_header_cells_keep_their_names(top, merged, names):
    table = sw.read_table(workbook([*top, *STAYS], merging(merged)))
    assert (list(table.columns), len(table), table.rows[0]) == (names, 12, len(top) + 1)


def test_a_name_that_saved_settings_have_for_a_merged_header_still_finds_its_column():
    table = sw.read_table(workbook([[], ["", *NAMES[1:]], *STAYS], merging({"A1:A2": "ID"})))
    assert table["column 1"] is table["ID"]


def test_an_id_merged_over_a_patients_stays_is_on_each():
    table = sw.read_table(workbook([NAMES, *STAYS], merging({"A2:A4": "P1"})))
    assert list(table["ID"].values[:4]) == ["P1", "P1", "P1", "P4"]


@pytest.mark.parametrize("far", ["XFD1048576", "ZZ900000"])
def test_a_far_cell_that_is_only_formatted_is_ignored(far):
    file = workbook([NAMES, *STAYS], lambda book, sheet: sheet.write_blank(far, None, book.add_format({"bold": True})))
    assert sw.read_table(file).to_frame().shape == (12, 5)


@pytest.mark.parametrize("shown", ["[h]:mm:ss", "[mm]:ss", "h:mm", "d hh:mm"])
def test_durations_are_days(shown):
    def add(book, sheet):
        sheet.write_column("B2", [0.25, 1.5, 12.125], book.add_format({"num_format": shown}))

    assert sw.read_table(workbook([["ID", "x"], ["A"], ["B"], ["C"]], add))["x"].values.tolist() == [0.25, 1.5, 12.125]


def test_settings_of_format_1_still_read_the_hidden_sheet_that_they_name(clean, assert_same):
    def add(book, sheet):
        hidden = book.add_worksheet("Rows")
        for at, row in enumerate([clean.columns, *clean.to_numpy().tolist()]):
            hidden.write_row(at, 0, row)
        hidden.hide()

    columns = {"id": "id", "start": "t.start", "stop": "t.stop", "readmission": "event", "death": "status"}
    saved = {
        "format": "swjm-analysis",
        "version": 1,
        "layout": "intervals",
        "columns": columns,
        "data": {"sheet": "Rows"},
    }
    assert_same(sw.load_analysis(json.dumps(saved).encode()).cohort(workbook([NAMES, *STAYS], add)))
