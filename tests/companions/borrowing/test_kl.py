import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain import FIXTURES

import swjm_core as sw

NCC, COX = (json.loads((FIXTURES / f"{name}.json").read_text()) for name in ("ncckl", "coxkl"))
SETS, ROWS, SPANS = (pd.read_csv(FIXTURES / f"{name}.csv") for name in ("ncc", "coxkl", "coxkl_startstop"))
COVARIATES = ["age", "marker", "female", "ward", "noise1", "noise2"]


def same(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-8)


def matched(frame=SETS, **changes):
    usual = {"covariates": COVARIATES, "external": NCC["beta_external"], "etas": NCC["etas"]}
    return sw.cv_matched_kl(frame, case="case", matched_set="set", **usual | changes)


def cox(frame, time, **changes):
    return sw.fit_cox_kl(frame, time, "status", COVARIATES, COX["beta_external"], **{"etas": COX["etas"]} | changes)


@pytest.mark.parametrize("criterion", NCC["cv"])
def test_matched_sets_agree_with_the_peer(criterion):
    fit, expected = matched(criterion=criterion), NCC["cv"][criterion]
    same(fit.coef, NCC["coef"])
    same(fit.coef.loc[0], NCC["clogit"]["coef"])
    same(fit.covariance, NCC["clogit"]["covariance"])
    same(fit.log_likelihood, NCC["loglik"])
    same(fit.cv, expected["values"])
    same(fit.best_coef, expected["best_coef"])
    assert fit.best_eta == expected["best_eta"]
    assert fit.folds.tolist() == SETS["fold"].tolist()
    assert fit.converged.all()


def test_absent_names_borrow_zero_with_a_notice():
    partial = NCC["partial_external"]
    fit = matched(external=partial["given"], etas=[partial["eta"]])
    same(fit.best_coef, partial["coef"])
    assert "'ward=B'" in fit.notes[-1]


def test_the_standard_grid():
    same(sw.eta_grid(10, 10), NCC["eta_grid_n10_max10"])


@pytest.mark.parametrize("expected", COX["fits"])
def test_cox_agrees_with_the_peer(expected):
    fit = cox(ROWS, expected["time_column"], strata="site" if expected["stratified_by_site"] else None)
    same(fit.coef, expected["coef"])
    same(fit.log_likelihood, expected["loglik"])


def test_cox_on_start_stop_rows_and_at_both_ends_of_eta():
    fit = cox(SPANS, "stop", start="start")
    same(fit.coef, COX["start_stop"]["coef"])
    same(fit.coef.loc[0], COX["start_stop"]["coxph_coef"])
    same(fit.log_likelihood, COX["start_stop"]["loglik"])
    far = ROWS.assign(age=ROWS["age"] + 1e6).sample(frac=1, random_state=0)
    same(cox(far, "time", etas=[0, 1e12]).coef, [COX["coxph"]["coef"], COX["beta_external"]])
    same(cox(far, "time", etas=[0]).covariance, COX["coxph"]["covariance"])
    assert cox(far, "time", etas=[1]).covariance is None


def test_another_reference_level_is_restated():
    against_a = matched(external={"ward=B": 0.3, "ward=C": -0.2})
    for against_b in ({"ward=A": -0.3, "ward=C": -0.5}, {"wardA": -0.3, "Ward = b": 0, "ward=C": -0.5}):
        same(matched(external=against_b).coef, against_a.coef)


def test_separation_is_flagged_and_borrowing_mends_it():
    frame = SETS.assign(tell=SETS["case"] * (SETS["set"] <= 12))
    fit = matched(frame, covariates=["age", "tell"], external=[0.04, 0.5], etas=[0, 1])
    assert fit.converged.tolist() == [False, True]
    assert fit.best_eta == 1
    assert any("Separation" in note and "by tell," in note for note in fit.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frame": SETS.assign(case=SETS["case"] | (SETS["set"] == 7))}, r"Set 7 of 'set' has \d cases"),
        ({"frame": SETS.assign(case=SETS["case"] * (SETS["set"] != 7))}, "Set 7 of 'set' has 0 cases"),
        ({"frame": SETS.assign(case=SETS["case"] * 2)}, "'case' must be 1"),
        ({"frame": SETS.assign(set=SETS["set"].mask(SETS.index == 3))}, "Row 3: the set label 'set' is empty"),
        ({"frame": SETS.assign(age=SETS["set"] * 0.1)}, "'age' is constant within every set"),
        ({"frame": SETS.assign(age=0.1)}, "'age' is constant"),
        ({"frame": SETS.assign(noise2=SETS["age"] + SETS["set"])}, "'noise2'"),
        ({"frame": SETS.assign(marker=SETS["marker"].mask(SETS.index == 3, np.inf))}, "'marker' is infinite"),
        ({"external": None}, "no external coefficients"),
        ({"external": {"age": np.nan}}, "'age' must be a finite"),
        ({"external": [0.1, 0.2]}, "number 2, but there are 7"),
        ({"external": {"height": 0.1}}, "'height'"),
        ({"external": pd.Series([0.1, 0.2], ["age", "age"])}, "'age' twice"),
        *(({"etas": etas}, "etas must") for etas in ([], [-1], [np.inf], [np.nan])),
        *(({"folds": folds}, "folds must") for folds in (1, SETS["set"].nunique() + 1)),
        ({"criterion": "best"}, "criterion must"),
    ],
)
def test_bad_matched_input_is_refused_by_name(changes, message):
    with pytest.raises(sw.InputError, match=message):
        matched(**changes)


def test_bad_rows_are_refused_by_name():
    with pytest.raises(sw.InputError, match="'start' is 30, which is not before 'stop'"):
        cox(SPANS.assign(stop=SPANS["stop"].mask(SPANS.index == 1, 30)), "stop", start="start")
    with pytest.raises(sw.InputError, match="'status' has no events"):
        cox(ROWS.assign(status=0), "time")


@pytest.mark.parametrize("outcome", ["death", "readmission"])
def test_drawn_controls_are_at_risk_and_match(outcome):
    cohort = sw.load_sample("bladder1")
    rows = cohort.to_frame()
    first = rows[rows["event" if outcome == "readmission" else "status"] == 1].groupby("id")["t.stop"].min()
    sets = sw.draw_matched_sets(cohort, outcome, 3, ["treatment"], seed=1)
    cases, controls = sets[sets["case"] == 1], sets[sets["case"] == 0]
    alone = [118] * (outcome == "death")  # the last patient followed in that arm
    assert cases.set_index("id")["time"].to_dict() == first.drop(alone).to_dict()
    assert not (controls["id"].map(first) <= controls["time"]).any()
    assert (controls["id"].map(rows.groupby("id")["t.stop"].max()) >= controls["time"]).all()
    assert (sets.groupby("set")["treatment"].nunique() == 1).all()
    assert not sets.duplicated(["set", "id"]).any()
    assert sets.groupby("set").size().max() == 4


def test_drawn_sets_recover_the_hazard_ratio():
    design = {"alpha": [0.0], "beta": [0.7], "rates": (0.3, 0.2)}
    cohort = sw.load_cohort(sw.generate_data(1500, 2, seed=2, **design).data)
    fit = sw.cv_nested_kl(cohort, {"death": {"x1": 0.5}}, etas=[0, 1, 5])
    assert fit.best_eta == 0
    assert fit.best_coef.to_dict() == {"x1": pytest.approx(0.7, abs=0.12)}
