import pandas as pd
import pytest

import swjm_core as sw


def downloaded(dashboard, label):
    with dashboard.page.expect_download() as download:
        dashboard.press(label)
    return pd.read_csv(download.value.path())


def test_parametric_survival_of_the_sample(dashboard):
    dashboard.load_sample().go("Parametric").assert_charts_drew(2)
    assert "No: the hazard falls with time" in dashboard.text
    dashboard.choose("First readmission").choose("Log-normal").assert_charts_drew(2)
    assert "Fitted (Log-normal)" in dashboard.written("stVegaLiteChart")
    fit = sw.fit_aft(sw.load_sample("heart_failure"), event="readmission", distribution="lognormal")
    assert list(downloaded(dashboard, "Parameters")["estimate"]) == pytest.approx(list(fit.estimate))


def test_fine_gray_beside_the_joint_model_with_awkward_names(dashboard, awkward_frame, awkward_names, tmp_path):
    awkward_frame.to_csv(file := tmp_path / "cohort.csv", index=False)
    dashboard.upload(file).fit().go("Fine-Gray").press("Compare accuracy").assert_charts_drew(6)
    assert "Joint model only" in dashboard.text
    assert all(name in dashboard.written("stVegaLiteChart") for name in awkward_names[:2])
    assert list(downloaded(dashboard, "Ratios")["coef"]) == pytest.approx(
        list(sw.cv_fine_gray(sw.load_cohort(file)).coef)
    )
    scores = downloaded(dashboard, "Accuracy")
    assert (scores.groupby("model")["auc"].mean() > 0.6).to_dict() == {"Fine-Gray": True, "Joint model": True}
