"""What a restart keeps, whether the daemon was stopped or killed."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from harness import Daemon, wait_for
from pipelines import FREEZERS, check_round_trip, counts, settle, states

either_way = pytest.mark.parametrize("how", ["stop", "kill"])

# On the devices' own time, so that the test decides when a window closes.
WINDOWS = """
sources:
  freezers: {topic: "in/{device}"}
  meters: {topic: "meter/{device}", time: at}
pipelines:
  count: {from: freezers, steps: [set: {n: total(1)}], to: "out/count/{device}"}
  hourly:
    from: meters
    idle: 1d
    steps:
      - aggregate: {window: 1h, fields: {n: count(), used: sum(used)}}
      - where: used > 0
    to: out/hourly
"""


def two_hours_ago():
    return (int(time.time()) // 3600 - 2) * 3600


@pytest.mark.threads
@either_way
def test_an_open_window_carries_on(broker, client, make_weir, how):
    weir = make_weir(WINDOWS, main=broker)
    start = two_hours_ago()
    client.publish("meter/m", {"at": start + 1, "used": 1})
    client.publish("meter/m", {"at": start + 2, "used": 10})
    settle(client)
    getattr(weir, how)()
    client.publish("meter/m", {"at": start + 3, "used": 100})
    weir.start()
    client.publish("meter/m", {"at": start + 3600, "used": 1000})
    (result,) = client.expect("out/hourly")
    assert (result["n"], result["used"]) == (3, 111)


@either_way
def test_a_raised_alert_is_kept_and_not_raised_again(broker, client, make_weir, how):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -10})
    client.expect("out/alert/f1")
    weir.restart(how)
    client.publish("in/f1", {"temp": -9})
    assert states(client, "f1") == ["raised"]
    if how == "stop":
        assert len(client.received("out/alert/f1")) == 1
    client.publish("in/f1", {"temp": -20})
    raised, cleared = client.expect("out/alert/f1", 2)
    assert (cleared["state"], cleared["alert_id"]) == ("cleared", raised["alert_id"])
    assert counts(client, "f1") == [1, 2, 3]


@either_way
def test_a_waiting_timer_fires_after_a_restart(broker, client, make_weir, how):
    weir = make_weir(FREEZERS.replace("clear:", "for: 2s, clear:"), main=broker)
    client.publish("in/f1", {"temp": -10})
    client.expect("out/count/f1")
    stopped = datetime.now(UTC)
    weir.restart(how)
    (raised,) = client.expect("out/alert/f1")
    since, fired = (datetime.fromisoformat(raised[field]) for field in ("since", "time"))
    assert since < stopped
    assert (fired - since).total_seconds() == pytest.approx(2, abs=0.1)
    assert states(client, "f1") == ["raised"]


@either_way
def test_a_retained_message_counts_once(broker, client, make_weir, how):
    client.publish("in/f1", {"temp": -20}, retain=True)
    weir = make_weir(FREEZERS, main=broker)
    assert counts(client, "f1") == [1]
    weir.restart(how)
    assert counts(client, "f1") == [1]
    getattr(weir, how)()
    client.publish("in/f1", {"temp": -21}, retain=True)
    weir.start()
    assert counts(client, "f1") == [1, 2]


@either_way
def test_a_new_threshold_keeps_the_state(broker, client, make_weir, how):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -10})
    client.expect("out/alert/f1")
    weir.configure(FREEZERS.replace("temp < -17", "temp < -30"))
    weir.restart(how)
    client.publish("in/f1", {"temp": -20})
    assert states(client, "f1") == ["raised"]
    client.publish("in/f1", {"temp": -31})
    assert states(client, "f1") == ["raised", "cleared"]
    assert counts(client, "f1") == [1, 2, 3]


@either_way
def test_an_alert_taken_out_of_the_file_is_cleared(broker, client, make_weir, how):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -10})
    client.expect("out/alert/f1")
    weir.configure(WINDOWS)
    weir.restart(how)
    cleared = client.expect("out/alert/f1", 2)[1]
    assert (cleared["state"], cleared["reason"]) == ("cleared", "reloaded")


def test_a_filter_taken_out_of_the_file_leaves_the_session(broker, make_weir):
    broker.stop()
    with broker.settings.open("a") as settings:
        settings.write("log_type all\n")
    broker.start()
    weir = make_weir(WINDOWS, main=broker)
    weir.configure(FREEZERS)
    weir.restart("kill")
    broker.wait_log(r"Received UNSUBSCRIBE from \S+\n\d+: \s*meter/\+")


def test_a_second_daemon_is_refused(broker, client, make_weir, tmp_path):
    first = make_weir(FREEZERS, main=broker)
    second = Daemon(tmp_path / "second", first.brokers, FREEZERS)
    second.state = first.state
    second.start(ready=False)
    try:
        wait_for(lambda: not second.alive, "the second daemon to give up")
    finally:
        second.kill()
    assert second.wait() == 1
    assert str(first.state) in second.log
    check_round_trip(client)


def test_a_locked_database_is_waited_for(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -20})
    client.expect("out/count/f1")
    weir.stop()
    with closing(sqlite3.connect(weir.state / "state.db", isolation_level=None)) as backup:
        backup.execute("begin exclusive")
        weir.start(ready=False)
        weir.wait_log("locked the state database; waiting")
        weir.process.terminate()
        assert weir.wait() == 1 and "locked, and it is left as it is" in weir.log
        weir.start(ready=False)
        weir.wait_log("locked the state database; waiting")
    weir.wait_ready()
    client.publish("in/f1", {"temp": -20})
    assert client.expect("out/count/f1", 2)[-1]["n"] == 2
    assert "damaged" not in weir.log and not list(weir.state.glob("*damaged*"))
