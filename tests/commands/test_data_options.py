"""The flags that say how a file is loaded."""

import pandas as pd
import pytest
from extracts import FOLDER, ID, OUT, by_flags, stays, with_other_rows
from plain import FIXTURES

from swjm_core import InputError
from swjm_core.terms.encoding import encoding_of

DATA = FIXTURES / "intervals.csv"


def test_codes_are_asked_for_with_the_flags_that_give_them(tmp_path):
    (file := tmp_path / "events.csv").write_text("id,time,status,x\nA,3,2,1\nA,9,1,1\nB,5,0,2\nC,4,3,2")
    with pytest.raises(InputError, match=r"(?s)Code 2: 1 row.*--readmission COLUMN=CODE"):
        by_flags(file)
    cohort = by_flags(file, "--readmission", "status=2", "--death", "status=1,3", "--time-unit", "months")
    assert (cohort.n_readmissions, cohort.n_deaths, cohort.time_unit) == (1, 2, "months")


def test_admissions_with_a_patient_table(tmp_path):
    (stays := tmp_path / "stays.csv").write_text("id,admitted,discharged\nA,01/02/2021,03/02/2021")
    pd.DataFrame({"key": ["A"], "dod": ["05/03/2021"]}).to_csv(people := tmp_path / "people.csv", index=False)
    words = [stays, "--patients", people, "--patients-id", "key", "--window", 365]
    with pytest.raises(InputError, match="--day-first"):
        by_flags(*words)
    assert by_flags(*words, "--day-first").stop.tolist() == [30]
    assert by_flags(*words, "--month-first").stop.tolist() == [62]


def test_covariate_flags():
    assert encoding_of(by_flags(DATA, "--exclude", "age,sodium", "--categorical", "female")).terms == [
        "female=1",
        "ward=B",
        "ward=C",
    ]
    assert encoding_of(by_flags(DATA, "--covariates", "ward", "age", "--reference", "ward", "C")).terms == [
        "ward=A",
        "ward=B",
        "age",
    ]


def test_flags_override_saved_settings():
    cohort = by_flags(DATA, "--settings", FIXTURES / "analysis_v1.json", "--exclude", "age", "--time-unit", "weeks")
    assert (encoding_of(cohort).terms, cohort.time_unit) == (["sodium", "ward=A", "ward=C"], "weeks")


def test_a_flag_of_another_layout_is_refused():
    with pytest.raises(InputError, match="does not take --window"):
        by_flags(DATA, "--layout", "intervals", "--window", 30)


EXTRACT = ["--patients", FOLDER / "patients.csv", "--study-end", "2023-12-31"]


def test_each_refusal_names_a_flag_that_settles_it(tmp_path):
    table = stays()
    table.loc[0, OUT], table.loc[9, "Sodium"], table.loc[1, ID] = "2021-01-01", 1400, "=1+1"
    table.to_csv(file := tmp_path / "stays.csv", index=False)
    words = [file, *EXTRACT]
    with pytest.raises(InputError, match="add --bad-rows exclude"):
        by_flags(*words, "--problems", tmp_path / "problems.csv")
    assert pd.read_csv(tmp_path / "problems.csv")[["row", "patient"]].to_numpy().tolist() == [[2, "P100"], [3, "'=1+1"]]
    with pytest.raises(InputError, match="add --wild-values Sodium=missing"):
        by_flags(*words, "--bad-rows", "exclude")
    words += ["--bad-rows", "exclude", "--wild-values", "Sodium=missing"]
    assert by_flags(*words).covariates["Sodium"].max() < 200
    with pytest.raises(InputError, match="add --accept no_deaths_at_home"):
        by_flags(*words, "--death-date", "none")
    assert by_flags(*words, "--death-date", "none", "--accept", "no_deaths_at_home").n_deaths == 0


def test_codes_for_planned_stays_are_asked_for(tmp_path):
    with_other_rows("Admission method", 21, 12).to_csv(file := tmp_path / "stays.csv", index=False)
    with pytest.raises(InputError, match="--planned COLUMN=VALUE"):
        by_flags(file, *EXTRACT)
    assert by_flags(file, *EXTRACT, "--planned", "Admission method=11,12,13").n_readmissions == 89
    assert by_flags(file, *EXTRACT, "--planned", "none").n_readmissions > 89
