"""One Chromium for all tests, and for each a daemon with a console. Screenshots go to
build/screenshots."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from chromium import Page  # noqa: E402
from cold_store import COLD_STORE, write_limits  # noqa: E402
from plant import Plant  # noqa: E402


@pytest.fixture(scope="session")
def chromium():
    with Page() as page:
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
def page(chromium, plant):
    """Opened by the console's link. No script may have failed by the end."""
    chromium.resize("desktop")
    chromium.driver.get(plant.console.link)
    chromium.errors()
    yield chromium
    assert not chromium.all("main img")
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    assert errors == []
