"""A U-shaped potassium, from the file to a patient."""

from tests import potassium

# The heights on screen of the points of a chart's first line, from left to right.
HEIGHTS = """chart => {
    const line = chart.querySelector('g.mark-line path'), length = line.getTotalLength();
    return [0, 0.5, 1].map(share => -line.getPointAtLength(share * length).y);
}"""


def test_a_u_shape_is_drawn_and_raises_a_patients_risk_on_both_sides(dashboard, tmp_path):
    potassium.stays().to_csv(file := tmp_path / "stays.csv", index=False)
    dashboard.upload(file).fit().go("Variables").assert_charts_drew(3)
    assert "Potassium (curved)" in dashboard.text
    curve = dashboard.main.get_by_test_id("stVegaLiteChart").filter(has_text="Hazard ratio against 4.3")
    low, middle, high = curve.evaluate(HEIGHTS)
    assert min(low, high) > middle + 50
    assert curve.locator("g.mark-rect.role-mark path").count() > 20

    dashboard.go("Patient")
    risks = {}
    for value in ("3.2", "4.3", "5.4"):
        dashboard.type("Potassium", value)
        risks[value] = [int(count) for count in dashboard.main.locator(".wi-count span").all_inner_texts()[:2]]
    for outcome in range(2):
        assert min(risks["3.2"][outcome], risks["5.4"][outcome]) > 1.3 * risks["4.3"][outcome]


def test_a_prespecified_model_goes_straight_to_its_ratios(dashboard):
    dashboard.load_sample().go("Model").choose("Fit exactly these variables")
    dashboard.pick("Variables to fit", "COPD").press("Fit the model")
    dashboard.main.get_by_role("heading", name="Size of each effect").wait_for()
    dashboard.settle().assert_charts_drew()
    assert "COPD, yes vs no (forced in)" in dashboard.written("stVegaLiteChart")
    assert "lambda" not in dashboard.text
