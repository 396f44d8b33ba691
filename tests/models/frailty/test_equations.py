from dataclasses import replace

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, residuals
from swjm_core.models.linear import predictors
from swjm_core.selection.roots import EquationRoot
from swjm_core.selection.system import System

R = plain.reference("intervals")


@pytest.fixture(scope="module")
def cohort():
    return plain.reference_cohort("intervals")


def walk(design, coefficients, variance, purpose, weights=1.0):
    z = design.exact_terms(np.arange(len(design.z)))
    out = np.empty((2, z.shape[1]))
    eta = predictors(np.array(coefficients) * design.scale, z)
    following = residuals(design.equations(purpose, weights), eta, variance, BOTH, out)
    return out @ z.T * design.scale, following


@pytest.mark.parametrize(("expected", "variance"), [(R["at"], 0), (R["frailty"]["at"], 0.8)])
def test_scores_match_the_reference(cohort, expected, variance):
    found = sw.score(cohort, R["at"]["alpha"], R["at"]["beta"], frailty_variance=variance)
    assert_allclose(found, [expected["score_alpha"], expected["score_beta"]], rtol=0, atol=1e-9)


def test_next_variance_matches_the_reference(cohort):
    following = walk(DesignMatrix(cohort, "jfm", True), [R["at"]["alpha"], R["at"]["beta"]], 0.8, "exact")[1]
    assert following == pytest.approx(R["frailty"]["at"]["next_frailty_variance"], abs=1e-9)


def test_cox_fit_matches_r_survival(cohort):
    fit, cox = sw.fit_unpenalized(cohort, frailty=False), R["cox"]
    assert list(fit.alpha.index) == R["terms"]
    expected = [cox[key] for key in ("alpha", "beta", "alpha_robust_se", "beta_robust_se")]
    assert_allclose([fit.alpha, fit.beta, fit.alpha_se, fit.beta_se], expected, rtol=0, atol=1e-6)
    assert_allclose(fit.predict(cox["new_patients"], cox["times"]).death_risk, cox["death_risk"], rtol=0, atol=1e-6)


def test_the_root_of_the_paths_equations_matches_the_reference(cohort):
    design, root = DesignMatrix(cohort, "jfm", True), R["frailty"]["root"]
    system = System(design, np.ones((2, 5), dtype=bool), design.equations("exact"), sw.Monitor())
    found = EquationRoot(system, np.zeros(11))
    assert_allclose(found.theta / design.scale, [root["alpha"], root["beta"]], rtol=0, atol=1e-4)
    assert found.frailty.variance == pytest.approx(root["frailty_variance"], abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_walk_agrees_with_the_plain_formula_on_ties_gaps_and_hospital_time(seed):
    rng = np.random.default_rng(seed)
    data = sw.generate_data(n=60, seed=seed, rates=(1, 0.2)).data
    data[["t.start", "t.stop"]] = np.ceil(data[["t.start", "t.stop"]] * [4, 400][seed % 2])
    kept = (data["t.stop"] > data["t.start"]) & (rng.random(len(data)) < 0.8)
    cohort = sw.load_cohort(data[kept], accept="ends_at_readmission")
    cohort = replace(cohort, can_be_readmitted=cohort.readmission | (rng.random(cohort.n_rows) < 0.7))
    coefficients, variance = rng.normal(0, 0.4, (2, 10)), [0.0, 0.5, 3.0][seed % 3]
    scores, following = plain.frailty_walk(cohort, *coefficients, variance)
    assert_allclose(sw.score(cohort, *coefficients, frailty_variance=variance), scores, atol=1e-10)
    assert walk(DesignMatrix(cohort, "jfm", True), coefficients, variance, "exact")[1] == pytest.approx(following)


def test_risks_that_span_forty_orders_of_magnitude_do_not_cancel():
    cohort, _ = plain.simulated(n=80, seed=2)
    coefficients = np.eye(2, 10) * 15
    assert_allclose(sw.score(cohort, *coefficients), plain.frailty_walk(cohort, *coefficients, 0)[0], atol=1e-8)


@pytest.mark.parametrize(("model", "frailty"), [("jfm", False), ("jfm", True), ("jscm", False)])
def test_a_patient_weight_equals_that_many_copies(model, frailty):
    cohort, truth = plain.simulated(n=70, model=model, seed=3)
    design, copies = DesignMatrix(cohort, model, frailty), np.random.default_rng(0).integers(0, 3, 70)
    rows = [truth.data[truth.data["id"] == i + 1].assign(id=f"{i}-{k}") for i in range(70) for k in range(copies[i])]
    copied = DesignMatrix(sw.load_cohort(pd.concat(rows)), model, frailty)
    coefficients, weights = [truth.alpha_true / 2, truth.beta_true / 2], copies[cohort.ids.astype(int) - 1]
    weighted = walk(design, coefficients, 0.7, "exact", weights[design.patients].astype(float))
    repeated = walk(copied, coefficients, 0.7, "exact")
    assert_allclose(weighted[0], repeated[0], atol=1e-8)
    assert weighted[1] == pytest.approx(repeated[1])


def test_the_paths_blocks_give_nearly_the_exact_scores():
    cohort, truth = plain.simulated(n=2000, scenario=3, frailty_variance=1.0, seed=1)
    design, halfway = DesignMatrix(cohort, "jfm", True), [truth.alpha_true / 2, truth.beta_true / 2]
    exact, blocked = (walk(design, halfway, 1.0, purpose)[0] for purpose in ("exact", "path"))
    assert 0 < np.abs(blocked - exact).max() < 0.01 * np.abs(exact).max()


def test_frailty_undoes_the_shrinkage_that_ignoring_it_causes():
    design = {"alpha": [0.4], "beta": [0.5], "frailty_variance": 1.0, "rates": (0.5, 0.1), "updates": "fixed"}
    cohort, _ = plain.simulated(n=12_000, p=1, seed=1, **design)
    fit, naive = sw.fit_unpenalized(cohort), sw.fit_unpenalized(cohort, frailty=False)
    assert_allclose([*fit.alpha, *fit.beta], [0.4, 0.5], atol=0.05)
    assert fit.frailty_variance == pytest.approx(1, abs=0.2)
    assert naive.beta.iloc[0] < 0.44


def test_first_event_data_fix_the_variance_at_zero(cohort):
    fit = sw.fit_unpenalized(replace(cohort, first_event_only=True))
    assert fit.frailty_variance == 0
    assert "fixed at 0" in " ".join(fit.notes)
