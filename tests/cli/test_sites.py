"""Typed columns, one file included for many sites, and a test's own tables."""

import json
import os
import subprocess

import pytest


@pytest.fixture
def weir(tmp_path):
    def run(command, files, *words, code=0, **environment):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        done = subprocess.run(
            [os.environ["WEIR"], command, "-c", "weir.yaml", *words],
            capture_output=True,
            text=True,
            timeout=120,
            cwd=tmp_path,
            env=os.environ | environment,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


TYPED = """
tables:
  limits:
    file: limits.csv
    key: device
    columns:
      high: {type: number, min: -30, max: 10}
      wait: {type: duration, default: 10m}
      code: {type: text, default: null}
      used: {type: bool, default: true}
sources: {probes: {topic: "in/{device}"}}
pipelines:
  shown:
    from: probes
    steps: [lookup: limits, select: {row: limits, twice: limits.wait * 2}]
    to: out
"""


def test_cells_have_their_types_and_defaults(weir):
    tests = """
tests:
  - input: [{topic: in/a, payload: "1"}, {topic: in/b, payload: "1"}]
    expect:
      - {topic: out, payload: {row: {high: -1.5, code: "1.10", used: false}, twice: 180}}
      - {topic: out, payload: {row: {high: 3, code: null, used: true}, twice: 1200}}
"""
    rows = "device;high;wait;code;used\na;-1,5;1m30s;1.10;no\nb;3;;;\n"
    weir("test", {"weir.yaml": TYPED + tests, "limits.csv": rows})


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("device,high\na,11\n", "`high` of a cannot be 11: it must be from -30 to 10"),
        ("device,high\na,\n", "`high` of a cannot be empty"),
        ("device,high,wait\na,1,soon\n", "`wait` of a cannot be `soon`"),
        ("device,wait\na,1m\n", "no column `high`, and it has no `default`"),
        ("device,high,wiat\na,1,1m\n", "no column `wait`, but one named `wiat`"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(weir, rows, cause):
    assert cause in weir("check", {"weir.yaml": TYPED, "limits.csv": rows}, code=2)


def test_each_slip_in_a_declaration_has_its_place(weir):
    text = """tables:
  t:
    key: id
    rows: [{id: 1, a: 7}]
    columns:
      a: {type: number, max: 5}
      b: {type: number, min: 3, max: 2, default: null}
      c: {type: duration, default: 10}
      d: {type: text, min: 1, choices: [x], default: y}
      id: {type: text, editable: true}
      e: numbr
"""
    found = json.loads(weir("check", {"weir.yaml": text}, "--json", code=2).splitlines()[0])
    assert [(each["line"], each["message"]) for each in found["diagnostics"]] == [
        (4, "`a` cannot be 7: it must be at most 5"),
        (7, "`max` cannot be 2: it must be at least 3"),
        (8, "`default` cannot be `10`: it must be a duration such as 30s or 10m"),
        (9, "`min` is only for a number or a duration"),
        (9, "`default` cannot be `y`: it must be one of `x`"),
        (10, "`editable` is not for a key column"),
        (11, "`type` cannot be `numbr`"),
    ]


OWN_ROWS = """
tests:
  - tables: {limits: [{device: a, high: %s}]}
    input: [{topic: in/a, payload: "1"}]
    expect: [{topic: out, payload: {row: {high: 4, wait: 600}}}]
"""


def test_a_test_brings_its_own_rows_and_needs_no_file(weir):
    weir("test", {"weir.yaml": TYPED + OWN_ROWS % 4})
    assert "1 failed" in weir("test", {"weir.yaml": TYPED + OWN_ROWS % 5}, code=1)
    assert "from -30 to 10" in weir("test", {"weir.yaml": TYPED + OWN_ROWS % 50}, code=2)
    misnamed = TYPED + OWN_ROWS.replace("{limits:", "{limit:") % 4
    assert "did you mean `limits`" in weir("test", {"weir.yaml": misnamed}, code=2)

    second = """
  - input: [{topic: in/a, payload: "1"}]
    expect: [{topic: out, payload: {row: {high: 2}}}]
"""
    both = {"weir.yaml": TYPED + OWN_ROWS % 4 + second}
    assert "cannot be read" in weir("test", both, code=2)
    assert "2 passed" in weir("test", both | {"limits.csv": "device,high\na,2\n"})


ROOM = """sources:
  ${room}_doors:
    topic: ${room}/{door}
pipelines:
  ${room}_open:
    from: ${room}_doors
    steps:
      - alert:
          when: value = 1
          for: ${wait:-1m}
    to: alerts/${room}/${SITE}
"""


def rooms(*values):
    entries = "".join(f"  - {{file: room.yaml, with: {{{each}}}}}\n" for each in values)
    return {"weir.yaml": "include:\n" + entries, "room.yaml": ROOM}


def test_one_file_serves_several_rooms_ahead_of_the_environment(weir):
    files = rooms("room: dairy, wait: 5m", "room: meat")
    files["weir.yaml"] += """tests:
  - input: [{topic: dairy/d, payload: "1"}, {topic: meat/d, payload: "1"}]
    until: 1h
    expect: [{at: 5m, topic: alerts/dairy/north}, {at: 1m, topic: alerts/meat/north}]
"""
    weir("test", files, room="wrong", SITE="north")


def test_a_problem_names_its_inclusions_and_no_value(weir):
    files = rooms("room: a, wait: soon", "room: b", "room: c, wait: soon, key: hunter2")
    said = weir("check", files, code=2, SITE="north")
    assert said.count("room.yaml:10:16: error") == 1
    assert "note: as included at weir.yaml:2:5, weir.yaml:4:5\n" in said
    assert "has no ${key}" in said and "hunter2" not in said

    said = weir("check", rooms("room: a", "room: a, wait: 2m", "wait: 3m"), code=2, SITE="north")
    assert "`a_open` is repeated: room.yaml, as included at weir.yaml:2:5, has it" in said
    assert "room is neither under `with` nor in the environment" in said
    assert "is read once" in weir("check", rooms("room: a", "room: a"), SITE="north")


def test_a_file_that_includes_itself_ends(weir):
    twice = 'include: [{file: a.yaml, with: {n: "${n}a"}}, {file: a.yaml, with: {n: "${n}b"}}]\n'
    files = {"weir.yaml": "include: {file: a.yaml, with: {n: x}}", "a.yaml": twice + "#" * 200_000}
    assert "more than 16 MiB" in weir("check", files, code=2)
