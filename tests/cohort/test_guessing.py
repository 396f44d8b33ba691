"""Hospitals' extracts: the right columns are found from their contents, or the user is asked."""

import numpy as np
import pandas as pd
import pytest
from extracts import (
    CASES,
    DEATH,
    FOLDER,
    ID,
    IN,
    OUT,
    RIGHT,
    by_flags,
    counts,
    later,
    load,
    people,
    stays,
    with_other_rows,
)

import swjm_core as sw
from swjm_core.cohort.guess.patient_id import guess_row_id


def one_table():
    return stays().merge(people())


@pytest.mark.parametrize("name", CASES)
def test_each_case_gives_its_counts_or_its_refusal(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    case = CASES[name]
    if case["counts"]:
        assert counts(by_flags(*case["flags"])) == case["counts"]
    else:
        with pytest.raises(sw.InputError, match=case["or_refusal_naming"][0]):
            by_flags(*case["flags"])


DECOYS = {
    "Admit #": lambda f: np.arange(len(f)) + 44_000,
    "adm_seq": lambda f: np.arange(len(f)) * 7 + 20_220_101,
    "Decision to admit date": lambda f: later(f[IN], -np.arange(len(f)) % 9 - 9),
    "Previous admission date": lambda f: later(f[IN], -40),
    "Discharge letter date": lambda f: later(f[OUT], 3),
    "Death certificate number": lambda f: np.arange(len(f)) + 700_000,
}


@pytest.mark.parametrize("name", DECOYS)
def test_a_column_that_is_only_named_like_a_date_of_the_stay_is_passed_over(name):
    table = one_table()
    table.insert(0, name, DECOYS[name](table))
    assert load(table).to_frame().equals(load(one_table()).to_frame())


@pytest.mark.parametrize("names", [("Aufnahme", "Entlassung"), ("spell_start", "spell_end"), ("d2", "d1")])
def test_dates_are_told_apart_by_which_comes_just_before_the_other(names):
    table = stays()[[ID, OUT, IN]].rename(columns=dict(zip([IN, OUT], names, strict=True)))
    assert counts(load(table, people())) == RIGHT


def test_two_plausible_dates_of_admission_are_asked_about():
    table = one_table().rename(columns={IN: "Ward admission"})
    table["Trust admission"] = later(table["Ward admission"], -1)
    with pytest.raises(sw.InputError, match="any of 'Ward admission', 'Trust admission'"):
        load(table)
    assert counts(load(table, admitted="Ward admission")) == RIGHT


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize(
    ("patient", "stay"), [("Hospital Number", "Spell ID"), ("Case note ref", "ID"), ("URN", "Encounter ID")]
)
def test_a_patients_id_repeats_and_a_stays_does_not(patient, stay, joined):
    table = (stays() if joined else one_table()).rename(columns={ID: patient})
    table.insert(0, stay, np.arange(len(table)) + 5000)
    table.insert(0, "Ward ID", np.arange(len(table)) % 11)
    assert counts(load(table, people().rename(columns={ID: patient}) if joined else None)) == RIGHT


def test_the_two_tables_may_call_the_id_anything():
    main, patients = stays().rename(columns={ID: "Fall"}), people().rename(columns={ID: "Kennung"})
    assert counts(load(main.assign(id=range(len(main))), patients.assign(row=range(60)))) == RIGHT


def test_two_plausible_ids_are_asked_about():
    table = one_table().rename(columns={ID: "Local ref"})
    table["Household ref"] = "H" + (table["Local ref"].str[1:].astype(int) // 2).astype(str)
    with pytest.raises(sw.InputError, match="any of 'Local ref', 'Household ref'"):
        load(table)


@pytest.mark.parametrize(
    ("other", "own"), [("Ward ID", "Hospital number"), ("Team id", "Wristband no"), ("Unit ID", "Case ID")]
)
def test_in_a_list_the_id_tells_the_rows_apart(other, own):
    ward = pd.DataFrame({other: ["W1", "W1", "W2", "W2"], own: ["A1", "A2", "A3", "A4"]})
    assert guess_row_id(sw.read_table(ward)) == own
    assert guess_row_id(sw.read_table(ward[[other]])) is None


@pytest.mark.parametrize(
    ("column", "stay", "other"),
    [
        ("Method of admission", "21 - Emergency: A&E", "11 - Elective: waiting list"),
        ("Admission Category", "Non-Elective", "Elective Inpatient"),
        ("Planned readmission", "No", "Yes"),
        ("PRIORITY", "URGENT", "SCHEDULED"),
        ("Aufnahmeart", "Notfall", "Geplant"),
        ("is_elective", False, True),
        ("Unplanned admission", "Y", "N"),
        ("Patient class", "In-patient", "Out-patient"),
        ("setting", "IP", "OP"),
        ("Visit type", "Inpatient Visit", "Emergency Room Visit"),
        ("PV1_2", "Inpatient", "Outpatient"),
        ("class", "IMP", "AMB"),
        ("inpatient_flag", 1, 0),
    ],
)
def test_planned_stays_and_other_visits_are_not_readmissions(column, stay, other):
    table = with_other_rows(column, stay, other)
    assert counts(load(table, people())) == RIGHT
    assert load(table, people(), planned=False, inpatient=False).n_readmissions > RIGHT[1] + 30


@pytest.mark.parametrize(
    ("column", "stay", "other", "part", "codes"),
    [
        ("ADMIMETH", 21, 11, "planned", [11]),
        ("Admission type", "EM", "EL", "planned", ["EL"]),
        ("Admission method", "Emergency", "Routine", "planned", ["Routine"]),
        ("elective_surgery", 0, 1, "planned", [1]),
        ("EncClass", "I", "O", "inpatient", ["I"]),
        ("Activity", "Emergency admission", "Outpatient attendance", "inpatient", ["Emergency admission"]),
        ("visit_concept_id", 9201, 9202, "inpatient", [9201]),
    ],
)
def test_codes_for_the_kind_of_stay_are_asked_about(column, stay, other, part, codes):
    table = with_other_rows(column, stay, other)
    with pytest.raises(sw.InputError, match=f"(?s)'{column}'.*{part}=False"):
        load(table, people())
    assert counts(load(table, people(), **{part: (column, codes)})) == RIGHT


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Discharge destination", ["Home", "Inpatient rehabilitation"]),
        ("Admission source", ["Outpatient clinic", "Emergency department"]),
        ("Follow-up", ["Scheduled", "None needed"]),
        ("Admission type", ["Emergency", "Urgent"]),
    ],
)
def test_words_about_something_else_remove_nothing(column, values):
    table = stays().assign(**{column: np.resize(values, len(stays()))})
    assert counts(load(table, people())) == RIGHT


def test_patients_with_no_inpatient_stay_are_in_the_flow():
    visitors = stays().assign(**{ID: "V" + stays()[ID], "Class": "Outpatient"})
    flow = load(pd.concat([stays().assign(Class="Inpatient"), visitors]), people()).flow
    assert (flow.in_file, flow.excluded) == (120, (("no inpatient stay", 60),))


@pytest.mark.parametrize(("column", "fate"), [("Discharge method", "Patient died"), ("disposition", "EXPIRED")])
def test_a_death_that_only_the_discharge_records_counts(column, fate):
    table = stays().assign(**{column: "Home"})
    table.loc[table.index[table[ID] == "P103"][-1], column] = fate
    assert people().set_index(ID)[DEATH].isna()["P103"]
    assert counts(load(table, people())) == [60, 89, 20]
