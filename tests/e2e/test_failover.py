"""A failover pair on a real broker. `pytest -s` shows the figures."""

import os
import signal
import time
from contextlib import closing

import pytest
from harness import RATE, wait_for
from operating import alarms, ask, run
from pairing import Load, Pair, failover_of
from pipelines import FREEZERS, counts, states
from test_backlog import flood, slowly
from test_plugins import LEVELS, built
from test_quarantine import ALERT, PLANT, quarantines, write_plugin

AUDITED = """
sources:
  readings: {topic: "in/{device}"}
pipelines:
  slips:
    from: readings
    steps: [set: {step: n - prev(n)}, where: step != 1]
    to: out/slips
  ledger:
    from: readings
    steps: [set: {seen: total(1), sum: total(n)}, where: n % 20 == 0 or last]
    to: out/ledger
  hot:
    from: readings
    steps: [alert: {when: hot}]
    to: out/hot
"""

FAULTS = ["kill", "freeze", "cut"]


@pytest.fixture
def make_pair(broker, make_weir):
    made = []

    def make(text, timeout="1s"):
        made.append(Pair(broker, make_weir, text, timeout))
        return made[-1]

    yield make
    for pair in made:
        for node in pair.nodes:
            if node.alive:
                node.process.send_signal(signal.SIGCONT)
        pair.close()


def fail_over(pair, fault):
    """Gives the seconds from the fault to the standby's first output."""
    active, standby = pair.formed()
    outputs = pair.cable_of(standby).outputs
    before, began = len(outputs), time.monotonic()
    if fault == "kill":
        active.kill()
    elif fault == "freeze":
        active.process.send_signal(signal.SIGSTOP)
    else:
        pair.cable_of(active).cut = True
    wait_for(lambda: len(outputs) > before, "the standby's first output")
    if fault == "kill":
        active.start()
    elif fault == "freeze":
        active.process.send_signal(signal.SIGCONT)
    else:
        pair.cable_of(active).cut = False
    return outputs[before] - began


def audit(pair, client, load):
    """Checks all that the pair made of the load, once that has ended."""
    client.publish("in/f1", Load.reading(load.sent) | {"last": True})
    sent = load.sent + 1
    ledger = wait_for(
        lambda: next((m.json for m in client.received("out/ledger") if b"last" in m.payload), None),
        "the last reading",
    )
    steps = [message.json["step"] for message in client.distinct("out/slips")]
    lost = sum(step - 1 for step in steps if step > 1)
    twice = ledger["seen"] - (sent - lost)
    notices = client.expect("out/hot", load.sent // 250 + 1)
    topics = ["out/ledger", "out/hot"]
    repeats = sum(len(client.received(each)) - len(client.distinct(each)) for each in topics)
    print(
        f"{sent} messages at {sent / load.seconds:.0f} a second: "
        f"{lost} lost, {twice} counted twice; "
        f"{len(notices)} notices; {repeats} outputs repeated under their weir-id"
    )
    assert (steps, ledger["seen"], ledger["sum"]) == ([], sent, sum(range(sent)))
    assert pair.turns() <= pair.takeovers(), "two nodes were publishing"
    return notices


def expected_states(load):
    return [("raised", "cleared")[turn % 2] for turn in range(load.sent // 250 + 1)]


def run_through_faults(pair, broker, client, faults):
    pair.start()
    with closing(Load(broker, rate=min(1000, RATE))) as load:
        client.expect("out/ledger")
        seconds = [fail_over(pair, fault) for fault in faults]
        pair.formed()
    print(f"\ntook over in {min(seconds):.2f} to {max(seconds):.2f} s")
    return seconds, audit(pair, client, load), expected_states(load)


@pytest.mark.threads
def test_takeovers_under_load_lose_nothing(broker, client, make_pair):
    # Under a sanitizer and beside other tests, a node may need over a second to hear its own beat.
    pair = make_pair(AUDITED, "3s" if os.environ.get("WEIR_SANITIZER") else "1s")
    _, notices, expected = run_through_faults(pair, broker, client, FAULTS)
    # A starved machine can make both nodes doubt, and then an alert announces itself again.
    once = {(each["alert_id"], each["state"]): each["state"] for each in notices}
    assert list(once.values()) == expected[: len(once)]
    wait_for(
        lambda: client.received("out/hot")[-1].json["state"] == expected[-1], "the last notice"
    )


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_ten_takeovers_each_within_five_seconds(broker, client, make_pair, fault):
    pair = make_pair(AUDITED, timeout="3s")
    seconds, notices, expected = run_through_faults(pair, broker, client, [fault] * 10)
    assert [each["state"] for each in notices] == expected
    assert pair.turns() == 11
    assert max(seconds) < 5


def test_a_handover_and_a_stop_keep_the_alarms(client, make_pair):
    pair = make_pair(FREEZERS, timeout="3s")
    first, second = pair.start()
    client.publish("in/f1", {"temp": -10})
    client.expect("out/alert/f1")
    run(first, "ack", "too_warm", "f1")
    assert "not the active one" in run(second, "ack", "too_warm", "f1", code=1).stderr
    assert "is standby, paired with" in run(second, "status").stdout

    assert ask(first, "handover") == {"active": failover_of(second)["node"]}
    assert pair.formed() == [second, first]
    assert alarms(second)["f1"]["acknowledged"]
    assert ask(first, "handover") == {"active": failover_of(first)["node"]}
    pair.formed()

    first.stop()
    client.publish("in/f1", {"temp": -20})
    assert states(client, "f1") == ["raised", "cleared"]
    assert counts(client, "f1") == [1, 2]
    assert client.received("out/status")[-1].payload == b"online"
    assert "no standby in step" in run(second, "handover", code=1).stderr
    assert "no_standby" in [each["code"] for each in ask(second, "status")["problems"]]


def test_a_node_reads_its_own_table_when_it_takes_over(client, make_pair):
    pair = make_pair(
        """
tables: {limits: {file: limits.csv, key: device}}
sources: {readings: {topic: "in/{device}"}}
pipelines: {limit: {from: readings, steps: [lookup: {table: limits}], to: out/limit}}""",
        timeout="3s",
    )
    for node in pair.nodes:
        (node.file.parent / "limits.csv").write_text("device,max\nf1,1\n")
    active, standby = pair.start()
    (standby.file.parent / "limits.csv").write_text("device,max\nf1,2\n")
    standby.wait_log("table limits was read again")
    active.stop()
    standby.wait_log("table limits was read again", count=2)
    client.publish("in/f1", {})
    assert client.expect("out/limit")[0]["limits"]["max"] == 2


def test_a_different_plugin_or_pipeline_is_refused_by_name(client, make_pair):
    pair = make_pair(LEVELS, timeout="3s")
    for node in pair.nodes:
        plugin = node.file.parent / "vibration.so"
        plugin.write_bytes(built("vibration.so"))
        plugin.chmod(0o644)
    active, standby = pair.start()
    for _ in range(4):
        client.publish("in/p1", {"v": 2})
    client.expect("out/level/p1")
    wait_for((active.file.parent / "levels.jsonl").exists, "the active node's file")
    assert not (standby.file.parent / "levels.jsonl").exists()

    (standby.file.parent / "vibration.so").write_bytes(built("vibration.so") + b"\0")
    active.wait_log("refused as the standby: the plugin vibration.so differs")
    assert failover_of(standby)["role"] == "refused"
    (standby.file.parent / "vibration.so").write_bytes(built("vibration.so"))
    pair.formed()

    for node in standby, active:
        node.configure(pair.text(LEVELS.replace("count: 4", "count: 8"), pair.nodes.index(node)))
    run(standby, "reload")
    standby.wait_log(r"refused as the standby of \w: pipelines.level differs")
    run(active, "reload")
    assert pair.formed() == [active, standby]

    active.configure(LEVELS)
    assert "takes a restart" in run(active, "reload", code=2).stderr


def test_a_standby_learns_of_a_quarantine(make_pair, client):
    pair = make_pair(PLANT % ALERT)
    for node in pair.nodes:
        write_plugin(node, "call")
    active, standby = pair.start()
    standby.stop()
    client.publish("in/a", 666)
    assert active.wait() != 0
    active.start()
    client.expect("out/count")
    standby.start()
    assert pair.formed() == [active, standby]
    active.kill()
    client.publish("in/a", 666)
    assert client.expect("out/count", 2)[-1]["n"] == 2
    assert quarantines(standby)[0].endswith("pipelines: victim")


def test_a_takeover_with_a_backlog_stays_in_reach(broker, make_pair):
    """The backlog would take several times as long as the test may wait for anything."""
    active, standby = make_pair(slowly(50), timeout="3s").start()
    flood(broker, 5000)
    wait_for(lambda: ask(standby, "status")["brokers"][0]["received"] > 5000, "the flood")
    active.kill()
    standby.wait_log("this node is now active")
    assert ask(standby, "status")["backlog_bytes"] > 100_000
    standby.stop()
    assert "with the state saved" in standby.log


def test_a_limit_that_was_set_holds_on_the_other_node(client, make_pair):
    text = """
sources: {probes: {topic: "in/{device}"}}
tables:
  limits: {key: device, rows: [{device: a, high: 9}], columns: {high: {type: number, editable: 1}}}
pipelines:
  hot: {from: probes, steps: [lookup: limits, alert: {when: value > limits.high}], to: out/hot}
"""
    pair = make_pair(text, timeout="3s")
    active, standby = pair.start()
    run(standby, "set", "limits", "a", "high=1", code=1)
    run(active, "set", "limits", "a", "high=1")
    run(active, "handover")
    assert pair.formed()[0] is standby
    client.publish("in/a", 5)
    assert client.expect("out/hot")[0]["state"] == "raised"
