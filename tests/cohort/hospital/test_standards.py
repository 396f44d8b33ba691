"""Exports in a standard need nothing typed."""

import numpy as np
import pytest
from exports import at_discharges, rows, saved

import swjm_core as sw

OMOP = {
    "cdm_person": "person_id,gender_concept_id,year_of_birth,month_of_birth\n1,8507,1950,\n2,8532,1961,3\n3,0,1970,1",
    "VISIT_OCCURRENCE": """
        visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date
        10,1,9203,2020-12-01,,2020-12-01
        11,1,262,2021-01-01,2021-01-01 08:00:00,2021-01-05
        12,1,9201,2021-02-04,,2021-02-06
        13,2,9201,2021-03-01,,2021-03-03
        14,3,9202,2021-03-01,,2021-03-01""",
    "death": "person_id,death_date\n2,2021-04-02",
    "observation_period": "person_id,observation_period_end_date\n1,2020-01-01\n1,2021-07-04\n2,2021-04-02",
    "condition_occurrence": """
        person_id,condition_concept_id,condition_start_date,condition_source_value,visit_occurrence_id
        1,319835,2021-01-02,I50.9,11
        1,255573,2021-01-20,J44.9,
        2,432867,2019-01-01,,
        2,0,2021-03-01,I10,13""",
    "measurement": """
        person_id,measurement_concept_id,measurement_date,value_as_number,unit_concept_id,measurement_source_value
        1,3019550,2021-01-03,131,8753,NA1
        1,3019550,2021-02-05,135,8753,na2
        2,0,2021-03-02,7,0,local""",
    "concept": "concept_id,concept_name\n3019550,Sodium\n8753,millimole per liter\n432867,Hyperlipidemia",
}
ADMISSIONS = """
    subject_id,hadm_id,admittime,dischtime,admission_type,hospital_expire_flag,diagnosis
    1,11,2150-01-01 10:00:00,2150-01-05 12:00:00,URGENT,0,SEPSIS
    1,12,2150-02-04 12:00:00,2150-02-06 12:00:00,URGENT,0,FALL
    2,13,2120-03-01 10:00:00,2120-03-03 12:00:00,URGENT,0,FALL
    2,14,2120-03-20 10:00:00,2120-03-22 12:00:00,ELECTIVE,1,FALL"""
MIMIC = {
    "admissions": ADMISSIONS,
    "labevents": """
        subject_id,itemid,charttime,storetime,valuenum,valueuom
        1,50983,2150-01-04 06:00:00,,131,mEq/L
        1,50983,2150-01-05 11:00:00,2150-01-05 15:00:00,135,mEq/L
        2,51100,2120-03-02 06:00:00,,40,mEq/L""",
    "d_labitems": "itemid,label\n50983,Sodium\n51100,Sodium",
    "procedures_icd": "subject_id,hadm_id,icd_code,icd_version\n2,13,4280,9",
}
MIMIC3 = MIMIC | {
    "patients": "subject_id,gender,dob,dod,expire_flag\n1,M,2080-01-01,,0\n2,F,2060-01-01,2120-03-22,1",
    "diagnoses_icd": "subject_id,hadm_id,icd9_code\n1,11,4280\n1,12,496\n2,13,0389",
}
MIMIC4 = MIMIC | {
    "patients": "subject_id,gender,anchor_age,anchor_year,dod\n1,M,70,2150,\n2,F,60,2120,2120-03-22",
    "diagnoses_icd": "subject_id,hadm_id,icd_code,icd_version\n1,11,4280,9\n1,12,J449,10\n2,13,E119,9",
}
SYNTHEA = {
    "patients": "Id,BIRTHDATE,DEATHDATE,GENDER,HEALTHCARE_EXPENSES\na,1950-01-01,,M,10\nb,1960-01-01,2021-04-02,F,99",
    "encounters": """
        Id,START,STOP,PATIENT,ENCOUNTERCLASS
        e1,2021-01-01T10:00:00Z,2021-01-05T10:00:00Z,a,inpatient
        e2,2021-02-04T10:00:00Z,2021-02-06T10:00:00Z,a,inpatient
        e3,2021-03-01T10:00:00Z,2021-03-03T10:00:00Z,b,inpatient
        e4,2021-09-01T10:00:00Z,2021-09-01T11:00:00Z,a,wellness""",
    "conditions": "START,PATIENT,ENCOUNTER,CODE,DESCRIPTION\n2021-02-04,a,e2,88805009,Heart failure",
    "allergies": "START,PATIENT,ENCOUNTER,CODE,DESCRIPTION\n2021-01-01,a,e1,91935009,Peanuts",
    "observations": """
        DATE,PATIENT,CODE,DESCRIPTION,VALUE,UNITS
        2021-01-04T10:00:00Z,a,2947-0,Sodium,131,mmol/L
        2021-01-05T10:00:01Z,a,2947-0,Sodium,135,mmol/L
        2021-01-04T10:00:00Z,a,72166-2,Smoking,Never,""",
}


def folder_of(tables, tmp_path):
    return saved({name: rows(text) for name, text in tables.items()}, tmp_path)


@pytest.mark.parametrize("name, tables", [("omop", OMOP), ("mimic3", MIMIC3), ("mimic4", MIMIC4), ("synthea", SYNTHEA)])
def test_each_is_recognised(tmp_path, name, tables):
    cohort = sw.load_cohort(folder_of(tables, tmp_path))
    assert (cohort.recipe.standard, cohort.n_patients, cohort.n_deaths) == (name, 2, 1)
    assert list(cohort.stop[cohort.readmission]) == [30]
    assert list(at_discharges(cohort)["Sodium"][:2]) == [131, 135]
    assert not {"expire_flag", "HEALTHCARE_EXPENSES", "Peanuts", "diagnosis"} & set(cohort.covariates)


def test_omop_has_its_names_codes_follow_up_and_lace(tmp_path):
    cohort = sw.load_cohort(folder_of(OMOP, tmp_path), code_lists={"lipids": ["hyperlipidemia"]})
    found = at_discharges(cohort)
    assert list(cohort.stop[cohort.last_rows]) == [180, 30] and cohort.flow.excluded == (("no inpatient stay", 1),)
    assert list(found["Charlson score"]) == [1, 2, 0] and list(found["lipids"]) == [0, 0, 1]
    assert list(found["LACE"]) == [4 + 3 + 1 + 1, 2 + 0 + 2 + 2, 2]
    np.testing.assert_allclose(cohort.baseline["age"], [70.5, 60], atol=0.05)


@pytest.mark.parametrize("tables", [MIMIC3, MIMIC4])
def test_mimic_keeps_two_tests_of_one_name_apart_and_reads_each_codes_version(tmp_path, tables):
    found = at_discharges(sw.load_cohort(folder_of(tables, tmp_path)))
    assert found["Sodium"].isna().tolist() == [False, False, True, True][: len(found)]
    assert list(found["Charlson score"][:3]) == [1, 2, 0]


def test_an_empty_table_counts_as_absent(tmp_path):
    cohort = sw.load_cohort(folder_of(OMOP | {"death": "person_id,death_date", "concept": "concept_id"}, tmp_path))
    assert cohort.n_deaths == 0 and "NA1" in cohort.covariates
