import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.terms.inputs import Category, Flag, Measurement
from swjm_core.ward.cells import read_cells
from swjm_core.ward.columns import Match, match_columns, usual_carried
from swjm_core.ward.drivers import drivers, phrase

AGE = Measurement("Age (years)", 75, 40, 99, False, 10, 150)
PEPTIDE = Measurement("NT-proBNP (log2 pg/mL)", 11, 7, 15, False, 2, 25)
HAEMOGLOBIN = Measurement("Haemoglobin (g/dL)", 12, 8, 17, False, 2, 30)
STROKE = Flag("Previous stroke", 0, 0, 1, True, 0, 1)
NYHA = Category("NYHA class", "II", ("II", "III", "IV"))
SEX = Category("Sex", "Male", ("Female", "Male"))
SMOKING = Category("Smoking", "Never", ("Current", "Former", "Never"))
UNREAD = "unreadable"


def table(**columns):
    frame = pd.DataFrame(columns)
    return sw.read_table(frame.assign(id=[f"P{k}" for k in frame.index]).to_csv(index=False).encode())


def read(variable, cells, meanings=None):
    found = read_cells(variable, table(cells=cells)["cells"], meanings)
    return [
        UNREAD if bad else None if pd.isna(own) else own
        for own, bad in zip(found.values, found.unreadable, strict=True)
    ]


@pytest.mark.parametrize(
    ("variable", "meanings"),
    [
        (AGE, {"71": 71, "pending": UNREAD, "130/80": UNREAD, ">90": 90, "": None, "unknown": None, "64,5": 64.5}),
        (AGE, {"2024-01-31": UNREAD, "2024-02-01": UNREAD}),
        (STROKE, {"Yes": 1, "no": 0, "2": UNREAD, "Y": 1, "Unknown": None, "maybe": UNREAD}),
        (NYHA, {"3": "III", "iv": "IV", "Class II": "II", "NYHA 4": "IV", "I": UNREAD, "II-III": UNREAD, "1": UNREAD}),
        (NYHA, {"2": "II", "3": "III"}),
        (SEX, {"M": "Male", "f": "Female", "U": UNREAD, "1": UNREAD}),
        (Category("sex", "M", ("F", "M")), {"Male": "M", "female": "F"}),
        (SMOKING, {"Unknown": None, "Ex-smoker": UNREAD, "current": "Current", "N": UNREAD, "No": UNREAD}),
        (Category("Age band", "65-74", ("<65", "65-74", "75+")), {"65": UNREAD, "65 to 74": UNREAD, "< 65": "<65"}),
        (Category("Blood group", "A+", ("A+", "A-", "O+")), {"A": UNREAD, "a -": "A-"}),
    ],
)
def test_each_cell_is_read_as_what_it_plainly_is_alone_or_among_others(variable, meanings):
    assert read(variable, list(meanings)) == list(meanings.values())
    assert [read(variable, [cell])[0] for cell in meanings] == list(meanings.values())


def test_the_users_meanings_come_first():
    assert read(SMOKING, ["Ex-smoker", "Never"], {"ex-smoker": "former", "Never": None}) == ["Former", None]
    assert read(STROKE, ["1", "2"], {"1": "No", "2": "Yes"}) == [0, 1]
    assert read(AGE, ["ninety", "999", "70"], {"ninety": "90", "999": "unknown"}) == [90, None, 70]


def test_a_number_that_could_be_read_in_two_ways_is_not_guessed():
    cells = read_cells(AGE, sw.read_table(b"id;age\nA;1,234\nB;70\n")["age"])
    assert (list(cells.unreadable), cells.values[1]) == ([True, False], 70)


@pytest.mark.parametrize(
    ("variable", "columns", "match"),
    [
        (AGE, {"Age": [70, 81]}, Match("Age", guessed=True)),
        (AGE, {"age_years": [70, 81]}, Match("age_years", guessed=True)),
        (NYHA, {"NYHA": [2, 3]}, Match("NYHA", guessed=True)),
        (AGE, {"Age at diagnosis": [70, 81]}, Match(None, perhaps="Age at diagnosis")),
        (AGE, {"Age": [70, 81], "AGE.": [60, 61]}, Match(None, perhaps="Age")),
        (PEPTIDE, {"NT-proBNP": [2400, 900]}, Match(None, perhaps="NT-proBNP")),
        (HAEMOGLOBIN, {"Haemoglobin (mmol/L)": [8.1, 9]}, Match(None, perhaps="Haemoglobin (mmol/L)")),
        (STROKE, {"Stroke": [0, 1]}, Match(None, perhaps="Stroke")),
        (SEX, {"Sex of carer": ["M", "F"]}, Match(None, perhaps="Sex of carer")),
        (AGE, {"Bed": [70, 81]}, Match(None)),
    ],
)
def test_only_an_obvious_column_is_used_unasked(variable, columns, match):
    assert match_columns([variable], table(**columns), {}) == {variable.name: match}


def test_names_and_places_are_carried_unasked():
    names = ["Bed", "Sodium", "Consultant name", "Ward", "Home phone", "Hospital number", "Name", "Bed days"]
    assert usual_carried(names) == ["Name", "Hospital number", "Bed", "Ward", "Home phone"]


@pytest.mark.parametrize(
    ("variable", "value", "text"),
    [
        (Measurement("age", 75, 40, 99, False, 10, 150), 78.2368, "Age: 78"),
        (Measurement("eGFR (mL/min/1.73m2)", 60, 12, 110, True, 1, 200), 28, "eGFR: 28 mL/min/1.73m2"),
        (Measurement("serum_potassium", 4, 3, 6, False, 1, 10), 5.6499, "Serum potassium: 5.6"),
        (STROKE, 1, "Previous stroke"),
        (STROKE, 0, "No previous stroke"),
        (SMOKING, "missing", "Smoking not recorded"),
    ],
)
def test_a_driver_reads_as_a_colleague_would_say_it(variable, value, text):
    assert phrase(variable, value) == text


def test_ethnicity_and_unknown_values_are_no_reasons_but_a_history_is():
    inputs = [Category("ethnicity", "White", ("Black", "White")), AGE, STROKE]
    values = pd.DataFrame({"ethnicity": ["Black"], AGE.name: [np.nan], STROKE.name: [1.0]})
    found = drivers(inputs, values, np.array([2.0]), np.log([[3, 2, 1.2, 1.5]]))
    assert found == ["2 readmissions so far (×1.50); Previous stroke (×1.20)"]
