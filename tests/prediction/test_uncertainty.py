import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from benchmarks.forecasts import coverage


@pytest.fixture(scope="module")
def cohort():
    return plain.simulated(n=600, p=2, alpha=[0.5], beta=[0, 0.5], updates="fixed", rates=(0.5, 0.2), seed=1)[0]


@pytest.fixture(scope="module")
def estimate(cohort):
    return sw.fit_unpenalized(cohort, frailty=False)


def test_the_average_patients_interval_is_about_that_of_nelson_aalen(cohort, estimate):
    row = estimate.intervals(estimate.means, 1).loc["death_risk"].iloc[0]
    width = np.log(np.log1p(-row["high"]) / np.log1p(-row["low"])) / 2 / 1.96
    assert width == pytest.approx((cohort.death & (cohort.stop <= 1)).sum() ** -0.5, rel=0.2)


def test_a_difference_is_as_sure_as_the_coefficient_behind_it(estimate):
    patients = pd.DataFrame({"x1": 0.0, "x2": [0, 0.1]}, ["before", "after"])
    row = estimate.intervals(patients, 1).loc["death_risk", "after", 1]
    relative = (row["difference_high"] - row["difference"]) / 1.96 / row["difference"]
    assert estimate.beta_se["x2"] / estimate.beta["x2"] * 0.7 < relative < 0.25


def test_no_evidence_of_an_effect_is_not_shown_as_certainly_none(cohort):
    confirmed = sw.cv_stagewise(cohort).confirmed
    row = confirmed.intervals(pd.DataFrame({"x1": [0, 1], "x2": 0}), 1).loc["death_risk", 1, 1]
    assert confirmed.beta["x1"] == 0
    assert row["difference_low"] < -0.005 < row["difference"] < 0.005 < row["difference_high"]


def test_before_the_first_event_the_interval_does_not_claim_certainty(estimate):
    table = estimate.intervals(estimate.means, [0, 1e-9]).loc["death_risk"]
    assert_allclose(table[["estimate", "low", "high"]], [[0, 0, 0], [0, 0, 1 - np.exp(-3 / 600)]])


@pytest.mark.parametrize("history", [None, sw.History(1, 0), sw.History(1, 3)])
def test_intervals_hold_the_estimate_and_ignore_the_batch(cohort, history):
    estimate = sw.cv_stagewise(cohort).confirmed
    batch = estimate.intervals(cohort.baseline[:40], [0.1, 2], history)
    assert ((batch["low"] < batch["estimate"]) & (batch["estimate"] < batch["high"])).all()
    alone = estimate.intervals(cohort.baseline[33:34], 2, history)[["estimate", "low", "high"]]
    assert_allclose(alone, batch.loc[alone.index, alone.columns], rtol=1e-10)


def test_a_penalised_estimate_claims_no_interval(cohort):
    table = sw.cv_stagewise(cohort, confirm=False).penalized.intervals(cohort.baseline[:1], 1)
    assert table.notna().all().to_dict() == {name: name in ("estimate", "difference") for name in table}


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_intervals_mostly_cover_the_true_risk(model):
    assert np.mean([coverage(model, seed) for seed in range(3)]) > 0.8


def test_a_slow_clock_near_the_first_event_keeps_an_informative_interval():
    cohort = sw.load_sample("heart_failure")
    table = sw.cv_stagewise(cohort, "jscm").confirmed.intervals(cohort.baseline[:100], 30).loc["death_risk"]
    assert table.query("estimate < 0.01")["high"].max() < 0.1


def test_percentiles_rank_a_patient_within_the_cohort(cohort, estimate):
    ranks = estimate.predict(cohort.baseline, 1).death_risk.iloc[:, 0].rank(pct=True) * 100
    assert_allclose(estimate.percentiles(cohort.baseline, 1)["death"], ranks, atol=1)
