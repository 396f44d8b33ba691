import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaln

import swjm_core as sw
from swjm_core.prediction.caseload import HISTORY_BAR
from swjm_core.prediction.discharges.table import discharges, readmissions_after

TODAY = sw.History(180, 2, since_discharge=0, previous_gap=40)


def outcomes_within(cohort, some, home, horizon):
    """Those still at home after `home`, and followed long enough, with what really came within the next `horizon`."""
    some = some.take((some.at_home > home) & (some.time + home + horizon < 700))
    owner, admitted = readmissions_after(cohort, some)
    count = np.bincount(owner, admitted <= home + horizon, len(some))
    return some, np.array([(count > 0).mean(), (some.died & (some.followed <= home + horizon)).mean(), count.mean()])


def predicted(estimate, cohort, some, history, horizon):
    risks = estimate.predict(cohort.covariates.iloc[some.row], horizon, history).table()
    return risks[["readmission_risk", "death_risk", "expected_readmissions"]].mean()


def test_discharges_follow_stays_in_hospital_and_rows_that_only_change_a_value():
    rows = [
        (0, 10, 0, 0, 0),
        (10, 30, 1, 0, 0),
        (30, 34, 0, 0, 1),
        (34, 50, 0, 0, 0),
        (50, 60, 1, 0, 0),
        (60, 62, 0, 1, 1),
    ]
    one = pd.DataFrame(rows, columns=["t.start", "t.stop", "event", "status", "death_only"]).assign(id=1, x=range(6))
    cohort = sw.load_cohort(pd.concat([one, one.head(1).assign(id=2)]))
    found = discharges(cohort)
    assert (found.row.tolist(), found.time.tolist(), found.readmissions.tolist()) == ([0, 3, 6], [0, 34, 0], [0, 1, 0])
    assert (found.at_home.tolist(), found.followed.tolist()) == ([30, 26, 10], [62, 28, 10])
    assert (found.readmitted.tolist(), found.died.tolist()) == ([True, True, False], [True, True, False])
    assert found.history_of(0) is None and found.history_of(1) == sw.History(34, 1, None, 0, 30)
    assert [part.tolist() for part in readmissions_after(cohort, found)] == [[0, 0, 1], [30, 60, 26]]


@pytest.mark.parametrize(("home", "horizon"), [(0, 30), (0, 365), (60, 180)])
def test_new_patients_fare_after_a_readmission_as_forecast(ward_fit, new_ward_patients, home, horizon):
    some, observed = outcomes_within(new_ward_patients, discharges(new_ward_patients).later, home, horizon)
    history = sw.History(some.time + home, some.readmissions, since_discharge=home, previous_gap=some.previous_gap)
    assert_allclose(predicted(ward_fit, new_ward_patients, some, history, horizon), observed, rtol=0.2)


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_a_patient_who_has_stayed_at_home_is_not_given_the_risks_of_those_who_came_back(
    ward_fit, new_ward_patients, model
):
    fit = ward_fit if model == "jfm" else sw.fit_prespecified(ward_fit.cohort, ward_fit.forecast.variables, model)
    everyone = discharges(new_ward_patients)
    some, observed = outcomes_within(new_ward_patients, everyone.take(everyone.readmissions == 0), 300, 180)
    assert_allclose(predicted(fit, new_ward_patients, some, sw.History(300), 180), observed, rtol=0.25)


def test_no_readmission_so_far_conditions_the_first_forecast(ward_fit, ward_patient):
    first = ward_fit.predict(ward_patient, [180, 270])
    gained = np.diff(first.readmission_risk.iloc[0])[0] / first.event_free.iloc[0, 0]
    assert ward_fit.predict(ward_patient, 90, sw.History(180)).readmission_risk.iloc[0, 0] == pytest.approx(
        gained, rel=0.01
    )
    assert_allclose(ward_fit.predict(ward_patient, [180, 270], sw.History(0)).table(), first.table())


def test_risk_falls_with_each_day_at_home_and_an_unknown_day_lies_between(ward_fit, ward_patient):
    def risk(home):
        return (
            ward_fit.forecast.intervals(ward_patient, 30, TODAY._replace(since_discharge=home))
            .loc["readmission_risk"]
            .iloc[0]
        )

    today, week, months, unknown = map(risk, (0, 7, 120, None))
    assert today["estimate"] > week["estimate"] > unknown["estimate"] > months["estimate"]
    assert unknown["high"] / unknown["low"] > week["high"] / week["low"]


@pytest.mark.parametrize("history", [sw.History(180), TODAY, sw.History(180, 2)])
def test_the_history_is_one_more_bar_and_the_bars_make_the_total(ward_fit, history):
    risks = ward_fit.predict(ward_fit.cohort.baseline[:5], 30, history)
    for outcome in ("readmission", "death"):
        assert list(risks.contributions[outcome]) == [*ward_fit.forecast.variables, HISTORY_BAR]
        assert_allclose(np.exp(risks.contributions[outcome]).prod(axis=1), risks.ratios[outcome])


def test_after_a_readmission_the_total_is_the_ratio_of_hazards_to_the_average_first_discharge(ward_fit):
    risks = ward_fit.predict(ward_fit.cohort.baseline[:5], 30, TODAY)
    hazards, forecast = -np.log1p(-risks.death_risk[30]), ward_fit.forecast
    shape = 1 / forecast.frailty_variance  # over 30 days the frailty only multiplies the rate by its mean power
    mean_power = np.exp(gammaln(shape + forecast.frailty_power) - gammaln(shape)) / shape**forecast.frailty_power
    assert_allclose(
        hazards / (mean_power * forecast.baseline_hazard(30)["death"].iloc[0]), risks.ratios["death"], rtol=0.02
    )


def test_a_list_of_histories_gives_each_patient_their_own_answer(ward_fit):
    patients, counts, homes = ward_fit.cohort.baseline[:3], np.array([1, 2, 5]), np.array([0.0, 10, 50])
    together = ward_fit.forecast.intervals(patients, 90, sw.History(200, counts, since_discharge=homes))
    alone = ward_fit.forecast.intervals(patients[2:], 90, sw.History(200, 5, since_discharge=50))
    assert_allclose(alone.iloc[:, :3], together.loc[alone.index].iloc[:, :3])


def test_a_change_after_the_history_keeps_the_frailty_that_the_old_values_implied():
    estimate = sw.fit_unpenalized(plain.reference_cohort("intervals"), frailty_power=1.0)
    patient = {"age": 70, "female": 1, "ward": "B", "sodium": 135}
    free = estimate.predict([patient, patient | {"age": 80}], 90, sw.History(180, 0, patient)).event_free[90]
    then, later = (np.array([curve.at(np.array(time)) for curve in estimate.baselines[2:]]) for time in (180, 270))
    old, new = estimate.predict([patient, patient | {"age": 80}], 0).ratios.to_numpy()
    shape = 1 / estimate.frailty_variance
    assert free[1] == pytest.approx((1 + new @ (later - then) / (shape + old @ then)) ** -shape)


def test_a_history_does_not_reach_past_follow_up(ward_fit, ward_patient):
    end = ward_fit.forecast.follow_up
    for history in (sw.History(end - 10), sw.History(end, 1, since_discharge=end - 10)):
        assert np.isnan(ward_fit.predict(ward_patient, 20, history).death_risk.iloc[0, 0])


IMPOSSIBLE = [
    sw.History(-1),
    sw.History(1e6),
    sw.History(30, -1),
    sw.History(30, 1.5),
    sw.History(0, 2),
    sw.History(30, 1, since_discharge=-1),
    sw.History(30, 1, since_discharge=30),
    sw.History(30, 2, since_discharge=10, previous_gap=25),
    sw.History([30, 40], [1, 2]),
    sw.History("a month", 1),
]


@pytest.mark.parametrize("history", IMPOSSIBLE)
def test_an_impossible_history_is_refused(ward_fit, ward_patient, history):
    with pytest.raises(sw.InputError):
        ward_fit.predict(ward_patient, 30, history)


def test_a_cohort_with_hardly_any_later_discharge_says_so():
    cohort, _ = plain.simulated(n=150, alpha=[], beta=[], rates=(0.02, 0.1), seed=1)
    with pytest.raises(sw.InputError, match="Too few"):
        sw.cv_stagewise(cohort).predict(cohort.baseline, 1, sw.History(1, 1))
