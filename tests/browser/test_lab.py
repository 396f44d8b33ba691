import pandas as pd

import swjm_core as sw


def metric(dashboard, label):
    return dashboard.page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").inner_text()


def test_the_lab_from_simulation_to_recovery_and_on_to_compare(visit):
    lab = visit("lab")
    lab.main.get_by_role("heading", name="Roles recovered").wait_for()
    lab.settle().assert_charts_drew(2)
    right, offered = map(int, metric(lab, "Roles right").split(" of "))
    assert offered == 20
    assert right >= 18
    with lab.page.expect_download() as download:
        lab.press("Download the cohort")
    rows = sw.generate_data(500, 20, scenario=2, seed=1, frailty_variance=0.25).data
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path()), rows)
    assert metric(lab, "Deaths") == str(rows["status"].sum())

    lab.choose("2. Step by step").press("Next step")
    assert "Step 2: x" in lab.text
    lab.assert_charts_drew(6)

    lab.choose("1. Find the truth").press("Send to the analysis")
    assert "500 patients" in lab.page.get_by_test_id("stSidebar").inner_text()
    lab.go("Compare").press("Fit all three penalties")
    lab.assert_charts_drew(2)
    assert all(f"JFM{penalty}" in lab.text.replace("\n", "") for penalty in ("Cooperative", "Lasso", "Group"))
    lab.press("Use this fit")
    assert lab.page.url.endswith("/variables")


def test_the_lessons_and_repeats_draw(visit):
    lab = visit("lab").choose("3. Compare penalties")
    lab.main.get_by_role("slider", name="Cohorts to simulate").press("Home")
    lab.settle().press("Run the comparison").assert_charts_drew(2)
    for tab, charts in (("4. Why model death too?", 3), ("5. Why frailty?", 4)):
        lab.choose(tab).assert_charts_drew(charts)
        assert "The joint model" in lab.text
