"""Pipelines that are slower than the network lose nothing, and the daemon stays in reach."""

import signal
import socket
import time
from contextlib import closing
from pathlib import Path

import pytest
from harness import PATIENCE, Firehose, build_folder, wait_for
from operating import alarms, ask, run

COUNTING = """
sources: {sensors: {topic: "in/{device}"}}
pipelines:
  hot: {from: sensors, steps: [alert: {when: value > 5}], to: "out/hot/{device}"}
  count:
    from: sensors
    steps: [set: {n: "total(COST)"}, where: value = 0]
    to: out/count
"""


def slowly(milliseconds, more=""):
    plugin = build_folder() / "tests/slow.so"
    return f"plugins: {plugin}\n{more}\n" + COUNTING.replace(
        "COST", f"slow(value - value + 1, {milliseconds})"
    )


def flood(broker, count):
    """The last reading asks for the count."""
    with closing(Firehose(broker)) as firehose:
        for _ in range(count // 500):
            firehose.publish([("in/a", 1)] * 500)
        firehose.publish([("in/a", 0)])


def thread_names(weir):
    return [each.read_text() for each in Path(f"/proc/{weir.process.pid}/task").glob("*/comm")]


def test_an_idle_daemon_shows_no_backlog(broker, client, make_weir):
    weir = make_weir(COUNTING.replace("COST", "1"), main=broker)
    for count in range(1, 4):
        client.publish("in/a", 0)
        client.expect("out/count", count)
        time.sleep(0.5)  # The broker's confirmation is an input, which wakes nobody.
        status = ask(weir, "status")
        assert (status["backlog_bytes"], status["backlog_age"]) == (0, 0)


@pytest.mark.threads
def test_a_burst_passes_through_a_small_journal(broker, client, make_weir):
    weir = make_weir("state: {journal: 64KiB}" + COUNTING.replace("COST", "1"), main=broker)
    weir.stop()
    flood(broker, 3000)
    weir.start()
    assert client.expect("out/count")[0]["n"] == 3001


@pytest.mark.parametrize("version", ["3.1.1", 5])
def test_the_broker_keeps_what_does_not_fit(broker, client, make_weir, version):
    weir = make_weir(
        slowly(1, "state: {journal: 64KiB}"), main={"url": broker.url, "version": version}
    )
    client.publish("in/b", 9)
    flood(broker, 3000)
    status = wait_for(lambda: (now := ask(weir, "status"))["input_paused"] and now, "the pause")
    assert status["backlog_bytes"] < 40_000
    assert "backlog" in [problem["code"] for problem in status["problems"]]
    assert client.expect("out/hot/b")[0]["state"] == "raised"
    assert client.expect("out/count")[0]["n"] == 3001
    assert "lost" not in weir.log


@pytest.mark.threads
@pytest.mark.parametrize("version", ["3.1.1", 5])
def test_outputs_leave_while_input_waits(broker, client, make_weir, version):
    """The input behind the alarms would take longer than the test may wait for anything."""
    weir = make_weir(
        slowly(20, "state: {journal: 64KiB}"), main={"url": broker.url, "version": version}
    )
    weir.stop()
    with closing(Firehose(broker)) as firehose:
        firehose.publish([(f"in/d{number}", 9) for number in range(100)] + [("in/d99", 1)])
    flood(broker, 8000)
    weir.start(ready=False)
    for number in range(100):
        assert client.expect(f"out/hot/d{number}")[0]["state"] == "raised"
    assert client.expect("out/hot/d99", 2)[1]["state"] == "cleared"


def test_a_busy_daemon_stays_in_reach(broker, client, make_weir, tmp_path):
    """The backlog would take several times as long as the test may wait for anything."""
    weir = make_weir(slowly(50), start=False, main=broker)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.settimeout(PATIENCE)
        supervisor.bind(str(tmp_path / "notify"))
        weir.start(env={"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "600000"})
        flood(broker, 5000)
        wait_for(lambda: ask(weir, "status")["backlog_bytes"] > 200_000, "the backlog")
        for _ in range(20):
            wait_for(lambda: supervisor.recv(4096) == b"WATCHDOG=1", "the watchdog")
    assert "behind" in run(weir, "alerts").stdout
    assert "takes effect after" in run(weir, "shelve", "hot", "--for", "1h").stdout
    weir.restart("stop")
    assert ask(weir, "status")["backlog_bytes"] > 100_000


@pytest.mark.parametrize(
    ("how", "state"), [("stop", "{}"), ("kill", "{}"), ("stop", "{journal: false}")]
)
def test_a_backlog_outlasts_a_restart(broker, client, make_weir, how, state):
    weir = make_weir(slowly(2, f"state: {state}"), main=broker)
    client.publish("in/b", 9)
    flood(broker, 2500)
    client.publish("in/c", 9)
    wait_for(lambda: ask(weir, "status")["brokers"][0]["delivered"] == 1, "the first alarm")
    weir.restart(how)
    assert client.expect("out/count")[0]["n"] == 2501
    client.expect("out/hot/c")
    assert len(client.received("out/hot/b")) == 1
    assert set(alarms(weir)) == {"b", "c"}


def test_a_reload_takes_its_turn_behind_the_backlog(broker, client, make_weir):
    weir = make_weir(slowly(2), main=broker)
    flood(broker, 1500)
    wait_for(lambda: ask(weir, "status")["brokers"][0]["received"] == 1501, "the backlog")
    weir.configure(slowly(2).replace("value > 5", "value > 0"))
    run(weir, "reload")
    client.publish("in/b", 1)
    assert client.expect("out/hot/b")[0]["state"] == "raised"
    assert client.expect("out/count")[0]["n"] == 1501
    assert not client.received("out/hot/a")


def test_a_stop_does_not_wait_for_one_long_input(broker, client, make_weir):
    weir = make_weir(slowly(6000), main=broker)
    client.publish("in/slow-one", 0)
    wait_for(lambda: b"in/slow-one" in b"".join(weir.state_files().values()), "the journal")
    weir.stop()
    assert "in the middle of its work" in weir.log
    weir.start()
    assert client.expect("out/count")[0]["n"] == 1


def test_one_long_batch_starves_neither_the_watchdog_nor_a_stop(
    broker, client, make_weir, tmp_path
):
    """The batch would take several times as long as the test may wait for anything."""
    text = slowly(50).replace('"in/{device}"}', '"in/{device}", each: $}')
    weir = make_weir(text, start=False, main=broker)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.settimeout(PATIENCE)
        supervisor.bind(str(tmp_path / "notify"))
        weir.start(env={"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "600000"})
        client.publish("in/batch", [{"value": 1}] * 5000)
        wait_for(lambda: b"in/batch" in b"".join(weir.state_files().values()), "the journal")
        for _ in range(20):
            wait_for(lambda: supervisor.recv(4096) == b"WATCHDOG=1", "the watchdog")
    weir.kill()
    weir.start(ready=False)
    wait_for(lambda: "weir-work\n" in thread_names(weir), "the recovery")
    weir.stop()
    assert "in the middle of its work" in weir.log and "ready" not in weir.log


def test_a_freeze_is_no_silence(broker, client, make_weir):
    weir = make_weir(
        """
        sources: {sensors: {topic: "in/{device}"}}
        pipelines: {quiet: {from: sensors, steps: [alert: {missing: 3s}], to: "out/{device}"}}
        """,
        main=broker,
    )
    for device in "ab":
        client.publish(f"in/{device}", 1)
    wait_for(lambda: ask(weir, "status")["messages"] == 2, "the readings")
    weir.process.send_signal(signal.SIGSTOP)
    time.sleep(4)
    weir.process.send_signal(signal.SIGCONT)
    time.sleep(0.5)
    client.publish("in/a", 1)
    assert client.expect("out/b")[0]["reason"] == "no_data"
    assert (
        not client.received("out/a")
        or client.expect("out/a")[0]["time"] > (client.expect("out/b")[0]["time"])
    )
