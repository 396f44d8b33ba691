from dataclasses import replace

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw


@pytest.mark.parametrize("point", plain.reference("scale_change")["points"])
def test_scores_match_r_swjm(point):
    found = sw.score(plain.reference_cohort("scale_change"), point["alpha"], point["beta"], model="jscm")
    assert_allclose(found, [point["score_alpha"], point["score_beta"]], rtol=0, atol=1e-9)


@pytest.mark.parametrize("size", [0, 1e-7, 0.5])
@pytest.mark.parametrize("binary", [False, True])
def test_tied_times_agree_with_the_quadratic_formulas(size, binary):
    cohort, _ = plain.simulated(whole_days=5, n=250, model="jscm", seed=4)
    if binary:  # then ties survive non-zero coefficients
        cohort = replace(cohort, covariates=(cohort.covariates.iloc[:, :2] > 0).astype(float))
    coefficients = np.random.default_rng(1).normal(0, size, (2, cohort.covariates.shape[1]))
    expected = plain.scale_change_scores(cohort, *coefficients)
    assert_allclose(sw.score(cohort, *coefficients, model="jscm"), expected, atol=1e-9)


def test_the_unpenalised_fit_is_a_zero_crossing_near_the_truth():
    cohort, truth = plain.simulated(n=3000, p=3, model="jscm", alpha=[1, -0.5], beta=[0, 1, -1], seed=1)
    fit = sw.fit_unpenalized(cohort, "jscm")
    assert np.abs(sw.score(cohort, fit.alpha, fit.beta, "jscm")).max() < 0.005
    errors = np.array([(fit.alpha - truth.alpha_true) / fit.alpha_se, (fit.beta - truth.beta_true) / fit.beta_se])
    assert np.abs(errors).max() < 3
    assert fit.alpha_se.max() < 0.15


def test_changing_covariates_count_at_their_first_value():
    cohort, _ = plain.simulated(n=80, seed=1)
    first = replace(cohort, covariates=cohort.baseline.iloc[cohort.patient].reset_index(drop=True))
    point = np.full((2, 10), 0.1)
    assert_allclose(sw.score(cohort, *point, "jscm"), sw.score(first, *point, "jscm"))
    assert "first value" in sw.cv_stagewise(cohort, "jscm", max_iter=5).notes[0]


@pytest.mark.parametrize(("row", "fault"), [(0, "late entry"), (1, "a gap")])
def test_unobserved_time_is_refused_and_points_to_the_other_model(row, fault):
    data = sw.generate_data(n=50, model="jscm", seed=1).data
    patient = data["id"].value_counts().idxmax()
    cohort = sw.load_cohort(data.drop(data.index[data["id"] == patient][row]))
    with pytest.raises(sw.InputError, match=f"{fault}.*patient {patient}.*JFM"):
        sw.cv_stagewise(cohort, "jscm")


def test_first_event_data_are_refused():
    cohort, _ = plain.simulated(n=50, model="jscm")
    with pytest.raises(sw.InputError, match="first readmission"):
        sw.stagewise_fit(replace(cohort, first_event_only=True), "jscm")
