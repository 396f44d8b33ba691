import swjm_core as sw
from benchmarks.screen import hidden_effects


def test_borrowing_in_the_joint_model_and_in_matched_sets(dashboard, tmp_path):
    sw.generate_data(150, 10, seed=1).data.to_csv(site := tmp_path / "site.csv", index=False)
    (paper := tmp_path / "paper.csv").write_text("term,death\nx3,3.0\nx4,0.33\nx9,2.7\nx10,0.37\n")
    dashboard.upload(site).go("Borrow from a model").choose("Upload a file").attach(paper)
    dashboard.press("Fit with borrowing").assert_charts_drew(3)
    with dashboard.page.expect_download() as download:
        dashboard.press("Save this model")
    assert sw.load_model(download.value.path()).kind == "borrowed"

    dashboard.go("Matched sets").choose("Upload a file").attach(paper)
    dashboard.press("Fit the matched sets").assert_charts_drew(2)
    assert "Lower is better" in dashboard.text
    assert "Higher is better" in dashboard.choose("AUC").text


def test_the_screen_names_a_u_shape_that_the_model_was_told_to_keep_straight(dashboard, tmp_path):
    hidden_effects(500, 0).to_frame().to_csv(site := tmp_path / "site.csv", index=False)
    dashboard.upload(site).go("Model").choose("Curves, missing values and frailty").pick(
        "Keep these straight", "x2"
    ).fit()
    dashboard.go("Hidden effects").press("Run the screen").assert_charts_drew(2)
    assert "well clear of the noise: 'x2'" in dashboard.text
