from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.evaluation.validation.metrics import score_risks
from swjm_core.evaluation.validation.refitting import kinds_of
from swjm_core.prediction.scorecard import FIRST, Grade


@pytest.fixture(scope="module")
def result(fit):
    return sw.validate(fit.cohort, fit, times=[1, 2.5, 50], outer_folds=2, start=FIRST, estimates=kinds_of(fit))


def test_held_out_risks_come_from_fits_that_never_saw_the_patient(fit, result):
    cohort, risks = fit.cohort, np.empty((250, 2))
    for fold in range(2):
        out = result.folds == fold
        own = sw.cv_stagewise(cohort.subset(~out), folds=2, frailty=False, always="ward")
        risks[out] = own.predict(cohort.baseline[out], [1, 2.5]).death_risk
    expected, found = score_risks(cohort, "death", risks, [1, 2.5], result.folds), result.metrics
    assert list(found["time"]) == [1, 2.5, 50] * 2
    np.testing.assert_allclose(found[["auc", "brier"]][3:5], expected[["auc", "brier"]])
    assert found["auc"].isna().tolist() == found["note"].astype(bool).tolist() == [False, False, True] * 2
    assert len(result.all_metrics) == 6 * len(found)
    assert result.verdict("confirmed").findings[0].grade == Grade.GOOD


def test_the_scorecard_is_saved_with_the_clinicians_horizons(result, tmp_path):
    result.scored("penalized").save(tmp_path / "model.json")
    card = sw.load_model(tmp_path / "model.json").scorecard
    assert {0.25, 0.5, 1, 2, 2.5} <= {metric.time for metric in card.metrics}
    own = result.rows("penalized").set_index(["outcome", "time"])
    assert all(metric.brier == own["brier"][metric.outcome, metric.time] for metric in card.metrics if metric.time < 50)
    assert "held out" in card.validated_on


def test_the_better_estimate_is_recommended(result):
    best = result.forecasts["forecast", "held out"]
    worse = best._replace(values=best.values / 2)
    for winner in ("forecast", "penalized"):
        forecasts = dict.fromkeys(result.forecasts, worse) | {(winner, "held out"): best}
        assert replace(result, forecasts=forecasts).recommended == winner
    halved = replace(result, forecasts=forecasts).verdict().findings[0]
    assert "too low on average" in halved.text
    assert halved.grade == Grade.POOR


def test_a_lambda_moved_by_hand_is_used_and_owned_up_to(fit):
    moved = sw.validate(fit.cohort, fit.at(100), outer_folds=2, start=FIRST, estimates=["confirmed", "forecast"])
    assert moved.card().grade is Grade.POOR
    assert "by hand" in moved.scored().scorecard.validated_on
    assert "by hand" not in moved.scored("forecast").scorecard.validated_on
    assert len(moved.metrics) == 40
    assert moved.metrics["auc"].mean() < 0.56  # only the ward is left, in every fold
    assert [finding.grade for finding in moved.verdict().findings] == [Grade.POOR, Grade.POOR]
    assert moved.recommended == "forecast"
    with pytest.raises(sw.InputError, match="Pass it to validate in `estimates`"):
        moved.scored("penalized")


def test_a_subgroup_scores_as_that_cohort_alone(fit, outside):
    cohort = sw.load_cohort(outside, covariates=list(fit.cohort.covariates))
    whole = sw.validate(cohort, fit, times=[1], start=FIRST)
    part = next(iter(whole.subgroups("x1").values()))
    alone = sw.validate(cohort.subset(part.patients), fit, times=[1], start=FIRST, same_units=True)
    pd.testing.assert_frame_equal(part.metrics, alone.metrics)
    pd.testing.assert_frame_equal(part.concordance, alone.concordance)
    pd.testing.assert_frame_equal(part.calibration("count", 1), alone.calibration("count", 1))
    assert whole.by_subgroup("x1")["auc"][0] == part.metrics["auc"][0]


def test_an_outside_cohort_in_another_unit_with_a_new_level(fit, outside):
    def validated(rows, unit="years"):
        cohort = sw.load_cohort(rows, covariates=list(fit.cohort.covariates), time_unit=unit, rare_level=0)
        return sw.validate(cohort, fit.estimate, times=[1])

    years = validated(outside)
    months = outside.assign(**{name: 12 * outside[name] for name in ("t.start", "t.stop")})
    pd.testing.assert_frame_equal(validated(months, "months").metrics, years.metrics)
    assert "'C' for 3 patients" in validated(outside.assign(ward=np.where(outside["id"] <= 3, "C", "A"))).notes[0]
    with pytest.raises(sw.InputError, match="Recode it"):
        validated(outside.assign(ward="C"))
    with pytest.raises(sw.InputError, match="lacks covariates that the model uses: 'x1'"):
        sw.validate(sw.load_cohort(outside.drop(columns="x1")), fit)


def test_a_level_that_one_fold_never_sees_and_first_events_only(simulated):
    rows = simulated(120)
    rows["ward"] = np.select([rows["id"] == 1, rows["id"] % 2 == 0], ["A", "B"], "C")
    cohort = sw.load_cohort(rows, rare_level=0, references={"ward": "A"}, first_event_only=True)
    found = sw.validate(cohort, times=[1], outer_folds=2, folds=2, always="ward")
    assert found.metrics["brier"].notna().all()
    assert found.counts().empty
    assert "cannot be checked" in found.notes[0]


def test_scale_change_patients_past_follow_up_keep_their_last_risk(simulated):
    cohort = sw.load_cohort(simulated(200, model="jscm"))
    found = sw.validate(cohort, "jscm", times=[0.5, 3.5], start=FIRST, outer_folds=2, folds=2)
    plain = found.fit.predict(cohort.baseline, [0.5, 3.5]).readmission_risk.to_numpy()
    values, carried = (part[0][:, np.isin(found.grid, [0.5, 3.5])] for part in found.forecasts["forecast", "apparent"])
    assert carried.any()
    assert (carried == np.isnan(plain)).all()
    assert (values[~carried] == plain[~carried]).all()
    assert (values[:, 1] >= values[:, 0]).all()
    assert found.metrics["auc"][0] > 0.65
    assert found.metrics["note"][1] == "Beyond the follow-up that supports the model"
    assert "last supported risk" in found.notes[0]


@pytest.mark.parametrize(
    "wrong",
    [
        {"times": [-1]},
        {"outer_folds": 1},
        {"penalty": "lasso"},
        {"horizon": "year"},
        {"start": "later"},
        {"estimates": ["best"]},
    ],
)
def test_wrong_options_are_refused(fit, wrong):
    with pytest.raises(sw.InputError):
        sw.validate(fit.cohort, fit, **wrong)
