"""Text files as people save them give the clean file's cohort, or a message that names the cause."""

import bz2
import csv
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.tables import limits


def text(frame, **keywords):
    return frame.to_csv(index=False, lineterminator="\n", **keywords)


def spelled(frame, pattern, marks):
    swap = str.maketrans(",.", marks)
    return frame.assign(
        **{name: frame[name].map(lambda x: format(x, pattern).translate(swap)) for name in ("score", "cost")}
    )


def under_header(frame, line):
    return text(frame).replace("\n", f"\n{line}\n", 1)


SAVED = {
    "windows": lambda f: text(f).replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda f: text(f).replace("\n", "\r"),
    "utf-8 with a mark": lambda f: text(f).encode("utf-8-sig"),
    "unicode text": lambda f: text(f, sep="\t").encode("utf-16"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode(), compresslevel=1),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "german": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=",", quoting=csv.QUOTE_ALL),
    "separator line": lambda f: "sep=;\n" + text(f, sep=";"),
    "bars": lambda f: text(f, sep="|"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "stray spaces": lambda f: text(f).replace(",", " , "),
    "title": lambda f: "Readmissions, 2021 to 2024\nExported by,Analytics\n\n" + text(f),
    "empty rows": lambda f: under_header(f, "\n  \n,,,,,,,,") + ",,,,,,,,\n\n",
    "units": lambda f: under_header(f, ",days,days,,,points,EUR,,"),
    "database client": lambda f: under_header(f, ",".join(["----"] * 9)) + "\n(345 rows affected)\n",
    "totals": lambda f: text(f) + "Total,,,210,31,,,,\n",
    "trailing separator": lambda f: text(f).replace("\n", ",\n"),
    "row names": lambda f: f.to_csv(),
    "capitals": lambda f: text(f.rename(columns=str.upper)),
    "thousands commas": lambda f: text(spelled(f, ",", ",.")),
    "thousands points": lambda f: text(spelled(f, ",", ".,"), sep=";"),
    "thousands spaces": lambda f: text(spelled(f, ",", "\u202f,"), sep=";"),
    "swiss": lambda f: text(spelled(f, ",", "'."), sep=";"),
    "yes and no": lambda f: text(
        f.assign(event=f.event.map({0: "No", 1: "YES "}), smoker=f.smoker.map({0: "n", 1: "y"}))
    ),
    "true and false": lambda f: text(f.assign(status=f.status == 1)),
    "letter case": lambda f: text(f.assign(ward=f.ward.mask(f.index % 7 == 0, f.ward.str.upper()))),
    "full stops": lambda f: text(f.assign(ward=f.ward.mask(f.index % 7 == 0, f.ward + "."))),
    "wide letters": lambda f: text(f).replace("West", "Ｗest", 3),
    "id case": lambda f: text(f.assign(id=f.id.mask(f.id.duplicated() & (f.index % 40 == 0), f.id.str.lower()))),
    "minus signs": lambda f: text(f).replace(",-", ",−"),
    "units in cells": lambda f: text(f.assign(cost=f.cost.astype(str) + " EUR")),
}


@pytest.mark.parametrize("late", ["<5", "inf", "1e999", "high", " 2.5 ", "1,234.5", "1e300", "-0.0", "0x1p3"])
def test_a_measurement_spelled_oddly_far_down_is_read_as_at_the_top(late):
    cells = [f"{number}.25" for number in range(300)]
    np.testing.assert_array_equal(column([*cells, late]), np.roll(column([late, *cells]), -1))


def test_decimal_commas_hold_beside_a_number_that_overflows():
    np.testing.assert_array_equal(column(["1,234"] * 200 + ["inf"], decimal=","), [1.234] * 200 + [np.nan])


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_cohort(way, clean, assert_same):
    saved = SAVED[way](clean)
    cohort = sw.load_cohort(saved.encode() if isinstance(saved, str) else saved)
    assert_same(cohort)


def column(cells, **options):
    rows = "\n".join(f"P{at}\t{cell}" for at, cell in enumerate(cells))
    return sw.read_table(f"id\tx\n{rows}".encode(), **options).to_frame()["x"]


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NULL", ".", " ", "#N/A", "NaN", "unknown", "-", "\\N"])
def test_missing_marks_leave_a_column_numeric(mark):
    np.testing.assert_array_equal(column(["1.5", mark, "2"]), [1.5, np.nan, 2])


def test_none_is_a_level_among_words():
    assert list(column(["None", "Private", "NULL"]).cat.categories) == ["None", "Private"]


@pytest.mark.parametrize(
    "written",
    ["2021-03-14", "14/03/2021", "3/14/2021", "14.03.21", "2021/03/14", "14 Mar 2021", "March 14, 2021", "14MAR2021"],
)
@pytest.mark.parametrize(
    ("clock", "time"), [("", "00:00"), (" 15:30", "15:30"), (" 3:30:00 PM", "15:30"), ("T00:30:00+01:00", "00:30")]
)
def test_date_spellings(written, clock, time):
    assert column([written + clock])[2] == pd.Timestamp(f"2021-03-14 {time}")


def test_dates_with_no_day_above_twelve_are_asked_about():
    with pytest.raises(sw.InputError, match=r"03/04/2021.*day-first or month-first"):
        column(["03/04/2021", "05/06/2021"])
    assert column(["03/04/2021"], day_first=True)[2] == pd.Timestamp("2021-04-03")
    assert column(["03/04/2021"], day_first=False)[2] == pd.Timestamp("2021-03-04")
    assert column(["03/04/2021", "05/26/2021"])[2] == pd.Timestamp("2021-03-04")


def test_a_mark_that_could_be_either_is_asked_about_or_settled_by_other_columns():
    with pytest.raises(sw.InputError, match=r"1\.234.*decimal"):
        sw.read_table(b"id;x\nA;1.234\nB;987").to_frame()
    assert sw.read_table(b"id;x\nA;1.234\nB;987", decimal=",").to_frame()["x"][2] == 1234
    assert sw.read_table(b"id;x;y\nA;1.234;0,5\nB;987;1").to_frame()["x"][2] == 1234
    assert sw.read_table(b"id;x;y\nA;1.234;0.5\nB;987;1").to_frame()["x"][2] == 1.234


@pytest.mark.parametrize("ids", [("007", "7"), ("1.1", "1.10"), ("9007199254740993", "9007199254740992"), ("a", "A")])
def test_ids_that_look_alike_stay_apart(ids):
    rows = "".join(f"{one},0,5,0,1\n" for one in ids)
    assert tuple(sw.load_cohort(f"id,t.start,t.stop,event,status\n{rows}".encode()).ids) == ids


def test_another_encoding_can_be_named():
    assert sw.read_table("id,x\nA,Łódź".encode("cp1250"), encoding="cp1250").to_frame()["x"][2] == "Łódź"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (b"id,a,b\n", "no rows"),
        (b"1,0,5,1,0\n2,0,7,0,1\n", "column names"),
        (b"id,a,b\nA,1,2\n\nB,1\nC,1,2\nD,1,2,3\n", "Row 4 has 2 cells.*6"),
        (b'id,a,b,c\nA,1,2,"x\nB,1,2,y\nC,1,2,z"\n', "Row 2.*quotation"),
        (bytes(range(256)) * 4, "not a table"),
        (gzip.compress(b"id,a\nA,1\n" * 99, mtime=0)[:-9], "damaged"),
    ],
)
def test_damaged_files_are_refused_with_the_cause(contents, message):
    with pytest.raises(sw.InputError, match=message):
        sw.read_table(contents)


def test_row_numbers_are_those_of_the_file():
    contents = b"Title\n\nid,t.start,t.stop,event,status\nA,0,5,0,0\n\n \nB,9,5,0,0\n"
    with pytest.raises(sw.InputError, match="Patient B, row 7"):
        sw.load_cohort(contents)


@pytest.mark.parametrize(
    ("measure", "most"), [("bytes", 9000), ("rows", 50), ("columns", 8), ("cells", 99), ("terms", 4)]
)
def test_limits_hold_after_decompression(measure, most, clean, monkeypatch):
    packed = gzip.compress(text(clean).encode())
    assert len(packed) < 9000
    monkeypatch.setitem(limits.LIMITS, measure, most)
    with pytest.raises(sw.InputError, match=f"more than {most:,} {measure}"):
        sw.load_cohort(packed)


def test_the_callers_frame_is_not_changed_or_shared(clean, clean_table):
    cohort = sw.load_cohort(clean)
    pd.testing.assert_frame_equal(clean, clean_table)
    clean.loc[0, "score"] = 99.0
    assert cohort.covariates["score"][0] == clean_table["score"][0]


def test_a_last_row_is_kept_where_total_is_a_level():
    assert len(sw.read_table(b"replacement,id\nTotal,A\nPartial,B\nTotal,C")) == 3


def test_line_breaks_in_cells_are_read_across_blocks():
    table = sw.read_table(b"id,x,remark\n" + b'1,2,"%s\nmore\nstill more"\n' % (b"a" * 500) * 5000)
    assert (len(table), table.rows[-1], len(table["remark"].values.categories)) == (5000, 5001, 1)


WARD = "Surname,Age,Sodium\nAdams,71,138\nBrown,64,131\nClark,80,140\n"


@pytest.mark.parametrize("last", ["Sum,77,135", "Mean,72,129", "Total,,", "Sum,77,135\nDavis,60,139"])
def test_a_surname_is_not_a_total(last):
    assert len(sw.read_table(f"{WARD}{last}".encode())) == 3 + len(last.splitlines())


@pytest.mark.parametrize("last", ["Sum,215,409", "Mean,71.7,136.3", "Total,3,", "Total:,,", "Sum,215,409\nMean,71.7,"])
def test_a_total_under_names_is_known_by_its_numbers(last):
    assert len(sw.read_table(f"{WARD}{last}".encode())) == 3


def test_a_total_counts_the_patient_named_sum_above_it():
    assert len(sw.read_table(f"{WARD}Sum,77,135\nTotal,292,544".encode())) == 4


def test_a_name_with_one_word_all_along_is_a_patient():
    assert len(sw.read_table(WARD.replace("\n", "\nAbel,lost,lost\n", 1).encode())) == 4


@pytest.mark.parametrize(
    ("first", "rows"),
    [
        (",,pending,", 3),
        ("pending,pending,pending,pending", 3),
        ("text,,days,days", 2),
        ("P1,,clotted,see notes", 3),
        (",Male,clotted,", 3),
        (",,mmol/L,mL/min/1.73m2", 2),
        ("Patient,Sex at birth,Serum sodium,Kidney function", 2),
    ],
)
def test_a_first_row_without_numbers_is_a_patient_unless_it_holds_units_or_labels(first, rows):
    assert len(sw.read_table(f"id,sex,sodium,egfr\n{first}\nP2,Male,138,60\nP3,Female,131,45\n".encode())) == rows
