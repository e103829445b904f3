"""A switch through an outage and a kill, a schedule from a file, and planned shelves."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

from harness import wait_for
from modbus_server import ModbusServer, Unit
from operating import alarms, ask, run
from pipelines import FREEZERS, settle, states
from system_libraries import needs_system_libraries

FAN = """
  fan:
    from: freezers
    steps:
      - where: device = 'f1'
      - switch: {on_when: temp > 30, off_when: temp < 26, stale: 1h, fallback: "on"}
    to: {topic: "out/fan/{device}", broker: plant}
"""


def test_a_switch_sends_only_its_position_after_an_outage(
    broker, client, make_broker, make_client, make_weir
):
    plant = make_broker()
    device = make_client(plant)
    weir = make_weir(FREEZERS + FAN, main=broker, plant=plant)
    client.publish("in/f1", {"temp": 35})
    device.expect("out/fan/f1")
    wait_for(lambda: ask(weir, "status")["queued"] == 0, "delivery")
    plant.stop()
    wait_for(lambda: not ask(weir, "status")["brokers"][1]["connected"], "the outage")
    for temp in (20, 35, 20, 35, 21):
        client.publish("in/f1", {"temp": temp})
    settle(client)
    assert ask(weir, "status")["replaced_commands"] == 4
    weir.kill()
    weir.start(ready=False)
    settle(client)
    plant.start()
    wait_for(lambda: device.expect("out/fan/f1")[-1]["reason"] == "resend", "the position")
    assert {command["state"] for command in device.expect("out/fan/f1")[1:]} == {"off"}

    told = run(weir, "why", "fan", "f1").stdout
    assert "The switch is off since" in told
    assert "off_when `temp < 26` is true: 21 < 26" in told


RELAY = """
sources:
  probes:
    modbus: {url: "%s", devices: {a: 1}, every: 50ms, registers: {temp: {holding: 0}}}
pipelines:
  fan:
    from: probes
    steps: [switch: {on_when: temp > 30}]
    to: {modbus: {url: "%s", unit: 1, coil: 3}}
"""


@needs_system_libraries
def test_a_relay_gets_only_the_position_after_an_outage_and_a_start_with_no_broker(
    broker, make_weir, tmp_path
):
    probe, relay = Unit({0: 20}), Unit(coils={3: True})
    with (
        closing(ModbusServer(tmp_path, "tcp", {1: probe})) as probes,
        closing(ModbusServer(tmp_path, "tcp", {1: relay})) as relays,
    ):
        broker.stop()
        weir = make_weir(RELAY % (probes.url, relays.url), False, main=broker)
        weir.start(ready=False)
        wait_for(lambda: not relay.coils[3], "the first command")
        wait_for(lambda: ask(weir, "status")["queued"] == 0, "its confirmation")
        relays.stop()
        relay.requests.clear()
        for moves, temp in enumerate((35, 20, 35), start=2):
            probe.holding[0] = temp
            wait_for(
                lambda n=moves: ask(weir, "status")["pipelines"][0]["records_out"] == n, "a move"
            )
        wait_for(lambda: ask(weir, "status")["replaced_commands"] == 2, "one command to be left")
        relays.start()
        wait_for(lambda: ask(weir, "status")["queued"] == 0, "the position")
        assert (relay.coils[3], len(relay.requests)) == (True, 1)

        weir.stop()
        relay.coils[3] = False
        weir.start(ready=False)
        wait_for(lambda: relay.coils[3], "the position again")
        weir.stop()


PLANNED = """
tables: {work: {file: %s, key: job}}
schedules: {maintenance: {timezone: UTC, table: work}}
"""


def test_a_schedule_follows_its_file_but_not_a_bad_cell(broker, client, make_weir, tmp_path):
    work = tmp_path / "work.csv"
    work.write_text("job,times\nrefit,mon-sun\n")
    held = FREEZERS.replace("alert: {", "alert: {unless: maintenance, ")
    weir = make_weir(PLANNED % work + held, main=broker)
    client.publish("in/f1", {"temp": -10})
    work.write_text("job,times\nrefit,some day\n")
    weir.wait_log("keeps the rows it had.* for `refit`, `some day` is no entry")
    assert states(client, "f1") == []
    assert "held back by maintenance" in run(weir, "alerts").stdout
    work.write_text("job,times\nrefit,2001-01-01\n")
    assert client.expect("out/alert/f1")[0]["state"] == "raised"


def test_planned_shelves_outlast_a_kill_and_can_be_cancelled(broker, client, make_weir):
    weir = make_weir(FREEZERS, main={"url": broker.url, "command_topic": "commands"})
    client.publish("in/f1", {"temp": -20})
    settle(client)
    now = datetime.now(UTC).replace(microsecond=0)
    begun, tomorrow = ((now + timedelta(hours=hours)).isoformat() for hours in (-1, 24))
    shelve = ["shelve", "too_warm", "f1", "--at"]
    assert "zone" in run(weir, *shelve, "2099-01-01T08:00", "--for", "2h", code=2).stderr
    assert "is over" in run(weir, *shelve, begun, "--for", "1m", code=1).stderr
    run(weir, *shelve, "2099-01-01T08:00+01:00", "--for", "2h", "--why", "refit")
    for at in (begun, tomorrow):
        plan = {"command": "shelve", "alert": "too_warm", "key": "f1", "at": at, "for": "2h"}
        client.publish("commands", plan)
    settle(client)
    weir.restart("kill")

    run(weir, *shelve, tomorrow, "--for", "0")
    alarm = alarms(weir)["f1"]
    assert datetime.fromisoformat(alarm["shelved"]["until"]) - now < timedelta(minutes=61)
    assert [(each["from"], each["why"]) for each in alarm["planned_shelves"]] == [
        ("2099-01-01T07:00:00Z", "refit")
    ]
