from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.display.forecast import make_forecast
from swjm_core.prediction.anonymity import anonymous
from swjm_core.terms.encoding import encoding_of

SIM = sw.generate_data(150, 10, scenario=1, seed=3, frailty_variance=0.5)
COHORT, TRUTH = sw.load_cohort(SIM.data), np.array([SIM.alpha_true, SIM.beta_true])
NAMES = encoding_of(COHORT).names


def ratios(logs):
    return pd.DataFrame(np.exp(logs).T, NAMES, ["readmission", "death"])


def both(estimate):
    return np.array([estimate.alpha, estimate.beta])


def test_eta_runs_from_the_own_fit_to_the_outside_model():
    alone = sw.borrow(COHORT, ratios(TRUTH), covariates=NAMES, eta=1e-9).estimate
    assert_allclose(both(alone), both(sw.fit_unpenalized(COHORT)), atol=1e-5)
    assert_allclose(both(sw.borrow(COHORT, ratios(TRUTH), covariates=NAMES, eta=1e9).estimate), TRUTH, atol=1e-5)


def test_without_frailty_it_is_cox_borrowing_and_the_curve_is_the_held_out_likelihood():
    from swjm_core.companions.borrowing.kl import PartialLikelihood
    from swjm_core.models.design import DesignMatrix
    from swjm_core.selection.cross_validation import draw_folds

    result = sw.borrow(COHORT, ratios(TRUTH / 2), covariates=NAMES, frailty=False, folds=3)
    curve = result.cv[result.cv["outcome"] == "death"].set_index("eta")["loss"]

    def cox(rows, etas):
        return sw.fit_cox_kl(rows, "t.stop", "status", NAMES, TRUTH[1] / 2, etas, start="t.start").coef

    def log_likelihood(rows, coef):
        times = rows[["t.start", "t.stop"]].to_numpy().T
        own = PartialLikelihood(
            rows[NAMES].to_numpy(), *times, rows["status"].to_numpy() == 1, np.zeros(len(rows), int)
        )
        return np.array([own.at(b * own.scale).value for b in coef.to_numpy()])

    assert_allclose(result.estimate.beta, cox(SIM.data, result.eta["death"]).iloc[0], atol=1e-6)
    design, loss = DesignMatrix(COHORT, "jfm", False), 0
    fold_of = pd.Series(draw_folds(design, 3, 0), COHORT.ids[design.patients])
    for fold in range(3):
        training = SIM.data[SIM.data["id"].map(fold_of) != fold]
        coef = cox(training, curve.index)
        loss += log_likelihood(training, coef) - log_likelihood(SIM.data, coef)
    assert_allclose(curve, loss - loss.min(), atol=0.02 * np.ptp(loss))


def test_each_outcome_takes_a_right_model_and_declines_a_wrong_one(tmp_path):
    result = sw.borrow(COHORT, ratios(TRUTH * [[-1], [1]]))
    assert result.eta["readmission"] == 0
    assert any("nothing was borrowed" in note for note in result.notes)
    assert np.linalg.norm(result.estimate.beta - TRUTH[1]) < 2 / 3 * np.linalg.norm(result.own.beta - TRUTH[1])
    assert result.estimate.beta_se.isna().all()
    result.save(tmp_path / "model.json")
    saved, patients = sw.load_model(tmp_path / "model.json"), COHORT.baseline.head()
    assert_allclose(saved.predict(patients, 2).death_risk, anonymous(result.estimate).predict(patients, 2).death_risk)
    assert "no intervals" in make_forecast(saved, patients.iloc[0].to_dict(), [], None, 2).caveats[-1]


def test_a_declined_model_leaves_the_own_fit():
    assert_allclose(both(sw.borrow(COHORT, ratios(-TRUTH)).estimate), both(sw.cv_stagewise(COHORT).confirmed))


def test_a_saved_model_with_another_reference_level_is_restated():
    cohort = sw.load_sample("bladder1")
    theirs = sw.fit_unpenalized(replace(cohort, references={"treatment": "thiotepa"}))
    result = sw.borrow(cohort, theirs, eta=1e6)
    assert_allclose(both(result.estimate), both(sw.fit_unpenalized(cohort)), atol=1e-4)


def test_a_table_as_people_save_it(tmp_path):
    (file := tmp_path / "paper.csv").write_text("Variable;Per;HR death\nX1;10;1,50\nx2;;0,80\nx3;;\n")
    result = sw.borrow(COHORT, file, eta=1e9)
    assert_allclose(result.estimate.beta[["x1", "x2"]], [np.log(1.5) / 10, np.log(0.8)], atol=1e-6)
    assert result.eta["readmission"] == 0


@pytest.mark.parametrize(
    ("outside", "message"),
    [
        ({"death": {"x1": -0.3}}, "'death' is '-0.3', not a number above 0"),
        ({"death": {"x1": "1.2 (1.1 to 1.4)"}}, "without its interval"),
        ({"death": {"x1": np.inf}}, "'death' is 'inf'"),
        ({"death": {"height": 1.2}}, "'height'"),
        ({"ratio": {"x1": 1.2}}, "which outcome"),
        ({"x1": 1.2}, "by outcome and term"),
        (pd.DataFrame({"term": ["x1", "x1"], "death": [1.1, 1.2]}), "'x1' twice"),
        (pd.DataFrame({"term": ["x1"], "coef": [0.1]}), "needs a column"),
    ],
)
def test_bad_ratios_are_refused_by_name(outside, message):
    with pytest.raises(sw.InputError, match=message):
        sw.borrow(COHORT, outside)


def test_a_scale_change_model_is_refused():
    theirs = sw.fit_unpenalized(COHORT, frailty=False)
    with pytest.raises(sw.InputError, match="not hazard ratios"):
        sw.borrow(COHORT, replace(theirs, settings=sw.Settings("jscm")))
