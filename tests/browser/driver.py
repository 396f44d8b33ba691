"""Drives the dashboard as a visitor does. `page` is Playwright's, for anything else."""

import re
from urllib.parse import urlsplit

PATIENCE = 180_000  # milliseconds: the first fit after an install waits for the compiler
QUIET = 350  # milliseconds without activity after which a page counts as settled
ERROR_BOXES = '[data-testid="stException"], [data-testid="stAlertContentError"]'
CHARTS = '[data-testid="stVegaLiteChart"]:visible'

# True once the script has stopped, no job or placeholder shows, and that has held for a moment.
SETTLED = """quiet => {
    const app = document.querySelector('[data-testid="stApp"]');
    const busy = !app || app.dataset.testScriptState !== 'notRunning' || !document.querySelector('h1')
        || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"], [class*="st-key-progress-"]');
    if (busy || !window.quietSince) window.quietSince = performance.now();
    return performance.now() - window.quietSince > quiet;
}"""
# Vega gives data marks the role "mark", apart from axes and legends. A mark without data has no extent.
DREW_MARKS = """chart => [...chart.querySelectorAll('g.role-mark > :is(path, line, rect)')]
    .some(mark => { const box = mark.getBBox(); return box.width + box.height > 0; })"""


class Dashboard:
    def __init__(self, browser, url, **context):
        self.url = url
        self.page = browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | context).new_page()
        self.errors_expected = False  # set it in a test that provokes an error box on purpose
        self.outside = []
        self.page.on("request", lambda request: self._note(request.url))
        self.page.on("websocket", lambda socket: self._note(socket.url))

    def _note(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc != urlsplit(self.url).netloc:
            self.outside.append(url)

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        return self.settle()

    def settle(self):
        """Wait until the page, and any job it shows, has finished."""
        self.page.evaluate("window.quietSince = 0")
        self.page.wait_for_function(SETTLED, arg=QUIET, timeout=PATIENCE, polling=50)
        self.assert_clean()
        return self

    def go(self, title):
        """Follow a link in the sidebar. Letter case counts."""
        self.page.get_by_test_id("stSidebarNavLink").filter(has_text=re.compile(re.escape(title))).click()
        return self.settle()

    def press(self, label):
        self.page.get_by_role("button", name=label).first.click()
        return self.settle()

    def choose(self, text):
        """Click a radio option, toggle, segment or tab."""
        self.main.get_by_text(text).locator("visible=true").first.click()
        return self.settle()

    def field(self, label):
        """The field for a number, which on the patient pages is a text field."""
        return self.main.get_by_role("spinbutton", name=label).or_(self.main.get_by_role("textbox", name=label))

    def type(self, label, number):
        field = self.field(label)
        field.fill(number)
        field.press("Enter")
        return self.settle()

    def pick(self, label, option, nth=0):
        """Choose in a drop-down list, the `nth` with that label."""
        self.main.get_by_role("combobox", name=label).nth(nth).click()
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Tab")
        return self.settle()

    def upload(self, file):
        self.page.locator("input[type=file]").first.set_input_files(file)
        self.page.get_by_test_id("stSidebar").get_by_text("patients").wait_for()
        return self.settle()

    def attach(self, file):
        """Give a file to the page's last drop zone."""
        self.main.locator("input[type=file]").last.set_input_files(file)
        self.main.get_by_text(file.name).first.wait_for()
        return self.settle()

    def load_sample(self):
        """Take the first sample on the Data page."""
        self.main.get_by_role("button", name="heart").first.click()
        return self.settle()

    def fit(self, model=None):
        """From a loaded cohort to a finished fit, ending on the Path page. `model` is text in that model's title."""
        self.go("Model")
        if model:
            self.choose(model)
        self.page.get_by_role("button", name="Fit the model").click()
        self.main.get_by_role("heading", name="Cross-validation").wait_for(timeout=PATIENCE)
        return self.settle()

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def text(self):
        """What the page says, without the invisible joiners that keep users' text literal."""
        return self.main.inner_text().replace("\u2060", "")

    def written(self, test_id):
        """The text in every element of one kind, such as "stVegaLiteChart"."""
        return "\n".join(self.main.get_by_test_id(test_id).all_text_contents()).replace("\u2060", "")

    def assert_charts_drew(self, at_least=1):
        charts = self.page.locator(CHARTS)
        charts.nth(at_least - 1).wait_for(timeout=PATIENCE)
        for chart in charts.all():
            self.page.wait_for_function(DREW_MARKS, arg=chart.element_handle(), timeout=15_000)

    def assert_clean(self):
        assert not self.outside, f"Requests left this machine: {self.outside}"
        errors = self.page.locator('[data-testid="stException"]' if self.errors_expected else ERROR_BOXES)
        assert not errors.count(), errors.all_inner_texts()

    def screenshot(self, file):
        """The whole page: Streamlit scrolls inside its own frame, so the window is made as tall as the content."""
        size = self.page.viewport_size
        self.page.set_viewport_size(size | {"height": self.main.evaluate("main => main.scrollHeight")})
        self.page.wait_for_timeout(500)
        self.page.screenshot(path=file)
        self.page.set_viewport_size(size)
