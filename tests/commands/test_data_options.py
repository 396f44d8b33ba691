"""The flags that say how a file is loaded."""

import argparse

import pandas as pd
import pytest
from plain import FIXTURES

from swjm_core import InputError
from swjm_core.commands.data_options import add_data_options, cohort_from_options
from swjm_core.terms.encoding import encoding_of

DATA = FIXTURES / "intervals.csv"


def load(*words):
    parser = argparse.ArgumentParser()
    add_data_options(parser)
    return cohort_from_options(parser.parse_args(map(str, words)))


def test_codes_are_asked_for_with_the_flags_that_give_them(tmp_path):
    (file := tmp_path / "events.csv").write_text("id,time,status,x\nA,3,2,1\nA,9,1,1\nB,5,0,2\nC,4,3,2")
    with pytest.raises(InputError, match=r"(?s)Code 2: 1 row.*--readmission COLUMN=CODE"):
        load(file)
    cohort = load(file, "--readmission", "status=2", "--death", "status=1,3", "--time-unit", "months")
    assert (cohort.n_readmissions, cohort.n_deaths, cohort.time_unit) == (1, 2, "months")


def test_admissions_with_a_patient_table(tmp_path):
    (stays := tmp_path / "stays.csv").write_text("id,admitted,discharged\nA,01/02/2021,03/02/2021")
    pd.DataFrame({"key": ["A"], "dod": ["05/03/2021"]}).to_csv(people := tmp_path / "people.csv", index=False)
    words = [stays, "--patients", people, "--patients-id", "key", "--window", 365]
    with pytest.raises(InputError, match="--day-first"):
        load(*words)
    assert load(*words, "--day-first").stop.tolist() == [30]
    assert load(*words, "--month-first").stop.tolist() == [62]


def test_covariate_flags():
    assert encoding_of(load(DATA, "--exclude", "age,sodium", "--categorical", "female")).terms == [
        "female=1",
        "ward=B",
        "ward=C",
    ]
    assert encoding_of(load(DATA, "--covariates", "ward", "age", "--reference", "ward", "C")).terms == [
        "ward=A",
        "ward=B",
        "age",
    ]


def test_flags_override_saved_settings():
    cohort = load(DATA, "--settings", FIXTURES / "analysis_v1.json", "--exclude", "age", "--time-unit", "weeks")
    assert (encoding_of(cohort).terms, cohort.time_unit) == (["sodium", "ward=A", "ward=C"], "weeks")


def test_a_flag_of_another_layout_is_refused():
    with pytest.raises(InputError, match="does not take --window"):
        load(DATA, "--layout", "intervals", "--window", 30)
