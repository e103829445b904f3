"""The input, the output and the command `modbus`, against pymodbus."""

import itertools
import json
import struct
from contextlib import ExitStack, closing

import pytest
from harness import wait_for
from modbus_server import ModbusServer, Unit
from operating import ask, named
from system_libraries import needs_system_libraries
from test_check import weir as run_weir

pytestmark = needs_system_libraries

TRANSPORTS = ["tcp", "rtu+tcp", "rtu"]
HIGH, LOW = struct.unpack(">HH", struct.pack(">f", 1234.56))


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *given: stack.enter_context(closing(ModbusServer(tmp_path, *given)))


def source(url, **options):
    usual = {"devices": {"a": 1}, "every": "50ms", "timeout": "5s"}
    return {"modbus": {"url": url, "registers": {"n": {"holding": 0}}} | usual | options}


def echoing(pipelines=None, **sources):
    echo = {"echo": {"from": list(sources), "to": "out/{device}"}}
    return f"sources: {json.dumps(sources)}\npipelines: {json.dumps(echo | (pipelines or {}))}\n"


def readings(client, device, count=1):
    ours = ("device", "time")
    found = client.expect(f"out/{device}", count)
    return [{name: value for name, value in each.items() if name not in ours} for each in found]


def problems(weir):
    return json.dumps(ask(weir, "status")["problems"])


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_registers_are_read_and_a_lost_link_is_a_problem(
    make_weir, broker, client, serve, transport
):
    unit = Unit({100: 0xFF83, 101: 32767, 103: 4}, {200: LOW, 201: HIGH}, {3: True}, {4: False})
    server = serve(transport, {1: unit})
    registers = {
        "temp": {"holding": 100, "type": "int16", "scale": 0.1, "invalid": 32767},
        "broken": {"holding": 101, "type": "int16", "invalid": [32767, -32768]},
        "absent": {"holding": 102},
        "defrost": {"holding": 103, "bit": 2},
        "kwh": {"input": 200, "type": "float32", "order": "CDAB"},
        "running": {"coil": 3},
        "door": {"discrete": 4},
    }
    weir = make_weir(echoing(packs=source(server.url, registers=registers)), main=broker)
    expected = dict(zip(registers, [-12.5, None, None, True, 1234.56, True, False], strict=True))
    assert readings(client, "a", 2)[:2] == [expected] * 2
    assert unit.requests[0].range == (100, 4)
    weir.wait_log(r"a: `absent` \(holding 102\) is null: .*illegal data address")
    assert "$modbus/packs" not in problems(weir)

    server.stop()
    wait_for(lambda: "$modbus/packs" in problems(weir), "the problem")
    unit.holding[100] = 3
    server.start()
    wait_for(lambda: readings(client, "a")[-1]["temp"] == 0.3, "a new reading")
    assert "$modbus/packs" not in problems(weir)


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
def test_a_silent_device_goes_missing_and_the_others_carry_on(
    make_weir, broker, client, serve, transport
):
    server = serve(transport, {1: Unit({0: 1}), 2: Unit({0: 2})})
    alert = {"from": "packs", "steps": [{"alert": {"missing": "1s"}}], "to": "out/quiet/{device}"}
    packs = source(server.url, devices={"a": 1, "b": 2}, timeout="300ms")
    weir = make_weir(echoing({"quiet": alert}, packs=packs), main=broker)
    assert readings(client, "a")[0] == {"n": 1}
    del server.units[1]
    client.expect("out/quiet/a")
    weir.wait_log(r"a \(unit 1\) is silent")
    heard = len(readings(client, "a"))
    assert readings(client, "b", len(readings(client, "b")) + 2)[-1] == {"n": 2}
    assert len(readings(client, "a")) == heard
    server.units[1] = Unit({0: 11})
    wait_for(lambda: readings(client, "a")[-1] == {"n": 11}, "its return")


def test_a_device_that_has_never_answered_is_a_problem(make_weir, broker, client, serve):
    server = serve("tcp", {1: Unit({0: 1})})
    packs = source(server.url, devices={"a": 1, "spare": 7}, timeout="300ms")
    weir = make_weir(echoing(packs=packs), main=broker)
    weir.wait_log(r"spare \(unit 7\) is silent")
    readings(client, "a", len(readings(client, "a")) + 2)
    assert "spare (unit 7) has not answered since the input started" in problems(weir)
    server.units[7] = Unit({0: 7})
    assert readings(client, "spare")[0] == {"n": 7}
    assert problems(weir) == "[]"


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
def test_a_late_answer_is_taken_for_no_other(make_weir, broker, client, serve, transport):
    slow = Unit({0: 1, 10: 2})
    server = serve(transport, {1: slow, 2: Unit({0: 3, 10: 4})})
    registers = {"x": {"holding": 0}, "y": {"holding": 10}}
    packs = source(server.url, devices={"a": 1, "b": 2}, registers=registers, timeout="200ms")
    slow.delay = 0.3
    make_weir(echoing(packs=packs), main=broker)
    wait_for(lambda: len(slow.requests) >= 2, "two late answers")
    slow.delay = 0
    for device, right in {"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}.items():
        for each in readings(client, device, 3):
            assert all(value in (None, right[name]) for name, value in each.items())


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
def test_sources_and_outputs_share_one_line(make_weir, broker, client, serve, transport):
    unit = Unit({0: 7, 1: 0, 2: 0, 3: 0}, coils={5: False})
    server = serve(transport, {1: unit})
    target = {"url": server.url, "unit": 1, "timeout": "5s"}
    outputs = {
        "fan": {"coil": 5},
        "setpoint": {"holding": 1, "type": "int16", "scale": 0.1},
        "limit": {"holding": 2, "type": "float32", "order": "CDAB"},
    }
    pipelines = {
        name: {"from": "orders", "steps": [{"where": f"device = '{name}'"}]}
        | {"to": {"modbus": target | options}}
        for name, options in outputs.items()
    }
    other_name = server.url.replace("/tty", "/./tty")
    weir = make_weir(
        echoing(
            pipelines,
            first=source(server.url, pause="20ms"),
            second=source(other_name, devices={"b": 1}, pause="20ms"),
            orders={"topic": "in/{device}"},
        ),
        main=broker,
    )
    assert readings(client, "a", 3)[0] == readings(client, "b", 3)[0] == {"n": 7}
    times = [request.at for request in unit.requests]
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) >= 0.02

    client.publish("in/fan", {"state": "on"})
    for value in (5000, -18.5):
        client.publish("in/setpoint", value)
    client.publish("in/limit", 1234.56)
    wait_for(lambda: unit.coils[5] and unit.holding[1] and unit.holding[3], "the writes")
    assert unit.holding == {0: 7, 1: 0xFF47, 2: LOW, 3: HIGH}
    assert named(ask(weir, "status")["brokers"], "$modbus/setpoint")["refused"] == 1
    assert len(server.server.active_connections) == 1
    if transport == "rtu":
        assert "in use by another program" in run_weir("modbus", server.url, "--coil", "5").stderr

    server.stop()
    client.publish("in/fan", {"state": "off"})
    weir.wait_log("cannot write coil 5 of unit 1")
    server.start()
    wait_for(lambda: not unit.coils[5], "the write that waited")


def test_registers_come_from_a_file_and_follow_it(make_weir, broker, client, serve):
    server = serve("tcp", {1: Unit({0: 215})})
    weir = make_weir(echoing(packs=source(server.url, registers="map.csv")), False, main=broker)
    sheet = weir.file.with_name("map.csv")
    sheet.write_text("Name;Holding;Scale;Unit\r\nkühl;0;0,1;°C\r\n", encoding="utf-16")
    weir.start()
    assert readings(client, "a")[0] == {"kühl": 21.5}
    sheet.write_text("name,holding\nraw,0\n")
    ask(weir, "reload")
    wait_for(lambda: readings(client, "a")[-1] == {"raw": 215}, "the new map")


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({"registers": {"t": {"holding": 40001}}}, 0, "40001 is usually holding 0"),
        ({"registers": {"t": {"holding": 1, "type": "word"}}}, 2, "must be one of uint16, int16"),
        ({"registers": "map.csv"}, 2, "map.csv: line 3: an earlier register has this name"),
        ({"registers": "none.csv"}, 2, "none.csv: No such file"),
        ({"devices": {"a": 1, "b": 1}}, 2, "an earlier device has this unit id"),
        ({"url": "rtu:///tty?parity=e"}, 2, "`parity` must be none, even or odd"),
    ],
)
def test_check_names_what_is_wrong(tmp_path, options, code, message):
    (tmp_path / "map.csv").write_text("name,coil\nfan,1\nfan,2\n")
    packs = source(**{"url": "tcp://127.0.0.1"} | options)
    (tmp_path / "weir.yaml").write_text(echoing(packs=packs))
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert (checked.returncode, message in checked.stderr) == (code, True), checked.stderr


def test_the_command_shows_every_type_and_order(serve):
    url = serve("tcp", {1: Unit({100: LOW, 101: HIGH}, coils={3: True})}).url

    def probe(*words):
        return run_weir("modbus", url, "--timeout", "5s", *words)

    rows = [line.split() for line in probe("--unit", "1", "--holding", "100").stdout.splitlines()]
    table = {row[0]: row[1:] for row in rows if row}
    assert table["float32"][table["type"].index("CDAB")] == "1234.56"
    assert table["uint16"][0] == str(LOW)
    assert "float64" not in table
    assert probe("--coil", "3").stdout == "coil 3: true\n"
    refused = probe("--holding", "40101")
    assert refused.returncode == 1
    assert "illegal data address; addresses count from 0" in refused.stderr
    assert "usually holding 100" in refused.stderr
    assert probe().returncode == 2
