"""Each page in Chromium: seconds to its first and second draw, and what the server sent. Then five visitors at once."""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.cohorts import hospital
from benchmarks.timing import serving
from tests.browser.driver import QUIET, Dashboard

SIZES = [(1000, 20), (20_000, 30)]
BUTTONS = {"Validation": "Validate the model", "Stability": "Check stability", "Hidden effects": "Run the screen"}


def seconds(action: Callable[[], object]) -> float:
    """Until the page has settled, less the pause by which the driver knows that."""
    start = time.perf_counter()
    action()
    return time.perf_counter() - start - QUIET / 1000


def pages(browser: Browser, url: str, file: Path) -> dict[str, str]:
    visitor, sent, cells = Dashboard(browser, url), [0], {}
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(len(frame))))

    def step(name: str, action: Callable[[], object], again: bool = False) -> None:
        first, before = seconds(action), sum(sent)
        if again:
            action()
        cells[name] = f"{first:.1f} | " + (
            f"{seconds(action):.1f} | {(sum(sent) - before) / 2e3:.0f}" if again else " | "
        )

    step("Open", visitor.open)
    step("Upload", partial(visitor.upload, file))
    step("Fit", visitor.fit)
    links = visitor.page.get_by_test_id("stSidebarNavLink").all_inner_texts()
    for title in (link.splitlines()[-1] for link in links):
        step(title, partial(visitor.go, title), again=True)
        if title in BUTTONS:
            step(f"{title}: run", partial(visitor.press, BUTTONS[title]))
            step(f"{title}: results", partial(visitor.go, title), again=True)
    visitor.page.context.close()
    return cells


def crowd(browser: Browser, url: str, file: Path) -> None:
    *visitors, onlooker = (Dashboard(browser, url).open() for _ in range(6))
    idle = seconds(partial(onlooker.go, "Model"))
    for visitor in visitors:
        visitor.upload(file).go("Model")
    for visitor in visitors:
        visitor.page.get_by_role("button", name="Fit the model").click()
    busy = seconds(partial(onlooker.go, "Data")), seconds(partial(onlooker.go, "Model"))
    for visitor in visitors:
        visitor.main.get_by_role("heading", name="Cross-validation").wait_for(timeout=600_000)
    answers = {visitor.settle().text for visitor in visitors}
    print(f"\nFive fits at once gave {len(answers)} distinct answer(s). A sixth visitor's page took ", end="")
    print(f"{max(busy):.1f} s meanwhile, against {idle:.1f} s on an idle server.")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    os.environ["STREAMLIT_GLOBAL_MIN_CACHED_MESSAGE_SIZE"] = "1e12"  # or a second draw would send only references
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, file, columns = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")),
            Path(folder) / "cohort.csv",
            [],
        )
        with serving("swjm_core", "--no-browser", "--port") as url:
            for n, p in SIZES:
                hospital(n, p).to_csv(file, index=False)
                columns.append(pages(browser, url, file))
            print("| Page or action |", *(f"{n:,} x {p}: first (s) | Again (s) | Sent (kB) |" for n, p in SIZES))
            print("|---|" + "--:|" * 3 * len(SIZES))
            for name in columns[0]:
                print(f"| {name} |", *(f"{cells[name]} |" for cells in columns), flush=True)
            crowd(browser, url, file)


if __name__ == "__main__":
    main()
