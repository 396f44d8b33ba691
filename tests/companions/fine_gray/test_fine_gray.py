import json

import numpy as np
import pandas as pd
import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.companions import newton
from swjm_core.companions.fine_gray.path import event_folds
from swjm_core.companions.fine_gray.versus import selection_beside

PEERS = json.loads((FIXTURES / "finegray.json").read_text())
FRAME = pd.read_csv(FIXTURES / "finegray.csv")
COLUMNS = {"time": "time", "event": "event", "cause": 1, "covariates": list(FRAME.columns[3:])}
PATIENTS, TIMES = FRAME.iloc[PEERS["predict_rows"]], PEERS["predict_times"]


def fit_of(frame=FRAME, **options):
    return sw.fit_fine_gray(frame, **COLUMNS | options)


def like(peer):
    penalty = {name: peer[name] for name in ("penalizer", "l1_ratio", "standardize") if name in peer}
    fit = fit_of(time=peer["time_column"], cause=peer["cause"], **{"penalizer": 0} | penalty)
    assert fit.converged
    assert list(fit.coef.index.str.replace("=", "")) == PEERS["terms"]
    return fit


def within(tolerance, expected):
    return pytest.approx(np.array(expected), rel=0, abs=tolerance)


def plain_likelihood(frame, eta):
    """The weighted partial likelihood for cause 1, an event at a time."""
    time, event = frame["time"].to_numpy(), frame["event"].to_numpy()
    lost = {c: ((time == c) & (event == 0)).sum() for c in set(time[event == 0])}
    factors = {c: 1 - m / ((time > c).sum() + m) for c, m in lost.items()}
    kept = np.array([np.prod([factor for c, factor in factors.items() if c < t]) for t in time])
    sets = {i: np.where(time >= time[i], 1, (event == 2) * kept[i] / kept) for i in np.flatnonzero(event == 1)}
    return sum(eta[i] - np.log(weights @ np.exp(eta)) for i, weights in sets.items())


@pytest.mark.parametrize("peer", PEERS["greenwood"]["fits"])
def test_matches_greenwood_and_the_exact_optimum(peer):
    fit, loose = like(peer), 1e-4 if peer["standardize"] else 1e-3
    incidence = fit.cumulative_incidence(PATIENTS, TIMES).to_numpy()
    for source, tolerance in ((peer, loose), (peer["optimum"], 1e-7)):
        assert fit.coef.to_numpy() == within(tolerance, source["coef"])
        assert list(fit.coef == 0) == [value == 0 for value in source["coef"]]
        assert incidence == within(tolerance, source["cif"])
    assert fit.linear_predictor(PATIENTS).to_numpy() == within(loose, peer["linear_predictor"])
    assert np.log(fit.risk(PATIENTS).to_numpy()) == within(loose, peer["linear_predictor"])
    assert fit.n_nonzero == np.count_nonzero(peer["coef"])


@pytest.mark.parametrize("peer", PEERS["survival_finegray"]["fits"])
def test_matches_survival(peer):
    fit = like(peer)
    assert np.append(fit.coef, fit.log_likelihood) == within(1e-7, [*peer["coef"], peer["loglik"]])


@pytest.mark.parametrize("peer", PEERS["crr"]["fits"])
def test_matches_crr_up_to_its_handling_of_ties(peer):
    fit, tied = like(peer), peer["time_column"] == "time"
    assert fit.coef.to_numpy() == within(2e-3 if tied else 1e-6, peer["coef"])
    if not tied:
        assert fit.log_likelihood == pytest.approx(peer["loglik"], abs=1e-6)
        assert fit.cumulative_incidence(PATIENTS, TIMES).to_numpy() == within(1e-6, peer["cif"])


def test_incidence_steps_at_each_event_time():
    fit, times = fit_of(), np.unique(FRAME["time"][FRAME["event"] == 1])
    curve = fit.cumulative_incidence(PATIENTS[:1])
    assert list(curve.columns) == list(times)
    assert fit.cumulative_incidence(PATIENTS[:1], times - 0.5).to_numpy()[0] == within(0, [0, *curve.iloc[0, :-1]])


def test_more_terms_than_patients_and_duplicates_reach_the_optimum():
    rng, few = np.random.default_rng(1), FRAME[["time", "event"]].head(50)
    x = rng.normal(size=(50, 80)) + rng.normal(size=(50, 1))
    x[:, 1] = x[:, 0]
    z, names = (x - x.mean(axis=0)) / x.std(axis=0), [f"x{j}" for j in range(80)]
    fit = fit_of(few.join(pd.DataFrame(z, columns=names)), covariates=names, penalizer=0.01, l1_ratio=1)
    b = fit.coef.to_numpy()
    slope = np.array(
        [plain_likelihood(few, z @ (b + h)) - plain_likelihood(few, z @ (b - h)) for h in 1e-6 * np.eye(80)]
    )
    assert slope[b != 0] / 2e-6 / 50 == within(1e-7, 0.01 * np.sign(b[b != 0]))
    assert np.abs(slope / 2e-6 / 50).max() < 0.01 + 1e-7


def test_cross_validation_equals_refitting_by_hand_and_ignores_row_order():
    path = sw.cv_fine_gray(FRAME, **COLUMNS, folds=3)
    folds, penalty, total = event_folds(path.fit.endpoint, 3, 0), path.penalizer_min, 0.0
    assert np.ptp(np.bincount(folds, FRAME["event"] == 1)) <= 1
    for training in (folds != fold for fold in range(3)):
        eta = fit_of(FRAME[training], penalizer=penalty).linear_predictor(FRAME).to_numpy()
        for sign, values in ((1, eta), (-1, 0 * eta)):
            total += sign * (plain_likelihood(FRAME, values) - plain_likelihood(FRAME[training], values[training]))
    assert path.table["deviance"].min() == pytest.approx(-2 * total / path.fit.n_events)
    assert path.coef.to_numpy() == within(1e-9, fit_of(penalizer=penalty).coef)
    assert list(path.table["terms"][:2] > 0) == [False, True]
    shuffled = sw.cv_fine_gray(FRAME.sample(frac=1, random_state=0), **COLUMNS, folds=3, rule="1se")
    pd.testing.assert_frame_equal(shuffled.table, path.table)
    assert shuffled.fit.penalizer > penalty
    assert "marker" in shuffled.fit.selected


def test_a_cohort_gives_the_fit_of_its_first_events():
    rows = sw.generate_data(n=200, p=10, seed=2).data
    rows.loc[rows.query("status == 1 and `t.start` == 0").index[:3], "event"] = 1  # both at once is a readmission
    first = rows.groupby("id").first()
    table = first.assign(time=first["t.stop"], event=np.where(first["event"], 1, 2 * first["status"]))
    for code, cause in enumerate(("readmission", "death"), 1):
        fit = sw.fit_fine_gray(sw.load_cohort(rows), cause=cause, penalizer=0.02)
        by_hand = fit_of(table, cause=code, covariates=list(rows.columns[5:]), penalizer=0.02)
        assert fit.n_nonzero > 0
        assert fit.coef.to_numpy() == within(1e-10, by_hand.coef)


@pytest.mark.parametrize(
    ("extra", "message"),
    [([(2, 5, 0)], "delayed entry for 1 patient: '999'"), ([(0, 1, 0), (2, 5, 1)], "a gap .* '999'")],
)
def test_late_entry_and_gaps_are_refused_unless_after_the_first_event(extra, message):
    rows = sw.generate_data(n=60, p=10, seed=2).data

    def cohort(spans):
        added = [
            rows.iloc[0].to_dict() | {"id": 999, "t.start": a, "t.stop": b, "event": e, "status": 0}
            for a, b, e in spans
        ]
        return sw.load_cohort(pd.concat([rows, pd.DataFrame(added)], ignore_index=True))

    with pytest.raises(sw.InputError, match=message):
        sw.fit_fine_gray(cohort(extra))
    assert sw.fit_fine_gray(cohort([(0, 1, 1), (2, 5, 0)])).n_patients == 61


def test_codes_can_be_words_or_several():
    words = FRAME.assign(event=FRAME["event"].map({0: "alive", 1: "Relapse", 2: "died"}))
    split = FRAME.assign(event=FRAME["event"] + (FRAME["event"] == 2) * FRAME["female"])
    assert fit_of(words, cause="relapse", censored="alive").coef.equals(fit_of().coef)
    assert fit_of(split, competing=[2, 3]).coef.equals(fit_of().coef)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"cause": 3}, "'event' holds no events of the cause 3"),
        ({}, {"cause": 0}, "'event', the cause, censoring"),
        ({"event": 2 * (FRAME["event"] > 0)}, {}, "'event' holds no events"),
        ({"event": FRAME["event"].where(FRAME.index != 3, 9)}, {}, "'event' has codes of unknown meaning.*'9'"),
        ({"event": FRAME["event"].replace(2, -1)}, {}, "'event' has codes of unknown meaning: '-1'"),
        ({"event": np.where(FRAME["event"], "dead", "alive")}, {"cause": "dead"}, "unknown meaning: 'alive'"),
        ({}, {"penalizer": -0.1}, "penalizer must"),
        ({}, {"penalizer": np.nan}, "penalizer must"),
        ({}, {"l1_ratio": 1.1}, "l1_ratio must"),
        ({}, {"l1_ratio": -0.1}, "l1_ratio must"),
        ({"entry": 0.5}, {"entry": "entry"}, "delayed entry in 'entry'"),
        ({"age": 0.1}, {"penalizer": 0}, "'age' is constant"),
        ({"age": 0.1}, {}, "'age' is constant"),
        ({"age": FRAME["age"].where(FRAME.index != 3, np.inf)}, {}, "'age' is infinite"),
        ({"time": -FRAME["time"]}, {}, "Row 0: 'time' is -37"),
        ({"noise2": 2 * FRAME["age"]}, {"penalizer": 0}, "'noise2' is collinear with 'age'"),
    ],
)
def test_bad_input_is_refused_by_name(changes, options, message):
    with pytest.raises(sw.InputError, match=message):
        fit_of(FRAME.assign(**changes), **options)


def test_an_unknown_level_is_refused_in_prediction():
    with pytest.raises(sw.InputError, match="'ward' has the value 'X'"):
        fit_of().cumulative_incidence(PATIENTS.assign(ward="X"))


def test_separation_and_stopping_short_are_reported(monkeypatch):
    with pytest.warns(UserWarning, match="No event occurred where ward is C"):
        fit = fit_of(FRAME.assign(event=FRAME["event"].mask(FRAME["ward"] == "C", 0)), penalizer=0)
    assert list(fit.coef.index[fit.coef.isna()]) == ["ward=C"]
    monkeypatch.setattr(newton, "MAX_ITERATIONS", 1)
    with pytest.warns(UserWarning, match="did not converge"):
        assert not fit_of().converged


@pytest.mark.parametrize("cause", ["readmission", "death"])
def test_both_models_are_scored_against_the_same_event(cause):
    cohort = sw.load_cohort(
        sw.generate_data(400, 4, alpha=[0.8], beta=[0, 0.8], seed=1, updates="fixed", rates=(0.5, 0.3)).data
    )
    time = np.median(cohort.stop[cohort.first_rows])
    scores = sw.compare_fine_gray(cohort, [time], cause, penalizer=0.02, settings=sw.Settings(folds=2, frailty=False))
    observed = sw.fit_fine_gray(cohort, cause=cause).endpoint.observed(np.array([time]))["risk"].item()
    assert list(scores["model"]) == ["Joint model", "Fine-Gray"]
    assert scores["observed"].to_numpy() == within(1e-9, [observed] * 2)
    assert scores["predicted"].to_numpy() == within(0.03, [observed] * 2)
    assert (scores["auc_low"] > 0.6).all()


def test_selection_is_set_beside_the_joint_models(sample_fit):
    fit = sw.fit_fine_gray(sample_fit.cohort, penalizer=0.05)
    chosen_by = selection_beside(fit, sample_fit)["chosen_by"]
    joint = sample_fit.confirmed.alpha.abs() + sample_fit.confirmed.beta.abs()
    theirs, ours = ({term.split("=")[0] for term in values.index[values != 0]} for values in (joint, fit.coef))
    assert set(chosen_by.index[chosen_by == "Both"]) == ours & theirs != set()
    assert set(chosen_by.index[chosen_by == "Joint model only"]) == theirs - ours != set()


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_the_joint_models_scores_are_those_of_validate(model):
    cohort = sw.load_cohort(sw.generate_data(n=120, p=10, scenario=2, model="jscm", seed=1).data)
    times, options = np.quantile(cohort.stop, [0.2, 0.5]), {"folds": 2, "max_iter": 100, "confirm": False, "seed": 4}
    ours = sw.compare_fine_gray(cohort, times, penalizer=0.05, settings=sw.Settings(model, **options), seed=4)[:2]
    theirs = sw.validate(cohort, model, times=times, start="first discharge", **options).metrics[:2]
    columns = ["auc", "auc_low", "brier", "skill", "predicted"]
    assert ours["auc"].notna().any()
    np.testing.assert_allclose(ours[columns].astype(float), theirs[columns])
