"""The simulator against the closed forms of its own models. Tolerances are about four standard errors."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw

N, NEVER = 40_000, 1e-12


def totals(simulation):
    return simulation.data.groupby("id").agg(count=("event", "sum"), died=("status", "sum"), x=("x1", "first"))


@pytest.mark.parametrize(("model", "cumulative"), [("jfm", lambda t: t), ("jscm", np.log1p)])
def test_counts_and_deaths_follow_the_model(model, cumulative):
    arms = pd.DataFrame({"x1": np.arange(N) % 2})
    design = {"model": model, "covariates": arms, "alpha": [0.5], "beta": [-0.7], "censoring": (2, 2)}
    counts = totals(sw.generate_data(**design, rates=(1.5, NEVER), frailty_variance=0.5)).groupby("x")["count"]
    mean = 1.5 * cumulative(2 * np.exp([0, 0.5]))
    np.testing.assert_allclose(counts.mean(), mean, rtol=0.03)
    np.testing.assert_allclose(counts.var(), mean + 0.5 * mean**2, rtol=0.07)
    deaths = totals(sw.generate_data(**design, rates=(1.5, 0.4), frailty_variance=0.5)).groupby("x")["died"]
    hazard = 0.4 * cumulative(2 * np.exp([0, -0.7]))
    np.testing.assert_allclose(deaths.mean(), 1 - (1 + 0.5 * hazard) ** -2, atol=0.014)


def test_one_frailty_drives_both_outcomes():
    simulation = sw.generate_data(N, 1, alpha=[0], beta=[0], rates=(1, 0.3), frailty_variance=1)
    frail = simulation.frailty > 1
    exposure = simulation.frailty * simulation.data.groupby("id")["t.stop"].max()
    for group in (frail, ~frail):
        rates = totals(simulation)[["count", "died"]][group].sum() / exposure[group].sum()
        np.testing.assert_allclose(rates, [1, 0.3], rtol=0.05)


@pytest.mark.parametrize("updates", ["fixed", "readmission", "visits"])
def test_rows_tile_follow_up_and_covariates_change_when_they_should(updates):
    rows = sw.generate_data(300, scenario=2, seed=3, updates=updates).data
    before = rows.groupby("id").shift()
    later = before["t.stop"].notna()
    assert (rows["t.start"] == before["t.stop"].fillna(0)).all()
    assert (rows["t.stop"] > rows["t.start"]).all()
    assert not before["status"][later].any()
    expected = {"fixed": False, "readmission": before["event"] == 1, "visits": rows["t.start"] % 1 == 0}[updates]
    assert ((rows["x1"] != before["x1"]) == expected)[later].all()


def test_correlation_falls_with_distance():
    rows = sw.generate_data(N, 3, alpha=[0], beta=[0], rates=(NEVER, NEVER), correlation=0.6).data
    np.testing.assert_allclose(rows[["x1", "x2", "x3"]].cov()["x1"], [1, 0.6, 0.36], atol=0.03)


def test_the_scale_change_design_has_uniform_covariates():
    x = totals(sw.generate_data(5000, model="jscm"))["x"]
    np.testing.assert_allclose(x.quantile([0, 0.25, 0.75, 1]), [-1, -0.5, 0.5, 1], atol=0.05)


def test_the_truth_sits_on_six_covariates():
    simulation = sw.generate_data(5, 12, scenario=3)
    assert simulation.alpha_true.tolist() == [1, -1, 1.5, -1, 0, 0, 0, 0, 1, 0, 0, 0]
    assert simulation.beta_true.tolist() == [-1, 1, -1, 1.5, 0, 0, 0, 0, 0, 1, 0, 0]


def test_the_seed_fixes_the_cohort():
    first, again, other = (sw.generate_data(50, seed=seed).data for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"n": 0}, "n must be"),
        ({"p": 9}, "p must be"),
        ({"n": 10**6, "p": 1000}, "n times p"),
        ({"scenario": 4}, "1, 2, 3"),
        ({"model": "jscm", "updates": "visits"}, "one of fixed"),
        ({"alpha": [1] * 11}, "at most 10"),
        ({"rates": (1, 0)}, "each rate"),
        ({"rates": (1, np.nan)}, "each rate"),
        ({"censoring": (3, 1)}, "longest follow-up"),
        ({"covariates": pd.DataFrame({"x": ["a"]}), "alpha": [1], "beta": [1]}, "finite numbers"),
        ({"covariates": pd.DataFrame({"x": [np.nan]}), "alpha": [1], "beta": [1]}, "finite numbers"),
        ({"covariates": pd.DataFrame({"status": [1]}), "alpha": [1], "beta": [1]}, "Rename"),
        ({"n": 1, "rates": (1e9, NEVER)}, "too many readmissions"),
    ],
)
def test_impossible_designs_are_refused(design, message):
    with pytest.raises(sw.InputError, match=message):
        sw.generate_data(**design)
