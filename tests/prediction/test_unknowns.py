import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.prediction.unknowns import STEADYING, Guesser, Moments


@pytest.mark.parametrize(("name", "outcome"), [("potassium", "death_risk"), ("ward", "readmission_risk")])
def test_an_unknown_value_is_averaged_over_and_widens_the_interval(ward_fit, ward_patient, name, outcome):
    every_value = pd.DataFrame([ward_patient] * 3000).assign(**{name: ward_fit.cohort.baseline[name].to_numpy()})
    typical = ward_fit.forecast.encoding[name].typical
    rows = ward_fit.forecast.intervals([ward_patient | {name: own} for own in (None, typical)], 365).loc[outcome]
    unknown, known = rows.iloc[0], rows.iloc[1]
    assert unknown["estimate"] == pytest.approx(ward_fit.predict(every_value, 365).table()[outcome].mean(), rel=0.1)
    assert unknown["high"] - unknown["low"] > 1.5 * (known["high"] - known["low"])
    assert "averaged over" in ward_fit.predict(ward_patient | {name: None}, 365).notes[0]


def test_a_patient_of_whom_nothing_is_known_gets_the_cohorts_risks(ward_fit):
    nobody = ward_fit.predict(dict.fromkeys(ward_fit.forecast.variables), 365).table().iloc[0]
    assert_allclose(nobody, ward_fit.predict(ward_fit.cohort.baseline, 365).table().mean(), rtol=0.1)


def test_a_known_value_speaks_for_a_correlated_unknown_one():
    guesser, unknown = Guesser(Moments(np.zeros(2), np.array([[4, 1.6], [1.6, 1]]))), np.array([[True, False]])
    assert guesser.filled(np.array([[np.nan, 1.0]]), unknown)[0, 0] == pytest.approx(1.6 / (1 + STEADYING))
    assert guesser.doubt(np.array([[1.0, 0], [0, 0]]), unknown)[0, 0, 0] == pytest.approx(1.2, rel=0.1)


@pytest.mark.parametrize(
    ("values", "question"),
    [
        ({"creatinine": 110}, "another unit"),
        ({"potassium": 48}, "another unit"),
        ({"potassium": 0.43}, "another unit"),
        ({"age": -5}, "never below 0"),
        ({"age": 720}, "slip"),
    ],
)
def test_a_value_that_cannot_be_meant_gets_a_question_and_no_forecast(ward_fit, ward_patient, values, question):
    with pytest.raises(sw.InputError, match=question):
        ward_fit.predict(ward_patient | values, 30)
    risks = ward_fit.predict([ward_patient, ward_patient | values], 30)
    assert risks.death_risk[30].isna().tolist() == [False, True] == risks.ratios["death"].isna().tolist()
    assert len(risks.notes) == 1 and question in risks.notes[0]


def test_the_extremes_of_a_larger_cohort_are_not_questioned(ward_fit, new_ward_patients):
    assert ward_fit.predict(new_ward_patients.baseline, 30).death_risk.notna().all(axis=None)


def test_a_value_that_never_varied_in_the_cohort_has_no_say_in_a_guess():
    rounding = np.array([[1.0, 1e-16], [1e-16, 1e-24]])  # what is left of a constant term's covariances
    guess = Guesser(Moments(np.zeros(2), rounding)).filled(np.array([[0.0, 1e4]]), np.array([[True, False]]))
    assert abs(guess[0, 0]) < 0.01
