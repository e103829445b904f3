"""The alarm log and `weir report`, on a real daemon."""

import csv
import io
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from glob import glob

import pytest
from harness import wait_for
from operating import alarms, ask, run
from test_history import stored

SITE = """
sources:
  freezers: {topic: "in/{device}", time: ts}
  pumps: {topic: "pump/{device}"}
tables:
  limits: {key: device, rows: [{device: f1, high: -15}, {device: dead, high: -15}]}
pipelines:
  warm:
    from: freezers
    steps:
      - lookup: {table: limits}
      - alert: {when: temp > limits.high, message: "<b>{temp}</b>"}
    to: out/warm
  dry:
    from: pumps
    steps: [alert: {when: value < 1}]
    to: out/dry
  daily:
    from: freezers
    idle: 30d
    steps: [aggregate: {window: 1d, fields: {highest: max(temp)}}]
    to: [out/daily, {table: daily, keep: 30d}]
"""
DAY = 86400
MIDNIGHT = int(time.time()) // DAY * DAY - 6 * DAY
WHY = '=HYPERLINK("x") <i>door</i>'


def date(day):
    return datetime.fromtimestamp(MIDNIGHT + day * DAY, UTC).date().isoformat()


def events(weir):
    return [each["event"] for each in ask(weir, "alerts", "--history", "--since", "1h")["history"]]


@pytest.fixture
def site(make_weir, broker, client):
    """f1 is too warm on day 0, silent on day 1, and well on day 2."""
    weir = make_weir(SITE, main=broker)
    for hour, temp in ((1, -20), (2, -9), (3, -19), (49, -21), (73, -22)):
        client.publish("in/f1", {"ts": MIDNIGHT + hour * 3600, "temp": temp})
    client.publish("pump/f1", 0)
    client.expect("out/daily", 2)
    client.expect("out/dry")
    run(weir, "ack", "warm", "f1", "--by", "ann", "--why", WHY)
    return weir


def test_the_log_reads_the_same_from_the_daemon_the_saved_state_and_the_file(site):
    expected = ["started", "raised", "cleared", "raised", "acknowledged"]
    assert events(site) == expected
    site.kill()
    assert events(site) == expected
    site.start()
    run(site, "reload")
    site.stop()
    expected += ["down", "reloaded"]
    assert events(site) == expected
    assert [each["event"] for each in ask(site, "query", "SELECT * FROM alarm_log")] == expected
    assert stored(site, "SELECT entry ->> 'event' FROM _log") == [(each,) for each in expected]
    assert [each["event"] for each in ask(site, "alerts", "--history")["history"]] == expected[1:5]
    assert f"by ann ({WHY})" in run(site, "alerts", "--history", "--since", "1h").stdout
    assert ask(site, "alerts", "--history", "--since", "2h", "--until", "1h")["history"] == []
    assert "--since needs" in run(site, "alerts", "--history", "--since", "7", code=2).stderr


def test_a_report_has_every_day_and_every_listed_device(site):
    words = ("report", "--since", date(0), "--until", date(3), "--timezone", "UTC")
    report = ask(site, *words)
    dead, f1 = report["tables"][0]["keys"]
    assert (dead["key"], dead["has_data"], dead["days_without_data"]) == ("dead", False, 3)
    assert [(day["day"], [row["values"] for row in day["rows"]]) for day in f1["days"]] == [
        (date(0), [{"highest": -9}]),
        (date(1), []),
        (date(2), [{"highest": -21}]),
    ]
    (excursion,) = f1["excursions"]
    assert excursion["began"] == f"{date(0)}T02:00:00+00:00"
    assert [(each["by"], each["why"]) for each in excursion["actions"]] == [("ann", WHY)]

    lately = ask(site, "report", "--since", "1h")
    assert lately["health"]["alarms"] == 2
    assert [each["alert"] for each in lately["other_excursions"]] == ["dry"]

    site.stop()
    lines = list(csv.DictReader(io.StringIO(run(site, *words, "--format", "csv").stdout)))
    assert [each["why"] for each in lines if each["section"] == "excursion"] == ["'" + WHY]
    assert [each["daily.highest"] for each in lines if each["section"] == "day"] == (
        ["", "", "", "-9", "", "-21"]
    )
    page = run(site, *words).stdout
    assert "No data in this period" in page and "<i>door" not in page and "<b>-9" not in page
    assert "there are: daily" in run(site, *words, "--table", "dayly", code=1).stderr
    assert "give --since" in run(site, "report", code=2).stderr


CHANGING = """
sources:
  freezers: {topic: "in/{device}"}
tables:
  limits:
    key: device
    rows: [{device: f1, high: -15}]
    columns: {high: {type: number, editable: true}}
pipelines:
  warm:
    from: freezers
    steps: [lookup: {table: limits}, alert: {when: value > limits.high}]
    to: out/warm
contacts: {store: out/phone}
notify:
  all: {group: {wait: 0}, to: [store]}
"""


def test_limits_messages_and_pauses_reach_the_log_and_the_report(make_weir, broker, client):
    weir = make_weir(CHANGING, main=broker)
    client.publish("in/f1", -9)
    client.expect("out/phone")
    run(weir, "set", "limits", "f1", "high=-12", "--by", "ann", "--why", "new stock")
    run(weir, "pause", "warm", "--by", "bob", "--why", "cleaning")
    run(weir, "resume", "warm", "--by", "bob")
    weir.restart("kill")
    assert events(weir) == [
        "started",
        "raised",
        "notified",
        "limit_changed",
        "paused",
        "resumed",
        "down",
    ]
    sql = "SELECT old, new, \"by\", why FROM alarm_log WHERE event = 'limit_changed'"
    assert ask(weir, "query", sql) == [{"old": -15, "new": -12, "by": "ann", "why": "new stock"}]
    report = ask(weir, "report", "--since", "1h")
    assert [each["told"] for each in report["other_excursions"]] == [["store"]]
    assert [each["by"] for each in report["changes"] if "by" in each] == ["ann", "bob", "bob"]


@pytest.mark.slow
def test_one_start_with_the_clock_40_days_ahead_purges_nothing(site):
    (library,) = glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    site.stop()
    before = stored(site, "SELECT _time FROM daily"), stored(site, "SELECT entry FROM _log")
    assert len(before[0]) == 2
    site.start(env={"LD_PRELOAD": library, "FAKETIME": "+40d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"})
    jumps = "SELECT count(*) FROM _clock WHERE owner = 'tables'"
    wait_for(lambda: stored(site, jumps) == [(2,)], "`keep` to be enforced")
    site.stop()
    assert stored(site, "SELECT _time FROM daily")[:2] == before[0]
    assert stored(site, "SELECT entry FROM _log")[: len(before[1])] == before[1]


def test_an_alarm_that_was_lost_with_the_state_is_over(make_weir, broker, client):
    weir = make_weir(SITE, main=broker)
    client.publish("pump/kept", 0)
    client.expect("out/dry")
    weir.stop()
    earlier = (weir.state / "state.db").read_bytes()
    weir.start()
    client.publish("pump/lost", 0)
    wait_for(lambda: "lost" in alarms(weir), "the second alarm")
    weir.stop()
    (weir.state / "state.db").write_bytes(earlier)
    shutil.rmtree(weir.state / "journal")
    weir.start()
    found = ask(weir, "report", "--since", "1h")["other_excursions"]
    assert [(each["key"], each["ended"] is None, each.get("ending")) for each in found] == [
        ("kept", True, None),
        ("lost", False, "state_lost"),
    ]


def test_a_full_log_is_a_problem_with_a_count(make_weir, broker):
    weir = make_weir(SITE, main=broker)
    weir.stop()
    ((entries,),) = stored(weir, "SELECT count(*) FROM _log")
    with closing(sqlite3.connect(weir.state / "history.db")) as file, file:
        # `place` counts the bytes so far.
        file.execute("INSERT INTO _log SELECT 200 << 20, time, 1, entry FROM _log LIMIT 1")
    weir.start()
    wait_for(lambda: "log_full" in events(weir), "the log to be trimmed")
    wait_for(lambda: ask(weir, "status")["alarm_log_removed_early"] == entries, "the count")
    problems = {each["code"]: each["severity"] for each in ask(weir, "status")["problems"]}
    assert problems["alarm_log_full"] == "warning"
