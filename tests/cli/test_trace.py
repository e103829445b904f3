"""`weir replay --trace`."""

import json
import os
import random
import subprocess

import pytest

EVERY_STEP = """
sources:
  pumps: {topic: "pump/{id}", time: ts, dedupe: seq}
  valves: {topic: "valve/{id}", time: ts}
pipelines:
  smooth:
    from: pumps
    delay: 2s
    steps:
      - where: changed(p, 2) or total(p) > 500 or anomaly(p) > 0.99
      - set: {jump: p - prev(p)}
      - join: {with: valves, latest: 1m, unmatched: keep, where: valves.p > 1}
      - throttle: 2s
      - aggregate:
          window: {size: 10s, every: 5s}
          fields: {top: max(p), high: count() filter (where p > prev(p))}
      - select: [top, high]
    to: out/{id}
  burst:
    from: smooth
    steps:
      - alert: {when: top > prev(top), for: 5s, repeat: 10s, missing: 20s}
    to: alerts/{id}
"""


@pytest.fixture
def replay(tmp_path):
    def run(configuration, messages, *options, code=0):
        (tmp_path / "weir.yaml").write_text(configuration)
        lines = (
            json.dumps({"tst": 1767225600 + at, "topic": topic, "payload": payload}) + "\n"
            for at, topic, payload in messages
        )
        done = subprocess.run(
            [os.environ["WEIR"], "replay", "-c", tmp_path / "weir.yaml", "-", *options],
            input="".join(lines),
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done

    return run


def one_step(step):
    return f"sources: {{s: {{topic: 'in/{{id}}'}}}}\npipelines: {{p: {{from: s, steps: [{step}]}}}}"


@pytest.mark.parametrize("seed", range(3))
def test_tracing_changes_no_output(replay, seed):
    dice = random.Random(seed)
    messages = [
        (
            at,
            f"{dice.choice(['pump', 'pump', 'valve'])}/{dice.randrange(2)}",
            {"p": dice.randrange(9), "ts": 1767225600 + at - dice.randrange(15), "seq": at // 2},
        )
        for at in range(200)
    ]
    plain, traced = replay(EVERY_STEP, messages), replay(EVERY_STEP, messages, "--trace")
    assert traced.stdout == plain.stdout
    assert traced.stderr.count(" sent to ") == len(plain.stdout.splitlines())
    for said in ("filters it out", "with jump =", "3 join", "raises burst", "as late", "duplicate"):
        assert said in traced.stderr


@pytest.mark.parametrize(
    ("condition", "payloads", "said"),
    [
        ("abs(v - prev(v)) > 5", [{"v": 1}, {"v": 9}], "is true: abs(9 - 1) > 5"),
        ("total(v) > 2", [{"v": 1}, {"v": 1}], "is false: 2 > 2"),
        ("anomaly(v) > 0.9", [{"v": at % 2} for at in range(400)], "0.9` is false: 0"),
        ("a.b[0] = 'x'", [{"a": {"b": ["y"]}}], "is false: 'y' = 'x'"),
        ("v > 8", [{"v": 8.00000001}], "is true: 8.00000001 > 8"),
        ("v > 8", [{"v": 1 / 3}], "is false: 0.333333 > 8"),
        ("v > 8", [{"v": "unavailable"}], "cannot be compared: 'unavailable' > 8"),
        ("a.c > 8", [{"a": {"b": 1}}], "there is no value for `a.c`: null > 8"),
        ("a.c > 8", [{"a": {"b": 1}}], "`a.c` never arrives"),
    ],
)
def test_a_condition_has_its_values_filled_in(replay, condition, payloads, said):
    messages = [(at, "in/x", payload) for at, payload in enumerate(payloads)]
    step = json.dumps({"where": condition})
    assert said in replay(one_step(step), messages, "--trace").stderr


def test_a_timer_is_told_with_its_deadline(replay):
    messages = [(0, "in/a", {"v": 9}), (1, "in/b", {"v": 9}), (90, "in/a", {"v": 0})]
    trace = replay(one_step("{alert: {when: v > 5, for: 1m}}"), messages, "--trace", "--key", "a")
    story = trace.stderr[trace.stderr.index("2026-01-01T") :]
    assert [" ".join(line.split()) for line in story.splitlines()[:6]] == [
        "2026-01-01T00:00:00Z p a",
        "reading from s: v = 9",
        "1 alert when `v > 5` is true: 9 > 5",
        "1 alert p is pending: it is raised at 2026-01-01T00:01:00Z"
        " unless its condition turns false",
        "2026-01-01T00:01:00Z p a",
        "1 alert raises p as warning",
    ]


def test_a_pattern_and_a_lookup_are_told(replay):
    steps = """{lookup: {table: limits, unmatched: drop}},
      {pattern: {match: calm high, define: {calm: v < limits.most, high: v > calm.v + 5}}}"""
    table = "tables: {limits: {key: id, rows: [{id: a, most: 3}]}}\n"
    messages = [(0, "in/a", {"v": 1}), (1, "in/b", {"v": 1}), (2, "in/a", {"v": 9})]
    trace = replay(table + one_step(steps), messages, "--trace").stderr
    assert 'passes it on with limits = {id = "a", most = 3}' in trace
    assert "the table has no row for it" in trace
    assert "calm: `v < limits.most` is true: 1 < 3" in trace
    assert 'waits_for = "high"' in trace
    assert "high: `v > calm.v + 5` is true: 9 > 1 + 5" in trace
    assert "never arrives" not in trace


def test_payloads_cannot_steer_the_terminal(replay):
    messages = [(0, "in/a", {"\x1b[2J": "\x9b"})]
    trace = replay(one_step("{where: v > 1}"), messages, "--trace").stderr
    assert "\\x1b[2J" in trace
    assert not {"\x1b", "\x9b"} & set(trace)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--key", "a"], "--key goes with --trace"),
        (["--compare"], "--compare goes with --journal"),
        (["--journal"], "either an INPUT or --journal"),
        (["--trace", "--pipeline", "q"], "no pipeline named 'q'"),
    ],
)
def test_options_that_do_not_fit_are_refused(replay, options, said):
    assert said in replay(one_step("{where: v > 1}"), [], *options, code=2).stderr


def test_a_refresh_is_told_only_when_it_makes_a_difference(replay):
    step = "alert: {when: 'coalesce(latest(flow, 1m) < 5, true)'}"
    messages = [(0, "in/a", {"flow": 9}), (0, "in/b", {"flow": 1}), (600, "in/c", {"flow": 9})]
    trace = replay(one_step(step), messages, "--trace").stderr
    assert trace.count("`latest(flow, 60)` ran out, so p judges the record of") == 1
    assert trace.count("raises p") == 2
