"""The Data page, without a browser."""

from datetime import date

import pytest
from extracts import CASES, FOLDER, OUT, people, saved, stays, with_other_rows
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
    uploader, file = find(app.file_uploader, label), (name, contents, "text/plain")
    uploader.set_value([file] if uploader.accept_multiple_files else file).run()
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
    settings = (FIXTURES / "analysis_v1.json").read_bytes()
    upload(app, INTERVALS)
    upload(app, settings.replace(b"sodium", b"urea"), "saved settings", "analysis.json")
    assert "urea" in find(app.expander, "analysis settings").warning[0].value and counts(app)[3] == "4"
    upload(app, settings, "saved settings", "analysis.json")
    analysis = sw.load_analysis(settings)
    assert space(app).settings == analysis.settings
    assert encoding_of(space(app).cohort) == encoding_of(analysis.cohort(INTERVALS))
    assert app.code[0].value.strip() == analysis.to_python("cohort.csv").strip()


def test_a_cohort_from_another_page_replaces_the_file(app):
    upload(app, INTERVALS)
    space(app).cohort = sw.load_cohort(sw.generate_data(n=40).data)
    assert counts(app.run())[0] == "40"


def extract(app, main, patients, study_end=date(2023, 12, 31)):
    upload(app, main)
    upload(app, patients, "Patient table", "patients.csv")
    find(app.date_input, "Study end").set_value(study_end).run()


@pytest.mark.parametrize("name", CASES)
def test_each_case_gives_its_counts_or_its_refusal(name, app):
    case = CASES[name]
    main, _, patients, *end = case["flags"]
    extract(
        app, (FOLDER / main).read_bytes(), (FOLDER / patients).read_bytes(), date.fromisoformat(end[1]) if end else None
    )
    if case["counts"]:
        assert counts(app)[:3] == [*map(str, case["counts"])]
    else:
        assert not counts(app) and case["or_refusal_naming"][0] in app.error[0].value


def with_a_bad_row():
    table = stays()
    table.loc[0, OUT] = "2021-01-01"
    return saved(table)


def test_one_click_leaves_out_the_patients_with_bad_rows_and_another_asks_again(app):
    extract(app, with_a_bad_row(), saved(people()))
    find(app.button, "Leave out 1 patient").click().run()
    assert space(app).cohort.flow.excluded == (("a row has a problem", 1),)
    assert "bad_rows='exclude'" in app.code[0].value
    find(app.button, "Ask again").click().run()
    assert "row 2" in app.error[0].value


def test_a_mended_file_keeps_its_choices_and_another_file_does_not(app):
    extract(app, with_a_bad_row(), saved(people()))
    upload(app, saved(stays()), "mended", "stays 2.csv")
    assert counts(app)[:3] == ["60", "89", "19"]
    upload(app, saved(stays().replace("^P", "Q", regex=True)), "mended")
    assert "follow-up ends" in app.info[0].value


def test_removing_the_patient_table_takes_its_columns_with_it(app):
    extract(app, saved(stays()), saved(people().rename(columns={"Date of death": "RIP"})))
    find(app.selectbox, "Date of death").select("RIP").run()
    assert counts(app)[2] == "19"
    find(app.button, "Remove the patient table").click().run()
    assert not app.error and "holds no deaths" in app.warning[0].value
    find(app.button, "Go on without deaths").click().run()
    assert counts(app)[2] == "0" and "no deaths outside hospital" in app.warning[0].value


def test_a_wild_value_is_asked_about(app):
    table = stays()
    table.loc[0, "Sodium"] = 1310
    extract(app, saved(table), saved(people()))
    assert space(app).cohort is None and "1310" in app.warning[0].value
    find(app.button, "as missing").click().run()
    assert space(app).cohort.covariates["Sodium"].max() < 200


def test_planned_stays_in_code_are_asked_about(app):
    extract(app, saved(with_other_rows("Admission method", 21, 11)), saved(people()))
    find(app.multiselect, "mean planned").select("11").run()
    assert counts(app)[1] == "89"
    find(app.selectbox, "Planned stay").set_value(None).run()
    assert int(counts(app)[1]) > 89


def test_the_covariate_table_counts_empty_stays_and_offers_no_dates(app):
    table = stays().assign(Reviewed="2020-01-01")
    table["Sodium"] = table["Sodium"].mask(table["Patient ID"].duplicated())
    extract(app, saved(table), saved(people()))
    shown = find(app.expander, "Covariates").dataframe[0].value.set_index("Column")
    assert shown["Empty"]["Sodium"] == pytest.approx(100 * 89 / 149, abs=3) and "Reviewed" not in shown.index
