import swjm_core as sw


def test_held_out_validation_then_the_saved_model_on_an_outside_cohort(visit, tmp_path):
    own, other = tmp_path / "own.csv", tmp_path / "other.csv"
    for seed, file in enumerate([own, other]):
        sw.generate_data(200, 10, scenario=2, seed=seed, updates="fixed").data.to_csv(file, index=False)
    analyst = visit().upload(own).fit().go("Validation").press("Validate the model")
    analyst.assert_charts_drew(4)
    with analyst.page.expect_download() as download:
        analyst.press("Model with this verdict")
    download.value.save_as(model := tmp_path / "model.json")
    assert sw.load_model(model).scorecard.verdict.split(". ")[1] in analyst.text

    visitor = visit("validation").choose("An outside cohort")
    for place, (file, sign) in enumerate([(model, "Saved model."), (other, "Cohort of 200")]):
        visitor.page.locator("input[type=file]").nth(place).set_input_files(file)
        visitor.main.get_by_text(sign).wait_for()
        visitor.settle()
    visitor.press("Validate the model")
    assert sw.validate(sw.load_cohort(other), sw.load_model(model)).verdict().findings[0].text in visitor.text
    visitor.page.get_by_role("tab", name="Calibration").click()
    visitor.settle().assert_charts_drew(4)
