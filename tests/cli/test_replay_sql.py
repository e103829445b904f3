"""`weir replay --sql`."""

import json
import os
import subprocess

import pytest

ROWS = """\
ts,device,temp
2026-01-01T00:00:01Z,a,1
2026-01-01T00:00:31Z,a,5
2026-01-01T00:00:41Z,b,7
2026-01-01T00:01:31Z,a,9
"""

CAPTURE = """\
{"tst": "2026-01-01T00:00:01Z", "topic": "probe/a", "payload": {"temp": 1}}
{"tst": "2026-01-01T00:00:02Z", "topic": "probe/a", "payload": {"temp": 9}}
{"tst": "2026-01-01T00:00:03Z", "topic": "door", "payload": "open"}
"""


@pytest.fixture
def replay(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)
    (tmp_path / "day.jsonl").write_text(CAPTURE)

    def run(*arguments):
        command = [os.environ["WEIR"], "replay", "--sql", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


def rows(done):
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr and "bad_time" not in done.stderr
    return [json.loads(line)["payload"] for line in done.stdout.splitlines()]


def test_a_query_without_time_needs_none(replay):
    assert rows(replay("SELECT temp FROM log WHERE temp > 5", "rows.csv")) == [
        {"temp": 7},
        {"temp": 9},
    ]
    assert rows(replay("SELECT $topic FROM log WHERE value = 'open'", "day.jsonl")) == [
        {"$topic": "door"}
    ]


def test_time_comes_from_the_query_or_from_arrival(replay):
    means = [{"device": "a", "t": 3}, {"device": "b", "t": 7}, {"device": "a", "t": 9}]
    short = "SELECT avg(temp) AS t FROM log GROUP BY device WINDOW 1m"
    long = (
        "SELECT avg(temp) t FROM TUMBLE(TABLE log, DESCRIPTOR(ts), 1m) GROUP BY device, window_end"
    )
    assert rows(replay(short, "rows.csv", "--arrival", "ts")) == means
    assert rows(replay(long, "rows.csv")) == means
    refused = replay(short, "rows.csv")
    assert refused.returncode == 2 and "--arrival" in refused.stderr


def test_a_renamed_time_orders_a_pattern(replay):
    query = """
        SELECT * FROM (SELECT ts AS moment, device, temp FROM log) MATCH_RECOGNIZE (
          PARTITION BY device ORDER BY moment MEASURES COUNT(U.*) AS rises
          PATTERN (A U+) DEFINE U AS temp > PREV(temp))"""
    assert rows(replay(query, "rows.csv")) == [{"device": "a", "rises": 2}]


def test_two_files_are_joined(replay):
    query = (
        "SELECT a.temp, b.temp AS later FROM a JOIN b"
        " ON a.device = b.device AND b.ts > a.ts AND b.ts < a.ts + 1m"
    )
    done = replay(query, "a=rows.csv", "b=rows.csv", "--arrival", "ts")
    assert rows(done) == [{"device": "a", "temp": 1, "later": 5}]


def test_a_name_can_be_a_topic_filter(replay):
    query = "SELECT max(temp) FROM `probe/{device}` GROUP BY device WINDOW 1m"
    assert rows(replay(query, "day.jsonl")) == [{"device": "a", "max(temp)": 9}]


def test_with_a_configuration_only_the_query_is_printed(replay, tmp_path):
    (tmp_path / "weir.yaml").write_text(
        "sources: {probes: {topic: 'probe/{device}'}}\n"
        "pipelines: {hot: {from: probes, steps: [where: temp > 8], to: hot}}\n"
    )
    done = replay("SELECT -temp AS t FROM hot", "-c", "weir.yaml", "day.jsonl")
    assert rows(done) == [{"device": "a", "t": -9}]


def test_an_error_points_into_the_query(replay):
    done = replay("SELECT temp,\n  abz(temp) FROM log", "rows.csv")
    assert done.returncode == 2 and not done.stdout
    assert done.stderr.startswith("<query>:2:3: error: unknown function `abz`")


def test_the_notices_of_two_keys_give_only_their_own_rows(replay, tmp_path):
    (tmp_path / "weir.yaml").write_text(
        "sources: {log: {topic: 'log/{device}', time: ts}}\n"
        "pipelines: {hot: {from: log, steps: [alert: {when: temp > 4}], to: 'out/{device}'}}\n"
    )
    found = rows(replay("SELECT state FROM hot", "rows.csv", "-c", "weir.yaml"))
    assert found == [{"device": device, "state": "raised"} for device in "ab"]
