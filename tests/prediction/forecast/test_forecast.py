from dataclasses import replace

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from benchmarks.forecasts import coverage, weak_effects
from swjm_core.prediction.forecast.short_form import earning_terms, projection

ACTING = ["age", "creatinine", "potassium", "ward"]


def test_predictions_and_saved_models_use_the_forecast_wherever_lambda_stands(ward_fit):
    assert ward_fit.estimate is ward_fit.forecast is ward_fit.at(ward_fit.lambda_ * 2).forecast
    assert ward_fit.forecast.kind == "forecast"


def test_the_form_keeps_what_acts_and_little_else(ward_fit):
    assert set(ACTING) <= set(ward_fit.forecast.variables) and len(ward_fit.forecast.variables) <= 7


def test_a_u_and_a_skew_are_recovered(ward_fit):
    potassium, creatinine = np.array([3.4, 3.9, 4.7, 5.2]), np.array([0.5, 0.8, 1.5, 2.2])
    found = ward_fit.forecast.effect("potassium", potassium)["death"]
    assert_allclose(found, 1.2 * (potassium - 4.3) ** 2, atol=0.25)
    found = ward_fit.forecast.effect("creatinine", creatinine)["readmission"]
    assert np.corrcoef(found, np.log(creatinine))[0, 1] > 0.99


def test_weak_effects_are_forecast_better_than_by_the_confirmed_model():
    errors = np.zeros(2)
    for seed in range(4):
        cohort, truth = plain.simulated(n=800, updates="fixed", rates=(0.4, 0.1), seed=seed, **weak_effects(seed))
        fit, true = sw.cv_stagewise(cohort), cohort.baseline @ truth.beta_true
        errors += [
            (np.log(own.predict(cohort.baseline, 1).ratios["death"]) - true).var()
            for own in (fit.forecast, fit.confirmed)
        ]
    assert errors[0] < 0.8 * errors[1]


def test_intervals_cover_under_many_weak_effects():
    assert np.mean([coverage("jfm", seed, 600, weak_effects(seed)) for seed in range(4)]) > 0.88


def test_reference_levels_units_and_the_order_of_columns_have_no_say(ward_fit):
    cohort = ward_fit.cohort.subset(np.arange(3000) < 600)
    changed = cohort.covariates.assign(creatinine=88.4 * cohort.covariates["creatinine"]).iloc[:, ::-1]
    other = replace(
        cohort, covariates=changed, references={"ward": "West"}, start=cohort.start / 7, stop=cohort.stop / 7
    )
    first, second = (sw.cv_stagewise(own).predict(own.baseline, time) for own, time in ((cohort, 70), (other, 10)))
    assert_allclose(first.table(), second.table(), rtol=2e-3)


def test_forced_variables_stay_on_the_form_and_a_straight_one_stays_straight(ward_fit):
    forecast = sw.fit_prespecified(ward_fit.cohort, ["idle1", "potassium"], shapes={"potassium": "straight"}).forecast
    assert forecast.variables == ["potassium", "idle1"]
    assert np.diff(forecast.effect("potassium", [3, 4, 5])["death"], 2) == pytest.approx(0, abs=1e-12)


def test_dropping_a_twin_hands_its_effect_to_the_other():
    covariance = np.array([[1, 0.9999, 0], [0.9999, 1, 0], [0, 0, 1]])
    theta = np.array([[0.3, 0.2, 0.4], [0, 0, 0]])
    kept = earning_terms(theta, np.zeros(2), covariance, np.arange(3), np.ones(3), np.zeros(3, dtype=bool))
    assert kept.tolist() == [True, False, True]
    assert_allclose(projection(covariance, kept) @ theta[0], [0.5, 0, 0.4], atol=1e-3)


def test_a_cohort_without_deaths_or_without_effects_still_gets_a_forecast():
    cohort, _ = plain.simulated(n=200, alpha=[], beta=[], rates=(1, 1e-9), seed=1)
    table = sw.cv_stagewise(cohort).forecast.intervals(pd.DataFrame(cohort.baseline[:1]), 1).droplevel([1, 2])
    assert table.loc["death_risk", "estimate"] == 0
    assert table.loc["readmission_risk", "low"] < 1 - np.exp(-1) < table.loc["readmission_risk", "high"]
