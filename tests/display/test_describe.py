from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.display import describe


def one_row_each(deaths=0, **covariates):
    frame = pd.DataFrame(covariates)
    n = len(frame)
    index = np.arange(n)
    return sw.Cohort(pd.Index(index), index, np.zeros(n), index + 1.0, index >= 0, index < deaths, index >= 0, frame)


@pytest.fixture
def cohort():
    """Patient A has a stay in hospital, a gap, and covariates that change."""
    return sw.Cohort(
        pd.Index(["A", "B", "C", "D"]),
        np.array([0, 0, 0, 0, 0, 1, 2, 3]),
        np.array([0.0, 2, 5, 7, 12, 0, 0, 0]),
        np.array([2.0, 5, 7, 9, 15, 3, 20, 8]),
        np.array([0, 1, 0, 0, 1, 0, 0, 0], bool),
        np.array([0, 0, 0, 0, 1, 1, 0, 0], bool),
        np.array([1, 1, 0, 1, 1, 1, 1, 1], bool),
        pd.DataFrame(
            {
                "age": [50, 99, 99, 99, 99, 60, 80, np.nan],
                "smoker": [1, 0, 0, 0, 0, 0, 0, 0],
                "ward": pd.Categorical([*"NSSSSSS", "missing"]),
            }
        ),
    )


def test_the_baseline_table_counts_each_patients_first_row(cohort):
    assert describe.baseline_table(cohort).to_numpy().tolist() == [
        ["age", "Median (quartiles)", "60 (55 to 70)", "1 (25.0%)"],
        ["smoker", "Yes", "1 (25.0%)", "0"],
        ["ward", "N", "1 (33.3%)", "1 (25.0%)"],
        ["", "S", "2 (66.7%)", ""],
    ]


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([-2, -0.0001, 1.23456], "0 (-1 to 0.62)"),
        ([1e-3] * 3, "0.001 (0.001 to 0.001)"),
        ([0, 2468.9], "1,234 (617 to 1,852)"),
    ],
)
def test_quartiles_are_rounded_alike(values, text):
    assert describe.baseline_table(one_row_each(x=values)).iloc[0, 2] == text


def test_the_baseline_table_splits_by_group(cohort):
    table = describe.baseline_table(cohort, by="ward")
    assert table["ward: S (n = 2)"][0] == "70 (65 to 75)"
    assert table["ward: (missing) (n = 1)"][0] == "–"


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (range(1, 10), {"Up to 3": 3, "Over 3, up to 6": 3, "Over 6": 3}),
        ([1, 2, 3, 4, 5] + [9] * 20, {"Up to 5": 5, "Over 5": 20}),
        ([2, 2, 3, np.nan], {"2": 2, "3": 1, "(missing)": 1}),
        ([1.00001, 1.00002], {"1.00001": 1, "1.00002": 1}),
        ([True, False, True], {"No": 1, "Yes": 2}),
        ([np.nan, np.nan], {"(missing)": 2}),
        ([*"aabbccddeefg", None], dict.fromkeys([*"abcde", "(other levels)"], 2) | {"(missing)": 1}),
    ],
)
def test_any_covariate_makes_a_few_groups(values, sizes):
    assert describe.patient_groups(one_row_each(x=values), "x").value_counts(sort=False).to_dict() == sizes


@pytest.mark.parametrize(("deaths", "verdict"), [(30, "Enough"), (29, "Borderline"), (11, "Few"), (0, "None")])
def test_events_are_weighed_against_terms(deaths, verdict):
    table = describe.events_per_term(one_row_each(deaths, age=range(30), ward=pd.Categorical([*"NSW"] * 10)))
    assert table.loc["death", ["per_term", "verdict"]].tolist() == [deaths / 3, verdict]


def test_a_timeline_joins_rows_and_keeps_gaps(cohort):
    assert describe.timelines(cohort, np.array([0, 2])).to_numpy().tolist() == [
        ["A", "followed", 0, 5],
        ["A", "followed", 7, 9],
        ["A", "followed", 12, 15],
        ["A", "death only", 5, 7],
        ["A", "readmission", 5, 5],
        ["A", "readmission", 15, 15],
        ["A", "death", 15, 15],
        ["C", "followed", 0, 20],
        ["C", "alive", 20, 20],
    ]


def test_a_crowded_timeline_is_thinned():
    many = replace(one_row_each(x=range(5000)), ids=pd.Index(["A"]), patient=np.zeros(5000, int))
    assert (describe.timelines(many, np.array([0]))["kind"] == "readmission").sum() == 100


@pytest.mark.parametrize(
    ("order", "first"), [("Most readmissions", 0), ("Earliest deaths", 1), ("Longest follow-up", 2)]
)
def test_patients_are_picked_in_order(cohort, order, first):
    assert describe.pick_patients(cohort, order, 1).tolist() == [first]
