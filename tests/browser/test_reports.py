"""The reports on paper. The analysis report's download is in test_sharing.py."""

import re

import pytest

import swjm_core as sw
from swjm_core.display.forecast import Scenario, make_forecast


def forecasts(fit):
    patients = fit.cohort.baseline.iloc[:4].to_dict("records")
    usual = [Scenario(f"Ten years older, number {n}", {"Age (years)": 80 + n, "COPD": 1}) for n in range(3)]
    wordy = [Scenario(f"A long name for scenario {n} " * 2, patients[n] | {"Age (years)": 120}) for n in (1, 2, 3)]
    return {
        "alone": make_forecast(fit.estimate, patients[0]),
        "unknown": make_forecast(fit.penalized, {"Age (years)": 119}),
        "three scenarios": make_forecast(fit.estimate, patients[0], usual),
        "wordy": make_forecast(fit.estimate, {"Age (years)": 119}, wordy, sw.History(180, 2)),
    }


@pytest.fixture
def offline(browser):
    """A page without scripts, and whatever it asks the network for."""
    context, asked = browser.new_context(offline=True, java_script_enabled=False), []
    context.on("request", lambda request: asked.append(request.url))
    yield context.new_page()
    context.close()
    assert not [url for url in asked if not url.startswith("data:")]


def test_the_patient_report_fits_one_sheet(offline, sample_fit):
    for name, forecast in forecasts(sample_fit).items():
        offline.set_content(sw.patient_report(forecast))
        assert offline.get_by_role("img", name="of 100 figures").first.evaluate("image => image.naturalWidth")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", offline.pdf(format=paper))) == 1, (name, paper)
