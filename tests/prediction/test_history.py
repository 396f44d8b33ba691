import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from benchmarks.forecasts import brier_scores, forecasts_with_history

PATIENT = {"age": 70, "female": 1, "ward": "B", "sodium": 135}


@pytest.fixture(scope="module")
def estimate():
    return sw.fit_unpenalized(plain.reference_cohort("intervals"), frailty_power=1)


@pytest.mark.parametrize("count", [0, 2])
def test_death_risk_follows_the_updated_gamma_frailty(estimate, count):
    then, later = (estimate.baseline_hazard([180, 270]) * estimate.predict(PATIENT, 0).ratios.iloc[0]).to_numpy()
    shape, rate = 1 / estimate.frailty_variance + count, 1 / estimate.frailty_variance + then.sum()
    risk = estimate.predict(PATIENT, 90, sw.History(180, count)).death_risk.iloc[0, 0]
    assert risk == pytest.approx(1 - (1 + (later[1] - then[1]) / rate) ** -shape)


def test_no_readmission_so_far_conditions_the_plain_forecast(estimate):
    plain_risks = estimate.predict(PATIENT, [180, 270])
    updated = estimate.predict(PATIENT, 90, sw.History(180))
    gained = np.diff(plain_risks.readmission_risk.iloc[0])[0] / plain_risks.event_free.iloc[0, 0]
    assert updated.readmission_risk.iloc[0, 0] == pytest.approx(gained)
    assert_allclose(estimate.predict(PATIENT, [180, 270], sw.History(0)).table(), plain_risks.table())


def test_a_change_after_the_history_keeps_the_frailty_that_the_old_values_implied(estimate):
    history, older = sw.History(180, 3, PATIENT), PATIENT | {"age": 80}
    table = estimate.intervals([PATIENT, older], 90, history).loc["death_risk"]
    hazards = (1 - table["estimate"]) ** (-1 / (1 / estimate.frailty_variance + 3)) - 1
    assert hazards.iloc[1] / hazards.iloc[0] == pytest.approx(np.exp(10 * estimate.beta["age"]))
    assert table["difference_low"].iloc[1] > 0
    assert_allclose(table[:1], estimate.intervals(PATIENT, 90, sw.History(180, 3)).loc["death_risk"])


def test_a_history_does_not_reach_past_follow_up(estimate):
    result = estimate.predict(PATIENT, [0, 20], sw.History(estimate.follow_up - 10, 1))
    assert_allclose(result.death_risk, [[0, np.nan]])


def test_forecasts_are_calibrated_by_past_readmissions_and_beat_those_without():
    table = forecasts_with_history(5000, 10_000)
    means = table.groupby(table["past"].clip(upper=2)).mean()
    assert_allclose(means[["readmitted, forecast", "died, forecast"]], means[["readmitted", "died"]], atol=0.03)
    scores = brier_scores(table)
    assert (scores["forecast"] < scores["without"]).all()


@pytest.mark.parametrize("history", [sw.History(-1), sw.History(1e6), sw.History(30, -1), sw.History(0, 2)])
def test_an_impossible_history_is_refused(estimate, history):
    with pytest.raises(sw.InputError):
        estimate.predict(PATIENT, 30, history)


def test_the_scale_change_model_takes_no_history():
    cohort = plain.reference_cohort("scale_change")
    with pytest.raises(sw.InputError, match="JFM"):
        sw.fit_unpenalized(cohort, "jscm").predict(cohort.baseline, 1, sw.History(1, 1))
