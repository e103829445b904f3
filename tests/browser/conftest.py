"""One browser for all tests, and for each a daemon with a console. Screenshots go to
build/screenshots."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from browser import open_browser  # noqa: E402
from cold_store import COLD_STORE, write_limits  # noqa: E402
from plant import Plant  # noqa: E402


@pytest.fixture(scope="session")
def browser():
    with open_browser() as page:
        yield page


@pytest.fixture
def plant(tmp_path):
    with Plant(tmp_path) as running:
        running.warm_up()
        yield running


@pytest.fixture
def cold_store(tmp_path):
    """A plant with a table of limits and a history, which has had no message yet."""
    write_limits(tmp_path, ["f1", "f2", "f3"])
    with Plant(tmp_path, COLD_STORE) as running:
        yield running


@pytest.fixture
def page(browser, plant):
    """Opened by the console's link. No script may have failed by the end."""
    browser.resize("desktop")
    browser.driver.get(plant.console.link)
    browser.errors()
    yield browser
    assert not browser.all("main img")
    errors = browser.errors()
    # A later console may get the same port, and so the same storage.
    browser.driver.execute_script("localStorage.clear(); sessionStorage.clear()")
    browser.driver.get("about:blank")
    assert errors == []
