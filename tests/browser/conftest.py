"""Fixtures for the browser tests: `python -m pytest -m browser`. Without playwright, the folder is not collected."""

import shutil
from importlib.util import find_spec

import pytest

from tests.browser.driver import Dashboard

collect_ignore_glob = [] if find_spec("playwright") else ["test_*.py"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, server):
    """Opens the dashboard as a new visitor. The test fails if a request left loopback or an error box showed."""
    visitors = []

    def new_visitor(path="", **context):
        visitors.append(Dashboard(browser, server, **context))
        return visitors[-1].open(path)

    yield new_visitor
    try:
        for visitor in visitors:
            visitor.assert_clean()
    finally:
        for visitor in visitors:
            visitor.page.context.close()


@pytest.fixture
def dashboard(visit):
    return visit()
