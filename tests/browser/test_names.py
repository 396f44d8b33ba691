"""Names and levels that look like markup, on every page that can show them."""

import re

import numpy as np

import swjm_core as sw

NAMES = ["age.group", "bmi[kg]", "> 65", "<b>x</b>", "![a](b)", "=1+1"]
PAGES = {  # each with a file to give it, and a button to press
    "Path": (None, None),
    "Variables": (None, None),
    "Patient": (None, None),
    "What if": (None, "Add a scenario"),
    "Ward list": ("patients.csv", None),
    "Validation": (None, "Validate the model"),
    "Stability": (None, "Check stability"),
    "Compare": (None, "Fit all three penalties"),
    "Parametric": (None, None),
    "Fine-Gray": (None, None),
    "Borrow": ("paper.csv", "Fit with borrowing"),
    "Matched sets": ("paper.csv", "Fit the matched sets"),
    "Hidden effects": (None, "Run the screen"),
}
OBEYED = 'b:text-is("x"), img[alt="a"], a[href="b"], blockquote'
MANGLED = re.compile(r"\\|&[lg]t;|undefined|bmi(?!\[kg]|.{0,3}…)|age\W?(?<!\.)group|(?<!>)x</b>")


def write_files(folder):
    """Each name is a column with an effect, and also a level of a category with an effect."""
    data = sw.generate_data(300, seed=1, alpha=[0.6] * 7, beta=[0.6] * 7, updates="fixed").data.iloc[:, :12].round(6)
    data.columns = [*data.columns[:5], *NAMES, "ward"]
    data["ward"] = np.array(NAMES)[np.digitize(data["ward"], [-1, -0.5, 0, 0.5, 1])]
    data.to_csv(folder / "cohort.csv", index=False)
    data.drop_duplicates("id")[["id", *NAMES, "ward"]].head(30).to_csv(folder / "patients.csv", index=False)
    (folder / "paper.csv").write_text("term,death\n" + "".join(f"{name},1.8\n" for name in NAMES))


def shown(dashboard):
    """The names on this page, with every panel and tab opened. None may be obeyed or altered."""
    closed = dashboard.main.locator("details:not([open]) > summary:visible")
    for _ in range(closed.count()):
        closed.first.click()
        dashboard.settle()
    text = ""
    for tab in dashboard.main.get_by_role("tab").all() or [None]:
        if tab and tab.is_visible():
            tab.click()
            dashboard.settle()
        for table in dashboard.main.locator('[data-testid="stDataFrame"]:visible').all():
            table.locator("th").first.wait_for(state="attached")  # its text follows the drawing
        assert not dashboard.main.locator(OBEYED).count()
        text += "\n".join([dashboard.text, dashboard.written("stVegaLiteChart"), dashboard.written("stDataFrame")])
    assert not MANGLED.search(text), text
    return [name for name in NAMES if name in text]


def test_every_page_shows_them_as_written(dashboard, tmp_path):
    write_files(tmp_path)
    assert shown(dashboard.upload(tmp_path / "cohort.csv")) == NAMES
    shown(dashboard.go("Model"))
    dashboard.fit()
    for page, (file, button) in PAGES.items():
        dashboard.go(page)
        if file == "paper.csv":
            dashboard.choose("Upload a file")
        if page == "Stability":
            dashboard.type("Subsamples", "20")
        if file:
            dashboard.attach(tmp_path / file)
        if button:
            dashboard.press(button)
        assert shown(dashboard) == NAMES, page
