import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


def test_an_effect_that_ends_is_flagged_and_a_constant_one_is_not():
    rng = np.random.default_rng(0)
    fading, steady = rng.normal(size=(2, 800))
    early, late = rng.exponential(size=(2, 800)) / np.exp([fading + 0.5 * steady, 0.5 * steady])
    time = np.where(early < 0.6, early, 0.6 + late)
    rows = pd.DataFrame({"id": range(800), "t.start": 0, "t.stop": time, "event": 0, "status": 1})
    cohort = sw.load_cohort(rows.assign(fading=fading, steady=steady), accept=["no_readmissions", "no_survivors"])
    fit = sw.cv_stagewise(cohort, folds=2)
    found = sw.constant_effects(fit).set_index("term")
    assert found["flagged"].to_dict() == {"fading": True, "steady": False}
    np.testing.assert_allclose(found[["early", "late"]], [[1, 0], [0.5, 0.5]], atol=0.17)


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_residuals_find_a_curved_effect(model):
    straight, curved = np.random.default_rng(0).uniform(-1, 1, size=(2, 600))
    covariates = pd.DataFrame({"straight": straight, "curved": curved, "square": curved**2})
    rows = sw.generate_data(model=model, covariates=covariates, alpha=[0.7, 0, 1.5], beta=[0.5, 0, 0]).data
    fit = sw.cv_stagewise(sw.load_cohort(rows.drop(columns="square")), model, folds=2, shapes="straight")
    found = sw.residual_groups(fit)
    flagged = found[found["flagged"]]
    assert set(flagged["variable"] + " " + flagged["outcome"]) == {"curved readmission"}
    assert flagged["observed"].sum() == fit.cohort.n_readmissions
    assert flagged["expected"].sum() == pytest.approx(fit.cohort.n_readmissions)
    assert flagged["value"].is_monotonic_increasing
    assert min(flagged["ratio"].iloc[[0, -1]]) > 1 > max(flagged["ratio"].iloc[[2, 3]])
    assert not sw.residual_groups(sw.cv_stagewise(fit.cohort, model, folds=2))["flagged"].any()
