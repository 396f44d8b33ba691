import json

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.evaluation.validation.verdict import Finding, Verdict
from swjm_core.prediction import opening, saved
from swjm_core.prediction.anonymity import anonymous
from swjm_core.prediction.scorecard import CALLED, Grade, Metric, Rival, Validated

VERSION_1 = plain.FIXTURES / "model_v1.json"


@pytest.mark.parametrize("kind", ["forecast", "confirmed", "penalized"])
@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_a_reopened_model_answers_the_same(model, kind, tmp_path):
    cohort = sw.load_sample("heart_failure")
    cohort = cohort.subset(np.arange(cohort.n_patients) < 400)
    metric = Metric("death", 30.0, 0.7, 0.6, 0.8, None, None, 0.1, 0.1, grade=Grade.LIMITED, caught=CALLED)
    metric = metric._replace(rivals=(Rival("LACE", 0.6, 0.1, 0.05, 0.15),))
    estimate = getattr(sw.cv_stagewise(cohort, model), kind).scored(
        validations=(Validated("outside", "others", "Fair.", Grade.LIMITED, (metric,), counts=(90, 40, 9)),),
        selected=(("COPD", 0.5),),
    )
    estimate.save(tmp_path / "model.json")
    reopened, patients = sw.load_model(tmp_path / "model.json"), cohort.baseline[:5]
    estimate, partly_known = anonymous(estimate), patients.assign(COPD=np.nan)
    for answer in (
        lambda e: e.intervals(partly_known, 90, sw.History(200)),
        lambda e: e.intervals(partly_known, 90, sw.History(200, 2, since_discharge=20)),
        lambda e: e.intervals(patients, [30, 365, 9999]),
        lambda e: e.percentiles(patients, 90),
        sw.Estimate.summary,
    ):
        assert_allclose(answer(reopened), answer(estimate), rtol=0, atol=1e-10)
    for part in ("encoding", "settings", "description", "scorecard", "notes"):
        assert getattr(reopened, part) == getattr(estimate, part)
    text = (tmp_path / "model.json").read_text()
    assert not any(label in text for label in cohort.ids)


def test_a_model_without_variables_or_deaths_survives():
    cohort, _ = plain.simulated(n=100, alpha=[], beta=[], rates=(1, 1e-9), seed=1)
    estimate = anonymous(sw.cv_stagewise(cohort).confirmed)
    reopened = sw.load_model(saved.model_bytes(estimate))
    assert reopened.variables == []
    assert_allclose(reopened.intervals({"other": 1}, 1), estimate.intervals({"other": 1}, 1), atol=1e-10)


def test_the_version_1_file_opens_whole():
    """Its answers were frozen when it was saved. Neither file may ever change."""
    frozen, estimate = plain.reference("model_v1_answers"), sw.load_model(VERSION_1)
    assert_allclose(estimate.intervals(frozen["patients"], frozen["times"]), frozen["intervals"], rtol=0, atol=1e-10)
    assert estimate.description[:3] == (300, 292, 81)
    assert (estimate.settings.shapes, estimate.settings.impute, estimate.settings.frailty_power) == (
        "straight",
        False,
        1,
    )
    assert estimate.scorecard.metrics[0].auc == 0.7


def test_the_version_1_file_forecasts_as_it_did_until_a_readmission_and_then_asks_for_a_refit():
    frozen, estimate = plain.reference("model_v1_more_answers"), sw.load_model(VERSION_1)
    for own in (estimate, sw.load_model(saved.model_bytes(estimate))):
        with pytest.raises(sw.InputError, match="refitting"):
            own.predict(frozen["patients"], 30, sw.History(180, 2))
    assert_allclose(estimate.intervals(frozen["patients"], 90, sw.History(180)), frozen["intervals"], atol=1e-10)


def test_saving_changes_none_of_the_forecasts_answers(sample_fit, sample_model):
    patients, history = sample_fit.cohort.baseline[:3], sw.History(300, 1)
    reopened = sw.load_model(sample_model)
    assert_allclose(reopened.intervals(patients, 90, history), sample_fit.forecast.intervals(patients, 90, history))
    assert saved.model_bytes(reopened) == sample_model.read_bytes()


def test_the_version_2_file_opens_whole():
    """Its answers were frozen when it was saved. Neither file may ever change."""
    frozen, estimate = plain.reference("model_v2_answers"), sw.load_model(plain.FIXTURES / "model_v2.json")
    for history, intervals in zip(frozen["histories"], frozen["intervals"], strict=True):
        found = estimate.intervals(frozen["patients"], 90, history and sw.History(**history))
        assert_allclose(found, intervals, rtol=0, atol=1e-10)
    assert estimate.scorecard.grade_at(90, readmitted=True) == frozen["grade"]


def resealed(change):
    content = json.loads(VERSION_1.read_bytes())
    change(content["model"])
    return json.dumps(content | {"checksum": saved.checksum(content["model"])}).encode()


DAMAGE = {
    "cut short": (lambda data: data[:-40], "cut short"),
    "empty": (lambda data: b"", "not a saved model"),
    "pickle": (lambda data: b"\x80\x04\x95\x05\x00", "not a saved model"),
    "other JSON": (lambda data: b"[1, 2]", "not a saved model"),
    "deeply nested": (lambda data: b"[" * 100_000, "not a saved model"),
    "newer": (lambda data: data.replace(b'"version":1', b'"version":99'), "newer release"),
    "one digit": (lambda data: data.replace(b'"alpha":[0.0', b'"alpha":[0.9'), "edited"),
    "missing part": (lambda data: resealed(lambda model: model.pop("baselines")), "damaged"),
    "wrong length": (lambda data: resealed(lambda model: model["beta"].pop()), "damaged"),
    "falling hazard": (lambda data: resealed(lambda model: model["baselines"]["death"]["values"].reverse()), "damaged"),
    "too large": (lambda data: b" " * opening.MAX_BYTES + data, "too large"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused_with_the_cause(damage):
    change, cause = DAMAGE[damage]
    with pytest.raises(sw.InputError, match=cause):
        sw.load_model(change(VERSION_1.read_bytes()))


def test_an_editor_may_reformat_the_file():
    pretty = json.dumps(json.loads(VERSION_1.read_bytes()), indent=1).replace("\n", "\r\n")
    assert sw.load_model(pretty.encode("utf-8-sig")).alpha.equals(sw.load_model(VERSION_1).alpha)


def test_a_path_that_cannot_be_used_is_named(tmp_path):
    with pytest.raises(sw.InputError, match="absent"):
        sw.load_model(tmp_path / "absent.json")
    with pytest.raises(sw.InputError, match="absent"):
        sw.load_model(VERSION_1).save(tmp_path / "absent" / "model.json")


@pytest.mark.parametrize("grade", Grade)
def test_the_worst_grade_is_recovered_from_a_version_1_verdict(grade):
    verdict = Verdict([Finding("Readmission", Grade.GOOD, "Sound."), Finding("Death", grade, "See here.")], "")
    old = resealed(lambda model: model["scorecard"].update(verdict=str(verdict)))
    assert sw.load_model(old).scorecard.grade_at(365) is grade
