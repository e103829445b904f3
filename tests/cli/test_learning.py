"""The recipes and the timelines of docs/learning, run as the pages give them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "docs/learning"
FILE = re.compile(r"(?:^`(\S+)`:\n\n)?^```yaml\n(.*?)^```$", re.M | re.S)
ROW = re.compile(r"^\| ([\d:]+) \|([^|]*)\|([^|]*)\|", re.M)


def sections(page, marks):
    """Those under that level of heading which hold a configuration."""
    _, *parts = (FOLDER / page).read_text().split(f"\n{marks} ")
    return [pytest.param(part, id=part.split("\n")[0]) for part in parts if FILE.search(part)]


def weir(folder, command):
    words = [os.environ["WEIR"], command, "-c", "weir.yaml"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)


def assert_its_tests_pass(folder):
    warnings = re.findall("warning: (.*)", weir(folder, "check").stderr)
    assert [each for each in warnings if "needs the library" not in each] == []
    tested = weir(folder, "test")
    assert tested.returncode == 0, tested.stdout + tested.stderr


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
    ((_, text),) = FILE.findall(timeline)
    (tmp_path / "weir.yaml").write_text(f"{text}tests: {json.dumps([as_test(timeline)])}\n")
    assert_its_tests_pass(tmp_path)
