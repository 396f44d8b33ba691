import swjm_core as sw
from swjm_core.display.forecast import Scenario, make_forecast
from tests.reports.reading import Page


def test_it_gives_the_models_own_figures(sample_fit):
    patient = sample_fit.cohort.baseline.iloc[7].to_dict()
    page = Page(sw.patient_report(make_forecast(sample_fit.estimate, patient, horizon=365)))
    risks = sample_fit.predict(patient, 365).table().iloc[0]
    page.assert_self_contained()
    assert f"{100 * risks.readmission_risk:.0f} are readmitted and {100 * risks.death_risk:.0f} die" in page.text
    assert f"Age (years){patient['Age (years)']:g}" in page.text
    for words in ("not the effect of a treatment", "research tool", "not an official 30-day", "not been validated"):
        assert words in page.text
    assert {"Risk of readmission", "Risk of death", "Hazard ratio"} <= set(page.drawn)


def test_awkward_text_stays_literal_and_warnings_are_printed(awkward_frame):
    estimate = sw.fit_unpenalized(sw.load_cohort(awkward_frame), "jscm")
    scenario = Scenario("</svg><script>", {"<b>x</b> -> $y$": 5})
    page = Page(sw.patient_report(make_forecast(estimate, {"> 65": 0.5}, [scenario])))
    page.assert_self_contained()
    assert scenario.name in page.drawn
    assert "In “</svg><script>”, <b>x</b> -> $y$: 5 is outside the cohort's range" in page.text
    assert "averages over what is not known" in page.text
