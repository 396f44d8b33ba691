"""From a hospital's tables to a named call list with no code, and the same list from the command line."""

import io

import pandas as pd

import swjm_core as sw
from swjm_core.cli import main
from swjm_core.prediction.scorecard import EVERY
from tests.browser.driver import Dashboard
from tests.conftest import serving


def downloaded(dashboard, button, file):
    with dashboard.page.expect_download() as download:
        dashboard.press(button)
    download.value.save_as(file)
    return file


def test_the_hospital_sample_becomes_a_validated_call_list(dashboard, hospital_tables, tmp_path, capsysbinary):
    dashboard.press("Four hospitals").main.get_by_role("textbox", name="Index codes").fill("I50")
    dashboard.type("Youngest age", "18").fit().go("Validation").press("Validate the model")
    assert "LACE" in dashboard.text + dashboard.written("stDataFrame")
    model = downloaded(dashboard, "Model with this verdict", tmp_path / "model.json")
    estimate = sw.load_model(model)
    assert (estimate.recipe.index_codes, estimate.recipe.min_age) == (("I50",), 18)
    (metric,) = (
        own for own in estimate.scorecard.metrics if own[:2] == ("readmission", 30) and own.discharges == EVERY
    )
    (lace,) = metric.rivals
    assert (lace.name, lace.difference_low > 0) == ("LACE", True)

    dashboard.go("Ward list").press("Use the tables from the Data page")
    on_page = pd.read_csv(downloaded(dashboard, "Ranked list", tmp_path / "list.csv"))
    called = on_page[on_page["call"]]
    assert len(called) == 20
    assert all(name in dashboard.text for name in (*called["name"], *called["phone"], *called["bed"]))
    assert on_page["name"][20] not in dashboard.written("stTable")
    assert "would have caught" in dashboard.text

    tables = {"--patients": "patients", "--codes": "diagnoses", "--measurements": "lab_results"}
    flags = [word for flag, name in tables.items() for word in (flag, str(hospital_tables / f"{name}.csv"))]
    stays = str(hospital_tables / "stays.csv")
    assert main(["predict", str(model), stays, *flags, "--as-of", "2024-12-31", "--calls", "20", "--csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(capsysbinary.readouterr().out)), on_page)


def test_a_messy_list_keeps_everybody_and_its_file_holds_what_was_typed_last(browser, sample_model, tmp_path):
    (ward := tmp_path / "ward.csv").write_text(
        "Name,Hospital number,Bed,Age,NYHA,Smoking,Albumin (g/L),COPD\n"
        "<b>Abel</b>,TBC,01,pending,3,Ex-smoker,38,Yes\n"
        "Brown,TBC,02,>90,I,Unknown,3.1,No\n"
        "Clark,0031,03,71,II,Never,35,2\n"
        "Sum,0047,04,84,IV,Current,30,Yes\n"
    )
    with serving(tmp_path, "--model", str(sample_model)) as url:
        nurse = Dashboard(browser, url).open().go("Ward list").attach(ward)
        assert all(part in nurse.text for part in ("<b>Abel</b>", "Sum · 0047", "another unit?", "Smoking 'Ex-smoker'"))
        nurse.choose("Columns and values").pick("“Ex-smoker” in Smoking", "Former").go("What if").go("Ward list")
        nurse.field("We can phone").fill("1")
        listed = pd.read_csv(downloaded(nurse, "Ranked list", tmp_path / "list.csv"))
        assert dict(zip(listed["Name"], listed["call"], strict=True)) == {
            "Brown": False,
            "Sum": True,
            "<b>Abel</b>": False,
            "Clark": False,
        }
        assert "Ex-smoker" not in nurse.text
        nurse.page.context.close()
