from dataclasses import replace

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.stats import loggamma

import swjm_core as sw
from swjm_core.cohort.observed import observed_risks
from swjm_core.models.risks import MEASURES
from swjm_core.prediction import curves

TRUTH = {"p": 3, "alpha": [0.5, -0.5], "beta": [0.5, 0, 0.5], "updates": "fixed", "frailty_variance": 0.8}


@pytest.fixture(scope="module")
def cohort():
    return plain.reference_cohort("intervals")


@pytest.fixture(scope="module")
def estimate(cohort):
    return sw.fit_unpenalized(cohort)


@pytest.fixture(scope="module", params=["jfm", "jscm"])
def large(request):
    cohort, _ = plain.simulated(n=4000, model=request.param, rates=(0.8, 0.15), seed=1, **TRUTH)
    return cohort, sw.fit_unpenalized(cohort, request.param)


@pytest.mark.parametrize("power", [1, 0, 0.4, 2.5, -0.5])
def test_frailty_risks_are_the_plain_sums_averaged_over_the_frailty(cohort, power):
    estimate, patient = sw.fit_unpenalized(cohort, frailty_power=power), cohort.baseline[7:8]
    days, ratios = np.arange(366.0), estimate.predict(patient, 0).ratios.iloc[0]
    a, b, first_a, first_b = (curve.at(days) * ratios.iloc[k % 2] for k, curve in enumerate(estimate.baselines))
    shape, log_g = 1 / estimate.frailty_variance, np.arange(-40, 6, 0.05)[:, None]
    chance, g, powered = 0.05 * loggamma.pdf(log_g, shape, -np.log(shape)).ravel(), np.exp(log_g), np.exp(power * log_g)
    alive, free = np.exp(-powered * b), chance @ np.exp(-g * first_a - powered * first_b)
    share = np.diff(first_a) / np.maximum(np.diff(first_a + first_b), 1e-300)
    expected = [-np.diff(free) @ share, 1 - chance @ alive[:, -1], free[-1], chance @ (g * alive[:, :-1]) @ np.diff(a)]
    assert_allclose(estimate.predict(patient, 365).table().iloc[0], expected, rtol=1e-5)


@pytest.mark.parametrize(("power", "steps_a_year"), [(0.0, None), (2.0, None), (1.0, 3)])
def test_average_risks_are_those_observed_under_any_power_and_with_coarse_times(power, steps_a_year):
    cohort, _ = plain.simulated(n=4000, rates=(0.5, 0.3), frailty_power=power, seed=2, **TRUTH)
    if steps_a_year:
        rows = cohort.to_frame().assign(**{"t.stop": np.ceil(cohort.stop * steps_a_year)})
        rows = rows.groupby(["id", "t.stop"], as_index=False).max()
        cohort = sw.load_cohort(rows.assign(**{"t.start": rows.groupby("id")["t.stop"].shift(fill_value=0)}))
    estimate, last = sw.fit_unpenalized(cohort), cohort.last_rows
    risks = estimate.predict(cohort.baseline, 1)  # nobody is censored before then
    assert risks.death_risk.mean().item() == pytest.approx(
        np.mean(cohort.death[last] & (cohort.stop[last] <= 1)), rel=0.03
    )
    readmitted = np.unique(cohort.patient[cohort.readmission & (cohort.stop <= 1)])
    assert risks.readmission_risk.mean().item() == pytest.approx(len(readmitted) / 4000, rel=0.03)


def test_scale_change_baselines_are_nelson_aalen_on_each_patients_clock():
    cohort, _ = plain.simulated(n=300, model="jscm", seed=1, **TRUTH)
    fit = sw.fit_unpenalized(cohort, "jscm")
    speed = np.exp((cohort.baseline - cohort.baseline.mean()) @ fit.beta).to_numpy()
    ends, died = cohort.stop[cohort.last_rows] * speed, cohort.death[cohort.last_rows]
    hazard = sum(1 / (ends >= end).sum() for end in ends[died] if end <= 1.5 * speed[0])
    assert fit.predict(cohort.baseline[:1], 1.5).death_risk.iloc[0, 0] == pytest.approx(1 - np.exp(-hazard))


def test_mean_risks_match_observed_ones(large):
    cohort, fit = large
    predicted, observed = fit.predict(cohort.baseline, [0.2, 1, 2]), observed_risks(cohort, [0.2, 1, 2])
    for measure in MEASURES[:3]:
        assert_allclose(getattr(predicted, measure).mean(), observed[measure], atol=0.02)
    assert_allclose(predicted.expected_readmissions.mean(), observed["expected_readmissions"], rtol=0.05)


def test_risks_are_probabilities_that_never_fall_and_ignore_the_batch(large):
    cohort, fit = large
    patients, times = cohort.baseline[:300] * 2, np.linspace(0, 1, 400)
    batch = fit.predict(patients, times)
    for table in (batch.readmission_risk, batch.death_risk, 1 - batch.event_free):
        assert not ((table < 0) | (table > 1) | (table.diff(axis=1) < 0)).any(axis=None)
    alone = fit.predict(patients.iloc[290], times[[100]]).table()
    assert_allclose(alone, batch.table().loc[alone.index], rtol=1e-13)


def test_nobody_is_both_dead_and_free_of_events():
    cohort, _ = plain.simulated(n=150, rates=(0.5, 0.3), seed=1, **TRUTH)
    found = sw.fit_unpenalized(cohort).predict(cohort.baseline * 2, np.linspace(0, 2, 50))
    assert (found.death_risk + found.event_free).max(axis=None) == pytest.approx(1, abs=1e-12)


def test_taking_neighbouring_times_together_changes_little(large, monkeypatch):
    cohort, fit = large
    grouped = fit.predict(cohort.baseline[:30], [0.1, 1, 2]).table()
    monkeypatch.setattr(curves, "KNOTS", 10**9)
    assert_allclose(grouped, fit.predict(cohort.baseline[:30], [0.1, 1, 2]).table(), rtol=5e-4)


def test_tied_deaths_share_one_risk_set():
    rows = {"id": list("abc"), "t.start": 0, "t.stop": [7, 7, 9], "event": 0, "status": [1, 1, 0], "x": [-1, 1, 0]}
    hazard = sw.fit_unpenalized(sw.load_cohort(pd.DataFrame(rows), covariates=["x"])).baseline_hazard([6, 7, 9, 10])
    assert_allclose(hazard["death"], [0, 2 / 3, 2 / 3, np.nan])


def test_contributions_add_up_per_variable_against_the_average_patient(cohort, estimate):
    result = estimate.predict(cohort.baseline, 30)
    assert list(result.contributions["death"]) == ["age", "female", "ward", "sodium"]
    assert_allclose(result.contributions.mean(), 0, atol=1e-12)
    assert_allclose(np.exp(result.contributions["death"].sum(axis=1)), result.ratios["death"])
    age = cohort.baseline["age"]
    assert_allclose(result.contributions["readmission", "age"], estimate.alpha["age"] * (age - age.mean()))


def test_there_is_no_number_beyond_follow_up(cohort, estimate):
    result = estimate.predict(cohort.baseline[:1], [estimate.follow_up, estimate.follow_up + 1])
    assert estimate.follow_up == pytest.approx(np.sort(cohort.stop[cohort.last_rows])[-5:].mean())
    assert result.death_risk.isna().to_numpy().tolist() == [[False, True]]
    assert "beyond the cohort's follow-up" in result.notes[0]


def test_first_event_data_give_no_expected_count(cohort, estimate):
    description = estimate.description._replace(first_event_only=True)
    result = replace(estimate, description=description).predict(cohort.baseline[:1], 30)
    assert result.table().isna().iloc[0].tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("change", "times", "named"),
    [({"ward": "X"}, 30, "'X'"), ({"age": "old"}, 30, "'age'"), ({"age": np.inf}, 30, "'age'"), ({}, -1, "Times")],
)
def test_bad_patients_and_times_are_refused_by_name(estimate, change, times, named):
    with pytest.raises(sw.InputError, match=named):
        estimate.predict({"age": 70, "female": 1, "ward": "A", "sodium": 138} | change, times)
