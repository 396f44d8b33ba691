"""A hospital's tables on the Data page, without a browser."""

import pandas as pd
import pytest
from exports import END, at_discharges, random_export

import swjm_core as sw

EXPORT = random_export(2)
EXPORT["patients"] = EXPORT["patients"].assign(last_contact=END, death_date=["2022-12-01", None] * 30)


def find(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def upload(app, label, tables):
    files = [(f"{name}.csv", table.to_csv(index=False).encode(), "text/csv") for name, table in tables.items()]
    assert not find(app.file_uploader, label).set_value(files).run().exception


def shown(app):
    assert not app.exception and not app.error
    return app.session_state["workspace"].cohort


@pytest.fixture
def app(open_page):
    upload(app := open_page("data.py"), "files", EXPORT)
    return app


def test_the_controls_give_the_cohort_of_the_keywords_and_saved_settings_bring_them_back(app, open_page):
    find(app.text_input, "Index codes").set_value("I, J44").run()
    find(app.number_input, "Youngest").set_value(18).run()
    find(app.selectbox, "column's values").set_value("urgency").run()
    find(app.multiselect, "Values to keep").set_value(["Emergency"]).run()
    find(app.number_input, "Ignore results").set_value(200).run()
    find(app.text_input, "A code list").set_value("lungs")
    find(app.text_input, "Its codes").set_value("J")
    find(app.button, "Add").click().run()
    rules = {"index_codes": ["I", "J44"], "min_age": 18, "where": {"urgency": "Emergency"}}
    expected = at_discharges(sw.load_cohort(EXPORT, lookback=200, code_lists={"lungs": "J"}, **rules))
    pd.testing.assert_frame_equal(at_discharges(shown(app)), expected)

    settings = app.session_state["data-draft"].run().analysis.to_json().encode()
    upload(other := open_page("data.py"), "files", EXPORT)
    find(other.file_uploader, "saved settings").set_value(("analysis.json", settings, "text/plain")).run()
    pd.testing.assert_frame_equal(at_discharges(shown(other)), expected)
    assert find(other.text_input, "Index codes").value == "I, J44"


def test_a_rule_does_not_join_the_tables_again(app):
    linked = app.session_state["data-draft"].run().linked
    find(app.text_input, "Index codes").set_value("I50").run()
    assert app.session_state["data-draft"].run().linked is linked and shown(app).n_patients < 40


def test_a_table_can_be_left_out_replaced_and_put_in_the_wrong_part(app):
    find(app.selectbox, "Measurements").set_value(None).run()
    assert "sodium" not in shown(app).covariates and "Charlson score" in shown(app).covariates
    upload(app, "Add tables", {"labs": EXPORT["labs"].replace({"test": {"sodium": "natrium"}})})
    assert "natrium" in shown(app).covariates
    find(app.selectbox, "Codes").set_value("stays").run()
    assert not app.exception and "is the stays" in app.error[0].value
    find(app.selectbox, "Stays").set_value("stays").run()
    assert "Charlson score" not in shown(app).covariates


def test_a_rule_that_nobody_meets_can_be_taken_back(app):
    find(app.text_input, "Index codes").set_value("Q99").run()
    assert "No patient is left" in app.error[0].value
    find(app.text_input, "Index codes").set_value("").run()
    assert shown(app).n_patients == 60
