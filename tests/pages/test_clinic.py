"""The What if, Patient and Many patients pages, without a browser."""

import html
import re

import pytest

import swjm_core as sw
from swjm_core.evaluation.validation.verdict import Finding, Verdict
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.scorecard import Grade, Metric, Validated
from swjm_core.server import startup


@pytest.fixture
def clinic(open_page, sample_model):
    startup.serve_model(str(sample_model))
    yield open_page
    startup.serve_model(None)


def named(widgets, label, nth=0):
    return [widget for widget in widgets if widget.label.replace("\\", "").startswith(label)][nth]


def text(app):
    parts = [html.unescape(re.sub("<.*?>", " ", element.proto.body)) for element in app.get("html")]
    parts += [
        element.value for kind in ("warning", "error", "info", "caption", "markdown") for element in app.get(kind)
    ]
    assert not app.exception
    return " ".join(" ".join(parts).replace("\\", "").split())


def shown(app):
    return [int(n) for n in re.search(r"(\d+) are readmitted(?: again)? and (\d+) die", text(app)).groups()]


def predicted(estimate, values, time=365, history=None):
    risks = estimate.predict(dict.fromkeys(estimate.variables) | values, [time], history)
    return [round(100 * risk.iloc[0, 0]) for risk in (risks.readmission_risk, risks.death_risk)]


def upload(app, content, name="model.json", nth=0):
    return app.file_uploader[nth].set_value((name, content, "text/plain")).run()


def test_a_cohort_patients_risks_follow_each_change(open_page, sample_fit):
    app = open_page("patient.py", cohort=sample_fit.cohort, fits={sample_fit.settings: sample_fit})
    estimate, patient = sample_fit.estimate, sample_fit.cohort.baseline.iloc[7].to_dict()
    named(app.selectbox, "Patient").set_value(7).run()
    assert (before := shown(app)) == predicted(estimate, patient)
    named(app.number_input, "Age").set_value(110).run()
    assert shown(app) == predicted(estimate, patient | {"Age (years)": 110}) != before
    assert "outside the cohort's range" in text(app)
    named(app.selectbox, "NYHA").set_value(None).run()
    assert "stands in for: NYHA class" in text(app)
    named(app.button, "Undo").click().run()
    assert shown(app) == before


def test_scenarios_follow_the_baseline_and_go_with_the_patient(clinic, sample_fit):
    app = clinic("what_if.py")
    assert "No value is known" in text(app)
    for _ in range(3):
        named(app.button, "Add a scenario").click().run()
    assert not any(button.label == "Add a scenario" for button in app.button)
    app.multiselect[1].select("NYHA class").run()
    named(app.selectbox, "NYHA", 1).set_value("IV")
    named(app.number_input, "Age").set_value(85)
    named(app.button, "Remove").click().run()
    readmitted, die = predicted(sample_fit.estimate, {"Age (years)": 85, "NYHA class": "IV"})
    assert re.search(rf"Scenario 2 NYHA class: IV {readmitted}% [\d.]+ more in 100 [^%]* {die}%", text(app))
    assert "Scenario 1" not in text(app)
    named(app.button, "New patient").click().run()
    assert not app.multiselect
    assert "No value is known" in text(app)


def test_a_history_updates_the_forecast_and_a_wrong_one_loses_nothing(clinic, sample_fit):
    app = clinic("what_if.py")
    named(app.number_input, "Age").set_value(85)
    app.toggle[0].set_value(True).run()
    named(app.number_input, "Readmissions in").set_value(2).run()
    assert "Give the time since the first discharge" in text(app)
    named(app.number_input, "Days since").set_value(5000).run()
    assert "Too few of the cohort's patients were followed" in text(app)
    named(app.number_input, "Days since").set_value(180).run()
    assert shown(app) == predicted(sample_fit.estimate, {"Age (years)": 85}, 365, sw.History(180, 2))
    assert "Alive at day 180, after 2 readmissions" in text(app)


def test_an_uploaded_model_brings_its_scorecard_and_a_damaged_one_changes_nothing(open_page, sample_fit, sample_model):
    app = upload(open_page("what_if.py"), sample_model.read_bytes())
    assert "has not been validated" in text(app)
    named(app.number_input, "Age").set_value(85).run()
    before = shown(app)
    upload(app, sample_model.read_bytes()[:-9])
    assert "cut short" in text(app)
    assert shown(app) == before
    metric = Metric("death", 365, 0.71, 0.66, 0.76, 0.1, 0.12, 0.16, 0.15)
    upload(
        app, model_bytes(sample_fit.estimate.scored(validations=(Validated("held out", "folds", metrics=(metric,)),)))
    )
    assert "Death, 1 year 0.71 (0.66 to 0.76) 15% 16%" in text(app)
    assert "has not been validated" not in text(app)
    assert named(app.number_input, "Age").value is None


def test_a_failed_validation_is_said_at_the_top(open_page, sample_fit):
    findings = [
        Finding("Readmission", Grade.GOOD, "It ranks well."),
        Finding("Death", Grade.POOR, "Its risks are too low."),
    ]
    model = sample_fit.estimate.scored(
        validations=(Validated("held out", "folds", str(Verdict(findings, "")), Grade.POOR),)
    )
    app = upload(open_page("what_if.py"), model_bytes(model))
    assert ":red-badge[Do not rely on it" in app.main.caption[0].value
    assert "- Death: do not rely on it." in text(app)


def test_a_list_is_ranked_by_the_chosen_risk(clinic, sample_fit):
    patients = sample_fit.cohort.baseline.iloc[:40]
    app = upload(clinic("many_patients.py"), patients.rename_axis("id").to_csv().encode(), "ward.csv", 1)
    named(app.button_group, "Rank by").set_value("death").run()
    risks = sample_fit.predict(patients, [365]).death_risk[365].sort_values(ascending=False)
    assert list(app.dataframe[0].value["patient"]) == list(risks.index)
    assert list(app.dataframe[0].value["death_risk"]) == pytest.approx(list(100 * risks))
    upload(app, b"id,age\n1,50\n", "wrong.csv", 1)
    assert "lacks columns" in text(app)
