"""The patients on one day, as the cohort would know them."""

import numpy as np
import pandas as pd
import pytest
from exports import END, at_discharges, load, random_export, rows

import swjm_core as sw

STAYS = rows("""
    patient,admitted,discharged,bed,weight,died
    A1,2021-01-01,2021-01-05,1,70,
    A1,2021-03-01,2021-03-04,2,,
    A1,2021-03-20,2021-03-22,3,90,
    B2,2021-01-10,2021-01-12,4,60,
    C3,2021-03-05,2021-03-15,5,65,
    D4,2021-02-20,2021-02-25,6,80,2021-03-02
""")


def test_each_patient_has_their_own_history_and_nothing_later_counts():
    found = sw.census(load(STAYS).recipe, STAYS, as_of="2021-03-10", carry=["bed"])
    assert found.patients[["id", "status"]].values.tolist() == [
        ["A1", "at home"],
        ["C3", "in hospital"],
        ["D4", "died"],
    ]
    np.testing.assert_array_equal(found.history[:2], [[64, 1, 6, 55], [0, 0, 0, np.nan]])
    assert list(found.carried["bed"].astype(int)) == [2, 5, 6]
    assert found.table.to_frame(["weight", "length_of_stay"])[:2].round().values.tolist() == [[70, 3], [65, 6]]


def test_nobody_drops_off_for_a_bad_row_or_a_missing_id():
    more = rows(
        "patient,admitted,discharged\nTBC,2021-03-08,\nTBC,2021-03-09,\n,2021-03-09,\nE5,unknown,\nF6,2020-01-01,"
    )
    today = pd.concat([STAYS, more], ignore_index=True)
    found = sw.census(load(STAYS).recipe, today, as_of="2021-03-10").patients
    assert len(found) == 8 and found.set_index("id").loc["E5", "status"] == "dates unreadable"
    assert (found["status"] == "in hospital").sum() == 5


def test_covariates_and_lace_are_those_of_the_cohort_at_the_latest_discharge():
    export = random_export(5)
    cohort = load(export, index_codes=["I", "E"], lookback=200)
    found = sw.census(cohort.recipe, export, as_of=END, since="2019-01-01")
    inside = found.patients["in_cohort"].to_numpy()
    assert len(found.patients) == 60 and list(found.patients["id"][inside]) == list(cohort.ids)
    expected = at_discharges(cohort).groupby(level=0).tail(1).select_dtypes("number")
    ours = pd.concat([found.table.to_frame().reset_index(drop=True), found.scores], axis=1)[inside]
    np.testing.assert_allclose(ours[expected.columns], expected)
    assert list(found.history["readmissions"][inside]) == list(np.bincount(cohort.patient, cohort.readmission))
    np.testing.assert_allclose(found.history["alive_at"][inside], cohort.stop[cohort.last_rows])


def test_a_model_without_dates_has_no_census():
    with pytest.raises(sw.InputError, match="dated stays"):
        sw.census(sw.load_sample("bladder1").recipe, STAYS, as_of=END)
