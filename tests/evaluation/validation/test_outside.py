"""A saved model on another file: its units, and whose patients they are."""

from dataclasses import replace

import numpy as np
import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.evaluation.validation.outside import unit_questions
from swjm_core.evaluation.validation.overlap import is_too_alike
from swjm_core.prediction.saved import model_bytes

ALBUMIN = "Albumin (g/L)"


@pytest.fixture(scope="module")
def saved(fit):
    return sw.load_model(model_bytes(fit.forecast))


@pytest.fixture(scope="module")
def other(fit, outside):
    return sw.load_cohort(outside, covariates=list(fit.cohort.covariates))


def retimed(cohort, factor, unit):
    return replace(cohort, start=cohort.start * factor, stop=cohort.stop * factor, time_unit=unit)


@pytest.mark.parametrize("stated", [None, "years"])
@pytest.mark.parametrize(("factor", "unit"), [(12, "months"), (365, "days")])
def test_another_time_unit_gets_a_question_and_no_score(saved, other, factor, unit, stated):
    with pytest.raises(sw.InputError, match=f"times in {unit}, and not in years"):
        sw.validate(retimed(other, factor, stated), saved)
    assert not unit_questions(saved, retimed(other, factor, unit))


def test_short_follow_up_is_not_taken_for_another_unit(saved, outside):
    rows = outside[outside["t.start"] < 0.2]
    late = rows["t.stop"] > 0.2
    rows = rows.assign(
        **{"t.stop": rows["t.stop"].clip(upper=0.2)}, event=rows["event"] * ~late, status=rows["status"] * ~late
    )
    assert not unit_questions(saved, sw.load_cohort(rows, covariates=saved.variables))


def test_a_variable_in_another_unit_gets_a_question_and_no_score(fit, other):
    def with_albumin(cohort, factor=1):
        values = cohort.covariates.assign(x1=(38 + 4 * cohort.covariates["x1"]) * factor)
        return replace(cohort, covariates=values.rename(columns={"x1": ALBUMIN}))

    model = sw.fit_prespecified(with_albumin(fit.cohort), [ALBUMIN, "x2"], frailty=False).forecast
    assert not unit_questions(model, with_albumin(other))
    for factor in (0.1, 2.2):
        with pytest.raises(sw.InputError, match=r"'Albumin \(g/L\)' has a median of .* another unit\?"):
            sw.validate(with_albumin(other, factor), model)
    vouched = sw.validate(with_albumin(other, 0.1), model, times=[1], same_units=True)
    assert "far outside the model's range for 250 patients" in vouched.notes[0]


@pytest.mark.parametrize("kept", [250, 249, 235])
def test_a_saved_models_own_patients_validate_nothing(fit, saved, kept):
    own = sw.validate(fit.cohort.subset(np.arange(250) < kept), saved, times=[1])
    assert set(own.metrics["sample"]) == {"apparent"}
    assert not own.scored().scorecard.validations
    assert "validate nothing" in own.verdict().advice


def test_other_patients_of_the_same_population_are_not_taken_for_its_own(saved, simulated):
    assert not any(is_too_alike(saved, sw.load_cohort(simulated(seed=seed))) for seed in range(2, 22))


def test_a_fit_knows_its_patients_by_their_ids(fit):
    assert "overlaps" in sw.validate(fit.cohort.subset(np.arange(250) < 100), fit, times=[1]).validated_on


def test_a_fit_of_the_same_file_loaded_again_is_held_out(fit):
    assert sw.validate(replace(fit.cohort), fit, times=[1], outer_folds=2).sample == "held out"


def test_a_validation_erases_only_an_earlier_run_of_itself(fit, other):
    held_out = sw.validate(fit.cohort, fit, times=[1], outer_folds=2).scored()
    mistaken = sw.validate(retimed(other, 12, "years"), held_out, times=[1], same_units=True).scored()
    assert [own.sample for own in mistaken.scorecard.validations] == ["held out", "outside"]
    assert mistaken.scorecard.validations[0] == held_out.scorecard.validations[0]
    mended = sw.validate(other, sw.load_model(model_bytes(mistaken)), times=[1]).scored()
    assert len(mended.scorecard.validations) == 2
    assert mended.scorecard.grade_at(1) != mistaken.scorecard.grade_at(1) == "Do not rely on it"
    third = sw.validate(other.subset(np.arange(250) < 120), mended, times=[1]).scored()
    report = sw.analysis_report(fit, third.scorecard)
    assert all(name in report for name in ("1. Held out", "2. Outside cohort", "3. Outside cohort"))


def test_a_version_1_scorecard_opens_whole():
    card = sw.load_model(FIXTURES / "model_v1.json").scorecard
    assert (card.validated_on, card.verdict) == ("made-up figures, for testing the format", "A test of the format.")
    assert [metric[:9] for metric in card.metrics] == [("death", 365, 0.7, 0.6, 0.8, None, None, 0.15, 0.14)]
    assert (card.subsamples, card.selected) == (100, (("age", 0.9),))
