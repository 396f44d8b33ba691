import json

import numpy as np
import pandas as pd
import pytest
from clustered import after_discharge
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.models.follow_up import CumulativeHazard
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.smoothing import smooth_curve


def numbers_in(content):
    if isinstance(content, dict | list):
        return [
            number
            for part in (content.values() if isinstance(content, dict) else content)
            for number in numbers_in(part)
        ]
    return [content] if isinstance(content, float) else []


@pytest.fixture(scope="module")
def cohort():
    rows = after_discharge(401, seed=4).iloc[:, :10]
    rows["age"] = rows["age"].where(rows["id"] != 7, 107)
    rows["ward"] = rows["ward"].where(rows["id"] != 3, "Bishop's suite").where(rows["id"] != 5, "Prison wing")
    return rows


@pytest.mark.parametrize("rare_level", [0, 10])
@pytest.mark.parametrize("kind", ["forecast", "confirmed"])
def test_a_saved_model_holds_no_patients_value_time_or_rare_level(cohort, kind, rare_level):
    loaded = sw.load_cohort(cohort, covariates=list(cohort.columns[5:]), rare_level=rare_level)
    text = model_bytes(getattr(sw.cv_stagewise(loaded, always=["ward", "age"]), kind)).decode()
    assert "Bishop" not in text and "Prison" not in text
    saved = np.unique(numbers_in(json.loads(text)))
    gaps = cohort["t.stop"] - cohort["t.start"]
    private = np.unique(
        [107, *cohort["t.stop"], *gaps, *cohort[["creatinine", "urea", "potassium"]].to_numpy().ravel()]
    )
    nearest = private[np.searchsorted(private[:-1], saved * (1 - 1e-11))]
    assert not np.isclose(saved, nearest, rtol=1e-11, atol=0).any()
    assert sw.load_model(text.encode()).encoding["age"].high < 107


def test_smoothing_keeps_a_hazard_at_whole_months():
    months, counts = np.arange(1.0, 25), np.arange(150, 30, -5)
    curve = CumulativeHazard(months, np.cumsum(counts / 2000), 24.0)
    assert_allclose(smooth_curve(curve, np.repeat(months, counts), 24.0).at(months), curve.values, rtol=0.01)


def test_a_curve_with_hardly_any_events_keeps_its_reach():
    curve = CumulativeHazard(np.array([30.0]), np.array([0.01]), 987.0)
    smooth = smooth_curve(curve, curve.times, 1000.0)
    assert (smooth.end, smooth.values[-1]) == (980, 0.01)


def test_a_smoothed_estimate_answers_nearly_as_it_did(ward_fit):
    patients = pd.DataFrame(ward_fit.cohort.baseline[:20])
    before, after = (
        own.intervals(patients, [90, 365])
        for own in (ward_fit.confirmed, sw.load_model(model_bytes(ward_fit.confirmed)))
    )
    assert_allclose(after[["estimate", "low", "high"]], before[["estimate", "low", "high"]], rtol=0.06)
