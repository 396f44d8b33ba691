"""The Ward list page, without a browser."""

from datetime import date

import pytest

from swjm_core.cohort.samples import SAMPLES
from swjm_core.prediction.scorecard import EVERY, HELD_OUT, LATER, Grade, Metric, Validated
from swjm_core.server import startup
from tests.pages.test_clinic import named, text


@pytest.fixture
def ward_list(open_page):
    def ward_list(model):
        startup.serve_model(str(model))
        return open_page("ward_list.py")

    yield ward_list
    startup.serve_model(None)


@pytest.fixture
def patients(sample_fit):
    return sample_fit.cohort.baseline.iloc[:40].astype(object).rename_axis("id").reset_index()


def give(app, content, name="ward.csv"):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    app.file_uploader[1].set_value([(name, content, "text/plain")])
    return settled(app)


def settled(app):
    app.run()
    if job := app.session_state["workspace"].jobs.get("ward-list"):
        job.wait()
        app.run()
    assert not app.exception
    return app


def test_a_list_is_ranked_by_the_chosen_risk_and_cut_where_the_calls_end(ward_list, sample_model, sample_fit, patients):
    app = give(ward_list(sample_model), patients)
    named(app.button_group, "Rank by").set_value("death")
    named(app.number_input, "We can phone").set_value(5).run()
    risks = sample_fit.predict(patients.set_index("id"), [30]).death_risk[30].sort_values(ascending=False)
    assert list(app.dataframe[0].value["patient"]) == list(risks.index)
    assert list(app.dataframe[0].value["death_risk"]) == pytest.approx(list(100 * risks))
    assert list(app.table[0].value["Patient"]) == [f"**{name}**" for name in risks.index[:5]]
    assert "not been validated, so nobody knows how many deaths" in text(app)


def test_what_is_mapped_and_carried_is_remembered_for_the_next_list(ward_list, sample_model, patients):
    app = give(ward_list(sample_model), patients)
    clean = app.dataframe[0].value
    odd = patients.rename(columns={"Systolic pressure (mmHg)": "SBP", "id": "Tag"}).assign(Team="Blue")
    odd["NYHA class"] = odd["NYHA class"].replace("IV", "severe")
    assert "could not read 'severe'" in text(give(app, odd)).replace("\u2060", "")
    named(app.selectbox, "Systolic").set_value("SBP")
    named(app.selectbox, "“severe”").set_value("IV")
    named(app.selectbox, "Column with the patient id").set_value("Tag")
    named(app.multiselect, "Also show").set_value(["Team"])
    assert settled(app).dataframe[0].value.drop(columns="Team").equals(clean)

    app.switch_page("what_if.py").run().switch_page("ward_list.py").run()
    assert give(app, patients).dataframe[0].value.equals(clean)  # a list without those columns
    assert give(app, odd).dataframe[0].value.drop(columns="Team").equals(clean)


def test_a_doubtful_value_can_be_corrected_on_the_page(ward_list, sample_model, patients):
    app = give(ward_list(sample_model), patients)
    clean, albumin = app.dataframe[0].value, patients.loc[3, "Albumin (g/L)"]
    patients.loc[3, "Albumin (g/L)"] = 0.5
    assert "another unit?" in give(app, patients).table[0].value["Check"][0]
    assert named(app.number_input, "“0.5”").set_value(albumin).run().dataframe[0].value.equals(clean)


def test_a_list_with_no_known_column_can_still_be_mapped(ward_list, sample_model):
    app = give(ward_list(sample_model), b"id,Alter\nP1,50\nP2,90\n")
    assert "none of the model's variables" in text(app)
    named(app.selectbox, "Age").set_value("Alter").run()
    assert list(app.dataframe[0].value["patient"]) == ["P2", "P1"]


def test_an_export_follows_its_dates_and_a_wrong_date_can_be_corrected(ward_list, hospital_model):
    app = give(ward_list(hospital_model), SAMPLES["four_hospitals"].path.read_bytes(), "export.zip")
    assert "As of 2024-12-31" in text(app)
    named(app.date_input, "Went home from").set_value(date(2025, 3, 1))
    assert "starts after it ends" in text(settled(app))
    named(app.date_input, "Went home from").set_value(date(2024, 12, 30))
    assert "went home from 2024-12-30 to 2024-12-31" in text(settled(app))
    ranked, outside = (len(table.value) for table in app.dataframe[:2])
    named(app.toggle, "Rank patients outside").set_value(True).run()
    assert len(app.dataframe[0].value) > ranked
    assert sum(len(table.value) for table in app.dataframe[:2]) == ranked + outside
    named(app.button, "Remove the list").click().run()
    assert not app.dataframe
    assert "ward-list" not in app.session_state["workspace"].results


def test_the_list_has_its_own_verdict_and_a_worse_one_says_what_it_is_about(ward_list, sample_fit, patients, tmp_path):
    good = Metric("readmission", 30, *[None] * 7, grade=Grade.GOOD)
    poor = good._replace(outcome="death", discharges=LATER, grade=Grade.POOR)
    validated = Validated(HELD_OUT, "folds", metrics=(good, poor), start=EVERY)
    sample_fit.estimate.scored(validations=(validated,)).save(model := tmp_path / "model.json")
    shown = text(give(ward_list(model), patients))
    assert "do not rely on it for death after a readmission" in shown
    assert "risk of readmission within 30 days: :green-badge[Held out: holds up]" in shown
