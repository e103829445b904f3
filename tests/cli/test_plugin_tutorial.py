"""An installed Weir, its CMake package, and the very code of docs/reference/plugins.md."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

MANUAL = (Path(__file__).resolve().parents[2] / "docs/reference/plugins.md").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, as a tarball is."""
    program = Path(os.environ["WEIR"]).resolve()
    if program.name != "weir" or not (program.parent / "cmake_install.cmake").exists():
        pytest.skip("needs the program in the folder of a native build")
    home = tmp_path_factory.mktemp("installed")
    command = ["cmake", "--install", program.parent, "--prefix", home / "first"]
    subprocess.run(command, check=True, capture_output=True, umask=0o022)
    return (home / "first").rename(home / "moved")


@pytest.fixture
def shell(prefix, tmp_path):
    """Runs commands in a folder that holds the manual's files."""
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", MANUAL, re.M | re.S):
        (tmp_path / name).write_text(text)
    env = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CMAKE_PREFIX_PATH": str(prefix),
        "CPATH": str(prefix / "include"),
        "CXXFLAGS": "-Wall -Wextra -Werror",
    }

    def run(commands, code=0):
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_tutorial_builds_and_passes_its_test(shell, prefix):
    shell(re.search(r"^```sh\n(.*?)^```", MANUAL, re.M | re.S)[1])
    assert shell("nm -D --defined-only -j build/comfort.so").split() == ["weir_plugin"]
    shell("cmake --install build; sed -i /^plugins:/d weir.yaml; weir test -c weir.yaml")
    (prefix / "lib/weir/plugins/comfort.so").unlink()
    shell("weir check -c weir.yaml", code=2)


def test_the_example_in_c_works(shell, tmp_path):
    shell(re.search(r"`(cc .*?)`", MANUAL)[1] + " -std=c99 -pedantic -Wall -Werror")
    (tmp_path / "flips.yaml").write_text("""
        plugins: flips.so
        sources: {doors: {topic: door}}
        pipelines:
          flaps:
            from: doors
            steps: [aggregate: {window: {count: 4, every: 1}, fields: {n: flips(value)}}]
            to: {file: flaps.jsonl, topic: "n/{n}"}
    """)
    capture = [
        {"tst": f"2026-01-01T00:00:0{at}Z", "topic": "door", "payload": is_open}
        for at, is_open in enumerate([True, False, True, True, True])
    ]
    (tmp_path / "capture").write_text("\n".join(map(json.dumps, capture)))
    printed = map(json.loads, shell("weir replay -c flips.yaml capture").splitlines())
    assert [line["topic"] for line in printed] == ["$file/n/2", "$file/n/1"]
    assert not (tmp_path / "flaps.jsonl").exists()


def test_the_command_lists_plugins_and_refusals(shell, prefix):
    shell("echo 'plugins: []' > none.yaml; echo 'plugins: .' > here.yaml; echo junk > junk.so")
    listed = json.loads(shell("weir plugins -c none.yaml --json"))["plugins"]
    assert {Path(each["file"]).parent for each in listed} == {prefix / "lib/weir/plugins"}
    offers = {offer["name"]: offer["kind"] for each in listed for offer in each["offers"]}
    assert (
        offers.items() >= {"rms": "aggregate", "histogram": "aggregate", "file": "output"}.items()
    )

    table = shell("weir plugins -c here.yaml", code=1)
    assert "junk.so\n  refused: it is not a shared object" in table
    assert re.search(r"aggregate +crest_factor +crest_factor\(x\)", table)
    shell("weir plugins -c absent.yaml", code=2)
