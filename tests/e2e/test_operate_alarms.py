"""ack, shelve and forget, from the command line and over MQTT."""

import os
import pwd
import time

import pytest
from harness import wait_for
from operating import alarms, ask, run
from pipelines import FREEZERS, counts, settle, states

COMMANDS = "weir/commands"


def raise_alert(client, device, count=1):
    client.publish(f"in/{device}", {"temp": -10})
    return client.expect(f"out/alert/{device}", count)[-1]["alert_id"]


def commanded(broker):
    return {"url": broker.url, "command_topic": COMMANDS}


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_commands_outlast_the_daemon(broker, client, make_weir, how):
    weir = make_weir(FREEZERS, main=commanded(broker))
    ids = {device: raise_alert(client, device) for device in ("f1", "f2", "f3", "f4", "f5")}
    assert run(weir, "ack", "too_warm", "f1", "--why", "on it").stdout == "Acknowledged 1 alert\n"
    run(weir, "shelve", "--id", ids["f2"], "--for", "2h", "--by", "night shift")
    run(weir, "forget", "--id", ids["f3"])
    client.publish(COMMANDS, {"command": "ack", "alert_id": ids["f4"], "why": "seen"})
    settle(client)
    before = alarms(weir)
    weir.restart(how)

    after = alarms(weir)
    assert after == before and sorted(after) == ["f1", "f2", "f4", "f5"]
    user = pwd.getpwuid(os.getuid()).pw_name
    assert "acknowledged" not in after["f5"]
    assert f"acknowledged by {user} (on it)" in run(weir, "alerts").stdout
    history = ask(weir, "alerts", "--history")["history"]
    assert [(each["event"], each["by"], each["why"]) for each in history if "by" in each] == [
        ("acknowledged", user, "on it"),
        ("shelved", "night shift", ""),
        ("forgotten", user, ""),
        ("acknowledged", "mqtt:main", "seen"),
    ]


def test_without_a_journal_a_snapshot_follows_a_command(broker, client, make_weir):
    weir = make_weir(FREEZERS + "state: {journal: false}", main=broker)
    client.publish("in/f1", {"temp": -20})
    settle(client)
    run(weir, "snapshot")
    saved = ask(weir, "status")["disk"]["snapshots"]
    run(weir, "shelve", "too_warm", "f1", "--for", "1h")
    wait_for(lambda: ask(weir, "status")["disk"]["snapshots"] > saved, "a snapshot")
    weir.restart("kill")
    assert "shelved" in alarms(weir)["f1"]
    assert "no journal" in run(weir, "record", "--since", "1h", code=1).stderr


def test_an_alert_that_cleared_stays_listed_until_acknowledged(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    raise_alert(client, "f1")
    client.publish("in/f1", {"temp": -20})
    settle(client)
    assert alarms(weir)["f1"]["state"] == "cleared"
    assert "unacknowledged" in run(weir, "alerts").stdout
    assert ask(weir, "ack", "too_warm")["changed"] == 1
    assert run(weir, "alerts").stdout == "No alerts\n"


def test_a_shelved_raise_is_announced_when_unshelved(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -20})
    settle(client)
    run(weir, "shelve", "too_warm", "f1", "--for", "1h")
    client.publish("in/f1", {"temp": -10})
    assert states(client, "f1") == []
    assert run(weir, "shelve", "too_warm", "f1", "--for", "0").stdout == "Unshelved 1 alert\n"
    assert states(client, "f1") == ["raised"]


def test_forget_clears_and_erases_the_retained_notice(broker, client, make_client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    raise_alert(client, "f1")
    raise_alert(client, "f2")
    run(weir, "forget", "too_warm", "f1")
    settle(client)
    _, cleared, erased = client.distinct("out/alert/f1")
    assert (cleared.json["reason"], erased.payload) == ("forgotten", b"")
    newcomer = make_client(broker)
    assert states(newcomer, "f2") == ["raised"]
    assert newcomer.received("out/alert/f1") == []
    assert counts(client, "f1") == [1]


def test_commands_that_cannot_be_meant_change_nothing(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    stale = raise_alert(client, "f1")
    client.publish("in/f1", {"temp": -20})
    raise_alert(client, "f1", 3)
    before = alarms(weir)
    for code, cause, *words in [
        (1, "stale", "ack", "--id", stale),
        (1, "stale", "forget", "--id", stale),
        (1, "no alert", "ack", "too_cold"),
        (1, "no key", "ack", "too_warm", "f9"),
        (1, "no key", "ack", "too_warm", ""),
        (1, "name the key", "forget", "too_warm"),
        (2, "NAME or --id", "ack"),
        (2, "NAME or --id", "ack", "too_warm", "--id", stale),
        (2, "--for", "shelve", "too_warm"),
        (2, "--for", "shelve", "too_warm", "--for", "10"),
    ]:
        assert cause in run(weir, *words, code=code).stderr
    assert alarms(weir) == before


@pytest.mark.threads
def test_the_command_topic_refuses_counts_and_logs(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    raise_alert(client, "f1")
    client.publish(COMMANDS, {"command": "ack", "alert": "too_warm"}, retain=True)
    weir.brokers["main"] = commanded(broker)
    weir.configure(FREEZERS)
    run(weir, "reload")
    weir.wait_log("refused a command .* retained")
    shelve = {"command": "shelve", "alert": "too_warm", "for": "1h"}
    refused = [
        ("not a JSON object", "ack"),
        ("stale", {"command": "ack", "alert_id": "0123456789abcdef"}),
        ("name the key", {"command": "forget", "alert": "too_warm"}),
        ("must be ack, shelve, forget, dismiss, set, pause or resume", {"command": "reload"}),
        ("no field `kye`", shelve | {"kye": "f2"}),
        ("`key` is null", shelve | {"key": None}),
        ("`alert_id` is empty", shelve | {"alert_id": ""}),
        ("`for`: ", shelve | {"for": 60}),
        ("more than 4096 bytes", shelve | {"why": "x" * 5000}),
    ]
    for cause, payload in refused:
        client.publish(COMMANDS, payload)
        weir.wait_log(f"refused a command .*{cause}")
    assert ask(weir, "status")["commands_refused"] == len(refused) + 1
    assert not {"acknowledged", "shelved"} & set(alarms(weir)["f1"])

    client.publish(COMMANDS, shelve | {"key": {"device": "f1"}, "by": "panel", "why": "defrost"})
    weir.wait_log(r"shelve too_warm device=f1 for 1h by panel \(defrost\)")
    assert alarms(weir)["f1"]["shelved"]["by"] == "panel"
    assert COMMANDS not in run(weir, "record", "--since", "1h").stdout

    client.publish(COMMANDS, {"command": "forget", "alert_id": alarms(weir)["f1"]["alert_id"]})
    settle(client)
    assert alarms(weir) == {} and client.distinct("out/alert/f1")[-1].payload == b""

    for _ in range(50):
        client.publish(COMMANDS, "flood")
    settle(client)
    assert ask(weir, "status")["commands_refused"] == len(refused) + 51
    assert weir.log.count("refused a command") <= 40


def test_a_pause_shows_everywhere_and_outlasts_a_crash(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=commanded(broker))
    raise_alert(client, "f1")
    assert run(weir, "pause", "too_warm", "--why", "new probes").stdout == "Paused too_warm\n"
    assert "no pipeline named 'nothing'" in run(weir, "pause", "nothing", code=1).stderr
    before = ask(weir, "status")["messages"]
    client.publish("in/f1", {"temp": -20})
    wait_for(lambda: ask(weir, "status")["messages"] > before, "the reading")
    weir.restart("kill")

    (problem,) = (each for each in ask(weir, "status")["problems"] if each["code"] == "paused")
    assert problem["subject"] == "pipeline too_warm" and "(new probes)" in problem["message"]
    assert "too_warm is paused" in run(weir, "alerts").stdout
    assert "too_warm is paused since" in run(weir, "why", "too_warm", "f1").stdout
    assert alarms(weir)["f1"]["state"] == "raised"
    run(weir, "resume", "too_warm")
    wait_for(lambda: alarms(weir)["f1"]["state"] == "cleared", "the clear")


@pytest.mark.slow
def test_a_lasting_problem_is_an_alert_that_why_explains(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=commanded(broker))
    client.publish("in/f1", {"temp": -20})
    run(weir, "pause", "too_warm")
    time.sleep(60)
    wait_for(lambda: ask(weir, "alerts")["alerts"], "the alert")
    (alarm,) = ask(weir, "alerts")["alerts"]
    assert alarm["alert"] == "$weir" and alarm["severity"] == "warning"
    assert alarm["key"] == {"code": "paused", "subject": "pipeline too_warm"}
    assert "It was raised at" in run(weir, "why", "$weir", "code=paused").stdout
    run(weir, "shelve", "$weir", "paused/pipeline too_warm", "--for", "1h")
