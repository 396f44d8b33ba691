"""The Data page, without a browser."""

import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.terms.encoding import encoding_of

INTERVALS = (FIXTURES / "intervals.csv").read_bytes()
EVENTS = b"id,time,status,x\nA,3,2,1\nA,9,1,1\nB,5,0,2\nC,2,2,4\nC,4,2,4\nC,8,0,4"


@pytest.fixture
def app(open_page):
    return open_page("data.py")


def find(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def upload(app, contents, label="file", name="cohort.csv"):
    find(app.file_uploader, label).set_value((name, contents, "text/plain")).run()
    assert not app.exception


def counts(app):
    assert not app.exception
    return [metric.value for metric in app.metric[:4]]


def space(app):
    return app.session_state["workspace"]


def test_a_file_in_the_convention_needs_no_click_and_survives_a_change_of_page(app):
    upload(app, INTERVALS)
    cohort = space(app).cohort
    assert counts(app) == ["300", "292", "81", "4"]
    app.switch_page("model.py").run().switch_page("data.py").run()
    assert counts(app) == ["300", "292", "81", "4"] and space(app).cohort is cohort


def test_a_guessed_unit_is_shown_and_can_be_changed(app):
    upload(app, INTERVALS)
    assert find(app.selectbox, "Time is in").value == space(app).cohort.time_unit == "days"
    assert any("looks like days" in caption.value for caption in app.caption)
    find(app.selectbox, "Time is in").select("weeks").run()
    assert space(app).cohort.time_unit == "weeks"


def test_codes_are_asked_for(app):
    upload(app, EVENTS)
    assert space(app).cohort is None and "never guessed" in app.info[0].value
    find(app.multiselect, "mean readmission").select("2").run()
    find(app.multiselect, "mean death").select("1").run()
    assert counts(app) == ["3", "3", "1", "1"] and space(app).cohort.time_unit is None


def test_the_order_of_dates_and_the_end_of_follow_up_are_asked_for(app):
    upload(app, b"id,admitted,discharged,x\nA,01/02/2021,03/02/2021,1\nA,01/03/2021,01/03/2021,2")
    find(app.radio, "Order of dates").set_value(True).run()
    assert "follow-up ends" in app.info[0].value
    find(app.number_input, "Days after").set_value(365).run()
    assert space(app).cohort.stop.tolist() == [26, 365]


def test_a_bad_file_names_its_rows_and_costs_no_work(app):
    upload(app, INTERVALS)
    cohort = space(app).cohort
    upload(app, b"id,t.start,t.stop,event,status\nK,30,12,0,0", name="bad.csv")
    assert "row 2" in app.error[0].value and space(app).cohort is cohort
    find(app.button, "Go back").click().run()
    assert counts(app)[0] == "300" and space(app).cohort is cohort


def test_saved_settings_restore_the_cohort_and_the_model(app):
    saved = (FIXTURES / "analysis_v1.json").read_bytes()
    upload(app, INTERVALS)
    upload(app, saved.replace(b"sodium", b"urea"), "saved settings", "analysis.json")
    assert "urea" in app.warning[-1].value and counts(app)[3] == "4"
    upload(app, saved, "saved settings", "analysis.json")
    analysis = sw.load_analysis(saved)
    assert space(app).settings == analysis.settings
    assert encoding_of(space(app).cohort) == encoding_of(analysis.cohort(INTERVALS))
    assert app.code[0].value.strip() == analysis.to_python("cohort.csv").strip()


def test_a_cohort_from_another_page_replaces_the_file(app):
    upload(app, INTERVALS)
    space(app).cohort = sw.load_cohort(sw.generate_data(n=40).data)
    assert counts(app.run())[0] == "40"
