from dataclasses import replace

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import loggamma

import swjm_core as sw
from swjm_core.models.design import DesignMatrix
from swjm_core.models.frailty import event_times
from swjm_core.models.frailty.likelihood import maximize
from swjm_core.models.frailty.posterior import posterior
from swjm_core.models.risks import FrailtyLaw

EVERY_TERM = np.ones((2, 5), dtype=bool)


@pytest.fixture(scope="module")
def cohort():
    return plain.reference_cohort("intervals")


@pytest.fixture(scope="module")
def rows_and_terms(cohort):
    design = DesignMatrix(cohort, "jfm", True)
    return design.model.rows, design.exact_terms(np.arange(5))


@pytest.mark.parametrize(("name", "power"), [("power_1", 1.0), ("power_free", None)])
def test_it_matches_a_plain_em_fit(cohort, name, power):
    reference, fit = plain.reference("likelihood"), sw.fit_unpenalized(cohort, frailty_power=power)
    expected, terms = reference[name], reference["terms"]
    assert_allclose([fit.alpha[terms], fit.beta[terms]], [expected["alpha"], expected["beta"]], atol=1e-4)
    assert_allclose(fit.frailty[:2], [expected["frailty_variance"], expected["frailty_power"]], atol=1e-4)
    assert np.isnan(fit.frailty_power_se) == (power is not None)


def test_at_power_zero_it_is_rs_gamma_frailty_and_a_cox_fit_of_death(cohort):
    r, fit = plain.reference("gamma_frailty"), sw.fit_unpenalized(cohort, frailty_power=0)
    assert_allclose([fit.alpha, fit.beta, fit.beta_se], [r["alpha"], r["beta"], r["beta_robust_se"]], atol=1e-4)
    assert fit.frailty_variance == pytest.approx(r["frailty_variance"], abs=1e-4)


@pytest.mark.parametrize(("variance", "power"), [(0.01, 1), (1, 0), (1, -0.3), (1, 3), (10, 0.5), (4, 2)])
def test_the_integral_and_its_derivatives_are_those_of_a_fine_grid(variance, power):
    events, hazards = np.array([[0, 0, 3, 200], [0, 1, 1, 0.0]]), np.array([[0.02, 2, 1, 3], [0.01, 3, 0.1, 0.5]])
    x = np.arange(-250, 9, 0.01)

    def plain_integral(change):
        (hr, hd), shape, k = (
            hazards[..., None] + change[:2, None, None],
            np.exp(-change[2]) / variance,
            power + change[3],
        )
        log_likelihood = (events[0] + k * events[1])[:, None] * x - hr * np.exp(x) - hd * np.exp(k * x)
        return logsumexp(log_likelihood + loggamma.logpdf(x, shape, -np.log(shape)), axis=1) + np.log(0.01)

    found, steps = posterior(events, hazards, FrailtyLaw(variance, power)), 2e-4 * np.eye(4)
    slope = [plain_integral(a) - plain_integral(-a) for a in steps]
    curvature = [
        [sum(s * t * plain_integral(s * a + t * b) for s in (-1, 1) for t in (-1, 1)) for b in steps] for a in steps
    ]
    assert_allclose(found.value, plain_integral(np.zeros(4)), atol=1e-5)
    assert_allclose(found.slope, np.array(slope) / 4e-4, rtol=1e-4, atol=1e-4)
    assert_allclose(found.curvature, np.array(curvature) / 4e-4**2, rtol=2e-3, atol=2e-3)


def test_a_patients_influence_is_what_counting_them_more_does(rows_and_terms, monkeypatch):
    rows, z = rows_and_terms
    coarse = maximize(event_times.observed(rows), z, EVERY_TERM).influence()
    monkeypatch.setattr(event_times, "PIECES", 100_000)  # a piece for each event time
    fit = maximize(event_times.observed(rows), z, EVERY_TERM, tolerance=1e-12)
    direction = np.random.default_rng(0).standard_normal(rows.patient.max() + 1)
    ends = [
        maximize(event_times.observed(rows, 1 + step * direction), z, EVERY_TERM, fit.start, tolerance=1e-12)
        for step in (-1e-3, 1e-3)
    ]
    below, above = ([*end.theta.ravel(), np.log(end.frailty.variance), end.frailty.power] for end in ends)
    assert_allclose(fit.influence() @ direction, np.subtract(above, below) / 2e-3, atol=1e-4)
    assert_allclose(np.linalg.norm(coarse, axis=1), np.linalg.norm(fit.influence(), axis=1), rtol=0.02)


def test_a_ridge_shrinks_as_the_information_says(rows_and_terms):
    rows, z = rows_and_terms
    free = maximize(event_times.observed(rows), z, EVERY_TERM)
    ridge = maximize(event_times.observed(rows), z, EVERY_TERM, penalty=np.full((2, 5), 0.5))
    expected = np.linalg.solve(free.information + 0.5 * np.eye(10), -0.5 * free.theta.ravel())
    assert_allclose((ridge.theta - free.theta).ravel(), expected, rtol=0.05, atol=2e-5)


@pytest.mark.parametrize("power", [0.0, 2.0])
def test_the_variance_and_the_power_are_recovered(power):
    design = {"alpha": [0.4], "beta": [0.5], "rates": (0.5, 0.1), "updates": "fixed", "frailty_power": power}
    fit = sw.fit_unpenalized(plain.simulated(n=4000, p=1, frailty_variance=1.0, seed=1, **design)[0])
    assert abs(fit.frailty_variance - 1) < 3 * fit.frailty_variance_se < 0.15
    assert abs(fit.frailty_power - power) < 3 * fit.frailty_power_se < 0.3 + power / 5


def test_a_power_that_few_deaths_cannot_tell_is_held_at_one_and_said():
    cohort, _ = plain.simulated(n=300, p=1, alpha=[0.4], beta=[0], frailty_variance=0.1, rates=(1, 0.01), seed=1)
    fit = sw.fit_unpenalized(cohort)
    assert fit.frailty_variance > 0
    assert fit.frailty_power == 1
    assert np.isnan(fit.frailty_power_se)
    assert "held at 1" in " ".join(fit.notes)


def test_hospital_time_is_at_risk_of_death_alone(cohort):
    in_hospital = ~cohort.readmission & (np.arange(cohort.n_rows) % 3 == 0)
    both = sw.fit_unpenalized(replace(cohort, can_be_readmitted=~in_hospital), frailty_power=0)
    at_home = sw.fit_unpenalized(sw.load_cohort(cohort.to_frame()[~in_hospital]), frailty_power=0)
    assert_allclose(both.alpha, at_home.alpha, atol=1e-4)
    assert_allclose(both.beta, plain.reference("gamma_frailty")["beta"], atol=1e-4)


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_standard_errors_do_not_depend_on_the_seed(model):
    cohort = plain.reference_cohort("scale_change")
    first, second = (sw.fit_unpenalized(cohort, model, seed=seed) for seed in (0, 1))
    assert first.covariance.equals(second.covariance)
