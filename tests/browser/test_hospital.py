"""From a hospital's tables to a cohort and a subgroup's fit, with no code."""

from exports import random_export, saved

import swjm_core as sw


def test_the_sample_becomes_adults_with_heart_failure_and_a_subgroup_is_kept_beside_them(dashboard):
    dashboard.press("Four hospitals")
    dashboard.main.get_by_role("textbox", name="Index codes").fill("I50")
    dashboard.main.get_by_role("spinbutton", name="Youngest age").click()
    dashboard.settle().type("Youngest age", "18")
    cohort = sw.load_cohort("sample_data/four_hospitals.zip", index_codes="I50", min_age=18)
    flow = dashboard.written("stVegaLiteChart")
    assert f"{cohort.n_patients:,} analysed" in flow and "excluded: no stay with code I50" in flow

    dashboard.go("Compare").choose("Fit a subgroup").pick("Patients by", "lives_alone").pick("With the values", "1")
    assert "lives_alone = 1" in dashboard.press("Fit this subgroup").written("stVegaLiteChart")


def test_several_files_are_dropped_at_once_and_mixed_units_are_asked_about(dashboard, tmp_path):
    export = random_export(1)
    export["labs"].loc[export["labs"].index[export["labs"]["test"] == "urea"][:9], "unit"] = "mg/dL"
    export["patients"] = export["patients"].assign(last_contact="2022-12-31", death_date=["2022-12-01"] + [None] * 59)
    dashboard.page.locator("input[type=file]").first.set_input_files(sorted(saved(export, tmp_path).iterdir()))
    dashboard.main.get_by_text("several units").first.wait_for()
    dashboard.settle().press("in mmol/L only")
    assert "3 last results" in dashboard.text and "LACE" in dashboard.text
