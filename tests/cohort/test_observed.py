import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.cohort.observed import observed_curves, observed_risks, round_times
from swjm_core.display.describe import patient_groups

R = json.loads((Path(__file__).parents[1] / "fixtures" / "observed.json").read_text())


def cohort_of(rows):
    frame = pd.DataFrame(rows, columns=["id", "start", "stop", "event", "status"])
    patient, ids = pd.factorize(frame["id"])
    times, flags = frame[["start", "stop"]].to_numpy(float).T, frame[["event", "status"]].to_numpy(bool).T
    return sw.Cohort(ids, patient, *times, *flags, np.ones(len(frame), bool), pd.DataFrame({"odd": patient % 2}))


def test_ties_gaps_and_late_entry_match_r_survival():
    found = observed_risks(cohort_of(R["rows"]), R["times"])
    for column, expected in R["expected"].items():
        np.testing.assert_allclose(found[column], expected, atol=1e-12, err_msg=column)


def test_without_censoring_the_curves_are_plain_shares():
    rows = sw.generate_data(n=300, seed=2, rates=(1, 0.3), censoring=(3, 3), frailty_variance=1).data
    found = observed_risks(cohort_of(rows.iloc[:, :5].to_numpy()), [2]).iloc[0]
    totals = rows[rows["t.stop"] <= 2].groupby("id")[["event", "status"]].sum()
    assert found["death_risk"] == pytest.approx(totals["status"].sum() / 300)
    assert found["readmission_risk"] == pytest.approx((totals["event"] > 0).sum() / 300)
    assert found["expected_readmissions"] == pytest.approx(totals["event"].sum() / 300)


def test_there_is_no_number_past_follow_up_unless_everyone_has_died():
    censored = observed_risks(cohort_of([("a", 0, 4, 0, 1), ("b", 0, 9, 0, 0)]), [0, 9, 10])
    np.testing.assert_array_equal(censored["death_risk"], [0, 0.5, np.nan])
    assert censored["at_risk"].tolist() == [2, 1, 0]
    dead = observed_risks(cohort_of([("a", 0, 4, 0, 1), ("b", 0, 9, 1, 1)]), [10]).iloc[0]
    assert dead[["death_risk", "readmission_risk", "expected_readmissions"]].tolist() == [1, 0.5, 0.5]


def test_first_event_data_have_no_mean_count():
    found = observed_risks(replace(cohort_of(R["rows"]), first_event_only=True), [5])
    assert found["expected_readmissions"].isna().all()


@pytest.mark.parametrize("points", [5, 200])
def test_a_groups_curve_is_that_of_its_patients_alone(points):
    cohort = cohort_of(R["rows"])
    curve = observed_curves(cohort, patient_groups(cohort, "odd"), points).query("group == 'Yes'").set_index("time")
    alone = observed_risks(cohort.subset(np.arange(80) % 2 == 1), curve.index)
    pd.testing.assert_frame_equal(curve[alone.columns], alone)
    assert curve.index[curve["landmark"]].tolist() == round_times(cohort.stop.max()).tolist()


@pytest.mark.parametrize(("end", "step", "count"), [(1460, 200, 8), (64, 10, 7), (0.9, 0.2, 5), (8, 2, 5)])
def test_round_times(end, step, count):
    np.testing.assert_allclose(round_times(end), step * np.arange(count))


@pytest.mark.parametrize("time", [-1, np.nan])
def test_impossible_times_are_refused(time):
    with pytest.raises(sw.InputError, match="at least 0"):
        observed_risks(cohort_of(R["rows"]), [time])
