"""Who is in the cohort, from which stay, and which stays are one."""

import pytest
from exports import END, at_discharges, load, rows

import swjm_core as sw

STAYS = rows("""
    patient,stay,hospital,admitted,discharged,born
    A,1,North,2021-01-01,2021-01-05,1950-01-01
    A,2,North,2021-03-01,2021-03-04,1950-01-01
    A,3,North,2021-03-14,2021-03-20,1950-01-01
    B,4,North,2021-02-01,2021-02-03,2003-06-10
    B,5,South,2021-06-01,2021-06-10,2003-06-10
    C,6,North,2021-02-01,2021-02-03,1960-01-01
    C,7,South,2021-02-04,2021-02-10,1960-01-01
    D,8,South,2021-02-01,2021-02-03,1970-01-01
    D,9,South,2021-02-04,2021-02-10,1970-01-01
    E,10,South,2021-02-01,2021-02-03,2010-01-01
""")
CODES = rows("patient,stay,code\nA,1,J44.9\nA,2,I50.1\nB,4,I500\nB,5,I50.9\nC,6,I50.0\nD,8,I10\nE,10,I50.9")


def readmissions(cohort):
    return list(zip(cohort.ids[cohort.patient[cohort.readmission]], cohort.stop[cohort.readmission], strict=True))


def test_follow_up_starts_at_the_first_stay_that_meets_every_rule():
    cohort = load(STAYS, codes=CODES, index_codes="I50", min_age=18, discharged_until="2021-06-10")
    assert list(cohort.ids) == ["A", "B", "C"] and readmissions(cohort) == [("A", 10)]
    assert cohort.flow.excluded == (
        ("no stay with code I50", 1),
        ("no stay that ended by 2021-06-10", 0),
        ("no stay with age at least 18", 1),
    )
    earlier = cohort.baseline[["Stays in the past year", "Chronic pulmonary disease (Charlson)"]]
    assert earlier.values.tolist() == [[1, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    "rule, ids",
    [
        ({"where": {"hospital": "south"}}, "BCDE"),
        ({"where": {"length_of_stay": {"above": 6}}}, "BC"),
        ({"where": {"Charlson score": {"min": 2}}}, "A"),
        ({"max_age": 17}, "BE"),
        ({"discharged_from": "2021-03-04"}, "AB"),
        ({"index_codes": ["I00-I19", "J44.9"]}, "AD"),
    ],
)
def test_each_kind_of_rule(rule, ids):
    assert "".join(load(STAYS, codes=CODES, **rule).ids) == ids


@pytest.mark.parametrize(
    "stays, options, next_day",
    [
        (STAYS, {"codes": CODES}, ["D"]),  # in another hospital it is a transfer
        (STAYS.drop(columns="hospital"), {"codes": CODES}, []),
        (STAYS, {"codes": CODES, "transfers": "same day"}, ["C", "D"]),
        (STAYS, {}, ["C", "D"]),
        (STAYS, {"hospital": "hospital"}, ["D"]),
        (STAYS, {"transfers": "next day"}, []),
    ],
)
def test_transfers_join_their_stay(stays, options, next_day):
    assert [who for who, day in readmissions(load(stays, **options)) if day == 1] == next_day


def test_a_code_that_matches_nothing_is_pointed_out():
    notes = load(STAYS, codes=CODES, index_codes=["I50", "150"], code_lists={"lungs": ["J44", "JJ4"]}).notes
    assert "No record has the code '150', 'JJ4'. Check the spelling." in notes


def test_a_transfer_has_the_whole_stays_length():
    assert at_discharges(load(STAYS, codes=CODES)).loc["C", "length_of_stay"].tolist() == [9]


def test_a_column_of_diagnoses_stands_in_for_a_table_of_codes():
    stays = STAYS.assign(primary_diagnosis=["I50.1", *["J18"] * 8, "i509"])
    assert list(load(stays, index_codes="I50").ids) == ["A", "E"]


def test_rules_choose_patients_in_the_other_layouts_and_are_no_loss():
    whole = sw.load_sample("heart_failure")
    chosen = sw.load_cohort(whole.to_frame(), min_age=80, where={"NYHA class": ["III", "IV"]})
    wanted = (whole.baseline["Age (years)"] >= 80) & whole.baseline["NYHA class"].isin(["III", "IV"])
    assert list(chosen.ids) == list(whole.ids[wanted]) and chosen.flow.analysed == wanted.sum() < 500


@pytest.mark.parametrize(
    "rule, message",
    [
        ({"where": {"hospital": "East"}}, "No row of 'hospital' has 'East'. It has 'North', 'South'"),
        ({"where": {"ward": "A"}}, "no column 'ward'"),
        ({"where": {"patient": "A"}}, "cannot list patients' ids"),
        ({"where": {"hospital": {"min": 1}}}, "does not hold numbers"),
        ({"where": {"stay": {"least": 1}}}, "must be one of min, max"),
        ({"index_codes": "Q99"}, r"No patient is left to analyse: no stay with code Q99 \(5 patients\)"),
        ({"discharged_from": "spring"}, "like 2024-01-31"),
        ({"min_age": "adult"}, "min_age must be a number"),
    ],
)
def test_a_rule_that_cannot_work_says_why(rule, message):
    layout = sw.Admissions("patient", "admitted", "discharged", study_end=END)
    with pytest.raises(sw.InputError, match=message):
        load(STAYS, layout, codes=CODES, **rule)
