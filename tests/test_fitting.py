import pickle

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.selection.roles import ROLES
from swjm_core.terms.encoding import encoding_of

MODELS = ["jfm", "jscm"]


@pytest.fixture(scope="module")
def data():
    """Whole days and a common end of follow-up, so that many patients differ only in their covariates."""
    data = sw.generate_data(n=300, scenario=2, model="jscm", rates=(0.6, 0.3), censoring=(2, 2), seed=1).data
    data[["t.start", "t.stop"]] = np.ceil(data[["t.start", "t.stop"]] * 50)
    data = data[data["t.stop"] > data["t.start"]]
    return data.assign(x2=(data["x2"] > 0) * 1.0, x5=np.where(data["x5"] > 0, "north", "south"))


def results(data, model, patients, times):
    fit = sw.cv_stagewise(sw.load_cohort(data), model)
    risks = [estimate.predict(patients, times).table() for estimate in (fit.confirmed, fit.penalized)]
    return fit.roles.sort_index(), fit.cv.table, pd.concat(risks).to_numpy()


@pytest.mark.parametrize("model", MODELS)
def test_order_labels_and_units_change_nothing(data, model):
    rng, times = np.random.default_rng(0), np.array([10, 30, 60])
    changed = data.assign(
        id="P" + pd.Series(rng.permutation(1000))[data["id"]].astype(str).to_numpy(),
        x1=data["x1"] * 365.25 + 70,
        **{name: data[name] / 365.25 for name in ("t.start", "t.stop")},
    )
    shuffled = changed.sample(frac=1, random_state=1)[rng.permutation(data.columns)]
    before, after = results(data, model, data[:9], times), results(shuffled, model, changed[:9], times / 365.25)
    assert before[0].isin(ROLES).any()
    assert before[0].equals(after[0])
    assert_allclose(before[1], after[1], rtol=1e-4)
    assert_allclose(before[2], after[2], atol=1e-6)


def test_one_thread_gives_the_same_fit(data):
    cohort = sw.load_cohort(data)
    with sw.use_threads(1):
        alone = sw.cv_stagewise(cohort)
    with sw.use_threads(3):
        assert sw.cv_stagewise(cohort).summary().equals(alone.summary())


def test_progress_rises_to_one_and_shows_the_path_so_far():
    seen = []
    monitor = sw.Monitor(lambda m: seen.append((m.fraction, m.preview().n_steps if m.preview else 0)))
    with sw.use_threads(1):
        fit = sw.cv_stagewise(plain.simulated(n=200, seed=1)[0], eps=0.003, frailty=False, monitor=monitor)
    fractions, steps = np.transpose(seen)
    assert (np.diff(fractions) >= 0).all()
    assert fractions[-1] == 1
    assert ((steps > 0) & (steps < fit.path.n_steps)).any()


@pytest.mark.parametrize("stage", ["Growing the path", "Confirming the candidates"])
def test_a_fit_can_be_cancelled(data, stage):
    monitor = sw.Monitor(lambda m: m.cancel() if m.stage == stage else None)
    with pytest.raises(sw.Cancelled):
        sw.cv_stagewise(sw.load_cohort(data), monitor=monitor)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"model": "cox"}, "model"),
        ({"penalty": "ridge"}, "penalty"),
        ({"folds": 1}, "folds"),
        ({"eps": float("nan")}, "eps"),
        ({"seed": -1}, "seed"),
        ({"always": ["age"]}, "'age'"),
        ({"nfolds": 3}, "nfolds"),
    ],
)
def test_a_bad_setting_is_refused_by_name(data, options, named):
    with pytest.raises(sw.InputError, match=named):
        sw.cv_stagewise(sw.load_cohort(data), **options)


def test_score_matches_coefficients_by_name_and_refuses_the_wrong_number(data):
    cohort = sw.load_cohort(data)
    point = pd.Series(np.linspace(-1, 1, 10), encoding_of(cohort).terms)
    assert_allclose(sw.score(cohort, point[::-1], point), sw.score(cohort, point.to_numpy(), list(point)))
    with pytest.raises(sw.InputError, match="beta needs"):
        sw.score(cohort, point, [0, 1])


def test_a_fit_is_plain_data(sample_fit):
    """Pickling refuses closures, locks and monitors."""
    copy, patients = pickle.loads(pickle.dumps(sample_fit)), sample_fit.cohort.baseline.head(3)
    estimate = pickle.loads(pickle.dumps(sample_fit.estimate))
    assert copy.summary().equals(sample_fit.summary())
    assert estimate.intervals(patients, 90).equals(sample_fit.estimate.intervals(patients, 90))
