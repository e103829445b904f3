"""The README's example, the recipes and the timelines, run as the pages give them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FILE = re.compile(r"(?:^`(\S+)`:\n\n)?^```yaml\n(.*?)^```$", re.M | re.S)
ROW = re.compile(r"^\| ([\d:]+) \|([^|]*)\|([^|]*)\|", re.M)


def sections(page, marks):
    """Those under that level of heading which hold a configuration."""
    _, *parts = (ROOT / "docs/learning" / page).read_text().split(f"\n{marks} ")
    return [pytest.param(part, id=part.split("\n")[0]) for part in parts if FILE.search(part)]


def weir(folder, command):
    words = [os.environ["WEIR"], command, "-c", "weir.yaml"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)


def assert_its_tests_pass(folder):
    warnings = re.findall("warning: (.*)", weir(folder, "check").stderr)
    assert [each for each in warnings if "needs the library" not in each] == []
    tested = weir(folder, "test")
    assert tested.returncode == 0, tested.stdout + tested.stderr


def assert_passes(folder, page, test):
    """Runs a test of our own on the one configuration of a page."""
    ((_, text),) = FILE.findall(page)
    (folder / "weir.yaml").write_text(f"{text}tests: {json.dumps([test], ensure_ascii=False)}\n")
    assert_its_tests_pass(folder)


@pytest.mark.parametrize("broken", ['{"temp": nan}', '{"temp": "unavailable"}', '{"rssi": -70}'])
def test_in_the_readme_a_broken_probe_neither_raises_nor_clears_and_is_reported(broken, tmp_path):
    readings = [
        ("0m", "warm", '{"temp": -9}'),
        ("0m", "cold", '{"temp": -20}'),
        ("1m", "cold", broken),
        ("11m", "warm", broken),
        ("29m", "warm", '{"temp": -9}'),
        ("29m", "cold", broken),
        ("40m", "warm", '{"temp": -20}'),
    ]
    messages = [
        ("10m30s", "Warning: too_warm a/warm: -9 °C"),
        ("30m30s", "Warning: too_warm a/cold: no data\nStill warning: too_warm a/warm: -9 °C"),
        ("40m30s", "Cleared: too_warm a/warm: -20 °C\nStill warning: too_warm a/cold: no data"),
    ]
    test = {
        "input": [
            {"at": at, "topic": f"site/a/{device}/telemetry", "payload": payload}
            for at, device, payload in readings
        ],
        "until": "1h",
        "expect": [{"at": at, "topic": "$webhook/owner", "payload": text} for at, text in messages],
    }
    assert_passes(tmp_path, (ROOT / "README.md").read_text(), test)


@pytest.mark.parametrize("recipe", sections("recipes.md", "##"))
def test_a_recipe_passes_its_own_tests(recipe, tmp_path):
    for name, text in FILE.findall(recipe):
        (tmp_path / (name or "weir.yaml")).write_text(text)
    assert_its_tests_pass(tmp_path)


def as_test(timeline):
    """A timeline's table as an entry of `tests`, whose clock stops at the last row."""
    test = {"start": "2026-03-02T00:00:00Z", "input": [], "expect": []}
    for time, arrives, published in ROW.findall(timeline):
        hours, minutes, seconds = map(int, f"{time}:00".split(":")[:3])
        at = 3600 * hours + 60 * minutes + seconds
        for side, cell, read in [("input", arrives, str), ("expect", published, json.loads)]:
            for topic, payload in re.findall(r"`(\S+) (.*?)`", cell):
                test[side].append({"at": f"{at}s", "topic": topic, "payload": read(payload)})
        test["until"] = f"{at}s"
    assert test["input"] and test["expect"]
    return test


@pytest.mark.parametrize("timeline", sections("concepts.md", "###"))
def test_a_timeline_is_what_the_program_does(timeline, tmp_path):
    assert_passes(tmp_path, timeline, as_test(timeline))
