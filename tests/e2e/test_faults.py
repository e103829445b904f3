"""Bad input, a silent broker and a failing disk, and how the daemon tells of them."""

import re
import resource
import textwrap

import pytest
from harness import wait_for
from pipelines import FREEZERS, check_round_trip, counts, settle, states


def test_bad_payloads_are_rejected_and_stop_nothing(broker, client, make_weir):
    config = FREEZERS.replace("in/{device}", "in/{device}\n    rejects: out/rejects")
    weir = make_weir(config + "limits: {payload: 1KiB, depth: 8}\n", main=broker)
    client.publish("in/bad", '{"temp": ')
    client.publish("in/bad", "")
    client.publish("in/bad", b'{"temp": "\xff\x1b[31m')
    client.publish("in/bad", "[" * 20 + "]" * 20)
    client.publish("in/bad", {"temp": -20, "padding": "x" * 2000})
    rejects = client.expect("out/rejects", 4)
    reasons = [each["reason"] for each in rejects]
    assert reasons == ["unreadable", "unreadable", "too_deep", "too_large"]
    assert rejects[0] == {"reason": "unreadable", "topic": "in/bad", "payload": '{"temp": '}
    check_round_trip(client)
    assert counts(client, "bad") == []
    weir.wait_log("unreadable")
    assert "\x1b" not in weir.log


def test_health_is_a_source(broker, client, make_broker, make_weir):
    config = FREEZERS + textwrap.indent(
        "heartbeat: {from: $health, to: out/health}\n"
        "down: {from: $health, steps: [alert: {when: not brokers.far.connected}], to: out/down}",
        "  ",
    )
    make_weir(config, main=broker, far=make_broker(start=False))
    client.publish("in/f1", "{")
    client.publish("in/f1", {"temp": -10})
    health = wait_for(
        lambda: next((each for each in client.expect("out/health") if each["messages"] == 2), None),
        "a sample that has both messages",
    )
    assert health["brokers"]["main"]["connected"]
    assert health["brokers_down"] == 1
    assert health["alerts_raised"] >= 1
    assert health["drops"]["unreadable"] == 1
    assert health["disk_ok"] and health["bytes_written"] > 0
    assert client.expect("out/down")[0]["state"] == "raised"


def test_a_broker_outage_is_no_missing_sensor(broker, client, make_broker, make_client, make_weir):
    """A second broker's alert, with a longer wait, tells when the outage has been long enough."""
    config = """
        sources:
          sensors: {topic: "in/{device}", broker: field}
          timer: {topic: "timer/{name}"}
        pipelines:
          silent: {from: sensors, steps: [alert: {missing: 3s}], to: out/silent}
          heard: {from: sensors, to: out/heard}
          waited: {from: timer, steps: [alert: {missing: 4s}], to: out/waited}
    """
    field = make_broker()
    make_weir(config, main=broker, field=field)
    make_client(field).publish("in/f1", {"temp": -20})
    client.expect("out/heard")
    field.kill()
    client.publish("timer/outage", 1)
    client.expect("out/waited")
    assert client.received("out/silent") == []

    field.start()
    (raised,) = client.expect("out/silent")
    assert (raised["device"], raised["reason"]) == ("f1", "no_data")


def test_a_damaged_database_is_set_aside(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    check_round_trip(client)
    weir.stop()
    database = weir.state / "state.db"
    damaged = b"\xa5" * database.stat().st_size
    database.write_bytes(damaged)
    weir.start()
    weir.wait_log("set aside as")
    (aside,) = (path for path, content in weir.state_files().items() if content == damaged)
    assert aside != database
    check_round_trip(client, "f2")
    weir.restart("stop")
    client.publish("in/f2", {"temp": -20})
    assert counts(client, "f2") == [1, 2, 3]


def test_a_torn_journal_is_cut(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    check_round_trip(client)
    weir.kill()
    with max(weir.state.glob("journal/*.log")).open("ab") as journal:
        journal.write(b"\x20\x00\x00\x00half a record")
    for count in (3, 4):
        weir.restart("kill")
        client.publish("in/f1", {"temp": -20})
        assert counts(client, "f1")[-1] == count


def test_a_newer_state_folder_is_left_untouched(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    check_round_trip(client)
    weir.stop()
    identity = weir.state / "identity"
    identity.write_text(re.sub(r"format \d+", "format 999", identity.read_text()))
    before = weir.state_files()
    weir.start(ready=False)
    assert weir.wait() == 1
    assert "newer version" in weir.log
    assert weir.state_files() == before


@pytest.mark.threads
def test_a_full_disk_leaves_alerts_running_and_heals(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    settle(client)
    usual = resource.prlimit(weir.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(weir.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    client.publish("in/f1", {"temp": -10})
    assert states(client, "f1") == ["raised"]
    weir.wait_log("File too large")

    resource.prlimit(weir.process.pid, resource.RLIMIT_FSIZE, usual)
    weir.wait_log("the disk works again")
    weir.restart("kill")
    client.publish("in/f1", {"temp": -20})
    assert states(client, "f1") == ["raised", "cleared"]
    assert counts(client, "f1") == [1, 2]
