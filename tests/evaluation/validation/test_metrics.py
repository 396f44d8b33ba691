import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.cohort.observed import observed_risks
from swjm_core.evaluation.validation.calibration import count_table, decision_table
from swjm_core.evaluation.validation.censoring import Outcome
from swjm_core.evaluation.validation.concordance import concordance
from swjm_core.evaluation.validation.metrics import outer_folds, score_risks

FROZEN = json.loads((FIXTURES / "scores.json").read_text())
BROKEN = json.loads((FIXTURES / "observed.json").read_text())
OUTCOMES = ["readmission", "death"]


def patients_cohort(table):
    layout = sw.Patients("id", "first", "readmitted", "followup", "died")
    return sw.load_cohort(table.assign(x=np.arange(len(table)) % 7), layout, ["x"])


def rows_cohort(rows):
    layout, accept = sw.Intervals("id", "start", "stop", "event", "status"), ["ends_at_readmission", "no_readmissions"]
    return sw.load_cohort(rows.assign(x=rows["id"] % 7), layout, ["x"], accept=accept)


@pytest.fixture(scope="module")
def cohort():
    return patients_cohort(pd.DataFrame(FROZEN["patients"]))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_auc_and_brier_match_risk_regression(cohort, outcome):
    found = score_risks(cohort, outcome, FROZEN["risks"][outcome], FROZEN["times"])
    for name, expected in FROZEN["expected"][outcome].items():
        # The two influence functions agree only in large samples; the next tests check ours exactly.
        tolerance = 1e-3 if name.endswith(("_low", "_high")) else 1e-9
        np.testing.assert_allclose(found[name], expected, atol=tolerance, rtol=0, err_msg=name)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_weights_give_survivals_curves_with_late_entry_and_gaps(outcome):
    seen = Outcome(rows_cohort(pd.DataFrame(BROKEN["rows"])), outcome)
    statuses = [seen.at(time) for time in BROKEN["times"]]
    np.testing.assert_allclose([own.risk for own in statuses], BROKEN["expected"][f"{outcome}_risk"], atol=1e-12)
    np.testing.assert_allclose([own.weight.sum() for own in statuses], 1)


def test_standard_errors_agree_with_the_jackknife_under_late_entry_and_gaps():
    whole = rows_cohort(pd.DataFrame(BROKEN["rows"]))
    n = whole.n_patients
    risk = np.random.default_rng(0).uniform(size=(n, 1)).round(1)

    def scores(keep):
        count = count_table(whole, risk, np.array([10.0]), keep).add_prefix("count_")
        return pd.concat([score_risks(whole, "readmission", risk, [10], patients=keep), count], axis=1).iloc[0]

    found, left_out = scores(np.ones(n, bool)), pd.DataFrame([scores(np.arange(n) != i) for i in range(n)])
    for name in ("auc", "brier", "skill", "count_observed"):
        jackknife = left_out[name].std(ddof=0) * np.sqrt(n - 1)
        assert (found[f"{name}_high"] - found[name]) / 1.96 == pytest.approx(jackknife, rel=0.08), name
    assert found["count_observed"] == pytest.approx(observed_risks(whole, [10])["expected_readmissions"].iloc[0])


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_concordance_equals_the_sum_over_pairs(cohort, outcome):
    table, risk = pd.DataFrame(FROZEN["patients"]), np.array(FROZEN["risks"][outcome])[:, 3]
    time, cause = table[["first", "cause"] if outcome == "readmission" else ["followup", "died"]].to_numpy().T
    seen, folds = Outcome(cohort, outcome), outer_folds(cohort, 3)
    weight = seen.at(12).weight
    waiting = (time > time[:, None]) | ((time == time[:, None]) & (cause == 0))
    dead = (time <= time[:, None]) & (cause == 2)
    pairs = (weight * (cause == 1) * (time <= 12))[:, None] * (waiting * weight[:, None] + dead * weight)
    pairs *= folds == folds[:, None]
    right = pairs * (np.sign(risk[:, None] - risk) + 1) / 2
    expected, found = right.sum() / pairs.sum(), concordance(seen, risk, 12, folds)
    shares = (right - expected * pairs) / pairs.sum()
    assert found["concordance"] == pytest.approx(expected)
    error = np.linalg.norm(shares.sum(axis=0) + shares.sum(axis=1))
    assert found["concordance_high"] - expected == pytest.approx(1.96 * error, rel=1e-3)


def test_each_folds_own_average_risk_scores_as_no_model(cohort):
    folds = outer_folds(cohort)
    risk = np.array([observed_risks(cohort, [12], folds != k)["readmission_risk"] for k in range(5)])[folds]
    held_out = score_risks(cohort, "readmission", risk, [12], folds).iloc[0]
    assert [held_out["auc"], held_out["skill"]] == pytest.approx([0.5, 0])
    assert score_risks(cohort, "readmission", risk, [12])["auc"][0] < 0.49  # the bias of pooling


def test_folds_follow_the_data_not_the_row_order():
    rows = sw.generate_data(60, 10, seed=1).data
    first, second = sw.load_cohort(rows), sw.load_cohort(rows.assign(id=-rows["id"]).sort_values(["id", "t.stop"]))
    folds = pd.Series(outer_folds(second), -second.ids)
    assert list(folds[first.ids]) == list(outer_folds(first))
    assert np.ptp(np.bincount(outer_folds(first), first.death[first.last_rows])) <= 1


def test_a_fixed_window_is_scored_at_its_end_as_plain_yes_or_no():
    rng = np.random.default_rng(0)
    risk = rng.uniform(size=200)
    died = rng.uniform(size=200) < risk
    end = np.where(died, rng.integers(1, 31, 200), 30)
    window = rows_cohort(pd.DataFrame({"id": range(200), "start": 0, "stop": end, "event": 0, "status": died * 1}))
    found = score_risks(window, "death", risk[:, None], [30]).iloc[0]
    assert found["auc"] == pytest.approx((risk[died][:, None] > risk[~died]).mean())
    assert found["brier"] == pytest.approx(np.mean((died - risk) ** 2))
    curve = decision_table(Outcome(window, "death"), risk, 30).set_index("threshold").loc[0.2]
    worth = np.where(died, 1, -0.25)
    assert list(curve) == pytest.approx([np.mean(worth * (risk >= 0.2)), worth.mean()])


def test_times_and_risks_that_cannot_be_scored_say_why(cohort):
    risk = np.full((300, 3), 0.3)
    risk[0, 1] = np.nan
    found = score_risks(cohort, "death", risk, [0.5, 5, 100])
    assert found["auc"].isna().all()
    assert list(found["note"]) == [
        "No event by then",
        "The model gives no risk for 1 patient",
        "No patient is still followed",
    ]
    with pytest.raises(sw.InputError, match="300 patients by 2 times"):
        score_risks(cohort, "death", risk, [1, 2])


def test_scores_do_not_depend_on_the_time_unit(cohort):
    risk, times = FROZEN["risks"]["death"], np.array(FROZEN["times"])
    years = replace(cohort, start=cohort.start / 365.25, stop=cohort.stop / 365.25)
    found = score_risks(years, "death", risk, times * (1 / 365.25))
    np.testing.assert_allclose(found["auc"], FROZEN["expected"]["death"]["auc"])
