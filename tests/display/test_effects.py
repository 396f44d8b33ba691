import io
import json
import zipfile

import numpy as np
import pytest

import swjm_core as sw
from swjm_core.display.effects import effects, round_step
from swjm_core.display.horizons import horizons, usual_horizon
from swjm_core.display.results import result_record, result_tables
from swjm_core.display.wording import percent_text, ratio_text
from swjm_core.tables.export import to_xlsx


@pytest.mark.parametrize("per", ["round", "sd", "unit"])
def test_a_ratio_is_that_between_two_patients_one_step_apart(sample_fit, per):
    row = effects(sample_fit, per).loc["Age (years)"]
    pair = sample_fit.cohort.baseline.iloc[[0, 0]].assign(**{"Age (years)": [60, 60 + row["step"]]})
    younger, older = sample_fit.confirmed.predict(pair.reset_index(drop=True), [30]).ratios["death"]
    assert row["death_ratio"] == pytest.approx(older / younger)
    assert row["death_low"] < row["death_ratio"] < row["death_high"]


def test_tiny_units_give_the_same_ratios(awkward_frame):
    frames = awkward_frame, awkward_frame.assign(**{"age.group": awkward_frame["age.group"] * 1e-6})
    usual, tiny = (effects(sw.cv_stagewise(sw.load_cohort(frame))).loc["age.group"] for frame in frames)
    assert tiny["readmission_high"] == pytest.approx(usual["readmission_high"])


def test_each_kind_of_variable_has_its_own_contrast(sample_fit):
    contrasts = effects(sample_fit)["contrast"]
    assert contrasts[["Age (years)", "COPD", "NYHA class=IV"]].tolist() == ["per 10", "yes vs no", "IV vs II"]


@pytest.mark.parametrize(("size", "step"), [(11.3, 10), (0.43, 0.5), (2600, 2000), (0.0009, 0.001)])
def test_round_steps(size, step):
    assert round_step(size) == pytest.approx(step)


@pytest.mark.parametrize("unit", ["days", "weeks", "months", "years", "hours", None])
def test_horizons_never_pass_follow_up(unit):
    for follow_up in np.geomspace(0.01, 1e5, 200):
        options = horizons(follow_up, unit)
        assert 0 < min(options) < max(options) <= follow_up
        assert usual_horizon(options) in options


def test_a_year_is_the_usual_horizon():
    assert [usual_horizon(horizons(1500, unit)) for unit in ("days", "months")] == [365, 12]


def test_rounding_never_claims_certainty():
    risks = [0, 0.0234, 0.0999, 0.456, 0.996, np.nan]
    assert [percent_text(risk) for risk in risks] == ["under 0.1%", "2.3%", "10%", "46%", "over 99%", "n/a"]
    assert ratio_text(1.254, 0.004, 2) == "1.25 (0.004 to 2.00)"


def test_results_hold_no_patient_ids(sample_fit):
    with zipfile.ZipFile(io.BytesIO(to_xlsx(result_tables(sample_fit)))) as workbook:
        texts = [workbook.read("xl/sharedStrings.xml").decode(), json.dumps(result_record(sample_fit), allow_nan=False)]
    for text in texts:
        assert "NYHA class" in text
        assert "SYN0" not in text
