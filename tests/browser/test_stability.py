import pandas as pd


def test_stability_from_the_sample_to_a_download(dashboard):
    dashboard.load_sample().fit().go("Stability").type("Subsamples", "20").press("Check stability")
    dashboard.main.get_by_role("heading", name="How the risks depend").wait_for()
    dashboard.settle().assert_charts_drew(5)
    assert "Stable, selected in at least 80% of the subsamples" in dashboard.text
    assert "20 refits" in dashboard.text
    with dashboard.page.expect_download() as download:
        dashboard.press("Download the unselected variables")
    assert "too few events to tell" in set(pd.read_csv(download.value.path())["verdict"])

    dashboard.type("Subsamples", "2000")
    dashboard.page.get_by_role("button", name="Check again").click()
    dashboard.press("Cancel")
    assert "Cancelled before it finished" in dashboard.text
    assert "20 refits" in dashboard.text
