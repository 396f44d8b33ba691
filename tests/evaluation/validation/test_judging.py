"""Verdicts, the calibration line, existing scores and calling, on made-up risks with nobody censored."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import swjm_core as sw
from swjm_core.cohort.options import AS_GIVEN
from swjm_core.evaluation.validation.calibration import calibration_table, caught_table, risk_groups
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.metrics import score_risks
from swjm_core.evaluation.validation.rivals import paired_auc, score_as_risk
from swjm_core.evaluation.validation.verdict import judge
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.scorecard import Grade

N = 600
RNG = np.random.default_rng(0)
TRUTH = np.sort(expit(RNG.normal(-1, 1.2, N)))
DIED = np.diff(np.round(TRUTH.cumsum()), prepend=0) > 0  # at every level of risk, just as many as expected
POINTS = np.round(logit(TRUTH) + RNG.normal(0, 1.5, N))  # a cruder score, with ties


def cohort_of(died):
    rows = {"id": range(len(died)), "t.start": 0, "t.stop": np.where(died, 10, 60), "event": 0, "status": died * 1}
    return sw.load_cohort(pd.DataFrame(rows).assign(x=np.arange(len(died)) % 7), covariates=["x"], **AS_GIVEN)


def judged(died, risk):
    cohort, groups = cohort_of(died), risk_groups(risk, np.ones(len(risk), bool), None)
    row = score_risks(cohort, "death", risk[:, None], [30]).iloc[0]
    return judge(row, lambda: calibration_table(cohort, "death", risk, 30, groups), varies=True)


@pytest.mark.parametrize(
    ("events", "risk", "grade", "words"),
    [
        (2, 0.15, Grade.POOR, "too high on average: 15% predicted, 1.2% observed"),
        (0, 0.15, Grade.POOR, "too high"),
        (4, 0.001, Grade.POOR, "too low"),
        (1, 0.0005, Grade.UNKNOWN, "Only 1 patient"),
        (2, 0.02, Grade.UNKNOWN, "Only 2 patients"),
    ],
)
def test_a_gross_miss_is_a_failure_however_few_the_events(events, risk, grade, words):
    found, text = judged(np.arange(166) < events, np.full(166, risk))
    assert found is grade
    assert words in text


def test_true_risks_hold_up_and_reversed_ones_are_called_so():
    assert judged(DIED, TRUTH)[0] is Grade.GOOD
    grade, text = judged(DIED, TRUTH[::-1])
    assert grade is Grade.POOR
    assert "ranking is reversed" in text
    assert judged(DIED, expit(1.5 * logit(TRUTH) + 0.3))[0] is Grade.LIMITED


def test_the_calibration_line_is_a_logistic_regression():
    odds = 2 * logit(TRUTH) + 0.3
    found = score_risks(cohort_of(DIED), "death", expit(odds)[:, None], [30]).iloc[0]
    plain = LogisticRegression(C=1e12, tol=1e-10).fit(odds[:, None], DIED)
    assert found["slope"] == pytest.approx(plain.coef_[0, 0], rel=1e-4)
    assert expit(odds + found["intercept"]).mean() == pytest.approx(DIED.mean())
    terms, fitted = np.c_[odds, np.ones(N)], plain.predict_proba(odds[:, None])[:, 1]
    influence = np.linalg.solve(terms.T * fitted * (1 - fitted) @ terms, terms.T * (DIED - fitted))
    assert found["slope_high"] - found["slope"] == pytest.approx(1.96 * np.linalg.norm(influence[0]), rel=1e-3)
    assert found["slope_low"] < 0.5 < found["slope_high"]


def test_the_paired_difference_has_delongs_interval():
    seen = Outcome(cohort_of(DIED), "death")
    found = paired_auc(seen, 30, TRUTH, "points", POINTS, None)
    assert found["difference"] == pytest.approx(roc_auc_score(DIED, TRUTH) - roc_auc_score(DIED, POINTS))
    ours, theirs = (np.sign(own[DIED][:, None] - own[~DIED]) / 2 for own in (TRUTH, POINTS))
    variance = sum((ours - theirs).mean(axis=axis).var() / (ours.shape[1 - axis]) for axis in (0, 1))
    assert found["difference_high"] - found["difference"] == pytest.approx(1.96 * np.sqrt(variance), rel=1e-3)
    falling = paired_auc(seen, 30, TRUTH, "points", -POINTS, None)
    assert falling == pytest.approx(found | {"score": "points (reversed)"})


def test_a_score_becomes_a_risk_without_its_own_folds_outcomes():
    folds, score = np.arange(N) % 3, np.where(np.arange(N) == 0, np.nan, POINTS)
    risk = score_as_risk(Outcome(cohort_of(DIED), "death").at(30), score, folds)
    plain = LogisticRegression(C=1e12, tol=1e-10).fit(POINTS[folds != 0, None], DIED[folds != 0])
    np.testing.assert_allclose(risk[3::3], plain.predict_proba(POINTS[3::3, None])[:, 1], rtol=1e-4)
    assert risk[0] == pytest.approx(DIED[folds != 0].mean())


def test_calling_the_top_catches_its_share_of_the_events():
    status, everyone = Outcome(cohort_of(DIED), "death").at(30), np.ones(N, bool)
    caught = caught_table(status, TRUTH, everyone, None).set_index("called")["caught"]
    assert caught[0.2] == pytest.approx(DIED[np.argsort(-TRUTH)[:120]].sum() / DIED.sum())
    blind = caught_table(status, np.zeros(N), everyone, np.arange(N) % 5)
    np.testing.assert_allclose(blind["caught"], blind["called"])


def test_existing_scores_and_calling_reach_the_saved_model(fit):
    scores = pd.DataFrame({"model": fit.cohort.covariates["x1"].round().mask(fit.cohort.patient < 10)})
    result = sw.validate(replace(fit.cohort, scores=scores), times=[1], outer_folds=2, folds=2, frailty=False)
    row = result.versus().iloc[0]
    assert row["discharges"] == (result.starts.patient >= 10).sum()
    assert row["difference_low"] > 0
    curve = result.decision_curve("readmission", 1)
    assert curve["model"].mean() > curve["score model"].mean() > curve["everyone"].mean()
    card = sw.load_model(model_bytes(result.scored())).scorecard
    assert card.validations[0].at(1)[0].rivals[0].difference == row["difference"]
    expected = result.caught("death", 1).set_index("called")["caught"]
    assert card.caught("death", 1, 0.225) == pytest.approx(expected[[0.2, 0.25]].mean(), abs=1e-3)
    assert card.caught("death", 0.123, 0.2) is None
