"""From a model file to a scenario to a printed page, for two visitors at once."""

import re

import swjm_core as sw
from swjm_core.cohort.samples import SAMPLES
from tests.browser.driver import Dashboard
from tests.conftest import serving

TABLET = {"viewport": {"width": 820, "height": 1180}, "color_scheme": "dark", "has_touch": True}
SPILLS = """() => [...document.querySelectorAll('[data-testid=stMain], .wi-scroll')]
    .some(box => box.scrollWidth > box.clientWidth + 1)"""


def enter_patient(visitor, age, scenario):
    visitor.type("Age", age).press("Add a scenario")
    visitor.main.get_by_role("textbox", name="Scenario name").fill(scenario)
    visitor.pick("What differs", "NYHA class")
    visitor.main.get_by_role("radio", name="IV", exact=True).nth(1).click()
    visitor.settle().assert_charts_drew(4)
    assert not visitor.page.evaluate(SPILLS)


def printed(visitor, file):
    """The report's text, once it is seen to fit one sheet."""
    with visitor.page.expect_download() as download:
        visitor.main.get_by_role("button", name="Report to print").click()
    download.value.save_as(file)
    paper = visitor.page.context.new_page()
    paper.goto(file.as_uri())
    assert len(re.findall(rb"/Type\s*/Page\b", paper.pdf(format="A4"))) == 1
    return paper.inner_text("body")


def test_two_clinicians_each_print_their_own_patient(browser, sample_model, tmp_path):
    with serving(tmp_path, "--model", str(sample_model)) as url:
        desk, tablet = Dashboard(browser, url).open(), Dashboard(browser, url, **TABLET).open()
        desk.press("Change model").page.locator("input[type=file]").set_input_files(
            {"name": "private.json", "mimeType": "application/json", "buffer": sample_model.read_bytes()}
        )
        desk.main.get_by_text("private.json").first.wait_for()
        desk.page.keyboard.press("Escape")
        enter_patient(desk.settle(), "91", "At <b>the desk</b>")
        assert "No value is known" in tablet.open().text
        enter_patient(tablet, "58", "On the round")
        assert "private.json" not in tablet.text

        sentences = set()
        for visitor, own, other in ((desk, "At <b>the desk</b>", "the round"), (tablet, "On the round", "the desk")):
            sentences.add(sentence := visitor.main.locator(".wi-sentence").inner_text())
            difference = re.search(r"[\d.]+ more in 100", visitor.text)[0]
            for text in (visitor.text, printed(visitor, tmp_path / "report.html")):
                assert all(part in text for part in (sentence, own, difference, "not the effect of a treatment"))
                assert other not in text
        assert len(sentences) == 2

        desk.go("Ward list").main.locator("input[type=file]").set_input_files(SAMPLES["heart_failure"].path)
        desk.main.get_by_role("button", name="Ranked list").wait_for()
        assert "heart_failure.csv" in desk.settle().text
        assert "heart_failure.csv" not in tablet.go("Ward list").text
        for visitor in (desk, tablet):
            visitor.page.context.close()


def test_a_second_readmission_gives_pythons_figures_on_screen_and_on_paper(browser, sample_model, tmp_path):
    model, history = sw.load_model(sample_model), sw.History(180, 2, since_discharge=0, previous_gap=40)

    def in_python(age):
        values = dict.fromkeys(model.variables) | {"Age (years)": age, "Potassium (mmol/L)": 4.8, "NYHA class": "IV"}
        risks = model.predict(values, 90, history).table().iloc[0] * 100
        return f"{risks.readmission_risk:.0f} are readmitted again and {risks.death_risk:.0f} die in the next 90 days"

    with serving(tmp_path, "--model", str(sample_model)) as url:
        visitor = Dashboard(browser, url).open().choose("90 days").type("Age", "84").choose(re.compile("^IV$"))
        visitor.field("Potassium").press_sequentially("4,8")
        visitor.type("Readmissions so far", "2").type("since the first", "180").type("before the last", "40")
        for text in (visitor.text, printed(visitor, tmp_path / "report.html")):
            assert in_python(84) in text
            assert "Going home today, after 2 readmissions in the 180 days" in text
            assert "History so far" in text

        assert "No forecast yet" in visitor.type("Age", "-5").text
        for age in (55, 95):  # with no Enter, so that the click itself commits the field
            visitor.field("Age").fill(str(age))
            assert in_python(age) in printed(visitor, tmp_path / "report.html")
            assert in_python(age) in visitor.settle().text
        assert len({in_python(age) for age in (55, 84, 95)}) == 3
        visitor.page.context.close()
