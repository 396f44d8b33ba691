"""The What if and Patient pages, without a browser."""

import html
import re
from datetime import date, timedelta
from pathlib import Path

import pytest

import swjm_core as sw
from swjm_core.display.wording import ratio_text
from swjm_core.evaluation.validation.verdict import Finding, Verdict
from swjm_core.prediction.saved import model_bytes
from swjm_core.prediction.scorecard import EVERY, FIRST, HELD_OUT, LATER, OUTSIDE, Grade, Metric, Validated
from swjm_core.server import startup

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "model_v1.json"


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


def enter(app, **fields):
    """Type in the fields whose labels hold those words, with underscores for spaces."""
    for words, typed in fields.items():
        next(field for field in app.text_input if words.replace("_", " ") in field.label).set_value(str(typed))
    return app.run()


def readmit(app, count):
    return named(app.number_input, "Readmissions so far").set_value(count).run()


def test_a_cohort_patients_risks_follow_each_change(open_page, sample_fit):
    app = open_page("patient.py", cohort=sample_fit.cohort, fits={sample_fit.settings: sample_fit})
    estimate, patient = sample_fit.forecast, sample_fit.cohort.baseline.iloc[7].to_dict()
    assert "No patient has the id “SYN000”" in text(enter(app, Patient_id="SYN000"))
    named(enter(app, Patient_id=sample_fit.cohort.ids[6]).button, "Next").click().run()
    assert (before := shown(app)) == predicted(estimate, patient)
    assert shown(enter(app, Age=110)) == predicted(estimate, patient | {"Age (years)": 110}) != before
    assert "outside the cohort's range" in text(app)
    named(app.button_group, "NYHA").set_value("?").run()
    assert "Not known: NYHA class. The forecast averages" in text(app)
    named(app.button, "Undo").click().run()
    assert shown(app) == before
    named(app.button_group, "Estimate").set_value("confirmed").run()
    assert shown(app) == predicted(sample_fit.confirmed, patient)


@pytest.mark.parametrize("model", ["jfm", "jscm"])
def test_each_discharge_of_a_patient_brings_its_values_and_history(open_page, model):
    rows = sw.generate_data(n=200, p=10, model=model, seed=3).data
    fit = sw.fit_prespecified(sw.load_cohort(rows), ["x1", "x2"], model=model)
    who = rows.groupby("id")["event"].sum().idxmax()
    own = rows[rows["id"] == who]
    first, second = own.loc[own["event"] == 1, "t.stop"].iloc[:2]
    app = open_page("patient.py", cohort=fit.cohort, settings=fit.settings, fits={fit.settings: fit})
    enter(app, Patient_id=who)
    assert len(named(app.selectbox, "Discharge").options) == own["event"].sum() + 1
    named(app.selectbox, "Discharge").set_value(2).run()
    values = own.loc[own["t.start"] == second, ["x1", "x2"]].iloc[0].to_dict()
    history, time = sw.History(second, 2, None, 0, second - first), named(app.button_group, "Look ahead").value
    assert shown(app) == predicted(fit.forecast, values, time, history)
    total = fit.predict(values, time, history).ratios["death"].iloc[0]
    assert f"Total hazard ratio **{ratio_text(total)}**" in text(app)


def test_scenarios_follow_the_baseline_and_go_with_the_patient(clinic, sample_fit):
    app = clinic("what_if.py")
    assert "No value is known" in text(app)
    for _ in range(3):
        named(app.button, "Add a scenario").click().run()
    assert not any(button.label == "Add a scenario" for button in app.button)
    app.multiselect[1].select("NYHA class").run()
    named(app.button_group, "NYHA", 1).set_value("IV")
    named(app.text_input, "Age").set_value("85")
    named(app.button, "Remove").click().run()
    readmitted, die = predicted(sample_fit.estimate, {"Age (years)": 85, "NYHA class": "IV"})
    assert re.search(rf"Scenario 2 NYHA class: IV {readmitted}% [\d.]+ more in 100 [^%]* {die}%", text(app))
    assert "Scenario 1" not in text(app)
    named(app.button, "New patient").click().run()
    assert not app.multiselect
    assert "No value is known" in text(app)


def test_a_doubtful_value_gets_a_question_beside_its_field_and_no_forecast(clinic, sample_fit):
    app = enter(clinic("what_if.py"), Age=85, Potassium="4,8", Albumin=3.5)
    assert "Albumin (g/L) is 3.5, far outside" in app.columns[0].markdown[-1].value
    assert "Of 100 patients" not in text(app)
    assert "No forecast to print" in text(named(app.button, "Report to print").click().run())
    values = {"Age (years)": 85, "Potassium (mmol/L)": 4.8, "Albumin (g/L)": 35}
    assert shown(enter(app, Albumin=35)) == predicted(sample_fit.forecast, values)


def test_a_history_keeps_the_horizon_and_a_wrong_one_loses_nothing(clinic, sample_fit):
    app, values = enter(clinic("what_if.py"), Age=85), {"Age (years)": 85}
    named(app.button_group, "Look ahead").set_value(730.0).run()
    assert shown(enter(app, at_home_now=20)) == predicted(sample_fit.forecast, values, 730, sw.History(20))
    assert "in the next year" in text(enter(app, at_home_now=900))
    assert "How long ago was the first discharge?" in text(readmit(app, 2))
    assert "must fit within the time since the first discharge" in text(enter(app, since_the_first=180))
    assert "Not known: the time at home before the last readmission" in text(enter(app, at_home_now=3))
    history = sw.History(180, 2, since_discharge=3, previous_gap=40)
    assert shown(enter(app, before_the_last=40)) == predicted(sample_fit.forecast, values, 730, history)
    assert "At home for 3 days, after 2 readmissions in the 180 days since the first discharge." in text(app)


def test_dates_give_the_same_forecast_as_times(clinic, sample_fit):
    app = readmit(clinic("what_if.py"), 2)
    named(app.button_group, "Give the history").set_value("dates").run()
    for label, ago in {"First discharge": 180, "Discharge before": 50, "Last readmission": 10}.items():
        named(app.date_input, label).set_value(date.today() - timedelta(ago))
    assert shown(app.run()) == predicted(sample_fit.forecast, {}, 365, sw.History(180, 2, None, 0, 40))


def test_a_model_of_format_1_asks_to_be_refitted_only_after_a_readmission(open_page):
    app = upload(open_page("what_if.py"), FORMAT_1.read_bytes())
    assert "Of 100 patients" in text(app)
    assert "needs refitting" in text(readmit(app, 1))
    assert "Of 100 patients" not in text(app)


def test_an_uploaded_model_brings_its_scorecard_and_a_damaged_one_changes_nothing(open_page, sample_fit, sample_model):
    app = upload(open_page("what_if.py"), sample_model.read_bytes())
    assert "has not been validated" in text(app)
    before = shown(enter(app, Age=85))
    upload(app, sample_model.read_bytes()[:-9])
    assert "cut short" in text(app)
    assert shown(app) == before
    metric = Metric("death", 365, 0.71, 0.66, 0.76, 0.1, 0.12, 0.16, 0.15)
    upload(
        app, model_bytes(sample_fit.estimate.scored(validations=(Validated("held out", "folds", metrics=(metric,)),)))
    )
    assert "AUC 0.71 (0.66 to 0.76). Predicted 15%, happened 16%." in text(app)
    assert "has not been validated" not in text(app)
    assert named(app.text_input, "Age").value == ""


def test_a_failed_validation_is_said_at_the_top(open_page, sample_fit):
    findings = [
        Finding("Readmission", Grade.GOOD, "It ranks well."),
        Finding("Death", Grade.POOR, "Its risks are too low."),
    ]
    model = sample_fit.estimate.scored(
        validations=(Validated("held out", "folds", str(Verdict(findings, "")), Grade.POOR),)
    )
    app = upload(open_page("what_if.py"), model_bytes(model))
    assert ":red-badge[Worst verdict at any horizon: do not rely on it" in app.main.caption[0].value
    assert "Death: do not rely on it." in text(app)


def test_each_horizon_and_kind_of_discharge_has_its_own_verdict_from_each_validation(open_page, sample_fit):
    def death(time, discharges, grade):
        return Metric("death", time, 0.7, 0.6, 0.8, 0.1, 0.12, 0.16, 0.15, discharges=discharges, grade=grade)

    held_out = death(30, FIRST, Grade.POOR), death(365, FIRST, Grade.GOOD), death(365, LATER, Grade.UNKNOWN)
    validations = (
        Validated(HELD_OUT, "folds", metrics=held_out, start=EVERY),
        Validated(OUTSIDE, "another ward", metrics=(death(365, FIRST, Grade.LIMITED),)),
    )
    app = upload(open_page("what_if.py"), model_bytes(sample_fit.forecast.scored(validations=validations)))
    assert "Held out: Holds up Outside cohort: Use with caution" in text(app)
    named(app.button_group, "Look ahead").set_value(30.0).run()
    assert "Held out: Do not rely on it Outside cohort: Not checked for this time" in text(app)
    assert "Holds up" not in text(app)
    named(app.button_group, "Look ahead").set_value(365.0).run()
    enter(readmit(app, 1), since_the_first=60)
    assert "Held out: Cannot be judged Outside cohort: Not checked after a readmission" in text(app)
    assert "Holds up" not in text(app)
