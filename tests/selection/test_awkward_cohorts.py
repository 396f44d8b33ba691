"""Confirmation on the features of real cohorts. Throughout, x0 acts on both outcomes and x1 on readmission."""

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.models.frailty import likelihood
from swjm_core.selection import roles

BOTH_MODELS = pytest.mark.parametrize("model", ["jfm", "jscm"])
N = 1200


def normal(columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(N, columns))).add_prefix("x")


def cohort_of(acting, recorded, model="jfm", alpha=(0.5, 0.5), beta=(0.7, 0)):
    """Outcomes follow the `acting` columns, and the cohort holds the `recorded` ones."""
    design = {"alpha": alpha, "beta": beta, "frailty_variance": 0.5, "rates": (0.5, 0.1) if model == "jfm" else None}
    rows = sw.generate_data(model=model, covariates=acting, seed=1, **design).data.iloc[:, :5]
    return sw.load_cohort(rows.join(recorded.set_axis(recorded.index + 1), on="id"), covariates=list(recorded.columns))


def with_roles(fit):
    return set(fit.roles.index[fit.roles.isin(roles.ROLES)])


@BOTH_MODELS
def test_one_of_two_twins_is_kept_and_stands_in_for_the_other(model):
    x = normal(3)
    fit = sw.cv_stagewise(cohort_of(x, x.assign(x2=x.x0 + 0.03 * x.x2), model), model, folds=2).at(0)
    ((left_out, kept),) = fit.twins.items()
    assert {left_out, kept} == {"x0", "x2"}
    assert with_roles(fit) == {kept, "x1"}
    assert f"{kept} stands in for {left_out}" in " ".join(fit.notes)


@BOTH_MODELS
def test_an_idle_large_category_and_idle_rare_flags_get_no_role(model):
    x, rng = normal(2), np.random.default_rng(1)
    flags = pd.DataFrame((rng.random((N, 12)) < 0.006) * 1).add_prefix("flag")
    recorded = x.join(flags).assign(hospital=[f"H{k}" for k in rng.integers(40, size=N)])
    fit = sw.cv_stagewise(cohort_of(x, recorded, model), model, folds=2).at(0)
    assert fit.roles["hospital"] == roles.NOT_CONFIRMED
    assert with_roles(fit) == {"x0", "x1"}


def test_a_large_category_and_a_rare_flag_that_matter_are_found():
    rng = np.random.default_rng(1)
    hospital, flag = rng.integers(30, size=N), (np.arange(N) < 15) * 1
    acting = pd.DataFrame({"quality": rng.normal(size=30)[hospital], "flag": flag})
    recorded = normal(2).assign(hospital=[f"H{k}" for k in hospital], flag=flag)
    fit = sw.cv_stagewise(cohort_of(acting, recorded, alpha=(0.4, 1.8), beta=(0, 1.8)), folds=2)
    assert fit.roles[["hospital", "flag"]].tolist() == [roles.READMISSION_ONLY, roles.SHARED_SAME]


@BOTH_MODELS
def test_a_patient_with_hundreds_of_stays_is_named_and_decides_nothing(model, tmp_path):
    x = normal(4)
    clean = cohort_of(x, x, model)
    times = np.linspace(0, 3, 401)
    stays = pd.DataFrame({"id": "Z17", "t.start": times[:-1], "t.stop": times[1:], "event": 1, "status": 0})
    rows = pd.concat([clean.to_frame().astype({"id": str}), stays.assign(x0=-1.0, x1=-1.0, x2=2.5, x3=-2.5)])
    fit, without = (sw.cv_stagewise(cohort, model, folds=2) for cohort in (sw.load_cohort(rows), clean))
    assert with_roles(fit) == {"x0", "x1"}
    assert_allclose(fit.confirmed.alpha, without.confirmed.alpha, atol=0.05)
    assert fit.confirmed.frailty_variance == pytest.approx(without.confirmed.frailty_variance, abs=0.08)
    assert fit.heavy_users.to_dict() == {"Z17": 400}
    assert "Z17 (400 readmissions)" in fit.notes[-1]
    fit.save(tmp_path / "model.json")
    assert "Z17 (" not in (tmp_path / "model.json").read_text() + sw.analysis_report(fit)


@BOTH_MODELS
def test_a_u_and_a_skew_get_curves_and_a_straight_effect_does_not(model):
    x = normal(4)
    acting = pd.DataFrame({"u": np.minimum(x.x0**2, 5) - 1, "log": x.x1, "straight": x.x2})
    cohort = cohort_of(acting, x.assign(x1=np.exp(2 * x.x1)), model, (0.4, 0.5, 0.4), (0.4, 0, 0))
    fit = sw.cv_stagewise(cohort, model, folds=2)
    assert fit.shapes.tolist() == ["curved", "curved", "straight", "straight"]
    assert fit.roles[:3].tolist() == [roles.SHARED_SAME, roles.READMISSION_ONLY, roles.READMISSION_ONLY]
    assert_allclose(fit.confirmed.effect("x0", [-1.5, 1.5])["readmission"], 0.9, atol=0.25)
    assert_allclose(fit.confirmed.effect("x1", np.exp([-3, 3]))["readmission"], [-0.75, 0.75], atol=0.25)
    deaths = fit.confirmed.predict({"x0": [-2, 0, 2], "x1": 1, "x2": 0}, 0.3).death_risk[0.3]
    assert deaths[0] > 1.5 * deaths[1] < deaths[2]
    assert list(fit.confirmed.alpha.index) == list(x.columns)
    assert fit.summary().query("variable == 'x0'")["readmission_p"].max() < 1e-6


def test_the_user_can_set_a_shape():
    x = normal(3)
    cohort = cohort_of(x.assign(x0=x.x0**2 / 2, x2=x.x2**2 / 2), x, alpha=(0.5, 0.5, 0.5))
    fit = sw.cv_stagewise(cohort, folds=2, shapes={"x0": "straight", "x1": "curved", "x2": "curved"})
    assert fit.shapes.tolist() == ["straight", "curved", "curved"]
    assert set(sw.cv_stagewise(cohort, folds=2, shapes="straight").shapes) == {"straight"}


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ("bent", "shapes must"),
        ({"age": "U"}, "shape of 'age'"),
        ({"bmi": "curved"}, "'bmi'"),
        ({"ward": "curved"}, "'ward'"),
    ],
)
def test_a_wrong_shape_is_refused(shapes, message):
    with pytest.raises(sw.InputError, match=message):
        sw.cv_stagewise(plain.reference_cohort("intervals"), shapes=shapes)


@BOTH_MODELS
def test_imputation_keeps_a_correlated_variable_from_taking_up_a_gappy_ones_effect(model):
    x = normal(3)
    x["x2"] = 0.7 * x.x0 + 0.7 * x.x2
    cohort = cohort_of(x, x.assign(x0=x.x0.mask(np.arange(N) % 5 < 2)), model, alpha=(0.8, 0.5))
    fit, filled = (sw.cv_stagewise(cohort, model, folds=2, impute=impute) for impute in (True, False))
    whole = sw.fit_prespecified(cohort_of(x, x, model, alpha=(0.8, 0.5)), ["x0", "x1"], model).confirmed
    assert "x2" in with_roles(filled) - with_roles(fit)
    assert fit.imputed == ("x0",)
    assert fit.confirmed.alpha["x0"] == pytest.approx(whole.alpha["x0"], abs=0.1)
    assert fit.confirmed.alpha_se["x0"] > whole.alpha_se["x0"]


def test_imputations_follow_the_seed_and_not_the_order_of_rows_or_columns():
    x = normal(3)
    rows = cohort_of(x, x.mask(normal(3, seed=5) > [0.8, 1.0, 9])).to_frame()
    first, shuffled = (sw.fit_unpenalized(sw.load_cohort(own)) for own in (rows, rows.iloc[::-1, ::-1]))
    assert_allclose(first.alpha, shuffled.alpha[first.alpha.index], atol=1e-6)
    assert 1e-5 < np.abs(sw.fit_unpenalized(sw.load_cohort(rows), seed=1).alpha - first.alpha).max() < 0.03


def test_a_solver_that_fails_says_so_and_removes_nothing(monkeypatch):
    x = normal(4)
    monkeypatch.setattr(likelihood, "MAX_STEPS", 1)
    fit = sw.cv_stagewise(cohort_of(x, x), folds=2).at(0)
    assert not fit.converged
    assert set(fit.roles) == {roles.UNTESTED}
    assert fit.confirmed.variables == list(x.columns)
    assert "did not reach a solution" in " ".join(fit.notes)
    assert "no finite estimate" not in " ".join(fit.notes)


@BOTH_MODELS
def test_a_prespecified_model_has_no_path_and_gives_roles_only_on_evidence(model):
    x = normal(4)
    fit = sw.fit_prespecified(cohort := cohort_of(x, x, model), ["x1", "x2", "x0"], model)
    assert fit.roles.tolist() == [roles.SHARED_SAME, roles.READMISSION_ONLY, roles.FORCED, roles.NOT_SELECTED]
    alone = sw.fit_unpenalized(sw.load_cohort(cohort.to_frame().drop(columns="x3")), model)
    assert_allclose([fit.confirmed.alpha[:3], fit.confirmed.beta[:3]], [alone.alpha, alone.beta], atol=1e-4)
    assert fit.summary()["forced"].to_dict() == {"x1": True, "x2": True, "x0": True}
    assert "lambda" not in repr(fit)
    with pytest.raises(sw.InputError, match="prespecified"):
        fit.at(0.1)
    assert sw.cv_stagewise(cohort, model, always=list(x.columns)).prespecified


def test_a_forced_variables_path_ends_at_the_unpenalised_scale_change_fit():
    cohort = sw.load_sample("heart_failure")
    path, whole = sw.stagewise_fit(cohort, "jscm", always="COPD"), sw.fit_unpenalized(cohort, "jscm")
    assert_allclose([side["COPD"] for side in path.at(0)], [whole.alpha["COPD"], whole.beta["COPD"]], atol=0.03)
