"""The lab's two lessons must be true, not only told."""

import numpy as np
import pytest

from swjm_core.teaching.trial import COUNTING, JOINT, SEPARATE, YEARLY_RATES, YEARS, run_trial


def near_truth(line):
    """Within three standard errors."""
    return abs(np.log(line["ratio"] / line["true"])) < 3 * np.log(line["high"] / line["low"]) / 3.92


def test_a_drug_that_only_saves_lives_seems_to_cause_readmissions():
    ratios = run_trial(1, 0.3, frailty_variance=1).ratios.loc["readmission"]
    # With a frailty variance of 1, the mean count is proportional to (1 - 1 / (1 + rate * years)) / rate.
    hazard = YEARLY_RATES[1] * YEARS
    assert ratios.loc[COUNTING, "ratio"] == pytest.approx((1 + hazard) / (1 + 0.3 * hazard), rel=0.1)
    assert ratios.loc[SEPARATE, "low"] > 1.1
    assert near_truth(ratios.loc[JOINT])


def test_without_frailty_only_counting_misleads():
    ratios = run_trial(1, 0.3, frailty_variance=0).ratios.loc["readmission"]
    assert [near_truth(ratios.loc[analysis]) for analysis in (COUNTING, SEPARATE, JOINT)] == [False, True, True]


def test_ignoring_frailty_shrinks_both_effects():
    trial = run_trial(2, 2, frailty_variance=1)
    for outcome in ("readmission", "death"):
        assert trial.ratios.loc[(outcome, SEPARATE), "high"] < 1.8
        assert near_truth(trial.ratios.loc[outcome, JOINT])
    assert trial.frailty_variance == pytest.approx(1, abs=0.2)
    sturdy, frail = trial.timelines(False, high=1 / 3), trial.timelines(False, low=2 / 3)
    assert (sturdy["kind"] == "death").sum() < (frail["kind"] == "death").sum()
    assert frail["patient"].nunique() == 10
