from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.selection.roles import roles_of

FEW = {"subsamples": 4, "noise_draws": 2}


@pytest.fixture(scope="module")
def truth():
    return sw.generate_data(n=500, p=10, scenario=2, seed=1)


@pytest.fixture(scope="module")
def result(truth):
    return sw.stability(sw.load_cohort(truth.data), subsamples=20, noise_draws=5, seed=0)


def small_frame(model):
    data = sw.generate_data(n=300, p=10, scenario=2, model=model, seed=4, updates="fixed").data
    data["x1"] = pd.cut(data["x1"], [-9, -0.4, 0.4, 9], labels=["low", "mid", "high"])
    return data.drop(columns=["x4", "x6", "x7", "x8", "x9", "x10"])


@pytest.fixture(scope="module", params=["jfm", "jscm"])
def small(request):
    return sw.stability(sw.load_cohort(small_frame(request.param)), model=request.param, **FEW)


def test_true_variables_are_found_in_their_roles_and_noise_is_not(truth, result):
    roles = roles_of(truth.alpha_true, truth.beta_true)
    true, table = roles[roles != "not selected"], result.selection
    assert (table.loc[true.index, "selected"] > 0.9).all()
    assert np.mean([table.loc[name, role] for name, role in true.items()]) > 0.85
    assert table.drop(true.index)["selected"].mean() < 0.2
    assert 0 < result.noise_selected < 0.1
    assert set(table.index[table["ahead_of_noise"]]) == set(result.groups["stable"]) == set(true.index)


def test_a_role_is_doubtful_where_most_subsamples_gave_another(result):
    assert not result.doubtful_roles
    changed = [one._replace(roles=["death only", *one.roles[1:]]) for one in result.refits[:11]]
    doubtful = replace(result, refits=(*changed, *result.refits[11:]))
    assert doubtful.doubtful_roles == ["x1"]
    assert any(line.startswith("Role in doubt") and "x1" in line for line in doubtful.verdict)


def test_the_headline_travels_in_a_saved_model(result, tmp_path):
    result.estimate.save(tmp_path / "model.json")
    card = sw.load_model(tmp_path / "model.json").scorecard
    assert card.subsamples == 20
    assert dict(card.selected) == result.selection["selected"][result.fit.confirmed.variables].to_dict()


def test_row_order_ids_and_column_order_have_no_say(small):
    data = small_frame(small.fit.settings.model).sample(frac=1, random_state=0)
    data = data.assign(id="P" + (data["id"] * 7919 % 1009).astype(str))
    again = sw.stability(sw.load_cohort(data[data.columns[::-1]]), model=small.fit.settings.model, **FEW)
    pd.testing.assert_frame_equal(again.selection, small.selection)
    pd.testing.assert_frame_equal(again.partial_dependence("x1", 1), small.partial_dependence("x1", 1), atol=1e-3)
    other = sw.stability(small.fit, seed=1, **FEW)
    assert not other.partial_dependence("x1", 1).equals(small.partial_dependence("x1", 1))


@pytest.mark.parametrize("name", ["x1", "x2"])
def test_partial_dependence_is_the_average_prediction(small, name):
    table, patients = small.partial_dependence(name, 0.8), small.fit.cohort.baseline
    for value, rows in list(table.groupby("value"))[:: 1 if name == "x1" else 7]:
        risks = small.fit.confirmed.predict(patients.assign(**{name: value}), 0.8)
        expected = [risks.readmission_risk.mean().item(), risks.death_risk.mean().item()]
        np.testing.assert_allclose(rows["risk"], expected, atol=0.002)
    assert ((table["low"] >= 0) & (table["low"] < table["high"]) & (table["high"] <= 1)).all()


def test_the_band_is_as_wide_as_the_sampling_error():
    data = sw.generate_data(n=400, p=10, seed=2, alpha=[], beta=[], rates=(0.3, 0.3), censoring=(2, 3)).data
    cohort = sw.load_cohort(data, covariates=["x1"])
    row = sw.stability(cohort, frailty=False, subsamples=60, noise_draws=1).partial_dependence("x1", 1.5).iloc[22]
    dead = (cohort.stop[cohort.death] <= 1.5).sum() / 400
    assert row["risk"] == pytest.approx(dead, abs=0.01)
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * np.sqrt(dead * (1 - dead) / 400), rel=0.3)


def test_always_included_variables_are_not_judged(truth):
    found = sw.stability(sw.load_cohort(truth.data), always=["x5"], frailty=False, **FEW)
    assert np.isnan(found.selection.loc["x5", "selected"])
    assert "x5" not in dict(found.scores()["selected"])
    assert "x5" in found.notes[0]


def test_without_confirmation_the_verdict_leads_with_the_noise(truth):
    found = sw.stability(sw.load_cohort(truth.data), frailty=False, confirm=False, **FEW)
    assert found.selection["selected"].equals(found.selection["on_path"])
    assert "no evidence" in found.verdict[0]


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_halves_without_events_count_as_selecting_nothing(model):
    rows = {"id": range(24), "t.start": 0, "t.stop": np.arange(24) + 5.0, "event": 0, "status": 0}
    data = pd.DataFrame(rows).assign(age=np.random.default_rng(0).normal(size=24))
    data = pd.concat([data.assign(**{"t.start": [2] + [0] * 23}), data.head(1).assign(**{"t.stop": 2, "event": 1})])
    found = sw.stability(sw.load_cohort(data, covariates=["age"]), model=model, subsamples=12, noise_draws=1)
    assert "too few events to fit" in found.notes[0]
    assert found.selection["selected"].item() == 0
    assert found.unselected()["verdict"].tolist() == ["too few events to tell"]


def test_bad_requests_are_named(truth, result):
    for call, message in [
        (lambda: sw.stability(result.fit, subsamples=0), "subsamples must be"),
        (lambda: sw.stability(result.fit, seed=-1), "seed must be"),
        (lambda: sw.stability(result.fit, model="jscm"), "own settings"),
        (lambda: sw.stability(truth.data), "load_cohort"),
        (lambda: sw.stability(result.fit.cohort.subset(np.arange(500) < 15)), "at least 20 patients"),
        (lambda: result.partial_dependence("age", 1), "must be one of"),
        (lambda: result.partial_dependence("x1", 99), "The time must be"),
    ]:
        with pytest.raises(sw.InputError, match=message):
            call()
