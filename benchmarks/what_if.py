"""The What if page after a changed input, against an empty page that draws the same charts from stored data.

The target is at most 2 times as long, at any cohort size. "Browser" is from the key press until the page has stopped
changing, in Chromium. "Script" is the whole script's rerun alone, with no chart drawn.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright
from streamlit.testing.v1 import AppTest

import swjm_core as sw
from benchmarks.timing import serving
from swjm_core.charts.patient import contribution_chart, risk_chart
from swjm_core.cohort.samples import app_folder
from swjm_core.display.forecast import make_forecast
from swjm_core.models.catalog import MODELS
from swjm_core.server import startup

VALUES = (0.5, -0.5)  # of the model's first variable, in turn
STORED_PAGE = """
import json, pathlib
import streamlit as st
st.set_page_config(layout="wide")
if "charts" not in st.session_state:
    st.session_state["charts"] = json.loads(pathlib.Path({file!r}).read_text())
value = float(st.text_input("Value") or 0)
for column, chart in zip(st.columns(2) * 2, st.session_state["charts"][value <= 0]):
    column.vega_lite_chart(chart, width="stretch")
"""
# Milliseconds from the next key press to the last change in the page, once a chart has changed and all is quiet.
ANSWERED = """() => { window.answered = new Promise((done, fail) => addEventListener('keydown', () => {
    const start = performance.now();
    let timer, drew = false;
    setTimeout(() => fail(new Error("No chart was redrawn.")), 20000);
    const watcher = new MutationObserver(changes => {
        const took = performance.now() - start;
        drew ||= changes.some(change => change.target.closest?.('[data-testid="stVegaLiteChart"]'));
        clearTimeout(timer);
        if (drew) timer = setTimeout(() => { watcher.disconnect(); done(took); }, 300);
    });
    watcher.observe(document.querySelector('[data-testid="stMain"]'), {subtree: true, childList: true});
}, {once: true, capture: true})); }"""


def stored_charts(estimate: sw.Estimate) -> str:
    forecasts = (make_forecast(estimate, {estimate.variables[0]: value}) for value in VALUES)
    charts = ([draw(f, o) for draw in (risk_chart, contribution_chart) for o in f.outcomes] for f in forecasts)
    return json.dumps([list(filter(None, own)) for own in charts])


def typical(change: Callable[[float], float], repeats: int) -> float:
    return median([change(VALUES[turn % 2]) for turn in range(repeats + 2)][2:])


def script_time(script: Path, repeats: int) -> float:
    app = AppTest.from_file(str(script), default_timeout=60).run()

    def change(value: float) -> float:
        field, start = app.text_input[0].set_value(str(value)), time.perf_counter()
        field.run()
        return 1000 * (time.perf_counter() - start)

    return typical(change, 4 * repeats)


def browser_time(page: Page, repeats: int) -> float:
    field = page.get_by_role("textbox").first
    page.locator("g.role-mark").first.wait_for(state="attached")

    def change(value: float) -> float:
        field.fill(str(value))
        page.evaluate(ANSWERED)
        field.press("Enter")
        return float(page.evaluate("window.answered"))

    return typical(change, repeats)


def compare(page: Page, model: Path, stored: Path, stored_url: str, repeats: int) -> dict[str, Any]:
    startup.serve_model(str(model))
    script = [script_time(file, repeats) for file in (app_folder() / "pages" / "shell.py", stored)]
    browser = []
    with serving("swjm_core", "--no-browser", "--model", str(model), "--port") as url:
        for address in (url, stored_url):
            page.goto(address)
            browser.append(browser_time(page, repeats))
    return {"browser": browser, "script": script}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, nargs="+", default=[500, 10_000])
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        model, charts, stored = (Path(folder) / name for name in ("model.json", "charts.json", "stored.py"))
        stored.write_text(STORED_PAGE.format(file=str(charts)))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1400, "height": 1000})
        flags = "--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"
        with serving("streamlit", "run", str(stored), *flags, "--server.port") as stored_url:
            for name, patients in ((name, patients) for name in args.models for patients in args.patients):
                cohort = sw.load_cohort(sw.generate_data(n=patients, p=10, model=name, seed=0).data)
                estimate = sw.fit_unpenalized(cohort, model=name)
                estimate.save(model)
                charts.write_text(stored_charts(estimate))
                for kind, (own, plain) in compare(page, model, stored, stored_url, args.repeats).items():
                    print(
                        f"{name:5}{patients:>8,} patients  {kind:8}{own:6.1f} ms / {plain:5.1f} ms = {own / plain:.2f}"
                    )


if __name__ == "__main__":
    main()
