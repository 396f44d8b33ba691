import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.selection import tracing
from swjm_core.terms.encoding import encoding_of


@pytest.fixture(scope="module")
def cohort():
    return plain.simulated(n=150, scenario=2, seed=1)[0]


def plain_path(cohort, model, penalty, eps, steps):
    z = encoding_of(cohort).encode(cohort.covariates if model == "jfm" else cohort.baseline)
    sd, theta, points = z.std(axis=0), np.zeros((2, z.shape[1])), {}
    h = np.array([cohort.n_readmissions, cohort.n_deaths]) / cohort.n_patients
    for step in range(steps + 1):
        u = np.array(sw.score(cohort, *(theta / sd), model)) / sd
        if step == 0:
            k = np.divide(*np.linalg.norm(u, 2 if penalty == "lasso" else np.inf, axis=1)) * (
                1 - 1e-9
            )  # readmission wins the tie
        norms, directions = zip(*(plain.dual(penalty, pair) for pair in u.T * [1, k]), strict=True)
        term = np.argmax(norms)
        if norms[term] < min(points, default=np.inf):
            points[norms[term]] = theta / sd
        d = directions[term] * [1, k]
        theta[:, term] += d * min(eps / np.abs(d).max(), 0.2 * norms[term] / (h @ d**2))
    return points


@pytest.mark.parametrize(("model", "eps"), [("jfm", 0.1), ("jscm", 0.01)])
@pytest.mark.parametrize("penalty", ["coop", "lasso", "group"])
def test_the_path_is_the_plain_algorithm(model, eps, penalty):
    cohort, _ = plain.simulated(n=150, scenario=2, model=model, seed=2)
    path, points = (
        sw.stagewise_fit(cohort, model, penalty, frailty=False, max_iter=40),
        plain_path(cohort, model, penalty, eps, 40),
    )
    assert (path.stop_reason, path.n_steps) == ("max_iter", 40)
    assert_allclose(path.lambdas, list(points), rtol=1e-4)
    assert_allclose(np.stack([path.alpha, path.beta], axis=1), list(points.values()), atol=1e-4)


def test_the_path_ends_at_the_unpenalised_fit(cohort):
    path, fit = (
        sw.stagewise_fit(cohort, frailty=False, lambda_min_ratio=1e-4),
        sw.fit_unpenalized(cohort, frailty=False),
    )
    assert path.stop_reason == "lambda_min_ratio"
    assert_allclose(path.at(0), [fit.alpha, fit.beta], atol=0.01)


def test_coefficients_are_linear_in_lambda_between_points(cohort):
    path = sw.stagewise_fit(cohort)
    lam = 0.25 * path.lambdas[7] + 0.75 * path.lambdas[8]
    assert_allclose(path.at(lam)[0], 0.25 * path.alpha.iloc[7] + 0.75 * path.alpha.iloc[8])
    assert not np.any(path.at(10 * path.lambdas[0]))
    for entry in path.entry.to_dict("records"):
        assert not any(side[entry["variable"]] for side in path.at(entry["lambda"]))
        assert any(side[entry["variable"]] for side in path.at(entry["lambda"] * (1 - 1e-9)))


def test_always_included_variables_stay_solved_along_the_path():
    cohort, _ = plain.simulated(n=300, scenario=2, seed=1, correlation=0.6)
    path = sw.stagewise_fit(cohort, frailty=False, always=["x2", "x5"])
    assert path.entry["variable"][:2].tolist() == ["x2", "x5"]
    for point in range(0, len(path.lambdas), 10):
        scores = np.array(sw.score(cohort, path.alpha.iloc[point], path.beta.iloc[point])) / path.scale
        assert np.abs(scores.T * [1, path.death_scale])[[1, 4]].max() < 0.03 * path.lambdas[point]


def test_a_working_set_lets_no_term_enter_late(monkeypatch):
    cohort, _ = plain.simulated(n=300, p=80, scenario=2, seed=1, correlation=0.5)
    full = sw.stagewise_fit(cohort, frailty=False)
    monkeypatch.setattr(tracing, "SCORE_ALL_CELLS", 0)
    working = sw.stagewise_fit(cohort, frailty=False)
    entered = [path.entry.set_index("variable")["lambda"][:20] for path in (full, working)]
    assert_allclose((entered[1] / entered[0]).dropna(), 1, atol=0.2)
    assert np.abs(working.standardized(full.grid(20)) - full.standardized(full.grid(20))).max() < 0.06


def test_a_path_that_finds_no_new_low_stops_and_says_so():
    cohort, _ = plain.simulated(n=40, model="jscm", seed=1)
    assert sw.stagewise_fit(cohort, "jscm", patience=3, lambda_min_ratio=1e-6).stop_reason == "stalled"


def test_an_explained_step_shows_the_term_that_won(cohort):
    path = sw.stagewise_fit(cohort)
    for step in (0, 20, path.n_steps - 1):
        scores = sw.explain_step(cohort, path, step)["dual_norm"]
        assert scores[path.steps["term"][step]] == pytest.approx(scores.max(), rel=1e-4)
        assert scores.max() == pytest.approx(path.steps["lambda"][step], rel=1e-4)
