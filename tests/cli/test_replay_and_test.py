"""The program's shell, `weir replay` and `weir test`, as a user runs them."""

import json
import os
import pty
import re
import select
import subprocess
import time

import pytest

CONFIG = """\
sources:
  probes: {topic: "probe/{device}"}
pipelines:
  hot:
    from: probes
    steps:
      - alert: {when: temp > 8, for: 1m}
    to: alerts/{device}
  echo:
    from: probes
    to: {topic: "echo/{device}", payload: "{temp} C"}
"""

TESTS = """\
tests:
  - name: cold
    input: [{at: 0s, topic: probe/a, payload: {temp: 4}}]
    expect: [{topic: echo/a, payload: 4 C}]
  - name: hot
    input: [{at: 0s, topic: probe/a, payload: {temp: 9}}]
    until: 5m
    expect:
      - {topic: echo/a}
      - {at: 1m, topic: alerts/a, payload: {state: %s}}
"""

REPLAY = ["replay", "-c", "weir.yaml"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WEIR", os.path.abspath(os.environ["WEIR"]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weir.yaml").write_text(CONFIG)


def command(*words):
    return [os.environ["WEIR"], *words]


def run(*words, stdin="", stdout=subprocess.PIPE):
    return subprocess.run(
        command(*words), input=stdin, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=60
    )


def line(payload, tst="2026-01-01T00:00:00Z"):
    return json.dumps({"tst": tst, "topic": "probe/a", "payload": payload}) + "\n"


def test_version_and_help_with_examples_for_every_command():
    assert re.fullmatch(r"weir \d+\.\d+\.\d+\n", run("--version").stdout)
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert {"replay", "test"} <= set(names)
    for name in names:
        result = run(name, "--help")
        assert result.returncode == 0
        assert f"weir {name}" in result.stdout.split("Examples:")[1]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ([], 2, "Usage"),
        (["repaly"], 2, "did you mean `replay`"),
        (REPLAY, 2, "INPUT"),
        ([*REPLAY, "-", "--fast"], 2, "--fast"),
        ([*REPLAY, "-", "--until", "noon"], 2, "noon"),
        ([*REPLAY, "-", "-"], 2, "standard input"),
        ([*REPLAY, "probs=a.csv"], 2, "did you mean `probes`"),
        (["replay", "-c", "absent.yaml", "-"], 2, "absent.yaml"),
        ([*REPLAY, "absent.jsonl"], 1, "absent.jsonl: No such file"),
        ([*REPLAY, "."], 1, "Is a directory"),
        (["test", "-c", "weir.yaml"], 1, "no `tests`"),
    ],
)
def test_a_mistake_names_its_cause(words, code, cause):
    result = run(*words)
    assert (result.returncode, result.stdout) == (code, "")
    assert cause in result.stderr


def test_replay_prints_a_capture_and_a_summary():
    capture = line({"temp": 9}) + line('{"temp":')
    result = run(*REPLAY, "-", "--until", "2026-01-01T00:05:00Z", stdin=capture)
    echo, alert = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 0
    assert echo == {
        "tst": "2026-01-01T00:00:00Z",
        "pipeline": "echo",
        "topic": "echo/a",
        "qos": 1,
        "retain": False,
        "payload": "9 C",
    }
    assert (alert["tst"], alert["retain"]) == ("2026-01-01T00:01:00Z", True)
    assert alert["payload"]["state"] == "raised"
    assert "source probes: 2 messages, 1 record; dropped unreadable=1" in result.stderr
    assert "\r" not in result.stderr


def test_an_empty_input_is_no_failure():
    result = run(*REPLAY, "-")
    assert (result.returncode, result.stdout) == (0, "")
    assert "Replayed 0 messages" in result.stderr


def test_the_summary_names_an_alert_that_never_saw_its_field():
    assert re.search("hot is blind.*tmep", run(*REPLAY, "-", stdin=line({"tmep": 9})).stderr)


def test_bad_lines_fail_the_replay_but_do_not_stop_it(tmp_path):
    (tmp_path / "day.jsonl").write_text(line({"temp": 1}) + "oops\n" * 50 + line({"temp": 2}))
    result = run(*REPLAY, "day.jsonl")
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)
    assert "day.jsonl:2: skipped" in result.stderr
    assert "day.jsonl:12:" not in result.stderr
    assert "50 bad lines" in result.stderr


def test_rows_and_captures_merge(tmp_path):
    (tmp_path / "rows.csv").write_text("at,device,temp\n10,007,1\n30,007,3\n")
    result = run(*REPLAY, "--arrival", "at", "probes=rows.csv", "-", stdin=line({"temp": 2}, 20))
    printed = [(m["topic"], m["payload"]) for m in map(json.loads, result.stdout.splitlines())]
    assert printed == [("echo/007", "1 C"), ("echo/a", "2 C"), ("echo/007", "3 C")]


def test_rows_that_may_not_be_what_was_meant_get_a_warning():
    rows = [*REPLAY, "--arrival", "tst", "probes=-"]
    assert "level {device}" in run(*rows, stdin="tst,temp\n1,2\n").stderr
    assert "looks like a capture" in run(*rows, stdin=line({"temp": 2})).stderr


def test_results_appear_while_the_input_is_still_open():
    with subprocess.Popen(command(*REPLAY, "-"), text=True, **PIPES) as process:
        process.stdin.write(line({"temp": 1}))
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 30)[0]
        assert json.loads(process.stdout.readline())["payload"] == "1 C"
        process.communicate()


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = run(*REPLAY, "-", stdin=line({"temp": 1}) * 100, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_full_disk_is_a_failure():
    with open("/dev/full", "w") as full:
        result = run(*REPLAY, "-", stdin=line({"temp": 1}), stdout=full)
    assert result.returncode == 1
    assert "No space left" in result.stderr


def test_a_terminal_gets_progress():
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": terminal}
    with subprocess.Popen(command(*REPLAY, "-"), text=True, **streams) as process:
        deadline = time.monotonic() + 30
        while not select.select([screen], [], [], 0.05)[0]:
            assert time.monotonic() < deadline
            process.stdin.write(line({"temp": 1}))
            process.stdin.flush()
        assert b"MB read" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)


def test_passing_tests(tmp_path):
    (tmp_path / "weir.yaml").write_text(CONFIG + TESTS % "raised")
    result = run("test", "-c", "weir.yaml")
    assert (result.returncode, result.stdout) == (0, "ok    cold\nok    hot\n2 passed, 0 failed\n")


def test_a_failing_test_shows_the_difference(tmp_path):
    (tmp_path / "weir.yaml").write_text(CONFIG + TESTS % "cleared")
    problem = 'payload.state is "raised", not "cleared"'

    result = run("test", "-c", "weir.yaml")
    assert result.returncode == 1
    assert re.search(r"FAIL  hot \(.*weir.yaml:16\)", result.stdout)
    assert f"alerts/a, message 1: {problem}" in result.stdout

    result = run("test", "-c", "weir.yaml", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["passed"], report["failed"]) == (1, 1, 1)
    assert report["tests"][1]["differences"][0]["problem"] == problem


def test_a_test_obeys_commands_and_takes_health_records(tmp_path):
    (tmp_path / "weir.yaml").write_text("""\
brokers:
  main: {command_topic: orders}
sources:
  probes: {topic: "probe/{device}"}
pipelines:
  hot: {from: probes, steps: [alert: {when: temp > 8}], to: "hot/{device}"}
  disk: {from: $health, steps: [alert: {when: not disk_ok}], to: disk}
tests:
  - input:
      - {topic: probe/a, payload: {temp: 4}}
      - {topic: orders, payload: {command: shelve, alert: hot, for: 5m}}
      - {at: 1m, topic: probe/a, payload: {temp: 9}}
      - {at: 2m, topic: $health, payload: {disk_ok: false}}
      - {at: 6m, topic: orders, payload: {command: pause, pipeline: hot}}
      - {at: 7m, topic: probe/a, payload: {temp: 4}}
      - {at: 8m, topic: orders, payload: {command: resume, pipeline: hot}}
    expect:
      - {at: 2m, topic: disk, payload: {state: raised}}
      - {at: 5m, topic: hot/a, payload: {state: raised}}
      - {at: 8m, topic: hot/a, payload: {state: cleared}}
""")
    done = subprocess.run([os.environ["WEIR"], "test", "-c", "weir.yaml"], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
