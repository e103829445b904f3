"""After lost state, or a broker's crash, the retained notices agree with `weir alerts`."""

import itertools
import shutil
import signal

import pytest
from harness import wait_for
from operating import alarms, ask, run

HOT = """
sources: {s: {topic: "in/{device}"}}
pipelines:
  hot: {from: s, steps: [alert: {when: t > 5}], to: "out/{device}"}
"""
NO_JOURNAL = HOT + "state: {journal: false, snapshot_every: 1h}\n"
VERSIONS = pytest.mark.parametrize("version", ["5", "3.1.1"])


@pytest.fixture
def retained(make_client, broker):
    """Gives the states that a late subscriber reads, by device."""
    numbers = itertools.count()

    def read():
        late, end = make_client(broker, "out/#", "end/#"), f"end/{next(numbers)}"
        late.publish(end, "now")
        wait_for(lambda: late.received(end), "the end of the retained messages")
        late.close()
        return {
            topic.removeprefix("out/"): messages[0].json["state"]
            for topic, messages in late.by_topic.items()
            if messages[0].retain
        }

    return read


def set_temperatures(client, **temperatures):
    """Each must change its alarm."""
    for device, temperature in temperatures.items():
        count = len(client.distinct(f"out/{device}"))
        client.publish(f"in/{device}", {"t": temperature})
        wait_for(lambda d=device, c=count: len(client.distinct(f"out/{d}")) > c, "a notice")


def wait_erased(client, device):
    wait_for(lambda: not client.received(f"out/{device}")[-1].payload, f"{device} to be erased")


def losses(weir):
    return [each["what"] for each in ask(weir, "status")["losses"]]


@VERSIONS
def test_a_broker_that_went_back_is_put_right(broker, client, make_weir, retained, version):
    weir = make_weir(HOT, main={"url": broker.url, "version": version})
    set_temperatures(client, cleared=9, same=9, retired=9)
    broker.process.send_signal(signal.SIGUSR1)
    wait_for(broker.saved_sessions.exists, "the broker's save")
    set_temperatures(client, cleared=1, new=9)
    run(weir, "forget", "hot", "retired")
    wait_erased(client, "retired")
    wait_for(lambda: ask(weir, "status")["queued"] == 0, "the last confirmation")
    broker.kill()
    broker.start()

    truth = {"cleared": "cleared", "same": "raised", "new": "raised"}
    wait_for(lambda: retained() == truth, "the truth at the broker")
    assert len({each.weir_id for each in client.received("out/same")}) == 1
    assert version == "5" or len(client.received("out/same")) <= 2  # The broker's own repeat.
    assert ask(weir, "status")["messages"] <= 8  # It may send the three readings again.
    assert losses(weir) == []


@VERSIONS
def test_a_lost_key_s_raise_is_erased_and_nobody_else_s(broker, client, make_weir, version):
    weir = make_weir(NO_JOURNAL, main={"url": broker.url, "version": version})
    client.publish("out/note", {"state": "raised", "alert": "another"}, retain=True)
    client.publish("out/text", "raised", retain=True)
    set_temperatures(client, lost=9)
    weir.stop()
    (weir.state / "state.db").write_bytes(b"")
    weir.start()
    wait_erased(client, "lost")
    set_temperatures(client, later=9)
    assert [len(client.received(f"out/{each}")) for each in ("note", "text")] == [1, 1]
    assert ask(weir, "status")["messages"] == 1


def test_another_daemon_s_raise_is_left_alone(broker, client, make_weir, retained):
    make_weir(HOT.replace("in/", "theirs/"), main=broker)
    client.publish("theirs/b", {"t": 9})
    client.expect("out/b")
    weir = make_weir(NO_JOURNAL, main=broker)
    set_temperatures(client, a=9)
    weir.stop()
    (weir.state / "state.db").unlink()
    weir.start()
    wait_erased(client, "a")
    set_temperatures(client, later=9)
    assert retained() == {"b": "raised", "later": "raised"}


def test_a_power_cut_erases_no_other_gateway_s_raise_on_3_1_1(broker, client, make_weir, retained):
    weir = make_weir(HOT, main={"url": broker.url, "version": "3.1.1"})
    set_temperatures(client, a=9)
    weir.kill()
    marker = weir.state / "intact"
    marker.write_text("another boot\n" + marker.read_text().partition("\n")[2])
    client.publish("out/theirs", {"alert": "hot", "state": "raised"}, retain=True)
    client.publish("out/a", "", retain=True)
    weir.start()
    assert "may have lost its latest input" in weir.log
    wait_for(lambda: "a" in retained(), "the end of the check")
    assert retained() == {"a": "raised", "theirs": "raised"}


def test_a_reading_that_fits_the_notices_filter_counts_once(broker, client, make_weir):
    weir = make_weir(HOT.replace("in/{device}", "{device}/t"), main=broker)
    client.publish("a/t", {"t": 9})
    client.expect("out/a")
    weir.stop()
    client.publish("out/a", "", retain=True)
    weir.start()
    sent = 0
    while "retained notices right" not in weir.log:
        client.publish("out/t", {"t": 1})
        sent += 1
    client.publish("b/t", {"t": 9})
    client.expect("out/b")
    assert ask(weir, "status")["brokers"][0]["received"] == sent + 1


def test_a_broker_that_may_not_be_read_gets_the_notices_again(
    tmp_path, make_broker, make_client, make_weir
):
    rules = tmp_path / "acl"
    rules.write_text("topic read in/#\ntopic write out/#\n")
    broker = make_broker(front=["allow_anonymous true", f"acl_file {rules}"])
    client = make_client(broker)
    weir = make_weir(NO_JOURNAL, main={"url": f"mqtt://127.0.0.1:{broker.front_port}"})
    set_temperatures(client, a=9)
    weir.restart("stop")
    first, again = client.expect("out/a", 2)
    assert first == again

    weir.stop()
    (weir.state / "state.db").unlink()
    weir.start()
    client.publish("in/a", {"t": 1})
    wait_erased(client, "a")


def damage_database(state):
    (state / "state.db").write_bytes(b"x" * 9000)


def remove_last_segment(state):
    max((state / "journal").iterdir()).unlink()


@pytest.mark.parametrize(
    ("config", "how", "harm", "what"),
    [
        (HOT, "stop", lambda state: (state / "state.db").unlink(), "database_missing"),
        (HOT, "stop", damage_database, "database_damaged"),
        (HOT, "kill", lambda state: shutil.rmtree(state / "journal"), "journal_missing"),
        (HOT, "kill", remove_last_segment, "journal_missing"),
        (NO_JOURNAL, "kill", lambda _state: None, "unjournalled_crash"),
    ],
)
def test_a_loss_is_shown_until_it_is_dismissed(broker, make_weir, config, how, harm, what):
    weir = make_weir(config, main=broker)
    weir.restart("stop")
    assert losses(weir) == []
    getattr(weir, how)()
    harm(weir.state)
    assert "State was lost" in run(weir, "alerts").stdout

    weir.start()
    weir.restart("stop")
    assert losses(weir) == [what]
    assert "state_lost" in [each["code"] for each in ask(weir, "status")["problems"]]
    assert "State was lost" in run(weir, "alerts").stdout
    assert ask(weir, "dismiss")["changed"] == 1
    weir.restart("stop")
    assert run(weir, "alerts").stdout == "No alerts\n"
    assert "no state has been lost" in run(weir, "dismiss", code=1).stderr


def test_a_loss_is_dismissed_over_mqtt(broker, client, make_weir):
    weir = make_weir(NO_JOURNAL, main={"url": broker.url, "command_topic": "commands"})
    weir.restart("kill")
    assert losses(weir) == ["unjournalled_crash"]
    client.publish("commands", {"command": "dismiss", "by": "anna"})
    weir.wait_log("dismiss by anna")
    assert losses(weir) == []


def test_a_shared_topic_retains_nothing(broker, client, make_weir, retained):
    weir = make_weir(HOT.replace("out/{device}", "out/all"), main=broker)
    client.publish("in/a", {"t": 9})
    client.expect("out/all")
    assert retained() == {"all": "raised"}
    weir.restart("kill")
    client.publish("in/b", {"t": 9})
    client.publish("in/b", {"t": 1})
    wait_for(lambda: b"cleared" in client.received("out/all")[-1].payload, "the clear")
    assert retained() == {}
    assert alarms(weir)["a"]["state"] == "raised"
