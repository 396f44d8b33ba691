"""Validation at every discharge."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.cohort.options import AS_GIVEN
from swjm_core.display.model_card import validation_text
from swjm_core.evaluation.validation import refitting
from swjm_core.evaluation.validation.metrics import score_risks
from swjm_core.evaluation.validation.starts import starts_of
from swjm_core.prediction.scorecard import EVERY, FIRST, LATER, Grade


@pytest.fixture(scope="module")
def result(fit):
    return sw.validate(fit.cohort, fit, times=[1], outer_folds=2)


def test_each_discharge_restarts_the_clock():
    rows = pd.DataFrame(
        [(1, 0, 10, 1, 0), (1, 10, 14, 0, 0), (1, 14, 25, 1, 0), (1, 25, 40, 0, 1), (2, 0, 30, 0, 0)],
        columns=["id", "t.start", "t.stop", "event", "status"],
    )
    starts = starts_of(sw.load_cohort(rows.assign(x=range(5)), covariates=["x"], **AS_GIVEN), EVERY)
    assert (starts.patient.tolist(), starts.row.tolist()) == ([0, 1, 0, 0], [0, 4, 1, 3])
    later = starts.follow_up.to_frame().query("id >= 2").to_numpy().tolist()
    assert later == [[2, 0, 4, 0, 0], [2, 4, 15, 1, 0], [2, 15, 30, 0, 1], [3, 0, 15, 0, 1]]


def test_later_risks_are_those_of_a_fit_that_never_saw_the_patient(fit, result):
    assert result.start == EVERY
    cohort, later = fit.cohort, result.starts.later
    own = sw.cv_stagewise(cohort.subset(result.folds != 0), folds=2, frailty=False, always="ward")
    risks = result.forecasts["forecast", "held out"].values[1, cohort.n_patients :, list(result.grid).index(1)]
    for k in np.flatnonzero((result.folds[later.patient] == 0) & (later.time < 2))[::15]:
        answer = own.predict(cohort.covariates.iloc[[later.row[k]]], 1, later.history_of(k))
        assert risks[k] == pytest.approx(answer.death_risk.iloc[0, 0])


def test_first_discharges_apart_are_those_validated_alone(fit, result):
    alone = sw.validate(fit.cohort, fit, times=[1], outer_folds=2, start=FIRST)
    pd.testing.assert_frame_equal(result.apart[FIRST].metrics, alone.metrics)
    counts = result.by_discharge().groupby("start")["discharges"].first()
    assert counts[EVERY] == counts[FIRST] + counts[LATER] > 250 == counts[FIRST]
    assert alone.scored().scorecard.grade_at(1, readmitted=True) is None
    assert "did not check the risks after a readmission" in validation_text(alone.scored(), 1, readmitted=True)


def test_risks_that_are_far_too_low_after_a_readmission_fail(result):
    key = "forecast", "held out"
    values = result.forecasts[key].values.copy()
    values[:, 250:] /= 3
    low = replace(result, forecasts={key: result.forecasts[key]._replace(values=values)})
    card = low.scored().scorecard
    assert card.grade_at(1, readmitted=True) is card.grade_at(1) is Grade.POOR
    assert card.grade_at(1, readmitted=False) is result.scored().scorecard.grade_at(1, False) is not Grade.POOR
    assert result.scored().scorecard.grade_at(1, readmitted=True) is not Grade.POOR


def test_each_horizon_has_its_own_verdict(result):
    model = result.scored()
    for time, name in ((0.25, "3 months"), (2, "2 years")):
        text = validation_text(model, time, readmitted=True)
        assert f"Death, {name}" in text
        assert all(finding.text in text for finding in result.apart[LATER].verdict(time=time).findings)
    assert model.scorecard.grade_at(0.123) is None


def test_copies_of_a_patient_do_not_narrow_an_interval(fit):
    cohort, risk = fit.cohort, np.random.default_rng(0).uniform(0.1, 0.9, (250, 1))
    rows = cohort.to_frame()
    copies = sw.load_cohort(pd.concat(rows.assign(id=cohort.patient + 250 * k) for k in range(3)), **AS_GIVEN)
    found = score_risks(copies, "death", np.tile(risk, (3, 1)), [1], owners=np.tile(np.arange(250), 3))
    columns = [name for name in found if name.endswith(("_low", "_high"))]
    np.testing.assert_allclose(found[columns], score_risks(cohort, "death", risk, [1])[columns], rtol=1e-9)


def test_one_patient_with_hundreds_of_stays_does_not_decide_it(fit, outside):
    def later_scores(rows):
        cohort = sw.load_cohort(rows, covariates=list(fit.cohort.covariates), **AS_GIVEN)
        return sw.validate(cohort, fit, times=[0.5]).apart[LATER]

    edges = np.linspace(0, 3, 601)
    stays = {"id": 9999, "t.start": edges[:-1], "t.stop": edges[1:], "event": 1, "status": 0}
    plain, heavy = (
        later_scores(rows) for rows in (outside, pd.concat([outside, outside.iloc[[0] * 600].assign(**stays)]))
    )
    assert heavy.chosen.sum() - plain.chosen.sum() <= 25
    np.testing.assert_allclose(heavy.metrics[["auc", "observed"]], plain.metrics[["auc", "observed"]], atol=0.04)
    assert any("evenly spaced" in note for note in heavy.notes)


def test_too_few_later_discharges_are_said_or_refused(simulated):
    cohort = sw.load_cohort(simulated(60, rates=(0.05, 0.3)), **AS_GIVEN)
    fit = sw.fit_prespecified(cohort, ["x1", "x2"], frailty=False)
    found = sw.validate(cohort, fit, times=[1], outer_folds=2)
    assert found.start == FIRST
    assert "Only first discharges were scored" in found.notes[0]
    with pytest.raises(sw.InputError, match="first discharge only"):
        sw.validate(cohort, fit, start=EVERY)


@pytest.mark.parametrize("options", [{}, {"exactly": ["x1", "x3"]}, {"model": "jscm", "always": ["x7"]}])
def test_the_forecast_alone_is_the_fits_forecast(simulated, options):
    fit = sw.cv_stagewise(sw.load_cohort(simulated(120)), folds=2, **options)
    alone = refitting.forecast_alone(fit.cohort, fit.settings, sw.Monitor())
    np.testing.assert_allclose(alone.coefficients, fit.forecast.coefficients)


def test_among_many_variables_the_path_chooses_those_on_offer():
    rows = sw.generate_data(120, 90, seed=1, updates="fixed").data
    fit = sw.cv_stagewise(sw.load_cohort(rows[[*rows.columns[:5], *rows.columns[:4:-1]]]), folds=2, frailty=False)
    alone = refitting.forecast_alone(fit.cohort, fit.settings, sw.Monitor())
    assert "x1" in alone.variables  # the last column
    np.testing.assert_allclose(alone.coefficients, fit.forecast.coefficients)
