"""From data to a patient's curves, as a visitor goes."""

import pytest


@pytest.mark.parametrize(
    ("model", "ratio", "never"),
    [("Joint frailty", "hazard ratio", "acceleration"), ("scale-change", "time-acceleration factor", "hazard ratio")],
)
def test_from_a_sample_to_a_patient(dashboard, model, ratio, never):
    dashboard.load_sample().fit(model).assert_charts_drew(3)
    for button, charts in (("See the variables", 2), ("See a patient", 4)):
        dashboard.press(button).assert_charts_drew(charts)
        assert ratio in dashboard.text
        assert never not in dashboard.text.lower()

    death_risk = dashboard.main.locator(".wi-count span").nth(1)
    before = death_risk.inner_text()
    dashboard.type("Age", "90")
    after = death_risk.inner_text()
    assert int(after) > int(before)
    dashboard.go("Model").go("Patient")
    age = dashboard.field("Age")
    assert (age.input_value(), death_risk.inner_text()) == ("90", after)


def test_the_path_grows_live_and_can_be_cancelled(dashboard):
    dashboard.load_sample().go("Model").choose("Advanced")
    dashboard.type("Step size", "0.00001").type("Most steps", "1000000")  # a fit that takes minutes
    dashboard.main.get_by_role("button", name="Fit the model").click()
    dashboard.main.get_by_role("button", name="Cancel").wait_for()
    dashboard.assert_charts_drew(2)
    assert "Cancelled" in dashboard.press("Cancel").text
    assert "Fit the model first" in dashboard.go("Variables").text


def test_users_text_stays_text_and_with_its_owner(visit, tmp_path, awkward_frame, awkward_names):
    awkward_frame.to_csv(tmp_path / "cohort.csv", index=False)
    dashboard = visit().upload(tmp_path / "cohort.csv").fit()
    dashboard.assert_charts_drew(3)
    dashboard.go("Variables").assert_charts_drew(2)
    with dashboard.page.expect_download() as download:
        dashboard.press("Variables (CSV)")
    assert "'=1+1" in download.value.path().read_text(encoding="utf-8-sig")
    table = dashboard.choose("All the ratios").main.get_by_test_id("stDataFrame").first
    table.hover()
    assert table.get_by_role("button", name="Search").is_visible()
    assert not table.get_by_role("button", name="Download").is_visible()
    dashboard.choose("Baselines").assert_charts_drew(3)
    prose, forest = dashboard.written("stMarkdownContainer"), dashboard.written("stVegaLiteChart")
    dashboard.go("Patient").assert_charts_drew(4)
    for name in awkward_names:
        assert name in prose
        assert name in forest
        assert name in dashboard.written("stWidgetLabel")

    assert "Load a cohort first" in visit("patient").text
