import json

import numpy as np
import pandas as pd
import pytest
from plain import FIXTURES
from scipy import stats

import swjm_core as sw
from swjm_core.companions.parametric.likelihood import DISTRIBUTIONS

SURVREG = json.loads((FIXTURES / "aft.json").read_text())
FRAME = pd.read_csv(FIXTURES / "aft.csv")
COVARIATES = list(FRAME.columns[2:])
every_distribution = pytest.mark.parametrize("distribution", DISTRIBUTIONS)


def fit_of(frame=FRAME, covariates=COVARIATES, **options):
    return sw.fit_aft(frame, time="time", event="status", covariates=covariates, **options)


def close(found, expected, tolerance=1e-7):
    expected = list(expected.values()) if isinstance(expected, dict) else expected
    np.testing.assert_allclose(np.asarray(found, dtype=float), expected, rtol=0, atol=tolerance)


def changed(column, value, row=3):
    return FRAME.assign(**{column: FRAME[column].where(FRAME.index != row, value)})


@every_distribution
def test_matches_survreg(distribution):
    fit, peer = fit_of(distribution=distribution), SURVREG["models"][distribution]
    table, null = fit.summary(), fit_of(covariates=[], distribution=distribution)
    assert fit.converged
    assert list(table.index.str.replace("=", "")) == peer["parameters"]
    for ours, theirs in {"estimate": "estimate", "se": "se", "z": "wald_z", "p": "wald_p"}.items():
        close(table[ours], peer[theirs])
    close(table[["low", "high"]], peer["ci95"])
    close(np.log(table[["time_ratio_low", "time_ratio_high"]])[1:8], peer["ci95"][1:8])
    close(fit.coef, peer["estimate"][:8])
    close(fit.covariance, peer["covariance"])
    close([fit.sigma, fit.log_likelihood, fit.aic], [peer["sigma"], peer["loglik"], peer["aic"]])
    close([*null.coef, null.sigma, null.log_likelihood], peer["intercept_only"])
    close(fit.likelihood_ratio_test(null), peer["lr_all_covariates"])
    close(fit.tests().loc["ward", ["likelihood_ratio", "df", "likelihood_ratio_p"]], peer["lr_ward"])
    close(fit.wald_test("ward"), peer["wald_ward"])
    patients = FRAME.iloc[SURVREG["predict_rows"]]
    close(fit.median(patients), peer["median"])
    close(fit.survival(patients, SURVREG["predict_times"]), peer["survival"])


def test_constant_hazard_matches_survreg_whichever_model_asks():
    peer = SURVREG["shape_equals_one"]
    close(fit_of().shape["shape"], peer["shape"])
    for distribution in ("weibull", "lognormal"):
        tests = fit_of(distribution=distribution).constant_hazard
        close(tests.loc["wald"], peer["wald"])
        close(tests.loc["likelihood_ratio"], peer["lr"])


def test_hazard_ratio_and_wald_null_follow_from_survregs_covariance():
    fit, peer = fit_of(), SURVREG["models"]["weibull"]
    slope, sigma, covariance = peer["estimate"][2], peer["sigma"], np.array(peer["covariance"])[np.ix_([2, 8], [2, 8])]
    gradient = np.array([-1, slope]) / sigma
    high = np.exp(-slope / sigma + stats.norm.ppf(0.975) * np.sqrt(gradient @ covariance @ gradient))
    close(fit.summary().loc["marker", ["hazard_ratio", "hazard_ratio_high"]], [np.exp(-slope / sigma), high])
    close(fit.wald_test("marker", null=slope + 2 * peer["se"][2]).statistic, 4, 1e-5)


@every_distribution
def test_late_entry_and_gaps_maximise_the_conditional_likelihood(distribution):
    """Some patients enter at a fifth of their time, and some are away from 40% to 60% of it."""
    rows = FRAME.assign(id=FRAME.index, start=FRAME["time"] * 0.2 * (FRAME.index % 3 == 0), event=0)
    away = rows.index % 4 == 0
    before = rows[away].assign(time=rows["time"] * 0.4, status=0)
    rows = pd.concat([before, rows.assign(start=rows["start"].mask(away, rows["time"] * 0.6))], ignore_index=True)
    cohort = sw.load_cohort(
        rows, sw.Intervals("id", "start", "time", "event", "status"), ["marker"], accept="no_readmissions"
    )
    fit = sw.fit_aft(cohort, distribution=distribution)
    family = {"lognormal": stats.lognorm, "loglogistic": stats.fisk}.get(distribution, stats.weibull_min)

    def plain(intercept, slope, log_sigma=0.0):
        shape = np.exp(log_sigma if distribution == "lognormal" else -log_sigma)
        law = family(shape, scale=np.exp(intercept + slope * rows["marker"]))
        return (
            np.where(rows["status"], law.logpdf(rows["time"]), law.logsf(rows["time"])) - law.logsf(rows["start"])
        ).sum()

    best = fit.estimate.to_numpy()
    close(fit.log_likelihood, plain(*best))
    close([(plain(*best + h) - plain(*best - h)) / 2e-5 for h in 1e-5 * np.eye(len(best))], 0, 1e-4)


def test_a_cohort_gives_the_fit_of_its_hand_reshaped_table():
    rows = sw.generate_data(n=200, p=10, seed=2).data
    cohort, names, by_patient = sw.load_cohort(rows), ["x1", "x2"], rows.groupby("id")
    first, last = by_patient.first(), by_patient.last()
    tables = {"death": (last["t.stop"], last["status"]), "readmission": (first["t.stop"], first["event"])}
    for outcome, (time, status) in tables.items():
        fit = sw.fit_aft(cohort, event=outcome, covariates=names)
        close(fit.estimate, fit_of(first.assign(time=time, status=status), names).estimate, 1e-9)
        assert "first value" in fit.notes[0]


def test_fitted_curve_tracks_kaplan_meier_when_censoring_depends_on_risk():
    rng = np.random.default_rng(0)
    x, entry = rng.normal(size=6000), rng.uniform(-0.3, 0.3, 6000).clip(0)
    event, leaving = np.exp(-x) * rng.weibull(1.5, 6000), np.exp(1 - x) * rng.exponential(size=6000)
    frame = pd.DataFrame({"x": x, "entry": entry, "time": np.minimum(event, leaving), "status": event < leaving})
    fit, times = fit_of(frame.query("time > entry"), ["x"], entry="entry"), np.linspace(0, 3, 150)
    close([fit.coef["x"], fit.shape["shape"]], [-1, 1.5], 0.05)
    close(fit.fitted_curve(times), 1 - fit.endpoint.observed(times)["risk"], 0.015)


def test_units_and_row_order_do_not_matter():
    other = FRAME.assign(age=FRAME["age"] * 1e6 + 1e9, time=FRAME["time"] / 1e6).sample(frac=1, random_state=0)
    close(fit_of(other).summary()["z"][1:], fit_of().summary()["z"][1:])


@every_distribution
@pytest.mark.parametrize(("ward", "lost"), [("C", ["ward=C"]), ("A", ["(Intercept)", "ward=B", "ward=C"])])
def test_an_event_free_level_is_named_and_the_rest_stands(distribution, ward, lost):
    others = FRAME["ward"] != ward
    with pytest.warns(UserWarning, match=f"No event occurred where ward is {ward}"):
        fit = fit_of(FRAME.assign(status=FRAME["status"] * others), distribution=distribution)
    rest = fit_of(FRAME[others], distribution=distribution)
    assert not fit.converged
    assert list(fit.coef.index[fit.coef.isna()]) == lost
    close(fit.summary().loc["age", ["estimate", "se"]], rest.summary().loc["age", ["estimate", "se"]])
    close(fit.median(FRAME)[others], rest.median(FRAME[others]), 1e-4)
    assert fit.median(FRAME)[~others].isna().all()


def test_identical_times_are_reported_as_not_converging():
    with pytest.warns(UserWarning, match="did not converge"):
        fit = fit_of(FRAME.assign(time=5, status=1))
    assert fit.coef.isna().all()
    assert "did not converge" in repr(fit)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (changed("time", 0), {}, "Row 3: 'time' is 0"),
        (changed("time", -2), {}, "Row 3: 'time' is -2"),
        (changed("time", np.inf), {}, "Row 3: 'time' is 'inf'"),
        (changed("time", np.nan), {}, "Row 3: 'time' is empty"),
        (changed("status", 2), {}, "Row 3: 'status' has the unknown code 2"),
        (changed("status", np.nan), {}, "Row 3: 'status' is empty"),
        (changed("marker", -np.inf), {}, "Row 3: 'marker' is infinite"),
        (FRAME.assign(status=0), {}, "'status' holds no events"),
        (FRAME.assign(age=0.1), {}, "'age' is constant"),
        (FRAME.assign(age=np.where(FRAME["female"], 0.3, 0.1 + 0.2)), {}, "'age' is constant"),
        (FRAME.assign(ward="A"), {}, "'ward' is constant"),
        (FRAME.assign(noise2=FRAME["age"] - FRAME["marker"]), {}, "'noise2' is collinear with 'age', 'marker'"),
        (FRAME.head(8), {}, "terms cannot be estimated from"),
        (FRAME.to_dict("list") | {"age": [1, 2]}, {}, "'age' has 2 values"),
        (FRAME, {"covariates": ["weight"]}, "no column 'weight'"),
        (FRAME, {"covariates": ["time"]}, "'time' is part of the outcome"),
        (FRAME, {"covariates": None}, "Name the covariates"),
        (FRAME, {"distribution": "gamma"}, "not 'gamma'"),
        (FRAME.assign(entry=23), {"entry": "entry"}, "Row 0: 'time' is 23, but must be above 23"),
    ],
)
def test_bad_input_is_refused_by_name(frame, options, message):
    with pytest.raises(sw.InputError, match=message):
        fit_of(frame, **options)


def test_bad_questions_are_refused():
    fit = fit_of(covariates=["age", "ward"])
    for reduced, message in [
        (fit_of(FRAME[1:], ["age"]), "same rows"),
        (fit_of(covariates=["marker"]), "not nested.*'marker'"),
        (fit_of(FRAME.assign(age=FRAME["marker"]), ["age"]), "not nested.*'age'"),
        (fit_of(covariates=["age"], distribution="lognormal"), "Log-normal model is not nested"),
        (fit, "are the same"),
    ]:
        with pytest.raises(sw.InputError, match=message):
            fit.likelihood_ratio_test(reduced)
    with pytest.raises(sw.InputError, match="'ward' has the value 'X'"):
        fit.median({"age": 70, "ward": "X"})


def test_missing_values_follow_the_cohorts_rules():
    gappy = FRAME.assign(age=FRAME["age"].mask(FRAME.index < 9), ward=FRAME["ward"].mask(FRAME.index > 369))
    fit, filled = fit_of(gappy), fit_of(gappy.fillna({"age": gappy["age"].median(), "ward": "missing"}))
    close(fit.coef, filled.coef[fit.coef.index])
    assert "'age' is missing on 9 rows" in fit.notes[0]
