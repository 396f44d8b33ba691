from dataclasses import replace

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control, norm

import swjm_core as sw
from swjm_core.selection import roles


@pytest.fixture(scope="module")
def study():
    cohort, truth = plain.simulated(n=600, p=20, scenario=2, seed=1)
    return cohort, truth, sw.cv_stagewise(cohort, frailty=False)


def with_columns(cohort, **columns):
    return replace(cohort, covariates=cohort.covariates.assign(**columns))


def test_each_true_role_is_found(study):
    _, truth, fit = study
    assert fit.roles[["x1", "x2", "x3", "x4", "x9", "x10"]].tolist() == [roles.ROLES[k] for k in (0, 0, 1, 1, 2, 3)]
    assert np.linalg.norm([fit.confirmed.alpha - truth.alpha_true, fit.confirmed.beta - truth.beta_true]) < 0.35


def test_the_confirmed_estimate_solves_its_equations(study):
    cohort, _, fit = study
    coefficients = np.array([fit.confirmed.alpha, fit.confirmed.beta])
    assert_allclose(np.array(sw.score(cohort, *coefficients))[coefficients != 0], 0, atol=1e-7)


def test_variables_are_kept_by_benjamini_hochberg_over_all_offered():
    weak = {"alpha": np.linspace(0, 0.2, 15), "beta": np.zeros(15), "rates": (1, 1e-9)}
    cohort = plain.simulated(n=800, p=30, seed=3, **weak)[0]
    fit, everything = sw.cv_stagewise(cohort, shapes="straight"), sw.fit_unpenalized(cohort)
    p = 2 * norm.sf(np.abs(everything.alpha / everything.alpha_se))
    passing = false_discovery_control(p) <= 0.05
    assert 0 < passing.sum() < (p < 0.05).sum()
    assert fit.roles.isin(roles.ROLES).tolist() == passing.tolist()


def test_an_outcome_that_was_not_kept_shows_its_interval_from_the_first_refit(study):
    cohort, _, fit = study
    table = fit.summary()
    first = sw.fit_unpenalized(replace(cohort, covariates=cohort.covariates[table.index]), frailty=False)
    row = table.loc["x9"]
    assert not row["death_kept"]
    assert row["death_high"] == pytest.approx(np.exp(first.beta["x9"] + 1.959964 * first.beta_se["x9"]))
    assert row["readmission_ratio"] == pytest.approx(np.exp(fit.confirmed.alpha["x9"]))


def test_always_included_variables_stay_in_both_outcomes(study):
    fit = sw.cv_stagewise(study[0], always="x7")
    assert fit.confirmed.alpha["x7"] != 0 != fit.confirmed.beta["x7"]


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_a_flag_of_two_survivors_is_named_and_the_rest_stands(model):
    cohort, _ = plain.simulated(n=500, p=2, model=model, alpha=[1, 0], beta=[1, 1], updates="fixed", seed=1)
    flagged = np.isin(cohort.patient, np.flatnonzero(~cohort.death[cohort.last_rows])[:2])
    fit = sw.fit_unpenalized(with_columns(cohort, rare=flagged.astype(float)), model)
    assert "No death occurred where rare is 1" in " ".join(fit.notes)
    assert fit.beta["rare"] == 0
    assert_allclose(fit.beta[:2], sw.fit_unpenalized(cohort, model).beta, atol=0.15)


def test_a_reference_level_without_deaths_leaves_the_others_finite(study):
    cohort = study[0]
    survivor = ~cohort.death[cohort.last_rows][cohort.patient]
    ward = np.where(survivor & (cohort.patient % 3 == 0), "A", np.where(cohort.patient % 2, "B", "C"))
    fit = sw.fit_unpenalized(with_columns(cohort, ward=pd.Categorical(ward)), frailty=False)
    assert "ward is A" in " ".join(fit.notes)
    assert fit.beta.abs().max() < 3


def test_a_measurement_that_separates_deaths_is_named_rather_than_unconfirmed():
    cohort, _ = plain.simulated(n=200, scenario=2, seed=1)
    leak = np.where(cohort.death, 0.0, np.random.default_rng(0).uniform(1, 2, cohort.n_rows))
    fit = sw.cv_stagewise(with_columns(cohort, leak=leak), frailty=False)
    assert "leak has no finite estimate for death" in " ".join(fit.notes)
    assert fit.roles["leak"] != roles.NOT_CONFIRMED
    assert fit.confirmed.alpha["x1"] == pytest.approx(1, abs=0.3)


def test_a_term_that_repeats_others_is_named(study):
    cohort = study[0]
    fit = sw.fit_unpenalized(
        with_columns(cohort, total=cohort.covariates["x1"] + cohort.covariates["x2"]), frailty=False
    )
    assert "total is constant or follows from other terms" in fit.notes[0]
    assert_allclose(fit.alpha[:-1], sw.fit_unpenalized(cohort, frailty=False).alpha, atol=1e-7)


def test_one_unusual_patient_confirms_nothing():
    cohort, _ = plain.simulated(n=400, p=2, alpha=[0.3], beta=[0.3], frailty_variance=1.0, updates="fixed", seed=1)
    frailest = np.bincount(cohort.patient, cohort.readmission).argmax()
    fit = sw.cv_stagewise(with_columns(cohort, unique=(cohort.patient == frailest) * 1.0)).at(0)
    assert fit.penalized.alpha["unique"] > 1
    assert fit.roles["unique"] not in roles.ROLES


def test_few_deaths_limit_the_terms_tested_for_death():
    cohort, _ = plain.simulated(n=150, scenario=2, rates=(1, 0.003), seed=1)
    fit = sw.cv_stagewise(cohort)
    assert 0 < fit.summary()["death_ratio"].notna().sum() <= cohort.n_deaths // 4
    assert f"With {cohort.n_deaths} deaths" in " ".join(fit.notes)
    assert (fit.confirmed.alpha[["x1", "x2", "x3", "x4", "x9"]] != 0).all()
